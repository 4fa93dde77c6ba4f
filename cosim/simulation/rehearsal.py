"""Runs the plants of a run by themselves, and repeats that until it meets the tolerance.

They get the commands that were recorded, and then keep the last. No controller takes part.
"""

import math
import mmap
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cosim.engine.memory import CLOCK, Memory
from cosim.plan import Job
from cosim.simulation.coupling.findings import Findings, Guide
from cosim.simulation.coupling.refinement import Refinement, Verdict
from cosim.simulation.coupling.tape import needs_of_plants
from cosim.simulation.layout import Layout
from cosim.simulation.live import Live

STRICTNESS = 2
"""A rehearsal's tolerance is so many times tighter than that of the run which it judges."""
SWINGS = 2
"""A signal swings if it goes through its range more often."""
EVENT = ""
"""In place of a cue's signal, if it only makes an instant."""
PIECES = 64
"""So often it shows the watchdog that it is getting on."""


class Cue(NamedTuple):
    """From a time on, a signal has a value. Inputs are set as a caller would set them."""

    time: Fraction
    signal: str
    value: float


class Rehearsal(NamedTuple):
    """The run that stood."""

    cues: Sequence[Cue]
    until: Fraction
    findings: Findings
    verdict: Verdict
    clock: float
    """`until`, since the start of the warm-up."""

    @property
    def guide(self) -> Guide:
        """For a live run that is to take the same steps, and then its own."""
        guide = self.findings.guide
        steps, went_back = [*guide.steps, (self.clock, math.inf)], self.findings.went_back
        guide = replace(guide, ratio=1, fineness=1, steps=steps)
        return replace(guide, is_only=True, trusts_states=went_back)

    def warns_after(self, time: float) -> bool:
        """Whether jumps lie ahead, or swings, in which the errors of a live run would add up."""
        history, clock = self.findings.history, time + self.clock - float(self.until)
        courses = (y for x, y in history.outputs.items() if x in history.ranges)
        later = history.time >= time
        swings = any(np.abs(np.diff(x[later])).sum() > SWINGS * np.ptp(x) for x in courses)
        guide = self.findings.guide
        ends = [*(jump.after for jump in guide.times), *(kink.end for kink in guide.kinks)]
        return swings or any(end > clock for end in ends)


def rehearse(layout: Layout, watched: Memory, cues: Sequence[Cue], until: Fraction) -> Rehearsal:
    """Up to a time. `watched` is the live run's memory, whose clock shows the progress."""
    job = layout.job
    assert job.coupling
    bare = _bare(layout).changed({"coupling": job.coupling / STRICTNESS})
    refinement, clock = Refinement(bare.job), watched.row[CLOCK]
    while True:
        with closing(_stand_in(job, bare.changed(refinement.changes(bare.job)), cues)) as live:
            try:
                live.start(refinement.guide)
                _play(live, watched, cues, until)
                assert live.coupler
                if verdict := refinement.verdict(findings := live.coupler.findings()):
                    return Rehearsal(cues, until, findings, verdict, float(job.warm_up + until))
            except Exception as error:
                if not (live.coupler and refinement.retries(live.coupler, error)):
                    raise
            finally:
                watched.row[CLOCK] = clock


def replay(done: Live, cues: Sequence[Cue], guide: Guide) -> Findings:
    """The plants of a run that has ended, just once and with the steps of a guide."""
    clock = done.memory.row[CLOCK]
    with closing(_stand_in(done.job, _bare(done.layout), cues)) as live:
        live.start(guide)
        _play(live, done.memory, cues, Fraction(done.scheduler.tick) / done.rate)
        done.memory.row[CLOCK] = clock
        assert live.coupler
        return live.coupler.findings()


def _bare(layout: Layout) -> Layout:
    empty = {"controls": (), "sensors": (), "triggers": (), "series": (), "real_time": None}
    formulas = needs_of_plants(layout.job)[0]
    return layout.changed(empty | {"metrics": {}, "requirements": {}, "formulas": formulas})


def _stand_in(job: Job, bare: Layout, cues: Sequence[Cue]) -> Live:
    """With the instants that the whole `job` has."""
    driven = {cue.signal for cue in cues} - {EVENT}
    periods = [x.period for x in job.controls] + [x.period for x in job.sensors if x.period]
    return Live(bare, bare.memory(mmap.mmap(-1, bare.size)), False, driven, periods)


def _play(live: Live, watched: Memory, cues: Sequence[Cue], until: Fraction) -> None:
    periods = (*live.job.periods, *live.periods)
    inputs = {source.signal for source in live.job.inputs}
    scheduler, slots, warm_up = live.scheduler, live.layout.slots, live.job.warm_up
    piece = math.ceil(live.ticks(warm_up + until) / PIECES) or 1

    def reach(time: Fraction) -> bool:
        tick = live.ticks(time)
        while scheduler.tick < min(tick, scheduler.end):
            scheduler.advance(min(tick, scheduler.tick + piece))
            watched.row[CLOCK] = live.memory.row[CLOCK]
        return scheduler.tick < scheduler.end

    scheduler.advance(scheduler.tick)
    for time, signal, value in cues:
        if not reach(time):
            break
        if signal in inputs:
            live.set_input(signal, value)
        elif signal == EVENT:
            scheduler.make_event()
        elif all(time % period for period in periods) and time > -warm_up:
            scheduler.write(slots[signal], value)
        else:  # as no event, which would split a plant's own step
            live.memory.row[slots[signal]] = value
    reach(until)
    scheduler.stop()
    scheduler.settle()
