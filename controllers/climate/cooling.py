"""The modes in which the outdoor coil gives off heat: cooling, drying, chilling and defrost."""

from dataclasses import dataclass

import numpy as np

from cosim import Limits

from .modes import Mode
from .signals import PERIOD, Air, Circuit, Sensed, clamp, ramp

GAIN, RESET_TIME = 80.0, 30.0  # rpm/K at 300 m³/h, s
HIGHEST_PRESSURE, PRESSURE_GAIN = 11.5, 300.0  # MPa, and rpm in one period for each MPa below it
HOTTEST_GAS, KELVIN_PER_MPA = 141.0, 15.0  # °C; one limiter serves both
FORESIGHT = 3.0  # periods for which a rise is expected to go on
COLDEST_COIL = 4.0  # °C; below 0 °C its water would freeze
DRYING_DEPTH = 6.0  # K that the coil is kept below the windshield
REHEAT_GAIN = 0.01  # in one period, for each K
UNICING_GAIN = 20.0  # m³/h in one period, for each K
URGENT_BATTERY = (41.0, 44.0)  # °C
BATTERY_SHARE, CHILLING_SPEED, DEFROST_SPEED = 0.3, 1500.0, 3500.0  # 1, rpm, rpm
# Near the best efficiency, but lower in great heat, where the hot gas limits the speed.
AMBIENTS, PRESSURES = (9.0, 30.0, 35.0, 40.0, 45.0), (5.0, 8.6, 9.2, 9.4, 10.3)  # °C, MPa


def pressure_setpoint(sensed: Sensed) -> float:
    """What the circuit's own valve is to hold in these modes, in MPa."""
    return float(np.interp(sensed.ambient_temperature, AMBIENTS, PRESSURES))


@dataclass
class Cooling:
    """The compressor holds the air behind the indoor coil, and the flap reheats it in drying."""

    speeds: Limits
    least_airflow: float = 0.0
    """What keeps the coil from icing where even the slowest compressor cools too much."""
    _excess: float = 0.0
    _reheat: float = 0.0
    _headroom: float = 0.0

    def step(self, mode: Mode, sensed: Sensed, air: Air, battery_is_hot: bool) -> Circuit:
        """The next commands."""
        if mode is Mode.DEFROST:
            return Circuit(self._limited(sensed, DEFROST_SPEED), chiller_opening=1.0)
        if mode is Mode.CHILLING:
            return Circuit(self._limited(sensed, CHILLING_SPEED))

        coil = sensed.evaporator_temperature
        aim = air.supply_setpoint
        if mode is Mode.DRYING:
            aim = min(aim, sensed.windshield_temperature - DRYING_DEPTH)
            too_cold = air.supply_setpoint - sensed.supply_temperature
            self._reheat = clamp(self._reheat + REHEAT_GAIN * too_cold)
        excess = coil - max(aim, COLDEST_COIL)
        faster = GAIN * air.airflow / 300 * (excess - self._excess + excess * PERIOD / RESET_TIME)
        self._excess = excess
        icing = clamp(COLDEST_COIL - 1.0 - coil, -0.5, 3.0)
        self.least_airflow = (
            max(self.least_airflow, air.airflow * (icing > 0)) + UNICING_GAIN * icing
        )
        # The cabin comes first, until the battery nears its limit.
        spare = max(ramp(excess, 6.0, 2.0), ramp(sensed.battery_temperature, *URGENT_BATTERY))
        return Circuit(
            self._limited(sensed, sensed.compressor_speed + faster),
            reheat=self._reheat if mode is Mode.DRYING else 0.0,
            chiller_opening=battery_is_hot * BATTERY_SHARE * spare,
        )

    def _limited(self, sensed: Sensed, speed: float) -> float:
        """Slow down short of the protection's trips."""
        headroom = min(
            HIGHEST_PRESSURE - sensed.discharge_pressure,
            (HOTTEST_GAS - sensed.discharge_temperature) / KELVIN_PER_MPA,
        )
        expected = headroom - FORESIGHT * max(self._headroom - headroom, 0.0)
        self._headroom = headroom
        speed = min(speed, sensed.compressor_speed + PRESSURE_GAIN * expected)
        return clamp(speed, self.speeds.min, self.speeds.max)
