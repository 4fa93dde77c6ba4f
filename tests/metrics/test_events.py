"""Settling time, overshoot and drop where a run has several events."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cosim
from cosim.metrics import responses
from cosim.plan import Tracking
from cosim.plan.events import sized
from cosim.trace import Event, Trace

TIME = np.arange(601.0)
TRACKING = Tracking("y", "target", 0.5)
KINDS = responses.settling_time, responses.overshoot, responses.largest_drop


def step(time, before=300, after=500, signal="flow", over=0):
    return next(sized([Event(time + over, time, signal, after)], before, None))


def answers(y, *events, target=40.0, tracking=TRACKING):
    """Settling times, overshoots and drops, each by event."""
    columns = {"time": TIME, "y": y, "target": np.broadcast_to(target, TIME.shape)}
    trace = Trace(columns, {}, tuple(sorted(events)), frozenset(["target"]))
    return [kind(trace, tracking) for kind in KINDS]


def at_worst(*arguments, **keys):
    return [responses.worst(found)[1] for found in answers(*arguments, **keys)]


def lag(start, size, time_constant=10):
    return size * (1 - np.exp(-np.maximum(TIME - start, 0) / time_constant))


def ringing(decay, period):
    return 40 - 20 * np.exp(-TIME / decay) * np.cos(2 * np.pi * TIME / period)


def dip(start, depth, width=15):
    since = np.maximum(TIME - start, 0) / width
    return -depth * since * np.exp(1 - since)


def test_each_event_has_its_own_answer():
    settling, overshoot, drop = answers(
        20 + lag(0, 20) + dip(200, 3) + dip(400, 2), step(200), step(400)
    )
    assert settling == {0: 37, 200: 64, 400: 56}
    assert drop == pytest.approx({0: 0, 200: 3, 400: 2}, abs=1e-3)
    assert max(overshoot.values()) == pytest.approx(0, abs=1e-3)


def test_an_event_before_the_signal_has_settled_does_not_stop_the_clock():
    target = np.where(TIME < 20, 40, 45)
    y = 20 + lag(0, 20) + lag(20, 5)
    assert answers(y, step(20, 40, 45, "target"), target=target)[0] == {0: 48, 20: 28}


def test_a_lowered_setpoint_is_no_drop_or_overshoot_of_an_earlier_event():
    for time in (30, 300):
        target, y = np.where(time > TIME, 40, 10), 20 + lag(0, 20) + lag(time, -30)
        _, overshoot, drop = answers(y, step(time, 40, 10, "target"), target=target)
        assert (overshoot, drop[0]) == ({0: 0, time: 0}, 0)
        assert drop[time] == pytest.approx(y[time] - 10)


@pytest.mark.parametrize("tracking", [TRACKING, Tracking("y", 0.0, 0.0)])
def test_the_drops_of_a_staircase_do_not_add_up(tracking):
    target, y = 40 - 5 * (TIME // 200).clip(0, 2), 40 + lag(200, -5) + lag(400, -5)
    events = step(200, 40, 35, "target"), step(400, 35, 30, "target")
    assert at_worst(y, *events, target=target, tracking=tracking)[2] == pytest.approx(5)


def test_a_slight_step_of_the_setpoint_answers_for_itself_if_it_throws_the_signal_out():
    target, y = np.where(TIME < 300, 40, 40.1), 39.55 + lag(300, 0.1)
    assert answers(y, step(300, 40, 40.1, "target"), target=target)[0] == {0: 0, 300: 7}


def test_a_ramp_from_the_start_counts_from_its_end():
    target = np.interp(TIME, [0, 100], [30, 40])
    y = np.interp(TIME, [0, 10, 110], [30, 30, 40])
    ramp = step(0, 30, 40, "target", over=100)
    assert answers(y, ramp, target=target)[0] == {0: 0, 100: 5}
    assert at_worst(y, ramp, step(50, 300, 301), target=target)[0] == 5
    assert at_worst(y - 5 * np.exp(-TIME / 5), ramp, target=target)[0] == 106


def test_gaps_hide_no_overshoot_and_are_not_settled():
    y = np.where(TIME < 3, np.nan, ringing(30, 40))
    assert at_worst(y)[1] == pytest.approx(at_worst(ringing(30, 40))[1])
    assert at_worst(TIME * np.nan) == [None, None, None]


SHAPES = {
    "lag": 20 + lag(0, 20, 60),
    "ringing": ringing(60, 90),
    "slow ringing": ringing(100, 250),
    "limit cycle": 40 + 0.7 * np.sin(TIME / 25),
    "relay": 40 + 1.0 * (TIME % 110 > 70),
    "late dip": 20 + lag(0, 20) + dip(350, 4),
    "offset": 20 + lag(0, 18),
}
times = st.integers(1, 1199).map(lambda n: n / 2)


@settings(max_examples=150)
@given(
    st.sampled_from(sorted(SHAPES)),
    st.lists(times, max_size=2, unique=True),
    st.lists(st.tuples(times, st.sampled_from([0, 0, 40, 500])), min_size=1, max_size=4),
)
def test_trivial_events_hide_nothing_and_add_no_settling_time(shape, real, trivial):
    events = [step(time) for time in real]
    more = [step(time, 3, 3.01, "wind", min(over, 599.5 - time)) for time, over in trivial]
    before, after = at_worst(SHAPES[shape], *events), at_worst(SHAPES[shape], *events, *more)
    assert after[0] == before[0]
    assert after[1] >= before[1] and after[2] >= before[2]


@pytest.mark.parametrize("shape", sorted(SHAPES.keys() - {"late dip", "relay"}))
def test_a_large_event_that_does_nothing_hides_nothing(shape):
    before = at_worst(SHAPES[shape])
    for time in range(1, 600, 7):
        after = at_worst(SHAPES[shape], step(time))
        assert after[0] == before[0], time
        assert after[1] >= before[1] and after[2] >= before[2], time


@pytest.mark.parametrize("shape", ["lag", "ringing", "offset"])
def test_a_trivial_event_invents_nothing(shape):
    before = at_worst(SHAPES[shape])
    for time in [*range(1, 600, 7), 599.5]:
        assert at_worst(SHAPES[shape], step(time, 3, 3.01)) == pytest.approx(before), time


@pytest.mark.parametrize("time", ["3 min", "20 min", "1799 s"])
def test_a_trivial_event_does_not_pass_a_slow_cold_start(time):
    expect = {"settling_time": {"max": "5 min"}, "overshoot": {"max": "0.5 K"}}
    overrides = {"inputs.face_velocity": {"0 s": 3, time: 3.01}, "expect": {"*": expect}}
    cold = cosim.run("cold_start_-20", controllers="rule", in_process=True)["rule"]
    assert cold.metrics["settling_time"] > 400
    result = cosim.run("cold_start_-20", controllers="rule", overrides=overrides, in_process=True)
    assert result["rule"].metrics["settling_time"] == pytest.approx(
        cold.metrics["settling_time"], rel=0.02
    )
    assert result["rule"].metrics["largest_drop"] == pytest.approx(0, abs=0.01)
    assert [miss.metric for miss in result.misses] == list(expect)
    assert "s after the start, above the maximum of 300 s" in result.misses[0].message
