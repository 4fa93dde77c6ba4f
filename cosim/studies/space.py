"""The ranges of a study, as they apply to its scenarios."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from cosim.errors import InputError, Problems, suggestion
from cosim.fmi import Variable
from cosim.identity import Identities
from cosim.plan import Code, PythonLaw
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.options import numeric_options
from cosim.scenario.reading.overrides import keys_of
from cosim.scenario.reading.quantities import time_of, unit_typed
from cosim.studies.ranges import Variation, read_ranges
from cosim.units import convert, split_quantity

Point = tuple[float, ...]
"""A value for each variation, in its unit."""
_INSIDE = (0.381966, 0.707107)
"""Two shares at which nothing is likely to coincide with anything."""


@dataclass(frozen=True)
class Space:
    """The variations of a study, each known to be sound."""

    variations: tuple[Variation, ...]

    def __len__(self) -> int:
        return len(self.variations)

    def __iter__(self) -> Iterator[Variation]:
        return iter(self.variations)

    @property
    def start(self) -> list[float]:
        """The shares of the first scenario's own values; the middle, where it has none."""
        return [0.5 if one.present is None else one.share(one.present) for one in self]

    def point(self, shares: Iterable[float]) -> Point:
        """The values at some shares, rounded for people."""
        return tuple(one.rounded_at(x) for one, x in zip(self, shares, strict=True))

    def values(self, point: Sequence[float]) -> dict[str, float]:
        """By path."""
        return {one.path: x for one, x in zip(self, point, strict=True)}

    def bind(self, scenario: LoadedScenario, point: Sequence[float]) -> LoadedScenario:
        """The scenario at a point. `InputError` says why it refuses these values together."""
        pairs = zip(self, point, strict=True)
        return with_values(scenario, {one.path: one.written(x) for one, x in pairs})


def read_space(vary: Any, scenarios: Sequence[LoadedScenario]) -> Space:
    """Read the ranges, and refuse those that a scenario cannot take, or that change no run."""
    problems, found = Problems(), []
    for variation in read_ranges(vary):
        with problems.at(f"--vary {variation.path}"):
            found.append(_examined(variation, scenarios))
    problems.raise_any()
    space = Space(tuple(found))
    for axis, variation in enumerate(space):
        if not any(_changes_a_job(space, axis, one) for one in scenarios):
            problems.add(
                f"--vary {variation.path}",
                "this changes nothing in any run; check the path, and --controller",
            )
    problems.raise_any()
    return space


def _changes_a_job(space: Space, axis: int, scenario: LoadedScenario) -> bool:
    """The other paths have values too: the time of a step matters only if it has a size."""
    shares = [(number + 1) * _INSIDE[0] % 1 for number in range(len(space))]
    points = (space.point([*shares[:axis], end, *shares[axis + 1 :]]) for end in (0, 1))
    try:
        low, high = (Identities().digest(space.bind(scenario, point).jobs) for point in points)
    except InputError:  # These values are refused together, which tells nothing.
        return True
    return low != high


def with_values(scenario: LoadedScenario, values: Mapping[str, Any]) -> LoadedScenario:
    """As `bind`. Besides, ``inputs.SIGNAL.TIME.time`` moves the entry of a schedule at TIME."""
    moves = {path: x for path, x in values.items() if _is_time_of_step(path)}
    others = {path: x for path, x in values.items() if path not in moves}
    inputs = scenario.request.with_values(others).document.data.get("inputs", {}) if moves else {}
    new_times: dict[str, dict[str, str]] = {}
    for path, time in moves.items():
        signal, key = _entry_at(path, inputs)
        new_times.setdefault(signal, {})[key] = time if isinstance(time, str) else f"{time!r} s"
    schedules = {}
    for signal, times in new_times.items():
        moved = {times.get(key, key): entry for key, entry in inputs[signal].items()}
        if len(moved) < len(inputs[signal]):
            raise InputError(f"--vary inputs.{signal}: two steps are at one time; keep them apart")
        schedules[f"inputs.{signal}"] = moved
    return scenario.bind(others | schedules)


def _is_time_of_step(path: str) -> bool:
    return path.startswith("inputs.") and path.endswith(".time") and path.count(".") > 2


def _entry_at(path: str, inputs: Mapping[str, Any]) -> tuple[str, str]:
    entries = {
        f"inputs.{signal}.{key}.time": (signal, key)
        for signal, schedule in inputs.items()
        if isinstance(schedule, dict) and not {"csv", "column"} & schedule.keys()
        for key in schedule
        if time_of(key)
    }
    if path not in entries:
        raise InputError(f"--vary {path}: no schedule has this step; {suggestion(path, entries)}")
    return entries[path]


