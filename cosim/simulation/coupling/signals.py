"""Predicts a moving signal from its last three samples.

What runs in every step, here and in the rest of this package, has floats for its constants and
conditions in place of `min`, `max` and `abs`. Python is several times slower at a call, or at
mixing a float with an integer.
"""

import math
from dataclasses import dataclass

LEAST_RANGE = 1e-8
"""A signal that moves less than this is taken for rounding errors around 0."""
RESOLUTION = 1e-5
"""A range counts as at least this share of the signal's size."""
BLUR = 1e-3
"""The same for the choice of steps, which must not chase the noise of a plant's solver."""
ONSET = 30.0
"""On its first way out, a signal is expected to go as far as its parabola, or so many ranges."""
FEW = 4.0
"""After so many swings, a run is unlikely to stand without a repeat."""
DOUBTS = 4
JUMP = 5
"""A change that is so many times the predicted one is a jump."""


@dataclass(frozen=True, slots=True)
class Wire:
    """The way from a slot to one input of a plant."""

    inputs: "memoryview[float]"
    position: int
    slot: int
    scale: float
    offset: float


class Signal:
    """A parabola ``value + slope * t + bend * t**2``, where `t` counts from the present.

    Unless its slopes or its bends agree, it is only as steep as the gentler of two steps. So
    it stays flat after a jump, and never
    leads past a relay's level.
    """

    __slots__ = (  # noqa: RUF023 (in the order of `__init__`)
        "name", "slot", "is_continuous", "doubts", "wires", "value", "slope", "bend",
        "sample", "rate", "curve", "size", "low", "high", "scale",
        "blur", "least", "floor", "ceiling", "miss", "travel", "missed", "cubes",
        "lasting", "jitter", "haste", "jump", "leap", "swing",
    )  # fmt: skip

    def __init__(self, name: str, slot: int, scale: float) -> None:
        self.name, self.slot, self.is_continuous = name, slot, True
        self.doubts = 0
        """For a real number that claims to be discrete: the jumps in a row that refute that."""
        self.wires: list[Wire] = []
        """To the inputs that take its predictions."""
        self.value = self.slope = self.bend = 0.0
        self.sample = self.rate = self.curve = self.size = 0.0
        """The last sample, its two divided differences, and the step that led to it."""
        self.low = self.high = 0.0
        self.scale = max(scale, LEAST_RANGE)
        """The range so far, against which misses are measured."""
        self.blur = 0.0
        self.least, self.floor, self.ceiling = -math.inf, -math.inf, math.inf
        """The declared minimum, and the bounds of its predictions."""
        self.miss = self.travel = self.missed = 0.0
        """Its last miss; the sum of its changes, and of each change times its miss."""
        self.cubes = 0.0
        """The sum of the cubes of its changes, but for jumps."""
        self.lasting = 0.0
        """The integral of its misses over time."""
        self.jitter = 0.0
        """Its largest change that was mostly a miss, as at steps that are just unstable."""
        self.haste = 0.0
        """The miss that a step through its whole range counts as, while it has seldom swung."""
        self.jump = self.leap = 0.0
        """By how much it jumped in the last step, and that as a rate."""
        self.swing = math.nan
        """The height of its last jump. A relay's next is the same, however soon it comes.
        NaN if there has been none, or if the last has proved to be a kink."""

    def begin(self, value: float) -> None:
        """Take the first sample."""
        self.value = self.sample = self.low = self.high = value
        self.scale = max(self.scale, RESOLUTION * abs(value))
        self.blur = BLUR * abs(value)
        self.widen(value)

    def bound(self, low: float, high: float) -> None:
        """Keep its predictions within a declared range."""
        self.least, self.ceiling = max(self.least, low), min(self.ceiling, high)

    def widen(self, value: float) -> None:
        """Take a value into its range. What has never been negative is not predicted to be."""
        if value > self.high:
            self.high = value
        else:
            if value < self.low:
                self.low = value
            self.floor = 0.0 if self.low >= 0.0 > self.least else self.least
        if self.high - self.low > self.scale:
            self.scale = self.high - self.low

    def offer(self, size: float) -> float:
        """Give its readers the mean over the next step. Give what its bounds have cut off that."""
        mean, cut = self.value + size * (0.5 * self.slope + size * self.bend / 3.0), 0.0
        if mean < self.floor or mean > self.ceiling:
            cut = abs(mean - (mean := self._bounded(mean))) / self.scale
        for wire in self.wires:
            wire.inputs[wire.position] = mean * wire.scale + wire.offset
        return cut

    def cut_short(self, planned: float, size: float) -> None:
        """A reader has held the mean of a longer step than it has taken. That counts as a miss."""
        miss = abs(self.slope + planned * self.bend) * (planned - size) / 2.0
        self.lasting += miss * size
        self.missed += miss * abs(self.slope) * size

    def tilt(self, size: float) -> float:
        """The slope over the next step, unless that would lead out of its bounds."""
        end = self.value + size * (self.slope + size * self.bend)
        return self.slope + size * self.bend if self.floor < end < self.ceiling else 0.0

    def coast(self, size: float) -> float:
        """Go on by a step without a new sample, and give the value there."""
        self.value = self._bounded(self.value + size * (self.slope + size * self.bend))
        self.slope += 2.0 * size * self.bend
        return self.value

    def shift(self, value: float) -> None:
        """Jump at the present, and go on as before. That is exact, and so no part of its travel."""
        self.value = self.sample = value
        self.widen(value)

    def take(self, value: float, size: float, notable: float) -> float:
        """Take the sample that ends a step. Give the miss, as a share of the range.

        A miss above `notable` may be a jump, which no shorter step would predict: that gives -1.
        """
        change, before = value - self.sample, self.rate
        if change == 0.0 and not (before or self.curve or self.jump):  # it is still at rest
            self.size = size
            return 0.0
        self.value = self.sample = value
        rate, span = change / size, size + self.size
        turn = rate - before
        curve = turn / span
        twist = curve - self.curve
        self.miss = miss = (twist if twist > 0.0 else -twist) * size * span
        distance = change if change > 0.0 else -change
        self.travel += distance
        if value >= self.low and value <= self.high:  # a chain is slower
            scale = self.scale
        else:
            self.widen(value)
            if self.travel < 1.1 * (scale := self.scale):  # it is on its first way out
                braking = -4.0 * (curve if rate > 0.0 else -curve)
                is_far = rate * rate >= ONSET * scale * braking
                scale += ONSET * scale if is_far else rate * rate / braking
        if turn * turn <= rate * before or 4.0 * twist * twist < curve * self.curve:
            self.slope, self.bend = rate + curve * size, curve
        elif distance and self._is_jump(distance, size, notable):
            self.jump, self.leap, self.swing = change, rate, distance
            self.slope = self.bend = 0.0
            return -1.0
        else:
            gentler = rate if rate * rate < before * before else before
            self.slope, self.bend = gentler if rate * before > 0.0 else 0.0, 0.0
            if 2.0 * miss > distance > self.jitter and notable < math.inf:
                self.jitter = distance
        if self.jump:
            self._follow_jump(rate)
        self.rate, self.curve, self.size = rate, curve, size
        self.missed += miss * distance
        self.lasting += miss * size
        self.cubes += (cube := distance * distance * distance)
        if scale < self.blur:
            scale = self.blur
        if (haste := self.haste * cube / (scale * scale)) > miss and self.travel < FEW * scale:
            return haste / scale
        return miss / scale

    def stride(self, travel: float) -> float:
        """Its usual change in a step, as a share of its range, over so long a way."""
        return math.sqrt(self.cubes / travel) / self.scale if travel else 0.0

    def needs_trial(self) -> bool:
        """After a jump: whether a very short step has to show if it is as discrete as it claims."""
        if not self.doubts:
            return False
        self.doubts -= 1
        self.is_continuous = not self.doubts
        return True

    def jumps_to(self, value: float, size: float, notable: float) -> bool:
        """Whether it would take this sample for a jump."""
        return value != self.sample and self._is_jump(abs(value - self.sample), size, notable)

    def _follow_jump(self, rate: float) -> None:
        """If it goes on much as in the step of its jump, that was a kink and a miss."""
        if JUMP * rate / self.leap > 1.0:
            self.missed += self.jump**2 / 2
            self.cubes += abs(self.jump) ** 3
            self.swing = math.nan
        self.jump = 0.0
        if self.doubts < DOUBTS:
            self.doubts = 0

    def _is_jump(self, distance: float, size: float, notable: float) -> bool:
        if not distance < math.inf:
            return False
        if distance == self.swing or not self.is_continuous:
            return True
        if self.jump or distance <= notable * max(self.scale, self.blur):
            return False
        return distance > JUMP * (abs(self.rate) + abs(self.curve) * (size + self.size)) * size

    def _bounded(self, prediction: float) -> float:
        """A sample outside the bounds is the source's own doing, and is passed on."""
        if self.floor <= prediction <= self.ceiling:
            return prediction
        return min(max(prediction, min(self.floor, self.sample)), max(self.ceiling, self.sample))
