"""A number is used only when nothing else in its file may change what it means."""

import numpy as np
import pytest

from cosim import InputError

ROWS = "time,T\n0,14\n10,15\n"


def logged(values, step=1):
    return "time,x\n" + "".join(f"{step * row},{value}\n" for row, value in enumerate(values))


@pytest.mark.parametrize(
    ("note", "expected", "hint"),
    [
        *((note, "degC", "degF") for note in ("Units: °F", "# unit = F", "Rig 3; all values in deg F", "T: F", "Temperatures (Fahrenheit)", "Outdoor air (F)", "Units: s, F", "°F", "Soak at 14 °F", "Time series in degrees F", "Units: °F,1", "All readings F")),
        *((note, "degC", "K") for note in ("# all temperatures in K", "Temperature: K", "Alle Temperaturen in Kelvin", "T and T2 in K", "# T [K]", "Einheit;K", "T/K")),
        ("# imperial units", "degC", "imperial"), ("SI units", "km/h", "m.s-1"), ("speeds: km/h", "m/s", "km/h"), ("Speed in knots", "m/s", "knots"),
        ("# power in hp", "W", "hp"), ("# kW", "W", "kW"), ("Pressures are gauge", "bar", "bar gauge"), ("in percent", "1", "%"),
    ],
)  # fmt: skip
def test_a_unit_in_a_free_line_is_not_dropped(table, note, expected, hint):
    header, first, last = ROWS.splitlines(keepends=True)
    comment = f"# {note.lstrip('# ').replace(',', ' and')}\n"
    for content in (f"{note}\n{ROWS}", header + comment + first + last, ROWS + comment):
        try:
            assert table(content).unit("T", expected) in ("°F", "degF", "K", "kW")  # a row of units
        except InputError as refusal:
            assert f"may be in {hint}" in str(refusal)


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        *((note, "degC") for note in ("Cold start, second try", "Units: °C", "Type K thermocouples", "Sensor type: K", "Test F, rig K", "Step of 15 K", "Soak at -4 °F", "Speed in km/h", "SI units", "T in degC, dT in K", "dT: K", "Resolution: 0.1 °C", "Scale factor: 1", "Full scale 100", "CR10X logger", "3 x 100 min", "Sampled in 0.1 s", "Power factor 0.9", "Set in 0.1 K steps", "Device unit 3, type K", "Thermocouple (K)", "All in °C, differences in K", "Scale: 1:10", "Missing values: 0")),
        ("Heat pump (HP) at 5 kW", "W"), ("Drive at 50 km/h", "m/s"), ("Top speed (km/h): 120", "m/s"), ("Rate: 10 Hz", "rpm"), ("Cold start at -20 °C", "K"), ("Made in Ulm", "m"), ("Recirculation 80 %", "1"),
    ],
)  # fmt: skip
def test_an_ordinary_title_needs_no_key(table, note, expected):
    read = table(f"{note}\ntime,T,dT\n0,14,1\n10,15,1\n")
    assert read.unit("T", expected) is None
    assert read.series("T").times.tolist() == [0, 10]


def test_a_unit_in_the_header_outweighs_a_free_line(table):
    assert table("Units: °F\ntime,T [degC]\n0,14\n").unit("T", "degC") == "degC"


@pytest.mark.parametrize("note", ["# time in ms", "Time unit: ms", "Times are milliseconds"])
def test_the_times_unit_in_a_free_line(table, note):
    with pytest.raises(InputError, match=r":1: 'time' may be in ms; give time_unit='ms'"):
        table(f"{note}\n{ROWS}").seconds()
    assert table(f"{note}\n{ROWS}", time_unit="ms").seconds().tolist() == [0, 0.01]


@pytest.mark.parametrize(
    "content",
    ["time,T,unit\n0,14,°F\n", "time,T,\n0,14,F\n", "UOM,time,T\ndegF,0,14\n", "time,T,x,T_unit\n0,14,1,F\n", "time,T,remark\n0,14,degF\n", "time,T,x,\n0,14,1,°F\n", "time,T,Units: °F\n0,14,\n", "time,T,comment\n0,14,\n1,14,all in °F\n", "time,name,T,Einheit\n0,air,14,[°F]\n"],
)  # fmt: skip
def test_a_unit_in_its_own_column_is_not_dropped(table, content):
    with pytest.raises(InputError, match=":1: 'T' may be in degF"):
        table(content).unit("T", "degC")
    assert table(content).unit("T", "degF") is None


