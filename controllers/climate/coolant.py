"""Where the drive's waste heat goes, and whether the battery is cooled."""

from dataclasses import dataclass

from .modes import Mode
from .signals import Coolant, Sensed, ramp

COLD_BATTERY, WARM_BATTERY = 20.0, 25.0  # °C


@dataclass(frozen=True)
class CoolantControl:
    """A cold battery comes first, as it cannot take what braking gives. The heat pump is next."""

    heat_recovery: bool
    battery_warming: bool

    def step(self, mode: Mode, sensed: Sensed, battery_is_hot: bool) -> Coolant:
        """The valves for the next period."""
        if mode is Mode.DEFROST:  # melting takes more heat than the drive's loop holds
            return Coolant(battery_cooling=1.0, heat_recovery=1.0)
        battery = sensed.battery_temperature
        battery_first = self.battery_warming and battery < COLD_BATTERY
        if mode is Mode.HEATING and self.heat_recovery and not battery_first:
            return Coolant(battery_cooling=battery_is_hot, heat_recovery=1.0)
        wanted = self.battery_warming * ramp(battery, WARM_BATTERY, COLD_BATTERY)
        offered = ramp(sensed.drive_coolant_temperature - battery, 0.0, 3.0)
        return Coolant(battery_cooling=battery_is_hot, battery_warming=wanted * offered)
