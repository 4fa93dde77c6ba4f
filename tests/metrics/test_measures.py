"""Each metric on a trace with a known answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cosim.metrics import measures, ratios, responses
from cosim.plan import Tracking
from cosim.trace import Event, Trace

TIME = np.arange(0, 1001) / 10
TRACKING = Tracking("y", "target", 0.5)


def trace(events=(), held=(), time=TIME, **columns):
    columns = {name: np.broadcast_to(x, time.shape).astype(float) for name, x in columns.items()}
    events = tuple(Event(end, begins, "target", 0) for begins, end in events)
    return Trace({"time": time, **columns}, {}, events, frozenset(held))


def at_worst(metric):
    return lambda *arguments: responses.worst(metric(*arguments))[1]


settling_time = at_worst(responses.settling_time)
overshoot, largest_drop = at_worst(responses.overshoot), at_worst(responses.largest_drop)


def test_settling_of_a_lag():
    lag = trace(y=40 - 60 * np.exp(-TIME / 10), target=40)
    assert settling_time(lag, TRACKING) == pytest.approx(10 * np.log(120), abs=0.1)


def test_never_leaving_the_band_is_zero_and_never_entering_is_none():
    assert settling_time(trace(y=40.5, target=40), TRACKING) == 0
    assert settling_time(trace(y=40.6, target=40), TRACKING) is None


def test_only_the_last_entry_into_the_band_counts():
    blip = trace(y=np.where((TIME >= 60) & (TIME < 61), 45, 40), target=40)
    assert settling_time(blip, TRACKING) == 61


def test_a_limit_cycle_that_happens_to_end_inside_has_not_settled():
    assert settling_time(trace(y=np.sin(TIME * np.pi / 10), target=0), TRACKING) is None
    assert settling_time(trace(y=TIME < 90, target=0), TRACKING) == 90
    assert settling_time(trace(y=TIME < 90.1, target=0), TRACKING) is None


def test_settling_counts_from_each_event_and_from_a_ramps_end():
    outside = (TIME < 5) | ((TIME >= 20) & (TIME < 32)) | ((TIME >= 50) & (TIME < 77))
    run = trace([(20, 20), (50, 70)], y=outside, target=0)
    assert responses.settling_time(run, TRACKING) == {0: 5, 20: 12, 70: 7}
    assert settling_time(run, TRACKING) == 12


@pytest.mark.parametrize("sign", [1, -1])
def test_overshoot_of_a_second_order_step(sign):
    damping = 0.3
    turning = np.sqrt(1 - damping**2)
    decay = np.exp(-damping * TIME) * (
        np.cos(turning * TIME) + damping / turning * np.sin(turning * TIME)
    )
    found = overshoot(trace(y=sign * 10 * (1 - decay), target=sign * 10), TRACKING)
    assert found == pytest.approx(10 * np.exp(-np.pi * damping / turning), rel=1e-3)


def test_a_disturbance_is_a_drop_and_only_the_swing_back_is_overshoot():
    y = np.interp(TIME, [0, 5, 10, 20, 30, 40, 50], [45, 40.1, 40.1, 33, 41, 40, 40])
    run = trace([(10, 10)], y=y, target=40)
    assert responses.largest_drop(run, TRACKING) == pytest.approx({0: 4.9, 10: 7.1})
    assert responses.overshoot(run, TRACKING) == pytest.approx({0: 0, 10: 1})


def test_errors_against_a_setpoint_that_steps():
    run = trace(held=["target"], y=0, target=np.where(TIME >= 75, 4, 0))
    assert measures.mean_abs_error(run, TRACKING) == pytest.approx(1)
    assert measures.rms_error(run, TRACKING) == pytest.approx(2)


def test_the_two_cops_differ_when_power_does():
    late = TIME >= 50
    run = trace(held=["heat", "power"], heat=np.where(late, 9, 5), power=np.where(late, 3, 1))
    assert ratios.mean_ratio(run, "heat", "power") == pytest.approx(4)
    assert ratios.integral_ratio(run, "heat", "power") == pytest.approx(3.5)


def test_a_compressor_at_rest_has_no_cop():
    run = trace(heat=8, power=np.where(TIME < 30, 0, 2))
    assert ratios.mean_ratio(run, "heat", "power") == pytest.approx(4)
    idle = trace(heat=8, power=0)
    assert ratios.mean_ratio(idle, "heat", "power") is None
    assert ratios.integral_ratio(idle, "heat", "power") is None
    assert np.isnan(ratios.MovingRatio("heat", "power", 10)(idle)).all()


def test_heat_that_outlasts_the_power_is_no_cop():
    power = np.interp(TIME % 50, [0, 30, 40], [1, 1, 0])
    run = trace(heat=3 * np.interp(TIME % 50, [0, 32, 50], [1, 1, 0.3]), power=power + 1e-6)
    assert 3 < ratios.mean_ratio(run, "heat", "power") < 3.6
    assert np.nanmax(ratios.MovingRatio("heat", "power", 2)(run)) < 50


def test_an_efficient_part_load_counts():
    run = trace(held=["power"], heat=10, power=np.where(TIME < 50, 10, 1))
    assert ratios.mean_ratio(run, "heat", "power") == pytest.approx(5.5)


def test_the_moving_cop_looks_back_one_window():
    run = trace(held=["heat"], heat=np.where(TIME >= 50, 6, 2), power=2)
    moving = ratios.MovingRatio("heat", "power", 20)(run)
    assert moving == pytest.approx(np.interp(TIME, [50, 70], [1, 3]))


def test_integrals_peaks_and_travel():
    run = trace(y=np.interp(TIME, [0, 40, 100], [1, 5, 2]))
    assert measures.integral(run, "y") == pytest.approx(330)
    assert measures.mean(run, "y") == pytest.approx(3.3)
    assert (measures.minimum(run, "y"), measures.maximum(run, "y")) == (1, 5)
    assert (measures.final(run, "y"), measures.change(run, "y")) == (2, 1)
    assert measures.travel(run, "y") == pytest.approx(7)


def test_time_beyond_limits_is_interpolated_and_not_counted_twice():
    coarse = trace(time=np.array([0.0, 10, 20]), p=[8, 12, 8], t=[130, 130, 140])
    assert measures.time_beyond(coarse, ("p", (-np.inf, 11))) == pytest.approx(5)
    assert measures.time_beyond(coarse, ("p", (9, 11))) == pytest.approx(10)
    both = trace(p=np.where(TIME < 30, 11, 9), t=np.where(TIME < 50, 140, 90), held=["p", "t"])
    assert measures.time_beyond(both, ("p", (0, 10)), ("t", (0, 135))) == pytest.approx(50)


@given(st.lists(st.floats(-2, 2), min_size=2, max_size=40))
def test_after_its_settling_time_a_signal_stays_in_its_band(values):
    run = trace(time=np.arange(len(values), dtype=float), y=np.array(values), target=0)
    if (settled := settling_time(run, TRACKING)) is not None:
        assert all(abs(value) <= 0.5 for value in values[int(settled) :])
        assert settled == 0 or abs(values[int(settled) - 1]) > 0.5


def test_a_total_of_integrals_has_no_value_if_a_signal_is_all_gaps():
    run = trace(a=2, b=3, gaps=np.nan)
    assert measures.total_integral(run, ("a", 1), ("b", 10)) == pytest.approx(3200)
    assert measures.total_integral(run, ("a", 1), ("gaps", 1)) is None
