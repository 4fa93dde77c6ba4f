"""Matches the runs of a sweep with their baselines by what their values mean."""

from collections.abc import Hashable, Mapping
from typing import Any

from cosim.plan import Job
from cosim.text import CASE_NAME
from cosim.units import any_unit, split_quantity

_TIMES = ("duration", "warm_up", "sample_period", "timeout", "step", "period", "lag")


class CaseKeys:
    """What a run and its baseline share. 300, 300.0 and ``5 m3/min`` can be the same value."""

    def __init__(self, job: Job) -> None:
        """`job` is any of the scenario's. It tells the unit of a bare number."""
        self._units = {f"inputs.{signal}": unit for signal, unit in job.units.items()}
        for plant in job.plants:
            for one in plant.fmu.parameters:
                for path in (one.name, f"{plant.name}.{one.name}"):
                    self._units[f"parameters.{path}"] = one.unit or ""

    def of(self, controller: str, case: Mapping[str, Any]) -> Hashable:
        """Equal for two runs that are the same, however their values are spelt or ordered."""
        values = {path: x for path, x in case.items() if path != CASE_NAME} or case
        return controller, frozenset(
            (path, meaning(value, self._unit(path))) for path, value in values.items()
        )

    def _unit(self, path: str) -> str:
        return self._units.get(path) or ("s" if path.rpartition(".")[2] in _TIMES else "")


def meaning(value: Any, unit: str) -> Hashable:
    """Equal for equal values, however they are spelt. A bare number is in `unit`."""
    if isinstance(value, dict):  # a schedule, if its keys are times
        return frozenset(
            (meaning(key, "s"), meaning(entry, "s" if key == "over" else unit))
            for key, entry in value.items()
        )
    if isinstance(value, list):
        return tuple(meaning(entry, unit) for entry in value)
    try:
        number, spelling = split_quantity(value)
    except ValueError:
        return repr(value)
    if not (spelling or unit):
        return number
    given = any_unit(spelling or unit)
    return float(f"{given.factor * number + given.offset:.14g}"), given.dimension
