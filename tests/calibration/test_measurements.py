"""Measurements as they come: trips, steady points, units and clocks."""

import json
from datetime import datetime, timedelta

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
from shell import cosim_here
from specimens import specimen

import cosim

TRUE = {"gain": 2, "time_constant": 15}


def stamps(seconds):
    return [str(datetime(2024, 5, 6, 9) + timedelta(seconds=x)) for x in seconds]


@pytest.fixture
def trips(tmp_path):
    """Three on one running clock. The last one's day has another gain."""
    cases = [("A", "Mon", 1, 0, 2), ("B", "Mon", 3, 1, 2), ("C", "Tue", 2, 5, 2.5)]
    ys = [response(gain=gain * u, start=start) for _, _, u, start, gain in cases]
    trip, day, u, first, _ = (np.repeat(one, len(TIMES)) for one in zip(*cases, strict=True))
    columns = {"trip": trip, "day": day, "time": np.arange(len(u)), "drive": u, "first": first}
    return table(tmp_path / "trips.csv", columns | {"out": noisy(np.concatenate(ys))})


TRIPS = {"group": "trip", "match": "y=out", "drive": {"u": "drive", "parameters.y_start": "first"}}


def test_each_trip_has_its_own_inputs_and_a_day_is_held_out(trips):
    found = calibrate(lag(duration=5), trips, vary=BOTH, hold_out="day=tue", **TRIPS)
    assert holds(found, GAIN, 2, 0.01)
    assert holds(found, LAG, 15, 0.02)
    missed = response(gain=4, start=5) - response(gain=5, start=5)
    assert found.held_out["y"].bias == pytest.approx(missed.mean(), rel=0.01)
    assert found.measurements["B"]["y"].rmse < 0.012
    assert [one.held_out for one in found.comparisons] == [False, False, True]


