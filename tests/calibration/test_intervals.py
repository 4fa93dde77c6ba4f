"""The intervals, on models without a run. The long study is benchmarks/calibration/coverage.py."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import linregress, t

from cosim.studies.calibration.estimates import estimates_of
from cosim.studies.calibration.fitting import Fitter
from cosim.studies.calibration.residuals import MeasuredSignal, Observations
from cosim.studies.ranges import Variation

TIMES = np.arange(300.0)
LINE = [Variation("slope", -5, 5), Variation("level", -5, 5)]


def fitted(parts, model, variations=LINE, start=0.4):
    observed = Observations(parts)

    def evaluate(points):
        values = ([x.at(share) for x, share in zip(variations, one, strict=True)] for one in points)
        return [None if (x := model(*one)) is None else x - observed.values for one in values]

    fitter = Fitter(evaluate, lambda *_: False, observed, variations, seed=0)
    solution = fitter.fit(fitter.first_start(np.full(len(variations), start)))
    return solution.verdict, estimates_of(solution, variations)


def line(slope, level):
    return slope * TIMES / 300 + level


def lagged(seed, memory=0.9):
    noise = np.random.default_rng(seed).normal(size=600)
    return 0.1 * lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[300:]


def width(estimates):
    return np.ptp(estimates["slope"].interval)


def steady(y):
    return [MeasuredSignal("y", np.zeros(1), y[at : at + 1], at) for at in range(len(y))]


def test_steady_points_get_the_interval_of_bell_and_mccaffrey():
    """Their formulas with whole matrices, as Imbens and Kolesar write them."""
    x = np.linspace(0, 1, 12)
    y = 2 * x + 1 + 0.1 * np.tile([1, -1, -1, 1], 3)
    _, found = fitted(steady(y), lambda slope, level: slope * x + level)
    inverse = np.linalg.pinv(design := np.column_stack([x, x**0]))
    rest = np.eye(12) - design @ inverse
    raised = inverse[0] / np.sqrt(np.diag(rest))
    roots = np.linalg.eigvalsh((rest * raised).T @ (rest * raised))
    half = t.ppf(0.975, roots.sum() ** 2 / (roots @ roots)) * np.linalg.norm(raised * (rest @ y))
    oracle = linregress(x, y)
    assert half > t.ppf(0.975, 10) * oracle.stderr
    assert found["slope"].interval == pytest.approx(oracle.slope + half * np.array([-1, 1]), 1e-3)


def test_intervals_hold_the_truth_if_the_error_is_a_share_of_the_reading():
    x, hits = np.geomspace(0.2, 3, 10), 0
    for noise in np.random.default_rng(0).normal(size=(40, 10)):
        _, found = fitted(steady(2 * x * (1 + 0.02 * noise)), lambda slope: slope * x, LINE[:1])
        hits += found["slope"].interval[0] < 2 < found["slope"].interval[1]
    assert hits >= 36


def test_a_value_whose_whole_range_is_lost_in_the_noise_is_not_said_to_be_at_its_bound():
    y = line(2, 1) + lagged(2, memory=0)
    _, found = fitted([MeasuredSignal("y", TIMES, y)], lambda a, b: line(a, 0) + 1 + 1e-5 * b)
    assert found["level"].doubt == "no_effect"


def test_intervals_hold_the_truth_under_correlated_noise():
    """The textbook's would be 4.4 times too narrow, and hold it one time in three."""
    found = [
        fitted([MeasuredSignal("y", TIMES, line(2, 1) + lagged(seed))], line)[1]["slope"].interval
        for seed in range(20)
    ]
    assert sum(low < 2 < high for low, high in found) >= 18
    assert np.median(np.ptp(found, axis=1)) < 0.7


def test_a_copy_of_a_signal_adds_no_certainty():
    y = line(2, 1) + lagged(1)
    _, one = fitted([MeasuredSignal("y", TIMES, y)], line)
    _, three = fitted([MeasuredSignal(x, TIMES, y) for x in "abc"], lambda *x: np.tile(line(*x), 3))
    assert width(three) == pytest.approx(width(one), rel=0.15)


def test_slopes_are_found_through_coarse_results():
    y = line(2, 1) + lagged(2, memory=0)
    _, smooth = fitted([MeasuredSignal("y", TIMES, y)], line)
    verdict, coarse = fitted([MeasuredSignal("y", TIMES, y)], lambda *x: line(*x).round(2))
    assert verdict == "converged"
    assert coarse["slope"].interval == pytest.approx(smooth["slope"].interval, abs=0.01)


def test_a_wall_of_failing_runs_is_no_minimum():
    y = line(2, 1) + lagged(3, memory=0)
    verdict, found = fitted(
        [MeasuredSignal("y", TIMES, y)], lambda a, b: line(a, b) if a < 1.5 else None
    )
    assert (verdict, found["slope"].interval) == ("stalled", None)
