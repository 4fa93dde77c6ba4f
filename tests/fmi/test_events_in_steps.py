"""Metrics and requirements see both sides of the events within a step."""

import math

import pytest
from running import run
from specimens import specimen

import cosim

KINDS = pytest.mark.parametrize("kind", ["co_simulation", "model_exchange"])


def eventful(name, kind):
    return str(specimen(name, 3, kind, capabilities={"hasEventMode": "true"}))


@KINDS
@pytest.mark.parametrize("more", [{}, {"step": 2}, {"start_time": 1000}])
def test_a_bounce_between_two_rows_counts(kind, more):
    finished = run(
        plant={"ball": {"use": eventful("ball", kind), **more}},
        duration=1,
        signals={"twice": "2 * speed"},
        metrics={"in": {"min": "speed"}, "out": {"max": "twice"}},
        requirements={"slow": {"never": "speed < -4.4"}},
    )
    impact = math.sqrt(2 * 9.81)
    assert finished.metrics == pytest.approx({"in": -impact, "out": 1.4 * impact}, rel=1e-3)
    assert finished.requirements["slow"].first_violation == pytest.approx(impact / 9.81, rel=1e-3)
    assert list(finished.trace.time) == [0, 1]


def test_an_event_that_is_found_a_hair_late_breaks_no_limit():
    keys = {"duration": 2, "requirements": {"floor": {"always": "height >= 0"}}}
    floor = run(plant=eventful("ball", "model_exchange"), **keys).requirements["floor"]
    assert (floor.met, floor.margin) == (True, 0)


@KINDS
@pytest.mark.parametrize(
    ("own", "keys"),
    [({}, {}), ({}, {"sample_period": 10}), ({"step": 3}, {}), ({}, {"warm_up": 1.5})],
)
def test_a_staircase_has_its_exact_area(kind, own, keys, monkeypatch):
    monkeypatch.setattr("cosim.engine.instants.BLOCK_BYTES", 1024)
    plant = {"rig": {"use": eventful("events", kind), **own}}
    metrics = {"area": {"integral": "ticks"}, "way": {"travel": "ticks"}, "u": {"mean": "u"}}
    keys |= {"duration": 60, "step": 1, "inputs": {"u": {0: 0, 20: 0.3}}, "metrics": metrics}
    finished = run(plant=plant, **keys)
    area = finished.trace["area"][-1] - finished.trace["area"][0]
    assert finished.metrics == pytest.approx({"area": area, "way": 80, "u": 0.2}, rel=1e-5)


def test_the_events_that_a_simulation_takes_back_do_not_count():
    saving = {"hasEventMode": "true", "canGetAndSetFMUState": "true"}
    ball = str(specimen("ball", 3, capabilities=saving, flags=["-DSAVING=1"]))
    scenario = {"plant": ball, "duration": 1, "metrics": {"n": {"travel": "bounces"}}}
    with cosim.Simulation(scenario, in_process=True) as simulation:
        mark = simulation.save()
        for _ in range(2):
            simulation.restore(mark)
            simulation.advance()
        assert simulation.finish().metrics == {"n": 1}
