"""Adds instants on both sides of the events that plants have met within their steps.

A thermostat peaks as it switches, and a sawtooth as it falls. No instant of the run shows that.
Likewise where a formula switches, at a time or as a plant's output passes a level.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cosim.fmi.model import EventLog
from cosim.metrics import at_once
from cosim.metrics.between_rows import Rows
from cosim.metrics.jumps import Jumps, Switch, reads_of, value_of
from cosim.metrics.timed_edges import TimedEdges
from cosim.plan import Job, Plant, PythonLaw
from cosim.trace import Array, Trace

GAP = 1e-11
"""Between the two sides of an event, as a share of the time."""
SHORT, HALVINGS = 1e-9, 24
"""A formula's switch is sought in so many rounds, but not in a step of this share of the time."""
SLIGHT = 0.01
"""A formula that a held signal changes by less than this share makes no jump."""
DIGITS = 9
"""An event is found a hair late. Rounding keeps a ball that bounces from going below its floor."""

Clock = TypeVar("Clock", float, Array)


def smooth_outputs(plant: Plant) -> list[str]:
    """The signals that can take any value between two others."""
    return [
        link.signal
        for variable, link in plant.outputs
        if variable.is_continuous and link.signal not in plant.conditions
    ]


def gap_at(job: Job, clock: Clock) -> Clock:
    """Between the two sides of an event, so many seconds after the start of the warm-up."""
    return GAP * (max(abs(plant.fmu.start_time) for plant in job.plants) + clock + 0.1)


class Sides:
    """A plant's outputs just before and just after each recent event, or jump of the coupling."""

    def __init__(self, plant: Plant, log: EventLog, job: Job) -> None:
        self.name, self.signals = plant.name, [link.signal for _, link in plant.outputs]
        self._plant, self._log, self._job, self._warm_up = plant, log, job, float(job.warm_up)
        self._sizes = dict.fromkeys(smooth_outputs(plant), 0.0)
        """The largest so far, of each smooth output."""
        self._points = np.empty((1 + len(self.signals), 0))
        """The times, and then a row for each signal."""

    def __bool__(self) -> bool:
        return bool(self._log or self._points.size)

    def _gap(self, time: Array) -> Array:
        return gap_at(self._job, self._warm_up + time)

    def _read_log(self) -> None:
        new = np.array(self._log).reshape(-1, len(self._points)).T
        del self._log[:]
        new[0] -= self._warm_up
        new[0, ::2] -= self._gap(new[0, ::2])
        for row, (_, link) in zip(new[1:], self._plant.outputs, strict=True):
            row[:] = row * link.to_signal.scale + link.to_signal.offset
        points = np.hstack([self._points, new])
        latest = np.maximum.accumulate(points[0])  # several events at once count as one
        is_outdated = points[0] < latest
        is_outdated[self._points.shape[1] + 1 :: 2] = False
        points[0] = latest
        points = points[:, ~is_outdated]
        self._points = points[:, np.diff(points[0], append=np.inf) > 0]

    def apart_from(self, instants: Array) -> Array:
        """Its points between some instants. Where one falls on an instant, that has the say."""
        self._read_log()
        time = self._points[0]
        early, late = (instants.searchsorted(time + x * self._gap(time)) for x in (-0.5, 0.5))
        is_reached = time < instants[-1] + 1.5 * self._gap(time)  # the last one's own side too
        return self._points[:, (early == late) & (early > 0) & is_reached]

    def outputs(self, known: Mapping[str, Array], time: Array) -> dict[str, Array]:
        """At some times, by way of its events and of the instants that are `known`."""
        own, *rows = self.apart_from(known["time"])
        order = (knots := np.append(known["time"], own)).argsort()
        knots, is_own, found = knots[order], order >= len(known["time"]), {}
        before = knots.searchsorted(time, "right") - 1
        for signal, row in zip(self.signals, rows, strict=True):
            if signal in self._sizes:
                values = np.append(known[signal], row)[order]
                sizes = np.maximum.accumulate(np.maximum(np.abs(values), self._sizes[signal]))
                values[is_own] = _rounded(values[is_own], sizes[is_own])
                self._sizes[signal] = sizes[~is_own][-1]
                found[signal] = np.interp(time, knots, values)
            else:
                found[signal] = np.append(known[signal], row)[order][before]
        return found

    def forget(self, time: float) -> None:
        """Drop the points that no later time needs."""
        self._points = self._points[:, max(self._points[0].searchsorted(time) - 1, 0) :]


