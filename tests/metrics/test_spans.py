"""Metrics on parts of a run, on signals with gaps, and against setpoints in other units."""

import pytest
from running import error_of, run
from specimens import specimen


def metrics_of(metrics, **scenario):
    base = {"plant": specimen("lag"), "duration": 100, "inputs": {"u": 1}}
    return run(**base | scenario, metrics=metrics).metrics


@pytest.mark.parametrize(("span", "duration"), [({"to": 50}, 100), ({}, 50)])
@pytest.mark.parametrize("later", [{}, {60: {"ramp_to": 3, "over": 5}}])
def test_a_setpoint_step_at_the_end_of_the_span_does_not_unsettle_it(span, duration, later):
    settling = {"settling_time": "y", "setpoint": "u", "band": 0.05, **span}
    found = metrics_of({"s": settling}, inputs={"u": {0: 1, 50: 2, **later}}, duration=duration)
    assert found["s"] == 3  # exp(-3) < 0.05


def test_a_formula_of_steps_is_integrated_as_steps():
    found = metrics_of(
        {"area": {"integral": "twice"}}, inputs={"u": {0: 1, 50: 2}}, signals={"twice": "2 * u"}
    )
    assert found["area"] == 300


def test_a_formula_takes_the_elements_of_an_array():
    found = metrics_of(
        {"end": {"final": "total"}},
        plant=specimen("arrays", version=3),
        inputs={"u[1]": 1, "u[2]": 2, "u[3]": 3},
        signals={"total": "y[1] + y[2] + matrix[1, 3]"},
        record="matrix[1,3]",
    )
    assert found["end"] == 6 + 6 + 1


def test_a_setpoint_step_just_before_the_end_does():
    tracked = {"track": "y", "setpoint": "u", "band": 0.05}
    assert metrics_of({"s": tracked}, inputs={"u": {0: 1, 99.5: 2}})["s_settling_time"] is None


def test_a_span_may_end_between_rows():
    metrics = {
        "held": {"integral": "u", "from": 15, "to": 55},
        "rising": {"mean": "y", "from": 22, "to": 26},
        "late": {"overshoot": "y", "setpoint": 0, "from": 60, "to": 75},
    }
    found = metrics_of(
        metrics, plant=specimen("integrator"), sample_period=20, inputs={"u": {0: 1, 70: 2}}
    )
    assert (found["held"], found["rising"], found["late"]) == pytest.approx((40, 24, 0))


def test_gaps_in_a_derived_signal_are_left_out():
    derived = {
        "gappy": {"use": lambda frame: frame.time.where(frame.time >= 50)},
        "empty": {"use": lambda frame: float("nan")},
    }
    kinds = {"min": 50, "max": 100, "mean": 75, "integral": 3750, "change": 50, "travel": 50}
    metrics = {kind: {kind: "gappy"} for kind in kinds} | {"none": {"integral": "empty"}}
    assert metrics_of(metrics, derived=derived) == kinds | {"none": None}


def test_a_setpoint_is_converted_to_its_signals_unit():
    found = metrics_of(
        {"error": {"mean_abs_error": "y", "setpoint": "wanted"}},
        plant=specimen("lag", units={"u": "K", "y": "K"}, starts={"start_steady": 1}),
        inputs={"u": "300 K", "wanted": {0: "26.85 degC", 50: "28.85 degC"}},
    )
    assert found["error"] == pytest.approx(1)


def test_a_function_that_gives_a_column_is_told_so():
    metrics = {"column": {"use": lambda frame: frame.y}}
    error = error_of(plant=specimen("lag"), duration=2, inputs={"u": 1}, metrics=metrics)
    assert "it gave a Series" in error
