"""Checks the names, values and formulas that a caller gives to a simulation."""

import contextlib
import functools
from collections.abc import Collection, Iterator

import numpy as np

from cosim.controller import Limits
from cosim.errors import InputError, suggestion
from cosim.plan import Expression, Steps
from cosim.scenario.linking.expressions import condition, expression, units_of
from cosim.scenario.linking.kinds import Kinds
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.inputs import symbol_value
from cosim.units import Unit, conversion, parse_quantity, parse_unit


class NoSignalError(InputError, KeyError):
    """A name in square brackets is not that of a signal."""


class SignalTable:
    """The signals of a scenario with one run, as its caller sees them."""

    def __init__(self, loaded: LoadedScenario) -> None:
        self._job = job = loaded.jobs[0]
        self._writes, self._types = loaded.writes, loaded.signals
        self._units = units_of(job)
        self._condition = functools.lru_cache(lambda text, unset: condition(text, job, unset))
        self.limits = {
            link.signal: limits
            for control in job.controls
            if not control.protects
            for link, limits in zip(control.writes, control.limits, strict=True)
            if link.signal not in loaded.writes or control.name == "caller"
        }
        self.inputs = {
            source.signal: Limits(*self._types[source.signal].plausible, start=source.first)
            for source in job.inputs
            if source.signal in loaded.writes and isinstance(source, Steps)
        }
        """Those that the caller writes, with the range in which they are plausible."""
        self.limits |= self.inputs

    def known(self, name: object) -> str:
        """`name`, if it is a signal's."""
        if not isinstance(name, str) or name not in self._job.units:
            raise NoSignalError(f"no signal {name!r}; {suggestion(str(name), self._job.units)}")
        return name

    def wanted(self, text: str, unit: str | None = None) -> str | Expression:
        """A signal of the running blocks as its name; a derived one or a formula, resolved.

        Only the second is converted to a `unit`, by the rules of formulas.
        """
        is_plain = not isinstance(text, str) or text in self._job.units or text.isidentifier()
        if is_plain and self.known(text) not in {one.signal for one in self._job.series}:
            return text
        with refusing(repr(text)):
            found = expression(text, self._job)
            if unit is None:
                return found
            return expression(text, self._job, _target(found.unit, unit))

    def condition(self, text: str, unset: Collection[str]) -> Expression:
        """A formula that is true or false."""
        if not isinstance(text, str):
            raise InputError(f"until: {text!r:.60} is not text; write it as in 'speed > 3000 rpm'")
        with refusing("until"):
            return self._condition(text, frozenset(unset))

    def converted(self, signal: str, value: float, unit: str) -> float:
        """A value of a signal, in another unit."""
        own = self._units[signal]
        with refusing(signal):
            target = _target(own, unit)
            assert own
            self._check_kind(signal, value, target)
            return conversion(own, target)(value)

    def _check_kind(self, signal: str, value: float, other: object) -> None:
        """Refuse to take a signal for a level, or for a difference, if its `value` belies that."""
        kinds = Kinds()
        kinds.meet(signal, self._units[signal], other, signal)
        for one in kinds.presumed.values():
            if value and (value < one.plausible[0] or value > one.plausible[1]):
                raise InputError(one.complaint)

    def value(self, signal: str, given: object) -> float:
        """What a caller writes, in the signal's unit."""
        if self.known(signal) not in self._writes:
            raise InputError(
                f"{signal}: this simulation does not write it; "
                f"make it with writes={[*self._writes, signal]}"
            )
        kind = self._types[signal]
        if isinstance(given, np.ndarray | np.generic) and given.size == 1:
            given = given.item()
        if kind.text or kind.items:
            with refusing(signal):
                return symbol_value("it", given, kind)
        if isinstance(given, bool) and not (kind.unit and kind.unit.dimension):
            return float(given)
        with refusing(signal):
            value = parse_quantity(given, kind.unit, difference=kind.difference)
            self._check_kind(signal, self.limits[signal].start, given)
        low, high = kind.plausible
        if signal in self.inputs and not low <= value <= high:
            unit = f" {kind.unit}" if str(kind.unit) != "1" else ""
            raise InputError(
                f"{signal}: {value:g}{unit} is not plausible; "
                f"check the unit, and stay within {low:g} to {high:g}{unit}"
            )
        return value


def _target(own: Unit | None, spelling: object) -> Unit:
    """The unit of that spelling, if a value in `own` can be converted to it."""
    if not isinstance(spelling, str):
        raise ValueError(f"{spelling!r:.60} is not a unit; write one as in 'kW'")
    if own is None:
        raise ValueError(f"it has no unit to convert to {spelling}; read it without one")
    conversion(own, target := parse_unit(spelling))
    return target


@contextlib.contextmanager
def refusing(place: str) -> Iterator[None]:
    """Turn a `ValueError` into bad input at `place`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
