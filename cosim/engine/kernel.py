"""The tuned loop: the only code in cosim that trades plainness for speed.

A step of a cheap plant costs a microsecond or two, so every attribute look-up and every inner loop
shows. For each combination of parts that are due together, this module writes out one flat Python
function and compiles it. For a plant and a controller it reads::

    def kernel(ticks):
        header[0] = 1
        for tick in ticks:
            if (status := step0()) and check0(status, "step"): raise stop(tick, 0)
            if status := get0(): check0(status, "get")
            row[0] = time = tick / 10
            s1, s2, = load(memory)
            header[0] = 2
            if type(given := act0(time, s1 + -273.15)) in unordered: raise TypeError(...)
            w0, = given
            if not (2000.0 <= w0 <= 7000.0): w0 = enforce0_0(time, w0, s2)
            row[2] = s2 = w0
            append(memory)
            header[0] = 1
            if status := set0(): check0(status, "set")

The tricks:

- Plants write their outputs straight into the row, in their own units. Only the values that
  another block reads are converted here; the trace is converted afterwards, in bulk.
- A plant whose inputs lie side by side in the row, in its units, reads them from there. The
  inputs of all other plants are converted and staged by one call.
- A plant is not given inputs that nothing due can have changed.
- The header names the running block, for the report of a crash; it is written only when that
  changes.
- The beats between two updates of a slower part are an inner loop.
- Recorded rows are checked for NaN in bulk, by the scheduler.
- The source holds only numbers and names made here, never a user's text. A debugger shows it.

To pause at an instant, its two halves are written apart: the *arrival*, up to the feed, and the
*rest*. Between them the instant is *open*. A kernel that watches conditions looks at them there,
and returns the tick at which one has changed.
"""

import functools
import itertools
import linecache
import math
import struct
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from ctypes import c_double
from types import CodeType
from typing import Any, NamedTuple

from cosim.engine.memory import CLOCK, DOUBLE, ROWS, RUNNING, Memory
from cosim.engine.parts import NOW, Actor, Bounds, Probe, Stepped, System, Tap, Tick
from cosim.engine.stopping import StopError

FILENAME = "<cosim kernel"
"""How the name of each kernel's source begins."""
_NUMBERS = itertools.count(1)
OFF_PERIOD = 0
"""Among an instant's periods, it stands for any clock that has a phase."""
_ANNOUNCE = f"header[{RUNNING}] = "
_CHECK = "if not isfinite(sum(checked)): raise NotFiniteError"

Kernel = Callable[[Sequence[Tick]], int | None]
Look = Callable[[float], tuple[float, ...]]
"""Takes the time, and gives the results of a probe."""


class NotFiniteError(ArithmeticError):
    """The memory holds a NaN or an infinity."""


class Instant(NamedTuple):
    """What is due at a tick."""

    periods: frozenset[int]
    event: bool = False
    """Whether inputs change, or the run begins or ends: that splits any step that can be split."""
    first: bool = False
    last: bool = False
    recorded: bool = False
    observed: bool = False
    """Whether it is past the warm-up, so that an observer sees it even if it is not recorded."""
    prompted: bool = False

    def reaches(self, plant: Stepped) -> bool:
        """Whether one step of the plant ends here, and the next begins."""
        if plant.period is None or plant.period in self.periods or self.first:
            return True
        return self.event and not plant.fixed

    def is_only_a_row(self, system: System) -> bool:
        """Whether it would be no instant if the trace had fewer rows."""
        is_due = self.event or OFF_PERIOD in self.periods or self.periods & system.periods
        return bool(self.periods) and not is_due


