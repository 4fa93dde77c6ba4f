"""What a workbook says beside its values: formats, formulas, merges and other sheets."""

import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter

from cosim import InputError, read_table


@pytest.fixture
def saved(tmp_path):
    def save(*sheets, merges=(), stray=False):
        """A cell with a number format is a pair."""
        with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
            for rows in sheets:
                sheet = book.add_worksheet()
                for merge in merges:
                    sheet.merge_range(merge, "")
                for row, cells in enumerate(rows):
                    for column, cell in enumerate(cells):
                        value, spelling = cell if isinstance(cell, tuple) else (cell, "General")
                        sheet.write(row, column, value, book.add_format({"num_format": spelling}))
                if stray:
                    sheet.write("XFD1048576", "x")
        return read_table(path)

    return save


def log(heading, *cells):
    return [["time [s]", heading], *enumerate(cells)]


@pytest.mark.parametrize(
    ("heading", "spelling", "unit", "values"),
    [
        ("x", "0%", "fraction", [0.07, 1.5]),
        ("x [-]", "0.0 %", "-", [0.07, 1.5]),
        ("x [%]", "0%", "%", [7, 150]),
        ("x [%RH]", "0.00%;[Red]-0.00%", "%RH", [7, 150]),
        ("x", '0.0"%"', "%", [0.07, 1.5]),
        ("x", '0.0" °F"', "°F", [0.07, 1.5]),
        ("x", r"#,##0.0\ \k\W_);\(#,##0.0\ \k\W\)", "kW", [0.07, 1.5]),
        ("x [degC]", 'General" °F"', "degC or °F", [0.07, 1.5]),
        ("x", "0.00E+00", None, [0.07, 1.5]),
        ("x", '_-* #,##0.00\\ [$€-407]_-;;"none"', None, [0.07, 1.5]),
    ],
)
def test_a_number_format_gives_the_unit(heading, spelling, unit, values, saved):
    table = saved(log(heading, (0.07, spelling), (1.5, spelling)))
    assert (table.unit("x"), list(table.numbers("x"))) == (unit, values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([(0.4, "0%"), 60], "shows no unit, and others show %"),
        ([(1, '0" K"'), (2, '0" °F"')], "shows °F, and others show K"),
        ([None, (1500, '[>999]0.0," kW";0" W"')], "shows thousands"),
        ([1, "=20+1"], "never calculated"),
        ([950, "1.250"], "a decimal mark or a thousands mark"),
        ([950, "1,250"], "a decimal mark or a thousands mark"),
    ],
)
def test_a_doubtful_cell_is_refused_only_where_its_column_is_used(cells, message, saved):
    table = saved(log("x", *cells))
    assert list(table.seconds()) == [0, 1]
    with pytest.raises(InputError, match=rf"a\.xlsx:3: .*{message}"):
        table.numbers("x")


def test_a_formula_without_a_result_and_one_whose_result_is_zero(tmp_path):
    book = openpyxl.Workbook()
    for row in log("x", "=1-1", 2):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="never calculated"):
        read_table(tmp_path / "a.xlsx").numbers("x")
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as calculated:
        calculated.calc_on_load, sheet = False, calculated.add_worksheet()
        for at, row in enumerate(log("x", "=1-1", 2)):
            sheet.write_row(at, 0, row)
    assert list(read_table(tmp_path / "b.xlsx").numbers("x")) == [0, 2]


def test_merged_units_and_values(saved):
    rows = [["time", "a", "b", "c"], ["s", "°F"], [0, 1, 2, 3], [1, None, 4, 5], [2, 6, 7, 8]]
    table = saved(rows, merges=["B2:C2", "B3:B4"])
    assert [*map(table.unit, "abc"), *table.numbers("a")] == ["°F", "°F", None, 1, 1, 6]


@pytest.mark.parametrize("about", [[["All temperatures in °F"]], [["Name", "Unit"], ["T", "°F"]]])
def test_a_unit_on_another_sheet(about, saved):
    with pytest.raises(InputError, match=r"sheet 'Sheet1'.*may be in degF"):
        saved(about, log("T", 41, 50)).unit("T", "degC")


def test_times_as_people_format_them(saved):
    def hours(*cells):
        return list(saved([["time", "x"], *([one, 1] for one in cells)]).seconds() / 3600)

    assert hours(*((n / 24, "h:mm") for n in (0, 8, 24, 30))) == [0, 8, 24, 30]
    assert hours(*((n, '0" min"') for n in (0, 30))) == [0, 0.5]
    days = [(date(2024, 1, 1), "dd.mm.yy"), None, (date(2024, 1, 3), "dd.mm.yy"), None]
    rows = [[day, (n / 4, "hh:mm"), 1] for n, day in enumerate(days)]
    assert list(saved([["Date", "Time", "x"], *rows]).seconds() / 3600) == [0, 6, 60, 66]


def test_a_stray_cell_costs_nothing_and_the_size_has_a_limit(saved, monkeypatch):
    saved(log("x", 1, 2))  # for the imports
    tracemalloc.start()
    table = saved(log("x", 1, 2), stray=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (list(table.numbers("x")), peak < 2e7) == ([1, 2], True)
    monkeypatch.setattr("cosim.tables.formats.workbook.MOST_UNPACKED", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        read_table(table.path)


def test_other_spreadsheets_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("content.xml", "<a/>")
    with pytest.raises(InputError, match=r"ods file.*save the table as xlsx"):
        read_table(tmp_path / "a.ods")
