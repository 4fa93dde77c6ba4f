"""The ensemble lets chance pass, and nothing else."""

import math

import numpy as np
import pytest
from running import controller
from specimens import specimen

from cosim.check import chance, check
from cosim.check.baseline import StoredEnsemble, packed
from cosim.check.items import Item
from scripts.gate_study import drawn, verdicts


@pytest.fixture
def verdict(tmp_path):
    accepted = None

    def against(before, now):
        """Given the very same `before` as last time, this keeps its baseline."""
        nonlocal accepted
        if before is not accepted:
            assert check(before, tmp_path, accept=True, in_process=True).accepted
            accepted = before
        return check(now, tmp_path, in_process=True)

    return against


def loop(law, inputs, duration=400, **keys):
    reads = {"y": "1"} | dict.fromkeys(inputs, "1")
    return {
        "plant": str(specimen("lag")),
        "controllers": [{"use": controller(law, reads=reads)}],
        "parameters": {"time_constant": 0.01, "y_start": 0.3},
        "duration": duration,
        "inputs": inputs,
        "metrics": {"level": {"mean": "y", "better": "higher"}},
    } | keys


def chaos(rate, scale=1.0, **keys):
    """The logistic map: any nudge sends it another way within a few dozen steps."""
    return loop(lambda time, y, rate: (rate * y * (1 - y / scale),), {"rate": rate}, **keys)


@pytest.mark.parametrize("gate", ["curves", "metrics"])
def test_a_chaotic_loop_passes_a_nudge_and_fails_a_change(verdict, gate):
    pair = chaos(3.9, check={"gate": gate}), chaos(3.900002, check={"gate": gate})
    both_ways = verdict(*pair), verdict(*reversed(pair))  # one of them has the worse metric
    assert all(both_ways)
    assert any(one.runs[0].by_chance for one in both_ways)
    assert not verdict(chaos(3.9, check={"gate": gate}), chaos(3.9, 0.95, check={"gate": gate}))


@pytest.mark.parametrize("seed", range(4))
def test_a_thermostat_whose_cycle_drifts_passes_a_nudge_and_fails_a_change(verdict, seed):
    def scenario(outside, power=30.0):
        state = {}

        def law(time, y, outside):
            state["on"] = time > 0 and (y < 19 or (state["on"] and y < 21))
            return (outside + power * state["on"],)

        parameters = {"time_constant": 30, "y_start": 20}
        return loop(law, {"outside": outside}, duration=3000, parameters=parameters)

    outside = np.random.default_rng(seed).uniform(2, 10)
    before = scenario(outside)
    assert verdict(before, scenario(outside * (1 + 1e-5))).failures == []
    assert not verdict(before, scenario(outside, 30.6))


@pytest.mark.parametrize("rate", [3.77, 3.8, 3.91, 3.95])
def test_chaos_is_not_taken_for_a_special_case(verdict, rate):
    assert verdict(chaos(rate), chaos(rate + 2e-6)).failures == []


def test_where_only_worse_metrics_fail_a_better_ensemble_passes(verdict):
    assert verdict(
        chaos(3.9, check={"gate": "metrics"}), chaos(3.9, 1.05, check={"gate": "metrics"})
    )


def test_without_an_ensemble_chance_fails(verdict):
    assert not verdict(chaos(3.9), chaos(3.900002, check={"ensemble": False}))
    unprepared = verdict(chaos(3.9, check={"ensemble": False}), chaos(3.900002))
    assert not unprepared
    assert "its baseline has no nudged runs" in unprepared.notes[0]


def test_chance_excuses_no_missed_expectation(verdict):
    expect = {"*": {"level": {"max": 0.1}}}
    (failure,) = verdict(chaos(3.9), chaos(3.900002, expect=expect)).failures
    assert "above the maximum" in failure


def test_a_single_wrong_step_in_a_steady_loop_fails(verdict):
    before = loop(lambda time, y, goal: (goal * time,), {"goal": 0.5})
    now = loop(lambda time, y, goal: (goal * time + (time == 120),), {"goal": 0.5})
    assert not verdict(before, now)
    assert not verdict(now, before)


@pytest.mark.parametrize("gate", ["curves", "metrics"])
@pytest.mark.parametrize(
    "is_special",
    [
        lambda x: x == 2.5,
        lambda x: math.isclose(x, 2.5),
        lambda x: round(x, 4) == 2.5,
        lambda x: x >= 2.5,
        lambda x: np.float32(x) <= 2.5,
        lambda x: x > 2.49995,
    ],
)
def test_a_change_on_the_runs_own_side_of_a_threshold_is_no_chance(verdict, is_special, gate):
    def scenario(special):
        law = lambda time, y, x: (special if is_special(x) else 4.0,)  # noqa: E731
        return loop(law, {"x": 2.5}, duration=20, check={"gate": gate})

    high, level = scenario(6.0), scenario(4.0)
    for before, now in ((high, 5.0), (high, 1.0), (level, 3.0)):
        assert not verdict(before, scenario(now))


@pytest.mark.parametrize(
    "edited",
    [lambda x: False, lambda x: x <= 2, lambda x: x > 2.5],
    ids=["gone", "moved", "inverted"],
)
def test_a_broken_branch_is_no_chance_where_the_input_sits_on_its_threshold(verdict, edited):
    def scenario(is_cold):
        return loop(lambda time, y, x: (6.0 if is_cold(x) else 4.0,), {"x": 2.5}, duration=20)

    assert not verdict(scenario(lambda x: x <= 2.5), scenario(edited))