class Kernels:
    """Binds the parts of a system to its memory, and writes the function for each `Instant`."""

    def __init__(
        self, system: System, memory: Memory, feed: Callable[[Any], int], keep: Callable[[Any], int]
    ) -> None:
        self.system = system
        self.row = row = memory.row
        self.sizes = [c_double() for _ in system.plants]
        """The size of each plant's next step, which the caller keeps up to date."""
        self.starts = [
            c_double() if plant.period else c_double.from_buffer(row, CLOCK)
            for plant in system.plants
        ]
        """The time at which it starts."""
        self.reached: list[Tick] = [-system.warm_up] * len(system.plants)
        """The tick to which each plant has been stepped."""
        self.names: dict[str, Any] = {
            "header": memory.header,
            "row": row,
            "memory": row.cast("B"),
            "checked": row[: memory.checked],
            "append": memory.recorder(),
            "feed": feed,
            "keep": keep,
            "fed": self._view(system.feed.slots) if system.feed else None,
            "follow": system.follow,
            "stop": self._stop,
            "isfinite": math.isfinite,
            "nan": math.nan,
            "unordered": frozenset({set, frozenset, dict}),
            "NotFiniteError": NotFiniteError,
        }
        self.staged: dict[int, int] = {}
        """Where in `staging` the inputs start, for each plant that cannot read them in the row."""
        staging = memoryview(array("d", [0]) * sum(len(plant.inputs) for plant in system.plants))
        self.names["staging"], position = staging, 0
        for number, plant in enumerate(system.plants):
            if (slots := _side_by_side(plant.inputs)) is None:
                self.staged[number] = position
                position += len(plant.inputs)
                self._bind(number, plant, staging[self.staged[number] : position])
            else:
                self._bind(number, plant, self._view(slots))

    def _stop(self, tick: Tick, *arrived: int) -> StopError:
        """Read the plant that has stopped, which is the last of those that have `arrived`."""
        number = arrived[-1]
        if (get := self.names[f"get{number}"]) and (status := get()):
            self.system.plants[number].model.check(status, "get")
        return StopError(tick, arrived)

    def _view(self, slots: range) -> Any:
        return self.row[slots.start : slots.stop]

    def _bind(self, number: int, plant: Stepped, inputs: memoryview) -> None:
        start = self.starts[number]
        calls = {
            "start": start,
            "step": plant.model.stepper(start, self.sizes[number]),
            "stop": plant.model.stop_requested,
            "check": plant.model.check,
            "get": plant.model.reader(self._view(plant.outputs)) if plant.outputs else None,
            "set": plant.model.writer(inputs) if plant.inputs else None,
        }
        self.names.update({f"{name}{number}": call for name, call in calls.items()})

    def whole(self, instant: Instant, unchanged: Sequence[Callable[[float], bool]] = ()) -> Kernel:
        """Does all that is due at `instant`, for each tick, while conditions are `unchanged`."""
        names = self.names | {f"unchanged{n}": test for n, test in enumerate(unchanged)}
        return _loop(self._whole(instant, names, len(unchanged)), names)

    def bars(self, last: Instant, between: Instant, beat: int, bar: int) -> Kernel:
        """Takes the beats of some whole bars, and does `last` at the end of each."""
        names = dict(self.names)
        inner = _repeated(f"range(tick, tick + {bar - beat}, {beat})", self._whole(between, names))
        lines = [*inner, f"tick += {beat}", *self._whole(last, names)]
        return _loop(lines, names, f"ticks[::{bar // beat}]")

    def arrival(self, instant: Instant, plants: Sequence[int]) -> Kernel:
        """Opens an instant, by stepping some plants to it."""
        return _loop(self._arrival(plants, instant), dict(self.names))

    def rest(self, instant: Instant) -> Kernel:
        """Completes an open instant."""
        names = dict(self.names)
        return _loop([*self._time(instant, again=True), *self._rest(instant, names)], names)

    def onwards(
        self,
        instant: Instant,
        between: Instant,
        beat: int,
        stride: int,
        prepare: Callable[[range], None] | None,
    ) -> Callable[[Tick], int]:
        """Completes the open instant at a tick, opens its like a stride later, and gives that tick.

        It does the scheduler's part too: it counts and checks rows, and has the feed prepared.
        """
        names = self.names | {"prepare": prepare, "reached": self.reached}
        plants = self.arriving(instant)
        lines = [f"prepare(range(tick + {beat}, tick + {stride + 1}, {beat}))"] if prepare else []
        lines += [*self._time(instant, again=True), *self._rest(instant, names)]
        if stride > beat:
            inner = self._whole(between, names) + [_CHECK] * between.recorded
            lines += [_CHECK] * instant.recorded
            lines += _repeated(f"range(tick + {beat}, tick + {stride}, {beat})", inner)
        lines += [f"tick += {beat}", *self._arrival(plants, instant), _CHECK]
        if rows := stride // beat if between.recorded else int(instant.recorded):
            lines.append(f"header[{ROWS}] += {rows}")
        lines += [*(f"reached[{n}] = tick" for n in plants), "return tick"]
        onwards: Callable[[Tick], int] = _defined("tick", _briefly(lines), names)
        return onwards

    def look(
        self, probe: Probe, instant: Instant | None, *, commands: bool = False, led: bool = True
    ) -> Look:
        """Gives what a probe shows in the row, or will show at an open `instant`, storing nothing.

        Actors with a period are taken to have acted only if `commands` is asked for, or if they
        lead and the look is `led`.
        """
        names, actors = dict(self.names), list[Actor]()
        taps = [tap for one in probe for tap in (one.reads if isinstance(one, Actor) else [one])]
        needed = {tap.slot for tap in taps}
        for actor in reversed(self._acting(instant).values()) if instant else ():
            slots = {tap.slot for tap, _ in (actor.peek or actor).writes}
            has_acted = commands or actor.period is None or (led and actor.leads)
            if actor.peek and slots & needed and has_acted:
                actors.insert(0, actor.peek)
                needed = needed - slots | {tap.slot for tap in actor.reads}
        lines = list(_load(actors, [taps], names))
        for number, actor in enumerate(actors):
            lines += _act(number, actor, names, stored=False)
        values = []
        for number, one in enumerate(probe):
            if isinstance(one, Tap):
                values.append(_values([one]))
            elif one is NOW:
                values.append("time")
            else:
                names[f"result{number}"] = one.act
                call = f"result{number}(time, {_values(one.reads)})[0]"
                values.append(call)
        lines.append(f"return ({''.join(f'{value}, ' for value in values)})")
        look: Look = _defined("time", lines, names)
        return look

    def arriving(self, instant: Instant) -> list[int]:
        """The plants whose step ends at an instant."""
        plants = enumerate(() if instant.first else self.system.plants)
        return [number for number, plant in plants if instant.reaches(plant)]

    def _whole(self, instant: Instant, names: dict[str, Any], conditions: int = 0) -> list[str]:
        lines = [*self._arrival(self.arriving(instant), instant), *self._time(instant)]
        lines += [f"{_ANNOUNCE}0"] if conditions else []
        lines += (f"if not unchanged{n}(time): return tick" for n in range(conditions))
        return [*lines, *self._rest(instant, names)]

    def _seconds(self, instant: Instant, ticks: str = "tick") -> str:
        quotient = f"{ticks} / {self.system.rate}"
        return f"float({quotient})" if instant.event else quotient  # which may lie between ticks

    def _arrival(self, numbers: Sequence[int], instant: Instant) -> Iterator[str]:
        system = self.system
        for position, number in enumerate(numbers, 1):
            yield from _arrive(system.plants[number], numbers[:position])
        clocks = "".join(f"start{n}.value = " for n in numbers if system.plants[n].period)
        if system.warm_up:
            yield f"{clocks}row[{CLOCK}] = {self._seconds(instant, f'(tick + {system.warm_up})')}"
        else:
            yield f"{clocks}row[{CLOCK}] = time = {self._seconds(instant)}"
        if system.feed:
            yield "feed(fed)"
        if system.follow:
            yield "follow()"

    def _time(self, instant: Instant, *, again: bool = False) -> Iterator[str]:
        if again or self.system.warm_up:
            yield f"time = {self._seconds(instant)}"

    def _acting(self, instant: Instant) -> dict[int, Actor]:
        return {
            number: actor
            for number, actor in enumerate(self.system.actors)
            if actor.period in (None, *instant.periods)
            or instant.first
            or (actor.prompted and instant.prompted)
            if not (actor.random and instant.is_only_a_row(self.system))
        }

    def _rest(self, instant: Instant, names: dict[str, Any]) -> Iterator[str]:
        system = self.system
        plants = {n: plant for n, plant in enumerate(system.plants) if instant.reaches(plant)}
        actors = self._acting(instant)
        written = {tap.slot for actor in actors.values() for tap, _ in actor.writes}
        written.update(*(plant.outputs for plant in plants.values()))
        written.update(system.feed.slots if system.feed else (), system.driven)
        departing = {
            n: plant
            for n, plant in plants.items()
            if plant.inputs
            and not instant.last
            and (instant.event or plant.period or any(tap.slot in written for tap in plant.inputs))
        }
        staged = {
            self.staged[n]: plant.inputs for n, plant in departing.items() if n in self.staged
        }
        yield from _load(actors.values(), staged.values(), names)
        for number, actor in actors.items():
            yield from _act(number, actor, names, actor.cedes if instant.observed else ())
        if instant.recorded:
            yield "append(memory)"
        else:
            yield _CHECK
            if instant.observed:
                yield "keep(memory)"
        yield from _stage(staged, names)
        for number, plant in reversed(departing.items()):
            yield f"{_ANNOUNCE}{plant.block}"
            yield f'if status := set{number}(): check{number}(status, "set")'


