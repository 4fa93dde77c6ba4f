"""A value that is given after a sweep, by --set or by an extension, is never overwritten by it."""

import json

import pytest
from specimens import specimen

import cosim

LAW = """
import cosim

class Scale(cosim.Controller):
    period, reads, writes = 1, {"sp": ""}, {"u": ""}

    def __init__(self, k=1.0, unused=0.0):
        self.k = k

    def step(self, time, sp):
        return (self.k * sp,)
"""
K = "controllers.Scale.options.k"


def law(**options):
    return [{"use": "law.py:Scale", "options": options}]


@pytest.fixture
def results(tmp_path):
    """The y of each run, which is k times sp."""
    (tmp_path / "law.py").write_text(LAW)

    def run(sweep, child=(), values=None):
        base = {"plant": str(specimen("gain")), "duration": 2, "controllers": law(k=1)}
        base |= {"inputs": {"sp": 1}, "metrics": {"y": {"final": "y"}}, "sweep": sweep}
        (tmp_path / "base.yaml").write_text(json.dumps(base))
        (tmp_path / "child.yaml").write_text(json.dumps({"extends": "base.yaml", **dict(child)}))
        result = cosim.run(tmp_path / "child.yaml", overrides=values, in_process=True)
        return [one.metrics["y"] for one in result.runs]

    return run


@pytest.mark.parametrize(
    "child, values, expected",
    [
        ({}, {}, [20, 30, 200, 300]),
        ({"inputs": {"sp": 1}}, {}, [2, 3]),
        ({"controllers": law(k=5)}, {}, [50, 500]),
        ({"controllers": law(k=1, unused=7)}, {}, [20, 30, 200, 300]),  # it only restates k
        ({"inputs": {"sp": 1}, "sweep": {"inputs.sp": [7, 8]}}, {}, [7, 8]),
        ({}, {"inputs": {"sp": 1}}, [2, 3]),
        ({}, {"controllers.Scale.options": {"k": 1}}, [10, 100]),
        ({}, {"controllers.Scale.options": {"unused": 1}}, [20, 30, 200, 300]),
        ({}, {"controllers.0.options.k": 5}, [50, 500]),
    ],
)
def test_it_ends_the_sweep_of_its_path(results, child, values, expected):
    assert results({"inputs.sp": [10, 100], K: [2, 3]}, child, values) == expected


def test_and_of_that_path_in_cases(results):
    cases = [{"inputs.sp": 10, K: 2}, {"inputs.sp": 100, K: 3}]
    assert results({"cases": cases}, {"inputs": {"sp": 1}}) == [2, 3]


@pytest.mark.parametrize(
    "sweep, child, values",
    [
        ({"inputs.sp": [{"0 s": 1}, {"0 s": 2}]}, {}, {"inputs.sp.0 s": 3}),
        ({"inputs": [{"sp": 1}, {"sp": 2}]}, {"inputs": {"sp": 3}}, {}),
    ],
)
def test_a_part_of_a_swept_value_is_refused(results, sweep, child, values):
    with pytest.raises(cosim.InputError, match=f"sweep of {min(sweep)} would replace this"):
        results(sweep, child, values)
