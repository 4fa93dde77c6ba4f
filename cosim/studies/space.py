"""The ranges of a study, as they apply to its scenarios."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from cosim.errors import InputError, Problems, suggestion
from cosim.fmi import Variable
from cosim.identity import Identities
from cosim.plan import Code, PythonLaw
from cosim.report.sweep import TIMES
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.options import numeric_options
from cosim.scenario.reading.overrides import keys_of
from cosim.scenario.reading.quantities import time_of, unit_typed
from cosim.scenario.reading.replaced import is_table
from cosim.studies.ranges import Variation, read_ranges
from cosim.units import convert, split_quantity

Point = tuple[float, ...]
"""A value for each variation, in its unit."""
MOST_OFFERED = 4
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
        for swept in (x for x in scenario.swept if _is_of(x, signal)):
            remedy = f"end that by giving {swept} one value with --set"
            raise InputError(f"--vary {path}: the sweep of {swept} needs this time; {remedy}")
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
        if isinstance(schedule, dict) and not is_table(schedule)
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

    for scenario in scenarios:
        _check_is_one_number(variation.path, scenario)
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
            changed = bound(scenario, value)
        if not is_time and not variation.path.startswith("inputs."):
            _check_keeps_schedules(scenario, changed)

    leaves = [*_differences(one.jobs, other.jobs, scenarios[0].jobs, scenarios[0])]
    if any(is_whole for *_, is_whole in leaves) or _drives_an_integer(variation.path, one):
        if not may_be_whole:
            raise ValueError("this takes only integers; round the ends of its range")
        variation = replace(variation, integer=True)
    if not (variation.unit or variation.integer):
        unit = "s" if is_time else _unit_of_bare(variation, values[0], scenarios, one, other)
        variation = replace(variation, unit=unit)
    if variation.path in scenarios[0].swept:
        return variation
    typed, found = _as_typed(variation, scenarios[0]), _in_jobs(values, leaves)
    # A parameter's value may lose against one that is given elsewhere.
    is_used = "parameters" not in variation.path.split(".") or found is None
    if typed is not None and (is_used or math.isclose(typed, found or 0, rel_tol=1e-9)):
        found = typed
    return replace(variation, present=found)


def _typed(path: str, scenario: LoadedScenario) -> Any:
    """What the scenario has at a path. One that leads nowhere is refused when it is bound."""
    document = scenario.request.document
    try:
        return document.at(keys_of(document, path, document.top)).data
    except InputError:
        return None


def _check_is_one_number(path: str, scenario: LoadedScenario) -> None:
    """A trial would replace all of a schedule, a ramp or a table, and so try another scenario."""
    if isinstance(typed := _typed(path, scenario), dict):
        keys = ["scale"] if is_table(typed) else [*typed][:MOST_OFFERED]
        what = "a table" if is_table(typed) else "several entries"
        raise ValueError(
            f"{scenario.name} has {what} here, which one number would replace; vary "
            f"{' or '.join(f'{path}.{key}' for key in keys)}, or first make it a number with --set"
        )


def _check_keeps_schedules(own: LoadedScenario, changed: LoadedScenario) -> None:
    """The same for a parameter whose schedule stands at another path, or in a plant file."""
    before, after = ({x.signal for job in one.jobs for x in job.inputs} for one in (own, changed))
    for signal in sorted(before - after):
        raise ValueError(
            f"one number would replace the schedule of {signal} in {own.name}; vary an entry of "
            "that, or first make it a number with --set"
        )


def _unit_of_bare(
    variation: Variation,
    value: float,
    scenarios: Sequence[LoadedScenario],
    one: LoadedScenario,
    other: LoadedScenario,
) -> str:
    """The unit that changes nothing if it is added. `one` and `other` are at two values.

    Where a scenario writes its own value in another, the range may have been meant in that.
    """
    path = variation.path

    def is_alike(unit: str, scenario: LoadedScenario) -> bool | None:
        try:
            bare, stated = (scenario.bind({path: x}).jobs for x in (value, f"{value!r} {unit}"))
        except InputError:
            return None
        return all(math.isclose(a, b) for a, b, *_ in _differences(bare, stated, bare, scenario))

    typed = [unit_typed(_typed(path, x)) for x in scenarios]
    units = [x.unit.name for name, x in one.signals.items() if x.unit and _is_of(path, name)]
    for ours, theirs in zip(one.jobs[0].fmus, other.jobs[0].fmus, strict=True):
        units += [x.unit or "" for x, its in ours.parameters.items() if theirs.parameters[x] != its]
    is_time = path.endswith(".over") or path in TIMES
    for unit, scenario in zip(typed, scenarios, strict=True):
        if unit and not is_time and is_alike(unit, scenario) is False:
            meant = f"in {units[0]}" if units and units[0] else "in another unit"
            raise ValueError(
                f"{scenario.name} writes this in {unit}, but bare numbers would be {meant}; "
                f"give the range its unit, as in {variation.low:g}..{variation.high:g} {unit}"
            )
    candidates = ["s"] if is_time else dict.fromkeys(x for x in (*typed, *units) if x and x != "1")
    for unit in candidates:
        if all(alike := [is_alike(unit, x) for x in scenarios]):
            return unit
        if True in alike and False in alike:
            raise ValueError("the scenarios have this in different units; give the range its unit")
    return ""


def _is_of(path: str, signal: str) -> bool:
    """Whether a path leads to an input, or into it."""
    return f"{path}.".startswith(f"inputs.{signal}.")


def _drives_an_integer(path: str, scenario: LoadedScenario) -> bool:
    """Whether it is a value of an input that an FMU takes as an integer, or as true or false."""
    ports = (port for job in scenario.jobs for plant in job.plants for port in plant.inputs.items())
    signals = {link.signal for variable, link in ports if not variable.type.startswith("Float")}
    is_value = not path.endswith((".time", ".over"))
    return is_value and any(_is_of(path, signal) for signal in signals)


def _as_typed(variation: Variation, scenario: LoadedScenario) -> float | None:
    """The scenario's own value, if it is written there in the unit of the range."""
    document = scenario.request.document
    if _is_time_of_step(variation.path):
        key = _entry_at(variation.path, document.data["inputs"])[1]
        return convert(float(time_of(key)), "s", variation.unit or "s")
    typed = _typed(variation.path, scenario)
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