def _loop(body: Iterable[str], names: dict[str, Any], ticks: str = "ticks") -> Kernel:
    kernel: Kernel = _defined("ticks", _repeated(ticks, list(body)), names)
    return kernel


def _repeated(ticks: str, lines: Sequence[str]) -> list[str]:
    """A loop. Before it, the header is made to name the block that each round ends with."""
    running = [line for line in lines if line.startswith(_ANNOUNCE)][-1:]
    body = [f"    {line}" for line in _briefly(lines, *running)]
    return [*running, f"for tick in {ticks}:", *body]


def _briefly(lines: Iterable[str], running: str | None = None) -> Iterator[str]:
    """Without the announcements that change nothing."""
    for line in lines:
        if line != running:
            yield line
        running = line if line.startswith(_ANNOUNCE) else running


def _defined(argument: str, body: Iterable[str], names: dict[str, Any]) -> Any:
    exec(_compiled(argument, tuple(body)), names)
    return names.pop("kernel")


@functools.lru_cache(maxsize=1024)
def _compiled(argument: str, body: tuple[str, ...]) -> CodeType:
    name = f"{FILENAME} {next(_NUMBERS)}>"
    lines = [f"def kernel({argument}):\n", *(f"    {line}\n" for line in body)]
    linecache.cache[name] = (0, None, lines, name)  # without a date, it is never found outdated
    return compile("".join(lines), name, "exec")


