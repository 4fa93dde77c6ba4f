"""A formula of time counts as the schedule that it spells out."""

import numpy as np
import pytest
from coupled import model
from running import refusal, run
from specimens import specimen

import cosim
from cosim.metrics import scoring
from cosim.trace import Trace

TRACKED = {"setpoint": "u", "band": 0.05}


def scenario(u, duration=20, **more):
    given = {"inputs": {"u": u}} if isinstance(u, dict) else {"signals": {"u": u}}
    return {"plant": specimen("lag"), "duration": duration} | given | more


@pytest.mark.parametrize("span", [{}, {"to": 10}, {"from": 10}, {"from": 4.5, "to": 9.5}])
def test_jumps_are_integrated_as_steps(span):
    metrics = {"area": {"integral": "u", **span}, "error": {"rms_error": "y", **TRACKED, **span}}
    formula = run(**scenario("3 if time % 10 >= 5 else 1", metrics=metrics, step=0.05))
    schedule = run(**scenario({0: 1, 5: 3, 10: 1, 15: 3, 20: 1}, metrics=metrics, step=0.05))
    assert formula.metrics == pytest.approx(schedule.metrics)


def test_a_schedule_with_a_ramp_steps_at_the_end_of_a_span():
    u = {0: 0, 2: {"ramp_to": 2, "over": 2}, 10: 50, 20: 90}
    metrics = {f"to{to}": {"integral": "u", "to": to} for to in (10, 20)}
    metrics["within"] = {"integral": "u", "to": 9.5}
    assert run(**scenario(u, metrics=metrics)).metrics == {"to10": 14, "to20": 514, "within": 13}


def test_an_input_that_begins_with_a_ramp_has_its_unit():
    inputs = {"outside": {0: {"from": "10 degC", "ramp_to": "-10 degC", "over": 20}}}
    given = scenario("3 if outside < -4.5 degC else 1", inputs=inputs)
    only = run(**given, metrics={"s": {"settling_time": "y", **TRACKED}})
    assert list(only.settling["s"]) == [0, 15]


def test_a_scale_that_only_turns_the_sign_converts_no_unit():
    fmu = specimen("gain", units={"u": "W", "y": "W"})
    plant = {"fmu": fmu, "inputs": {"u": "u"}}
    plant["outputs"] = {"y": {"variable": "y", "scale": -1, "unit": "kW"}}
    assert "remove `unit`" in refusal(scenario({0: 1}) | {"plant": {"gain": plant}})


def test_more_pulses_than_events_and_a_formula_that_drives_nothing():
    signals = {"u": "1 if time % 0.4 s < 0.1 s else 0", "double": "2 * u", "idle": "time % 1 < 0.3"}
    metrics = {name: {"integral": name} for name in signals}
    only = run(**scenario("0", 250, step=0.1, metrics=metrics) | {"signals": signals})
    assert only.metrics == pytest.approx({"u": 62.5, "double": 125, "idle": 75})


def test_a_jump_that_a_plant_decides_is_integrated_as_it_was_received():
    metrics = {"area": {"integral": "u"}}
    only = run(**scenario("2 if y < 1.9 else 0", 3, metrics=metrics, coupling="held"))
    assert only.trace["u"][0] != only.trace["u"][-1]
    assert only.metrics["area"] == only.trace["u"][:-1].sum()


