"""The baseline that industry would use: one PI loop for the supply air, one for the pressure."""

import math

from cosim import Context, Controller

from .protection import TRIP_PRESSURE, TRIP_TEMPERATURE
from .rule import PRESSURE_RATIO, Rule
from .signals import ACTUATORS, Command

CEILING = TRIP_PRESSURE - 0.3  # MPa
HOTTEST = TRIP_TEMPERATURE - 4.0  # degC
KELVIN_PER_MPA = 15.0  # how discharge temperature goes with pressure; one limiter serves both
LIMITER_GAIN = 300.0  # rpm in one period, for each MPa below the ceiling
RATIO_GAIN = 40.0  # steps in one period
FAR = 10.0  # K too cold: the pressure is still building, and closing would flood the coolers


class Pi(Controller):
    """Speed holds the supply temperature; the valves hold the pressure and the pressure ratio.

    The loops are in velocity form and add to the command that was really applied, so no integrator
    can wind up against a range, a rate limit, the pressure limiter or the protection.

    Args:
        gain: Of the temperature loop, in rpm/K at 300 m³/h. It grows with the airflow.
        reset_time: Of the temperature loop, in s.
        pressure: The discharge pressure to hold for supply air at 40 °C, in MPa.
        pressure_slope: How that rises with the setpoint, in MPa/K.
        pressure_gain: Of the pressure loop, in steps/MPa.
        pressure_reset_time: Of the pressure loop, in s.
        feedforward: How far both valves open with the speed, in steps/rpm.
        airflow_lag: The time constant with which the speed follows the airflow, in s.
    """

    period = Rule.period
    reads = {**Rule.reads, "airflow": "m3/h"}
    writes = ACTUATORS

    def __init__(
        self,
        gain: float = 230.0,
        reset_time: float = 11.6,
        pressure: float = 7.07,
        pressure_slope: float = 0.125,
        pressure_gain: float = 1.91,
        pressure_reset_time: float = 19.3,
        feedforward: float = 0.0085,
        airflow_lag: float = 63.0,
    ) -> None:
        if min(reset_time, pressure_reset_time, airflow_lag) <= 0:
            raise ValueError("reset_time, pressure_reset_time and airflow_lag must be above 0 s")
        self.airflow_lag = airflow_lag
        self.gain, self.reset_time, self.feedforward = gain, reset_time, feedforward
        self.pressure, self.pressure_slope = pressure, pressure_slope
        self.pressure_gain, self.pressure_reset_time = pressure_gain, pressure_reset_time

    def start(self, context: Context) -> None:
        """Learn the compressor's range."""
        self._speeds = context.limits["compressor_speed"]
        self._last: tuple[float, float, float, float] | None = None

    def step(self, time: float, supply: float, setpoint: float, *measured: float) -> Command:
        """Add each loop's move to the applied command."""
        discharge, middle, temperature, speed, eev1, eev2, airflow = measured
        shortfall = setpoint - supply
        then, last_shortfall, last_discharge, last_flow = self._last or (
            time - self.period,
            shortfall,
            discharge,
            airflow,
        )
        elapsed, change, rise = time - then, shortfall - last_shortfall, discharge - last_discharge
        flow = airflow + (last_flow - airflow) * math.exp(-elapsed / self.airflow_lag)
        self._last = time, shortfall, discharge, flow
        headroom = min(CEILING - discharge, (HOTTEST - temperature) / KELVIN_PER_MPA)

        faster = self.gain * flow / 300 * (change + shortfall * elapsed / self.reset_time)
        faster += speed * (flow - last_flow) / max(last_flow, 100.0)
        faster = min(faster, LIMITER_GAIN * (headroom - rise / 2))
        slowest, fastest, most = self._speeds.min, self._speeds.max, self._speeds.rate
        granted = min(max(faster, -most, slowest - speed), most, fastest - speed)

        excess = discharge - self.pressure - self.pressure_slope * (setpoint - 40.0)
        if speed >= fastest if shortfall > 0 else speed <= slowest:
            # At an end of the speed's range, only the pressure can give more or less heat.
            excess = -0.3 * shortfall
        excess = max(excess, -headroom, 0.0 if shortfall > FAR else -1.0)
        level = self.pressure_gain * (rise + excess * elapsed / self.pressure_reset_time)
        level += self.feedforward * granted
        ratio = middle / discharge if discharge > 0 else PRESSURE_RATIO
        shift = RATIO_GAIN * (ratio - PRESSURE_RATIO)
        return speed + faster, eev1 + level - shift, eev2 + level + shift