def test_a_short_outage_that_few_nudged_runs_have_is_no_chance(verdict):
    def scenario(outage):
        state = {}

        def law(time, y, goal):
            state["on"] = time > 0 and (y < goal - 0.5 or (state["on"] and y < goal + 0.5))
            return (30.0 * (state["on"] and not (goal == 20.5 and 600 <= time < 600 + outage)),)

        keys = {"sensors": {"y": {"noise": 0.05}}, "metrics": {"coldest": {"min": "y"}}}
        parameters = {"time_constant": 100, "y_start": 20.5}
        return loop(law, {"goal": 20.5}, duration=1500, parameters=parameters, **keys)

    assert not verdict(scenario(0), scenario(12))


def test_a_special_case_that_is_gone_is_no_chance(verdict):
    def scenario(special):
        return loop(lambda time, y, x: (special if x == 2 else 4.0,), {"x": 2}, duration=20)

    assert not verdict(scenario(6.0), scenario(4.0))


def test_a_swing_between_sparse_rows_is_seen(verdict):
    def scenario(swing, **keys):
        law = lambda time, y, goal: (goal + swing * (time % 6 == 3),)  # noqa: E731
        return loop(law, {"goal": 0.5}, duration=180, metrics={}, **{"sample_period": 60} | keys)

    assert verdict(scenario(0.4), scenario(0.4))
    assert "between rows leaves its tube" in verdict(scenario(0), scenario(0.4)).failures[0]
    assert "rows are 60 s apart" in verdict(scenario(0, sample_period=1), scenario(0.4)).failures[0]


def test_a_mode_is_left_alone_if_something_else_can_be_nudged(verdict):
    def scenario(rate):
        inputs = {"rate": rate, "mode": 2}
        return loop(lambda time, y, rate, mode: (rate * y * (1 - y) * (mode == 2),), inputs)

    assert verdict(scenario(3.9), scenario(3.900002))


@pytest.mark.parametrize("gate", ["curves", "metrics"])
def test_a_plant_that_feels_the_nudges_strongly_hides_no_change(verdict, gate):
    def scenario(gain):
        law = lambda time, y, pressure: (gain * (pressure - 101_300),)  # noqa: E731
        return loop(law, {"pressure": 101_325.5}, duration=20, check={"gate": gate})

    assert not verdict(scenario(1.0), scenario(0.98))


def test_a_plant_without_inputs_is_nudged_through_its_parameters(verdict):
    def ball(restitution):
        parameters = {"restitution": restitution}
        return {
            "plant": str(specimen("ball", kind="model_exchange")),
            "duration": 8,
            "sample_period": 0.05,
            "parameters": parameters,
        }

    assert verdict(ball(0.95), ball(0.95001)).runs[0].by_chance
    assert not verdict(ball(0.95), ball(0.949))


def test_an_input_at_the_end_of_its_range_is_not_nudged_past_it(tmp_path):
    short = {"duration": 10}  # the blower is at 1, and the FMU refuses more
    assert (
        check("wind_tunnel_1", tmp_path, accept=True, overrides=short, in_process=True).notes == ()
    )


def test_a_nudged_run_that_fails_excuses_nothing(verdict):
    def scenario(gain):
        return loop(lambda time, y, x: (gain / (x == 0.5),), {"x": 0.5}, duration=20)

    failed = verdict(scenario(1.0), scenario(2.0))
    assert (failed.passed, failed.result.failed) == (False, ())


def test_a_new_sensor_is_compared_with_the_truth(verdict):
    steady = loop(lambda time, y, goal: (goal,), {"goal": 0.5}, duration=20)
    assert verdict(steady, steady | {"sensors": {"y": {"bias": 1e-6}}})
    (failure,) = verdict(steady, steady | {"sensors": {"y": {"bias": 0.01}}}).failures
    assert "y_measured leaves its tube" in failure


def test_false_alarms_are_as_rare_as_stated_for_any_number_of_features():
    draw = np.random.default_rng(0)
    heavy = (draw.standard_cauchy((20, 30)) * (draw.random((20, 1)) < 0.7) for _ in range(600))
    assert sum(map(chance.is_systematic, heavy)) <= 3  # 0.6 are expected
    shifted = draw.normal(size=(20, 300))
    shifted[:, 7] += 2
    assert chance.is_systematic(shifted)


def test_features_come_back_from_their_text():
    table = np.random.default_rng(0).normal(size=(20, 25)).astype(np.float32)
    table[3, 4] = np.nan
    stored = StoredEnsemble(metric={"cut": packed(table[:, :1])[:40]}, curve={"y": packed(table)})
    np.testing.assert_array_equal(stored.table(Item("curve", "y")), table)
    assert stored.table(Item("metric", "cut")) is stored.table(Item("metric", "y")) is None


def test_on_the_heat_pump_nudges_pass_and_changes_fail():
    scenario = next(drawn(0, 1)) | {"duration": "10 min"}
    for kind, found in verdicts(scenario, 1, ["rule"]):
        assert found.passed == (kind == "nudge"), kind
