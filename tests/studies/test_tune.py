import math

import pytest
from specimens import Fault, specimen

import cosim

BOWL = {"inputs.a": "0..10", "inputs.b": "-5..5"}
GAINS = {"controllers.ecu.options.kp": "0.01..30", "controllers.ecu.options.ki": "0.001..10"}


def tune(scenarios, vary=BOWL, runs=60, **more):
    return cosim.tune(scenarios, vary=vary, runs=runs, in_process=True, **more)


def test_it_finds_the_least_of_a_bowl_within_its_budget(bowl):
    study = tune(bowl, minimise="cost")
    assert study.values == pytest.approx({"inputs.a": 3, "inputs.b": 1}, abs=0.15)
    assert (study.runs, len(study.trials), study.luck, study.status) == (60, 60, "held", 0)
    assert study.trials.iloc[0][[*BOWL, "cost"]].tolist() == [8, -4, 51]
    assert cosim.run(study.best, in_process=True).runs[0].metrics == study.objectives


@pytest.mark.parametrize(
    "constraint",
    [
        {"requirements": {"wide": {"always": "a >= 5"}}},
        {"metrics": {"cost": {"max": "y"}, "a": {"min": "a"}}, "expect": {"*": {"a": {"min": 5}}}},
    ],
)
def test_the_winner_meets_a_constraint_that_keeps_it_from_the_least(bowl, constraint):
    study = tune(bowl | constraint, minimise="cost")
    assert study.met
    assert 5 <= study.values["inputs.a"] < 5.2
    assert study.trials["cost"].min() < study.objectives["cost"] < 5.6


def test_constraints_that_cannot_be_met_give_the_nearest_trial_and_status_1(bowl):
    study = tune(bowl | {"expect": {"*": {"cost": {"max": 0.5}}}}, runs=30)
    assert (study.status, study.met) == (1, False)
    assert "No trial met every constraint" in study.summary()
    assert (
        study.trials["margin of expect cost"].max()
        == study.facts()["constraints"]["expect cost"]["margin"]
        > -2
    )


@pytest.mark.parametrize(("combine", "expected"), [("worst", 5), ("mean", 13 / 3)])
def test_scenarios_and_their_sweeps_are_combined(bowl, combine, expected):
    one = bowl | {"signals": {"u": {"formula": "(a - b) ** 2"}}}
    both = [one | {"sweep": {"inputs.b": [3, 7]}}, one | {"inputs": {"a": 0, "b": 3}}]
    study = tune(both, {"inputs.a": "0..10"}, runs=77, minimise="cost", combine=combine)
    assert study.values["inputs.a"] == pytest.approx(expected, abs=0.1)
    assert (study.runs, len(study.trials)) == (75, 25)


def test_it_finds_its_way_from_runs_that_do_not_settle(loop):
    study = tune(loop, GAINS, runs=40, minimise="settling_time")
    assert math.isnan(study.trials["settling_time"][0])
    assert study.objectives["settling_time"] < 8
    assert "went from not settled to" in study.summary()


def test_of_runs_that_do_not_settle_the_nearest_wins(loop):
    study = tune(loop, {"controllers.ecu.options.kp": "0.01..1"}, runs=10, minimise="settling_time")
    assert (*study.values.values(), study.status) == (
        study.trials["controllers.ecu.options.kp"].max(),
        1,
    )


@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.STOP])
def test_a_run_that_fails_or_is_cut_short_never_wins(fault):
    scenario = {
        "plant": str(specimen("faulty")),
        "duration": 10,
        "inputs": {"u": 1},
        "parameters": {"fault": int(fault)},
        "metrics": {"total": {"max": "y"}},
    }
    study = tune(scenario, "parameters.fault_time=1..11 linear", runs=20, minimise="total")
    assert (study.objectives, study.status) == ({"total": 10}, 0)
    assert set(study.trials["status"]) == {"ok", "failed"}
    assert tune(scenario, "parameters.fault_time=1..8", runs=4, minimise="total").status == 3


def test_two_objectives_give_the_trials_that_no_other_beats(bowl):
    scenario = bowl | {"metrics": {"cost": {"max": "y"}, "reach": {"max": "a"}}}
    study = tune(scenario, minimise="cost", maximise="reach")
    front = [(one["objectives"]["cost"], one["objectives"]["reach"]) for one in study.front]
    tried = set(zip(study.trials["cost"], study.trials["reach"], strict=True))
    assert set(front) == {
        x for x in tried if not any(y != x and y[0] <= x[0] and y[1] >= x[1] for y in tried)
    }
    assert front[0][0] < 1.5 and front[-1][1] == 10
    assert study.objectives["cost"] <= 51 and study.objectives["reach"] >= 8, "nothing is lost"
    assert "Trade-off" in study.page()


