"""Paces a run by the wall clock."""

import time
from collections.abc import Iterable

import simpy
from simpy.events import ProcessGenerator
from simpy.rt import RealtimeEnvironment

from cosim.plan import Job
from cosim.trace import Overruns
from cosim.workers.worker import waiting


class PacedAgenda(RealtimeEnvironment):
    """An agenda in ticks, which hurries through the warm-up and then keeps to the wall clock.

    It has an entry for every beat. One that is reached too late is an overrun, after which the run
    goes on at full speed until it has caught up.
    """

    def __init__(self, job: Job, rate: int, speed: float) -> None:
        """`speed` is simulated time over wall time."""
        super().__init__(-int(job.warm_up * rate), 1 / (rate * speed), strict=False)
        self.env_start = 0
        self.overruns = Overruns()
        self._speed, self._beat = speed, int(job.beat * rate)
        self.process(self._beats())

    def pace(self, ticks: Iterable[int]) -> None:
        """Wait for the wall clock at some ascending ticks too."""
        self.process(self.timeout(tick - self.now) for tick in ticks)

    def _beats(self) -> ProcessGenerator:
        yield self.timeout(-self.now)
        self.sync()
        while True:
            yield self.timeout(self._beat)

    def note(self) -> str:
        """How it kept up."""
        return f"paced at {self._speed:g} times real time, with {self.overruns}"

    def step(self) -> None:
        """Wait until the next entry is due, and process it."""
        if (tick := self.peek()) <= max(self.now, 0):
            simpy.Environment.step(self)
            return
        due = self.real_start + tick * self.factor
        if (late := time.monotonic() - due) > 0 and tick % self._beat == 0:
            self.overruns = Overruns(self.overruns.count + 1, max(self.overruns.worst, late))
        with waiting():
            super().step()
