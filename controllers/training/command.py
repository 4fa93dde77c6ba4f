"""The command `cosim train`."""

import math
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cosim
from cosim import InputError

if TYPE_CHECKING:
    from .trainers import Trainer

DEFAULT_PLANT = "co2_heat_pump"


@click.command("train")
@click.argument("samples", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--plant", metavar="NAME|FILE", help=f"The plant to learn [{DEFAULT_PLANT}].")
@click.option(
    "--controller",
    "controllers",
    multiple=True,
    metavar="NAME",
    help="Train only for this controller. Repeatable.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to [weights/<name of the plant or samples>].",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The training seed [0].")
@click.option("--jobs", type=click.IntRange(1), help="How many simulations run at once.")
@cosim.table_options(timed=False)
def command(
    samples: Path | None,
    plant: str | None,
    controllers: Sequence[str],
    out: Path | None,
    seed: int,
    jobs: int | None,
    table_settings: dict[str, Any],
) -> None:
    """Train the learned controllers on a plant, or on a CSV file of SAMPLES measured on a rig."""
    from ..weights_file import Origin
    from .trainers import Task

    if samples and plant:
        raise InputError("--plant: the samples take the plant's place; give one of the two")
    if not samples and (given := sorted(table_settings.keys() - {"spelling"})):
        option = given[0].replace("_", "-")
        raise InputError(f"--{option}: this describes a CSV file; give one as SAMPLES, or drop it")
    trainers = _chosen(controllers, from_samples=samples is not None)
    cosim.require_extra("train", "torch", "cosim train")
    plant = plant or DEFAULT_PLANT
    origin = Origin(samples.name) if samples else Origin(Path(plant).stem, _checked_hash(plant))
    folder = out or Path("weights", Path(samples or plant).stem)
    outputs = [_output(folder, trainer, samples is not None) for trainer in trainers]
    for trainer, output in zip(trainers, outputs, strict=True):
        weights = folder / f"{trainer.kind}.safetensors"
        with tempfile.TemporaryDirectory(prefix="cosim-") as drafts:
            progress = partial(click.echo, err=True)
            draft = Path(drafts, weights.name)
            task = Task(plant, samples, origin, draft, seed, jobs, progress, table_settings)
            click.echo(trainer.train(task))
            output.add({file.name: file.read_bytes() for file in sorted(Path(drafts).iterdir())})
        click.echo(f"Wrote {weights}, for the option 'weights' of {', '.join(trainer.controllers)}")


def _output(folder: Path, trainer: "Trainer", from_samples: bool) -> "cosim.OutputFolder":
    """Where a trainer's files go. Refuses now if one of them would replace a file of the user's."""
    from ..weights_file import read_weights

    weights = folder / f"{trainer.kind}.safetensors"
    tables = ["validation"] if from_samples else ["validation", "samples"]
    names = [
        weights.name,
        *(f"{trainer.kind}.{one}.csv" for one in tables if trainer.takes_samples),
    ]
    try:
        read_weights(weights, trainer.kind)
        unproven = names
    except InputError:
        unproven = []
    output = cosim.OutputFolder(folder, ".cosim-trained.json", unproven)
    output.claim(names)
    return output


def _chosen(controllers: Sequence[str], from_samples: bool) -> list["Trainer"]:
    """The trainers for `controllers`, or else all that can learn from the source."""
    from .trainers import TRAINERS

    able = [trainer for trainer in TRAINERS if trainer.takes_samples or not from_samples]
    known = [name for trainer in able for name in trainer.controllers]
    source = "steady samples" if from_samples else "a plant"
    if unknown := [name for name in controllers if name not in known]:
        raise InputError(
            f"--controller: {unknown[0]!r} does not learn from {source}; "
            f"choose from {', '.join(known)}"
        )
    return [each for each in able if not controllers or set(controllers) & set(each.controllers)]


def _checked_hash(plant: str) -> str:
    """The hash of a plant whose actuators can be explored."""

    from ..signals import ACTUATORS

    described = cosim.describe_plant(plant)
    limits = described.limits
    if not all(n in limits and math.isfinite(limits[n].max - limits[n].min) for n in ACTUATORS):
        raise InputError(
            f"{plant}: training needs the ranges of {', '.join(ACTUATORS)}; "
            "name a plant file with 'interface: heat_pump' (cosim inspect drafts one)"
        )
    return described.hash
