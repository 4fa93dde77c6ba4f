"""Which way the refrigerant flows, and when that may change."""

import math
from dataclasses import dataclass
from enum import IntEnum

from .signals import PERIOD, Sensed

DWELL = 300.0  # s that a mode lasts at least
START_HEAT, STOP_HEAT = 500.0, 50.0  # W that the air needs, of heating or of cooling
# The slowest compressor cools by more than a mild day needs. Drying reheats what is too much.
GENTLE_COOLING, FULL_COOLING = 1000.0, 1800.0  # W
WARMEST_HEATING = 20.0  # °C outside; above it, even the slowest compressor makes too much pressure
COLDEST_DRYING = 6.0  # °C outside; colder air would ice the indoor coil, and is dry enough
DAMP, DRIED = 1.0, 3.0  # K of margin against fog, in fresh air
DAMP_MEMORY = 1800.0  # s after which fresh air is tried again
BATTERY_HOT, BATTERY_COOLED = 36.0, 33.0  # °C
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

    @property
    def cools(self) -> bool:
        """Whether the indoor coil is kept cold, which also dries the air."""
        return self in (Mode.COOLING, Mode.DRYING)


@dataclass
class ModeChoice:
    """Each need starts and stops at different levels, and each mode dwells, so none chatters."""

    has_heat_pump: bool
    frost_gap: float
    mode: Mode = Mode.RESTING
    needs_heat: bool = False
    battery_is_hot: bool = False
    _since: float = -math.inf
    _frosted_for: float = 0.0
    _undried_dew_point: float = -math.inf
    _undried_at: float = -math.inf

    def step(self, time: float, sensed: Sensed, heat: float, is_flushing: bool) -> Mode:
        """The mode for air that needs so much `heat`, in W."""
        self.needs_heat = heat > (STOP_HEAT if self.needs_heat else START_HEAT)
        limit = BATTERY_COOLED if self.battery_is_hot else BATTERY_HOT
        self.battery_is_hot = sensed.battery_temperature > limit
        self._watch_frost(sensed)
        if not self.mode.cools:  # no sensor sees the humidity outside, but undried air tells of it
            self._undried_dew_point, self._undried_at = sensed.cabin_dew_point, time

        lasted = time - self._since
        if self.mode is Mode.DEFROST:
            done = sensed.outdoor_coil_temperature > THAWED or lasted >= LONGEST_DEFROST
            mode = Mode.HEATING if done else Mode.DEFROST
        elif self._frosted_for >= FROSTED_TIME and lasted >= FROST_FREE_TIME:
            mode = Mode.DEFROST
        elif lasted >= DWELL:
            mode = self._needed(time, sensed, heat, is_flushing)
        else:
            mode = self.mode
        if mode is not self.mode:
            self.mode, self._since = mode, time
        return mode

    def can_pump_heat(self, sensed: Sensed) -> bool:
        """Where it cannot, the booster has to heat."""
        return self.has_heat_pump and sensed.ambient_temperature <= WARMEST_HEATING

    def _watch_frost(self, sensed: Sensed) -> None:
        """No sensor sees frost. It shows in a coil that has to run far colder than the air."""
        telling = min(sensed.ambient_temperature - self.frost_gap, 0.0)
        frosted = self.mode is Mode.HEATING and sensed.outdoor_coil_temperature < telling
        self._frosted_for = self._frosted_for + PERIOD if frosted else 0.0

    def _would_fog(self, time: float, sensed: Sensed) -> bool:
        """Whether the air has to stay dried, by its last dew point or else the worst there is."""
        if sensed.windshield_temperature < sensed.ambient_temperature:
            return True
        is_recent = time < self._undried_at + DAMP_MEMORY
        return is_recent and sensed.windshield_temperature < self._undried_dew_point + DRIED

    def _needed(self, time: float, sensed: Sensed, heat: float, is_flushing: bool) -> Mode:
        """The most urgent first: a clear view, then the cabin, then the battery."""
        can_dry = sensed.ambient_temperature > COLDEST_DRYING
        if can_dry and is_flushing and sensed.fog_margin < DAMP:
            return Mode.DRYING
        keeps_dry = can_dry and self.mode.cools and self._would_fog(time, sensed)
        if keeps_dry or -heat > (STOP_HEAT if self.mode.cools else START_HEAT):
            gentle = GENTLE_COOLING if self.mode is Mode.COOLING else FULL_COOLING
            return Mode.DRYING if -heat < gentle else Mode.COOLING
        if self.needs_heat and self.can_pump_heat(sensed):
            return Mode.HEATING
        return Mode.CHILLING if self.battery_is_hot else Mode.RESTING
