"""The problems. None of them, and none of the seeds, was in view when the search was set up."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import cosim
from benchmarks.fixtures import specimen


class Problem(NamedTuple):
    """A scenario, what is varied in it, and the metric that counts."""

    scenario: dict[str, Any]
    vary: Mapping[str, str]
    metric: str


class Pid(cosim.Controller):
    """With a filtered derivative of the measurement, and a limited output."""

    period = 0.1
    reads = {"setpoint": "1", "y": "1"}
    writes = {"u": "1"}

    def __init__(
        self,
        gain: float = 0.2,
        reset_time: Annotated[float, "s"] = 40.0,
        rate_time: Annotated[float, "s"] = 0.05,
        filter_time: Annotated[float, "s"] = 0.3,
        weight: float = 1.0,
    ) -> None:
        self.gain, self.reset_time, self.rate_time = gain, reset_time, rate_time
        self.share, self.weight = self.period / (self.period + filter_time), weight
        self.integral, self.filtered = 0.0, 0.0

    def step(self, time: float, setpoint: float, y: float) -> tuple[float]:
        """The next command."""
        rise = self.share * (y - self.filtered)
        self.filtered += rise
        self.integral += (setpoint - y) * self.period / self.reset_time
        error = self.weight * setpoint - y
        wanted = self.gain * (error + self.integral - self.rate_time * rise / self.period)
        return (min(max(wanted, -4.0), 4.0),)


def _lags(*time_constants: float) -> dict[str, Any]:
    """In a row, from u to y."""
    names = ["u", *(f"x{n}" for n in range(1, len(time_constants))), "y"]
    return {
        f"lag{n}": {
            "use": str(specimen("lag", units={"u": "1", "y": "1"})),
            "rename": {"u": names[n], "y": names[n + 1]},
            "parameters": {"time_constant": seconds},
        }
        for n, seconds in enumerate(time_constants)
    }


def _options(controller: str, **ranges: str) -> dict[str, str]:
    return {f"controllers.{controller}.options.{name}": span for name, span in ranges.items()}


def tunings() -> dict[str, Problem]:
    """Each starts from poor gains."""
    poor = {"gain": 60, "reset_time": 80, "pressure": 6.2, "pressure_gain": 5}
    heat_pump = {
        "extends": "setpoint_step",
        "controllers": [{"use": "pi", "options": poor}],
        "warm_up": "10 min",
        "duration": "10 min",
        "inputs": {"supply_setpoint": {"0 s": 35, "1 min": 42}},
        "expect": {"pi": {"overshoot": {"max": "0.5 K"}}},
    }
    tracking = {"setpoint": "setpoint", "band": 0.02}
    loop = {
        "controllers": [Pid],
        "coupling": "held",  # which keeps a run cheap
        "duration": 60,
        "sample_period": 0.1,
        "inputs": {"setpoint": {0: 0, 1: 1}},
    }
    two_plants = loop | {
        "plant": _lags(4.0, 1.5, 0.6),
        "metrics": {"settling_time": {"settling_time": "y", **tracking}},
        "sweep": {"parameters.lag0.gain": [0.8, 1.4]},
    }
    noisy = loop | {
        "plant": _lags(6.0, 2.0),
        "sensors": {"y": {"noise": 0.005, "delay": "0.7 s"}},
        "metrics": {
            "error": {"mean_abs_error": "y", "setpoint": "setpoint"},
            "travel": {"travel": "u"},
        },
        "expect": {"*": {"travel": {"max": 25}}},
        "requirements": {"overshoot": {"never": "y > 1.05"}},
    }
    pid = {"gain": "0.1..20", "reset_time": "0.5..50", "rate_time": "0.02..5"}
    gains = _options(
        "pi", gain="50..800", reset_time="4..100", pressure="6..9", pressure_gain="0.3..6"
    )
    return {
        "Heat pump, `pi`, setpoint step": Problem(heat_pump, gains, "settling_time"),
        "PID on two plants": Problem(two_plants, _options("Pid", **pid), "settling_time"),
        "PID with noise and delay": Problem(
            noisy, _options("Pid", **pid, filter_time="0.05..3", weight="0..1"), "error"
        ),
    }


def _steps(signal: str, values: str, times: Mapping[int, str]) -> dict[str, str]:
    found = {f"inputs.{signal}.{time}": values for time in times}
    return found | {f"inputs.{signal}.{time}.time": span for time, span in times.items()}


def falsifications() -> dict[str, Problem]:
    """In each, the `metric` is a signal whose peak is to pass a bound."""
    heat_pump = {
        "extends": "cold_start_-20",
        "controllers": ["rule"],
        "duration": "10 min",
        "inputs": {"airflow": {0: 400, 300: 400}},
    }
    weather = {
        "inputs.ambient_temperature": "-20..0",
        "inputs.supply_setpoint": "35..45",
        "inputs.airflow.0": "300..550",
        **_steps("airflow", "300..550", {300: "60..500"}),
    }
    spring = {
        "plant": str(specimen("oscillator")),
        "duration": 30,
        "sample_period": 0.1,
        "inputs": {"u": {0: 0, 4: 0, 12: 0, 20: 0}},
    }
    pushes = _steps("u", "-1..1", {4: "0.5..8", 12: "8.5..16", 20: "16.5..24"})
    windup = {
        "plant": _lags(5.0, 1.0),
        "coupling": "held",
        "controllers": [{"use": Pid, "options": {"gain": 4, "reset_time": 3, "rate_time": 0.5}}],
        "duration": 40,
        "sample_period": 0.1,
        "inputs": {"setpoint": {0: 0, 5: 1, 20: 1}},
    }
    demands = _steps("setpoint", "-2..2", {5: "1..15", 20: "15.5..30"}) | {
        "parameters.lag0.gain": "0.6..1.6",
        "parameters.lag1.time_constant": "0.5..1.5",
    }
    return {
        "Heat pump, `rule`, pressure": Problem(heat_pump, weather, "discharge_pressure"),
        "Mass on a spring, three pushes": Problem(spring, pushes, "position"),
        "PID that winds up": Problem(windup, demands, "y"),
    }
