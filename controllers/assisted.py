"""The paper's network-assisted strategies: B, C, and the ablation between them."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cosim import Context

from .networks import FORWARD, INVERSE, KIND, Array, Network
from .rule import DEADBAND, Rule
from .search import Allowed, search
from .signals import AIR_SIDE, FALLBACKS, Command, within
from .weights_file import SHIPPED, read_weights

# A larger change within one cycle, in the air side or the setpoint, starts a search. Noise, drift
# and the small moves of an outer loop stay below these, and are left to the feedback.
JUMPS = (2.0, 2.0, 1.5, 20.0, 1.0)  # K, K, m/s, m3/h, K
AIRFLOW_PLACE = list(AIR_SIDE).index("delivered_airflow")
BLOWER_CYCLES = 3  # a blower takes its time, so the airflow's change counts over as many cycles
SEARCH_CYCLES = 18
HIGH_PRESSURE = 8.8  # MPa, the paper's reference point


class Fnn(Rule):
    """Strategy B: a forward network picks among candidates around the previous command."""

    reads = {**Rule.reads, **AIR_SIDE}
    fallbacks = FALLBACKS
    shared = False
    """Whether the forward and inverse networks share their hidden layers."""

    def __init__(self, weights: Path = SHIPPED / f"{KIND}.safetensors") -> None:
        tensors, self._origin = read_weights(weights, KIND)
        self.forward = Network(tensors, FORWARD, self.shared)
        self.inverse = Network(tensors, INVERSE, self.shared)

    def start(self, context: Context) -> None:
        """Learn the actuators' limits, and check where the weights come from."""
        super().start(context)
        self._origin.remark(context)
        self._min, self._max, self._rate, self._first_rate = np.array(
            [(each.min, each.max, each.rate, each.first_rate) for each in self.limits]
        ).T
        self._conditions: Sequence[float] = (math.inf,) * len(JUMPS)
        self._airflows = deque[float](maxlen=BLOWER_CYCLES + 1)
        self._last_supply = math.nan
        self._searches_left = 0

    def centre(self, previous: Array) -> Array:
        """Where the search starts."""
        return previous

    def step(self, time: float, supply: float, setpoint: float, *measured: float) -> Command:
        """Search after a jump in the conditions; otherwise, and on top of it, feed back."""
        discharge, middle, temperature, speed, eev1, eev2, *air_side = measured
        shortfall = setpoint - supply
        warming, self._last_supply = supply - self._last_supply, supply
        faster, wider1, wider2 = self.corrections(shortfall, speed, discharge, middle, temperature)
        jumped = self._observe((*air_side, setpoint))
        if jumped or (self._searches_left and abs(shortfall) > DEADBAND):
            previous = np.array((speed, eev1, eev2))
            if shortfall < 0 or not self._at_capacity(previous, discharge):
                speed, eev1, eev2 = self._search(self._allowed(previous, jumped, discharge))
            else:
                self._searches_left = 0
        elif faster and self._would_overshoot(shortfall, warming, (speed + faster, eev1, eev2)):
            faster = 0.0
        return within(self.limits, (speed + faster, eev1 + wider1, eev2 + wider2))

    def _observe(self, conditions: Sequence[float]) -> bool:
        """Take in the air side and the setpoint, and start a search if they have jumped."""
        before, self._conditions = list(self._conditions), conditions
        self._airflows.append(conditions[AIRFLOW_PLACE])
        before[AIRFLOW_PLACE] = self._airflows[0]
        for old, new, jump in zip(before, conditions, JUMPS, strict=True):
            if abs(new - old) > jump:
                self._searches_left = SEARCH_CYCLES
                return True
        return False

    def _at_capacity(self, previous: Array, discharge: float) -> bool:
        """Whether the speed or the pressure has no room left, and the networks expect no relief.

        A search would then only undo the valves that the feedback has found.
        """
        if previous[0] < self._max[0] - 100 and discharge <= HIGH_PRESSURE:
            return False
        return bool(self._predicted_error(previous[None])[0] < 0)

    def _allowed(self, previous: Array, first: bool, discharge: float) -> Allowed:
        rate = self._first_rate if first else self._rate
        low, high = np.maximum(self._min, previous - rate), np.minimum(self._max, previous + rate)
        if discharge > HIGH_PRESSURE:  # the networks know nothing of pressure
            low[1:] = previous[1:]
        return Allowed(previous, low, high, self._max - self._min)

    def _search(self, allowed: Allowed) -> list[float]:
        best, found = search(self._predicted_error, self.centre(allowed.previous), allowed)
        self._searches_left = 0 if found else self._searches_left - 1
        return [float(value) for value in best]

    def _would_overshoot(self, shortfall: float, warming: float, command: Command) -> bool:
        """The forward check of a correction, made while the temperature is already on its way."""
        towards = math.copysign(1.0, shortfall)
        if abs(shortfall) > 5.0 or towards * warming <= 0.1:
            return False
        return bool(towards * self._predicted_error(np.array([command]))[0] > abs(shortfall) + 0.5)

    def _predicted_error(self, commands: Array) -> Array:
        *air_side, setpoint = self._conditions
        inputs = np.empty((len(commands), len(FORWARD.inputs)))
        inputs[:, : len(air_side)], inputs[:, len(air_side) :] = air_side, commands
        return self.forward(inputs)[:, 0] - setpoint


class IndependentFnn(Fnn):
    """The ablation of Table 4: the search starts from a separate inverse network's estimate."""

    def centre(self, previous: Array) -> Array:
        """The inverse network's estimate, in whole rpm and steps."""
        return self.inverse(np.array(self._conditions)).round()


class Bfnn(IndependentFnn):
    """Strategy C: forward and inverse networks with shared hidden layers."""

    shared = True
