"""The reversible circuit's safety protection, which acts after every controller."""

from .protection import Protection
from .signals import Command

# Cooling at 40 °C needs more pressure than the heating controllers are ever allowed.
MORE_PRESSURE = 2.5  # MPa, to trip at 12
MORE_TEMPERATURE = 12.0  # K, to trip at 145 °C


class CircuitProtection(Protection):
    """The heat pump's protection in heating, and the same with higher trips in the other modes."""

    reads = {**Protection.reads, "mode": "1"}

    def step(
        self, time: float, pressure: float | None, temperature: float | None, *others: float
    ) -> Command:
        """Pass the commands on, or override them."""
        speed, eev1, eev2, mode = others
        if mode >= 0.5:
            pressure = None if pressure is None else pressure - MORE_PRESSURE
            temperature = None if temperature is None else temperature - MORE_TEMPERATURE
        return super().step(time, pressure, temperature, speed, eev1, eev2)
