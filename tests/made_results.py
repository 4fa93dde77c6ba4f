"""Results made by hand, for the tests of what shows and checks them."""

from fractions import Fraction

import numpy as np

from cosim.plan import Gate, Job, Metric, Panel, Scenario, Steps, Tracking
from cosim.result import Result, Run
from cosim.trace import Event, Trace

UNITS = {
    "time": "s",
    "setpoint": "degC",
    "temperature": "degC",
    "speed": "rpm",
    "high_pressure": "MPa",
    "low_pressure": "MPa",
}
STEP = Event(300.0, 300.0, "setpoint", 45.0)
METRICS = {
    "settling_time": Metric("s", len, "lower", tracking=Tracking("temperature", "setpoint", 0.5)),
    "mean_cop": Metric("1", len, "higher"),
    "energy": Metric("kWh", len, "lower"),
    "comfort": Metric("%", None, "higher"),
}
PANELS = (
    Panel("Temperature", ("temperature",), settling="settling_time"),
    Panel("Speed", ("speed",)),
    Panel("Pressures", ("high_pressure", "low_pressure"), limits=(10.0,)),
)


def made_trace(lag=30.0, rows=601, duration=600.0, partial=False):
    """A first-order answer to a setpoint of 40 degC, and of 45 degC from 300 s on."""
    time = np.linspace(0, duration, rows)
    rise = 1 - np.exp(-time / lag)
    temperature = 20 + 20 * rise + 5 * (1 - np.exp(-np.maximum(time - 300, 0) / lag))
    columns = {
        "time": time,
        "setpoint": np.where(time < 300, 40.0, 45.0),
        "temperature": temperature,
        "speed": 3000 + 100 * np.round(30 * np.exp(-(time // 10 * 10) / lag)),
        "high_pressure": 4 + temperature / 10,
        "low_pressure": 4 + rise,
    }
    return Trace(columns, UNITS, (STEP,), frozenset({"setpoint", "speed"}), partial)


def made_run(controller, lag=30.0, case=None, **changes):
    first, second = round(lag * np.log(40)), round(lag * np.log(10))
    fields = {
        "metrics": {"settling_time": float(second), "mean_cop": 3 + lag / 100, "energy": lag / 70},
        "settling": {"settling_time": {0.0: float(first), 300.0: float(second)}},
        "trace": None if case else made_trace(lag),
    }
    return Run(controller, case or {}, **fields | changes)


def made_result(*runs, **changes):
    runs = runs or (made_run("slow", 50.0), made_run("quick", 20.0))
    inputs = (Steps("setpoint", 40.0, (STEP,)),)
    times = (Fraction(600), Fraction(0), Fraction(1))
    fields = {
        "name": "steps",
        "description": "Two steps of the setpoint",
        "jobs": tuple(
            Job(run.controller, run.case, *times, 1, None, UNITS, inputs=inputs) for run in runs
        ),
        "metrics": METRICS,
        "panels": PANELS,
        "expectations": (),
        "gate": Gate(),
        "provenance": {"seed": 1, "scenario": "a1", "fmus": {"rig": "b2"}},
        "swept": tuple(runs[0].case),
    }
    return Result(Scenario(**fields | changes), runs)
