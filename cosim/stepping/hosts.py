"""Where a simulation's session lives: in a worker, or in this process."""

import functools
import mmap
import weakref
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Protocol

from cosim import fmi
from cosim.plan import CallerLaw, Job
from cosim.simulation.coupling.network import network_of
from cosim.simulation.session import Answer, Session
from cosim.simulation.surroundings import RunSurroundings, has_own_code
from cosim.workers.remote import Remote


class Host(Protocol):
    """Passes calls on to a `Session`. One that is dropped releases all that it holds."""

    def step(self, values: Sequence[float], reader: int, /) -> Answer:
        """`Session.step`."""

    def call(self, method: str, /, *arguments: Any) -> Answer:
        """`Session.call`."""

    def memory(self) -> mmap.mmap | None:
        """That of the run, whatever has become of it."""

    def log(self) -> str:
        """What the run has printed, unless that went to the terminal."""

    def close(self) -> object:
        """Release the FMUs, and the worker or the folder."""


class InWorker:
    """A session under the watchdog, which runs only during a call."""

    def __init__(self, job: Job, writes: Sequence[str], period: Fraction) -> None:
        for fmu in job.fmus:
            fmi.prepare(fmu.file.path, fmu.kind)
        remote = Remote(job.environment)
        remote.create(Session, job, writes, period, timeout=job.timeout)
        self.call = functools.partial(remote.call, "call", timeout=job.timeout)
        self.step = functools.partial(remote.call, "step", timeout=job.timeout)
        self.memory, self.log, self.close = remote.memory, remote.log, remote.close


class InProcess:
    """A session where a debugger can follow it. Between calls, the process is the caller's.

    Entering the run's surroundings costs more than a cheap plant's step. So while it is under way,
    it gets only those that it may notice; and a `step` gets the folder only for files or coupling.
    """

    def __init__(self, job: Job, writes: Sequence[str], period: Fraction) -> None:
        self._session = session = Session(job, writes, period)
        self._surroundings = surroundings = RunSurroundings(job)
        self.close = weakref.finalize(self, _close, session, surroundings)
        needs_all = has_own_code(job) or job.environment
        self._enter = surroundings.call if needs_all else surroundings.call_in_folder
        self._acts_in_reads = any(
            isinstance(x.law, CallerLaw) and x.law.reads for x in job.controls
        )
        self.step = session.step
        if needs_all or any(fmu.files for fmu in job.fmus) or network_of(job):
            self.step = functools.partial(self._enter, session.step)

    def call(self, method: str, *arguments: Any) -> Answer:
        """`Session.call`."""
        if method == "read" and not self._acts_in_reads:
            return self._session.call(method, *arguments)
        enter = self._surroundings.call if method in ("start", "finish") else self._enter
        return enter(self._session.call, method, *arguments)

    def memory(self) -> mmap.mmap:
        """That of the run."""
        return self._session.buffer

    def log(self) -> str:
        """Nothing: it went to the terminal."""
        return ""


def _close(session: Session, surroundings: RunSurroundings) -> None:
    try:
        surroundings.call_in_folder(session.close)
    finally:
        surroundings.close()
