"""``cosim init``: writes a starter project."""

import os
import shlex
import subprocess
from pathlib import Path

import click


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Write a starter project: scenarios, a controller and a CI workflow.

    DIR is the current folder by default. No file in it is overwritten.
    """
    from cosim.starter import create

    written = create(folder)
    for name, is_new in written.items():
        click.echo(f"{'wrote' if is_new else 'kept '} {folder / name}")
    if not written[".gitignore"]:
        click.echo("Add /results/* and !/results/baselines/ to your .gitignore.", err=True)
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    steps = [join(["cd", str(folder)])] if folder != Path() else []
    steps += ["cosim run scenarios", "cosim check scenarios --accept", "cosim check scenarios"]
    click.echo("\n  ".join(["\nNext:", *steps]), err=True)
