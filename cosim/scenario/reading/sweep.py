"""The cases of a sweep: a grid, a list, or seeded random samples."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cosim.errors import InputError, Problems
from cosim.fmi.description import no_garbage_collection
from cosim.scenario.reading import overrides, schema
from cosim.scenario.reading.controllers import name_of
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.replaced import remembering, spelling_of
from cosim.scenario.reading.validation import validate
from cosim.text import CASE_NAME
from cosim.units import parse_quantity, parse_unit, split_quantity

MOST_RUNS = 200_000

Settings = dict[str, tuple[Any, Place]]
"""For each swept path, its value and where that stands."""


@dataclass(frozen=True)
class Sweep:
    """The cases of a scenario. One that sweeps nothing has a single case."""

    base: Document
    """The scenario without its `sweep`."""
    cases: Sequence[Settings]
    names: Sequence[str] = ()
    """Of each case, if any has a name."""

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def paths(self) -> tuple[str, ...]:
        """Those that any case sets, after the key of their names if they have any."""
        paths = dict.fromkeys(path for case in self.cases for path in case)
        return (CASE_NAME, *paths) if self.names else tuple(paths)

    def document(self, position: int) -> Document:
        """The scenario of one case. If only cases give an input a unit, it has the first one's."""
        document = self._own(position)
        for first, earlier in self._firsts.items():
            document = document if first == position else remembering(document, earlier)
        return document

    @functools.cached_property
    def _firsts(self) -> dict[int, Document]:
        """The cases that are the first to state a unit for some path, with the earliest last."""
        found: dict[str, int] = {}
        for position, case in enumerate(self.cases):
            for path, (value, place) in case.items():
                is_new = path not in found and path.startswith("inputs")
                if is_new and spelling_of(place.document.holding(value)):
                    found[path] = position
        return {at: self._own(at) for at in sorted({*found.values()}, reverse=True)}

    def _own(self, position: int) -> Document:
        document = self.base
        for path, (value, place) in self.cases[position].items():
            document = overrides.with_setting(document, path, value, place)
        return document

    def values(self, position: int) -> dict[str, Any]:
        """What one case sets, as JSON can hold it."""
        values = {path: _printable(value) for path, (value, _) in self.cases[position].items()}
        return {CASE_NAME: self.names[position], **values} if self.names else values