@pytest.mark.parametrize("size", [1, 2, 5, 7])
def test_blocks_may_end_anywhere(size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    derived = {"ratio": {"moving_ratio": ["u", "y"], "window": 8}}
    metrics = {"area": {"integral": "u"}, "ratio": {"final": "ratio"}}
    given = scenario("3 if time % 10 >= 5 else 1", metrics=metrics, derived=derived)
    scorer = scoring.Scorer(cosim.load(given, in_process=True).jobs[0], lambda _: None)
    for first in range(0, 21, size):
        time = np.arange(first, min(first + size, 21), dtype=float)
        columns = {"time": time, "u": np.where(time % 10 >= 5, 3.0, 1.0), "y": np.ones(len(time))}
        scorer.observe(Trace(columns, dict.fromkeys(columns, "")))
    assert scorer.finish().metrics == pytest.approx({"area": 40, "ratio": 18 / 8})


@pytest.mark.parametrize(
    "formula",
    [
        "min(3, max(1, 1 + (time - 200) / 20))",
        "1 if time < 200 else (1 + (time - 200) / 20 if time < 240 else 3)",
    ],
)
@pytest.mark.parametrize(("coupling", "error"), [("held", 1e-12), ({"tolerance": 1e-3}, 2e-3)])
def test_a_ramp_is_an_event(formula, coupling, error):
    given = {"metrics": {"y": {"track": "y", **TRACKED}}, "coupling": coupling, "step": 0.25}
    schedule = run(**scenario({0: 1, 200: {"ramp_to": 3, "over": 40}}, 500, **given))
    only = run(**scenario(formula, 500, **given))
    assert only.settling == schedule.settling
    assert only.metrics == pytest.approx(schedule.metrics, abs=error)


@pytest.mark.parametrize(
    ("formula", "events"), [("2 + tanh((time - 200) / 10)", 2), ("2 + sin(time / 20)", 1)]
)
def test_a_smooth_step_is_an_event_and_a_wave_is_none(formula, events):
    only = run(**scenario(formula, 500, metrics={"s": {"settling_time": "y", **TRACKED}}))
    assert len(only.settling["s"]) == events


def test_a_formula_that_moves_in_the_warm_up_has_to_say_how():
    formula = "1 if time % 80 < 40 else 3"
    assert "`in_warm_up: hold`" in refusal(scenario(formula, warm_up=40))
    chained = {"signals": {"u": "2 * phase", "phase": "time % 7"}}
    assert "signals.phase" in refusal(scenario(formula, warm_up=40) | chained)
    for choice, first in ("hold", 1), ("run", 3):
        only = run(**scenario(formula, warm_up=40) | said(formula, choice))
        assert only.trace["y"][0] == pytest.approx(first, rel=1e-3)


def said(formula, choice):
    return {"signals": {"u": {"formula": formula, "in_warm_up": choice}}}


@pytest.mark.parametrize("u", ["1 + (time > 5)", "1 + max(time, 0)", "1 + 0 * shown"])
def test_a_formula_that_rests_in_the_warm_up_need_not(u):
    signals = {"u": u, "shown": "time > 3", "unread": "time / 60"}
    only = run(**scenario(u, warm_up=40) | {"signals": signals})
    assert only.trace["y"][0] == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    "keys",
    [
        {"check": {"tolerances": {"y": "5 %"}}},
        {"metrics": {"m": {"max": "y", "tolerance": "5 %"}}},
        {"metrics": {"m": {"settling_time": "y", "setpoint": 1, "band": "5 %"}}},
    ],
)
@pytest.mark.parametrize("unit", ["1", "W", "%"])
def test_per_cent_is_a_tolerance_only_of_what_is_in_per_cent(keys, unit):
    given = scenario({0: 1}) | {"plant": specimen("gain", units={"u": unit, "y": unit})} | keys
    if unit == "%":
        assert run(**given).error is None
    else:
        assert "a share of the value" in refusal(given)


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize("sample_period", [1, 10])
def test_a_jump_that_a_state_decides_is_integrated_from_its_own_time(is_read, sample_period):
    plants = {"clock": model(step="x += size", x=0)}
    plants |= {"sum": model("u", step="y += size * u", y=0)} if is_read else {}
    signals = {"u": "5 if x > 2.2 and x < 6.9 else 1", "saw": "x % 3.3"}
    metrics = {"area": {"integral": "u"}, "teeth": {"integral": "saw"}, "peak": {"max": "saw"}}
    found = run(
        plant=plants, signals=signals, duration=10, sample_period=sample_period, metrics=metrics
    )
    truth = {"area": 10 + 4 * 4.7, "teeth": 1.5 * 3.3**2 + 0.005, "peak": 3.3}
    assert found.metrics == pytest.approx(truth, rel=1e-5)
