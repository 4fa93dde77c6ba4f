"""What a file leaves open is refused, and the setting that the message names settles it."""

import numpy as np
import pytest

from cosim import InputError

# The file, what the message offers, the settings that follow it, and then the times and values of x.
OPEN = {
    "mixed marks": ("time;x [MPa];T\n0;8.125;20,5\n1;8.375;21\n", "decimal_mark='point'", {"decimal_mark": "point"}, [0, 1], [8.125, 8.375]),
    "mixed marks and a whole number": ("time;x;T\n0;8.125;20,5\n1;8;21\n", "decimal_mark='point'", {"decimal_mark": "."}, [0, 1], [8.125, 8]),
    "mixed the other way": ("time\tx\n0.5\t8,125\n1\t8,250\n", "decimal_mark='comma'", {"decimal_mark": ","}, [0.5, 1], [8.125, 8.25]),
    "mixed in the time": ("time;x\n1.000;20,5\n1.125;21\n", "decimal_mark='point'", {"decimal_mark": "point"}, [1, 1.125], [20.5, 21]),
    "mixed in a column": ("time;x\n0;20,5\n1;8.125\n", "decimal_mark='comma'", {"decimal_mark": "comma"}, [0, 1], [20.5, 8125]),
    "thousands": ("time;x\n0;2.000\n0,5;3.000\n", "decimal_mark='comma'", {"decimal_mark": "comma"}, [0, 0.5], [2000, 3000]),
    "another separator": ("time~x\n0~1\n1~2\n", "separator=", {"separator": "~"}, [0, 1], [1, 2]),
    "descriptions": ("time,x\nsince start,outside air\ns,K\n0,1\n1,2\n", "header_row=1", {"header_row": 1}, [0, 1], [1, 2]),
    "a long preamble": ("note\n" * 400 + "time,x\n0,1\n1,2\n", "header_row=", {"header_row": 401}, [0, 1], [1, 2]),
    "numbers above": ("name,value\n1,2\n\ntime,x\n0,1\n1,2\n", "header_row=", {"header_row": 4}, [0, 1], [1, 2]),
    "numbers as names": ("time,x,2\n0,1,5\n1,2,5\n", "header_row=", {"header_row": 1}, [0, 1], [1, 2]),
    "words below the names": ("time,x\n,outside air\n0,1\n1,2\n", "units_row=0", {"units_row": 0}, [0, 1], [1, 2]),
    "a text for no value": ("time,x\n0,1\n1,OVER\n2,3\n", "missing_value='OVER'", {"missing_value": "OVER"}, [0, 2], [1, 3]),
    "two marks": ("time,x\n0,1\n1,-999.0\n2,+++\n3,2\n4,2\n", "missing_value='+++'", {"missing_value": [-999, "+++"]}, [0, 3, 4], [1, 2, 2]),
    "a true 9999": ("time,x\n0,0\n1,9999\n", "missing_value='none'", {"missing_value": "none"}, [0, 1], [0, 9999]),
    "milliseconds since 1970": ("time,x\n1706692500000,1\n1706692500250,2\n", "time_unit='ms'", {"time_unit": "ms"}, [0, 0.25], [1, 2]),
    "ticks": ("time [ticks],x\n0,1\n250,2\n", "time_unit=", {"time_unit": "ms"}, [0, 0.25], [1, 2]),
    "minutes or metres": ("Time_m,x\n0,1\n2,2\n", "time=", {"time": "Time_m", "time_unit": "min"}, [0, 120], [1, 2]),
    "two parts of a clock": ("time,x\n23:59,1\n00:01,2\n", "time_format='%H:%M'", {"time_format": "%H:%M"}, [0, 120], [1, 2]),
    "no hours": ("time,x\n15:02.5,1\n15:03.0,2\n", "time_format='%M:%S.%f'", {"time_format": "%M:%S.%f"}, [0, 0.5], [1, 2]),
    "day or month": ("time,x\n01/02/2024 23:59,1\n02/02/2024 00:01,2\n", "time_format='%d/%m/%Y %H:%M'", {"time_format": "%d/%m/%Y %H:%M"}, [0, 120], [1, 2]),
    "month or day": ("time,x\n2/1/24 11:59:00 PM,1\n2/2/24 12:01:00 AM,2\n", "time_format='%m/%d/%y %I:%M:%S %p'", {"time_format": "%m/%d/%y %I:%M:%S %p"}, [0, 120], [1, 2]),
    "a date column": ("date,time,x\n01/02/2024,23:59:00,1\n02/02/2024,00:01:00,2\n", "time_format='%d/%m/%Y %H:%M:%S'", {"time_format": "%d/%m/%Y %H:%M:%S"}, [0, 120], [1, 2]),
    "stamps as numbers": ("time,x\n20240131235959,1\n20240201000001,2\n", "time_format='%Y%m%d%H%M%S'", {"time_format": "%Y%m%d%H%M%S"}, [0, 2], [1, 2]),
    "whose time": ("t_fast [s],a,t_slow [s],x\n0,1,0,1\n1,1,5,2\n", "time=", {"time": "t_slow"}, [0, 5], [1, 2]),
    "a second time by its unit": ("ta [s],a,tb [s],x\n0,1,0,1\n1,1,5,2\n", "time=", {"time": "tb"}, [0, 5], [1, 2]),
    "a second time by its start": ("t,a,t2,x\n0,1,0,1\n1,1,5,2\n", "time=", {"time": "t2"}, [0, 5], [1, 2]),
    "a gap in a short log": ("time,x\n01:59:58,1\n01:59:59,1\n03:00:00,2\n03:00:01,2\n", "longest_gap='3601 s'", {"longest_gap": "2 h"}, [0, 1, 3602, 3603], [1, 1, 2, 2]),
    "hours as digits": ("time,x\n2024013123,1\n2024020100,2\n", "time_format='%Y%m%d%H'", {"time_format": "%Y%m%d%H"}, [0, 3600], [1, 2]),
    "a clock as digits": ("time,x\n095950,1\n100000,2\n100010,3\n", "time_format='%H%M%S'", {"time_format": "%H%M%S"}, [0, 10, 20], [1, 2, 3]),
    "the year first": ("time,x\n24-01-15 23:59:50,1\n24-01-16 00:00:00,2\n", "time_format='%y-%m-%d %H:%M:%S'", {"time_format": "%y-%m-%d %H:%M:%S"}, [0, 10], [1, 2]),
    "stamps without seconds": ("time,x\n" + "".join(f"1/31/2024 9:0{n // 3},{n}\n" for n in range(6)), "longest_gap='60 s'", {"longest_gap": 60}, [0, 0, 0, 60, 60, 60], [0, 1, 2, 3, 4, 5]),
    "a time that ends with its channel": ("time,a,bus time,x\n0,1,0,1\n1,1,5,2\n2,1,,\n", "time=", {"time": "bus time"}, [0, 5], [1, 2]),
    "times side by side": ("t [s],t [s],x,y\n0,0,1,1\n1,5,2,2\n", "time='t #1'", {"time": "t #1"}, [0, 1], [1, 2]),
}  # fmt: skip


