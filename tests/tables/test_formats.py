"""Workbooks, Parquet, MDF, Modelica results and weather files, each as its own tools write it."""

import gzip
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import xlsxwriter
from asammdf import MDF, Signal
from numpy.testing import assert_allclose, assert_array_equal
from running import run
from specimens import specimen

from cosim import InputError, read_table

NAN = np.nan
TIME = np.arange(31.0)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def mdf(path, *groups, version="4.10"):
    with MDF(version=version) as file:
        for time, *channels in groups:
            file.append([Signal(timestamps=np.array(time, float), **one) for one in channels])
        return file.save(path)


def result(path, time, variables, *, transposed=True, kind=float):
    """Each variable has its description, and its values, a number, or the name that it negates."""

    def letters(lines):
        width = max(len(one.encode()) for one in lines)
        return np.array([[*one.encode().decode("latin-1").ljust(width)] for one in lines])

    blocks, pointers = {1: [time[[0, -1]]], 2: [time]}, {"Time": (0, 1)}
    for name, (_, values) in variables.items():
        if isinstance(values, str):
            pointers[name] = pointers[values][0], -pointers[values][1]
        else:
            block = blocks[number := 1 + np.ndim(values)]
            block.append(np.broadcast_to(values, len(block[0])))
            pointers[name] = number, len(block)
    matrices = {
        "name": letters(pointers),
        "description": letters(["Time in [s]", *(about for about, _ in variables.values())]),
        "dataInfo": np.array([[*one, 0, -1] for one in pointers.values()], np.int32),
        **{f"data_{number}": np.array(rows, kind).T for number, rows in blocks.items()},
    }
    about = letters(["Atrajectory", "1.1", "", "binTrans" if transposed else "binNormal"])
    turned = {name: one.T.copy() if transposed else one for name, one in matrices.items()}
    scipy.io.savemat(path, {"Aclass": about, **turned}, format="4")
    return path


def weather(path, days, per_hour=1, changes=()):
    """The temperature and the radiation are the number of the record."""
    hours = [(*day, hour) for day in days for hour in range(1, 25) for _ in range(per_hour)]
    rows = [[*hour, 60, "?9", n / 10, 0, 50, 1e5, 0, 0, 0, n, *[0] * 21] for n, hour in enumerate(hours, 1)]  # fmt: skip
    for row, field, value in changes:
        rows[row][field] = value
    top = ["LOCATION,Köln,-,DEU,x,1,50,7,1,9", "DESIGN CONDITIONS,0", *['COMMENTS 1,"in °F'] * 5]
    lines = [*top, f"DATA PERIODS,1,{per_hour},Data,Sunday, 1/ 1,12/31"]
    path.write_text("\r\n".join(lines + [",".join(map(str, row)) for row in rows]), "latin-1")
    return path


def as_input(path, duration=30, **keys):
    plant = {"fmu": specimen("lag"), "inputs": {"air": {"variable": "u", "unit": "degC"}}}
    return run(plant=plant, duration=duration, inputs={"air": {"csv": str(path), **keys}}).trace["air"]  # fmt: skip


