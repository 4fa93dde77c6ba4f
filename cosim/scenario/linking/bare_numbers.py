"""Finds what takes a signal's numbers as they are, whatever its unit. In doubt, it does."""

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from cosim.formula import parse_formula
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.quantities import unit_typed
from cosim.scenario.reading.replaced import is_table

_NO_LEVELS = frozenset(
    ["from", "to", "over", "window", "delay", "period", "lag", "description", "when", "never"]
)
"""The keys of times, of prose, and of conditions, which refuse a bare number against a unit."""
_OF_SCENARIO = "inputs", "parameters", "sensors", "signals", "derived", "metrics"
_OF_PLANT = "signals", "actuators", "valid"


class _Entry(NamedTuple):
    """Something that a scenario or a plant file says."""

    name: str
    """Of the signal or the metric that it is about, if any."""
    reads: set[str]
    place: Place
    is_bare: bool


class BareNumbers:
    """In one run's scenario, and in the plant files that it has kept in a swap."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring, setup = wiring, wiring.setup
        self._entries = [*self._of_scenario(setup.top)]
        earlier = {str(x.place) for one in setup.replaced for x in _of_plant(one.source)}
        kept = (x for one in setup.plants for x in _of_plant(one.source))
        self._entries += (one for one in kept if str(one.place) in earlier)
        ports = [x for one in wiring.controllers for x in (*one.reads, *one.writes)]
        ports += (x for one in setup.plants for x in (*one.inputs, *one.outputs, *one.first_values))
        self._entries += (_Entry(x.signal, set(), x.place, True) for x in ports if not x.unit)

    def _of_scenario(self, top: Place) -> Iterator[_Entry]:
        count = len(self._wiring.setup.definition.triggers)
        triggers = [top / "triggers" / at for at in range(count)]
        sections = [top / key for key in _OF_SCENARIO] + [one / "set" for one in triggers]
        for section in sections + [top / "expect" / run for run in _keys(top / "expect")]:
            for entry in _entries(section):
                is_unstated = is_table(data := entry.place.part.data) and not any(
                    self._wiring.stated_units(entry.name)[-1:]
                )
                if isinstance(data, Mapping) and "use" in data:  # a function may read any signal
                    entry.reads.update(() if data.get("needs") else self._wiring.signals.writers)
                    is_unstated = True
                yield entry._replace(is_bare=entry.is_bare or is_unstated)
        conditions = [x / "when" for x in triggers]
        conditions += (top / "requirements" / name for name in _keys(top / "requirements"))
        yield from (_Entry("", _words(one.part.data), one, False) for one in conditions)

    def held_against(self, signal: str) -> Iterator[Place]:
        """The places that give or judge it with a bare number, or what has its unit from it."""
        names, found = {signal}, dict[str, Place]()
        signals = self._wiring.signals
        for _ in self._entries:
            known = len(names)
            for entry in self._entries:
                if reads := not names.isdisjoint(entry.reads):
                    beside = entry.reads.intersection(signals.writers)
                    names.update(x for x in beside if not signals.type_of(x).unit)
                    names.update([entry.name] if not (entry.place / "unit").part.data else ())
                if entry.is_bare and (reads or entry.name in names):
                    found[str(entry.place)] = entry.place
            if len(names) == known:
                break
        return iter(found.values())


def _of_plant(source: PlantSource) -> Iterator[_Entry]:
    for place in source.place, *(system.place for system in source.systems):
        for section in _OF_PLANT:
            yield from _entries(place / section, source.signal)


def _entries(section: Place, renamed: Callable[[str], str] = str) -> Iterator[_Entry]:
    for key in _keys(section):
        data = (section / key).part.data
        yield _Entry(renamed(key), {*map(renamed, _words(data))}, section / key, has_bare(data))


def _keys(place: Place) -> list[str]:
    return [*place.part.data] if isinstance(place.part.data, Mapping) else []


def _words(data: Any) -> set[str]:
    """All that may be the name of a signal in it."""
    if isinstance(data, Mapping | list):
        parts = [*data, *data.values()] if isinstance(data, Mapping) else data
        return set().union(*map(_words, parts))
    with suppress(ValueError):
        return {str(data), *parse_formula(str(data)).signals}
    return {str(data)}


def has_bare(data: Any) -> bool:
    """Whether a value, or a formula in it, has a number without a unit."""
    if isinstance(data, Mapping):
        return any(has_bare(value) for key, value in data.items() if key not in _NO_LEVELS)
    if isinstance(data, str):
        with suppress(ValueError):
            return any(isinstance(one, ast.Constant) for one in ast.walk(parse_formula(data).tree))
    return any(map(has_bare, data)) if isinstance(data, list) else unit_typed(data) == ""
