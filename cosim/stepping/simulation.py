"""`cosim.Simulation`: checks what its caller asks for, and passes that on to a `Driver`."""

import struct
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import isfinite
from numbers import Real
from typing import Any, Self

from cosim.api import load_driven
from cosim.controller import Limits
from cosim.engine.parts import Tick
from cosim.errors import InputError, SimulationError
from cosim.outcome import Run
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.request import Name, Source
from cosim.stepping.driver import Driver
from cosim.stepping.history import Mark, actions
from cosim.stepping.signals import SignalTable, refusing
from cosim.trace import Trace
from cosim.units import parse_time

Time = float | Fraction | str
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
        self._driver = Driver(self._job, loaded.writes, loaded.period, in_process=in_process)
        self._readers: dict[tuple[tuple[str, ...], str | None], int] = {}
        self._full, self._period = self._ticks(self._job.duration), self._ticks(loaded.period)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Simulation of {self.scenario.name} at {self.time:g} s of {self.duration:g} s>"

    @property
    def time(self) -> float:
        """The present, in seconds."""
        return self._driver.time

    @property
    def duration(self) -> float:
        """The seconds after which it ends, unless a trigger stops it earlier."""
        return float(self._job.duration)

    @property
    def ended(self) -> bool:
        """Whether it can go no further."""
        return self._driver.tick >= self._driver.end or self._driver.run is not None

    @property
    def stopped(self) -> bool:
        """Whether a trigger or an FMU has ended it before its `duration`."""
        return self._driver.end < self._full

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
        trace = self._driver.run.trace if self._driver.run else self._driver.call("trace")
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
        if signal in self._signals.inputs or self._driver.tick % self._period:
            self._require_whole_steps(f"write {signal}")
        self._driver.act("write", signal, number)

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

        Tells whether the condition came; without one, whether nothing stopped the run short.
        """
        driver = self._driver
        condition = None if until is None else self._signals.condition(until, self._unset())
        ticks = None if time is None else self._ticks(time)
        if ticks is None and until is None and driver.tick == driver.end and not driver.run:
            return not self.stopped
        if ticks != 0:
            self._require_time_left("advance")
            self._require_commands("advance")
        tick = driver.end if ticks is None else driver.tick + ticks
        if tick > driver.end and until is None:
            raise InputError(
                f"advance: from {self.time:g} s, {time} would pass the end at {self.duration:g} s; "
                "go there with advance(), or make the simulation with a longer `duration`"
            )
        came: bool = driver.act("advance", min(tick, driver.end), condition)
        if until is not None and not came and (ticks is None or driver.tick < tick):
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
        driver = self._driver
        doubles = struct.Struct(f"{len(writes)}d")
        pack, unpack = doubles.pack, doubles.unpack
        has_grid, has_inputs = bool(self._job.fixed_steps), bool(self._signals.inputs)

        def step(values: Sequence[float]) -> tuple[float, ...]:
            if driver.run or driver.is_closed or driver.tick >= driver.end:
                self._require_time_left("step")
            if has_grid and writes and (has_inputs or driver.tick % self._period):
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
            driver.history = driver.history, "move", (numbers,)
            try:
                results, driver.tick, driver.end = driver.host.step(numbers, reader)
            except BaseException as error:
                driver.fail(error)
            return results  # type: ignore[no-any-return]

        return step

    def save(self) -> Mark:
        """A mark of the present, for `restore`."""
        return self._driver.save()

    def restore(self, mark: Mark) -> None:
        """Go back, or forward, to a mark. That works after `finish` and after a failure too."""
        if not isinstance(mark, Mark) or mark.owner is not self._driver.identity:
            raise InputError("restore: that is no mark of this simulation; give what its save gave")
        self._driver.restore(mark)

    def finish(self) -> Run:
        """End the run at the present, and score it. After a failure, this gives the failed run."""
        if not (self.ended or self._driver.is_closed):
            self._require_whole_steps("finish")
            self._require_commands("finish")
        return self._driver.finish()

    def close(self) -> None:
        """Release the FMUs and the worker, without scoring."""
        self._driver.close()

    def _require_time_left(self, action: str) -> None:
        self._driver.require_running()
        if self._driver.tick >= self._driver.end:
            cause = "a trigger or an FMU stopped it" if self.stopped else "its `duration` is over"
            raise InputError(
                f"cannot {action}: the run ended at {self.time:g} s, as {cause}; "
                "`ended` tells that, and `finish` gives the run"
            )

    def _require_whole_steps(self, action: str) -> None:
        """Refuse an instant now if a plant could not be stepped to it."""
        for name, step in self._job.fixed_steps.items():
            if rest := -Fraction(self._driver.tick, self._driver.rate) % step:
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
        if self._driver.tick or not self._job.unstarted:
            return set()
        done = actions(self._driver.history) or ()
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
        ticks, rest = divmod(seconds.numerator * self._driver.rate, seconds.denominator)
        return seconds * self._driver.rate if rest else ticks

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
            self._readers[texts, unit] = self._driver.add_reader(wanted)
        return self._readers[texts, unit]

    def _read(self, reader: int) -> tuple[float, ...]:
        values: tuple[float, ...] | SimulationError = self._driver.call("read", reader)
        if isinstance(values, SimulationError):
            raise values
        if not self.scenario.request.roles.reads and (unset := self._unset()):
            wanted = self._driver.readers[reader]
            names = (x for one in wanted for x in ([one] if isinstance(one, str) else one.reads))
            for name in sorted(unset.intersection(names)):
                warnings.warn(NOT_SET.format(name), stacklevel=3)
        return values


def _several(texts: Sequence[str]) -> tuple[str, ...]:
    if isinstance(texts, set | frozenset):
        raise InputError("the signals to read cannot be a set, which has no order; give a list")
    return tuple(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else (texts,)
