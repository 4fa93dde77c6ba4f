"""Who acts when. An integrator makes every mistake in timing visible."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import controller, error_of, refusal, run
from specimens import specimen

INTEGRATOR = specimen("integrator")


def test_a_row_holds_the_outputs_at_its_time_and_the_inputs_from_then_on():
    trace = run(plant=INTEGRATOR, duration=4, inputs={"u": {0: 1, 2: 10}}).trace
    assert list(trace.time) == [0, 1, 2, 3, 4]
    assert list(trace["u"]) == [1, 1, 10, 10, 10]
    assert list(trace["y"]) == [0, 1, 2, 12, 22]


def test_an_event_between_two_samples_splits_the_step():
    trace = run(plant=INTEGRATOR, duration=4, inputs={"u": {0: 0, "2.5 s": 1}}).trace
    assert list(trace["y"]) == [0, 0, 0, 0.5, 1.5]


@pytest.mark.parametrize("warm_up", [0, 0.7])
def test_the_last_instant_is_recorded_even_off_the_grid(warm_up):
    trace = run(plant=INTEGRATOR, duration=2.25, warm_up=warm_up, inputs={"u": 1}).trace
    assert list(trace.time) == [0, 1, 2, 2.25]
    assert trace["y"] == pytest.approx(trace.time + warm_up)


def test_periods_that_no_decimal_holds_do_not_drift():
    times = []
    law = controller(lambda time: times.append(time) or (1,), period=1 / 30)
    trace = run(plant=INTEGRATOR, duration=100, sample_period=0.1, controllers=[law]).trace
    assert times == [n / 30 for n in range(3001)]
    assert list(trace.time) == [n / 10 for n in range(1001)]


def test_a_controller_sees_the_new_input_and_the_plant_at_the_same_instant():
    seen = []
    law = controller(lambda *values: seen.append(values) or (1,), 2, {"y": "1", "target": "1"})
    run(plant=INTEGRATOR, duration=4, controllers=[law], inputs={"target": {0: 5, 2: 7}})
    assert seen == [(0, 0, 5), (2, 2, 7), (4, 4, 7)]


def test_writers_act_before_readers_whatever_their_order_in_the_file():
    inner = controller(lambda _, twice: (twice,), reads={"twice": "1"}, name="Inner")
    outer = controller(lambda time: (time,), writes={"target": "1"}, name="Outer")
    trace = run(
        plant=INTEGRATOR, duration=3, always=[inner], controllers=[outer],
        signals={"twice": "2 * target", "late": "u + 1"},
    ).trace  # fmt: skip
    assert list(trace["u"]) == [0, 2, 4, 6]
    assert list(trace["late"]) == [1, 3, 5, 7]


def test_the_warm_up_keeps_state_and_first_inputs_and_is_not_recorded():
    times = []
    law = controller(lambda time, target: times.append(time) or (target,), 2, {"target": "1"})
    inputs = {"target": {0: 1, 2: 0}}
    trace = run(plant=INTEGRATOR, warm_up=4, duration=4, controllers=[law], inputs=inputs).trace
    assert times == [-4, -2, 0, 2, 4]
    assert list(trace["y"]) == [4, 5, 6, 6, 6]


def test_a_run_that_the_warm_up_did_not_settle_is_flagged():
    def notes(warm_up):
        metrics = {"settling": {"settling_time": "y", "setpoint": "u", "band": 0.1}}
        lag = specimen("lag")
        return run(plant=lag, warm_up=warm_up, duration=5, inputs={"u": 1}, metrics=metrics).notes

    assert "outside its band" in notes(1)[0]
    assert notes(10) == ()


def test_a_ramp_is_followed_and_its_ends_split_the_step():
    schedule = {0: 0, 1.5: {"ramp_to": 4, "over": 2}, 5: 1}
    trace = run(plant=INTEGRATOR, duration=6, inputs={"u": schedule}).trace
    assert list(trace["u"]) == [0, 0, 1, 3, 4, 1, 1]
    assert trace["y"] == pytest.approx([0, 0, 0.25, 2.25, 6, 10, 11])
    held = run(plant=INTEGRATOR, duration=6, inputs={"u": schedule}, coupling="held").trace
    assert list(held["y"]) == [0, 0, 0, 1, 4.5, 8.5, 9.5]
    assert [(event.begins, event.time) for event in trace.events] == [(1.5, 3.5), (5, 5)]


def test_a_ramp_can_begin_at_the_start_and_outlast_many_bursts():
    schedule = {0: {"from": 2, "ramp_to": 10002, "over": 10000}}
    trace = run(plant=INTEGRATOR, warm_up=3, duration=10000, inputs={"u": schedule}).trace
    assert trace["u"] == pytest.approx(trace.time + 2)


def test_a_slower_plant_is_held_and_never_read_ahead():
    plant = {"use": INTEGRATOR, "step": 3, "fixed_step": True}
    law = controller(lambda time: (time + 1,))
    trace = run(plant=plant, duration=6, controllers=[law]).trace
    assert list(trace["y"]) == [0, 0, 0, 3, 3, 3, 15]


def test_an_event_splits_a_plants_own_step_unless_that_is_fixed():
    plant, inputs = {"use": INTEGRATOR, "step": 4}, {"u": {0: 0, 1: 1}}
    assert run(plant=plant, duration=4, inputs=inputs).trace["y"][-1] == 3
    message = refusal(plant=plant | {"fixed_step": True}, duration=4, inputs=inputs)
    assert "fixed step of 4 s, and the event in u (1 s) falls between" in message


def test_an_fmu_that_takes_only_constant_steps_gets_them():
    constant = specimen(
        "integrator", capabilities={"canHandleVariableCommunicationStepSize": "false"}
    )
    assert "falls between" in refusal(plant=constant, duration=4, inputs={"u": {0: 0, 2.5: 1}})
    assert run(plant=constant, duration=4, inputs={"u": {0: 0, 2: 1}}).trace["y"][-1] == 2


def test_what_a_controller_records_is_traced_and_may_be_missing():
    def step(self, time):
        self.guess = time * 2 if time else None
        return (0,)

    law = controller(None, records={"guess": "K"})
    law.step = step
    trace = run(plant=INTEGRATOR, duration=2, controllers=[law]).trace
    np.testing.assert_equal(trace["guess"], [np.nan, 2, 4])
    assert trace.units["guess"] == "K"


@pytest.mark.parametrize("answer", [1.0, (1, 2), None, ("high",)])
def test_a_wrong_answer_from_a_controller_is_explained(answer):
    message = error_of(plant=INTEGRATOR, duration=2, controllers=[controller(lambda _: answer)])
    assert "controller 'Law' failed at t = 0 s" in message
    assert "one number for each signal in `writes`" in message


@pytest.mark.parametrize(("period", "warm_up", "at"), [(1, 0, 3000), (0.5, 0, 7.5), (1, 9, -4)])
def test_a_nan_is_blamed_on_who_wrote_it_and_when(period, warm_up, at):
    law = controller(lambda time, y: (np.nan if time == at else y,), period, {"y": "1"})
    message = error_of(plant=INTEGRATOR, warm_up=warm_up, duration=9000, controllers=[law])
    assert f"controller 'Law' failed at t = {at} s" in message
    assert "u is NaN" in message


TIMES = st.fractions(Fraction(1, 6), 4, max_denominator=6)


@settings(max_examples=60)
@given(sample=TIMES, period=TIMES, warm_up=TIMES | st.just(0), duration=TIMES, event=TIMES)
def test_any_mix_of_periods_matches_exact_arithmetic(sample, period, warm_up, duration, event):
    duration *= 3
    law = controller(
        lambda _, y, target: (target - y / 8,), float(period), {"y": "1", "target": "1"}
    )
    trace = run(
        plant=INTEGRATOR, controllers=[law], inputs={"target": {0: 1, f"{event} s": -2}},
        sample_period=f"{sample} s", warm_up=f"{warm_up} s", duration=f"{duration} s",
    ).trace  # fmt: skip

    acts = {-warm_up, *(n * period for n in range(-30, 80) if -warm_up <= n * period <= duration)}
    rows = {duration, *(n * sample for n in range(80) if n * sample <= duration)}
    y, u, before, expected = Fraction(0), Fraction(0), -warm_up, []
    for time in sorted(acts | rows):
        y, before = y + u * (time - before), time
        if time in acts:
            u = (-2 if time >= event else 1) - y / 8
        if time in rows:
            expected.append((time, y, u))
    found = np.column_stack([trace.time, trace["y"], trace["u"]])
    np.testing.assert_allclose(found, np.array(expected, float), atol=1e-9)