def test_the_command_writes_a_scenario_that_replays_the_first_trip(trips, tmp_path):
    (tmp_path / "lag.yaml").write_text(json.dumps(lag(7, duration=5)))
    words = "--to trips.csv --group trip --match y=out --drive u=drive --hold-out trip=B,C --out o"
    ranges = f"--vary {GAIN}=0.5..4 --vary {LAG}=1..60"
    done = cosim_here("calibrate", "lag.yaml", *f"{words} {ranges}".split(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    study = json.loads((tmp_path / "o/study.json").read_text())
    assert study["intervals"][LAG][0] < study["values"][LAG] < study["intervals"][LAG][1]
    [run] = cosim.run(tmp_path / "o/best.yaml", in_process=True).runs
    assert run.trace["y"] == pytest.approx(response(), abs=0.005)
    assert "C (held out)" in (tmp_path / "o/report.html").read_text()
    assert len((tmp_path / "o/trials.csv").read_text().splitlines()) == study["runs"] + 1
    here = calibrate(lag(7), trips, **TRIPS | {"drive": "u=drive"}, hold_out="trip=B,C",
                     vary={GAIN: (0.5, 4), LAG: (1, 60)})  # fmt: skip
    assert here.values == study["values"]


def test_an_input_from_one_file_follows_each_measurement(tmp_path):
    a, b = (
        table(tmp_path / f"{u}.csv", {"time": TIMES, "n": u + 0 * TIMES, "y": response(gain=2 * u)})
        for u in (1, 3)
    )
    scenario = lag({"csv": str(a), "column": "n"}, parameters=TRUE)
    assert calibrate(scenario, b).scores["y"].rmse < 1e-9
    assert calibrate(scenario, a, hold_out=b).held_out["y"].rmse < 1e-9
    lacking = table(tmp_path / "c.csv", {"time": TIMES, "y": response()})
    with pytest.raises(cosim.InputError, match=r"c\.csv:1: no column 'n'"):
        calibrate(scenario, [a, lacking])


def test_each_file_may_have_its_own_scenario(tmp_path):
    files = [table(tmp_path / f"{u}.csv", {"t": TIMES, "y": response(gain=2 * u)}) for u in (1, 3)]
    found = calibrate([lag(1), lag(3)], files, vary=BOTH)
    assert found.values == pytest.approx({GAIN: 2, LAG: 15}, rel=1e-4)


def test_a_column_with_an_inputs_name_drives_it_unless_it_only_logs_the_schedule(tmp_path):
    times = TIMES[::10]
    data = {"time": times, "u": 1.0 * (times >= 25), "y": response(times - 25)}
    bench = table(tmp_path / "a.csv", data)
    logged = calibrate(lag({0: 0, 25: 1}, parameters=TRUE), bench)
    assert (logged.driven, logged.scores["y"].rmse) == ({}, pytest.approx(0, abs=1e-9))
    [driven] = calibrate(lag(5, parameters=TRUE), bench).comparisons
    assert driven.after == pytest.approx(response(times - 30))
    [kept] = calibrate(lag(1, parameters=TRUE), bench, drive="u=none").comparisons
    assert kept.after == pytest.approx(response(times))


@pytest.mark.parametrize(("heading", "column"), [("T [degF]", "T"), ("T", "T [degF]")])
def test_units_of_values_and_of_times(tmp_path, heading, column):
    data = {"time [min]": TIMES / 60, heading: 32 + 1.8 * response()}
    scenario = lag(units={"y": "degC"}, parameters=TRUE)
    found = calibrate(scenario, table(tmp_path / "a.csv", data), match={"y": column})
    assert found.scores["y"].rmse < 1e-6


def test_a_dated_measurement_is_aligned_with_dated_inputs(tmp_path):
    inputs = table(tmp_path / "u.csv", {"time": stamps(TIMES), "u": 1.0 * (TIMES >= 40)})
    bench = table(tmp_path / "y.csv", {"time": stamps(TIMES[25:]), "y": response(TIMES[25:] - 40)})
    found = calibrate(lag({"csv": str(inputs)}, parameters=TRUE), bench)
    assert found.scores["y"].rmse < 1e-9


def test_channels_at_their_own_rates_and_a_window(tmp_path):
    slow = np.append(TIMES[3::7], np.full(len(TIMES) - 17, np.nan))
    data = {"time_y": TIMES, "y": response(), "time_z": slow, "z": 3 * response(slow)}
    scenario = lag(parameters=TRUE, signals={"z": "3 * y"})
    scores = calibrate(scenario, table(tmp_path / "a.csv", data), window="10..1 min").scores
    assert (scores["y"].samples, scores["z"].samples) == (51, 8)
    assert scores["z"].rmse < 1e-9


@pytest.fixture
def points(tmp_path):
    u = np.linspace(1, 5, 13)
    y = noisy(2 * u)
    y[4], y[6], u[8] = 9.7, np.nan, np.nan
    return table(tmp_path / "points.csv", {"u": u, "y": y})


def test_steady_points_run_until_they_have_settled(points):
    scenario = lag(duration=64, parameters={"time_constant": 10})
    found = calibrate(scenario, points, steady=True, vary={GAIN: (0.5, 4)}, hold_out="u=4.5..5")
    assert holds(found, GAIN, 2, 0.01)
    assert (found.scores["y"].samples, found.scores["y"].outliers) == (9, 1)
    assert found.held_out["y"].samples == 2
    assert found.held_out["y"].relative < 0.003
    assert "1 outlier: line 6" in " ".join(found.notes)
    assert "Steady points" in found.page()
    [run] = cosim.run(found.best, in_process=True).runs
    assert run.trace["y"][-1] == found.comparisons[0].after[0]


@pytest.mark.parametrize(
    ("model", "kind", "parameters"),
    [
        ("integrator", "co_simulation", {"gain": 0.001, "y_start": 5}),
        ("lag", "co_simulation", {"time_constant": 1e5}),
        ("oscillator", "model_exchange", {"frequency": 0.3}),
    ],
)
def test_a_creep_or_a_cycle_is_never_steady(tmp_path, model, kind, parameters):
    scenario = lag(duration=64, parameters=parameters) | {"plant": str(specimen(model, kind=kind))}
    bench = table(tmp_path / "a.csv", {"u": [2, 3], "out": [1, 2]})
    signal = "position" if model == "oscillator" else "y"
    found = calibrate(scenario, bench, steady=True, match={signal: "out"})
    assert (found.status, found.scores[signal].rmse) == (3, None)
    assert "has not settled after 4096 s" in found.failures["line 2"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"match": "y=outt"}, "no column 'outt'; did you mean 'out'"),
        ({"match": "yy=out"}, "--match yy: the run has no such signal; did you mean 'y'"),
        ({"match": "u=out"}, "use --drive"),
        ({"match": None}, "no column has the name of a signal"),
        ({"match": "y=out [kg]"}, "column 'out'"),
        ({"match": "y=day"}, "'Mon'"),
        ({"drive": "uu=drive"}, "uu"),
        ({"group": None}, "the time runs backwards|only a part"),
        ({"hold_out": "day=Wed"}, "no row has 'Wed'"),
        ({"hold_out": "time=0..10"}, "only a part of trip A"),
        ({"hold_out": "day=Mon,Tue"}, "hold out less"),
        ({"vary": {"inputs.u": (0, 1)}}, "also varied"),
        ({"vary": {"seed": (0, 9)}}, "--vary seed"),
        ({"runs": 3}, "one step of this fit takes"),
        ({"window": "5 h..6 h"}, "no value"),
        ({"window": "5"}, "no span of time"),
    ],
)
def test_mistakes_are_refused_before_the_search(trips, keywords, message):
    usual = TRIPS | {"vary": BOTH, "hold_out": "day=Tue"}
    with pytest.raises(cosim.InputError, match=message):
        calibrate(lag(units={"y": "degC"}), trips, **usual | keywords)


def test_a_table_without_times_names_the_option(points):
    with pytest.raises(cosim.InputError, match="give --steady"):
        calibrate(lag(), points)


def test_a_file_that_lacks_a_driving_column_is_refused(tmp_path):
    driven = table(tmp_path / "a.csv", {"t": TIMES, "u": 2 + 0 * TIMES, "y": response()})
    lacking = table(tmp_path / "b.csv", {"t": TIMES, "y": response()})
    with pytest.raises(cosim.InputError, match=r"b\.csv: no column 'u', which drives u"):
        calibrate(lag(), [driven, lacking])


def test_inputs_and_measured_signals_share_their_clock(tmp_path):
    bench = table(tmp_path / "a.csv", {"time": TIMES / 60, "u": 1 + 0 * TIMES, "y": response()})
    scenario = lag({"csv": str(bench), "time_unit": "min"}, parameters=TRUE)
    with pytest.raises(cosim.InputError, match="give time_unit='min' too"):
        calibrate(scenario, bench)
    assert calibrate(scenario, bench, time_unit="min").scores["y"].rmse < 1e-6