def _examined(variation: Variation, scenarios: Sequence[LoadedScenario]) -> Variation:
    """With the first scenario's own value, and whether only integers will do."""

    def bound(scenario: LoadedScenario, value: float) -> LoadedScenario:
        try:
            return with_values(scenario, {variation.path: variation.written(value)})
        except InputError as error:
            raise InputError(*(x.replace("--set ", "--vary ", 1) for x in error.args)) from None

    def inside() -> tuple[list[float], list[LoadedScenario]]:
        ends = [variation.low, variation.high]
        values = ends if variation.integer else [*map(variation.rounded_at, _INSIDE)]
        return values, [bound(scenarios[0], x) for x in values]

    may_be_whole = variation.low.is_integer() and variation.high.is_integer()
    try:
        values, (one, other) = inside()
    except InputError:
        if variation.integer or not may_be_whole:
            raise
        variation = replace(variation, integer=True)
        values, (one, other) = inside()
    # An end of a step's times may be another step's time, which is no fault of the whole range.
    is_time = _is_time_of_step(variation.path)
    if is_time and variation.low < 0:
        raise ValueError("a step cannot come before 0 s; raise the lower end")
    for scenario in scenarios:
        for value in values if is_time else (variation.low, variation.high):
            bound(scenario, value)

    leaves = [*_differences(one.jobs, other.jobs, scenarios[0].jobs, scenarios[0])]
    if any(is_whole for *_, is_whole in leaves) or _drives_an_integer(variation.path, one):
        if not may_be_whole:
            raise ValueError("this takes only integers; round the ends of its range")
        variation = replace(variation, integer=True)
    if variation.path in scenarios[0].swept:
        return variation
    present = _as_typed(variation, scenarios[0])
    return replace(variation, present=_in_jobs(values, leaves) if present is None else present)


def _drives_an_integer(path: str, scenario: LoadedScenario) -> bool:
    """Whether it is a value of an input that an FMU takes as an integer, or as true or false."""
    ports = (port for job in scenario.jobs for plant in job.plants for port in plant.inputs.items())
    signals = {link.signal for variable, link in ports if not variable.type.startswith("Float")}
    is_value = not path.endswith((".time", ".over"))
    return is_value and any(f"{path}.".startswith(f"inputs.{signal}.") for signal in signals)


def _as_typed(variation: Variation, scenario: LoadedScenario) -> float | None:
    """The scenario's own value, if it is written there in the unit of the range."""
    document = scenario.request.document
    if _is_time_of_step(variation.path):
        key = _entry_at(variation.path, document.data["inputs"])[1]
        return convert(float(time_of(key)), "s", variation.unit or "s")
    typed = document.at(keys_of(document, variation.path, document.top)).data
    return split_quantity(typed)[0] if unit_typed(typed) == variation.unit else None


def _in_jobs(values: Sequence[float], leaves: Iterable["Difference"]) -> float | None:
    """The same from the jobs, which also hold defaults. Two `values` have given the `leaves`."""
    span = values[1] - values[0]
    guesses = (values[0] + span * (own - a) / (b - a) for a, b, own, _ in leaves if own is not None)
    found = {float(f"{x:.12g}") if abs(x) > 1e-12 * abs(values[0]) else 0.0 for x in guesses}
    return found.pop() if len(found) == 1 else None


Difference = tuple[float, float, float | None, bool]


def _differences(one: Any, other: Any, own: Any, scenario: LoadedScenario) -> Iterator[Difference]:
    """Each number in which two jobs differ, a third's in its place, and whether it is an integer.

    So any path finds its value in the scenario, in whatever unit it is typed and kept.
    """
    if one is other or type(one) is not type(other):
        return
    triples: list[tuple[Any, Any, Any]] = []
    match one:
        case int() | float() | Fraction() if one != other:
            is_number = isinstance(own, int | float | Fraction)
            yield float(one), float(other), float(own) if is_number else None, False
        case PythonLaw() if isinstance(own, PythonLaw):
            names = [name for name, x in one.options.items() if x != other.options.get(name)]
            declared = scenario.request.call(_declared, one.code, names, timeout=None)
            for name, (default, is_whole) in declared.items():
                its = one.options[name], other.options.get(name), own.options.get(name, default)
                yield from ((*x[:3], is_whole) for x in _differences(*its, scenario))
        case tuple() | list() if len(one) == len(other):
            fits = isinstance(own, tuple | list) and len(own) == len(one)
            triples = [*zip(one, other, own if fits else [None] * len(one), strict=True)]
        case dict():
            for key in (key for key in one if key in other):
                start = key.start if isinstance(key, Variable) else None
                triples.append((one[key], other[key], (own or {}).get(key, start)))
        case _ if dataclasses.is_dataclass(one):
            names = [field.name for field in dataclasses.fields(one)]
            triples = [(getattr(one, x), getattr(other, x), getattr(own, x, None)) for x in names]
    for triple in triples:
        yield from _differences(*triple, scenario)


def _declared(code: Code, names: Sequence[str]) -> dict[str, tuple[float | None, bool]]:
    return numeric_options(code.load(), names)
