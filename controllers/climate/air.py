"""The cabin's side: how much air, how warm, and how much of it from outside."""

import math
from dataclasses import dataclass

import numpy as np

from .signals import PERIOD, Air, Sensed, clamp, ramp

# The feedforward, in round figures for a small car. The integral makes up the rest.
WEATHER_GAIN, SUN_GAIN = 0.75, 0.012  # K of supply air for each K outside, and each W/m²
# The blower speeds up between these lifts of the supply air above the cabin's target.
HEATING_LIFTS, COOLING_LIFTS = (15.0, 50.0), (-6.0, -25.0)  # K
FASTEST_FALL = 2.0  # K in one period, so that fog is seen before the glass has lost its warm air
PATIENCE = 12.0  # K that the supply air may lag before the integral waits
# The setpoint is a feeling. Cold walls and light clothes ask for warmer air, and sun for cooler.
AMBIENTS = (-20.0, 10.0, 20.0, 30.0)  # °C
OFFSETS = (3.0, 1.5, 1.5, 3.0)  # K
SUN_OFFSETS = (4.5, 3.5, 2.0, 1.5)  # K for each kW/m²; in summer the face vents offset it too
COLDEST_SUPPLY = 6.0  # °C
MOST_AIRFLOW = 450.0  # m³/h
FRESH_AIR = 30.0  # m³/h for each occupant, which keeps CO₂ near 1,000 ppm
SWELTERING_CUT = 20.0  # m³/h less while the cooling cannot keep up
FOG_BAND = 3.0  # K of margin, over which the intake goes from fresh to recirculated air
FLAP_RATE = 0.05  # towards recirculation in one period; fresh air comes at once
DEMIST_GAIN = 15.0  # K of supply air for each K that the margin lacks
FLUSH_GAIN, FLUSH_RESET = 150.0, 100.0  # m³/h for each K that it lacks, s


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
    _lift: float = -math.inf

    def step(self, sensed: Sensed, unicing: float) -> Air:
        """The air for the next period, and no less than the indoor coil needs for `unicing`."""
        target = _target(sensed)
        push = self.gain * (target - sensed.cabin_temperature)
        weather = WEATHER_GAIN * (target - sensed.ambient_temperature)
        lift = weather - SUN_GAIN * sensed.solar_irradiance + push + self._integral
        if weather > 0:  # in cool weather, warmer air clears the glass; that comes before comfort
            lift += DEMIST_GAIN * max(self.fog_margin - sensed.fog_margin, 0.0)
        lift = self._lift = max(lift, min(self._lift, HEATING_LIFTS[1]) - FASTEST_FALL)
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
        lack = self.fog_margin - sensed.fog_margin
        self._flush += FLUSH_GAIN * clamp(lack, -1.0, 3.0) * PERIOD / FLUSH_RESET
        self._flush = clamp(self._flush, self.least_airflow, MOST_AIRFLOW)
        return self._flush + FLUSH_GAIN * max(lack, 0.0)

    def _intake(self, sensed: Sensed, supply: float, airflow: float) -> float:
        """The recirculation that comes nearest to the supply for free, as far as it is safe."""
        outside = sensed.ambient_temperature
        gap = sensed.cabin_temperature - outside
        useful = (supply - outside) * gap / (gap**2 + 1.0)  # a quotient that is calm near no gap
        sweltering = ramp(sensed.cabin_temperature - _target(sensed), 0.0, 2.0) * (gap < 0)
        breathable = 1 - (FRESH_AIR - sweltering * SWELTERING_CUT) * sensed.occupants / airflow
        clear = ramp(sensed.fog_margin, self.fog_margin, self.fog_margin + FOG_BAND)
        most = min(clear * self.most_recirculation, breathable, self._recirculation + FLAP_RATE)
        self._recirculation = max(min(useful, most), 0.0)
        return self._recirculation


def _target(sensed: Sensed) -> float:
    """The air temperature that feels like the setpoint."""
    offset = np.interp(sensed.ambient_temperature, AMBIENTS, OFFSETS)
    sun_offset = np.interp(sensed.ambient_temperature, AMBIENTS, SUN_OFFSETS)
    return sensed.cabin_setpoint + float(offset - sun_offset * sensed.solar_irradiance / 1000)
