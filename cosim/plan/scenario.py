"""A scenario: its runs, and how they are judged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cosim.plan.job import Job, Metric


@dataclass(frozen=True)
class Expectation:
    """One entry of `expect`. Its bounds are in the metric's unit."""

    place: str
    controller: str
    """A controller's name, or ``*`` for all."""
    metric: str
    min: float | None = None
    max: float | None = None
    no_worse_than: str | None = None


@dataclass(frozen=True)
class Panel:
    """One plot over time, of signals that share a unit."""

    title: str
    signals: tuple[str, ...]
    settling: str | None = None
    """A metric whose time is marked. Of a settling time, the setpoint and band are drawn too."""
    limits: tuple[float, ...] = ()


@dataclass(frozen=True)
class Gate:
    """What `cosim check` compares, besides `expect`."""

    metrics_only: bool = False
    time_tolerance: float = 0.0
    tolerances: Mapping[str, float] = field(default_factory=dict)
    """The half-height of the tube, for each signal for which interface or scenario gives one."""
    ignored: frozenset[str] = frozenset()
    """Signals and metrics that are not compared."""
    ensemble: bool = True
    """Whether nudged runs may show that a difference is chance."""


class Setting(NamedTuple):
    """One key that a scenario's runs were given."""

    key: str
    """As for ``--set``, or after the name of its `file`."""
    value: str
    source: str = ""
    """The line or the option that gave it. A default has none."""
    otherwise: str = ""
    """What a parameter would be without this key."""
    file: str = ""
    """The plant file or interface that holds it, if it is not the scenario's."""


@dataclass(frozen=True)
class Scenario:
    """A scenario that is ready to run."""

    name: str
    description: str
    jobs: tuple[Job, ...]
    """By case, and within a case by controller."""
    metrics: Mapping[str, Metric]
    panels: tuple[Panel, ...]
    expectations: tuple[Expectation, ...]
    gate: Gate
    provenance: Mapping[str, Any]
    """Versions, seeds and hashes, as plain JSON values."""
    swept: tuple[str, ...] = ()
    """The keys of each job's `case`."""
    source: Path | None = None
    """Its file, unless it was a dict."""
    folders: tuple[str, ...] = ()
    """Those that tell it from namesakes which run with it. They are the start of its `name`."""
    settings: Iterable[Setting] = field(default=(), compare=False, repr=False)
    arguments: tuple[str, ...] = ()
    """Those of a `cosim run` that runs it; none if it holds what only Python can give."""
    leading: tuple[str, ...] = ()
    """The metrics that come first: its own, and then its interfaces' `headline`."""

    @property
    def own_name(self) -> str:
        """Its name without the `folders`."""
        return self.name.split("/", len(self.folders))[-1]
