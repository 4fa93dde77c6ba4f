"""Logs as rigs write them: levels, dates beside clocks, odd stamps and a last row cut off."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from cosim import InputError

NOISE = np.random.default_rng(0).normal(0, 1, 120)
ANY = (-np.inf, np.inf)


def logged(values, times=None, top="time,x"):
    rows = zip(times or range(len(values)), values, strict=True)
    return f"{top}\n" + "".join(f"{time},{value}\n" for time, value in rows)


def resting(usual, level, rows):
    values = (usual + NOISE * (usual or 200) / 200).round(2)
    values[rows] = level
    return values


@pytest.mark.parametrize("rows", [slice(60, None), slice(60), slice(60, 65)])
@pytest.mark.parametrize(
    ("usual", "level", "unit", "plausible"),
    [(2000, 7000, "rpm", (0, 20_000)), (150, 1800, "m3/h", (0, 2000)), (10, -20, "degC", (-50, 60)), (0, 5000, "W", (-1e4, 1e4)), (500, -300, "W", (-1e4, 1e4))],
)  # fmt: skip
def test_a_plateau_is_data(table, usual, level, unit, plausible, rows):
    read = table(logged(values := resting(usual, level, rows)))
    assert read.numbers("x", unit, plausible).tolist() == values.tolist()
    assert read.numbers("x", unit).tolist() == values.tolist()


@pytest.mark.parametrize(
    ("level", "rows", "unit", "plausible"),
    [(850, slice(60, None), "degC", ANY), (850, slice(60, None), None, ANY), (-1, slice(60, 90), "rpm", ANY), (85, slice(60, None), "degC", (-50, 60)), (-40, slice(60, 90), "degC", (-50, 60)), (55, [60], "degC", (-50, 60))],
)  # fmt: skip
def test_a_level_that_something_speaks_against_is_refused(table, level, rows, unit, plausible):
    with pytest.raises(InputError, match=f":62: .*missing_value='{level}'"):
        table(logged(resting(21, level, rows))).numbers("x", unit, plausible)


@pytest.mark.parametrize(
    ("heading", "first", "second", "days"),
    [
        ("Date", "20240229", "20240301", 1), ("Date", "45352", "45355", 3), ("Date", "28-Feb", "01-Mar", 1), ("Day", "Fri", "Mon", 3),
        ("Day", "1", "2", 1), ("Year,Month,Day", "2023,12,31", "2024,1,2", 2), ("Month,Day", "Mar,31", "Apr,1", 1), ("DOY", "60", "62", 2),
        ("when", "20240301", "20240302", 1), ("Weekday,Datum", "Fri,20240301", "Fri,20240308", 7), ("Day", "1", "", 0), ("Day", "Day 1", "Day 2", 1), ("Date", "45352.41", "45353.45", 1), ("Tag", "1", "2", 0),
    ],
)  # fmt: skip
def test_the_day_beside_a_clock_counts(table, heading, first, second, days):
    read = table(f"{heading},Time,T\n{first},10:00:00,20\n{second},11:00:00,21\n")
    assert read.seconds().tolist() == [0, 86400 * days + 3600]


@pytest.mark.parametrize("days", [("Mo", "Di"), ("31", "1"), ("31-Dec", "01-Jan"), ("1", "1")])
def test_an_unknown_day_may_change_at_midnight(table, days):
    read = table("Day,Time,T\n{},23:59:00,20\n{},00:01:00,21\n".format(*days))
    assert read.seconds().tolist() == [0, 120]


def test_an_unknown_day_that_changes_at_another_time_needs_its_format(table):
    content = "Date,Time,T\n240301,10:00:00,20\n240302,11:00:00,21\n"
    with pytest.raises(InputError, match=r":3: .*'240302' beside it .*time_format="):
        table(content).seconds()
    assert table(content, time_format="%y%m%d %H:%M:%S").seconds().tolist() == [0, 90000]


def test_a_flag_for_daylight_adds_no_day(table):
    rows = [f"{hour % 24}:00:00,{int(6 <= hour % 24 < 18)}\n" for hour in range(40)]
    assert table("Time,day\n" + "".join(rows)).seconds()[-1] == 39 * 3600
    with pytest.raises(InputError, match="rename a column that is no date"):
        table("Time,day\n" + "".join(rows[:12])).seconds()


@pytest.mark.parametrize("spelling", ["{}{:02}", "{:02}{:02}"])
@pytest.mark.parametrize("start", [0, 8, 10])
def test_hours_and_minutes_as_digits_are_no_seconds(table, spelling, start):
    clock = [spelling.format(start + half // 2, half % 2 * 30) for half in range(6)]
    with pytest.raises(InputError, match="time_format='%H%M'"):
        table(logged(range(6), clock)).seconds()
    seconds = table(logged(range(6), clock), time_format="%H%M").seconds()
    assert seconds.tolist() == list(range(0, 10800, 1800))


@pytest.mark.parametrize(
    "times", [range(0, 2400, 100), range(0, 300, 50), [0, 30, 100], [0, 600, 1200, 1900, 2500]]
)
def test_round_seconds_are_no_clock(table, times):
    assert table(logged(times, times)).seconds().tolist() == list(times)


@pytest.mark.parametrize(
    "spelling",
    ["%Y%m%dT%H%M%S", "%Y%m%dT%H%M%S.%fZ", "%Y%m%d_%H%M%S", "%Y-%m-%d_%H-%M-%S", "%a %b %d %H:%M:%S UTC %Y", datetime.ctime, lambda time: time - datetime(2024, 2, 29), lambda time: pd.Timestamp(time) - pd.Timestamp(2024, 2, 29)],
)  # fmt: skip
def test_stamps_and_durations_as_programs_write_them(table, spelling):
    seconds = [0, 61, 3 * 86400]
    times = (datetime(2024, 2, 29, 23, 59) + timedelta(seconds=one) for one in seconds)
    cells = [spelling(time) if callable(spelling) else time.strftime(spelling) for time in times]
    assert (
        table("time;x\n" + "".join(f"{cell};1\n" for cell in cells)).seconds().tolist() == seconds
    )


def test_an_unknown_stamp_names_its_key(table):
    content = "time,x\n11h59m00,1\n12h00m30,2\n"
    with pytest.raises(InputError, match="time_format="):
        table(content).seconds()
    assert table(content, time_format="%Hh%Mm%S").seconds().tolist() == [0, 90]


def test_a_time_with_the_other_decimal_mark_is_not_in_thousands(table):
    with pytest.raises(InputError, match="decimal_mark='point'"):
        table("time;T\n0;20,5\n1.250;21\n2.500;22\n").seconds()
    assert table("time;T\n0;20,5\n1.200;21\n2.400;22\n").seconds().tolist() == [0, 1200, 2400]


@pytest.mark.parametrize(("usual", "cell"), [(21, "2"), (-21, "-2"), (3000, "30"), (3000, "299")])
def test_a_last_cell_that_is_cut_off_is_refused(table, usual, cell):
    content = logged((usual + NOISE / 10).round(2)) + f"120,{cell}"
    with pytest.raises(InputError, match=f":122: the file ends in '{cell}'"):
        table(content).numbers("x")
    assert table(content + "\n", missing_value="none").numbers("x")[-1] == float(cell)


@pytest.mark.parametrize(
    "values", [[2000, 2000, 2000, 200], [*[3000] * 30, 0], [*[21.25, 21.75] * 15, 21], range(40, 8, -1)]
)  # fmt: skip
def test_a_file_needs_no_line_break_at_its_end(table, values):
    assert table(logged(values).strip()).numbers("x").tolist() == list(values)


@pytest.mark.parametrize(
    ("name", "value", "expected", "unit"),
    [("T(F)", 70, "degC", "degF"), ("C [F]", 1, "F", "F"), ("w_radps", 80, "rpm", "rad/s"), ("TC_K", 20, "degC", None), ("P_hp", 3000, "W", None)],
)  # fmt: skip
def test_the_unit_of_a_heading(table, name, value, expected, unit):
    assert table(f"time,{name}\n0,{value}\n").unit(name, expected) == unit


def test_a_shortened_fahrenheit_is_not_dropped(table):
    with pytest.raises(InputError, match="may be in degF"):
        table("time,T_fahr\n0,70\n").unit("T_fahr", "degC")
