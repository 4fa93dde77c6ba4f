"""The integral of an output that jumps and falls back within a step."""

import math
import re

import numpy as np
import pytest
from coupled import block, model
from pulses import SUM
from running import run
from specimens import specimen
from specimens.catalogue import each

import cosim
from cosim.simulation.coupling.comparison import compare
from cosim.simulation.coupling.findings import History

AREA = {"area": {"integral": "v"}}
COMPANY = {
    "alone": {},
    "read by another": {"sum": block(SUM, "x", "y")},
    "coupled but not read": {"sum": block(SUM, "w", "y")},
}
ZEROS = {"v": 0, "x": 0, "w": 0}
FIXED = {"capabilities": {"fixedInternalStepSize": "0.002"}, "version": 3}


def surge(lasts, output="v = fabs(u - x)", **options):
    step = f"x = u + (x - u) * exp(-size / {lasts}); w += size * u"
    return model("u", step=step, output=output, v=0, x=0, w=0, options=options)


def area(plant, company, steps, duration):
    plants = {"surge": plant, **COMPANY[company]}
    found = run(plant=plants, inputs={"u": steps}, duration=duration, metrics=AREA)
    assert not any("far off" in note for note in found.notes)
    return found.metrics["area"]


@pytest.mark.parametrize("company", COMPANY)
@pytest.mark.parametrize("at", [3, 2.98])
@pytest.mark.parametrize("lasts", [0.003, 0.05, 0.5])
def test_one_surge(lasts, at, company):
    assert area(surge(lasts), company, {0: 0, at: 1}, 10) == pytest.approx(lasts, rel=0.02)


@pytest.mark.parametrize("company", COMPANY)
@pytest.mark.parametrize("gap", [1, 2, 5, 30])
def test_frequent_surges(gap, company):
    steps = {gap * n: n % 2 for n in range(21)}
    assert area(surge(0.01), company, steps, 21 * gap) == pytest.approx(20 * 0.01, rel=0.02)


@pytest.mark.parametrize("company", COMPANY)
def test_surges_at_random_times(company):
    random = np.random.default_rng(12)
    times = np.sort(random.choice(3000, 40, replace=False) + 1) / 100
    steps = {0: 0} | {float(time): random.uniform(-1, 1) for time in times}
    x, expected = 0.0, 0.0
    for (start, u), end in zip(steps.items(), [*times, 32], strict=True):
        left = math.exp(-(end - start) / 0.05)
        expected, x = expected + abs(u - x) * 0.05 * (1 - left), u + (x - u) * left
    assert area(surge(0.05), company, steps, 32) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("company", COMPANY)
def test_a_slow_decay_beside_a_quick_one(company):
    step = "x = u + (x - u) * exp(-size / 0.004); z = u + (z - u) * exp(-size / 0.1); w += size * u"
    plant = model("u", step=step, output="v = 2 * u - x - z", v=0, x=0, z=0, w=0)
    assert area(plant, company, {0: 0, 3: 1}, 10) == pytest.approx(0.104, rel=0.02)


@pytest.mark.parametrize("company", COMPANY)
def test_one_surge_in_the_midst_of_jumps_that_last(company):
    plant = surge(0.01, "v = u + 1000 * fabs(u - x) * (u > 5)")
    steps = {n: n % 2 for n in range(40)} | {30: 6}
    assert area(plant, company, steps, 40) == pytest.approx(20 + 6 + 5000 * 0.01, rel=0.02)


@pytest.mark.parametrize("company", COMPANY)
def test_a_surge_in_a_plant_whose_solver_has_a_fixed_step(company):
    plant = surge(0.1, **FIXED)
    assert area(plant, company, {0: 0, 3: 1}, 10) == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("company", COMPANY)
def test_a_pulse_through_a_plant_whose_solver_has_a_fixed_step(company):
    plant = surge(0.1, "v = u", **FIXED)
    assert area(plant, company, {0: 0, 2.3: 1000, 2.5: 0}, 4) == pytest.approx(200)


def test_going_back_into_a_decay():
    scenario = {"plant": surge(0.2), "inputs": {"u": {0: 0, 2.9: 1}}, "duration": 8}
    with cosim.Simulation(scenario | {"metrics": AREA}, in_process=True) as live:
        live.advance(3)
        within = live.save()
        live.advance(4)
        live.restore(within)
        live.advance()
        assert live.finish().metrics["area"] == pytest.approx(0.2, rel=0.02)


def test_a_surge_after_a_plants_own_event():
    ports = [*each("output", "v"), *each("local", "der_v", "done")]
    equations = """
        static int rates(Model *m) { V(der_v) = -V(v) / 0.01; return OK; }
        static void event(Model *m) {
            if (m->time >= 2.5 && !V(done)) V(done) = V(v) = 1;
            m->next_event = V(done) ? INFINITY : 2.5;
        }
        static const Equations equations = {.evaluate = rates, .event = event};"""
    plant = specimen("surge", kind="model_exchange", ports=ports, equations=equations)
    assert run(plant=plant, duration=5, metrics=AREA).metrics["area"] == pytest.approx(0.01, 0.02)


