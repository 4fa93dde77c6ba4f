"""Strategy A of the heat-pump paper, whose feedback the network-assisted strategies share."""

import math

from cosim import Context, Controller

from .signals import ACTUATORS, REFRIGERANT, SETPOINT, SUPPLY, Command, within

DEADBAND = 0.25  # K, Eq. 3
PRESSURE_RATIO = 0.88  # intermediate over discharge pressure, Table 1
STRAINED = 24  # cycles at about full speed: longer than a transient that the plant can follow

# Section 5.1: pairs of a deviation, and the move that answers any larger one.
Segments = tuple[tuple[float, float], ...]
SPEED_SEGMENTS: Segments = ((5.0, 300.0), (2.0, 200.0), (DEADBAND, 100.0))  # K, rpm
RATIO_SEGMENTS: Segments = ((0.02, 4.0), (0.01, 2.0))  # 1, steps


def segmented(deviation: float, segments: Segments) -> float:
    """The move of the segment that `deviation` lies in, with its sign."""
    for threshold, move in segments:
        if abs(deviation) > threshold:
            return math.copysign(move, deviation)
    return 0.0


class Rule(Controller):
    """Segmented feedback: speed follows the temperature, and the valves follow the pressures."""

    period = 10.0
    reads = {**SUPPLY, **SETPOINT, **REFRIGERANT, **ACTUATORS}
    writes = ACTUATORS

    def start(self, context: Context) -> None:
        """Learn the actuators' limits."""
        self.limits = [context.limits[name] for name in ACTUATORS]
        self._last_discharge = math.inf
        self._cycles_flat_out = 0

    def step(self, time: float, supply: float, setpoint: float, *measured: float) -> Command:
        """Add the corrections to the applied command; the framework limits the rates (Eq. 10)."""
        discharge, middle, temperature, speed, eev1, eev2 = measured
        faster, wider1, wider2 = self.corrections(
            setpoint - supply, speed, discharge, middle, temperature
        )
        return within(self.limits, (speed + faster, eev1 + wider1, eev2 + wider2))

    def corrections(
        self, shortfall: float, speed: float, discharge: float, middle: float, temperature: float
    ) -> Command:
        """The feedback adjustment of Eq. 10, for supply air that is `shortfall` too cold."""
        rise = max(discharge - self._last_discharge, 0.0)
        self._last_discharge = discharge
        expected = discharge + 2 * rise  # valves move too slowly to wait for the pressure itself
        faster = segmented(shortfall, SPEED_SEGMENTS)
        if expected > 9.3 or temperature > 131.0:
            faster = min(faster, -100.0 if discharge > 9.5 else 0.0)
        ratio = middle / discharge if discharge > 0 else PRESSURE_RATIO
        shift = segmented(ratio - PRESSURE_RATIO, RATIO_SEGMENTS)
        self._cycles_flat_out = (
            self._cycles_flat_out + 1 if speed >= self.limits[0].max - 100 else 0
        )
        if self._cycles_flat_out > STRAINED and temperature <= 130.0:
            level = self._strained_level(shortfall, speed, discharge, rise)
        else:
            level = self._level(shortfall, speed, expected, rise, temperature)
        return faster, level - shift, level + shift

    def _level(
        self, shortfall: float, speed: float, pressure: float, rise: float, temperature: float
    ) -> float:
        """How far to open both valves.

        The paper has no such rule, but its ratio alone leaves the pressure free to drift past the
        limit, and gives no way to more or less heat once the speed is at an end of its range.
        """
        if pressure > 9.2:
            return 6.0
        if pressure > 9.0 or temperature > 130.0:
            return 2.0
        if shortfall < -DEADBAND and speed <= self.limits[0].min:
            return 2.0
        # Closing while the pressure still builds would flood the coolers, and end in a spike.
        if rise > 0.05 or shortfall <= DEADBAND:
            return 0.0
        if speed >= self.limits[0].max:
            return -2.0 if pressure < 8.8 else 0.0
        return -2.0 if 2.0 < shortfall < 10.0 and pressure < 8.0 else 0.0

    def _strained_level(
        self, shortfall: float, speed: float, pressure: float, rise: float
    ) -> float:
        """The last kelvin of capacity lies just below the protection's trip: creep up to it."""
        if pressure > 9.45:
            return 2.0
        lacking = shortfall > DEADBAND and speed >= self.limits[0].max
        return -1.0 if lacking and pressure < 9.25 and rise < 0.03 else 0.0
