import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cosim.check.curve import Curve, Tube, simplified

TIME = np.arange(401.0)


def wave(seed):
    rng = np.random.default_rng(seed)
    return sum(rng.normal() * np.sin(TIME / rng.uniform(3, 60) + rng.normal()) for _ in range(4))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    values=st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1, max_size=60),
    held=st.booleans(),
    resolution=st.sampled_from([0, 1e-13, 0.003, 0.1, 70]),
)
def test_a_signal_is_within_the_resolution_of_its_own_baseline(values, held, resolution):
    values = np.array(values)
    time = np.arange(len(values)) / 30
    curve = simplified(time, values, held, resolution)
    assert np.array_equal(np.isnan(curve.at(time)), np.isnan(values))
    assert not Tube(curve, 0, resolution).excess(time, values).any()


def test_a_long_smooth_signal_needs_few_points_and_keeps_a_spike():
    time = np.arange(100_000) / 10
    values = 40 - 60 * np.exp(-time / 500)
    values[77_777] += 3
    curve = simplified(time, values, False, 0.05)
    assert len(curve.time) < 70
    assert np.abs(curve.at(time) - values).max() <= 0.05


def test_a_signal_that_oscillates_for_ever_is_simplified_too():
    time = np.arange(50_000.0)
    values = np.sin(time / 10) * np.linspace(1, 2, len(time))
    curve = simplified(time, values, False, 0.1)
    assert len(curve.time) < len(time) / 3
    assert np.abs(curve.at(time) - values).max() <= 0.1


def test_a_held_signal_is_stored_at_its_changes():
    curve = simplified(TIME, np.where(TIME < 100, 3000.0, 3100.0), True, 10)
    assert (curve.time.tolist(), curve.values.tolist()) == ([0, 100, 400], [3000, 3100, 3100])


@pytest.mark.parametrize(("delay", "inside"), [(-11, False), (-10, True), (10, True), (11, False)])
def test_a_step_may_come_sooner_or_later_by_the_time_tolerance(delay, inside):
    tube = Tube(simplified(TIME, 1.0 * (TIME >= 100), True, 0.001), 10, 0.01)
    assert tube.excess(TIME, 1.0 * (100 + delay <= TIME)).any() != inside


def test_excess_is_the_signed_distance_from_the_tube():
    tube = Tube(Curve(np.array([0.0, 10]), np.array([0.0, 20])), 1, 0.5)
    excess = tube.excess(np.array([5.0, 5, 5, 10]), np.array([12.4, 13, 7, 21]))
    assert excess == pytest.approx([0, 0.5, -0.5, 0.5])


def test_a_gap_is_a_difference_unless_the_baseline_has_it_too():
    values = np.where(TIME < 100, np.nan, 1.0)
    tube = Tube(simplified(TIME, values, False, 0.01), 5, 0.1)
    assert not tube.excess(TIME, np.where(TIME < 104, np.nan, 1.0)).any()
    assert np.isnan(tube.excess(TIME, np.where(TIME < 120, np.nan, 1.0))).any()
    assert np.isnan(tube.excess(TIME, np.ones_like(TIME))).any()


@pytest.mark.parametrize("seed", range(8))
def test_the_tube_is_pyfunnels(seed, tmp_path):
    import pyfunnel

    width, height = (2.0, 7.5, 0.4, 25.0)[seed % 4], 0.15
    reference = wave(seed)
    test = reference + 0.3 * wave(seed + 100)
    pyfunnel.compareAndReport(
        TIME, reference, TIME, test, outputDirectory=str(tmp_path), atolx=width, atoly=height
    )
    errors = np.loadtxt(tmp_path / "errors.csv", delimiter=",", skiprows=1)[:, 1]
    excess = Tube(Curve(TIME, reference), width, height).excess(TIME, test)
    assert 0 < np.count_nonzero(errors) < len(TIME)
    assert np.abs(excess) == pytest.approx(errors, abs=1e-5)
