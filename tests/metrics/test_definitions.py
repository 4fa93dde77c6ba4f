"""Metrics and expectations as scenarios define them."""

import re

import numpy as np
import pytest
from running import controller, error_of, refusal, run
from specimens import specimen

import cosim

LAG = {"plant": specimen("lag", units={"u": "kW", "y": "degC"}), "duration": 10, "inputs": {"u": 9}}


def test_windows_units_and_tracking():
    metrics = run(
        **LAG,
        sample_period=0.01,
        metrics={
            "energy": {"integral": "u", "unit": "Wh", "from": "-4 s"},
            "hottest": {"max": "y", "to": 1, "unit": "K"},
            "rise": {"change": "y", "unit": "degF"},
            "air": {"track": "y", "setpoint": "282.15 K", "band": "0.9 K"},
        },
    ).metrics
    assert metrics["energy"] == pytest.approx(10)
    assert metrics["hottest"] == pytest.approx(273.15 + 9 * (1 - np.exp(-1)))
    assert metrics["rise"] == pytest.approx(16.2, rel=1e-3)
    assert metrics["air_settling_time"] == pytest.approx(np.log(10), abs=0.01)
    assert metrics["air_mean_abs_error"] == pytest.approx(0.9, rel=1e-3)


def test_a_schedule_with_both_ramps_and_steps_is_integrated_exactly():
    schedule = {0: 0, 2: {"ramp_to": 4, "over": 2}, 6: 10}
    only = run(**LAG | {"inputs": {"u": schedule}}, metrics={"total": {"integral": "u"}})
    assert only.metrics["total"] == pytest.approx(4 + 8 + 40)


def test_a_ratio_of_kilowatts_and_watts_is_a_pure_number():
    signals = {"power": {"formula": "3000", "unit": "W"}}
    only = run(
        **LAG, signals=signals, metrics={"cop": {"integral_ratio": ["u", "power"]}},
        derived={"moving": {"moving_ratio": ["u", "power"], "window": 2}},
    )  # fmt: skip
    assert only.metrics["cop"] == pytest.approx(3)
    assert only.trace["moving"] == pytest.approx(3)


def test_users_functions_get_the_frame(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "def doubled(frame):\n    return 2 * frame['u']\n"
        "def total(frame):\n    return frame['twice'].sum() + frame['time'].iloc[-1]\n"
    )
    scenario = LAG | {
        "derived": {"twice": {"use": f"{file}:doubled", "unit": "kW"}},
        "metrics": {"total": {"use": f"{file}:total"}, "rows": {"use": lambda frame: len(frame)}},
    }
    assert cosim.run(scenario)["open_loop"].metrics == {"total": 11 * 18 + 10, "rows": 11}


@pytest.mark.parametrize(
    ("function", "cause"), [(lambda _: 1 / 0, "Zero"), (lambda _: np.nan, "nan")]
)
def test_a_metric_that_breaks_fails_the_run_by_name(function, cause):
    message = error_of(**LAG, metrics={"odd": {"use": function}})
    assert "the metric 'odd' failed after the run" in message
    assert cause in message


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ({"mean": "yy"}, "no signal 'yy'; did you mean 'y'?"),
        ({"mean": "y", "max": "y"}, "has mean and max"),
        ({"maen": "y"}, "no key 'maen'; did you mean 'mean'?"),
        ({"mean": "y", "unit": "bar"}, "does not convert"),
        ({"mean": "y", "from": "1 min"}, "no part of the run"),
        ({"settling_time": "y", "setpoint": 1}, "no `band`"),
        ({"overshoot": "y", "setpoint": "u"}, "does not convert"),
        ({"use": "nowhere.py:f"}, "no file 'nowhere.py'"),
    ],
)
def test_a_wrong_metric_is_refused(metric, cause):
    assert cause in refusal(**LAG, metrics={"mine": metric})


def misses(expect, **options):
    laws = [
        controller(lambda _, u=u: (u,), writes={"u": "kW"}, name=name)
        for name, u in (("good", 9), ("slow", 8.6), ("never", 5))
    ]
    metrics = {"air": {"track": "y", "setpoint": 9, "band": 0.5}}
    scenario = LAG | {"inputs": {}, "controllers": laws, "metrics": metrics, "expect": expect}
    return [miss.message for miss in cosim.run(scenario, in_process=True, **options).misses]


def test_expectations_convert_and_rank_not_settled_last():
    assert (
        misses({"good": {"air_settling_time": {"max": "0.1 min", "no_worse_than": "never"}}}) == []
    )
    found = misses({"*": {"air_settling_time": {"no_worse_than": "good"}}})
    slow = re.search(r"slow: air_settling_time is (.+) s, worse than good's 3 s", found[0])
    assert np.log(86) <= float(slow[1]) <= 5
    assert "never: air_settling_time is not settled" in found[1]
    assert "below the minimum of 1 K" in misses({"good": {"air_overshoot": {"min": "1 degC"}}})[0]


def test_an_expectation_on_a_controller_that_was_left_out_is_passed_over():
    assert misses({"never": {"air_settling_time": {"max": 1}}}, controllers="good") == []
    with pytest.raises(cosim.InputError, match="did you mean 'never'"):
        misses({"nevr": {"air_settling_time": {"max": 1}}})


def test_a_compressor_that_runs_down_to_rest_keeps_a_sensible_cop():
    speed = {"compressor_speed": "rpm"}
    metrics = run(
        plant={"use": "co2_heat_pump", "actuators": {"compressor_speed": {"min": 0}}},
        controllers=[controller(lambda time: (3000 * (time < 300),), 10, writes=speed)],
        duration=600,
        inputs={"ambient_temperature": 10, "airflow": 300},
    ).metrics
    assert metrics["mean_cop"] == pytest.approx(metrics["energy_cop"], rel=0.35)


def test_a_resumed_sweep_recalls_every_event(tmp_path):
    scenario = {"extends": "setpoint_step", "controllers": ["rule"], "warm_up": 0, "duration": 90}
    scenario |= {"sweep": {"seed": [1, 2]}}
    journal = tmp_path / "journal"
    first = cosim.run(scenario, jobs=1, resume=journal).runs
    size = journal.stat().st_size
    again = cosim.run(scenario, jobs=1, resume=journal).runs
    assert journal.stat().st_size == size
    assert [(one.settling, one.swings) for one in again] == [(x.settling, x.swings) for x in first]
    assert list(again[0].swings["overshoot"]) == [0, 60]