KELVIN = 280 + TIME / 3
WRITERS = {
    "a.xlsx": lambda path: workbook(path, a=[["time", "T [K]"], *zip(TIME, KELVIN, strict=True)]),
    "a.parquet": lambda path: (
        pd.DataFrame({"time": TIME, "T [K]": KELVIN}).to_parquet(path) or path
    ),
    "a.mf4": lambda path: mdf(path, (TIME, {"name": "T", "unit": "K", "samples": KELVIN})),
    "a.mat": lambda path: result(path, TIME, {"T": ("Air [K|degC]", KELVIN)}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_is_an_input_whatever_its_name_and_is_refused_when_cut_off(name, tmp_path):
    path = WRITERS[name](tmp_path / name).rename(tmp_path / "log.dat")
    assert_allclose(as_input(path, column="T"), KELVIN - 273.15, rtol=1e-13)
    assert_allclose(as_input(path, 20, column="T", start_time=10), KELVIN[10:] - 273.15)
    cut = tmp_path / "cut.dat"
    cut.write_bytes(path.read_bytes()[: -path.stat().st_size // 3])
    with pytest.raises(InputError, match="damaged"):
        read_table(cut).series("T")


def test_a_workbook_with_a_title_units_dates_and_typed_numbers(tmp_path):
    start = datetime(2024, 1, 31, 23, 59, 59)
    cells = [8.125, "2,5", "n/a", 1 / 3]
    rows = [[start + timedelta(seconds=n / 2), cell, 0.5, True] for n, cell in enumerate(cells)]
    top = [["Cold start"], [], ["Zeit", "p", "Feuchte", "on"], ["", "bar", "%", "-"]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Driver", "Ann"]], Log=[*top, *rows[:2], [], *rows[2:]])  # fmt: skip
    table = read_table(path)
    assert (table.names, table.unit("p"), table.line(2)) == (tuple(top[2]), "bar", 8)
    assert_array_equal(table.seconds(), [0, 0.5, 1, 1.5])
    assert_array_equal(table.numbers("p"), [8.125, 2.5, NAN, 1 / 3])
    assert_array_equal(table.numbers("on"), [1] * 4)
    assert table.unit("Feuchte", "%") == "%"


def test_percent_cells_are_fractions_whatever_unit_is_stated(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["time", 0, 30])
        sheet.write_column(0, 1, ["RH", 0.4, 0.4], book.add_format({"num_format": "0%"}))
    plant = {"fmu": specimen("lag"), "inputs": {"air": {"variable": "u", "unit": "%"}}}
    source = {"csv": str(path), "column": "RH"}
    assert_allclose(run(plant=plant, duration=30, inputs={"air": source}).trace["air"], 40)
    with pytest.raises(InputError, match="in fraction, not %; remove `unit`"):
        run(plant=plant, duration=30, inputs={"air": source | {"unit": "%"}})


def test_a_duration_beside_a_date_is_no_clock(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
        sheet.write_column(0, 0, ["Date", "2024-01-01", "2024-01-02"])
        sheet.write_column(0, 1, ["Time", 0.75, 1.25], hours)
        sheet.write_column(0, 2, ["T", 1, 2])
    assert list(read_table(tmp_path / "a.xlsx").series("T").times) == [0, 43200]


def test_of_two_sheets_one_has_to_be_named(tmp_path):
    sheets = {name: [["t [s]", "T"], [0, n], [1, n]] for n, name in enumerate(["Cold", "Warm"])}
    path = workbook(tmp_path / "a.xlsx", **sheets)
    with pytest.raises(InputError, match="'Cold' and 'Warm' each hold a table"):
        read_table(path)
    with pytest.raises(InputError, match="did you mean 'Warm'"):
        read_table(path, sheet="Warn")
    assert list(read_table(path, sheet="warm").numbers("T")) == [1, 1]


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-03-31 01:00", periods=4, freq="30min", tz="Europe/Berlin"),
        pd.date_range("2024-01-01", periods=4, freq="30min", name="when"),
        pd.to_timedelta(np.arange(4) * 30, "min").rename("time"),
        pd.to_timedelta(np.arange(4) * 30, "min"),
        pd.to_timedelta(np.arange(4) * 30, "min").rename("since_start"),
        pd.RangeIndex(0, 7200, 1800, name="time"),
    ],
)
def test_a_frame_that_pandas_saved(index, tmp_path):
    columns = {
        "T": np.array([0.1, NAN, 20.3, 1], np.float32),
        "gear": pd.array([1, None, 3, 4], "Int8"),
        "trip": pd.Categorical(["a", None, "b", "b"]),
        "cells": [[1], [2], [3], [4]],
    }
    frame = pd.DataFrame(columns, index)
    frame.attrs["units"] = {"T": "degF"}
    frame.to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert_array_equal(table.seconds(), [0, 1800, 3600, 5400])
    assert_array_equal(table.numbers("T"), [0.1, NAN, 20.3, 1])
    assert_array_equal(table.numbers("gear"), [1, NAN, 3, 4])
    assert (table.unit("T"), table.texts("trip")) == ("degF", ["a", "", "b", "b"])
    assert_array_equal(table.where("trip", "B").series("gear")[:2], [[0, 1800], [3, 4]])


def test_the_checks_of_a_log_apply_to_parquet(tmp_path):
    fields = [("time", pa.float64()), pa.field("p", pa.float64(), metadata={"unit": "bar"}), ("x", pa.float64())]  # fmt: skip
    columns = [TIME, np.where(TIME == 7, -999, TIME), np.where(TIME == 2, np.inf, 1)]
    pyarrow.parquet.write_table(pa.table(columns, pa.schema(fields)), tmp_path / "a")
    table = read_table(tmp_path / "a")
    assert table.unit("p") == "bar"
    with pytest.raises(InputError, match="a:8: in column 'p', '-999' looks like a logger's mark"):
        table.numbers("p")
    with pytest.raises(InputError, match=r"a:3: .* is no finite number"):
        table.numbers("x")
    assert len(read_table(tmp_path / "a", missing_value=-999).series("p").times) == 30


def test_a_unit_in_a_comment(tmp_path):
    channels = [{"name": x, "samples": TIME + 50, "comment": y} for x, y in [("T", "Air in °F"), ("U", "")]]  # fmt: skip
    table = read_table(mdf(tmp_path / "a.mf4", (TIME, *channels)))
    assert table.unit("U", "degC") is None
    with pytest.raises(InputError, match="'T' may be in degF"):
        table.unit("T", "degC")


def test_channels_at_their_own_rates(tmp_path):
    raw, slow = np.array([100, 255, 120, 130], np.uint8), [0.5, 10.5, 20.5, 30.5]
    scaled = {"val_0": 255, "text_0": "SNA", "default_addr": {"a": 0.5, "b": -40}}
    states = {"val_0": 0, "text_0": "off", "val_1": 2, "text_1": "heat"}
    path = mdf(
        tmp_path / "a.mf4",
        (TIME, {"name": "T", "unit": "K", "samples": KELVIN, "invalidation_bits": TIME == 3}),
        (
            slow,
            {"name": "T", "unit": "°C", "samples": raw, "conversion": {"a": 0.5, "b": -40}},
            {"name": "water", "unit": "°C", "samples": raw, "conversion": scaled},
            {"name": "mode", "samples": np.array([0, 2, 2, 7], np.uint8), "conversion": states},
            {"name": "frame", "samples": np.zeros((4, 8), np.uint8)},
        ),
    )
    table = read_table(path)
    assert_array_equal(table.series("T #1")[:2], np.delete([TIME, KELVIN], 3, axis=1))
    assert_array_equal(table.series("T #2", time="time")[:2], [slow, [10, 87.5, 20, 25]])
    assert (table.unit("T #1"), table.unit("T #2")) == ("K", "°C")
    assert list(table.numbers("mode")) == [0, 2, 2, 7]
    assert table.texts("mode") == ["off", "heat", "heat", "7"]
    assert_array_equal(read_table(path, missing_value="SNA").numbers("water"), [10, NAN, 20, 25])
    for asking, message in [
        (lambda: table.series("T"), "write 'T #1' or 'T #2'"),
        (lambda: table.series("water"), "give missing_value='SNA'"),
        (lambda: table.series("frame"), "an array or a bus frame"),
        (lambda: table.series("T #1", time="mode"), "in different groups"),
        (lambda: table.labels("mode"), "different times"),
        (table.seconds, "may each be the time"),
    ]:
        with pytest.raises(InputError, match=message):
            asking()


def test_mdf_3(tmp_path):
    channel = {"name": "T", "unit": "K", "samples": KELVIN}
    table = read_table(mdf(tmp_path / "a.mdf", (TIME, channel), version="3.30"))
    assert table.unit("T") == "K"
    assert_array_equal(table.series("T")[:2], [TIME, KELVIN])


@pytest.mark.parametrize("transposed", [True, False])
def test_a_modelica_result(transposed, tmp_path):
    time = np.array([0, 0.1, 0.1, 0.1, 0.3, 0.3, 900])
    variables = {
        "a.Q": ("Heat [see b] [W|kW]", np.array([1, 1, -999, 2, 2, 3, 3])),
        "b.Q": ("[W]", "a.Q"),
        "C[1,2]": ("Capacitance [F]", 4.7),
        "minus": ("", "C[1,2]"),
        "der(p_a)": ("[:#(type=Boolean)]", time),
    }
    table = read_table(
        result(tmp_path / "a.mat", time, variables, transposed=transposed, kind="f4")
    )
    assert table.names == ("Time", *variables)
    assert [*map(table.unit, variables)] == ["W", "W", "F", None, None]
    assert_array_equal(table.series("b.Q", until=900)[:2], [time, [-1, -1, 999, -2, -2, -3, -3]])
    assert_array_equal(table.numbers("minus"), [-4.7] * 7)
    with pytest.raises(InputError, match="it ends at 900 s"):
        table.series("a.Q", until=901)


@pytest.mark.parametrize(("between", "expected"), [("hold", [0, 5, 5]), ("linear", [0, 5, 6])])
def test_an_event_in_a_result_is_a_step(between, expected, tmp_path):
    time, values = np.array([0, 1, 1, 3.0]), np.array([0, 0, 5, 7])
    path = result(tmp_path / "a.mat", time, {"air": ("[degC]", values)})
    assert list(as_input(path, 2, between=between)) == expected


@pytest.mark.parametrize(
    "days",
    [
        [(1988, 2, 28), (1975, 3, 1), (1975, 3, 2)],
        [(2024, 2, 28), (2024, 2, 29), (2024, 3, 1)],
        [(2001, 12, 31), (1990, 1, 1), (1990, 1, 2)],
    ],
)
def test_weather_runs_on_through_its_years(days, tmp_path):
    table = read_table(weather(tmp_path / "a.epw", days, changes=[(4, 6, 99.9)]))
    assert_array_equal(table.seconds(), np.arange(73) * 3600)
    assert_array_equal(
        table.numbers("Dry Bulb Temperature")[:7], [0.1, 0.1, 0.2, 0.3, 0.4, NAN, 0.6]
    )
    assert table.unit("dry_bulb_temperature", "degC") == "degC"


def test_radiation_belongs_to_the_time_before_its_record(tmp_path):
    table = read_table(weather(tmp_path / "a.epw", [(1990, 7, 1)], per_hour=2))
    held, linear = (table.series("global_horizontal_radiation", held=x) for x in (True, False))
    assert (held.times[1], linear.times[1], held.values[1]) == (1800, 2700, 2)


def test_weather_from_a_later_day_and_with_a_day_missing(tmp_path):
    path = weather(tmp_path / "a.epw", [(1990, 1, 1), (1990, 1, 2), (1990, 1, 4)])
    keys = {"column": "dry_bulb_temperature", "between": "linear"}
    assert as_input(path, 2, start_time="24.5 h", **keys)[0] == pytest.approx(2.45)
    for start, message in [("40 h", "a gap of"), ("5 d", "before its start_time")]:
        with pytest.raises(InputError, match=message):
            read_table(path, start_time=start).series(keys["column"], until=86400)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (gzip.compress(b"t,T\n0,1\n", mtime=0), "a packed file"),
        (b"\x89HDF\r\n\x1a\n", "an HDF5 file"),
        (b"MATLAB 7.3 MAT-file", "a MATLAB 7.3 file"),
        (b"TDSm\x0e\0\0\0", "a TDMS file"),
        (b"\x01\0\x02\0\xfe" * 99, "a binary file of an unknown kind"),
    ],
)
def test_other_files_are_named(table, content, kind):
    with pytest.raises(InputError, match=f"this is {kind}"):
        table(content)


def test_a_matlab_file_that_is_no_result(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"x": TIME})
    with pytest.raises(InputError, match="a MATLAB file, but no simulation result"):
        read_table(tmp_path / "a.mat")
