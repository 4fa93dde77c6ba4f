"""Scenarios and comparisons for the tests of `Simulation`."""

from fractions import Fraction

import numpy as np
from specimens import specimen

import cosim

LIMITS = {"min": -2, "max": 6, "rate": 10, "first_rate": 30}
SAVES = {"canGetAndSetFMUstate": "true", "canGetAndSetFMUState": "true"}


class Noisy(cosim.Controller):
    """It has a state, a record, and draws from the global generator."""

    period = 0.5
    reads = {"y": "1", "wanted": "1"}
    writes = {"u": "1"}
    records = ("integral",)

    def __init__(self, period=0.5):
        self.period, self.integral = period, 0.0

    def step(self, time, y, wanted):
        self.integral += 0.2 * (wanted - y)
        return (4 * (wanted - y) + self.integral + np.random.normal(0, 0.5),)  # noqa: NPY002


def simulation(scenario=None, **keys):
    return cosim.Simulation(scenario or integrator(), in_process=True, **keys)


def integrator(**keys):
    plant = {"use": specimen("integrator"), "actuators": {"u": LIMITS}}
    return {"plant": plant, "duration": 10, "inputs": {"u": 1}} | keys


def drawn(draw, folder=None, **specimens):
    """A scenario with a seeded mix of all that has a state, for the controller `Noisy`."""
    periods = [Fraction(text) for text in ("1/3", "1/2", "7/10", "1", "2")]
    first = {"use": specimen("integrator", **specimens), "actuators": {"u": LIMITS}}
    second = {"use": specimen("lag", names={"u": "sum", "y": "z"}, **specimens)}
    load = {0: 0, 2.5: {"ramp_to": 2, "over": 3}}
    if folder and draw.random() < 0.5:
        (folder / "load.csv").write_text("time,load\n0,0\n1.25,1\n3,4\n6.1,2\n20,0\n")
        load = {"csv": str(folder / "load.csv"), "between": draw.choice(["hold", "linear"])}
    return {
        "plant": {"first": first | {"step": draw.choice([None, None, *periods])}, "second": second},
        "controllers": {"use": Noisy, "options": {"period": float(draw.choice(periods))}},
        "duration": Fraction(33, 4),
        "coupling": "held",  # a run may be repeated more finely, and a simulation cannot
        "warm_up": draw.choice([0, 2, 2.5]),
        "sample_period": draw.choice([*periods, 3]),
        "inputs": {"wanted": {0: 1, draw.randint(1, 69) / 10: 3}, "load": load},
        "signals": {"sum": "y + load + 0.1 * u"},
        "sensors": {"y": {"noise": 0.1, "lag": 0.3}, "wanted": {"period": 0.5, "delay": 0.25}},
        "metrics": {
            "area": {"integral": "z"},
            "late": {"mean": "sum", "from": -2},
            "settling": {"settling_time": "y", "setpoint": "wanted", "band": 1},
        },
    }


def run_of(scenario, **keys):
    (only,) = cosim.run(scenario, in_process=True, **keys).runs
    assert only.error is None, only.error
    return only


def assert_same(found, expected, *, but=()):
    """Bit for bit."""
    assert found.error is None, found.error
    assert list(found.trace.columns) == list(expected.trace.columns)
    for name in expected.trace.columns:
        np.testing.assert_array_equal(found.trace[name], expected.trace[name], err_msg=name)
    for name in {"metrics", "settling", "swings", "notes", "firings"} - set(but):
        assert getattr(found, name) == getattr(expected, name), name
    for name in ("events", "held", "partial", "ends_on_step"):
        assert getattr(found.trace, name) == getattr(expected.trace, name), name
    np.testing.assert_equal(found.between_rows, expected.between_rows)
