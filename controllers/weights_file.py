"""Files of trained weights: their format, and their record of where they came from."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from cosim import SEAL, Context, InputError, OutputFile

SHIPPED = Path(__file__).parent / "weights" / "co2_heat_pump"
FORMAT = "1"

Tensors = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Origin:
    """What a set of weights was trained on."""

    source: str
    """The name of a plant, or of a file of measured samples."""
    plant_hash: str = ""
    """The SHA-256 of the plant's FMU; empty for measured samples."""

    def remark(self, context: Context) -> None:
        """Say so in the run's results if the weights do not come from one of its plants."""
        if not self.plant_hash:
            context.note(f"the weights come from the samples in {self.source}, not from this plant")
        elif self.plant_hash not in context.plants.values():
            context.note(
                f"the weights come from another plant ({self.source}, {self.plant_hash[:8]}); "
                "retrain with cosim train --plant, and name the file in the option 'weights'"
            )


def weights_output(path: Path) -> OutputFile:
    """Where weights go. Only earlier weights, unedited, are replaced."""
    return OutputFile(path, lambda content: b'"plant_hash":' in content[:4096])


def write_weights(path: Path, kind: str, tensors: Tensors, origin: Origin) -> None:
    """Write the tensors of a model of this `kind` atomically."""
    # safetensors writes an array's memory as it lies, whatever its strides.
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    header = {"format": FORMAT, "kind": kind, **asdict(origin), "seal": SEAL}
    weights_output(path).write(save(contiguous, header))


def read_weights(path: Path, kind: str) -> tuple[Tensors, Origin]:
    """Read what `write_weights` wrote for a model of this `kind`."""
    remedy = f"name the {kind}.safetensors that cosim train writes"
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("kind") != kind:
                raise InputError(f"{path}: these are not weights of the kind '{kind}'; {remedy}")
            if header.get("format") != FORMAT:
                raise InputError(
                    f"{path}: format {header.get('format')} is unknown; upgrade cosim, or retrain"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: cannot be read as weights ({error}); {remedy}") from None
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise InputError(f"{path}: some weights are not finite; train again")
    return tensors, Origin(header.get("source", ""), header.get("plant_hash", ""))
