"""The outer loop: it turns the cabin's setpoint into one for the supplied air."""

from typing import Annotated

from cosim import Controller


class CabinThermostat(Controller):
    """A PI controller of the cabin's temperature, with feedforward from the weather.

    It is several times slower than a supply-temperature loop, so any of those can sit inside it.

    Args:
        gain: Kelvin of supply for each kelvin that the cabin is too cold.
        reset_time: Seconds in which the integral repeats the proportional action.
        weather_gain: Kelvin of supply for each kelvin that the ambient is below the setpoint.
        coldest: The lowest supply setpoint, in °C.
        hottest: The highest supply setpoint, in °C. The default suits the CO₂ heat pump.
    """

    period = 10.0
    reads = {"cabin_temperature": "degC", "cabin_setpoint": "degC", "ambient_temperature": "degC"}
    writes = {"supply_setpoint": "degC"}

    def __init__(
        self,
        gain: float = 1.5,
        reset_time: Annotated[float, "s"] = 300.0,
        weather_gain: float = 0.45,
        coldest: Annotated[float, "degC"] = 5.0,
        hottest: Annotated[float, "degC"] = 48.0,
    ) -> None:
        if gain <= 0 or reset_time <= 0:
            raise ValueError(f"gain is {gain} and reset_time {reset_time}; both must be above zero")
        if coldest > hottest:
            raise ValueError(f"coldest ({coldest}) is above hottest ({hottest}); swap them")
        self.gain = gain
        self.reset_time = reset_time
        self.weather_gain = weather_gain
        self.coldest = coldest
        self.hottest = hottest
        self._integral = 0.0

    def step(self, time: float, cabin: float, setpoint: float, ambient: float) -> tuple[float]:
        """The next supply setpoint."""
        push = self.gain * (setpoint - cabin)
        wanted = setpoint + self.weather_gain * (setpoint - ambient) + push + self._integral
        supply = min(max(wanted, self.coldest), self.hottest)
        # At a limit the integral may only move back from it, so that a long warm-up cannot wind it.
        if (wanted - supply) * push <= 0:
            self._integral += push * self.period / self.reset_time
        return (supply,)
