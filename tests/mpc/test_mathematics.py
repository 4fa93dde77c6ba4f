"""Derivatives against differences, and the filter on a plant that stands still."""

import numpy as np
import pytest
from cosim_controllers.mpc import model as layout
from cosim_controllers.mpc.estimator import Estimator
from cosim_controllers.mpc.forecast import MOVES, Forecaster
from cosim_controllers.weights_file import SHIPPED

WARM = np.array([38.0, 7.5, 6.8, 80.0, 3500, 120, 85, -10, -10, 3, 350])


@pytest.fixture(scope="module")
def model():
    return layout.read_model(SHIPPED / "mpc.safetensors")[0]


def test_the_jacobian_matches_differences(model):
    point = np.random.default_rng(0).normal(0, 0.5, (1, layout.POINT))
    nudges = 1e-6 * np.eye(layout.POINT)
    differences = (model.layers(point + nudges)[2] - model.layers(point - nudges)[2]) / 2e-6
    assert model.linearised(point)[1][0] == pytest.approx(differences.T, abs=1e-6)


def test_the_slopes_of_a_plan_match_differences(model):
    estimator = Estimator(model)
    estimator.update(WARM)
    estimator.update(WARM)  # a surprise, so that gains and biases take part
    assert abs(estimator.gain - 1).max() > 1e-3
    forecaster = Forecaster(estimator, np.array([300, 6, 6]))
    plan = np.random.default_rng(0).uniform(-0.2, 0.2, MOVES)
    forecast = forecaster.run(WARM[4:7], np.vstack([plan, plan + 1e-6 * np.eye(MOVES)]))
    slopes, values = forecaster.slopes(forecast, 0)[0], forecast.values
    assert slopes == pytest.approx((values[..., 1:] - values[..., :1]) / 1e-6, abs=2e-3)


def test_the_filter_leaves_no_offset_on_a_plant_that_the_model_does_not_know(model):
    estimator = Estimator(model)
    for _ in range(400):
        estimator.update(WARM)
    assert [estimator.reading(sensor) for sensor in range(4)] == pytest.approx(WARM[:4], abs=0.01)


@pytest.mark.parametrize("lost", [0.0, np.nan])
def test_the_filter_rides_out_a_lost_pressure_but_believes_a_high_one(model, lost):
    estimator = Estimator(model)
    for pressure in [7.5] * 30 + [lost] * 5:
        estimator.update(np.r_[WARM[0], pressure, WARM[2:]])
    assert estimator.reading(layout.PRESSURE) == pytest.approx(7.5, abs=0.2)
    estimator.update(np.r_[WARM[0], 12.0, WARM[2:]])
    assert estimator.reading(layout.PRESSURE) > 9.5
