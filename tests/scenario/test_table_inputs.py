"""Inputs from CSV files."""

import numpy as np
import pytest
from running import refusal, run
from specimens import specimen

import cosim


def scenario(tmp_path, text, duration=4, **column):
    (tmp_path / "log.csv").write_bytes(text.encode("latin-1"))
    inputs = {"u": {"csv": tmp_path / "log.csv", "column": "v", **column}}
    return {
        "plant": specimen("integrator", units={"u": "m/s"}),
        "duration": duration,
        "inputs": inputs,
    }


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("time,v\n0,0\n2,10\n4,5\n", {}),
        ("time,v\n0,0\n2,36\n4,18\n", {"unit": "km/h"}),
        ("Fahrt für Tür 2\n\nZeit [ms];v [km/h]\n0;0,0\n2000;36,0\n3000;\n4000;18,0\n", {}),
        ("time,V\ns,km/h\n0,0\n2,36\n4,18\n", {"unit": "km/h"}),
        ("stamp,v\n2026-03-01 23:59:58,0\n2026-03-02 00:00:00,10\n2026-03-02 00:00:02,5\n", {}),
        ("time,v\n1772409598,0\n1772409600,10\n1772409602,5\n", {}),
    ],
)
def test_a_column_is_held_or_interpolated(tmp_path, text, column):
    assert run(**scenario(tmp_path, text, **column)).trace["u"] == pytest.approx([0, 0, 10, 10, 5])
    linear = run(**scenario(tmp_path, text, between="linear", **column)).trace
    assert linear["u"] == pytest.approx([0, 5, 10, 7.5, 5])
    assert linear.events == ()


def test_a_pulse_between_two_samples_reaches_the_plant(tmp_path):
    trace = run(**scenario(tmp_path, "time,v\n0,0\n1.2,10\n1.5,0\n")).trace
    assert trace["y"] == pytest.approx([0, 0, 3, 3, 3])


def test_rows_on_the_grid_apply_at_their_own_step(tmp_path):
    text = "time,v\n" + "".join(f"{n * 0.1},{n}\n" for n in range(9001))
    trace = run(**scenario(tmp_path, text, duration=900), sample_period=0.1, warm_up=2).trace
    np.testing.assert_array_equal(trace["u"], np.arange(9001))


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("time,v\n0,1\n3,1\n2,1\n4,1\n", {}, "log.csv:4: the time runs backwards"),
        ("time,v\n0,1\n,1\n4,1\n", {}, "log.csv:3: this row has no time"),
        ("time,v\n0,1\n1,1\n", {"between": "linear"}, "ends at 1 s, before the run does"),
        ("time,v\n3,1\n4,1\n", {}, "starts at 3 s"),
        ("time,v [bar]\n0,1\n4,1\n", {}, "bar does not convert to m/s"),
        ("time,v [mph]\n0,1\n4,1\n", {"unit": "km/h"}, "in mph, not km/h"),
        ("time,w\n0,1\n4,1\n", {}, "no column 'v'"),
    ],
)
def test_a_table_that_would_mislead_is_refused(tmp_path, text, column, cause):
    assert cause in refusal(scenario(tmp_path, text, **column))


@pytest.mark.parametrize("sample_period", [1, 0.1, "1/30 s"])
def test_a_pulse_in_a_held_table_splits_a_plants_own_step(tmp_path, sample_period):
    (tmp_path / "pulse.csv").write_text("time,u\n0,0\n2.5,1\n2.6,0\n4,0\n")
    only = run(
        plant={"use": specimen("integrator"), "step": 1},
        duration=4,
        sample_period=sample_period,
        inputs={"u": {"csv": tmp_path / "pulse.csv"}},
    )
    assert only.trace["y"][-1] == pytest.approx(0.1)