@pytest.mark.parametrize("case", OPEN)
def test_the_message_names_what_settles_it(table, case):
    content, offer, settings, times, values = OPEN[case]
    with pytest.raises(InputError) as refusal:
        table(content).series("x")
    assert offer in str(refusal.value)
    series = table(content, **settings).series("x", until=times[-1] if times[0] == 0 else None)
    assert (series.times.tolist(), series.values.tolist()) == (times, values)


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("t;x;y\n0;2.000;1.250,5\n1;3.000;2\n", [2000, 3000]),
        ('t,x\n0.5,"2,000"\n1,"3,000"\n', [2000, 3000]),
        ("t;x;y\n0;8.125;20,5\n1;8.25;21\n", [8.125, 8.25]),
    ],
)
def test_marks_that_the_file_proves_need_no_setting(table, content, values):
    assert table(content).numbers("x").tolist() == values


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"separator": "and"}, "separator=: 'and' is no separator"),
        ({"decimal_mark": ";"}, "give point or comma"),
        ({"header_row": 0}, "counting from 1"),
        ({"header_row": 9}, "no header .* in line 9"),
        ({"units_row": 1, "header_row": 1}, "no header"),
        ({"time_unit": "kg"}, "does not convert"),
        ({"time_unit": "ms"}, "is in s, not ms"),
        ({"time_format": "dd/mm"}, "is no format"),
        ({"time_format": "%H:%M"}, ":2: .*'0' does not fit"),
        ({"time_zone": "Berlin"}, "like Europe/Berlin"),
        ({"longest_gap": -1}, "not a positive time"),
    ],
)
def test_a_wrong_setting_is_named(table, settings, message):
    with pytest.raises(InputError, match=message):
        table("time [s],x\n0,1\n1,2\n", **settings).series("x")


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        *((name, 0.002) for name in ("TimeMs", "timems", "TIME_MS", "TimeInMs", "time_msec", "millis", "Zeit ms", "t_ms", "ElapsedMs", "Zeit_Millisekunden", "time_millisecond")),
        *((name, 120) for name in ("Time_min", "TimeMin", "time minutes", "t_min")),
        ("Time_hr", 7200), ("time_days", 172800), ("timestamp_us", 2e-6), ("TimeSec", 2), ("Times", 2),
    ],
)  # fmt: skip
def test_the_unit_in_a_times_name(table, name, seconds):
    assert table(f"{name},x\n0,1\n2,1\n").seconds()[1] == pytest.approx(seconds)