@pytest.mark.parametrize("company", COMPANY)
def test_a_surge_at_the_start(company):
    assert area(surge(0.02), company, 1, 20) == pytest.approx(0.02, rel=0.02)


@pytest.mark.parametrize("company", COMPANY)
def test_a_pulse_through_a_quick_lag(company):
    plant = model("u", step="x = u + (x - u) * exp(-size / 0.01); w += size * u; v = x", **ZEROS)
    assert area(plant, company, {0: 0, 2.3: 1000, 2.5: 0}, 4) == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("over", [None, 0.01], ids=["steps", "ramps"])
@pytest.mark.parametrize("metric", [{"mean": "twice"}, {"mean_abs_error": "v", "setpoint": 0}])
def test_any_mean_of_a_pulse_through_a_quick_lag(metric, over):
    plant = model("u", step="x = u + (x - u) * exp(-size / 0.01); v = x", v=0, x=0)
    steps = {t: {"ramp_to": x, "over": over} if over else x for t, x in {2: 40, 2.3: 0}.items()}
    keys = {"signals": {"twice": "2 * v"}, "metrics": {"m": metric}, "duration": 12}
    found = run(plant=plant, inputs={"u": {0: 0, **steps}}, **keys)
    assert found.metrics["m"] == pytest.approx(2 if "mean" in metric else 1, rel=0.01)


@pytest.mark.parametrize("company", COMPANY)
def test_a_jump_that_goes_on_rising_before_it_falls(company):
    step = "x = u + (x - u) * exp(-size / 0.1); z = u + (z - u) * exp(-size / 0.005); w += size * u"
    plant = model("u", step=step, output="v = 10 * (u - x) - 5 * (u - z)", z=0, **ZEROS)
    keys = {"inputs": {"u": {0: 0, 2: 1}}, "metrics": {"peak": {"max": "v"}}, "duration": 5}
    found = run(plant={"surge": plant, **COMPANY[company]}, **keys)
    assert found.metrics["peak"] == pytest.approx(8.42, rel=0.01)


def test_a_surge_in_a_plant_that_hides_its_fixed_step():
    step = "for (; w + 0.002 <= time + size + 1e-9; w += 0.002) x = u + (x - u) * exp(-0.02)"
    plant = model("u", step=step, output="v = 1000 + u - x", **ZEROS)
    assert area(plant, "alone", {0: 0, 2: 1}, 5) - 5000 == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("command", [lambda time: time, lambda time: 5 * (time >= 12)])
def test_surges_after_commands_to_an_fmu_that_declares_nothing(command):
    class Commands(cosim.Controller):
        reads, writes, period = {}, {"u": None}, 1

        def step(self, time):
            return (float(command(time)),)

    plant = surge(0.02, edit=lambda xml: re.sub(r' dependencies="[^"]*"', "", xml))
    metrics = {"peak": {"max": "v", "from": 11.5, "to": 13}, "reached": {"change": "x"}}
    found = run(plant=plant, controllers=[Commands], duration=20, metrics=metrics)
    expected = {"peak": command(12) - command(11), "reached": command(19)}
    assert found.metrics == pytest.approx(expected, rel=1e-3)


def test_a_move_that_no_jump_explains_is_read_again_or_has_a_note():
    plant = model(step="v = time + size > 2.1 && time + size < 3.9", v=0)
    scenario = {"plant": plant, "duration": 3, "metrics": AREA}
    assert run(**scenario).metrics["area"] == pytest.approx(0.9, rel=0.02)
    with cosim.Simulation(scenario) as simulation:
        simulation.advance(3)
        assert simulation.finish().notes == (
            "area may be far off: v moves within a single step, as from 2 s, and counts as a "
            "straight line there; shorten `step`",
        )
    assert not run(**scenario, step=0.01).notes


def test_an_output_that_has_settled_at_each_instant_is_not_judged_by_its_noise():
    def gap(surge):
        noises = np.random.default_rng(3).normal(0, 1e-7, (2, 20))
        runs = (History(np.arange(20.0), {"y": x}, {}, {}, {}, {"y": surge}) for x in noises)
        return compare(*runs, 0.0).gaps["y"]

    assert gap(10) < 1e-3 < 0.1 < gap(0)


def test_pulse_width_modulation_through_a_quick_lag():
    plant = model("u", step="x = u + (x - u) * exp(-size / 0.005); v = x", v=0, x=0)
    steps = {n + offset: value for n in range(40) for offset, value in ((0, 1), (0.8, 0))}
    assert area(plant, "alone", steps, 40) == pytest.approx(32, rel=0.01)


def test_a_span_of_one_step_around_a_surge_that_was_not_expected():
    plant = surge(0.01, "v = (u > 0.5) + 3 * (u > 0 && u < 0.01) * fabs(u - x)")
    inputs = {"u": {n: n % 2 for n in range(100)} | {80: 0.001}}
    metrics = {"area": {"integral": "v", "from": 80, "to": 81}}
    found = run(plant=plant, inputs=inputs, duration=100, metrics=metrics)
    assert found.metrics["area"] == pytest.approx(0.03, rel=0.02)
