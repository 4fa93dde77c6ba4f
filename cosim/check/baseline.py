"""Baselines: what a scenario gave when it was last accepted, as one JSON file."""

import json
import math
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from cosim.check.curve import Curve, simplified
from cosim.check.tolerances import signal_tolerance
from cosim.errors import InputError
from cosim.files import write_text
from cosim.plan import Metric, Scenario
from cosim.report.summary import json_text
from cosim.report.text import file_names
from cosim.result import Result, Run

FORMAT = 1
FOLDER = Path("results/baselines")
FINENESS = 10
"""A stored curve is this many times closer to its signal than the tolerance."""
LINE = 100


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class StoredCurve(_Stored):
    """A signal, as pairs of time and value."""

    unit: str
    held: bool
    resolution: float = Field(ge=0)
    points: list[tuple[float, float | None]] = Field(min_length=1)

    @field_validator("points")
    @classmethod
    def _in_order(cls, points: list[tuple[float, Any]]) -> list[tuple[float, Any]]:
        if (np.diff([time for time, _ in points]) <= 0).any():
            raise ValueError("the times must rise")
        return points

    def curve(self) -> Curve:
        """As arrays."""
        time, values = np.array(self.points, dtype=float).T.copy()
        return Curve(time, values, self.held, self.resolution)


class StoredRun(_Stored):
    """One run."""

    controller: str
    case: dict[str, Any] = {}
    provenance: dict[str, Any] | None = None
    """Only if it was accepted at another time than the rest."""
    metrics: dict[str, tuple[float | None, str]]
    """Value and unit."""
    curves: dict[str, StoredCurve] | None = None


class Baseline(_Stored):
    """All runs of a scenario."""

    format: Literal[1]
    scenario: str
    provenance: dict[str, Any]
    runs: list[StoredRun]


def path_of(scenario: Scenario, folder: Path) -> Path:
    """Where a scenario's baseline is."""
    return folder / f"{file_names([scenario.name])[scenario.name]}.json"


def identity(run: Run | StoredRun) -> tuple[str, str]:
    """What a run and its baseline have in common."""
    return run.controller, json.dumps(_plain(run.case), sort_keys=True)


def scores(scenario: Scenario, run: Run) -> Iterator[tuple[str, float | None, Metric]]:
    """A run's metrics, with a settling time for each event if there are several."""
    for name, value in run.metrics.items():
        metric = scenario.metrics[name]
        yield name, value, metric
        for event, settled in list(run.settling.get(name, {}).items())[:-1]:
            yield f"{name} after {event:.10g} s", settled, metric


def read(path: Path) -> Baseline | None:
    """The baseline in a file; None if there is no such file."""
    if not path.exists():
        return None
    remedy = "restore the file, or delete it and run `cosim check --accept`"
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        line = f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        cause = getattr(error, "msg", "no text")
        raise InputError(f"{path}{line}: this baseline is not JSON ({cause}); {remedy}") from None
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path}: a later cosim wrote this, in format {version}; upgrade cosim")
    try:
        return Baseline.model_validate(data)
    except ValidationError as error:
        raise InputError(
            *(
                f"{path}: {'.'.join(map(str, found['loc'])) or 'file'}: {found['msg']}; {remedy}"
                for found in error.errors()
            )
        ) from None


def write(result: Result, path: Path, others: Baseline | None = None) -> None:
    """Make a result the baseline. The runs of controllers that only `others` has are kept."""
    provenance = _plain(result.provenance)
    runs = [_stored(result.scenario, run) for run in result.runs]
    if others:
        ran = {run.controller for run in runs}
        order = list(dict.fromkeys(identity(run) for run in [*others.runs, *runs]))
        for run in others.runs:
            if run.controller not in ran:
                own = run.provenance or others.provenance
                runs.append(run.model_copy(update={"provenance": own}))
        places = {key: place for place, key in enumerate(order)}
        runs.sort(key=lambda run: places[identity(run)])
    baseline = Baseline(format=1, scenario=result.scenario.name, provenance=provenance, runs=runs)
    write_text(path, _text(baseline.model_dump(exclude_defaults=True)) + "\n")


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """As it comes back from a file."""
    return dict(orjson.loads(json_text(dict(values))))


def _stored(scenario: Scenario, run: Run) -> StoredRun:
    curves = None
    if (trace := run.trace) is not None and not scenario.gate.metrics_only:
        curves = {}
        for signal, values in trace.columns.items():
            if signal == "time" or signal in scenario.gate.ignored:
                continue
            resolution = float(f"{signal_tolerance(scenario.gate, signal, values) / FINENESS:.2g}")
            curve = simplified(trace.time, values, signal in trace.held, resolution)
            known = [None if math.isnan(value) else value for value in curve.values.tolist()]
            curves[signal] = StoredCurve(
                unit=trace.units[signal],
                held=curve.held,
                resolution=resolution,
                points=list(zip(curve.time.tolist(), known, strict=True)),
            )
    metrics = {
        name: (stored_value(value), metric.unit) for name, value, metric in scores(scenario, run)
    }
    return StoredRun(
        controller=run.controller, case=_plain(run.case), metrics=metrics, curves=curves
    )


def stored_value(value: float | None) -> float | None:
    """A metric without the digits that differ from one machine to the next."""
    return None if value is None or not math.isfinite(value) else float(f"{value:.7g}")


def _text(value: Any, indent: str = "") -> str:
    """JSON for a diff: a line for each metric, and a curve's points filled into lines."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        items = (f"{_text(key)}: {_text(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(inner + item for item in items) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _text(item, inner) for item in value) + f"\n{indent}]"
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        points = orjson.dumps(value).decode()[1:-1].replace("],", "], ")
        points = points.replace(".0,", ",").replace(".0]", "]")
        lines = textwrap.wrap(points, LINE - len(inner), break_on_hyphens=False)
        return (
            f"[{points}]"
            if len(value) <= 3
            else "[\n" + "".join(f"{inner}{line}\n" for line in lines) + f"{indent}]"
        )
    return json.dumps(value, ensure_ascii=False)
