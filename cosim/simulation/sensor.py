"""A sensor: lag, then bias and noise, then quantisation, then sampling and delay, then faults."""

import itertools
import math
import random
from collections import deque
from collections.abc import Collection, Sequence
from fractions import Fraction

from cosim.engine.parts import tick_rate
from cosim.plan import Job, Sensor


class LiveSensor:
    """The state of one sensor in one run."""

    def __init__(self, sensor: Sensor, job: Job, held: Collection[str]) -> None:
        """`held` names signals that move in steps."""
        self.sensor = sensor
        clocks = job.clocks_of(sensor)
        self.bus = _Bus(clocks, sensor.delay) if clocks else None
        self.line = None
        """With only a delay, this delays the signal, and the bus carries just the noise."""
        if sensor.delay and not sensor.period:
            steps = (sensor.signal in held or _is_discrete(sensor.signal, job)) and not sensor.lag
            self.line = _DelayLine(float(sensor.delay), is_held=steps)
        # Its own stream, so that another sensor in the scenario leaves this one's noise alone.
        self.stream = random.Random(f"{job.seed} {sensor.signal}")
        self.noise = self.stream.gauss(0, sensor.noise)
        """That of the next sample. It is drawn ahead, so that `peek` changes nothing."""
        self.time: float | None = None
        self.truth = self.lagged = self.shown = 0.0

    @property
    def draws_at_every_instant(self) -> bool:
        """Whether one more instant would change its noise."""
        return bool(self.sensor.noise) and self.bus is None

    def __call__(self, time: float, truth: float) -> tuple[float]:
        """What the sensor shows at `time`."""
        self.lagged, sample, self.shown = self._stages(time, truth)
        self.time, self.truth = time, truth
        if self.line:
            self.line.add(time, self.lagged)
        if (self.bus is None or self.bus.offer(time, sample)) and self.sensor.noise:
            self.noise = self.stream.gauss(0, self.sensor.noise)
        return (self.shown,)

    def peek(self, time: float, truth: float) -> tuple[float]:
        """What a call would give now."""
        return (self._stages(time, truth)[-1],)

    def _stages(self, time: float, truth: float) -> tuple[float, float, float]:
        """The value after the lag, what the bus is offered, and what the sensor shows."""
        sensor, lagged = self.sensor, truth
        if sensor.lag and self.time is not None:
            lagged = self.lagged
            if lags := (time - self.time) / sensor.lag:
                # Exact for a signal that is linear between two instants.
                trailing = (truth - self.truth) / lags
                lagged = truth - trailing + (lagged - self.truth + trailing) * math.exp(-lags)
        if self.line and self.bus:
            sample = self.noise
            shown = self._read(self.line.delayed(time, lagged), self.bus.delivers(time, sample))
        else:
            sample = self._read(lagged, self.noise)
            shown = self.bus.delivers(time, sample) if self.bus else sample
        for fault in sensor.faults:
            if fault.start <= time < fault.stop:
                stuck = shown if self.time is None else self.shown
                shown = stuck if fault.value is None else fault.value
        return lagged, sample, shown

    def _read(self, value: float, noise: float) -> float:
        reading, quantum = value + self.sensor.bias + noise, self.sensor.quantum
        return round(reading / quantum) * quantum if quantum and math.isfinite(reading) else reading


def _is_discrete(signal: str, job: Job) -> bool:
    outputs = (output for plant in job.plants for output in plant.outputs)
    return any(link.signal == signal and one.variability == "discrete" for one, link in outputs)


class _DelayLine:
    """Gives a signal's value of some time ago. Between two instants, it is held or linear."""

    def __init__(self, delay: float, *, is_held: bool) -> None:
        self.delay, self.is_held = delay, is_held
        self.past = deque[tuple[float, float]]()
        """The time and the value at each instant that may still be needed."""

    def add(self, time: float, value: float) -> None:
        """Move on to `time`."""
        past = self.past
        past.append((time, value))
        while len(past) > 1 and past[1][0] <= time - self.delay:
            past.popleft()

    def delayed(self, time: float, value: float) -> float:
        """What arrives at `time`, when the signal has `value`. Before its first, it had that."""
        then, rounding = time - self.delay, 4 * math.ulp(abs(time) + self.delay)
        earlier, before = self.past[0] if self.past else (time, value)
        for later, after in itertools.chain(self.past, [(time, value)]):
            if later > then + rounding:
                break
            earlier, before = later, after
        if self.is_held or then <= earlier + rounding:
            return before
        return before + (after - before) * (then - earlier) / (later - earlier)


class _Bus:
    """Takes samples by some clocks, and delivers each after a delay.

    The first sample arrives at once, as if the signal had been at that value for ever. Times are
    whole ticks over a rate, as the engine's are, so that equal times are equal floats.
    """

    def __init__(self, clocks: Sequence[tuple[Fraction, Fraction]], delay: Fraction) -> None:
        self.rate = rate = tick_rate([delay, *(time for clock in clocks for time in clock)])
        self.clocks = [(int(period * rate), int(phase * rate)) for period, phase in clocks]
        self.delay = int(delay * rate)
        self.next: int | None = None
        """The tick of the next sample."""
        self.under_way = deque[tuple[float, float]]()
        """When each sample arrives, and its value. The first has arrived."""

    def delivers(self, time: float, sample: float) -> float:
        """The latest value to have arrived, if `sample` is on offer now."""
        if self.next is None or time >= (self.next + self.delay) / self.rate:
            return sample
        for arrival, value in self.under_way:
            if arrival > time:
                break
            sample = value
        return sample

    def offer(self, time: float, sample: float) -> bool:
        """Move on to `time`, and tell whether `sample` was taken."""
        under_way, tick = self.under_way, self.next
        is_due = tick is None or time >= tick / self.rate
        if tick is None:
            tick = round(time * self.rate)
            tick -= tick / self.rate > time
            under_way.append((time, sample))
        elif is_due:
            under_way.append(((tick + self.delay) / self.rate, sample))
        if is_due:
            self.next = min(tick + period - (tick - at) % period for period, at in self.clocks)
        while len(under_way) > 1 and under_way[1][0] <= time:
            under_way.popleft()
        return is_due
