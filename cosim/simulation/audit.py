"""Holds a live run to the coupling's tolerance, although its values are seen as they come.

It stands by itself as the first of any runs does: while it is calm, has no jumps, and estimates
a small error. Otherwise it is compared with a rehearsal. Where only what has not been seen yet is
off, it can be done again with the rehearsal's steps. Where more is off, it fails.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cosim.engine.memory import RUNNING, Memory
from cosim.engine.stopping import tick_at
from cosim.errors import SimulationError
from cosim.plan import Job
from cosim.simulation.coupling.comparison import compare
from cosim.simulation.coupling.findings import ONLY_RUN, Findings, Guide, History
from cosim.simulation.coupling.network import network_of
from cosim.simulation.coupling.refinement import Verdict, from_within, has_unseen_steps
from cosim.simulation.coupling.tape import TapedCoupler, needs_of_plants
from cosim.simulation.layout import Layout
from cosim.simulation.live import Live
from cosim.simulation.rehearsal import EVENT, STRICTNESS, Cue, Rehearsal, rehearse, replay

GROWTH = 4
"""A rehearsal is so many times as long as the run, which is looked at whenever it has doubled."""
AHEAD = 64
"""The fewest steps of a rehearsal, so that signals have shown something of their ranges."""
LEARNING = 32
"""For so many instants before and after time 0, it takes at least four steps to each."""
MOST_TRIES = 4
"""Of doing one stretch again. Its controllers may answer each with other commands."""
LENIENCE = 10
"""Before the end, a range is expected to grow with the time, by up to so many times."""


def cautious(job: Job) -> Guide:
    """For a live run, whose own estimate needs some steps to learn how short they have to be."""
    near = (max(float(job.warm_up + x * LEARNING * job.step), 0.0) for x in (-1, 1))
    return replace(ONLY_RUN, steps=[*zip(near, (float(job.step) / 4, np.inf), strict=True)])


def foreseeing(layout: Layout, memory: Memory) -> Guide:
    """For a run that cannot be done again: it knows what comes without any command."""
    if network_of(layout.job):
        with suppress(Exception):  # the run itself will tell, unless its commands avoid that
            pilot = rehearse(layout, memory, (), layout.job.duration)
            if pilot.findings.guide.fineness > 1:
                return pilot.guide
    return cautious(layout.job)


def replayed(live: Live, guide: Guide) -> Findings:
    """What the plants of a run make of the same commands, with other steps."""
    return replay(live, _cues(live), guide)


class Audit:
    """Of one live run, through all the times that it is done again."""

    def __init__(self, layout: Layout) -> None:
        job = self._job = layout.job
        assert job.coupling
        self._layout, self._tolerance = layout, job.coupling
        self._due = float(2 * job.step)
        self._lateness = 0.0, 0.0
        self._passed = -np.inf
        """The time up to which values have been seen."""
        self._seen: History | None = None
        """Those of them that were seen before the run was last done again."""
        self._tries = 0
        self._latest: Rehearsal | None = None
        self._followed: Rehearsal | None = None
        self._verdict: tuple[float, Verdict] | None = None

    def look(self, live: Live) -> Guide | None:
        """Before the present is shown: None if it may be, or the guide for doing the run again."""
        assert isinstance(live.coupler, TapedCoupler)
        (longest, total), time = live.coupler.lateness, live.time
        is_late = longest > 1.5 * self._lateness[0] or total > 2 * self._lateness[1]
        is_end = live.scheduler.tick >= live.scheduler.end
        is_due = is_late or is_end or time >= self._due or self._tries
        if is_due and time > self._passed:
            if guide := self._judge(live, is_end=is_end, may_redo=self._tries < MOST_TRIES):
                self._tries += 1
                return guide
            self._due = max(2 * time + float(self._job.warm_up), self._due)
            self._lateness, self._tries = (longest, total), 0
        self._passed = time
        return None

    def verdict(self, live: Live) -> Verdict:
        """On the run at its end."""
        if not self._verdict or self._verdict[0] != live.time:
            self._judge(live, is_end=True, may_redo=False)
        assert self._verdict
        return self._verdict[1]

    def _judge(self, live: Live, *, is_end: bool, may_redo: bool) -> Guide | None:
        assert live.coupler
        live.memory.header[RUNNING], tolerance = 0, self._tolerance
        findings = live.coupler.findings()
        growth = min(float(self._job.duration) / (live.time or 1e-9), LENIENCE)
        is_open = self._tries or (is_end and (self._seen or has_unseen_steps(self._job)))
        allowed = tolerance * (1 if is_end else growth**0.5)
        verdict = None if is_open else from_within(findings, allowed)
        if verdict is None:
            rehearsal = self._rehearsal(live, ahead=may_redo)
            seen = _joined(self._seen, findings.history)
            gaps = _gaps(seen, rehearsal)
            gap, doubt = max(gaps.values(), default=0.0), rehearsal.verdict.error or 0.0
            margin = min(doubt, tolerance / STRICTNESS)
            is_warned = not self._tries and rehearsal.warns_after(live.time)
            is_off, self._latest = gap + (0 if is_end else margin) > tolerance, rehearsal
            if may_redo and (is_warned or is_off) and rehearsal is not self._followed:
                self._seen, self._followed = _until(seen, self._passed), rehearsal
                return rehearsal.guide
            if gap - margin > max(tolerance * growth, doubt):
                raise SimulationError(self._miss(gaps))
            notes = rehearsal.verdict.notes if doubt > tolerance else ()
            if gap - margin > max(tolerance, doubt):  # It has ended before its ranges could grow.
                notes = (*notes, self._miss(gaps))
            verdict = Verdict(gap + doubt, notes)
        self._verdict = (live.time, verdict) if is_end else None
        return None

    def _rehearsal(self, live: Live, *, ahead: bool) -> Rehearsal:
        """The latest, if it still applies. One that looks `ahead` may fail on held commands."""
        job, cues, now = self._job, _cues(live), Fraction(live.scheduler.tick) / live.rate
        least = min(2 * now + job.warm_up, job.duration) if ahead else now
        if self._latest and self._latest.cues == cues and self._latest.until >= least:
            return self._latest
        until = max(GROWTH * (now + job.warm_up) - job.warm_up, AHEAD * job.step)
        if ahead and now < (until := min(until // job.step * job.step, job.duration)):
            with suppress(Exception):
                return rehearse(self._layout, live.memory, cues, until)
        return rehearse(self._layout, live.memory, cues, now)

    def _miss(self, gaps: Mapping[str, float]) -> str:
        worst = sorted(gaps, key=gaps.__getitem__, reverse=True)[:4]
        named = (f"{x} by {100 * gaps[x]:.2g} %" for x in worst if gaps[x] > self._tolerance)
        free = " and ".join(repr(x.name) for x in self._job.plants if x.step_is_free)
        return (
            f"the coupling has missed its tolerance, as a share of their ranges: {', '.join(named)}"
            "; values that were seen live cannot be taken back, so shorten "
            + (f"the step of plant {free}" if free else "`step`")
            + ", or raise coupling.tolerance if that error will do"
        )


def _cues(live: Live) -> list[Cue]:
    """All that its plants were given from outside, in the order of time."""
    assert isinstance(live.coupler, TapedCoupler)
    system, warm_up = live.scheduler.system, float(live.job.warm_up)
    commanded = needs_of_plants(live.job)[1]
    given = [(step.time + warm_up, [(step.signal, step.new)]) for step in live.steps.made]
    given += ((clock, [*zip(commanded, row, strict=True)]) for clock, row in live.coupler.tape)
    given += ((float(tick / live.rate) + warm_up, [(EVENT, 0.0)]) for tick in live.prompts)
    cues = list[Cue]()
    for clock, values in sorted(given, key=lambda entry: entry[0]):
        time = Fraction(tick_at(clock, system)) / live.rate
        cues += (Cue(time, *pair) for pair in values)
    return cues


def _gaps(seen: History, rehearsal: Rehearsal) -> dict[str, float]:
    findings = rehearsal.findings
    return compare(seen, findings.history._replace(given={}), findings.bracket).gaps


def _until(history: History, time: float) -> History:
    kept = history.time <= time + 1e-12 * abs(time) if time > -np.inf else history.time < time
    outputs = {name: column[kept] for name, column in history.outputs.items()}
    return history._replace(time=history.time[kept], outputs=outputs)


def _joined(earlier: History | None, later: History) -> History:
    """The `earlier` values as far as they go, and then the `later` ones."""
    if earlier is None:
        return later
    kept = later.time > earlier.time.max(initial=-np.inf)
    outputs = {x: np.append(earlier.outputs[x], y[kept]) for x, y in later.outputs.items()}
    return later._replace(time=np.append(earlier.time, later.time[kept]), outputs=outputs)
