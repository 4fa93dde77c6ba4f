"""Ends steps at the events that plants tell of, so that their jumps and pulses are exact.

A time event is known beforehand. Any other is not, so one plant *leads*: it takes each step
first, and the others only go as far as it has come.
"""

import math
from collections.abc import Mapping, Sequence

from cosim.fmi.model import EventLog
from cosim.simulation.coupling.findings import Kink
from cosim.simulation.coupling.members import Member, load
from cosim.simulation.coupling.signals import Signal
from cosim.simulation.plants import NUDGE

NEAR = 1e-11
"""As a share of the time: an event so near the end of a step is at it."""


class Source:
    """A plant that logs its events, with the outputs that lead to other plants."""

    def __init__(self, member: Member, signals: Sequence[Signal], log: EventLog) -> None:
        self.member, self.instance = member, member.model.instance
        self.signals, self.log = signals, log
        self.foreseen = math.inf
        """Its next time event, as the step began."""
        self.withheld: dict[Signal, float] = {}
        """Those that an event has just changed, with their values before it."""
        get, values = member.get, member.inputs.row

        def get_but_withheld() -> int:
            status = get()
            for signal, value in self.withheld.items():
                values[signal.slot] = value
            return status

        member.get = get_but_withheld

    @property
    def has_paused(self) -> bool:
        """Whether an event is the last thing in its log."""
        log, width = self.log, len(self.signals) + 1
        return len(log) > width and log[-width] == log[-2 * width]

    def is_due(self, time: float) -> bool:
        """Whether it has a time event by then."""
        return self.instance.next_event <= time * (1.0 + NEAR)

    def entries(self) -> list[Sequence[float]]:
        """Each is a time and the signals' values. An event has two."""
        width = len(self.signals) + 1
        return [self.log[n : n + width] for n in range(0, len(self.log), width)]


