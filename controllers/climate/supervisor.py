"""The supervisor: the cabin asks for air, a mode is chosen, and that mode's loop makes the air."""

import math
from pathlib import Path
from typing import Annotated

from cosim import Context, Controller

from .air import AirControl
from .coolant import CoolantControl
from .cooling import Cooling
from .heating import INNER, Booster, HeatPump, inner_controller
from .modes import Mode, ModeChoice
from .signals import PERIOD, Air, Circuit, Coolant, Sensed, clamp, units_of

BOOSTER_ALONE = "booster"
FAN_VELOCITY, RAM_VELOCITY = 3.1, 0.033  # m/s at the outdoor coil: at full speed, for each km/h


class Climate(Controller):
    """Keeps the cabin comfortable, the windshield clear and the battery cool, on little energy.

    Args:
        heating: What runs the heating mode: `rule`, `fnn`, `bfnn`, `pi` or `mpc`. With `booster`
            the car has no heat pump, and heats by resistance alone.
        weights: For `fnn`, `bfnn` or `mpc`, in place of the shipped ones.
        pi: Options of `pi`, as plain numbers.
        gain: Kelvin of supply air for each kelvin that the cabin is too cold.
        reset_time: In which the integral repeats that.
        hottest_supply: The highest setpoint of the supply air.
        least_airflow: Of the blower at its quietest.
        booster_slack: How far the heat pump may fall short before the booster helps.
        fog_margin: The windshield's margin above the dew point at which all air is fresh.
        recirculation: The largest share of air from the cabin.
        frost_gap: How far below the ambient the outdoor coil runs before it is defrosted.
        heat_recovery: Whether the heat pump draws on the drive's waste heat.
        battery_warming: Whether that heat first warms a cold battery.
    """

    period = PERIOD
    reads = units_of(Sensed)
    writes = units_of(Air) | units_of(Circuit) | units_of(Coolant)
    writes |= {"mode": "1", "fan_speed": "1", "booster": "1"}
    records = ("climate_mode",)

    def __init__(
        self,
        heating: str = "pi",
        weights: Path | None = None,
        pi: dict[str, float] | None = None,
        gain: float = 2.5,
        reset_time: Annotated[float, "s"] = 400.0,
        hottest_supply: Annotated[float, "degC"] = 50.0,
        least_airflow: Annotated[float, "m3/h"] = 180.0,
        booster_slack: Annotated[float, "delta_K"] = 8.0,
        fog_margin: Annotated[float, "delta_K"] = 1.5,
        recirculation: float = 0.85,
        frost_gap: Annotated[float, "delta_K"] = 10.0,
        heat_recovery: bool = True,
        battery_warming: bool = True,
    ) -> None:
        if heating not in (*INNER, BOOSTER_ALONE):
            raise ValueError(
                f"heating is {heating!r}; choose {', '.join(INNER)} or {BOOSTER_ALONE}"
            )
        if weights and heating not in ("fnn", "bfnn", "mpc"):
            raise ValueError(f"{heating} has no weights; remove them, or choose fnn, bfnn or mpc")
        if pi and heating != "pi":
            raise ValueError(f"heating is {heating}, so the option pi has no effect; remove it")
        if min(gain, reset_time, least_airflow, frost_gap) <= 0:
            raise ValueError("gain, reset_time, least_airflow and frost_gap must be above zero")
        if not 0 <= recirculation <= 1:
            raise ValueError(f"recirculation is {recirculation}; give a share from 0 to 1")
        options = {**(pi or {}), **({"weights": weights} if weights else {})}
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

        coolant = self.coolant.step(mode, sensed, self.modes.battery_is_hot)
        fan, face_velocity = _fan(sensed)
        if mode is Mode.RESTING:
            circuit = Circuit()
        elif self.heat_pump:
            circuit = self.heat_pump.step(
                time, sensed, air, face_velocity, coolant.heat_recovery > 0
            )
        else:
            circuit = self.cooling.step(mode, sensed, air, self.modes.battery_is_hot)
        booster = self.booster.step(sensed, air, self._slack(mode, circuit))
        return *air, *circuit, *coolant, max(mode, Mode.HEATING), fan, booster

    def _change_to(self, mode: Mode) -> None:
        """Each mode's loop starts afresh, but cooling and drying share theirs."""
        if not {mode, self.climate_mode} <= {Mode.COOLING, Mode.DRYING}:
            self.cooling = Cooling(self.context.limits["compressor_speed"])
        self.climate_mode = mode
        self.heat_pump = None
        if self.inner and mode is Mode.HEATING:
            self.heat_pump = HeatPump(self.inner, self.context)

    def _slack(self, mode: Mode, circuit: Circuit) -> float:
        """The booster heats alone where no heat pump can, and else only helps."""
        if mode is Mode.HEATING:
            return self.booster_slack
        resistive = self.inner is None and mode in (Mode.RESTING, Mode.CHILLING)
        return 0.0 if resistive or mode is Mode.DEFROST or circuit.reheat >= 1 else math.inf


def _fan(sensed: Sensed) -> tuple[float, float]:
    """The fan's speed, which adds what driving does not give, and the air's speed at the coil."""
    wanted = (
        FAN_VELOCITY * clamp(0.3 + sensed.compressor_speed / 8000) * (sensed.compressor_speed > 0)
    )
    ram = RAM_VELOCITY * sensed.vehicle_speed
    return math.sqrt(max(wanted**2 - ram**2, 0.0)) / FAN_VELOCITY, max(wanted, ram)