def _printable(value: Any) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {key: _printable(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_printable(entry) for entry in value]
    return name_of(value)


@no_garbage_collection()
def read_sweep(document: Document, chosen: int, problems: Problems) -> Sweep:
    """A scenario's cases. Each has a run for every controller, or for as many as were `chosen`."""
    if "sweep" not in document.data:
        return Sweep(document, [{}])
    definition, top = validate(schema.ScenarioFile, document, problems)
    runs_each = chosen or len(definition.controllers) or 1
    cases = [*_cases(definition.sweep, definition.seed, runs_each, top / "sweep")]
    names = _names(definition.sweep.get("cases", []), top / "sweep" / "cases")
    each = [name for name in names for _ in range(len(cases) // len(names))]
    return Sweep(top.document.with_value(("sweep",), None, top), cases, each)


def _names(listed: list[dict[str, Any]], place: Place) -> list[str]:
    """Of the entries of `cases`, if any has one. The others then go by their numbers."""
    if not any(CASE_NAME in one for one in listed):
        return []
    problems, names = Problems(), dict[str, None]()
    for position, settings in enumerate(listed):
        name = settings.get(CASE_NAME, f"case {position + 1}")
        if not isinstance(name, str | int | float) or not str(name).strip():
            problems.add(place / position / CASE_NAME, f"{name!r} is no name; write some words")
        elif str(name) in names:
            problems.add(place / position, f"two cases are called {name!r}; rename one of them")
        names[str(name)] = None
    problems.raise_any()
    return [*names]


def _cases(sweep: dict[str, Any], seed: int, runs_each: int, place: Place) -> Iterator[Settings]:
    """Every combination of the axes, or `samples` random ones, for each of `cases` if given."""
    problems = Problems()
    samples, listed = sweep.get("samples"), sweep.get("cases", [{}])
    if samples is not None and (type(samples) is not int or samples < 1):
        problems.add(place / "samples", f"samples cannot be {samples!r}; write a number above 0")
    if not (isinstance(listed, list) and listed and all(isinstance(x, dict) for x in listed)):
        problems.add(place / "cases", "cases is no list of settings; write [{path: value}, ...]")
    axes = {}
    for path in (key for key in sweep if key not in ("samples", "cases")):
        with problems.at(place / path):
            _check_path(path)
            axes[path] = _axis(sweep[path], place / path, sampled=samples is not None)
    if samples and not axes and not len(problems):
        problems.add(
            place / "samples", "there is nothing to draw; add a key with {min: .., max: ..}"
        )
    problems.raise_any()
    listed = [{path: x for path, x in one.items() if path != CASE_NAME} for one in listed]
    for position, settings in enumerate(listed):
        for path in settings:
            with problems.at(place / "cases" / position / path):
                _check_path(path)
                if path in axes:
                    raise ValueError(f"{path} is also swept beside `cases`; keep one of the two")
    problems.raise_any()

    count = len(listed) * (samples or math.prod(size for size, _ in axes.values()))
    if count * runs_each > MOST_RUNS:
        raise InputError(
            f"{place}: the sweep has {count * runs_each:,} runs, and the limit is {MOST_RUNS:,}; "
            "use fewer values, or draw some at random with `samples`"
        )
    for position, settings in enumerate(listed):
        fixed = {path: (one, place / "cases" / position / path) for path, one in settings.items()}
        for shares in _shares(axes, samples, seed):
            drawn = zip(axes.items(), shares, strict=True)
            yield fixed | {path: pick(share) for (path, (_, pick)), share in drawn}


def _check_path(path: str) -> None:
    if path.partition(".")[0] in ("sweep", "extends", "expect", "check", "name"):
        raise ValueError(f"{path} is the same for all cases; sweep another key")


Axis = tuple[int, Callable[[float], tuple[Any, Place]]]
"""How many values it has in a grid, and its value at a share between 0 and 1."""


def _shares(axes: dict[str, Axis], samples: int | None, seed: int) -> Iterator[tuple[float, ...]]:
    if samples is None:
        steps = [[n / max(size - 1, 1) for n in range(size)] for size, _ in axes.values()]
        return itertools.product(*steps)
    # A stream for each axis: more samples, or another axis, leave the earlier draws as they were.
    streams = [random.Random(f"{seed} {path}") for path in axes]
    return (tuple(stream.random() for stream in streams) for _ in range(samples))


def _axis(values: Any, place: Place, *, sampled: bool) -> Axis:
    if isinstance(values, list) and values:

        def choose(share: float) -> tuple[Any, Place]:
            position = int(share * len(values)) if sampled else round(share * (len(values) - 1))
            return values[position], place / position

        return len(values), choose
    wanted = {"min", "max"} if sampled else {"min", "max", "count"}
    if not isinstance(values, dict) or values.keys() - {"scale"} != wanted:
        raise ValueError(
            "these are no values to sweep; write a list, {min: .., max: .., count: ..}, "
            "or {min: .., max: ..} with `samples`"
        )
    return _range(values, place, digits=6 if sampled else 12)


def _range(values: dict[str, Any], place: Place, digits: int) -> Axis:
    count, scale = values.get("count", 1), values.get("scale", "linear")
    if type(count) is not int or count < 1:
        raise ValueError(f"count cannot be {count!r}; write a number above 0")
    spelling = split_quantity(values["min"])[1] or split_quantity(values["max"])[1]
    unit = parse_unit(spelling) if spelling else None
    low, high = (parse_quantity(values[end], unit) for end in ("min", "max"))

    if scale not in ("linear", "log"):
        raise ValueError(f"scale cannot be {scale!r}; write linear or log")
    if scale == "log" and min(low, high) <= 0:
        raise ValueError("a log scale cannot reach 0; choose min and max above it")

    def between(share: float) -> tuple[Any, Place]:
        number = low * (high / low) ** share if scale == "log" else low + share * (high - low)
        if place.keys[-1] == "seed":
            return round(number), place
        # Rounded against the range, so that its middle is 0 and not 5e-17.
        size = min(abs(high - low), number) if scale == "log" else abs(high - low)
        number = round(number, digits - 1 - math.floor(math.log10(size))) + 0.0 if size else low
        text = f"{number:.15g}"
        if spelling:
            return f"{text} {spelling}", place
        return int(number) if number.is_integer() else float(text), place

    return count, between
