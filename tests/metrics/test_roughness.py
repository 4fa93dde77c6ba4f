"""Results that hang on what an output does within a step, against their closed forms."""

import math

import numpy as np
import pytest
from coupled import block, model
from pulses import SUM
from running import run

import cosim
from cosim.metrics.roughness import Roughness
from cosim.plan.job import Turn
from cosim.trace import Trace

TAU = 0.01
FOLLOW = f"x = u + (x - u) * exp(-size / {TAU}); w += size * u"
LAG = model("u", step=f"{FOLLOW}; v = x", v=0, x=0, w=0)
SURGE = model("u", step=FOLLOW, output="v = u - x", v=0, x=0, w=0)
STEP = {"u": {0: 0, 2: 1}}
OTHER = model("u", output="z = u", z=0)
COMPANY = {
    "alone": {},
    "coupled": {"sum": block(SUM, "w", "y")},
    "beside one that jumps": {"other": OTHER},
}
everywhere = pytest.mark.parametrize("company", COMPANY)


def commanding(law):
    class Commands(cosim.Controller):
        reads, writes, period = {}, {"u": None}, 1

        def step(self, time):
            return (float(law(time)),)

    return [Commands]


def measured(plant, metric, company="alone", duration=20, **keys):
    plants = {"it": plant, **COMPANY[company]}
    found = run(plant=plants, metrics={"m": metric}, duration=duration, **keys)
    assert not any("far off" in note or "short steps" in note for note in found.notes)
    return found.metrics["m"]


@everywhere
def test_slight_surges_add_up(company):
    ramp = commanding(lambda time: time)
    area = measured(SURGE, {"integral": "v"}, company, 300, controllers=ramp)
    assert area == pytest.approx(299 * TAU, rel=0.02)


def test_slight_surges_are_taken_up_again_after_a_pause():
    ramp = commanding(lambda time: min(time, 120) + max(time - 160, 0))
    area = measured(SURGE, {"integral": "v", "from": 150}, duration=200, controllers=ramp)
    assert area == pytest.approx(39 * TAU, rel=0.02)


@everywhere
@pytest.mark.parametrize("metric", [{"mean_abs_error": "v", "setpoint": "u"}, {"mean": "error"}])
def test_a_quick_lag_behind_slight_changes(metric, company):
    keys = {"controllers": commanding(lambda time: 500 + time), "signals": {"error": "abs(u - v)"}}
    error = measured(LAG, metric | {"from": 120}, company, 150, **keys)
    assert error == pytest.approx(TAU, rel=0.02)


def test_a_formula_jumps_with_a_slight_change_in_what_it_reads():
    plant = model("u", step="v += size", v=0)
    keys = {"controllers": commanding(lambda time: 1001 + time), "signals": {"e": "u - v - 1000"}}
    assert measured(plant, {"mean": "e"}, **keys, coupling="held") == pytest.approx(0.5)


@everywhere
@pytest.mark.parametrize(
    ("formula", "area"),
    [
        ("u > 0.5 and v < 0.9", TAU * math.log(10)),
        ("0.1 < v < 0.9", TAU * math.log(9)),
        ("v * (1 - v)", TAU / 2),
    ],
)
def test_formulas_of_a_quick_lag(formula, area, company):
    found = measured(LAG, {"integral": "f"}, company, inputs=STEP, signals={"f": formula})
    assert found == pytest.approx(area, rel=0.02)


def test_the_time_beyond_a_limit_in_a_pulse():
    metric, inputs = {"time_beyond": {"v": {"max": 0.9}}}, {"u": {0: 0, 2: 1, 3: 0}}
    assert measured(LAG, metric, inputs=inputs) == pytest.approx(1 - TAU * math.log(9), rel=0.002)


def test_a_mean_ratio_of_quick_lags():
    keys = {"inputs": {"u": {0: 0, 2: 1, 2.5: 0}}, "signals": {"power": "0.1 + v"}}
    found = measured(LAG, {"mean_ratio": ["v", "power"]}, duration=4, **keys)
    time = np.arange(0, 2, 1e-5)
    v = np.where(time < 0.5, 1 - np.exp(-time / TAU), np.exp(-(time - 0.5).clip(0) / TAU))
    assert found == pytest.approx((v / (0.1 + v)).mean() / 2, rel=0.01)


@everywhere
def test_an_overshoot_within_a_step(company):
    since = "fmax(time + size - 2, 0)"
    plant = model("u", step=f"v = 1 - exp(-20 * {since}) * cos(60 * {since})", v=0, w=0)
    time = np.arange(0, 1, 1e-5)
    peak = (1 - np.exp(-20 * time) * np.cos(60 * time)).max()
    assert measured(plant, {"max": "v"}, company, inputs=STEP) == pytest.approx(peak, rel=0.03)
    keys = {"requirements": {"it": {"never": "v > 1.2"}}, "inputs": STEP, "duration": 9}
    assert run(plant={"it": plant, **COMPANY[company]}, **keys).requirements["it"].met is False


