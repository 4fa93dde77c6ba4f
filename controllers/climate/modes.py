"""Which way the refrigerant flows, and when that may change."""

import math
from dataclasses import dataclass
from enum import IntEnum

from .signals import PERIOD, Sensed

DWELL = 300.0  # s that a mode lasts at least
START_HEAT, STOP_HEAT = 500.0, 50.0  # W that the air needs, for the compressor to start and stop
# The slowest compressor cools by more than a mild day needs. Drying reheats what is too much.
GENTLE_COOLING, FULL_COOLING = 1000.0, 1800.0  # W
BATTERY_HOT, BATTERY_COOLED = 35.0, 32.0  # °C
COLDEST_DRYING = 6.0  # °C outside; colder air would ice the indoor coil, and is dry enough
DAMP, DRIED, DAMP_MEMORY = 1.0, 3.0, 1800.0  # K and K of margin against fog in fresh air, s
FROST_FREE_TIME, FROSTED_TIME, LONGEST_DEFROST = 900.0, 60.0, 300.0  # s
THAWED = 10.0  # °C at the outdoor coil


class Mode(IntEnum):
    """The circuit's modes by their numbers, and one more in which its compressor rests."""

    RESTING = -1
    HEATING = 0
    COOLING = 1
    DRYING = 2
    DEFROST = 3
    CHILLING = 4


@dataclass
class ModeChoice:
    """Each need starts and stops at different levels, and each mode dwells, so none chatters."""

    has_heat_pump: bool
    frost_gap: float
    mode: Mode = Mode.RESTING
    battery_is_hot: bool = False
    _since: float = -math.inf
    _frosted_for: float = 0.0
    _fresh_dew_point: float = -math.inf
    _damp_until: float = -math.inf

    def step(self, time: float, sensed: Sensed, heat: float, is_flushing: bool) -> Mode:
        """The mode for air that needs so much `heat`, in W."""
        lasted = time - self._since
        self._watch(time, sensed, is_flushing)
        if self.mode is Mode.DEFROST:
            done = sensed.outdoor_coil_temperature > THAWED or lasted >= LONGEST_DEFROST
            mode = Mode.HEATING if done else Mode.DEFROST
        elif self._frosted_for >= FROSTED_TIME and lasted >= FROST_FREE_TIME:
            mode = Mode.DEFROST
        else:
            mode = self._needed(time, sensed, heat) if lasted >= DWELL else self.mode
        if mode is not self.mode:
            self.mode, self._since = mode, time
        return mode

    def _watch(self, time: float, sensed: Sensed, is_flushing: bool) -> None:
        """Keep track of frost, damp and the battery."""
        # No sensor sees frost. It shows in a coil that has to run far colder than the air.
        coil = sensed.outdoor_coil_temperature
        frosted = self.mode is Mode.HEATING and coil < min(
            sensed.ambient_temperature - self.frost_gap, 0
        )
        self._frosted_for = self._frosted_for + PERIOD if frosted else 0.0

        # Nor does one see the humidity outside, but a cabin full of fresh air has its dew point.
        if is_flushing and self.mode is not Mode.DRYING and sensed.fog_margin < DAMP:
            self._fresh_dew_point, self._damp_until = sensed.cabin_dew_point, time + DAMP_MEMORY
        elif sensed.windshield_temperature > self._fresh_dew_point + DRIED:
            self._damp_until = time

        limit = BATTERY_COOLED if self.battery_is_hot else BATTERY_HOT
        self.battery_is_hot = sensed.battery_temperature > limit

    def _needed(self, time: float, sensed: Sensed, heat: float) -> Mode:
        """The most urgent first: a clear view, then the cabin, then the battery."""
        if time < self._damp_until and sensed.ambient_temperature > COLDEST_DRYING:
            return Mode.DRYING
        if -heat > (STOP_HEAT if self.mode in (Mode.COOLING, Mode.DRYING) else START_HEAT):
            gentle = GENTLE_COOLING if self.mode is Mode.COOLING else FULL_COOLING
            return Mode.DRYING if -heat < gentle else Mode.COOLING
        if self.has_heat_pump and heat > (STOP_HEAT if self.mode is Mode.HEATING else START_HEAT):
            return Mode.HEATING
        return Mode.CHILLING if self.battery_is_hot else Mode.RESTING