def _named(name: str, value: object, names: dict[str, Any]) -> str:
    """A name for a value, which no other instant of the same kernel has taken."""
    while name in names:
        name += "_"
    names[name] = value
    return name


def _side_by_side(taps: Sequence[Tap]) -> range | None:
    """The slots, if they follow each other and need no conversion."""
    slots = range(taps[0].slot, taps[0].slot + len(taps)) if taps else range(0)
    return slots if list(taps) == [Tap(slot) for slot in slots] else None


def _converted(name: str, tap: Tap) -> str:
    scaled = name if tap.scale == 1 else f"{name} * {float(tap.scale)}"
    return f"{scaled} + {float(tap.offset)}" if tap.offset else scaled


def _values(taps: Sequence[Tap]) -> str:
    return ", ".join(_converted(f"s{tap.slot}", tap) for tap in taps)


def _arrive(plant: Stepped, arrived: Sequence[int]) -> Iterator[str]:
    number = arrived[-1]
    yield f"{_ANNOUNCE}{plant.block}"
    step = f"status := step{number}()"
    doubt = step if plant.model.stop_requested is None else f"({step}) or stop{number}"
    stop = f"raise stop(tick, {', '.join(map(str, arrived))})"
    yield f'if ({doubt}) and check{number}(status, "step"): {stop}'
    if plant.outputs:
        yield f'if status := get{number}(): check{number}(status, "get")'


