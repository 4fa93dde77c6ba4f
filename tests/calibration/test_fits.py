"""Fits on real FMUs, against their solutions by formula."""

import numpy as np
import pytest
from calibration.benches import (
    BOTH,
    GAIN,
    LAG,
    TIMES,
    calibrate,
    holds,
    lag,
    noisy,
    response,
    table,
)
from specimens import Fault, specimen

import cosim


@pytest.fixture
def bench(tmp_path):
    return table(tmp_path / "bench.csv", {"time": TIMES, "y": noisy(response())})


def test_a_step_response_gives_its_gain_and_lag(bench):
    found = calibrate(lag(), bench, vary=BOTH)
    assert (found.verdict, found.status, found.notes) == ("converged", 0, ())
    assert holds(found, GAIN, 2, 0.01)
    assert holds(found, LAG, 15, 0.03)
    assert found.scores["y"].rmse == pytest.approx(0.01, rel=0.2)
    before = np.sqrt(np.mean((response(gain=1, time_constant=1) - noisy(response())) ** 2))
    assert found.scores["y"].rmse_before == pytest.approx(before)
    assert found.runs == len(found.trials) < 40


def test_exact_data_give_exact_values(tmp_path):
    found = calibrate(lag(), table(tmp_path / "a.csv", {"t": TIMES, "y": response()}), vary=BOTH)
    assert found.verdict == "converged"
    assert found.values == pytest.approx({GAIN: 2, LAG: 15}, rel=1e-5)
    assert holds(found, LAG, 15, 1e-3)


def test_with_nothing_to_vary_it_only_compares(bench):
    found = calibrate(lag(parameters={"gain": 2.1, "time_constant": 15}), bench)
    errors = response(gain=2.1) - noisy(response())
    score = found.scores["y"]
    assert (found.verdict, found.values, found.runs) == ("compared", {}, 1)
    assert (score.rmse, score.bias) == pytest.approx((np.sqrt(np.mean(errors**2)), errors.mean()))


@pytest.mark.parametrize("keys", [{}, {"sample_period": 30}])
def test_times_between_the_steps_of_a_quick_plant(tmp_path, keys):
    times = np.sort(np.random.default_rng(1).uniform(0, 6, 80)).round(4)
    data = {"time": times, "y": noisy(response(times, time_constant=0.8), 0.002)}
    found = calibrate(lag(**keys), table(tmp_path / "a.csv", data), vary=BOTH)
    assert holds(found, LAG, 0.8, 0.01)
    assert found.scores["y"].rmse < 0.0025


def test_gaps_spikes_and_marks_do_not_move_the_fit(tmp_path):
    y = noisy(response())
    y[[7, 20, 21, 90]] += [3.1, 1.7, 2.2, 40.3]
    y[40:70], y[100:103] = np.nan, -999
    found = calibrate(lag(), table(tmp_path / "a.csv", {"time": TIMES, "y": y}), vary=BOTH)
    assert holds(found, GAIN, 2, 0.01)
    assert holds(found, LAG, 15, 0.03)
    [compared] = found.comparisons
    assert {7, 20, 21} <= {*compared.times[compared.outliers]} <= {7, 20, 21, 90}
    assert "logger's marks" in found.notes[0]


def test_a_short_transient_is_no_outlier(tmp_path):
    times = np.arange(400.0)
    data = {"time": times, "y": noisy(response(times, time_constant=2))}
    scenario = lag(parameters={"gain": 2, "time_constant": 0.5})
    found = calibrate(scenario, table(tmp_path / "a.csv", data), vary=BOTH)
    assert holds(found, LAG, 2)


def test_the_quiet_signal_decides(tmp_path):
    loud = noisy(1000 * response(gain=2.05), 300, seed=1)
    data = {"time": TIMES, "y": noisy(response()), "z": loud}
    scenario = lag(signals={"z": "1000 * y"})
    assert holds(calibrate(scenario, table(tmp_path / "a.csv", data), vary=BOTH), GAIN, 2, 0.01)


def test_a_closed_loop(tmp_path):
    class Proportional(cosim.Controller):
        period, reads, writes = 1.0, {"y": None}, {"u": None}

        def step(self, time, y):
            return (3 * (1 - y),)

    y = [0.0]
    for _ in TIMES[1:]:
        y.append(response(1, gain=2 * 3 * (1 - y[-1]), start=y[-1]))
    scenario = lag(controllers=[Proportional], parameters={"time_constant": 30}) | {"inputs": {}}
    found = calibrate(scenario, table(tmp_path / "a.csv", {"t": TIMES, "y": y}), vary=BOTH)
    assert found.values == pytest.approx({GAIN: 2, LAG: 15}, rel=1e-4)


def test_a_product_of_two_values_is_named_and_spares_the_third(bench):
    found = calibrate(lag(), bench, vary=BOTH | {"inputs.u": (0.5, 3)})
    assert found.estimates[GAIN].partners == ("inputs.u",)
    assert found.estimates["inputs.u"].doubt == "confounded"
    assert found.intervals[GAIN] is None
    assert holds(found, LAG, 15, 0.03)
    assert "cannot tell it from inputs.u" in found.summary()


def test_a_value_at_its_bound_has_no_interval_and_widens_the_others(bench):
    found = calibrate(lag(), bench, vary=BOTH | {GAIN: (0.5, 1.98)})
    assert (found.values[GAIN], found.estimates[GAIN].doubt) == (1.98, "at_bound")
    assert found.intervals[LAG][0] < 15 < found.intervals[LAG][1]
    assert "upper bound" in found.summary()


