"""The models that `cosim train` can train."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..weights_file import Origin


@dataclass(frozen=True)
class Task:
    """What a trainer is asked to do."""

    plant: str
    """The name or path of the plant to learn from, unless there are `samples`."""
    samples: Path | None
    origin: Origin
    """To be stored with the weights."""
    weights: Path
    """The file to write."""
    seed: int
    jobs: int | None
    progress: Callable[[str], None]
    table_settings: Mapping[str, Any] = field(default_factory=dict)
    """How to read the samples: keywords of `cosim.read_table`."""


@dataclass(frozen=True)
class Trainer:
    """One model, and the controllers that use it."""

    kind: str
    """The stem of its weights file."""
    controllers: tuple[str, ...]
    module: str
    """Where its `train(task) -> str` is, which writes the weights and returns a report."""
    takes_samples: bool = False

    def train(self, task: Task) -> str:
        """Train the model, and say how well it predicts."""
        return str(importlib.import_module(self.module, __package__).train(task))


TRAINERS = (
    Trainer("networks", ("fnn", "bfnn", "independent_fnn"), ".quasi_steady", takes_samples=True),
    Trainer("mpc", ("mpc",), "..mpc.training"),
)
