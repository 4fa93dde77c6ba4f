"""The heat pump's safety protection, which acts after every controller."""

import math

from cosim import Context, Controller

from .signals import ACTUATORS, Command

# It trips short of the limits, 10 MPa and 135 °C, because both go on rising while it acts.
TRIP_PRESSURE = 9.5  # MPa
TRIP_TEMPERATURE = 133.0  # degC
SPEED_CUT = 100.0  # rpm
CUT_PER_PRESSURE = 1500.0  # rpm more for each MPa past the trip, as open valves may not be enough
VALVE_RELIEF = 6.0  # steps


class Protection(Controller):
    """Slows the compressor and opens both valves while the discharge nears its limits."""

    period = 1.0
    reads = {"discharge_pressure": "MPa", "discharge_temperature": "degC", **ACTUATORS}
    optional = ("discharge_pressure", "discharge_temperature")
    writes = ACTUATORS
    records = {"interventions": "1"}

    def __init__(self) -> None:
        self.interventions = 0
        """The periods that have passed with a command overridden."""
        self._counts = False
        self._last_pressure = -math.inf
        self._slowest = -math.inf

    def start(self, context: Context) -> None:
        """Learn the lowest speed at which the compressor runs."""
        self._slowest = context.limits["compressor_speed"].min

    def step(
        self,
        time: float,
        pressure: float | None,
        temperature: float | None,
        speed: float,
        eev1: float,
        eev2: float,
    ) -> Command:
        """Pass the commands on, or override them. What the plant does not show never trips."""
        pressure = -math.inf if pressure is None else pressure
        too_hot = temperature is not None and temperature > TRIP_TEMPERATURE
        rising = pressure >= self._last_pressure
        self._last_pressure = pressure
        tripped = (pressure > TRIP_PRESSURE and rising) or too_hot
        self.interventions += self._counts
        self._counts = tripped and time >= 0  # the warm-up is not scored
        if tripped:
            cut = SPEED_CUT + CUT_PER_PRESSURE * max(pressure - TRIP_PRESSURE, 0.0)
            # A stopped compressor is below the range, and stays so. A running one keeps running.
            slower = min(speed, max(speed - cut, self._slowest))
            return slower, eev1 + VALVE_RELIEF, eev2 + VALVE_RELIEF
        return speed, eev1, eev2