class Events:
    """In each step: `tick`, `begin`, `lead`, the other plants, `withhold`, samples, `release`."""

    def __init__(
        self,
        members: Sequence[Member],
        signals: Mapping[str, Signal],
        tolerance: float,
        expected: Sequence[tuple[float, int]],
    ) -> None:
        """Of the `expected` events, the next decides who leads."""
        self._sources, self._tolerance = list[Source](), tolerance
        for member in members:
            read = {
                x: signals[y.signal] for x, y in member.model.plant.outputs if y.signal in signals
            }
            if (log := member.model.instance.log_events([*read], dense=True)) is not None:
                self._sources.append(Source(member, [*read.values()], log))
        self._sources.sort(key=lambda one: not one.instance.description.indicators)
        self._expected = sorted(expected, reverse=True)
        self.met: list[tuple[float, int]] = []
        """The time and the block of each state event so far, if several plants may lead."""
        self.switches: list[float] = []
        """The times of those that another plant may have caused."""
        self._is_alone = len(members) == 1
        self.has_come = False
        """Whether the step has ended at an event, which is then to be released."""
        self._unseen: list[tuple[Signal, Kink]] = []

    def __bool__(self) -> bool:
        return bool(self._sources)

    @property
    def leader(self) -> Member:
        """The plant that takes the present step first."""
        return self._sources[0].member

    def tick(self, now: float, size: float) -> bool:
        """Give the present inputs to each clock that has waited for them. Tell if one has."""
        waiting = [one.member for one in self._sources if one.is_due(now)]
        for member in waiting:
            load(member.inputs.wires, member.inputs.row)
            member.has_news = True
            member.step(member.clock + _least(now, now + size))
        return bool(waiting)

    def begin(self, now: float, stop: float) -> float:
        """The next time event, if that is before `stop`."""
        expected = self._expected
        while expected and expected[-1][0] <= self._passed(now, _least(now, stop)):
            expected.pop()
        if expected and expected[-1][1] != self._sources[0].member.block:
            self._sources.sort(key=lambda one: one.member.block != expected[-1][1])
        for source in self._sources:
            del source.log[:]
            source.foreseen = time = source.instance.next_event
            if now * (1.0 + NEAR) < time < stop * (1.0 - NEAR):
                stop = time
        return stop

    def _passed(self, now: float, least: float) -> float:
        """Up to when events are over. A step may also have ended a hair before one, by chance."""
        return now + least if self.met and self.met[-1][0] > now - least else now - least

    def samplers(self, end: float) -> list[int]:
        """The blocks that may sample a held input at the end of the step."""
        due = (x.member for x in self._sources if x.is_due(end))
        return [member.block for member in due if member.has_solver and member.inputs.signals]

    def lead(self, now: float, end: float) -> float | None:
        """Step the leader. If it meets an event or stops, tell where the step is to end."""
        leader = self._sources[0]
        member, instance, least = leader.member, leader.instance, _least(now, end)
        instance.pauses = True
        member.step(end)
        instance.pauses = False
        if (stop := member.model.stopped_at) is not None:
            return max(stop, now + least) if stop < end * (1.0 - NEAR) else end
        if not leader.has_paused:
            return None
        goal, time = member.clock, instance.time
        if time >= goal * (1.0 - 1e-12):
            return end
        member.clock = time
        if not now + least <= time <= goal - least:  # the others cannot take so short a step
            member.step(time := now + least if time < now + least else end)
        return time

    def withhold(self, now: float, end: float) -> None:
        """Let the signals end a step as they were before the events at its end."""
        for source in [one for one in self._sources if one.log]:
            entries, values = source.entries(), source.member.inputs.row
            times = [entry[0] for entry in entries]
            events = [n for n in range(len(times) - 1) if times[n] == times[n + 1]]
            unforeseen = [times[n] for n in events if times[n] < source.foreseen * (1.0 - NEAR)]
            if len(self._sources) > 1:
                self.met += ((time, source.member.block) for time in unforeseen)
            if source.member.inputs.signals and not self._is_alone:
                self.switches += unforeseen
            first = next((n for n in events if times[n] >= end - 2 * _least(now, end)), len(times))
            if first < len(times):
                self.has_come = True
                for signal, value in zip(source.signals, entries[first][1:], strict=True):
                    may_tick = source.is_due(end) and not signal.is_continuous
                    if value != values[signal.slot] or may_tick:
                        source.withheld[signal] = values[signal.slot] = value
            if first:
                self._look_for_pulses(source, entries[:first], end - now)

    def _look_for_pulses(
        self, source: Source, entries: Sequence[Sequence[float]], size: float
    ) -> None:
        """Within the step: one of a plant that has not led, or one that a delay has passed on."""
        times, *columns = zip(*entries, strict=True)
        for signal, column in zip(source.signals, columns, strict=True):
            low, high = sorted((signal.sample, source.member.inputs.row[signal.slot]))
            height = max(max(column) - high, low - min(column))
            if height > self._tolerance * signal.scale + abs(signal.bend) * size * size:
                inside = [n for n, value in enumerate(column) if not low <= value <= high]
                start, end = times[inside[0]], times[inside[-1]]
                margin = max(end - start, NUDGE * size)
                pulse = Kink(signal.name, height, 1.0, True, start - margin, end + margin, {})
                self._unseen.append((signal, pulse))
                self._sources.sort(key=lambda one: one is not source)

    def release(self) -> bool:
        """Show what the events have done, and tell whether a signal jumps."""
        self.has_come, jumped = False, [one for one in self._sources if one.withheld]
        for source in jumped:
            before, source.withheld = source.withheld, {}
            source.member.fetch()
            for signal, value in before.items():
                signal.swing = abs(source.member.inputs.row[signal.slot] - value) or signal.swing
        return bool(jumped)

    def pulses(self) -> list[Kink]:
        """Those that no plant was given, as kinks that a repeat is to close in on."""
        return [x._replace(effect=min(x.effect / signal.scale, 1)) for signal, x in self._unseen]


def _least(now: float, end: float) -> float:
    return max(NUDGE * (end - now), NEAR * end)
