"""`cosim.Simulation`."""

import contextlib
import itertools
import struct
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import isfinite
from numbers import Real
from typing import Any, NoReturn, Self

from cosim.api import load_driven
from cosim.controller import Limits
from cosim.engine.parts import Tick
from cosim.errors import InputError, SimulationError
from cosim.outcome import Run
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.request import Name, Source
from cosim.simulation.job import Ending, conclude, never_run
from cosim.simulation.layout import Layout
from cosim.simulation.session import BrokenError, Wanted
from cosim.stepping.history import History, Mark, actions
from cosim.stepping.hosts import Host, InProcess, InWorker
from cosim.stepping.signals import SignalTable, refusing
from cosim.trace import Trace
from cosim.units import parse_time
from cosim.workers.process import WorkerLostError

Time = float | Fraction | str
NOT_REPEATED = (
    "it cannot be restored, since the same steps gave other values; a controller or an FMU depends "
    "on the clock, on earlier runs, or on random numbers that do not come from the seed"
)
NOT_SET = (
    "{} has no value until the first command is given, and that is taken for 0 here; "
    "advance first, or give the scenario a warm_up"
)


class Simulation:
    """A scenario that is stepped by its caller. It begins at time 0, with the warm-up behind it.

    Bad input raises `InputError`, and changes nothing. If the run fails, that call and each later
    one raises `SimulationError`, until `restore`.

    Args:
        scenario: A file, a shipped name, a dict with a scenario's keys, or what `load` returned.
        plant: Replaces the plant that has the same interface, as ``--plant`` does.
        controller: One that runs beside the caller: a name, a class, or an entry as in a scenario.
        overrides: Values by path, as for ``--set``.
        writes: The actuators and inputs that the caller drives.
        period: The caller's, as a controller has one; by default, the scenario's step.
        duration: Replaces the scenario's.
        protection: Whether the interface's protection guards the actuators.
        in_process: Runs in this process: quicker, but with no protection from crashes or hangs.
    """

    def __init__(
        self,
        scenario: Source | LoadedScenario,
        *,
        plant: Name | Sequence[Name] | None = None,
        controller: Any = None,
        overrides: Mapping[str, Any] | None = None,
        writes: str | Sequence[str] = (),
        period: Time | None = None,
        duration: Time | None = None,
        protection: bool = True,
        in_process: bool = False,
    ) -> None:
        self.scenario = loaded = load_driven(
            scenario,
            plant=plant,
            controller=controller,
            overrides=overrides,
            writes=writes,
            period=period,
            duration=duration,
            protection=protection,
            in_process=in_process,
        )
        if len(loaded.jobs) > 1:
            raise InputError(
                f"{loaded.name}: its sweep has {len(loaded.jobs)} cases, and a simulation is one "
                "run; choose one, as in cosim.Simulation(cosim.load(scenario).case(0))"
            )
        self._job, self._signals = loaded.jobs[0], SignalTable(loaded)
        self._host_type = InProcess if in_process else InWorker
        self._identity, self._numbers = object(), itertools.count()
        self._trusts_states = True
        self._readers: dict[tuple[tuple[str, ...], str | None], tuple[int, Wanted]] = {}
        self._history: History = None
        self._rate = 1
        self._tick: Tick = 0
        self._end: Tick = 0
        self._run: Run | None = None
        """Once it has finished, or failed."""
        self._is_closed = False
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Simulation of {self.scenario.name} at {self.time:g} s of {self.duration:g} s>"

    @property
    def time(self) -> float:
        """The present, in seconds."""
        return float(self._tick / self._rate)

    @property
    def duration(self) -> float:
        """The seconds after which it ends, unless a trigger stops it earlier."""
        return float(self._job.duration)

    @property
    def ended(self) -> bool:
        """Whether it can go no further."""
        return self._tick >= self._end or self._run is not None

    @property
    def stopped(self) -> bool:
        """Whether a trigger has ended it before its `duration`."""
        return self._end < self._full

    @property
    def units(self) -> Mapping[str, str]:
        """Of each signal; empty where it is unknown."""
        return self._job.units

    @property
    def limits(self) -> Mapping[str, Limits]:
        """Of each actuator that is commanded, for one period, and of each input in `writes`."""
        return self._signals.limits

    @property
    def trace(self) -> Trace:
        """A copy of the rows before the present; after `finish` or a failure, the run's trace."""
        trace = self._run.trace if self._run else self._call("trace")
        assert trace is not None
        return trace

    def __contains__(self, signal: object) -> bool:
        return signal in self._job.units

    def __iter__(self) -> Iterator[str]:
        return iter(self._job.units)

    def __getitem__(self, signal: str) -> float:
        return self._read(self._reader((signal,)))[0]

    def __setitem__(self, signal: str, value: float | str) -> None:
        self._require_time_left(f"write {signal}")
        number = self._signals.value(signal, value)
        if signal in self._signals.inputs or self._tick % self._period:
            self._require_whole_steps(f"write {signal}")
        self._act("write", signal, number)

    def read(self, signal: str, unit: str | None = None) -> float:
        """A signal or a formula, in its own unit or in another."""
        if unit is None:
            return self[signal]
        if isinstance(self._signals.wanted(signal, unit), str):
            return self._signals.converted(signal, self[signal], unit)
        return self._read(self._reader((signal,), unit))[0]

    def measured(self, signal: str) -> str:
        """The name of what a controller reads for a signal: its sensor's, if it has one."""
        sensors = {sensor.signal: sensor.measured for sensor in self._job.sensors}
        return sensors.get(self._signals.known(signal), signal)

    def reader(self, signals: Sequence[str]) -> Callable[[], tuple[float, ...]]:
        """A function that reads several signals or formulas at once."""
        reader = self._reader(_several(signals))
        return lambda: self._read(reader)

    def advance(self, time: Time | None = None, *, until: str | None = None) -> bool:
        """Go on by `time`, or `until` a condition holds, whichever is first; or else to the end.

        Tells whether the condition came; without one, whether no trigger stopped the run short.
        """
        condition = None if until is None else self._signals.condition(until, self._unset())
        ticks = None if time is None else self._ticks(time)
        if ticks is None and until is None and self._tick == self._end and not self._run:
            return not self.stopped
        if ticks != 0:
            self._require_time_left("advance")
            self._require_commands("advance")
        tick = self._end if ticks is None else self._tick + ticks
        if tick > self._end and until is None:
            raise InputError(
                f"advance: from {self.time:g} s, {time} would pass the end at {self.duration:g} s; "
                "go there with advance(), or make the simulation with a longer `duration`"
            )
        came: bool = self._act("advance", min(tick, self._end), condition)
        if until is not None and not came and (ticks is None or self._tick < tick):
            warnings.warn(f"the run ended at {self.time:g} s, before {until}", stacklevel=2)
        return came

    def stepper(self, reads: Sequence[str]) -> Callable[[Sequence[float]], tuple[float, ...]]:
        """The quickest way to drive it: a function that writes, advances by one period, and reads.

        That takes a number for each of `writes`, and gives one for each of `reads`, all in the
        signals' own units. The end cuts the last period short.
        """
        reader, writes = self._reader(_several(reads)), self.scenario.writes
        ranges = [
            (position, limits.min, limits.max)
            for position, limits in enumerate(map(self._signals.inputs.get, writes))
            if limits and (isfinite(limits.min) or isfinite(limits.max))
        ]
        doubles = struct.Struct(f"{len(writes)}d")
        pack, unpack = doubles.pack, doubles.unpack
        has_grid, has_inputs = bool(self._job.fixed_steps), bool(self._signals.inputs)

        def step(values: Sequence[float]) -> tuple[float, ...]:
            if self._run or self._is_closed or self._tick >= self._end:
                self._require_time_left("step")
            if has_grid and writes and (has_inputs or self._tick % self._period):
                self._require_whole_steps("step")
            try:
                numbers = unpack(pack(*values))  # the quickest check of their count and types
                is_fit = isfinite(sum(numbers))
            except (TypeError, struct.error):
                is_fit = False
            for position, low, high in ranges:
                is_fit = is_fit and low <= numbers[position] <= high
            if not is_fit:
                numbers = self._converted(values)
            self._history = self._history, "move", (numbers,)
            try:
                results, self._tick, self._end = self._host.step(numbers, reader)
            except BaseException as error:
                self._fail(error)
            return results  # type: ignore[no-any-return]

        return step

    def save(self) -> Mark:
        """A mark of the present, for `restore`."""
        number = next(self._numbers)
        checksum = self._act("save", number)
        return Mark(self.time, self._identity, number, self._history, checksum)

    def restore(self, mark: Mark) -> None:
        """Go back, or forward, to a mark. That works after `finish` and after a failure too."""
        if not isinstance(mark, Mark) or mark.owner is not self._identity:
            raise InputError("restore: that is no mark of this simulation; give what its save gave")
        if self._is_closed:
            self._require_running()
        if self._run or not self._rewind(mark):
            with contextlib.suppress(WorkerLostError):
                self._host.close()
            self._start()
            if self._call("replay", actions(mark.history)) != mark.checksum:
                self._fail(WorkerLostError(NOT_REPEATED))
        self._history = mark.history

    def _rewind(self, mark: Mark) -> bool:
        """Try to go back to a mark by the FMUs' own states."""
        if not (since := actions(self._history, since=mark.history)):
            return since is not None
        try:
            worked, self._tick, self._end = self._host.call("rewind", mark.number, since)
        except (BrokenError, WorkerLostError):
            worked = False
        except BaseException as error:
            self._fail(error)
        self._trusts_states &= worked is not False
        return bool(worked)

    def finish(self) -> Run:
        """End the run at the present, and score it. After a failure, this gives the failed run."""
        if not self._run:
            if self._tick < self._end and not self._is_closed:
                self._require_whole_steps("finish")
                self._require_commands("finish")
            self._conclude(self._call("finish"))
        assert self._run
        return self._run

    def close(self) -> None:
        """Release the FMUs and the worker, without scoring."""
        self._is_closed = True
        self._host.close()

    def _start(self) -> None:
        job = self._job
        if job.failure:
            raise SimulationError(job.failure, run=never_run(job, job.failure))
        self._host: Host = self._host_type(job, self.scenario.writes, self.scenario.period)
        self._run = self._history = None
        readers = [wanted for _, wanted in self._readers.values()]
        self._rate = self._call("start", readers, self._trusts_states)
        self._full = int(job.duration * self._rate)
        self._period = self._ticks(self.scenario.period)

    def _call(self, method: str, *arguments: Any) -> Any:
        if self._run or self._is_closed:
            self._require_running()
        try:
            value, self._tick, self._end = self._host.call(method, *arguments)
        except InputError:
            raise
        except BaseException as error:
            self._fail(error)
        return value

    def _act(self, method: str, *arguments: Any) -> Any:
        """A call that a replay has to repeat."""
        value = self._call(method, *arguments)
        self._history = self._history, method, arguments
        return value

    def _fail(self, error: BaseException) -> NoReturn:
        if isinstance(error, BrokenError):
            self._conclude(error.args[0])
        else:
            cause = "it was interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
            self._conclude(Ending(cause=cause))
            if not isinstance(error, WorkerLostError):
                raise error
        assert self._run
        raise SimulationError(self._run.error, run=self._run) from error.__cause__

    def _conclude(self, ending: Ending) -> None:
        layout, buffer = Layout(self._job), self._host.memory()
        memory = layout.copied(buffer)
        ending.log = self._host.log()
        self._run = conclude(self._job, ending, (layout, memory))
        self._host.close()

    def _require_running(self) -> None:
        if self._is_closed:
            raise InputError("this simulation is closed; make a new one, or stay in its `with`")
        if self._run and self._run.error:
            raise SimulationError(self._run.error, run=self._run)
        if self._run:
            raise InputError("this simulation has finished; read the run, or restore a mark")

    def _require_time_left(self, action: str) -> None:
        self._require_running()
        if self._tick >= self._end:
            cause = "a trigger stopped it" if self.stopped else "its `duration` is over"
            raise InputError(
                f"cannot {action}: the run ended at {self.time:g} s, as {cause}; "
                "`ended` tells that, and `finish` gives the run"
            )

    def _require_whole_steps(self, action: str) -> None:
        """Refuse an instant now if a plant could not be stepped to it."""
        for name, step in self._job.fixed_steps.items():
            if rest := -Fraction(self._tick, self._rate) % step:
                raise InputError(
                    f"cannot {action} at {self.time:g} s: plant {name!r} has a fixed step of "
                    f"{float(step):g} s; advance by another {float(rest):.10g} s first"
                )

    def _require_commands(self, action: str) -> None:
        """Refuse to go on with a command of the caller's that has no value."""
        if missing := sorted(self._unset().intersection(self.scenario.writes)):
            raise InputError(
                f"cannot {action}: nothing gives {' and '.join(missing)} a first value; "
                "write one first"
            )

    def _unset(self) -> set[str]:
        """The signals that have no value yet."""
        if self._tick or not self._job.unstarted:
            return set()
        done = actions(self._history) or ()
        return self._job.unset([given[0] for method, given in done if method == "write"])

    def _ticks(self, time: Time) -> Tick:
        with refusing("advance"):
            if not isinstance(time, Real | str):
                raise ValueError(f"{time!r:.60} is not a time; give seconds, or as in '5 min'")
            if isinstance(time, str) and set(time) & set("<>="):
                raise ValueError(f"{time!r} is not a time; give a condition as until={time!r}")
            seconds = time if isinstance(time, Fraction) else parse_time(time)
            if seconds.numerator < 0:
                raise ValueError(f"{time} is negative; to go back, use save and restore")
        ticks, rest = divmod(seconds.numerator * self._rate, seconds.denominator)
        return seconds * self._rate if rest else ticks

    def _converted(self, values: Any) -> tuple[float, ...]:
        """What is wrong with the values for a step; or, if they have units, their numbers."""
        writes = self.scenario.writes
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != len(writes):
            raise InputError(
                f"step: give one number for each of {list(writes)}, not {values!r:.60}"
            )
        return tuple(map(self._signals.value, writes, values))

    def _reader(self, texts: tuple[str, ...], unit: str | None = None) -> int:
        if not all(isinstance(text, str) for text in texts) or (texts, unit) not in self._readers:
            wanted = tuple(self._signals.wanted(text, unit) for text in texts)
            self._call("prepare", wanted)
            self._readers[texts, unit] = len(self._readers), wanted
        return self._readers[texts, unit][0]

    def _read(self, reader: int) -> tuple[float, ...]:
        values: tuple[float, ...] | SimulationError = self._call("read", reader)
        if isinstance(values, SimulationError):
            raise values
        if unset := self._unset():
            _, wanted = list(self._readers.values())[reader]
            names = (x for one in wanted for x in ([one] if isinstance(one, str) else one.reads))
            for name in sorted(unset.intersection(names)):
                warnings.warn(NOT_SET.format(name), stacklevel=3)
        return values


def _several(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else (texts,)