def test_a_gain_from_one_draw_of_the_noise_is_called_luck(bowl):
    scenario = bowl | {
        "signals": {"u": {"formula": "b + sin(1e5 * a)"}},
        "inputs": {"a": 8, "b": 0},
    }
    study = tune(scenario, "inputs.a=7..9", runs=30, minimise="cost")
    assert study.objectives["cost"] < -0.9
    assert study.luck == "luck"
    assert "The improvement was luck" in study.summary()


def test_a_rival_runs_once_and_bounds_the_winner(loop):
    rival = loop["controllers"][0] | {"name": "rival", "options": {"kp": 2, "ki": 0.4}}
    expect = {"ecu": {"effort": {"no_worse_than": "rival"}}}
    metrics = loop["metrics"] | {"effort": {"max": "command", "better": "lower"}}
    scenario = loop | {
        "controllers": [*loop["controllers"], rival],
        "expect": expect,
        "metrics": metrics,
    }
    study = tune(scenario, GAINS, runs=30, minimise="settling_time")
    result = cosim.run(study.best, in_process=True)
    assert len(study.trials) == 30 and not result.misses
    assert result["ecu"].metrics["effort"] <= result["rival"].metrics["effort"]


def test_few_integers_are_each_tried_once(bowl):
    study = tune(bowl, "inputs.a=0..5 integer", minimise="cost")
    assert sorted(study.trials["inputs.a"]) == [0, 1, 2, 3, 4, 5]
    assert (study.values, study.runs) == ({"inputs.a": 3}, 6)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "nothing to aim at"),
        ({"minimise": "cots"}, "did you mean 'cost'"),
        ({"minimise": "cost", "maximise": "cost"}, "twice"),
        ({"minimise": "cost", "runs": 2}, "at least 3"),
        ({"minimise": "cost", "vary": []}, "nothing to vary"),
        ({"minimise": "cost", "vary": "seed=1..9"}, "--vary seed: this changes nothing"),
    ],
)
def test_bad_input_is_refused(bowl, given, cause):
    with pytest.raises(cosim.InputError, match=cause):
        tune(bowl, **given)


@pytest.mark.parametrize("sweep", [{}, {"sweep": {"inputs.b": [1, 9]}}])
def test_a_requirement_is_not_met_by_leaving_it_untested(bowl, sweep):
    """It is missed at b = 1, unless a is under 5. At b = 9 it is met."""
    required = {"high": {"when": "a + b > 6", "then": "b > 5", "within": 1}}
    scenario = bowl | {"inputs": {"a": 8, "b": 1}, "requirements": required} | sweep
    study = tune(scenario, "inputs.a=0..10", runs=20, minimise="cost")
    assert (study.status, study.facts()["constraints"]["high"]["met"]) == (1, False)
    assert study.values["inputs.a"] > 5
    study = tune(scenario, "inputs.a=0..4", runs=8, minimise="cost")
    assert (study.status, study.facts()["constraints"]["high"]["met"]) == (1, None)
    assert "The nearest does not test high." in study.summary()
    assert "`when` never" in study.summary()
    assert '"verdict"><div class="notice bad"' in study.page()


def test_a_rival_that_does_not_run_is_passed_over_with_a_note(loop):
    scenario = loop | {
        "controllers": [*loop["controllers"], loop["controllers"][0] | {"name": "rival"}],
        "expect": {"ecu": {"settling_time": {"no_worse_than": "rival"}}},
    }
    study = tune(scenario, GAINS, runs=4, minimise="effort", controllers="ecu")
    assert study.status == 0
    assert "not compared with rivals that do not run: rival" in study.notes


def test_the_page_says_what_ran_and_why_a_trial_has_no_value(loop):
    study = tune([loop, loop], GAINS, runs=20, minimise="settling_time")
    trials = study.page().partition("<h2>Trials")[2]
    assert ">not settled</td>" in trials
    assert trials.count("<h2>What ran") == trials.count("<h2>Provenance") == 2


def test_a_long_reason_is_wrapped_as_a_sentence(bowl, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    study = tune(bowl | {"requirements": {"root": {"always": "sqrt(b) < 5"}}}, "inputs.a=0..9", 3)
    assert "untested: a condition" in study.summary()
