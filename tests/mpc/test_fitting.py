"""The fit of mpc's model, on a system that is known."""

import numpy as np
import pytest
from cosim_controllers.mpc import model as layout
from cosim_controllers.mpc.experiments import Records
from cosim_controllers.mpc.fitting import PREDICTED, WINDOW, Fit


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


def test_the_fit_learns_a_nonlinear_lag():
    records, unseen = lags(60, 0), lags(10, 1)
    fit = Fit(records, 0)
    before = fit.errors(unseen)[..., 0].std()
    fit.improve([records, records], 500, 0.01)
    assert fit.errors(unseen)[..., 0].std() < 0.15 * before


def test_the_model_that_mpc_runs_is_the_one_that_torch_fitted():
    records = lags(4, 0)
    fit = Fit(records, 0)
    fit.improve([records, records], 20, 0.1)
    points = layout.at_rest((records.signals - fit.mean) / fit.spread)
    state, errors = points[:, 0, : layout.STATES], fit.errors(records)
    for period in range(WINDOW):
        outcome = fit.model.layers(np.hstack([state, points[:, period, layout.STATES :]]))[2]
        state = outcome[:, : layout.STATES]
        predicted = outcome[:, PREDICTED] * fit.outcome_spread + fit.outcome_mean
        # Each run has three windows.
        assert errors[period, ::3] == pytest.approx(
            predicted - records.outcomes[:, period], abs=1e-4
        )