def test_a_value_that_the_data_hardly_show(tmp_path):
    data = {"time": TIMES[::10], "y": noisy(response(TIMES[::10], time_constant=0.7))}
    found = calibrate(lag(), table(tmp_path / "a.csv", data), vary=BOTH)
    assert found.intervals[LAG] is None
    assert holds(found, GAIN, 2)


def test_a_path_that_changes_nothing_is_refused(bench):
    with pytest.raises(cosim.InputError, match=r"--vary parameters\.y_start: this does not change"):
        calibrate(lag(parameters={"start_steady": 1}), bench, vary={"parameters.y_start": (0, 1)})


def test_a_path_that_changes_nothing_only_at_the_start_is_fitted(bench):
    found = calibrate(lag(parameters={"gain": 0}), bench, vary=BOTH | {GAIN: (0, 4)})
    assert holds(found, LAG, 15)


def test_a_small_budget_is_no_good_fit(bench):
    found = calibrate(lag(), bench, vary=BOTH, runs=8)
    assert (found.verdict, found.status) == ("out_of_budget", 1)
    assert found.runs <= 8
    assert found.intervals == {GAIN: None, LAG: None}


@pytest.mark.parametrize(("high", "verdict"), [(3, "converged"), (1.5, "poor")])
def test_a_poor_minimum_is_left_or_called_so(tmp_path, high, verdict):
    times = np.arange(0, 30, 0.25)
    bench = table(tmp_path / "a.csv", {"t": times, "position": noisy(np.cos(2.3 * times))})
    plant = str(specimen("oscillator", kind="model_exchange"))
    scenario = {"plant": plant, "duration": 30, "step": 0.25, "inputs": {"u": 0}}
    found = calibrate(scenario, bench, vary={"parameters.frequency": (0.5, high)})
    assert found.verdict == verdict
    if verdict == "poor":
        assert (found.status, found.intervals["parameters.frequency"]) == (1, None)
    else:
        assert holds(found, "parameters.frequency", 2.3, 0.001)


def faulty(fault):
    plant, parameters = str(specimen("faulty")), {"fault": int(fault), "fault_time": 50}
    return {"plant": plant, "duration": 120, "inputs": {"u": 1}, "parameters": parameters}


@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.STOP])
def test_a_run_that_ends_early_is_not_scored(bench, fault):
    found = calibrate(faulty(fault), bench)
    assert (found.status, found.scores["y"].rmse, [*found.failures]) == (3, None, ["bench"])
    with pytest.raises(cosim.SimulationError, match=r"The first: .*bench\.csv: "):
        calibrate(faulty(fault), bench, vary={"inputs.u": (0, 2)})


def test_a_plant_with_its_own_step_is_read_between_its_steps(bench):
    scenario = lag() | {"plant": {"use": str(specimen("lag")), "step": 3}}
    assert holds(calibrate(scenario, bench, vary=BOTH), LAG, 15, 0.05)


def test_a_clock_that_is_late_gives_a_poor_fit(tmp_path):
    y = noisy(response() - response(TIMES - 60))
    found = calibrate(
        lag({0: 1, 60: 0}), table(tmp_path / "a.csv", {"t": TIMES + 10, "y": y}), vary=BOTH
    )
    assert (found.verdict, found.status) == ("poor", 1)
    assert found.scores["y"].rmse < 0.6 * y.std(), "it does far better than a constant"


def test_rows_before_the_start_are_left_out_only_on_request(tmp_path):
    early = table(tmp_path / "a.csv", {"time": TIMES - 20, "y": response(TIMES - 20)})
    with pytest.raises(cosim.InputError, match="20 values before the run starts"):
        calibrate(lag(), early)
    assert calibrate(lag(), early, window="0..").scores["y"].samples == 101


def test_an_input_that_is_measured_is_varied_only_on_request(tmp_path):
    both = table(tmp_path / "a.csv", {"time": TIMES, "u": TIMES**0, "y": response(time_constant=1)})
    with pytest.raises(cosim.InputError, match="u is measured here, and also varied"):
        calibrate(lag(), both, vary="inputs.u=0..3")
    found = calibrate(lag(), both, vary="inputs.u=0..3", drive="u=none")
    assert found.values["inputs.u"] == pytest.approx(2)


def test_a_column_does_not_overrule_a_setting_unasked(tmp_path):
    both = table(tmp_path / "a.csv", {"time": TIMES, "u": TIMES**0, "y": response(time_constant=1)})
    with pytest.raises(cosim.InputError, match="u is measured here, and also given with --set"):
        calibrate(lag(), both, overrides={"inputs.u": 3})
    driven, kept = (
        calibrate(lag(), both, overrides={"inputs.u": 3}, drive=drive).comparisons[0].after[-1]
        for drive in ("u=u", "u=none")
    )
    assert kept == pytest.approx(3 * driven)


def test_the_page_says_what_ran_and_has_no_doubt_of_a_scenario_in_kelvin(bench):
    scenario = lag("20 degC", units={"u": "K", "y": "1"})
    found = calibrate(scenario, bench, overrides={GAIN: 0.007})
    assert found.best.jobs[0].presumptions, "each of these names its line in the scenario"
    assert found.all_notes == ()
    assert all(x in found.page() for x in ("What ran", "Provenance", '<td class="label">0.007'))
