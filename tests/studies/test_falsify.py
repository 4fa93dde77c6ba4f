import pytest
from specimens import Fault, specimen

import cosim

BOWL = {"inputs.a": "0..10", "inputs.b": "-5..5"}


def falsify(scenarios, vary=BOWL, runs=60, **more):
    return cosim.falsify(scenarios, vary=vary, runs=runs, in_process=True, **more)


def test_it_finds_a_rare_violation_beside_a_requirement_with_a_smaller_margin(bowl):
    """One point in 300 misses `floor`. `close` is never missed, and its margin is always the less."""
    required = {"close": {"never": "0.0001 * a > 0.0011"}, "floor": {"never": "y < 1.1"}}
    study = falsify(bowl | {"requirements": required}, runs=80)
    assert (study.violated, study.status) == (["floor"], 1)
    assert study.runs_to_violation == study.trials["runs"][study.trials["status"] == "missed"].min()
    again = cosim.run(study.best, in_process=True).runs[0].requirements["floor"]
    assert (
        again.margin
        == study.facts()["constraints"]["floor"]["margin"]
        == study.trials["margin of floor"].min()
    )


def test_it_finds_the_times_at_which_pushes_add_up():
    scenario = {
        "plant": str(specimen("oscillator")),
        "duration": 12,
        "inputs": {"u": {0: 0, 1: 1}},
        "metrics": {"peak": {"max": "position"}},
    }
    study = falsify(scenario, "inputs.u.1.time=0.5..6", runs=25, maximise="peak")
    assert study.values["inputs.u.1.time"] == pytest.approx(3.14, abs=0.5)
    assert study.facts()["objectives"]["peak"]["worst"] == pytest.approx(3, abs=0.1)


def test_finding_none_is_said_with_the_budget_and_is_no_proof(bowl):
    study = falsify(bowl | {"requirements": {"floor": {"never": "y < 0.5"}}}, runs=12)
    assert (study.status, study.runs_to_violation) == (0, None)
    assert "No violation was found in 12 runs. That is no proof" in study.summary()


def test_a_requirement_that_no_trial_tests_has_not_passed(bowl):
    study = falsify(
        bowl | {"requirements": {"late": {"when": "y < 0", "then": "y > 5", "within": 1}}}, runs=12
    )
    assert (study.status, study.violated, study.untested) == (1, [], ["late"])
    assert set(study.trials["status"]) == {"untested"}
    assert "Margin of late" not in study.page()


def test_a_failed_trial_is_no_pass_and_is_the_worst_case():
    scenario = {
        "plant": str(specimen("faulty")),
        "duration": 10,
        "inputs": {"u": 1},
        "parameters": {"fault": int(Fault.ERROR), "fault_time": 12},
        "requirements": {"low": {"never": "y > 100"}},
    }
    study = falsify(scenario, "parameters.fault_time=5..20", runs=8)
    assert (study.status, study.violated) == (3, [])
    assert cosim.run(study.best, in_process=True).failed
    for chart in study._search_charts():
        drawn = [line for line in chart.lines if line.names]
        assert sum(len(line.x) for line in drawn) == 8
        assert {line.style for line in drawn} == {"points", "crosses"}


def test_not_settling_is_the_longest_settling_time(loop):
    scenario = loop | {"expect": {"*": {"settling_time": {"max": 39}}}}
    overrides = {"controllers.ecu.options": {"kp": 2, "ki": 0.4}}
    study = falsify(
        scenario, "parameters.gain=0.05..1", runs=10, overrides=overrides, maximise="settling_time"
    )
    assert (study.values, study.violated) == ({"parameters.gain": 0.05}, ["expect settling_time"])


def test_the_worst_case_is_the_scenario_that_misses(bowl):
    scenarios = [
        bowl | {"name": name, "requirements": {"top": {"never": f"y > {top}"}}}
        for name, top in (("easy", 99), ("hard", 60))
    ]
    study = falsify(scenarios, runs=24)
    assert (study.violated, study.best.name) == (["hard: top"], "hard")


def test_steps_that_meet_are_left_out_and_not_taken_for_a_failure():
    scenario = {
        "plant": str(specimen("integrator")),
        "duration": 10,
        "inputs": {"u": {0: 0, 2: 1, 4: 0}},
        "requirements": {"low": {"never": "y > 20"}},
    }
    study = falsify(scenario, ["inputs.u.2.time=1..3 integer", "inputs.u.4.time=1..3 integer"])
    assert (study.status, study.runs) == (0, 6)
    assert "3 points could not be tried" in study.notes[0]


def test_there_has_to_be_something_to_falsify(bowl):
    with pytest.raises(cosim.InputError, match="nothing to falsify"):
        falsify(bowl)


@pytest.mark.parametrize(
    ("keys", "aim"),
    [
        ({"requirements": {"root": {"always": "sqrt(b) < 5"}}}, {}),
        (
            {"metrics": {"low": {"min": "b"}, "root": {"formula": "sqrt(low)"}}},
            {"minimise": "root"},
        ),
    ],
)
def test_a_trial_that_is_undefined_has_not_passed(bowl, keys, aim):
    study = falsify(bowl | keys, "inputs.b=-1..1", runs=8, **aim)
    count = (study.trials["inputs.b"] < 0).sum()
    assert (study.status, study.undefined) == (1, {"root": count})
    assert study.values["inputs.b"] < 0
    assert f"root is undefined (NaN) in {count} of 8 trials" in study.summary()


def test_trials_in_which_a_when_never_happens_are_counted_and_pass(bowl):
    required = {"late": {"when": "b > 0", "then": "y > 0", "within": 1}}
    study = falsify(bowl | {"requirements": required}, "inputs.b=-1..1", runs=8)
    assert study.status == 0
    assert f"In {(study.trials['inputs.b'] <= 0).sum()} of 8 trials, late is" in study.summary()
