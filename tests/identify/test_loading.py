"""From logs to trips: rates, gaps, units and bad input."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from identify.rooms import OPTIONS, saved, trips

from cosim import InputError
from cosim.cli.identify import command
from cosim.identify import identify
from cosim.identify.layers import Scaling
from cosim.identify.splits import group_split, time_series_group_split


@pytest.fixture
def load(tmp_path):
    def data(*frames, **options):
        files = [saved(frame, tmp_path / f"log{at}.csv") for at, frame in enumerate(frames)]
        return identify(files, **{"states": "x", "inputs": "u", "model": "linear", **options}).data

    return data


def ramp(interval=10, end=600):
    time = np.arange(0, end + 1, interval, dtype=float)
    return pd.DataFrame({"time": time, "x": time, "u": 2 * time})


def test_mixed_rates_meet_at_10_s_with_states_read_and_inputs_averaged(load):
    data = load(ramp(1), ramp(10))
    fine, coarse = data.trips
    assert data.step == 10
    np.testing.assert_allclose(fine.states, coarse.states)
    np.testing.assert_allclose(fine.inputs[:2, 0], [9, 29])
    np.testing.assert_allclose(coarse.inputs[:2, 0], [0, 20])


def test_smoothing_is_a_rolling_mean_of_50_or_5_samples(load):
    frames = [ramp(interval).assign(x=lambda log: np.sin(log.time)) for interval in (1, 10)]
    fine, coarse = load(*frames, smooth="50 s").trips
    np.testing.assert_allclose(fine.states[:, 0], frames[0].x.rolling(50, 1).mean()[::10])
    np.testing.assert_allclose(coarse.states[:, 0], frames[1].x.rolling(5, 1).mean())


@pytest.mark.parametrize(
    ("interval", "end", "step"), [(1, 6000, 10), (1, 1200, 2), (1, 100, 1), (60, 6000, 60)]
)
def test_the_step_suits_the_record(load, interval, end, step):
    assert load(ramp(interval, end)).step == step


def test_a_slower_column_in_a_fast_log_is_no_gap(load):
    log = ramp(1)
    log.loc[log.time % 10 != 0, "x"] = np.nan
    (trip,) = load(log).trips
    np.testing.assert_allclose(trip.states[:, 0], np.arange(0, 601, 10))


@pytest.mark.parametrize(
    ("log", "options", "note"),
    [
        (ramp().drop(index=[30]), {}, "split at 1 gap"),
        (ramp().assign(u=lambda log: log.u.mask(log.index == 30)), {}, "1 empty cell in u"),
        (pd.concat([ramp(), ramp()]), {}, "time goes back 1 time, first in line 63"),
        (
            ramp().assign(trip=lambda log: log.time > 300, x=lambda log: log.x % 310),
            {"group": "trip"},
            "",
        ),
    ],
)
def test_no_pair_reaches_across_a_gap_or_two_trips(load, log, options, note):
    data = load(log, **options)
    assert len(data.trips) == 2
    assert note in " ".join(data.notes)
    scaling = Scaling.of(data)
    features, targets = scaling.all_pairs(data)
    np.testing.assert_allclose((targets[:, 0] - features[:, 0]) * scaling.states.span, 10)


def test_files_are_converted_to_the_units_of_the_first(load):
    celsius = ramp().rename(columns={"x": "x [°C]"})
    kelvin = ramp().assign(x=lambda log: log.x + 273.15, time=lambda log: log.time * 1000)
    first, second = load(celsius, kelvin.rename(columns={"x": "X (K)", "time": "t [ms]"})).trips
    np.testing.assert_allclose(first.states, second.states, atol=1e-9)
    with pytest.raises(InputError, match=r"log1.csv: column 'x': W does not convert"):
        load(celsius, ramp().rename(columns={"x": "x [W]"}))


@pytest.mark.parametrize("model", ["stable", "linear"])
def test_constant_columns_are_named_and_harmless(tmp_path, model):
    log = saved(trips(2, by_flow=False).assign(flag=1, stuck=7.5), tmp_path / "log.csv")
    result = identify(
        log, states="air,wall,stuck", inputs="ambient,supply,flag", group="trip", model=model
    )
    notes = " ".join(result.metrics["notes"])
    assert "'stuck' is constant at 7.5" in notes and "'flag' is constant at 1" in notes
    assert result.metrics["free_run"]["states"]["stuck"]["largest"] < 1e-4
    assert result.metrics["free_run"]["states"]["air"]["rmse"] < 0.5


def test_splits_keep_tests_out_of_training_and_of_scaling(load):
    data = load(*(ramp().assign(day=day, u=at) for at, day in enumerate("aab")), hold_out="day")
    for fold in group_split(data):
        assert {trip.group for trip, _ in fold.tests}.isdisjoint(fold.training.groups)
    lengths = []
    for fold in time_series_group_split(data):
        assert [len(trip) for trip in fold.training.trips] == [first for _, first in fold.tests]
        trip, first = fold.tests[0]
        assert Scaling.of(fold.training).states.high[0] == trip.states[first - 1, 0]
        lengths.append((first, len(trip)))
    assert [end for _, end in lengths] == [first for first, _ in lengths[1:]] + [61]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"states": "aire", "inputs": "flw"}, "(?s)mean 'air'.*mean 'flow'"),
        (None, {"inputs": "air,flow"}, "air: is named twice"),
        (None, {"states": ()}, "--states: 0 columns.*air, wall"),
        (None, {"step": "1 s"}, "finer than the states' samples"),
        (None, {"step": "3 kg", "model": "lineal"}, "(?s)mean 'linear'.*--step"),
        (None, {"split": "groups"}, "only group cannot be held out"),
        (None, {"interface": "cabn"}, "did you mean 'cabin'"),
        (lambda log: log[:10], {}, "only 10 samples"),
        (
            lambda log: log.assign(time=log.index // 6 * 60),
            {},
            "several rows have the same",
        ),
        (lambda log: log[::-1], {}, "time goes back.*sort the rows"),
        (lambda log: log.assign(**{"flow [m3/h]": np.nan}), {}, "'flow': every cell is empty"),
        (lambda log: log.assign(trip=log.trip.mask(log.index == 5)), {}, ":7: column 'trip' is"),
    ],
)
def test_bad_input_is_named(tmp_path, change, options, message):
    log = saved(change(trips(1)) if change else trips(1), tmp_path / "log.csv")
    with pytest.raises(InputError, match=message):
        identify(log, **OPTIONS | options)


def test_each_channel_runs_on_its_own_time(tmp_path):
    rows = [
        f"{10 * n};{10 * n};{20 * n if n <= 30 else ''};{n if n <= 30 else ''}" for n in range(61)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["t[s];x;t[s];u", *rows]))
    (trip,) = identify(tmp_path / "log.csv", states="x", inputs="u", model="linear").data.trips
    np.testing.assert_allclose(trip.inputs[:, 0], trip.states[:, 0] // 20)


def test_a_unit_in_a_name_is_the_variables_unit(load):
    log = ramp().rename(columns={"x": "cabin_temperature_degF", "u": "ambient_temperature_degC"})
    data = load(log, states=(), inputs=(), interface="cabin")
    assert [variable.unit for variable in (*data.states, *data.inputs)] == ["degF", "degC"]


def test_a_gap_that_is_allowed_splits_nothing(load):
    assert len(load(ramp().drop(index=[30, 31]), longest_gap="30 s").trips) == 1
    assert len(load(ramp().drop(index=[30, 31]), longest_gap="29 s").trips) == 2


def test_days_that_differ_in_spelling_are_held_out_together(load):
    days = (ramp().assign(day=day, u=at) for at, day in enumerate(("Monday", "monday ", "Tuesday")))
    assert list(load(*days, hold_out="day").groups) == ["Monday", "Tuesday"]


def test_a_sentinel_is_named_in_the_callers_spelling(load, tmp_path):
    log = ramp().assign(x=lambda log: log.x.mask(log.index == 30, -999))
    with pytest.raises(InputError, match=r"log0\.csv:32: .*missing_value='-999'"):
        load(log)
    assert min(trip.states.min() for trip in load(log, missing_value=-999).trips) == 0
    arguments = [str(tmp_path / "log0.csv"), "--states=x", "--inputs=u", f"--out={tmp_path}/out"]
    assert "--missing-value -999" in str(CliRunner().invoke(command, arguments).exception)
    arguments += ["--missing-value", "-999", "--model", "linear", "--json"]
    assert "1 empty cell in x" in CliRunner().invoke(command, arguments).stdout


def test_an_interface_does_not_overrule_a_unit_that_the_file_hints_at(tmp_path):
    log = ramp().set_axis(["time", "cabin_temperature", "ambient_temperature"], axis=1)
    (tmp_path / "log.csv").write_text("Units: °F\n" + log.to_csv(index=False), encoding="utf-8")
    with pytest.raises(InputError, match="'cabin_temperature' may be in degF"):
        identify(tmp_path / "log.csv", interface="cabin", model="linear")


def test_an_interfaces_range_settles_the_thousands_mark(tmp_path):
    rows = "".join(f"{10 * row};{row},5;1.{101 + row}\n" for row in range(40))
    (tmp_path / "log.csv").write_text("time;cabin_temperature;airflow\n" + rows)
    data = identify(tmp_path / "log.csv", interface="cabin", model="linear").data
    assert data.trips[0].inputs[0, 0] == 1101
