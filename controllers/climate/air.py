"""The cabin's side: how much air, how warm, and how much of it from outside."""

import math
from dataclasses import dataclass

import numpy as np

from .signals import PERIOD, Air, Sensed, clamp, ramp

# The feedforward, in round figures for a small car. The integral makes up the rest.
WEATHER_GAIN, SUN_GAIN = 0.75, 0.012  # K of supply air for each K outside, and each W/m²
# The blower speeds up between these lifts of the supply air above the cabin's target.
HEATING_LIFTS, COOLING_LIFTS = (15.0, 50.0), (-6.0, -25.0)  # K
PATIENCE = 12.0  # K
# The setpoint is a feeling. Cold walls and light clothes ask for warmer air, and sun for cooler.
AMBIENTS, OFFSETS = (-20.0, 10.0, 20.0, 30.0), (3.0, 1.5, 1.5, 3.0)  # °C, K
SUN_OFFSET = 0.0015  # K for each W/m²
COLDEST_SUPPLY = 6.0  # °C
MOST_AIRFLOW = 450.0  # m³/h
FRESH_AIR = 30.0  # m³/h for each occupant, which keeps CO₂ near 1,000 ppm
FOG_BAND = 3.0  # K of margin, over which the intake goes from fresh to recirculated air
FLAP_RATE = 0.05  # towards recirculation in one period; fresh air comes at once
FLUSH_GAIN = 15.0  # m³/h in one period, for each K that the margin lacks


@dataclass
class AirControl:
    """A PI loop turns the cabin's error into supply air, and fog limits the recirculation."""

    gain: float
    reset_time: float
    hottest_supply: float
    least_airflow: float
    fog_margin: float
    most_recirculation: float
    _integral: float = 0.0
    _recirculation: float = 0.0
    _flush: float = 0.0

    def step(self, sensed: Sensed, unicing: float) -> Air:
        """The air for the next period, and no less than the indoor coil needs for `unicing`."""
        target = _target(sensed)
        push = self.gain * (target - sensed.cabin_temperature)
        weather = WEATHER_GAIN * (target - sensed.ambient_temperature)
        lift = weather - SUN_GAIN * sensed.solar_irradiance + push + self._integral
        supply = clamp(target + lift, COLDEST_SUPPLY, self.hottest_supply)
        effort = max(ramp(lift, *HEATING_LIFTS), ramp(lift, *COOLING_LIFTS))
        airflow = self.least_airflow + effort * (MOST_AIRFLOW - self.least_airflow)
        airflow = clamp(airflow, max(self._flushing(sensed), unicing), MOST_AIRFLOW)
        # The integral waits while the circuit cannot follow, so that it does not wind up.
        if (target + lift - sensed.supply_temperature) * math.copysign(1, push) < PATIENCE:
            self._integral += push * PERIOD / self.reset_time

        face_vents = ramp(supply, target, target - 6.0) * ramp(sensed.fog_margin, 1.0, 3.0)
        return Air(supply, airflow, self._intake(sensed, supply, airflow), face_vents)

    @property
    def is_flushing(self) -> bool:
        """Whether all the fresh air that the blower has is needed against fog."""
        return self._flush >= MOST_AIRFLOW

    def _flushing(self, sensed: Sensed) -> float:
        """The airflow that carries the moisture out, once the intake is all fresh air."""
        self._flush += FLUSH_GAIN * clamp(self.fog_margin - sensed.fog_margin, -1.0, 3.0)
        self._flush = clamp(self._flush, self.least_airflow, MOST_AIRFLOW)
        return self._flush

    def _intake(self, sensed: Sensed, supply: float, airflow: float) -> float:
        """The recirculation that comes nearest to the supply for free, as far as it is safe."""
        outside = sensed.ambient_temperature
        gap = sensed.cabin_temperature - outside
        useful = (supply - outside) * gap / (gap**2 + 1.0)  # a quotient that is calm near no gap
        breathable = 1 - FRESH_AIR * sensed.occupants / airflow
        clear = ramp(sensed.fog_margin, self.fog_margin, self.fog_margin + FOG_BAND)
        most = min(clear * self.most_recirculation, breathable, self._recirculation + FLAP_RATE)
        self._recirculation = max(min(useful, most), 0.0)
        return self._recirculation


def _target(sensed: Sensed) -> float:
    """The air temperature that feels like the setpoint."""
    offset = float(np.interp(sensed.ambient_temperature, AMBIENTS, OFFSETS))
    return sensed.cabin_setpoint + offset - SUN_OFFSET * sensed.solar_irradiance
