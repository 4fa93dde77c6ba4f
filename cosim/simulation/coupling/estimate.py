"""Estimates the error of a run from within.

Predictions miss, which each sample shows. And an input is held while it should
move, which no sample shows: a quick plant settles on the held value, and its output looks smooth
and is late. So now and then a step is a *probe*, taken in two halves with the same inputs. How far
an output *sags* in the middle tells how much it has made of the holding.

Nothing within a run shows that a plant is not linear, and makes something else of a mean than of
the course that it stands for. That is presumed of each plant, by the *stride* of its inputs.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cosim.simulation.coupling.blocks import Blocks
from cosim.simulation.coupling.findings import History, Inside
from cosim.simulation.coupling.members import Member
from cosim.simulation.coupling.network import upstream
from cosim.simulation.coupling.signals import LEAST_RANGE, RESOLUTION, Signal
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE

MOST_SWINGS = 20
"""A signal that goes through its range more often may be chaotic, and make any error grow."""
SPREAD = 5
"""While signals go only one way, their ranges are expected to grow so much."""

OF_MEAN = 0.5
"""The error for each usual miss. Of the miss at the end of a step, its mean has 3/8."""
MARGIN, MARGIN_WITH_SLOPES = 2, 6
"""On what misses add up to. With these, hardly a random linear system exceeds its estimate."""
CURVATURE = 1
"""The error for each squared stride, in a plant that adds up the square of its input."""

Samples = Sequence[Sequence[float]]
"""The whole row, at some moments."""


class Lag(NamedTuple):
    """A sag, and the change in that step of the input that changed most."""

    sag: float
    stride: float
    driver: Signal

    def error(self, scale: float) -> float:
        """As a share of the output's range. It is no later than the input that was held."""
        return min(self.sag / scale, self.stride / self.driver.scale) / 2


class Output:
    """What probes have shown of one real output."""

    def __init__(self, name: str, slot: int, value: float, signal: Signal | None) -> None:
        self.name, self.slot, self.signal = name, slot, signal
        self._low = self._high = value
        self._scale = max(RESOLUTION * abs(value), LEAST_RANGE)
        self.sags = 0.0
        """Their sum over all steps."""
        self.worst: Lag | None = None
        self._former: Lag | None = None
        self.is_worse = False
        """Whether the worst is that of the latest probe."""
        self.drift = 0.0
        """What its lags add up to in a loop, if the plants before it are quick too."""

    @property
    def scale(self) -> float:
        """Its range, as far as that has been seen."""
        return self.signal.scale if self.signal else self._scale

    def widen(self, value: float) -> None:
        """Take a value into its range."""
        self._low, self._high = min(self._low, value), max(self._high, value)
        self._scale = max(self._scale, self._high - self._low)

    def add(self, value: float, lag: Lag, weight: int, *, is_second: bool) -> float:
        """Take the end of a probe, and give the error that its lag stands for.

        A plant's own kink sags too, but only once. So a `second` probe overrules the one before.
        """
        if not self._low <= value <= self._high:
            self.widen(value)
        self.sags += weight * lag.sag
        if is_second and self.is_worse:
            self.worst = self._former
        error = lag.error(scale := self.scale)
        self.is_worse = not self.worst or error > self.worst.error(scale)
        if self.is_worse:
            self._former, self.worst = self.worst, lag
        return error


