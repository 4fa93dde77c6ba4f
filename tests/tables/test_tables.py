"""The CSV reader gives one result for every way of saving a table, or names what is wrong."""

import csv
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cosim.errors import InputError
from cosim.tables import read_table, reading

CLEAN = "time [s],heat [W],air [°C]\n0,1250.5,-3.25\n0.5,980,-2\n1,0,0.5\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
ROWS = CLEAN.split("\n", 1)[1]

SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace("1250", "1\u00a0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "quoted after spaces": "".join(f'"{row}"\n'.replace(",", '", "') for row in CLEAN.split("\n")),
    "latin-1": SEMICOLONS.encode("latin-1"),
    "utf-16": CLEAN.encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Cold start; second try\n\n" + CLEAN,
    "padded details": "sep=;\nCar;i3;\nRate;10;\nDate;31.01.2024;\n;;\n" + SEMICOLONS,
    "group row": ",Measured,\n" + CLEAN,
    "comments": "# exported today\n# " + CLEAN.replace("\n0.5", "\n# door opened\n0.5"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "units row": "time,heat,air\ns,W,°C\n" + ROWS,
    "bracketed units row": "Time,Heat,Air\n[s],[W],[°C]\n" + ROWS,
    "other unit spellings": "TIME / s,heat(W),air in °C\n" + ROWS,
    "unnamed index": "".join(
        f"{index},{row}\n" for index, row in zip(["", 0, 1, 2], CLEAN.splitlines(), strict=True)
    ),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_table(table, form):
    read = table(SAME[form])
    assert [name.lower() for name in read.names] == ["time", "heat", "air"]
    assert [read.unit(name) for name in read.names] == ["s", "W", "°C"]
    assert read.seconds().tolist() == [0, 0.5, 1]
    assert read.numbers("heat").tolist() == [1250.5, 980, 0]
    assert read.numbers("air").tolist() == [-3.25, -2, 0.5]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    values=st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=8),
    dialect=st.sampled_from([",.", ",,", ";.", ";,", "\t.", "\t,"]),
)
def test_numbers_survive_exactly(tmp_path_factory, values, dialect):
    path = tmp_path_factory.mktemp("table") / "log.csv"
    rows = [[repr(row + 0.5), repr(value)] for row, value in enumerate(values)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=dialect[0])
        writer.writerows([["t", "x"], *([c.replace(".", dialect[1]) for c in r] for r in rows)])
    assert read_table(path, missing_value="none").numbers("x").tolist() == values


@pytest.mark.parametrize(
    ("heading", "cells", "seconds"),
    [
        ("time [min]", ["1", "1.5"], [60, 90]),
        ("TIME [S]", ["0", "2"], [0, 2]),
        ("T [H]", ["0", "2"], [0, 7200]),
        ("Time [Ms]", ["0", "250"], [0, 0.25]),
        ("time_ms", ["0", "250"], [0, 0.25]),
        ("timestamp", ["1706692500.1", "1706692500.2"], [0, 0.1]),
        ("time [d]", ["45322.5", "45322.50011574074"], [0, 10]),
        ("when", ["2024-01-31T23:59:59", "2024-02-01 00:00:00.25"], [0, 1.25]),
        ("when", ["2024-03-31T01:59:00+01:00", "2024-03-31T03:01:00+0200"], [0, 120]),
        ("when", ["2024-01-31T10:00:00Z", "2024-01-31T06:30:05-03:30"], [0, 5]),
        ("Zeit", ["01.02.2024 23:59:59,5", "02.02.2024 00:00:01"], [0, 1.5]),
        ("when", ["1/31/2024 11:59 PM", "2/1/2024 12:01 AM"], [0, 120]),
        ("when", ["01/02/2024 10:00", "01/02/2024 10:01"], [0, 60]),
        ("when", ["31 Jan 2024", "1 Feb 2024 00:00:10"], [0, 86410]),
        ("when", ["Jan 31, 2024 23:59:59", "Feb 1, 2024 00:00:01"], [0, 2]),
        ("when", ["Mi, 31.01.2024 23:59:59", "Do, 01.02.2024 00:00:01"], [0, 2]),
        ("when", ["12/01/2024 23:59:59", "13/01/2024 00:00:01"], [0, 2]),
        ("when", ["2024-03-31 01:59:00 GMT+01:00", "2024-03-31 03:01:00 GMT+02:00"], [0, 120]),
        ("clock", ["23:59:50", "00:00:10"], [0, 20]),
    ],
)
def test_times(table, heading, cells, seconds):
    assert table(f"x;{heading}\n1;{cells[0]}\n2;{cells[1]}\n").seconds().tolist() == seconds


def test_a_date_column_completes_the_clock(table):
    read = table("Date,Time,x\n2024-01-30,10:00:00,1\n2024-01-31,10:00:05,2\n")
    assert read.seconds().tolist() == [0, 86405]