def _load(
    actors: Collection[Actor], staged: Iterable[Sequence[Tap]], names: dict[str, Any]
) -> Iterator[str]:
    """One call turns every slot that will be needed into a local variable."""
    taps = [tap for actor in actors for tap in actor.reads]
    taps += [tap for actor in actors for tap, bounds in actor.writes if bounds]
    taps += [tap for inputs in staged for tap in inputs]
    if slots := sorted({tap.slot for tap in taps}):
        gaps = (slot - before - 1 for before, slot in zip([-1, *slots], slots, strict=False))
        load = struct.Struct("".join(f"{DOUBLE * gap}xd" for gap in gaps)).unpack_from
        yield f"{''.join(f's{slot}, ' for slot in slots)}= {_named('load', load, names)}(memory)"


def _act(
    number: int,
    actor: Actor,
    names: dict[str, Any],
    ceded: Collection[int] = (),
    *,
    stored: bool = True,
) -> Iterator[str]:
    names[f"act{number}"] = actor.act
    yield f"{_ANNOUNCE}{actor.block}"
    results = "".join(f"w{position}, " for position in range(len(actor.writes)))
    call = f"act{number}(time, {_values(actor.reads)})"
    if results and actor.period:
        yield f"if type(given := {call}) in unordered: raise TypeError(f'{{given}} has no order')"
        call = "given"
    yield f"{results}= {call}" if results else f'if {call}: raise ValueError("`writes` is empty")'
    for position, (tap, bounds) in enumerate(actor.writes):
        if tap.slot in ceded:
            continue
        new, old = f"w{position}", f"s{tap.slot}"
        if tap != Tap(tap.slot):
            yield f"{new} = {_converted(new, tap)}"
        if bounds:
            enforce = f"enforce{number}_{position}"
            names[enforce] = bounds.enforce
            yield f"if not ({_within(new, old, bounds)}): {new} = {enforce}(time, {new}, {old})"
        yield f"row[{tap.slot}] = {old} = {new}" if stored else f"{old} = {new}"
    for slot, fetch in actor.records if stored else ():
        names[f"fetch{slot}"] = fetch
        yield f"row[{slot}] = nan if (value := fetch{slot}()) is None else value"


def _within(new: str, old: str, bounds: Bounds) -> str:
    """The test for the common case, in which nothing needs limiting. NaN fails it."""
    low, high = float(max(bounds.low, -1e308)), float(min(bounds.high, 1e308))
    in_range = f"{low} <= {new} <= {high}"
    rate = float(bounds.rate)
    return in_range if math.isinf(rate) else f"{in_range} and {-rate} <= {new} - {old} <= {rate}"


def _stage(staged: Mapping[int, Sequence[Tap]], names: dict[str, Any]) -> Iterator[str]:
    """One call fills the staging buffer, at each position with the values of some taps."""
    layout, end = "", 0
    for position, taps in staged.items():
        layout, end = f"{layout}{DOUBLE * (position - end)}x{len(taps)}d", position + len(taps)
    if staged:
        stage = _named("stage", struct.Struct(layout).pack_into, names)
        yield f"{stage}(staging, 0, {', '.join(map(_values, staged.values()))})"
