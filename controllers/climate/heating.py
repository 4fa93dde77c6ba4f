"""The heating mode, which one of the heat pump's controllers runs, and the resistive booster."""

import importlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cosim import Context, Controller

from ..signals import ACTUATORS
from .signals import PERIOD, Air, Circuit, Coolant, Sensed, clamp, ramp

# By name, since `mpc` takes longer to import than a drive takes to run.
INNER = {
    "rule": "rule.Rule",
    "fnn": "assisted.Fnn",
    "bfnn": "assisted.Bfnn",
    "pi": "pi.Pi",
    "mpc": "mpc.Mpc",
}
STEPS_PER_FOLD = 65.0  # that multiply EEV2's area by e
RECOVERY_STEPS = 92.0  # at which EEV2 passes as much as the chiller's open valve
MOST_RECOVERY, RECOVERY_RATE = 0.6, 0.04  # shares of the refrigerant, and that in one period
LOW_SUCTION = 1.25  # MPa
STARVED_STEPS, STARVED_SPEED = 40.0, 2000.0  # steps and rpm in one period, for each MPa below it
FLAT_OUT, PROMISE_TIME = 0.95, 300.0  # of the top speed; s in which the promise fades or returns
BOOSTER_RATING, BOOSTER_GAIN, BOOSTER_RESET = 5500.0, 200.0, 40.0  # W, W/K, s


def inner_controller(name: str, options: Mapping[str, object]) -> Controller:
    """A new controller of the heat pump."""
    module, _, kind = INNER[name].partition(".")
    make = getattr(importlib.import_module(f"..{module}", __package__), kind)
    controller: Controller = make(**options)
    return controller


class HeatPump:
    """Shows the inner controller the rig that it knows: one evaporator, and no other mode.

    Waste heat takes a share of the refrigerant through the chiller. EEV2 closes by as much, and
    the inner controller sees the two valves as one.
    """

    def __init__(self, inner: Controller, context: Context) -> None:
        self.inner = inner
        self._narrowest = context.limits["eev2_opening"].min
        self._widest = context.limits["eev2_opening"].max
        self._slowest = context.limits["compressor_speed"].min
        self._flat_out = FLAT_OUT * context.limits["compressor_speed"].max
        self._recovery = 0.0
        self.promise = 1.0
        """Of more heat to come, from 0 to 1. It fades while the compressor runs flat out."""
        inner.start(replace(context, limits={name: context.limits[name] for name in ACTUATORS}))

    def step(
        self, time: float, sensed: Sensed, air: Air, face_velocity: float, coolant: Coolant
    ) -> Circuit:
        """The next commands."""
        way = -1 if sensed.compressor_speed > self._flat_out else 1
        self.promise = clamp(self.promise + way * PERIOD / PROMISE_TIME)
        known = sensed._asdict() | {
            "supply_setpoint": air.supply_setpoint,
            "delivered_airflow": air.airflow,
            "inlet_temperature": sensed.inlet_temperature(air.recirculation),
            "face_velocity": face_velocity,
            "compressor_speed": max(sensed.compressor_speed, self._slowest),
            "eev2_opening": sensed.eev2_opening - STEPS_PER_FOLD * math.log(1 - self._recovery),
        }
        speed, eev1, both = self.inner.step(time, *(known[name] for name in self.inner.reads))
        # None of them watches the suction, which falls if the load jumps while EEV2 is narrow.
        starved = max(LOW_SUCTION - sensed.suction_pressure, 0.0)
        speed = max(speed - STARVED_SPEED * starved, self._slowest)
        both = min(both + STARVED_STEPS * starved, self._widest)
        share = self._recovered_share(sensed, both, coolant)
        chiller = share * math.exp((both - RECOVERY_STEPS) / STEPS_PER_FOLD)
        eev2 = max(both + STEPS_PER_FOLD * math.log(1 - share), self._narrowest)
        return Circuit(speed, eev1, eev2, chiller_opening=chiller)

    def _recovered_share(self, sensed: Sensed, both: float, coolant: Coolant) -> float:
        """It follows how much warmer than the air outside the loop at the chiller is."""
        warmer = sensed.coolant_temperature - sensed.ambient_temperature
        wanted = (
            max(coolant.heat_recovery, coolant.battery_cooling)
            * MOST_RECOVERY
            * ramp(warmer, 0.0, 8.0)
        )
        room = 1 - math.exp((self._narrowest - both) / STEPS_PER_FOLD)
        step = clamp(wanted - self._recovery, -RECOVERY_RATE, RECOVERY_RATE)
        self._recovery = min(self._recovery + step, room)
        return self._recovery


@dataclass
class Booster:
    """A PI loop that holds the supply air no more than `slack` below its setpoint."""

    _integral: float = 0.0

    def take_over(self, heat: float) -> None:
        """Give so many watts at once, as the heat pump stops giving them."""
        self._integral = clamp(heat / BOOSTER_RATING)

    def step(self, sensed: Sensed, air: Air, slack: float) -> float:
        """The share of the heater's power."""
        shortfall = air.supply_setpoint - slack - sensed.supply_temperature
        push = BOOSTER_GAIN * shortfall / BOOSTER_RATING
        share = clamp(push + self._integral)
        self._integral += (share - self._integral) * PERIOD / BOOSTER_RESET  # so it cannot wind up
        return share