@pytest.mark.parametrize(
    "content",
    ["time,T,unit,dT,unit\n0,14,°C,1,K\n", "time,T,dT,dT unit\n0,14,1,K\n", "time,T,gear\n0,14,F\n1,14,N\n", "time,T,unit\n0,14,left\n1,14,right\n"],
)  # fmt: skip
def test_another_columns_unit_casts_no_doubt(table, content):
    assert table(content).unit("T", "degC") is None
    assert set(table(content).series("T").values) == {14}


@pytest.mark.parametrize(
    "content",
    ["time,value,unit\n0,14,°F\n1,-10,°C\n", "time,name,value\n0,air,14\n1,speed,50\n2,air,15\n", "time,Channel ID,value\n0,1,14\n1,2,50\n"],
)  # fmt: skip
def test_channels_that_take_turns_in_one_column_are_refused(table, content):
    with pytest.raises(InputError, match="a column of its own"):
        table(content).series("value")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("P_hp P_PS P_mw P_bhp powerHp Q_btuh Q_tons Q_kcalh P_kwel P_MW_total", "W"),
        ("AirTF_Avg tempF TF T1F temperaturef T_F_left TK T_mdegC T_dC T_mK", "degC"),
        ("flow_lph flow_l_h flow_gpm V_cms", "m3/h"), ("m_gs mdot_gps m_lbh", "kg/s"),
        ("v_fps speedKnots v_kt", "m/s"), ("p_mb p_inHg p_mmWS", "Pa"), ("M_lbft M_ftlb", "N.m"), ("n_Umin n_rps", "rad/s"),
    ],
)  # fmt: skip
def test_a_name_that_may_end_in_another_unit_is_refused(table, names, expected):
    read = table(f"time {names}\n" + "0 " * (1 + len(names.split())))
    for name in names.split():
        with pytest.raises(InputError, match="may be in"):
            read.unit(name, expected)


@pytest.mark.parametrize(
    ("names", "expected"),
    [("T_hp T_f_l T_dc T_x1 TC1 T_out T_mix10 T_box100 x10 T_10", "degC"), ("P_hp_el P_el Q_dot P_max", "W"), ("n_rh n_10Hz_x", "m/s"), ("x_ss x_sh share_01", "1")],
)  # fmt: skip
def test_other_names_cast_no_doubt(table, names, expected):
    read = table(f"time {names}\n" + "0 " * (1 + len(names.split())))
    assert {read.unit(name, expected) for name in names.split()} == {None}


@pytest.mark.parametrize(
    "top",
    [
        *(f"time,{name}" for name in ("T_x10", "Tx100", "T*10", "T/10", "T_10x", "T_tenths", "T x10 [degC]", "T (x10)", "T_0.1degC", "T_div10")),
        *(f"{note}\ntime,T" for note in ("Scale factor: 0.1", "values x10", "# in tenths of a degree", "Units: 0.1 °C", "Multiply by 0.01", "Scale,1,0.1", "T = raw/10", "LSB = 0.1 degC")),
    ],
)  # fmt: skip
def test_a_factor_is_not_dropped(table, top):
    read = table(f"{top}\n0,140\n")
    try:
        assert read.unit(read.names[1], "degC") == "x10"  # which fits no signal
    except InputError as refusal:
        assert "may be scaled" in str(refusal)
        read.unit(read.names[1], "degC", scaled=True)


@pytest.mark.parametrize(
    "content",
    ["Missing value: 7\ntime,T\n0,4\n1,7\n2,9\n", "x\ntime,T,valid\n0,4,1\n1,7,0\n2,9,1\n", "x\ntime,T,T_Quality\n0,4,Good\n1,7,Bad\n2,9,Good\n"],
)  # fmt: skip
def test_a_value_that_the_file_disowns_is_refused(table, content):
    with pytest.raises(InputError, match=r":4: in column 'T', '7' .*missing_value='none'"):
        table(content).numbers("T")
    assert table(content, missing_value="none").numbers("T").tolist() == [4, 7, 9]


def test_sensors_that_take_turns_are_refused_and_a_replaced_one_is_not(table):
    with pytest.raises(InputError, match="rows of 'a' and of 'b'"):
        table("time,sensor,T\n0,a,14\n1,b,40\n2,a,14\n3,b,41\n").series("T")
    assert len(table("time,sensor,T\n0,a,14\n1,a,15\n2,b,14\n3,b,15\n").series("T").times) == 4


NOISE = np.random.default_rng(0).normal(0, 1, 200)
SLOW = np.sin(np.arange(200) / 30)


