"""Kernels that take many beats at once give what going from instant to instant gives."""

import itertools
import math

import pytest
from driving import assert_same, integrator, run_of, simulation
from running import controller
from specimens import specimen

import cosim
from cosim.engine import instants

RAMP = {0: 1, 2: {"ramp_to": 5, "over": 70}, 91: -1}


def law(time, y, wanted):
    return (0.1 * (wanted - y) + math.sin(time),)


def scenario_with(sample_period, **more):
    more = {"metrics": {"area": {"integral": "y"}}, "inputs": {"wanted": RAMP}} | more
    more |= {"plant": specimen("integrator"), "signals": {"gap": "wanted - y + u"}}
    return integrator(duration=203, step=1, sample_period=sample_period, **more)


@pytest.mark.parametrize(
    ("period", "sample_period", "warm_up"), list(itertools.product([1, 5], [1, 5, 15], [0, 43]))
)
def test_bars_are_single_instants(period, sample_period, warm_up, monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", 600)
    own = controller(law, period, {"y": "1", "wanted": "1"}, name="own")
    scenario = scenario_with(sample_period, warm_up=warm_up, controllers=own)
    quick = run_of(scenario)
    monkeypatch.setattr("cosim.engine.scheduler.Scheduler._run_bars", lambda *_: None)
    assert_same(quick, run_of(scenario))


@pytest.mark.parametrize("sample_period", [1, 2, 5, 20])
def test_a_caller_slower_than_the_beat_is_a_controller(sample_period):
    scenario, reads = scenario_with(sample_period), ["time", "y", "wanted"]
    with simulation(scenario, writes=["u"], period=5) as live:
        step, values = live.stepper(reads), live.reader(reads)()
        while not live.ended:
            values = step(law(*values))
        found = live.finish()
    same = controller(law, 5, {"y": "1", "wanted": "1"}, name="caller")
    assert_same(found, run_of(scenario | {"controllers": same}))


@pytest.mark.parametrize("time", [15, 17])
def test_a_nan_within_a_stride_fails_that_step(time):
    def once(now):
        return (math.nan if now == time else 1.0,)

    passing = controller(once, 1, {}, {"spare": "1"}, "passing")
    scenario = scenario_with(1, inputs={"wanted": 1, "u": 1})
    with simulation(scenario, controller=passing) as live:
        for _ in range(3):
            live.advance(5)
        with pytest.raises(cosim.SimulationError, match=f"{time} s"):
            live.advance(5)
