"""Checks the names, values and formulas that a caller gives to a simulation."""

import contextlib
import functools
from collections.abc import Iterator

import numpy as np

from cosim.controller import Limits
from cosim.errors import InputError, suggestion
from cosim.plan import Expression, Steps
from cosim.scenario.linking.expressions import condition, expression
from cosim.scenario.linking.signals import SignalType
from cosim.scenario.loader import LoadedScenario
from cosim.units import Affine, conversion, parse_quantity, parse_unit


class NoSignalError(InputError, KeyError):
    """A name in square brackets is not that of a signal."""


class SignalTable:
    """The signals of a scenario with one run, as its caller sees them."""

    def __init__(self, loaded: LoadedScenario) -> None:
        self._job = job = loaded.jobs[0]
        self._writes, self._types = loaded.writes, loaded.signals
        self._condition = functools.lru_cache(functools.partial(condition, job=job))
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

    def wanted(self, text: str) -> str | Expression:
        """A signal of the running blocks as its name; a derived one or a formula, resolved."""
        is_plain = not isinstance(text, str) or text in self._job.units or text.isidentifier()
        if is_plain and self.known(text) not in {one.signal for one in self._job.series}:
            return text
        with refusing(repr(text)):
            return expression(text, self._job)

    def condition(self, text: str) -> Expression:
        """A formula that is true or false."""
        if not isinstance(text, str):
            raise InputError(f"until: {text!r:.60} is not text; write it as in 'speed > 3000 rpm'")
        with refusing("until"):
            return self._condition(text)

    def conversion(self, text: str, unit: str) -> Affine:
        """From the unit of a signal or formula to another."""
        wanted, job = self.wanted(text), self._job
        own = {**job.units, **job.headings}[wanted] if isinstance(wanted, str) else wanted.unit
        kind = self._types.get(text, SignalType())
        with refusing(text):
            if not own:
                raise ValueError(f"it has no unit to convert to {unit}; read it without one")
            source = kind.unit or parse_unit(own)
            return conversion(source, parse_unit(unit), difference=kind.difference)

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
        if isinstance(given, bool) and not (kind.unit and kind.unit.dimension):
            return float(given)
        with refusing(signal):
            value = parse_quantity(given, kind.unit, difference=kind.difference)
        low, high = kind.plausible
        if signal in self.inputs and not low <= value <= high:
            raise InputError(
                f"{signal}: {value:g} {kind.unit} is not plausible; "
                f"check the unit, and stay within {low:g} to {high:g} {kind.unit}"
            )
        return value


@contextlib.contextmanager
def refusing(place: str) -> Iterator[None]:
    """Turn a `ValueError` into bad input at `place`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
