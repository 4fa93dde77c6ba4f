"""The supervisor: the cabin asks for air, a mode is chosen, and that mode's loop makes the air."""

import math
from pathlib import Path
from typing import Annotated

from cosim import Context, Controller

from .air import AirControl
from .coolant import CoolantControl
from .cooling import Cooling, pressure_setpoint
from .heating import INNER, Booster, HeatPump, inner_controller
from .modes import Mode, ModeChoice
from .signals import PERIOD, Air, Circuit, Coolant, Sensed, Settings, clamp, units_of

BOOSTER_ALONE = "booster"
REHEAT_SLACK = 1.0  # K, which keeps the free reheat fully in use beside the booster
LEAST_FAN, FULL_FAN_SPEED = 0.3, 5600.0  # 1, rpm of the compressor
FAN_VELOCITY, RAM_VELOCITY = 3.1, 0.033  # m/s at the outdoor coil: at full speed, for each km/h


class Climate(Controller):
    """Keeps the cabin comfortable, the windshield clear and the battery cool, on little energy.

    Args:
        heating: What runs the heating mode: `rule`, `fnn`, `bfnn`, `pi` or `mpc`. With `booster`
            the car has no heat pump, and heats by resistance alone.
        weights: For `fnn`, `bfnn` or `mpc`, in place of the shipped ones.
        gain: Kelvin of supply air for each kelvin that the cabin is too cold.
        reset_time: In which the integral repeats that.
        hottest_supply: The highest setpoint of the supply air.
        least_airflow: Of the blower at its quietest.
        booster_slack: How far the heat pump may fall short before the booster helps, while its
            compressor has speed to spare.
        fog_margin: The windshield's margin above the dew point at which all air is fresh.
        recirculation: The largest share of air from the cabin.
        frost_gap: How far below the ambient the outdoor coil runs before it is defrosted.
        heat_recovery: Whether the heat pump draws on the drive's waste heat.
        battery_warming: Whether that heat first warms a cold battery.
        pi_gain, pi_reset_time: Of `pi`. With the rig's it hunts, as the car's ducts delay the air.
        pi_pressure: Of `pi`. Recirculated air is warmer than the rig's, which takes more pressure.
    """

    period = PERIOD
    reads = units_of(Sensed)
    writes = units_of(Air) | units_of(Circuit) | units_of(Settings) | units_of(Coolant)
    records = ("climate_mode",)

    def __init__(
        self,
        heating: str = "pi",
        weights: Path | None = None,
        gain: float = 5.0,
        reset_time: Annotated[float, "s"] = 400.0,
        hottest_supply: Annotated[float, "degC"] = 57.0,
        least_airflow: Annotated[float, "m3/h"] = 165.0,
        booster_slack: Annotated[float, "delta_K"] = 25.0,
        fog_margin: Annotated[float, "delta_K"] = 1.5,
        recirculation: float = 0.9,
        frost_gap: Annotated[float, "delta_K"] = 10.0,
        heat_recovery: bool = True,
        battery_warming: bool = True,
        pi_gain: Annotated[float, "rpm/K"] = 150.0,
        pi_reset_time: Annotated[float, "s"] = 25.0,
        pi_pressure: Annotated[float, "MPa"] = 9.0,
    ) -> None:
        if heating not in (*INNER, BOOSTER_ALONE):
            raise ValueError(
                f"heating is {heating!r}; choose {', '.join(INNER)} or {BOOSTER_ALONE}"
            )
        if weights and heating not in ("fnn", "bfnn", "mpc"):
            raise ValueError(f"{heating} has no weights; remove them, or choose fnn, bfnn or mpc")
        if min(gain, reset_time, least_airflow, frost_gap) <= 0:
            raise ValueError("gain, reset_time, least_airflow and frost_gap must be above zero")
        if not 0 <= recirculation <= 1:
            raise ValueError(f"recirculation is {recirculation}; give a share from 0 to 1")
        options: dict[str, object] = {"weights": weights} if weights else {}
        if heating == "pi":
            options = {"gain": pi_gain, "reset_time": pi_reset_time, "pressure": pi_pressure}
        self.inner = None if heating == BOOSTER_ALONE else inner_controller(heating, options)
        self.booster_slack = booster_slack
        self.coolant = CoolantControl(heat_recovery, battery_warming)
        self.air = AirControl(
            gain, reset_time, hottest_supply, least_airflow, fog_margin, recirculation
        )
        self.modes = ModeChoice(self.inner is not None, frost_gap)
        self.booster = Booster()
        self.climate_mode = Mode.RESTING

    def start(self, context: Context) -> None:
        """Learn the actuators' limits."""
        self.context = context
        self._change_to(Mode.RESTING)

    def step(self, time: float, *measured: float) -> tuple[float, ...]:
        """All commands for the next period."""
        sensed = Sensed(*measured)
        air = self.air.step(sensed, self.cooling.least_airflow)
        mode = self.modes.step(time, sensed, air.heat_needed(sensed), self.air.is_flushing)
        if mode is not self.climate_mode:
            self._change_to(mode)
            if mode is Mode.DEFROST:
                self.booster.take_over(air.heat_needed(sensed))

        coolant = self.coolant.step(mode, sensed, self.modes.battery_is_hot)
        fan, face_velocity = _fan(sensed)
        if mode is Mode.RESTING:
            circuit = Circuit()
        elif self.heat_pump:
            circuit = self.heat_pump.step(time, sensed, air, face_velocity, coolant)
        else:
            circuit = self.cooling.step(mode, sensed, air, self.modes.battery_is_hot)
        booster = self.booster.step(sensed, air, self._slack(mode, sensed, circuit))
        settings = Settings(max(mode, Mode.HEATING), pressure_setpoint(sensed), fan, booster)
        return *air, *circuit, *settings, *coolant

    def _change_to(self, mode: Mode) -> None:
        """Each mode's loop starts afresh, but cooling and drying share theirs."""
        if not (mode.cools and self.climate_mode.cools):
            self.cooling = Cooling(self.context.limits["compressor_speed"])
        self.climate_mode = mode
        self.heat_pump = None
        if self.inner and mode is Mode.HEATING:
            self.heat_pump = HeatPump(self.inner, self.context)

    def _slack(self, mode: Mode, sensed: Sensed, circuit: Circuit) -> float:
        """How far the supply air may fall short before the booster heats."""
        if self.heat_pump:
            return self.booster_slack * self.heat_pump.promise
        if mode.cools:
            return REHEAT_SLACK if circuit.reheat > 0.9 else math.inf
        if not self.modes.needs_heat:
            return math.inf
        can_wait = mode is not Mode.DEFROST and sensed.fog_margin > self.air.fog_margin
        return self.booster_slack if can_wait and self.modes.can_pump_heat(sensed) else 0.0


def _fan(sensed: Sensed) -> tuple[float, float]:
    """The fan's speed, which adds what driving does not give, and the air's speed at the coil."""
    load = sensed.compressor_speed / FULL_FAN_SPEED
    wanted = FAN_VELOCITY * clamp(LEAST_FAN + (1 - LEAST_FAN) * load) if load > 0 else 0.0
    ram = RAM_VELOCITY * sensed.vehicle_speed
    return math.sqrt(max(wanted**2 - ram**2, 0.0)) / FAN_VELOCITY, max(wanted, ram)
