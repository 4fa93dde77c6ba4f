"""Keeps a simulation's session going: where it is, how it got there, and how it ended."""

import contextlib
import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NoReturn

from cosim.engine.parts import Tick
from cosim.errors import InputError, SimulationError
from cosim.outcome import Run
from cosim.plan import Job
from cosim.simulation.job import Ending, conclude, never_run
from cosim.simulation.layout import Layout
from cosim.simulation.session import BrokenError, Wanted
from cosim.stepping.history import History, Mark, actions
from cosim.stepping.hosts import Host, InProcess, InWorker
from cosim.workers.process import WorkerLostError

NOT_REPEATED = (
    "it cannot be restored, since the same steps gave other values; a controller or an FMU depends "
    "on the clock, on earlier runs, or on random numbers that do not come from the seed"
)


class Driver:
    """Calls a session in its host. A failure ends the run, and `restore` may begin another."""

    def __init__(
        self, job: Job, writes: Sequence[str], period: Fraction, *, in_process: bool
    ) -> None:
        self._job, self._writes, self._period = job, writes, period
        self._host_type = InProcess if in_process else InWorker
        self.identity, self._numbers = object(), itertools.count()
        self._trusts_states = True
        self.readers: list[Wanted] = []
        self.history: History = None
        self.rate = 1
        self.tick: Tick = 0
        self.end: Tick = 0
        self.run: Run | None = None
        """Once it has finished, or failed."""
        self.is_closed = False
        self._start()

    @property
    def time(self) -> float:
        """The present, in seconds."""
        return float(self.tick / self.rate)

    def add_reader(self, wanted: Wanted) -> int:
        """The number by which to read some signals and formulas, in later sessions too."""
        self.call("prepare", wanted)
        self.readers.append(wanted)
        return len(self.readers) - 1

    def save(self) -> Mark:
        """A mark of the present."""
        number = next(self._numbers)
        checksum = self.act("save", number)
        return Mark(self.time, self.identity, number, self.history, checksum)

    def restore(self, mark: Mark) -> None:
        """Go to one of its marks, by the FMUs' own states or else by replay."""
        if self.is_closed:
            self.require_running()
        if self.run or not self._rewind(mark):
            with contextlib.suppress(WorkerLostError):
                self.host.close()
            self._start()
            if self.call("replay", actions(mark.history)) != mark.checksum:
                self.fail(WorkerLostError(NOT_REPEATED))
        self.history = mark.history

    def finish(self) -> Run:
        """The run, ended at the present unless it has ended."""
        if not self.run:
            self._conclude(self.call("finish"))
        assert self.run
        return self.run

    def close(self) -> None:
        """Release the host."""
        self.is_closed = True
        self.host.close()

    def _start(self) -> None:
        job = self._job
        if job.failure:
            raise SimulationError(job.failure, run=never_run(job, job.failure))
        self.host: Host = self._host_type(job, self._writes, self._period)
        self.run = self.history = None
        self.rate = self.call("start", self.readers, self._trusts_states)

    def call(self, method: str, *arguments: Any) -> Any:
        """What a method of the session gives."""
        if self.run or self.is_closed:
            self.require_running()
        try:
            value, self.tick, self.end = self.host.call(method, *arguments)
        except InputError:
            raise
        except BaseException as error:
            self.fail(error)
        return value

    def act(self, method: str, *arguments: Any) -> Any:
        """A call that a replay has to repeat."""
        value = self.call(method, *arguments)
        self.history = self.history, method, arguments
        return value

    def _rewind(self, mark: Mark) -> bool:
        """Try to go back to a mark by the FMUs' own states."""
        if not (since := actions(self.history, since=mark.history)):
            return since is not None
        try:
            worked, self.tick, self.end = self.host.call("rewind", mark.number, since)
        except (BrokenError, WorkerLostError):
            worked = False
        except BaseException as error:
            self.fail(error)
        self._trusts_states &= worked is not False
        return bool(worked)

    def fail(self, error: BaseException) -> NoReturn:
        """End the run after an error in a call, and raise what the caller is to see."""
        if isinstance(error, BrokenError):
            self._conclude(error.args[0])
        else:
            cause = "it was interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
            self._conclude(Ending(cause=cause))
            if not isinstance(error, WorkerLostError):
                raise error
        assert self.run
        raise SimulationError(self.run.error, run=self.run) from error.__cause__

    def _conclude(self, ending: Ending) -> None:
        layout, buffer = Layout(self._job), self.host.memory()
        memory = layout.copied(buffer)
        ending.log = self.host.log()
        self.run = conclude(self._job, ending, (layout, memory))
        self.host.close()

    def require_running(self) -> None:
        """Refuse to go on if it is closed, has failed or has finished."""
        if self.is_closed:
            raise InputError("this simulation is closed; make a new one, or stay in its `with`")
        if self.run and self.run.error:
            raise SimulationError(self.run.error, run=self.run)
        if self.run:
            raise InputError("this simulation has finished; read the run, or restore a mark")
