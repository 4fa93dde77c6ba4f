"""A sensor's period and delay, with its other stages. The signal is the time itself."""

import numpy as np
import pytest
from running import refusal, run
from specimens import specimen


def measured(plant="integrator", sample_period=1, warm_up=0, **sensor):
    keys = {"duration": 8, "sample_period": sample_period, "warm_up": warm_up, "inputs": {"u": 1}}
    return run(plant=specimen(plant), sensors={"y": sensor}, **keys).trace["y_measured"]


def test_a_sample_is_held_from_its_arrival_to_that_of_the_next():
    assert list(measured(period="2.5 s", delay="500 ms")) == [0, 0, 0, 2.5, 2.5, 2.5, 5, 5, 7.5]


def test_samples_under_way_cross_the_end_of_the_warm_up():
    assert list(measured(delay=1.5, warm_up=2))[:3] == [0.5, 1.5, 2.5]


def test_the_lag_comes_before_the_sampling():
    taken = np.array([0, 0, 0, 2.5, 2.5, 2.5, 5, 5, 7.5])
    expected = taken - 2 * (1 - np.exp(-taken / 2))
    assert measured(lag=2, period=2.5, delay=0.5) == pytest.approx(expected)


def test_faults_are_timed_as_the_controller_meets_them():
    faults = [{"kind": "stuck", "from": 3, "to": 5}, {"kind": "dropout", "from": 6, "to": 7}]
    assert list(measured(delay=1, faults=faults)) == [0, 0, 1, 1, 1, 4, 0, 6, 7]


@pytest.mark.parametrize("sensor", [{"period": 2}, {"period": 0.3, "delay": 1.25}, {"delay": 0.5}])
def test_noise_is_drawn_for_each_sample_whatever_the_rows(sensor):
    dense, sparse = (measured(sample_period=rows, noise=1, **sensor) for rows in (1, 4))
    assert list(sparse) == list(dense[::4])
    assert len(set(dense - measured(**sensor))) == len(set(measured(**sensor)))


@pytest.mark.parametrize(
    ("sensor", "cause"),
    [
        ({"period": 0}, "the period cannot be 0"),
        ({"delay": "-1 s"}, "the delay cannot be -1 s"),
        ({"delay": "3 K"}, "is not a time"),
        ({"period": "1 ns"}, "lengthen the period of the sensor on y"),
    ],
)
def test_bad_times_are_refused(sensor, cause):
    keys = {"plant": specimen("integrator"), "duration": 8, "inputs": {"u": 1}}
    assert cause in refusal(sensors={"y": sensor}, **keys)


@pytest.mark.parametrize("sensor", [{"period": 1.5}, {"delay": 0.25}])
def test_no_sample_is_taken_between_the_fixed_steps_of_a_plant(sensor):
    plant = {"use": specimen("integrator"), "step": 1, "fixed_step": True}
    said = refusal(plant=plant, duration=8, inputs={"u": 1}, sensors={"y": sensor})
    assert "falls between two steps" in said