def test_a_temperature_called_t_is_not_the_time(table):
    assert table("T [K],t [s]\n300,0\n301,2\n").seconds().tolist() == [0, 2]


def test_empty_cells_and_texts(table):
    read = table('t,x,trip\n0,,a\n1,n/a," b\nc"\n\n2,3,a\n3,4,a\n4,5,a\n')
    np.testing.assert_equal(read.numbers("x"), [np.nan, np.nan, 3, 4, 5])
    assert read.texts("trip")[:3] == ["a", "b\nc", "a"]
    assert [read.line(row) for row in range(3)] == [2, 3, 6]


def test_names(table):
    read = table("t,x[1],der(x),x[2] [K],Vent [°C] ,Vent [°C],p (in),p (out),SoC [%)\n" + "1," * 9)
    assert read.names[1:] == (
        *("x[1]", "der(x)", "x[2]", "Vent #1", "Vent #2", "p (in)", "p (out)", "SoC"),
    )
    assert read.name(" so_c ") == "SoC"
    assert read.unit("x[2]") == "K"
    with pytest.raises(InputError, match="write 'Vent #1' or 'Vent #2'"):
        read.numbers("vent")


def test_another_column_settles_the_decimal_mark(table):
    assert table("t;x\n0,5;1.250\n1;900\n").numbers("x").tolist() == [1250, 900]
    assert table("t;x\n0.5;1.250\n1;900\n").numbers("x").tolist() == [1.25, 900]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nt,x\n0,1\n\n1,about 2\n2,3\n", r"log.csv:6: in column 'x', 'about 2' is not a"),
        ("t,x\n0,oops\n1,2\n2,3\n", r":2: .*'oops' is not a number"),
        ("t,x\n0,1\n1,2\n2,inf\n", r":4: .*'inf' is not a number"),
        ("t,x\n0,1\n1,2\nTotal,3\n", r":4: .*'Total'.* delete the row"),
        ("t,x\n0,1\n1,2\nt,x\n0,1\n1,2\n", r":4: .*'t' is not a number"),
        ("t;x\n0;1.250\n1;900\n", r":2: .*decimal mark or a thousands mark"),
        ('t,x\n0,"1,250"\n1,900\n', r":2: .*decimal mark or a thousands mark"),
        ("t;x\n0;1,5\n1;2.5\n", r":3: .*does not fit the decimal comma"),
        ("t,x\n0,5,1,5\n1,0,2,5\n", "commas both as decimal marks and between cells"),
        ("t,x,y\n0,1,2\n1,2,3\n2,3", r":4: this row has 2 cells and the others have 3"),
        ('t,x,note\n0,1,\n1,1,\n2,2,"open\n3,3,\n', r":4: a quote is never closed"),
        ("t,x\n01/02/2024 23:59,1\n02/02/2024 00:01,2\n", r":3: .*day or the month first"),
        ("t,x\n2024-02-28,1\n2024-02-30,2\n", r":3: .*is not a date"),
        ("t,x\n10:00:00,1\n10:00:01,1\nnoon,2\n", r":4: .*is not a time"),
        ("t,x\n10:00,1\n10:01,2\n", "hours and minutes or minutes and seconds"),
        ("t [mm:ss],x\n00:00:00,1\n10:00:00,2\n", ":3: .*has hours, as a spreadsheet makes"),
        ("t,x\n15:02.5,1\n15:02.6,2\n", "has lost its hours"),
        ("time,x\n1706692500000,1\n", "milliseconds"),
        ("time,x\n45322.5,1\n45322.5001,2\n", "count of days"),
        ("a,x\n0,1\n", "no column is the time"),
        ("T,time_T,x,time_x\n1,0,5,0\n2,10,6,20\n", "no column is the time"),
        ("time,Zeit,x\n0,0,1\n", "may each be the time"),
        ("t,xx\n0,1\n", r":1: no column 'x'; did you mean 'xx'"),
        ("0,1\n1,2\n", "no header"),
        ("t,x\n", "no header with rows"),
        ("", "no header"),
        (b"PK\x03\x04....", "this is an archive"),
        ("x," * 60_000, "more than 50,000 columns"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_wrong_or_ambiguous_is_named(table, content, message):
    with pytest.raises(InputError, match=message):
        read = table(content)
        read.seconds()
        read.numbers("x")


def test_missing_and_oversized_files(table, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.csv: .*check the path"):
        read_table(tmp_path / "absent.csv")
    monkeypatch.setattr(reading, "MOST_BYTES", 10)
    with pytest.raises(InputError, match="more than the limit"):
        table(CLEAN)


def test_reading_imports_no_library_for_dates(table):
    code = (
        "import sys; from cosim.tables import read_table; table = read_table(sys.argv[1]); "
        "table.series('air'); sys.exit(bool({'pandas', 'dateutil'} & {*sys.modules}))"
    )
    subprocess.run([sys.executable, "-c", code, table(SAME["empty rows"]).path], check=True)