@pytest.mark.parametrize("warm_up", [0, 5])
def test_an_overshoot_on_top_of_a_jump_at_the_start(warm_up):
    step = f"x = fmax(time + size - {warm_up}, 0); w = 1 - exp(-20 * x) * cos(60 * x)"
    plant = model("u", step=step, output="v = u + w", v=0, w=0, x=0)
    law = commanding(lambda time: time >= 0)
    found = measured(plant, {"max": "v"}, controllers=law, warm_up=warm_up)
    assert found == pytest.approx(1 + ringing(20, 60)[1].max(), rel=0.01)


@everywhere
def test_a_look_that_finds_no_peak_ends_early_and_leaves_the_run_alone(company):
    times = []
    plant = model("u", step="v = u + (v - u) * exp(-size * 1.7); q = u", v=0, w=0, q=0)
    law = commanding(lambda time: times.append(time) or time >= 2)
    keys = {"plant": {"it": plant, **COMPANY[company]}, "controllers": law, "duration": 100}
    plain = run(**keys).frame
    times.clear()
    found = run(**keys, metrics={"m": {"max": "w"}})
    assert times.count(100) < times.count(0)
    assert found.frame.equals(plain)


def test_a_settling_time_within_a_step():
    metric = {"settling_time": "v", "setpoint": "u", "band": 0.05}
    assert measured(LAG, metric, inputs=STEP) == pytest.approx(TAU * math.log(20), rel=0.25)


def ringing(rate, frequency, start=2):
    """A plant whose output answers a step at `start` by itself, and its course from then on."""
    since = f"fmax(time + size - {start}, 0)"
    step = f"v = 1 - exp(-{rate} * {since}) * cos({frequency} * {since})"
    time = np.arange(0, 18, 1e-4)
    return model("u", step=step, v=0, w=0), 1 - np.exp(-rate * time) * np.cos(frequency * time)


@everywhere
def test_an_overshoot_after_a_step_between_instants(company):
    plant, truth = ringing(20, 60, start=2.37)
    inputs = {"u": {0: 0, 2.37: 1}}
    assert measured(plant, {"max": "v"}, company, inputs=inputs) == pytest.approx(truth.max(), 0.01)


@everywhere
@pytest.mark.parametrize("cycles", [0.3, 0.45, 0.8, 1.2, 2.6, 14.4])
def test_ringing_that_lasts_many_steps(company, cycles):
    plant, truth = ringing(0.5, cycles * 2 * math.pi)
    settled = 1e-4 * np.flatnonzero(np.abs(truth - 1) > 0.05)[-1]
    metric = {"settling_time": "v", "setpoint": "u", "band": 0.05}
    assert measured(plant, {"max": "v"}, company, inputs=STEP) == pytest.approx(truth.max(), 0.01)
    assert measured(plant, metric, company, inputs=STEP) == pytest.approx(settled, rel=0.1)


def test_an_inrush_without_a_jump():
    since = "fmax(time + size - 2, 0)"
    step = f"v = 100 * exp(-{since} / 0.05) - 105 * exp(-{since} / 0.005) + 5"
    time = np.arange(0, 1, 1e-5)
    peak = (100 * np.exp(-time / 0.05) - 105 * np.exp(-time / 0.005) + 5).max()
    found = measured(model("u", step=step, v=0, w=0), {"max": "v"}, inputs=STEP)
    assert found == pytest.approx(peak, rel=0.01)


MOTOR = model(
    "u", step=f"{FOLLOW}; q = u + (q - u) * exp(-size / 0.1); v = x - q", v=0, x=0, q=0, w=0
)
"""Its current `v` is 0 again within a step. Only its speed `q` shows that something has happened."""
INRUSH = 0.1 ** (1 / 9) - 0.1 ** (10 / 9)


@everywhere
@pytest.mark.parametrize(
    "keys",
    [{"inputs": STEP}, {"inputs": {"u": 1}}, {"controllers": commanding(lambda time: time >= 7)}],
)
def test_an_inrush_that_only_another_output_betrays(company, keys):
    assert measured(MOTOR, {"max": "v"}, company, **keys) == pytest.approx(INRUSH, rel=0.01)


@everywhere
@pytest.mark.parametrize("step", [300, 3600])
def test_a_long_step_loses_no_inrush(company, step):
    keys = {"inputs": {"u": {0: 0, 2 * step: 1}}, "step": step, "sample_period": step}
    found = measured(MOTOR, {"max": "v"}, company, 10 * step, **keys)
    assert found == pytest.approx(INRUSH, rel=0.01)


