"""Derivatives against differences, and the fit and the filter on systems that are known."""

import numpy as np
import pytest
from cosim_controllers.mpc import fitting
from cosim_controllers.mpc import model as layout
from cosim_controllers.mpc.estimator import Estimator
from cosim_controllers.mpc.fitting import Fit, Records
from cosim_controllers.mpc.forecast import MOVES, Forecaster
from cosim_controllers.weights_file import SHIPPED

WARM = np.array([38.0, 7.5, 6.8, 80.0, 3500, 120, 85, -10, -10, 3, 350])


@pytest.fixture(scope="module")
def model():
    return layout.read_model(SHIPPED / "mpc.safetensors")[0]


def lags(runs, seed):
    """Each reading follows the square of one input; the other signals are noise."""
    signals = np.random.default_rng(seed).uniform(-1, 1, (runs, 37, len(layout.SIGNALS)))
    signals[:, 0, :4] = 0
    for period in range(36):
        now = signals[:, period]
        signals[:, period + 1, :4] = 0.7 * now[:, :4] + now[:, 4:8] ** 2
    following = signals[:, 1:]
    outcomes = np.dstack([following[..., :4], 0 * following[..., 0]])
    return Records(signals[:, :-1], outcomes, signals[..., -1])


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


def test_backpropagation_matches_differences(monkeypatch):
    monkeypatch.setattr(fitting, "SINGLE", np.float64)
    fit, random = Fit(lags(4, 0), 0), np.random.default_rng(1)
    points, targets = random.normal(size=(5, 3, layout.POINT)), random.normal(size=(5, 3, 5))

    def loss():
        state, total = points[0, :, : layout.STATES], 0.0
        for point, target in zip(points, targets, strict=True):
            outcome = fit.model.layers(np.hstack([state, point[:, layout.STATES :]]))[2]
            state = outcome[:, : layout.STATES]
            error = (outcome[:, fitting.PREDICTED] - target) * fit.outcome_spread
            total += np.hypot(error / fitting.TOLERANCES, 1).sum()
        return total

    for layer, gradient in zip(fit.layers, fit.gradients(points.copy(), targets), strict=True):
        nudge, before = 1e-8 * random.normal(size=gradient.shape), loss()
        layer.weights += nudge
        assert loss() - before == pytest.approx(np.vdot(gradient, nudge), rel=1e-3)


def test_the_fit_learns_a_nonlinear_lag():
    records, unseen = lags(60, 0), lags(10, 1)
    fit = Fit(records, 0)
    before = fit.errors(unseen)[..., 0].std()
    fit.improve([records, records], 500, 0.01)
    assert fit.errors(unseen)[..., 0].std() < 0.15 * before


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
