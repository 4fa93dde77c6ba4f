"""Where the drive's waste heat goes, and whether the battery is cooled."""

from dataclasses import dataclass

from .modes import Mode
from .signals import Coolant, Sensed, ramp

BATTERY_COLD, BATTERY_WARMED = 17.0, 20.0  # °C


@dataclass
class CoolantControl:
    """A cold battery comes first, as it cannot take what braking gives. The heat pump is next."""

    heat_recovery: bool
    battery_warming: bool
    _battery_is_cold: bool = True

    def step(self, mode: Mode, sensed: Sensed, battery_is_hot: bool) -> Coolant:
        """The valves for the next period."""
        if mode is Mode.DEFROST:  # melting takes more heat than the drive's loop holds
            return Coolant(battery_cooling=1.0, heat_recovery=1.0)
        if battery_is_hot:
            return Coolant(battery_cooling=1.0)
        battery, drive = sensed.battery_temperature, sensed.drive_coolant_temperature
        self._battery_is_cold = battery < (
            BATTERY_WARMED if self._battery_is_cold else BATTERY_COLD
        )
        if self.battery_warming and self._battery_is_cold:
            return Coolant(battery_warming=ramp(drive - battery, 0.0, 3.0))
        return Coolant(heat_recovery=self.heat_recovery and mode is Mode.HEATING)