def supply(tmp_path, text, **keys):
    """What a signal in degC gets from a table, for three seconds."""
    (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    inputs = {"u": {"csv": tmp_path / "log.csv", **keys}}
    return {"plant": specimen("integrator", units={"u": "degC"}), "duration": 3, "inputs": inputs}


LOG = "time,u,y\n" + "".join(f"{n / 100},{'10' * (n < 15 or n > 295)},1\n" for n in range(301))


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("TimeMs,T °F\n0,50\n2000,68\n", {"column": "T °F"}),
        ("Time_min;u_degF\n0;50\n0,025;68\n", {}),
        ("t[s];N;t[s];u\n0;1;0;10\n0,1;1;2;20\n", {}),
    ],
)
def test_names_give_units_and_each_channel_its_time(tmp_path, text, keys):
    assert run(**supply(tmp_path, text, **keys)).trace["u"] == pytest.approx([10, 10, 20, 20])


@pytest.mark.parametrize(
    ("text", "keys", "offer", "settling", "values"),
    [
        ("time;u;p\n0;8.125;20,5\n", {}, "`decimal_mark: point`", {"decimal_mark": "point"}, [8.125] * 4),
        ("time,T_F\n0,50\n", {"column": "T_F"}, "`unit: degF`", {"unit": "degF"}, [10] * 4),
        ("time,u_bar\n0,10\n", {}, "bar does not convert", {"unit": "degC"}, [10] * 4),
        ("time,u\n0,10\n1,-999\n2,11\n", {}, "`missing_value: -999`", {"missing_value": -999}, [10, 10, 11, 11]),
        ("Units: °F\ntime,u\n0,14\n", {}, "`unit: degF`", {"unit": "degF"}, [-10] * 4),
        ("Scale: 0.1\ntime,u\n0,140\n", {"unit": "degF"}, "`scale: 0.1`", {"scale": 0.1}, [-10] * 4),
        ("time,u,unit\n0,283.15,K\n", {}, "`unit: K`", {"unit": "K"}, [10] * 4),
        ("time,u_x10 [degF]\n0,140\n", {"column": "u_x10"}, "`scale: 0.1`", {"scale": 0.1}, [-10] * 4),
        ("time,u\n0,10\n1,850\n2,11\n", {}, "`missing_value: 850`", {"missing_value": 850}, [10, 10, 11, 11]),
        (LOG, {}, "`longest_gap: 3 s`", {"longest_gap": "3 s"}, [10] * 4),
        ("time,u\n00:00,10\n00:02,20\n", {}, "`time_format: '%M:%S'`", {"time_format": "%M:%S"}, [10, 10, 20, 20]),
        ("time,u\nclock,supply\n0,10\n", {}, "`header_row: 1`", {"header_row": 1, "units_row": 0}, [10] * 4),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_a_key_settles_what_a_table_leaves_open(tmp_path, text, keys, offer, settling, values):
    assert offer in refusal(supply(tmp_path, text, **keys))
    assert run(**supply(tmp_path, text, **keys, **settling)).trace["u"] == pytest.approx(values)


def test_a_wrong_key_is_placed(tmp_path):
    message = refusal(supply(tmp_path, "time,u\n0,1\n", decimal_mark="dot"))
    assert "inputs.u.decimal_mark: " in message and "give point or comma" in message


def test_a_signals_range_settles_the_thousands_mark(tmp_path):
    (tmp_path / "log.csv").write_text("time;airflow [l/min];face_velocity\n0,0;6.125;2.125\n")
    given = {"csv": tmp_path / "log.csv"}
    overrides = {"inputs.airflow": given, "inputs.face_velocity": given, "duration": 1}
    only = cosim.run("cold_start_-20", controllers="pi", overrides=overrides, in_process=True)["pi"]
    assert only.trace["airflow"][0] == pytest.approx(367.5)
    assert only.trace["face_velocity"][0] == 2.125


def test_a_step_after_the_end_of_the_run_gets_a_note():
    def notes(schedule):
        return run(plant=specimen("integrator"), duration=4, inputs={"u": schedule}).notes

    assert not notes({0: 1, 3: 2})
    assert "the schedule of u has no effect from 60 s on" in notes({0: 1, "1 min": 2})[0]