def with_mark(values, mark, rows):
    values = np.array(values, float)
    values[rows] = mark
    return values.round(2)


@pytest.mark.parametrize("rows", [[70], [0], [70, 71, 150]])
@pytest.mark.parametrize(
    ("mark", "unit"),
    [(850, None), (1372, None), (-200, None), (-1, None), (-40, None), (4095, None), (85, None), (215.5, "degC"), (0, "degC"), (-273, "degC")],
)  # fmt: skip
def test_any_number_that_a_measurement_briefly_jumps_to_is_a_mark(table, mark, unit, rows):
    values = with_mark(21 + 3 * SLOW + 0.1 * NOISE, mark, rows)
    line = 2 + np.flatnonzero(values == mark)[0]
    with pytest.raises(InputError, match=f":{line}: .*missing_value='{mark}'"):
        table(logged(values)).numbers("x", unit)
    assert np.nanmax(abs(table(logged(values), missing_value=mark).numbers("x") - 21)) < 4


@pytest.mark.parametrize(
    ("values", "unit"),
    [([20, 20.5, 850, 21, 21.5], None), ([20, 20, 850, 20], "degC"), (with_mark(20 + 5 * SLOW, 850, slice(90, 200)), None), (with_mark(with_mark(20 + SLOW, 200, [9]), -200, [90]), None)],
)  # fmt: skip
def test_a_mark_among_few_or_smooth_values(table, values, unit):
    with pytest.raises(InputError, match="mark for no value"):
        table(logged(values)).numbers("x", unit)


@pytest.mark.parametrize(
    ("values", "unit"),
    [
        ([0, 100, 5000, 100, 0], "W"),
        ([20, 21, 60, 21, 20], "degC"),
        (with_mark(np.full(200, 100), 5000, [70]), "W"),
        (with_mark(3000 + 20 * NOISE, 0, slice(60, 90)), "rpm"),
        (with_mark(20 + NOISE, 100, slice(60, 90)), "%"),
        (with_mark(np.linspace(20, 22, 200), 45, slice(100, 150)), "degC"),
        (with_mark(35 + 0.02 * NOISE, 43, [70]), "degC"),
        (with_mark(35 + 0.02 * NOISE, 60.03, [70]), "degC"),
        (with_mark(5 + 0.1 * NOISE, 43.27, [70]), "A"),
        ((20 + NOISE + 3000 * (SLOW > 0)).round(1), "W"),
    ],
)
def test_a_step_a_switch_and_a_spike_are_no_marks(table, values, unit):
    assert table(logged(values)).numbers("x", unit).tolist() == list(values)


@pytest.mark.parametrize(
    ("cells", "unit", "plausible", "values"),
    [
        ("2.000 3.125", None, (0, 20_000), [2000, 3125]),
        ("8.125 8.375", None, (0, 15), [8.125, 8.375]),
        ("2.125 3.125", None, (100, np.inf), [2125, 3125]),
        ("0 2.000", None, (-np.inf, np.inf), [0, 2000]),
        ("2.000 3.500", "rpm", (-np.inf, np.inf), [2000, 3500]),
        ("8.000 9.500", "MPa", (0, np.inf), None),
    ],
)
def test_what_is_known_of_a_signal_settles_its_thousands(table, cells, unit, plausible, values):
    read = table("x;y\n" + "".join(f"{cell};20,5\n" for cell in cells.split()))
    if values:
        assert read.numbers("x", unit, plausible).tolist() == values
    else:
        with pytest.raises(InputError, match="decimal_mark="):
            read.numbers("x", unit, plausible)


@pytest.mark.parametrize(
    ("times", "values", "is_schedule"),
    [
        ([*range(0, 150, 10), *range(3000, 3150, 10)], 20 + np.arange(30) % 7 / 2, True),
        ([*(n * n for n in range(15)), *(3000 + n * n for n in range(15))], NOISE[:30], True),
        ([*range(0, 150, 10), *range(3000, 3150, 10)], (20 + NOISE[:30]).round(2), False),
        ([*range(15), *range(3000, 3015)], np.arange(30), False),
    ],
)
def test_a_long_schedule_may_hold_a_value_and_a_log_may_not(table, times, values, is_schedule):
    read = table("time,x\n" + "".join(f"{t},{x}\n" for t, x in zip(times, values, strict=True)))
    if is_schedule:
        assert read.series("x").times.tolist() == times
    else:
        with pytest.raises(InputError, match="longest_gap="):
            read.series("x")
