"""Each channel runs on its own time, and no gap in it is bridged in silence."""

import numpy as np
import pandas as pd
import pytest

from cosim import InputError


def log(times, filled=lambda time: True):
    return "time,x,y\n" + "".join(f"{time},{'5' * bool(filled(time))},1\n" for time in times)


@pytest.mark.parametrize(
    "header",
    ["t[s];T;t[s];N", "t;T;t;N", "time;T;time.1;N", "Zeit 1;T;Zeit 2;N", "t1 [s];T;t2 [s];N", "time_T;T;time_N;N", "T_time;T;N_time;N", "Time [s];T;Time_N [s];N"],
)  # fmt: skip
def test_a_time_for_each_channel(table, header):
    read = table(f"{header}\n0;20;0;1000\n1;21;10;2000\n2;22;;\n")
    assert read.series("T").times.tolist() == [0, 1, 2]
    assert read.series("N").times.tolist() == [0, 10]
    with pytest.raises(InputError, match="may each be the time"):
        read.seconds()


@pytest.mark.parametrize(
    "content",
    [
        "T,time,N,time\n20,0,1,2\n21,3,2,10\n",
        "time,time,T,time,N\n0,0,20,2,1\n2,3,21,10,2\n",
        "t [s],T,t [ms],N\n0,20,2000,1\n3,21,10000,2\n",
        "time,T,time,N\n10:00:00,20,10:00:02,1\n10:00:03,21,10:00:10,2\n",
        "time,T,time,N\n1706692500,20,1706692502,1\n1706692503,21,1706692510,2\n",
    ],
)
def test_the_channels_times_share_their_start(table, content):
    read = table(content)
    assert read.series("T").times.tolist() == [0, 3]
    assert read.series("N").times.tolist() == [2, 10]


def test_a_channel_that_measures_a_time_is_no_clock(table):
    read = table("time,run_time [s],t_inj [ms],x\n0,500,3,1\n1,501,2,1\n2,502,4,1\n")
    assert read.series("x").times.tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["run_time [s]", "Lap Time", "time_constant", "time_x", "time_2"])
def test_a_timer_is_no_clock(table, name):
    assert table(f"time,{name},x\n0,5,1\n10,7,2\n").series("x").times.tolist() == [0, 10]


def test_a_timer_among_the_channels_is_no_clock(table):
    read = table("time,a,run_time [s],defrost_time,defrost,x\n0,1,0,0,0,1\n10,1,5,0,0,2\n")
    assert read.series("x").times.tolist() == [0, 10]


def test_channels_in_rows_are_refused_and_steps_are_not(table):
    with pytest.raises(InputError, match=r":3: .*a column of its own"):
        table("time,name,x\n0,a,1\n0,b,40\n1,a,2\n1,b,41\n").series("x")
    events = "time,x\n" + "".join(f"{10 * (n // 2)},{(n + 1) // 2}\n" for n in range(12))
    tenths = "time,x\n" + "".join(f"{n // 10},{n}\n" for n in range(50))
    for content in (events, tenths, "time,x\n0,0\n10,1\n10,0\n20,1\n20,0\n"):
        assert len(table(content).series("x").times) == content.count("\n") - 1


HOUR = range(3601)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (log(HOUR, lambda time: time < 15), ":16: .*ends at 14 s"),
        (log(HOUR, lambda time: time < 2), ":3: .*ends at 1 s"),
        (log(HOUR, lambda time: time < 900 and time % 60 == 0), "ends at 840 s"),
        (log(HOUR, lambda time: time > 600), "starts at 601 s"),
        (log(HOUR, lambda time: not 60 < time < 3540), ":3542: .*a gap of 3480 s"),
        (log(HOUR, lambda time: not 5 < time < 3595), "a gap of 3590 s"),
        (log(HOUR, lambda time: not 0 < time < 3000), "a gap of 3000 s"),
        (log(HOUR, lambda time: time % 600 < 100 or time == 3600), "a gap of 501 s"),
        (log([*range(60), *range(120, 3601)]), "a gap of 61 s"),
    ],
    ids=lambda value: value[:20],
)
def test_a_gap_is_refused_unless_it_is_allowed(table, content, message):
    with pytest.raises(InputError, match=f"{message}.*longest_gap="):
        table(content).series("x")
    with pytest.raises(InputError, match="longest_gap="):
        table(content, longest_gap="1 min").series("x")
    assert set(table(content, longest_gap="1 h").series("x").values) == {5}


@pytest.mark.parametrize(
    "content",
    [
        log(HOUR, lambda time: time % 60 == 0),
        log(HOUR, lambda time: time % 100 not in (50, 51, 52)),
        log(HOUR, lambda time: time in (0, 60, 1800)),
        log([0, 1, 2, 3, 1800]),
        log(HOUR, lambda time: time == 0),
        log([*range(0, 240, 10), 3600]),
        log([*range(600), *range(600, 3601, 60)]),
        log([0, *np.geomspace(1e-6, 10, 200), *range(20, 3601, 10)]),
        log(sorted([*range(0, 3601, 120), *np.arange(0.001, 3600, 120)])),
        log([0, *np.sort(np.random.default_rng(0).uniform(0, 3600, 500)), 3600]),
    ],
    ids=[
        "slower",
        "lost rows",
        "changes only",
        "steps",
        "one value",
        "a long hold",
        "two rates",
        "solver",
        "corners",
        "events",
    ],
)
def test_an_uneven_table_has_no_gap(table, content):
    assert set(table(content).series("x", until=3600).values) == {5}


def test_a_gap_after_the_run_does_not_matter(table):
    assert len(table(log([*range(100), 3600])).series("x", until=100).times) == 101


@pytest.mark.parametrize("minutes", [1, 15, 60])
@pytest.mark.parametrize(
    ("zone", "day", "jump"),
    [("Europe/Berlin", "2024-03-31", "leaves a gap"), ("Europe/Berlin", "2024-10-27", "runs backwards"), ("America/Detroit", "2024-03-10", "leaves a gap"), ("America/Detroit", "2024-11-03", "runs backwards")],
)  # fmt: skip
def test_daylight_saving_time_adds_no_hour_and_loses_none(table, zone, day, jump, minutes):
    moments = pd.date_range(day, periods=360 // minutes, freq=f"{minutes}min", tz=zone)
    content = log(moments.tz_localize(None))
    with pytest.raises(InputError, match=f"{jump}.*time_zone="):
        table(content).series("x")
    for read in (table(content, time_zone=zone), table(log(moments))):
        assert set(np.diff(read.series("x").times)) == {60 * minutes}


def test_a_zone_needs_to_know_the_day_from_the_month(table):
    content = log(f"03/10/2024 {hour}:00" for hour in (0, 1, 3, 4))
    with pytest.raises(InputError, match="daylight saving"):
        table(content).series("x")
    with pytest.raises(InputError, match="day or the month first"):
        table(content, time_zone="America/Detroit").series("x")
    read = table(content, time_zone="America/Detroit", time_format="%m/%d/%Y %H:%M")
    assert read.seconds().tolist() == [0, 3600, 7200, 10800]


def test_stamps_that_a_zone_does_not_have_are_refused(table):
    content = log(["2024-03-31 01:30:00", "2024-03-31 02:30:00"])
    with pytest.raises(InputError, match="do not fit Europe/Berlin"):
        table(content, time_zone="Europe/Berlin").seconds()