def test_the_inrushes_of_many_starts_add_up():
    keys = {"controllers": commanding(lambda time: time % 6 >= 3), "signals": {"a": "max(v, 0)"}}
    charge = measured(MOTOR, {"integral": "a"}, duration=900, **keys)
    assert charge == pytest.approx(150 * (0.1 - TAU), rel=0.02)


def test_an_overshoot_after_a_small_last_step():
    since = "fmax(time + size - 10, 0)"
    step = f"v = fmin(time + size, 6) * 0.16 + 0.04 * (1 - exp(-6 * {since}) * cos(60 * {since}))"
    inputs = {"u": {0: {"from": 0, "ramp_to": 0.96, "over": 6}, 10: 1}}
    found = measured(model("u", step=step, v=0, w=0), {"max": "v"}, inputs=inputs)
    assert found == pytest.approx(0.96 + 0.04 * ringing(6, 60)[1].max(), abs=0.003)


def test_an_overshoot_on_the_last_of_many_stairs():
    since = "fmod(time + size, 2)"
    step = f"v = floor((time + size) / 2) + 1 - exp(-20 * {since}) * cos(60 * {since})"
    keys = {"inputs": {"u": {2 * n: n for n in range(10)}}, "duration": 19}
    found = measured(model("u", step=step, v=0, w=0), {"max": "v"}, **keys)
    assert found == pytest.approx(9 + ringing(20, 60)[1].max(), abs=0.01)


def test_an_error_that_changes_its_sign_in_every_step():
    plant = model("u", step="v += size * u", v=-0.5, w=0)
    keys = {"controllers": commanding(lambda time: (-1) ** time)}
    error = measured(plant, {"mean_abs_error": "v", "setpoint": 0}, **keys)
    assert error == pytest.approx(0.25, rel=0.05)


@pytest.mark.parametrize(
    "metric",
    [
        {"max": "v"},
        {"min": "v", "from": 2.5},
        {"time_beyond": {"v": {"max": 1.2}}},
        {"mean_ratio": ["u", "power"]},
        {"rms_error": "v", "setpoint": "u"},
    ],
)
def test_a_worker_has_the_same_doubts(metric):
    keys = {"plant": ringing(5, 60)[0], "inputs": STEP, "duration": 6, "metrics": {"m": metric}}
    keys["signals"] = {"power": "0.1 + v"}
    (found,) = cosim.run(keys).runs
    assert found.metrics == run(**keys).metrics != run(**keys, coupling="held").metrics


def repeat_for(values, metric, blocks=1):
    scenario = {"plant": model(v=0), "duration": len(values) - 1, "metrics": {"m": metric}}
    (job,) = cosim.load(scenario, in_process=True).jobs
    roughness = Roughness(job, {"m": job.metrics["m"].compute})
    for rows in np.array_split(np.arange(len(values)), blocks):
        block = Trace({"time": rows.astype(float), "v": values[rows]}, {})
        roughness.add({job.plants[0].name: block})
    return roughness.finish()[0]


def test_noise_puts_no_integral_in_doubt():
    noises = np.random.default_rng(5).normal(0, 1, (100, 300))
    looks = filter(None, (repeat_for(100 + one, {"mean": "v"}) for one in noises))
    assert {(one.turns, *(x.start for x in one.steps)) for one in looks} <= {(Turn.NONE, 0)}
    repeats = [repeat_for(np.abs(one), {"mean": "v"}) for one in noises]
    assert sum(one.turns > Turn.JUMP for one in repeats) <= 2
    assert repeat_for(np.append(1.0, np.zeros(300)), {"mean": "v"}).turns > Turn.JUMP


@pytest.mark.parametrize("blocks", [1, 2, 7, 101])
def test_only_a_move_that_may_decide_a_peak_is_read_closely(blocks):
    time = np.arange(101.0)
    values = 10.0 * (time > 20) + 0.7 * (time > 50) + 0.1 * (time > 80)
    assert [one.start for one in repeat_for(values, {"max": "v"}, blocks).steps] == [20, 50]
    assert [one.start for one in repeat_for(values, {"min": "v"}, blocks).steps] == [20]
    assert repeat_for(np.sin(time / 4), {"max": "v"}, blocks) is None
    assert repeat_for(-np.expm1(-(time - 20).clip(0)), {"max": "v"}, blocks) is None


def test_the_steps_that_are_read_closely_are_bounded_and_hold_the_highest():
    values = np.arange(4000) // 4 % 2 * (1 + np.arange(4000) // 4 / 1e4)
    values[2004:2008] = 1.5
    steps = repeat_for(values, {"max": "v"}).steps
    assert 2003 in [one.start for one in steps]
    assert len(steps) <= 102