class WithinSteps:
    """At the added instants, other signals are interpolated or held, and formulas are computed."""

    def __init__(self, job: Job, sides: Sequence[Sides], jumps: Jumps) -> None:
        self._job, self._sides, self._switches = job, sides, jumps.crossings
        self._shown = [one for one in job.formulas if one.signal not in jumps.drivers]
        """The formulas that nothing reads but metrics."""
        self.added: list[Array] = []
        """The times of all that it has added."""
        self.edges = TimedEdges(job, jumps.drivers)
        self._previous: dict[str, Array] = {}
        """The last instant of the block before."""

    def widened(self, block: Trace, rows: Rows) -> tuple[Trace, Rows, dict[str, Trace]]:
        """The next instants with those of events and of formulas' switches, which are no rows.

        Last comes, for each plant, the block with only those instants at which it was read.
        """
        previous, readings = self._previous, {plant.name: block for plant in self._job.plants}

        def with_previous() -> dict[str, Array]:
            return {x: np.append(previous.get(x, ()), block[x]) for x in block.columns}

        if eventful := [one for one in self._sides if one]:
            known = with_previous()
            own = {one.name: one.apart_from(known["time"])[0] for one in eventful}
            time = np.unique(np.concatenate([*own.values()]))
            new = self._between(block, known, time)
            for one in eventful:
                new |= one.outputs(known, time)
                one.forget(block.time[-1])
            gaps = gap_at(self._job, float(self._job.warm_up) + block.time)
            block = at_once.noted(block, time, gaps)
            block, rows = self._with(new | {"time": time}, block, rows)
            readings |= {x: _without(block, np.setdiff1d(time, own[x], True)) for x in own}
        self._previous = {name: column[-1:].copy() for name, column in block.columns.items()}
        searches = (
            (self._factors(block), self._of_factors),
            (self.edges, self._of_edges),
            (self._switches, self._of_switches),
        )
        for sides in (search for sought, search in searches if sought):
            known = with_previous()
            if len(time := self._apart(sides(block, known), known["time"])):
                new = self._between(block, known, time)
                block, rows = self._with(new | {"time": time}, block, rows)
        return block, rows, readings

    def _apart(self, time: Array, known: Array) -> Array:
        """Those of some times that are new, and not between the two sides of a jump."""
        time = np.setdiff1d(time, known)
        widths = np.diff(known)[known.searchsorted(time) - 1]
        return np.asarray(time[widths > 1.5 * gap_at(self._job, float(self._job.warm_up) + time)])

    def _factors(self, block: Trace) -> frozenset[str]:
        """The held signals in formulas that also read a moving one."""
        mixed = (one for one in self._shown if one.signal not in block.held)
        return block.held.intersection(signal for one in mixed for signal in reads_of(one))

    def _of_factors(self, block: Trace, known: Mapping[str, Array]) -> Array:
        """Just before each change of a held signal with which a formula makes a marked jump."""
        time, factors = known["time"], self._factors(block)
        at = np.flatnonzero(np.any([known[x][1:] != known[x][:-1] for x in factors], axis=0))
        before = {x: values[at if x in factors else at + 1] for x, values in known.items()}
        is_marked = np.zeros(len(time) - 1, bool)
        for formula in (one for one in self._shown if one.signal not in block.held):
            after = before[formula.signal]
            before[formula.signal] = value_of(formula, before)
            is_marked[at] |= np.abs(after - before[formula.signal]) > SLIGHT * np.abs(after)
        gaps = gap_at(self._job, float(self._job.warm_up) + time[1:])
        return np.asarray((time[1:] - gaps)[is_marked & (np.diff(time) > 2 * gaps)])

    def _of_edges(self, block: Trace, known: Mapping[str, Array]) -> Array:
        inputs = {signal: known[signal] for signal in ("time", *self.edges.inputs)}
        return self.edges.sides(known, lambda time: self._between(block, inputs, time))

    def _of_switches(self, block: Trace, known: Mapping[str, Array]) -> Array:
        return np.concatenate([self._sides_of(one, block, known) for one in self._switches])

    def _with(self, new: dict[str, Array], block: Trace, rows: Rows) -> tuple[Trace, Rows]:
        for formula in self._job.formulas if len(new["time"]) else ():
            if formula.signal not in block.held:
                values = value_of(formula, new)
                new[formula.signal] = np.where(np.isfinite(values), values, new[formula.signal])
        self.added.append(new["time"])
        order = np.append(block.time, new["time"]).argsort(kind="stable")
        is_row: NDArray[np.bool_] = np.zeros(len(order), bool)
        is_row[: len(block)][rows] = True
        columns = {x: np.concatenate([block[x], new[x]])[order] for x in block.columns}
        return replace(block, columns=columns), is_row[order]

    def _sides_of(self, switch: Switch, block: Trace, known: Mapping[str, Array]) -> Array:
        """The times just before and just after it changes between two instants, by bisection."""
        known = {x: known[x] for x in ("time", *(signal for _, signal in switch.signals))}
        states, time = switch.states(known), known["time"]
        at = np.flatnonzero((states[1:] != states[:-1]) & (np.diff(time) > SHORT * time[1:]))
        before, after = time[at], time[at + 1]
        for _ in range(HALVINGS if len(at) else 0):
            middle = (before + after) / 2
            is_before = switch.states(self._between(block, known, middle)) == states[at]
            before, after = np.where(is_before, middle, before), np.where(is_before, after, middle)
        is_within = after < time[at + 1]  # and else a held signal has switched it, at the instant
        return np.append(before[is_within], after[is_within])

    def _between(self, block: Trace, known: Mapping[str, Array], time: Array) -> dict[str, Array]:
        job, instants = self._job, known["time"]
        laws = (control.law for control in job.controls if isinstance(control.law, PythonLaw))
        stepwise = {*block.held, *(column for law in laws for _, column in law.records)}
        for plant in job.plants:
            stepwise |= {link.signal for _, link in plant.outputs} - {*smooth_outputs(plant)}
        before, found = instants.searchsorted(time, "right") - 1, {}
        ends = instants[np.minimum(before + 1, len(instants) - 1)]
        for signal, values in known.items():
            found[signal] = (
                values[before] if signal in stepwise else np.interp(time, instants, values)
            )
            if signal not in stepwise and len(steps := block.steps_of(signal)):
                found[signal] = np.where(np.isin(ends, steps), values[before], found[signal])
        return found


def _without(block: Trace, time: Array) -> Trace:
    if not len(time):
        return block
    is_kept = ~np.isin(block.time, time)
    return replace(block, columns={name: x[is_kept] for name, x in block.columns.items()})


def _rounded(values: Array, sizes: Array) -> Array:
    scales = 10 ** (DIGITS - np.ceil(np.log10(sizes.clip(1e-99, 1e99))))
    return np.asarray(np.rint(values * scales) / scales)