class Estimate:
    """What the probes of a run have shown."""

    def __init__(self, blocks: Blocks, layout: Layout) -> None:
        self._signals, self._outputs = blocks.signals, dict[Member, list[Output]]()
        self._travels, self._tolerance = blocks.ramps.travels, layout.job.coupling or 0.0
        self._solving = max((one.tolerance for one in blocks.members), default=0.0)
        self._margin = MARGIN
        self.surprise = 0.0
        """The greatest lag in the latest probe that no probe before has shown."""
        self._sums: dict[Signal, tuple[float, float]] = {}
        self._sources: dict[Member, list[Signal]] = {}
        """The signals that reach each plant without passing a state."""
        for member in blocks.members:
            plant = member.model.plant
            names = (link.signal for x, link in plant.outputs if x.type.startswith("Float"))
            self._outputs[member] = [
                Output(x, slot := layout.slots[x], blocks.values[slot], blocks.signals.get(x))
                for x in names
            ]
            read = upstream((x.signal for x in plant.inputs.values()), blocks.feedthrough.needs)
            self._sources[member] = [blocks.signals[x] for x in read if x in blocks.signals]
        self._onward: dict[Signal, list[Signal]] = {}
        """The signals of the plants that each one reaches."""
        for member, sources in self._sources.items() if not blocks.own else ():
            for source in sources:
                given = (one.signal for one in self._outputs[member] if one.signal is not source)
                self._onward.setdefault(source, []).extend(filter(None, given))

    def lose_sags(self) -> None:
        """A plant gets slopes. It does not sag, so only the misses tell of a loop."""
        self._margin = MARGIN_WITH_SLOPES

    def add(self, samples: Samples, sizes: tuple[float, float], weight: int, share: float) -> float:
        """Take a probe, which stands for `weight` steps, and the step before it.

        The samples are from the start of that, and from the start, middle and end of the probe.
        Gives the error of a run with such steps throughout, each of which is a `share` of it.
        """
        (earlier, first, middle, last), (before, size) = samples, sizes
        is_second, self.surprise = weight == 1 and size > 0.8 * before, 0.0
        worst, sags, shares = 0.0, dict[Output, float](), dict[Signal, float]()
        for member, outputs in self._outputs.items():
            driver = max(member.inputs.signals, key=_relative_rate, default=None)
            if not (driver and driver.rate):
                continue
            stride = abs(driver.rate) * size
            spread = SPREAD if driver.travel < 1.1 * driver.scale else 1
            for one in outputs:
                slot, signal = one.slot, one.signal
                start, end = first[slot], last[slot]
                sag = start - 2 * middle[slot] + end
                if signal:
                    sag = 0.0 if signal.jump else abs(sag - signal.curve * size * size / 2)
                    sags[one] = own = max(sag - signal.miss / 2, 0.0)  # or its course explains it
                    shares[signal] = own / (abs(end - start) + own + share * signal.scale / 10)
                else:
                    turn = (end - start) / size - (start - earlier[slot]) / before
                    sag = min(abs(sag - turn / (size + before) * size * size / 2), abs(sag))
                error = one.add(end, Lag(sag, stride, driver), weight, is_second=is_second)
                worst = max(worst, error / spread)
                if one.is_worse and not signal and weight > 1:
                    self.surprise = max(self.surprise, error)
        for member, outputs in self._outputs.items():
            quickest = max((shares.get(x, 0.0) for x in self._sources[member]), default=0.0)
            for one in outputs:
                if (signal := one.signal) and one in sags:
                    drift = sags[one] * (least := min(shares[signal], quickest))
                    way = signal.travel - self._sums.get(signal, (0.0, 0.0))[1]
                    one.drift += min(weight * drift, way * shares[signal] * least)
                    due = abs(signal.rate) * size / _swings(signal) ** 2 + share * signal.scale
                    worst = max(worst, drift / due)
        return max(worst, *map(self._recent_misses, self._signals.values()))

    def _recent_misses(self, signal: Signal) -> float:
        """What those since the last probe would add up to, in a signal that swings."""
        missed, travel = self._sums.get(signal, (0.0, 0.0))
        self._sums[signal] = signal.missed, signal.travel
        if _swings(signal) < 1.5 or signal.travel == travel:
            return 0.0
        miss = (signal.missed - missed) / (signal.travel - travel)
        return miss / max(signal.scale, signal.blur) * _swings(signal) ** 2

    def effects(self, member: Member, samples: Samples) -> list[float | None]:
        """From the row before a step, after it and after a nudge: what has followed the nudge.

        That is a share of the range for each output; None if no plant should have to wait for it.
        """
        (first, last, nudged), effects = samples, list[float | None]()
        unread = {one.slot: one for one in self._outputs[member] if not one.signal}
        for slot in member.outputs:
            effect = abs(nudged[slot] - last[slot])
            if effect > 1000 * NUDGE * abs(last[slot] - first[slot]) + 1e-12 * abs(last[slot]):
                effects.append(effect / unread[slot].scale if slot in unread else None)
        return effects

    def result(self, history: History, late: float) -> Inside:
        """Errors grow with each swing, as a phase drifts. Jumps were `late` by a share of time."""
        errors, sags, length = {}, {}, float(history.time[-1] - history.time[0]) or math.inf
        for name, signal in self._signals.items():
            in_loop = (self._in_loop(measure, signal) for measure in (self._drift, _jitter))
            lasting = self._margin * signal.lasting / signal.scale / length
            errors[name] = max(OF_MEAN * _usual_miss(signal), lasting, *in_loop)
            errors[name] += late * _swings(signal)
        for one in itertools.chain(*self._outputs.values()):
            if one.sags and not one.signal:
                column = history.outputs[one.name]
                one.widen(column.min())
                one.widen(column.max())
            drift = one.drift / one.scale * self._cycles(one.signal) if one.signal else 0.0
            lag = one.worst.error(one.scale) if one.worst else 0.0
            errors[one.name] = float(errors.get(one.name, 0.0) + drift + lag)
            sags[one.name] = float(one.sags / one.scale)
        for signal in (one for one in self._signals.values() if one.wires):
            stride = signal.stride(self._travels.get(signal, signal.travel))
            errors[signal.name] = max(errors[signal.name], CURVATURE * stride**2)
        is_calm = all(self._in_loop(_swings, x) <= MOST_SWINGS for x in self._signals.values())
        # A plant with a threshold is late by up to a stride, and a ramp's kinks cause no repeat.
        is_calm &= all(x.stride(travel) <= self._tolerance for x, travel in self._travels.items())
        return Inside(errors, sags, is_calm, self._solving)

    def _drift(self, signal: Signal) -> float:
        """What its misses add up to in a loop that keeps them."""
        swings = self._in_loop(_swings, signal)
        return self._margin * _usual_miss(signal) * swings * self._cycles(signal)

    def _cycles(self, signal: Signal) -> float:
        """An error in the height of a swing may change the period, and so grows with each."""
        return max(self._in_loop(_swings, signal) / 2, 1)

    def _in_loop(self, measure: Callable[[Signal], float], signal: Signal) -> float:
        """A loop carries no more of something than the plants after a signal pass on."""
        onward = max(map(measure, self._onward.get(signal, ())), default=math.inf)
        return min(measure(signal), onward)


def _relative_rate(signal: Signal) -> float:
    return abs(signal.rate) / signal.scale


def _jitter(signal: Signal) -> float:
    return signal.jitter / signal.scale


def _usual_miss(signal: Signal) -> float:
    return signal.missed / signal.scale**2 / _swings(signal)


def _swings(signal: Signal) -> float:
    return max(signal.travel / signal.scale, 1)
