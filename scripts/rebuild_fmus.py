"""Rebuild the shipped FMUs for every platform, and tell the shipped weights their new hashes.

Run it in a checkout, with OpenModelica on PATH: python -m scripts.rebuild_fmus SUNDIALS [NAME...]
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click
from cosim_controllers.weights_file import read_weights, write_weights

from cosim.identify import recompile
from scripts.compare_builds import CHECKOUT, TOLERANCE, deviation

FMUS = CHECKOUT / "fmus"
LEARNED = "cabin_learned.fmu"


def rebuild(name: str, sundials: Path) -> None:
    """Compile one FMU. A learned one keeps its fit."""
    if name == LEARNED:
        recompile(FMUS / name)
    else:
        command = [sys.executable, "-m", "cosim", "build", str(FMUS / "ElectricCar"), name]
        subprocess.run([*command, "--platform", "all", "--sundials", sundials], check=True)


def carry_weights_over(old: Path, new: Path) -> None:
    """Weights name their plant by its file's hash. They stay good while its results stay."""
    before, after = (hashlib.sha256(fmu.read_bytes()).hexdigest() for fmu in (old, new))
    for file in CHECKOUT.glob("controllers/weights/*/*.safetensors"):
        tensors, origin = read_weights(file, file.stem)
        if origin.plant_hash != before or before == after:
            continue
        if (off := deviation(old, new)) <= TOLERANCE:
            write_weights(file, file.stem, tensors, replace(origin, plant_hash=after))
        verdict = "kept" if off <= TOLERANCE else "run `cosim train`"
        click.echo(f"{file}: its plant's results differ by {off:.1e}; {verdict}")


@click.command()
@click.argument("sundials", type=click.Path(exists=True, path_type=Path))
@click.argument("names", nargs=-1)
def main(sundials: Path, names: tuple[str, ...]) -> None:
    """SUNDIALS is the folder of its sources. NAMES are FMUs in fmus/; all by default."""
    for name in names or sorted(fmu.name for fmu in FMUS.glob("*.fmu")):
        with tempfile.TemporaryDirectory() as folder:
            old = Path(shutil.copy(FMUS / name, folder))
            rebuild(name, sundials)
            carry_weights_over(old, FMUS / name)


if __name__ == "__main__":
    main()