@pytest.mark.parametrize("name", ["RuntimeMs", "ms_since_start", "uptime_ms_2"])
def test_the_unit_in_the_name_of_a_time_that_is_named(table, name):
    assert table(f"{name},x\n0,1\n2,1\n", time=name).seconds()[1] == 0.002


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        *((name, "degF") for name in ("T °F", "T°F", "T_degF", "T deg F", "TempDegF", "T, °F", "T {°F}", "T_fahrenheit", "AirT_degF_Avg")),
        ("p_bar", "bar"), ("p_kPa", "kPa"), ("p_bar_abs", "bar"), ("p_bar_g", "bar gauge"), ("p_rel_bar", "bar gauge"), ("T [K] left", "K"), ("T [K] (mean)", "K"), ("flow [m3/s](Hourly)", "m3/s"), ("flow_lps", "L/s"), ("Heater 5 kW", None), ("p(bar abs)", "bar abs"), ("p [bar abs]", "bar abs"),
        ("speed_kmh", "km/h"), ("speed_km_h", "km/h"), ("flow m³/h", "m³/h"), ("flow_m3h", "m3/h"), ("flow_kg_s", "kg/s"), ("heater_kw", "kW"), ("RH %", "%"),
        *((name, None) for name in ("T_in", "T_min", "t_vent_c", "phase_A", "crossbar", "rpm_limit", "rpm", "T_at_3000_rpm", "cost_per_kWh", "fan on/off", "Dev0/Ai0", "x(t)", "dx/dt")),
    ],
)  # fmt: skip
def test_the_unit_in_a_name(table, heading, unit):
    read = table(f"time;{heading}\n0;1\n")
    assert read.unit(heading) == unit


def test_a_name_finds_its_column_without_the_unit(table):
    assert table("time,T °F,p_bar\n0,1,2\n").name("P") == "p_bar"


@pytest.mark.parametrize(
    ("name", "expected", "hint"),
    [("T_F", "degC", "degF"), ("TempF", "degC", "degF"), ("tempf", "degC", "degF"), ("windspeedmph", "m/s", "mph"), ("p_mPa", "Pa", "mPa"), ("T_K", "degC", "K"), ("AirT_C_Avg", "K", "degC"), ("T_degF_left", "degC", "degF"), ("v_ms", "km/h", "m/s"), ("P_W", "kW", "W")],
)  # fmt: skip
def test_a_name_that_may_hold_another_unit_is_refused(table, name, expected, hint):
    read = table(f"time,{name}\n0,1\n")
    with pytest.raises(InputError, match=f"may be in {hint}"):
        read.unit(name, expected)
    assert read.unit(name, hint) is None


