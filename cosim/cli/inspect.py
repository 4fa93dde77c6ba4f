"""`cosim inspect`: look into an FMU, and draft its plant file."""

from pathlib import Path

import click

from cosim.errors import InputError


@click.command("inspect")
@click.argument("fmu")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the draft as this file."
)
@click.option(
    "--interface",
    metavar="NAME",
    help="Map to this interface (a shipped name, a file or 'none'), not to the best fit.",
)
@click.option("--find", metavar="TEXT", help="List the variables whose name or description has it.")
@click.option("--all", "complete", is_flag=True, help="List every variable and every problem.")
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
def command(
    fmu: str,
    out: Path | None,
    interface: str | None,
    find: str | None,
    complete: bool,
    as_json: bool,
) -> None:
    """Show an FMU's variables, units, platforms and problems, and draft a plant file.

    FMU may also be an SSP system, a plant file or a shipped plant's name. No FMU's code is run.
    """
    from cosim import inspection
    from cosim.files.ownership import OutputFile

    if out:
        OutputFile(out, once=True).claim()
    summary, plant_file = inspection.inspect(
        fmu, interface, out.parent if out else Path(), find or ""
    )
    if out and not plant_file:
        raise InputError(f"--out: {fmu} is a plant file already; inspect one of its FMUs")
    if out:
        OutputFile(out, once=True).write(plant_file)
    click.echo(
        summary.json(plant_file).encode()
        if as_json
        else summary.text(complete=complete or bool(find))
    )
    if out:
        click.echo(f"\nWrote {out}; finish it, then: cosim run SCENARIO --plant {out}", err=True)
    elif plant_file and not (as_json or find):
        click.echo(f"\nPlant file (save it with --out FILE)\n\n{plant_file}", nl=False)
