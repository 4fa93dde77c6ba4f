"""The measured car's climate control and its cabin sensor, as far as the trips reveal them."""

import math
from typing import Annotated

from cosim import Controller

Kelvin = Annotated[float, "delta_K"]
COLDEST, HOTTEST = 4.0, 70.0  # °C of the supply air
MILD = 13.0  # °C outside, between the winter trips and the summer trips


class Dashboard(Controller):
    """A proportional controller of supply air and blower, and the slow sensor that the car logs.

    The sensor sits in the dashboard. It trails the air by minutes.

    Args:
        first_reading: The sensor's at the start.
        sensor_lag: The time constant of the sensor, and that of its housing.
        sensor_weight: How far the controller goes by the sensor, and not by the air.
        offset: Of the controller's target for the air, above the setpoint.
        cold_offset: The same, below `MILD`.
        restart_share: How much of the first reading's excess over the ambient adds to that.
        gain: Kelvin of supply for each kelvin that the air is too cold.
        mild_share: What is left of the gains for heating, in mild weather.
        weather_gain: Kelvin of supply for each kelvin that the ambient is below the target.
        least_blower: The blower's share of full speed at the target.
        blower_gain: More of that, for each kelvin that the air is too cold.
        cooling_blower_gain: The same, for each kelvin that it is too warm.
    """

    period = 10.0
    reads = dict.fromkeys(
        ["front_head_temperature", "cabin_setpoint", "ambient_temperature"], "degC"
    )
    writes = {"supply_setpoint": "degC", "blower_speed": "1"}
    records = {"reading": "degC"}

    def __init__(
        self,
        *,
        first_reading: Annotated[float, "degC"],
        sensor_lag: Annotated[float, "s"],
        sensor_weight: float,
        offset: Kelvin,
        cold_offset: Kelvin,
        restart_share: float,
        gain: float,
        mild_share: float,
        weather_gain: float,
        least_blower: float,
        blower_gain: float,
        cooling_blower_gain: float,
    ) -> None:
        self.reading = self._housing = first_reading
        self._restart_share, self._mild_share = restart_share, mild_share
        self._followed = 1 - math.exp(-self.period / sensor_lag)
        self._sensor_weight = sensor_weight
        self._offset, self._cold_offset = offset, cold_offset
        self._gain, self._weather_gain = gain, weather_gain
        self._least_blower, self._blower_gain = least_blower, blower_gain
        self._cooling_blower_gain = cooling_blower_gain

    def step(self, time: float, air: float, setpoint: float, ambient: float) -> tuple[float, float]:
        """Move the sensor on, and give the commands."""
        if time == 0:
            self._cold_offset += self._restart_share * (self.reading - ambient)
        else:
            self._housing += self._followed * (air - self._housing)
            self.reading += self._followed * (self._housing - self.reading)
        target = setpoint + (self._offset if ambient > MILD else self._cold_offset)
        error = target - air - self._sensor_weight * (self.reading - air)
        if error > 0 and ambient > MILD:
            error *= self._mild_share
        wanted = target + self._weather_gain * (target - ambient) + self._gain * error
        blower = self._least_blower + max(
            self._blower_gain * error, -self._cooling_blower_gain * error
        )
        return min(max(wanted, COLDEST), HOTTEST), min(blower, 1.0)