@pytest.mark.parametrize("name", ["T_in", "T_min", "t_vent_c", "T_1", "supply_temperature"])
def test_other_endings_are_no_hint(table, name):
    read = table(f"time,{name}\n0,1\n")
    assert read.unit(name, "degC") is read.unit(name, "%") is None


@pytest.mark.parametrize("other", ["T_min", "T_s", "t_h", "t1"])
def test_a_temperature_is_not_taken_for_a_second_time(table, other):
    assert table(f"time,{other},x\n0,5,1\n1,9,2\n").series("x").times.tolist() == [0, 1]


@pytest.mark.parametrize("mark", [-999, -9999, 9999, -99.9, 999.9, 32767, 6553.5, -7999, 9.9e37, -3.4e38, -999.900024])  # fmt: skip
@pytest.mark.parametrize("rows", [[7], [0, 1, 2], range(10, 50)])
def test_a_sentinel_is_named_with_its_line(table, mark, rows):
    values = 20 + 10 * np.sin(np.arange(50) / 8)
    values[list(rows)] = mark
    content = "time,x\n" + "".join(f"{time},{value}\n" for time, value in enumerate(values))
    with pytest.raises(InputError, match=f"log.csv:{rows[0] + 2}: .*mark for no value"):
        table(content).numbers("x")
    marked = np.isnan(table(content, missing_value=mark).numbers("x"))
    assert np.flatnonzero(marked).tolist() == list(rows)


@pytest.mark.parametrize(
    ("values", "is_sentinel"),
    [
        ([0, 3000, -999, 8000], True),
        ([*range(-5000, 5000, 50), -999, 5000], True),
        ([-999] * 5, True),
        (range(900, 1000), False),
        (range(-999, 999, 37), False),
        ([0, 500, 999], False),
        ([0, 255, 0, 99, 100], False),
    ],
)
def test_a_sentinel_stands_apart(table, values, is_sentinel):
    read = table("time,x\n" + "".join(f"{time},{value}\n" for time, value in enumerate(values)))
    if is_sentinel:
        with pytest.raises(InputError, match="mark for no value"):
            read.numbers("x")
    else:
        assert read.numbers("x").tolist() == list(values)


def test_a_format_cannot_drop_the_date_column(table):
    with pytest.raises(InputError, match="'2024-01-30 10:00' does not fit"):
        table("date,time\n2024-01-30,10:00\n2024-01-31,10:05\n", time_format="%H:%M").seconds()


@pytest.mark.parametrize(
    ("heading", "expected"),
    [("speed km/h GPS", "m/s"), ("speed.km.h", "m/s"), ("wind_knots", "m/s"), ("T(K) left", "degC"), ("T (F) left", "degC"), ("p_MPaG", "MPa"), ("Heater 5 kW", "W"), ("p (gauge) [bar]", "MPa"), ("n_1_min", "rad/s")],
)  # fmt: skip
def test_a_unit_anywhere_in_a_heading_is_not_dropped(table, heading, expected):
    with pytest.raises(InputError, match="may be in"):
        table(f"time,{heading}\n0,1\n").unit(heading, expected)


def test_a_heading_and_a_units_row_that_disagree_give_no_known_unit(table):
    assert table("time,T [degC]\ns,degF\n0,1\n").unit("T") == "degC or degF"


def test_a_time_is_no_sentinel(table):
    assert table("time,x\n0,1\n9999,2\n", missing_value=9999).seconds().tolist() == [0, 9999]


def test_labels_that_differ_only_in_spelling_are_one(table):
    cells = ["Monday", "monday ", "MONDAY\u00a0", "run 1", "Run  1", "run1", "2", "2.0", "2.1", "2.10", "1 11", "11 1", "Tür", "Tu\u0308r"]  # fmt: skip
    labels = table("x;run\n" + "".join(f"1;{cell}\n" for cell in cells)).labels("run")
    assert list(dict.fromkeys(labels)) == ["Monday", "run 1", "2", "2.1", "2.10", "1 11", "11 1", "Tür"]  # fmt: skip
