"""The baseline that industry would use: one PI loop for the supply air, one for the pressure."""

import math
from typing import Annotated, NamedTuple

from cosim import Context, Controller

from .protection import TRIP_PRESSURE, TRIP_TEMPERATURE
from .rule import PRESSURE_RATIO, Rule
from .signals import ACTUATORS, AIRFLOW, FALLBACKS, Command, reads_demand, within

CEILING = TRIP_PRESSURE - 0.3  # MPa
HOTTEST = TRIP_TEMPERATURE - 4.0  # degC
KELVIN_PER_MPA = 15.0  # how discharge temperature goes with pressure; one limiter serves both
LIMITER_GAIN = 300.0  # rpm in one period, for each MPa below the ceiling
RATIO_GAIN = 40.0  # steps in one period
HIGHEST_AIM = CEILING - 0.5  # MPa; valves that aim higher leave the limiter to hold the speed down
# Air that is so many K too cold, and warms by so many K/s, shows that the pressure is still
# building. Closing the valves then would flood the coolers.
FAR, WARMING = 10.0, 0.03
# At rest both pressures are that of saturation: 3.5 MPa at 0 °C, and 4.5 MPa at 10 °C. On so mild a
# day the loops' first command would pass 10 MPa before the next update. So between these two
# pressures it gives way to one that holds the speed, and opens both valves by so many steps.
MILD, WARM, OPENING = 3.5, 3.9, 30.0
AT_REST = 0.97  # a pressure ratio that no running compressor leaves

# The feedforward's defaults. The blower follows the demand only later, so the speed waits too.
FROM_DELIVERED = {"airflow_lag": 19.2, "airflow_lead": 7.89, "airflow_gain": 1.07}
FROM_DEMAND = {"airflow_lag": 63.0, "airflow_lead": 0.0, "airflow_gain": 1.0}


class Memory(NamedTuple):
    """What a step leaves for the next."""

    time: float
    supply: float
    shortfall: float
    discharge: float
    flow: float
    """The lagged airflow."""
    ahead: float
    """That, with its lead."""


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
        airflow_lead: How far ahead the speed follows the airflow's trend, in s.
        airflow_gain: The percent of speed for each percent of airflow.
    """

    period = Rule.period
    reads = {**Rule.reads, **AIRFLOW}
    fallbacks = FALLBACKS
    writes = ACTUATORS
    eases_start = True

    def __init__(
        self,
        gain: Annotated[float, "rpm/K"] = 231.0,
        reset_time: Annotated[float, "s"] = 11.7,
        pressure: Annotated[float, "MPa"] = 7.12,
        pressure_slope: Annotated[float, "MPa/K"] = 0.111,
        pressure_gain: Annotated[float, "steps/MPa"] = 1.21,
        pressure_reset_time: Annotated[float, "s"] = 21.1,
        feedforward: Annotated[float, "steps/rpm"] = 0.00789,
        airflow_lag: Annotated[float | None, "s"] = None,
        airflow_lead: Annotated[float | None, "s"] = None,
        airflow_gain: float | None = None,
    ) -> None:
        if any(
            each is not None and each <= 0
            for each in (reset_time, pressure_reset_time, airflow_lag)
        ):
            raise ValueError("reset_time, pressure_reset_time and airflow_lag must be above 0 s")
        self._given = dict(zip(FROM_DEMAND, (airflow_lag, airflow_lead, airflow_gain), strict=True))
        self.gain, self.reset_time, self.feedforward = gain, reset_time, feedforward
        self.pressure, self.pressure_slope = pressure, pressure_slope
        self.pressure_gain, self.pressure_reset_time = pressure_gain, pressure_reset_time

    def start(self, context: Context) -> None:
        """Learn the actuators' limits, and which airflow it reads."""
        self.limits = [context.limits[name] for name in ACTUATORS]
        defaults = FROM_DEMAND if reads_demand(context) else FROM_DELIVERED
        self.airflow_lag, self.airflow_lead, self.airflow_gain = (
            defaults[name] if value is None else value for name, value in self._given.items()
        )
        self._last: Memory | None = None

    def step(self, time: float, supply: float, setpoint: float, *measured: float) -> Command:
        """Add each loop's move to the applied command."""
        discharge, middle, temperature, speed, eev1, eev2, airflow = measured
        shortfall = setpoint - supply
        is_start = self.eases_start and self._last is None and middle >= AT_REST * discharge
        last = self._last or Memory(
            time - self.period, supply, shortfall, discharge, airflow, airflow
        )
        elapsed, rise = time - last.time, discharge - last.discharge
        flow = airflow + (last.flow - airflow) * math.exp(-elapsed / self.airflow_lag)
        ahead = flow + self.airflow_lead * (flow - last.flow) / elapsed
        self._last = Memory(time, supply, shortfall, discharge, flow, ahead)
        headroom = min(CEILING - discharge, (HOTTEST - temperature) / KELVIN_PER_MPA)

        change = shortfall - last.shortfall
        faster = self.gain * flow / 300 * (change + shortfall * elapsed / self.reset_time)
        faster += self.airflow_gain * speed * (ahead - last.ahead) / max(last.flow, 100.0)
        faster = min(faster, LIMITER_GAIN * (headroom - rise / 2))
        slowest, fastest, most = self.limits[0].min, self.limits[0].max, self.limits[0].rate
        granted = min(max(faster, -most, slowest - speed), most, fastest - speed)

        aim = self.pressure + self.pressure_slope * (setpoint - 40.0)
        excess = discharge - min(aim, max(HIGHEST_AIM, self.pressure))
        if speed >= fastest if shortfall > 0 else speed <= slowest:
            # At an end of the speed's range, only the pressure can give more or less heat.
            excess = -0.3 * shortfall
        building = shortfall > FAR and supply - last.supply > WARMING * elapsed
        excess = max(excess, -headroom, 0.0 if building else -1.0)
        level = self.pressure_gain * (rise + excess * elapsed / self.pressure_reset_time)
        level += self.feedforward * granted
        ratio = middle / discharge if discharge > 0 else PRESSURE_RATIO
        shift = RATIO_GAIN * (ratio - PRESSURE_RATIO)
        moves = faster, level - shift, level + shift
        if is_start and discharge > MILD:
            moves = _eased(moves, min((discharge - MILD) / (WARM - MILD), 1.0))
        return within(self.limits, (speed + moves[0], eev1 + moves[1], eev2 + moves[2]))


def _eased(moves: Command, share: float) -> Command:
    gentlest = min(moves[0], 0.0), OPENING, OPENING
    faster, first, second = (x + share * (y - x) for x, y in zip(moves, gentlest, strict=True))
    return faster, first, second
