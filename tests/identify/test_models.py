"""The models recover plants with known equations, on trips that they have not seen."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from identify.rooms import OPTIONS, room, saved, schedule, trips
from scipy.signal import lfilter

from cosim.identify import identify
from cosim.identify.feedback import FreeRuns
from cosim.identify.lags import LagModel
from cosim.identify.layers import Scaling


def error_on_a_new_trip(result, by_flow=True, start=None):
    inputs = schedule(np.random.default_rng(99))
    start = start or [inputs[0, 0]] * 2
    return np.sqrt(
        np.mean((result.simulate(start, inputs[:-1]) - room(start, inputs, by_flow)) ** 2)
    )


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    return saved(trips(6, noise=0.2), tmp_path_factory.mktemp("log") / "log.csv")


@pytest.fixture(scope="module")
def lags(noisy):
    return identify(noisy, **OPTIONS)


@pytest.mark.parametrize("model", ["stable", "linear"])
def test_a_linear_plant_is_recovered_from_any_start(tmp_path, model):
    result = identify(saved(trips(3, by_flow=False), tmp_path / "log.csv"), model=model, **OPTIONS)
    assert error_on_a_new_trip(result, by_flow=False, start=[30, -10]) < 1e-3
    assert result.metrics["one_step"]["nrmse"] < 1e-5


def test_fitting_free_runs_sees_through_sensor_noise(tmp_path):
    log = saved(trips(3, noise=0.5, by_flow=False), tmp_path / "log.csv")
    stable, linear = (
        error_on_a_new_trip(identify(log, model=model, **OPTIONS), by_flow=False)
        for model in ("stable", "linear")
    )
    assert stable < min(0.5, linear / 2)  # under the noise itself


def test_lags_find_the_flow_and_beat_the_regression(noisy, lags):
    assert isinstance(lags.model, LagModel)
    assert lags.data.inputs[lags.model.bank.gate].name == "flow"
    linear = identify(noisy, model="linear", **OPTIONS)
    assert error_on_a_new_trip(lags) < error_on_a_new_trip(linear) / 2


def test_a_wall_that_is_not_measured_becomes_a_hidden_state(tmp_path):
    log = saved(trips(4, by_flow=False), tmp_path / "log.csv")
    stable, linear = (
        identify(log, model=model, **OPTIONS | {"states": "air"}).metrics["free_run"]["nrmse"]
        for model in ("stable", "linear")
    )
    assert stable < min(0.01, linear / 3)


def test_an_oscillation_is_learned(tmp_path):
    force = np.repeat(np.random.default_rng(0).uniform(size=12), 30)
    position = lfilter([0, 0.1], [1, -1.8, 0.9], force)
    log = pd.DataFrame({"time": np.arange(360), "force": force, "position": position})
    result = identify(saved(log, tmp_path / "log.csv"), states="position", inputs="force")
    assert result.metrics["free_run"]["rmse"] < 1e-3


def test_growing_data_give_a_stable_model_and_an_unstable_regression(tmp_path):
    time = np.arange(100)
    log = pd.DataFrame({"time": time, "x": 1.03**time, "u": np.sin(time)})
    ends = [
        identify(saved(log, tmp_path / "log.csv"), states="x", inputs="u", model=model).simulate(
            [1.0], np.zeros((2000, 1))
        )[-1, 0]
        for model in ("stable", "linear")
    ]
    assert abs(ends[0]) < 1e4 < 1e20 < ends[1]


@settings(max_examples=10)
@given(seed=st.integers(0, 1000))
def test_lags_forget_their_start_whatever_the_weights_and_inputs(lags, seed):
    random = np.random.default_rng(seed)
    model = dataclasses.replace(
        lags.model,
        drive_weights=random.normal(size=lags.model.drive_weights.shape),
        start_weights=random.normal(size=lags.model.start_weights.shape),
    )
    inputs = random.normal(scale=1000, size=(8000, 3))
    one, other = (model.simulate(np.array([start, 0.0]), inputs) for start in (-50, 50))
    assert abs(one - other)[1].max() > 1
    assert abs(one - other)[-1].max() < 1e-2


def test_the_slopes_of_a_free_run_match_finite_differences(lags):
    runs = FreeRuns(lags.data, Scaling.of(lags.data), order=2)
    weights = runs.first_weights()
    change = 1e-7 * np.random.default_rng(0).normal(size=weights.shape)
    difference = (runs.errors(weights + change) - runs.errors(weights - change)) / 2
    np.testing.assert_allclose(runs.slopes(weights) @ change.ravel(), difference, atol=1e-11)


def test_reported_errors_are_those_of_a_model_that_never_saw_the_trip(tmp_path, noisy, lags):
    log = pd.read_csv(noisy)
    rest = identify(saved(log[log.trip != "trip 2"], tmp_path / "rest.csv"), **OPTIONS)
    trip = lags.data.trips[2]
    errors = (rest.simulate(trip.states[0], trip.inputs[:-1]) - trip.states)[2:]
    reported = lags.metrics["free_run"]["trips"]["trip 2"]
    assert reported["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)
    assert lags.metrics["units"] == {"air": "K", "wall": "K"}
