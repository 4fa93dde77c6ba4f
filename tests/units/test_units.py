import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unit_oracle import PINT

from cosim import units
from cosim.units import convert, parse_quantity, parse_time, parse_unit, spellings

IN_PINT = {
    "degC": "degC", "°F": "degF", "K": "K", "bar": "bar", "barA": "bar", "MPa": "MPa",
    "mbar": "mbar", "kPa": "kPa", "psi": "psi", "atm": "atm", "m³/h": "m**3/hour",
    "l/min": "liter/minute", "cfm": "ft**3/minute", "kg/m^3": "kg/m**3", "g/cm3": "g/cm**3",
    "rev/min": "rpm", "U/min": "rpm", "rad/s": "rad/s", "deg/s": "degree/s", "kWh": "kWh",
    "MJ": "MJ", "N.m": "N*m", "kW": "kW", "mW": "mW", "km/h": "km/hour", "mph": "mph",
    "m/s/s": "m/s**2", "m.s-2": "m/s**2", "W/(m2.K)": "W/m**2/K", "J/(kg·K)": "J/kg/K",
    "d": "day", "ms": "ms", "µs": "us", "lb": "lb", "in": "inch", "cc": "cm**3", "Ah": "A*hour",
    "mV": "mV", "Ohm": "ohm", "%": "percent",
}  # fmt: skip


# What pint spells otherwise, or takes for something else: its `r` is a dose, and `ct` a carat.
RESPELT = {
    "- null none fraction": "dimensionless", "pct %RH": "percent", "step steps": None,
    "ccm": "cc", "secs": "s", "usec μsec": "us", "mins": "min", "hrs": "h", "kmh": "kph",
    "°": "degree", "rev r U tr": "turn", "degK °K": "K", "Ohm": "ohm", "Nm": "N*m", "Ws": "W*s",
    "oC C degreesC Cel": "degC", "oF degreesF": "degF", "cfm": "ft**3/min", "amps": "A",
    "clo": "0.155 m**2*K/W", "met": "58.15 W/m**2", "mi": "mile",
}  # fmt: skip
IN_PINT |= {ours: theirs for names, theirs in RESPELT.items() for ours in names.split()}
PREFIXES = dict(zip(
    ["q", "r", "y", "z", "a", "f", "p", "n", "μ", "u", "m", "c", "d", "da", *"hkMGTPEZYRQ"],
    [-30, -27, -24, -21, -18, -15, -12, -9, -6, -6, -3, -2, -1, 1, 2, *range(3, 33, 3)],
    strict=True,
))  # fmt: skip


def test_every_unit_agrees_with_pint():
    for ours in {*IN_PINT, *spellings.MEANINGS, *units.BASE}:
        if theirs := IN_PINT.get(ours, ours):
            check_against_pint(ours, theirs)


def test_every_prefix_works_on_every_si_unit():
    si = "m g s A K mol cd rad sr Hz N Pa J W C V F Ω S Wb T H lm lx Bq Gy Sv kat L Ah Wh"
    assert set(si.split()) <= spellings.STEMS.keys()
    assert PREFIXES.keys() == spellings.PREFIXES.keys()
    for stem, meaning in spellings.STEMS.items():
        for prefix, power in PREFIXES.items():
            check_against_pint(prefix + stem, IN_PINT.get(meaning, meaning), 10.0**power)


def test_letter_case_never_changes_a_prefix():
    for stem in [*spellings.STEMS, "bar"]:
        for prefix in PREFIXES:
            for typed in {prefix + stem.lower(), prefix + stem.upper()}:
                unit, meant = units.any_unit(typed), units.any_unit(prefix + stem)
                if units.is_known(unit) and unit.dimension == units.any_unit(stem).dimension:
                    assert unit == meant or typed in spellings.MEANINGS, typed


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("mPa.s", "Pa.s", 1e-3), ("nm", "m", 1e-9), ("H", "V.s/A", 1), ("KW", "W", 1e3),
        ("KM/H", "km/h", 1), ("bar abs", "MPa", 0.1), ("bar gauge", "kPa", 201.325),
        ("kPa(g)", "kPa", 102.325), ("MPa_a", "bar", 10), ("psig", "psi", 15.695948775),
        ("kWh/100km", "Wh/km", 10), ("(degC)", "K", 274.15), ("delta_degF", "degC", 5 / 9),
        ("ΔK", "degC", 1), ("Deg C", "K", 274.15), ("kHz", "rpm", 6e4), ("W/(m2.(K/s))", "J/m2/K", 1),
    ],
)  # fmt: skip
def test_spellings(source, target, expected):
    assert convert(1, source, target) == pytest.approx(expected)


def check_against_pint(ours, theirs, times=1.0):
    unit = parse_unit(ours)
    scaled = theirs[0].isdigit()
    expected = (3 * PINT(theirs) if scaled else PINT.Quantity(3.0 * times, theirs)).to_base_units()
    assert 3 * unit.factor + unit.offset == pytest.approx(expected.magnitude, 1e-12, 0), ours
    symbols = {"[mass]": "kg", "[length]": "m", "[time]": "s", "[current]": "A"}
    symbols |= {"[substance]": "mol", "[luminosity]": "cd"}
    dimension = {symbols.get(base, "K"): power for base, power in expected.dimensionality.items()}
    assert {base: power for base, power in unit.dimension if base != "rad"} == dimension, ours


@pytest.mark.parametrize(
    ("typed", "unit", "value"),
    [
        ("−20 °C", "degC", -20), ("-20°C", "K", 253.15), ("– 20 ºC", "degC", -20),
        ("-20 deg C", "degC", -20), ("20℃", "degC", 20), ("253.15 K", "degC", -20),
        ("-4 °F", "degC", -20), ("300 m³/h", "m3/h", 300), ("300\u202fm^3/h", "m3/h", 300),
        ("120s", "min", 2), ("1,5 kW", "W", 1500), ("0,125 h", "s", 450), ("1e3", "W", 1000),
        ("3000 RPM", "rpm", 3000), ("3000 1/min", "rpm", 3000), ("50 Hz", "rpm", 3000),
        ("10 Mpa", "bar", 100), ("1 barg", "Pa", 201325), (".5 h", "min", 30), (7, "MPa", 7),
    ],
)  # fmt: skip
def test_quantities_as_people_type_them(typed, unit, value):
    assert parse_quantity(typed, parse_unit(unit)) == value


@pytest.mark.parametrize(
    ("typed", "unit", "cause"),
    [
        ("1,500 rpm", "rpm", "1500 or 1.500"), ("1.500,5 rpm", "rpm", "thousands"),
        ("1 500 rpm", "rpm", "thousands"), ("5 mw", "W", "no unit 'mw'"),
        ("10 mpa", "bar", "mPa or MPa"), ("5 MBAR", "Pa", "write mbar"), ("2 H", "s", "not convert"),
        ("300 m3", "m3/h", "does not convert"), ("50 %", "steps", "does not convert"),
        ("50 1/s", "rpm", "does not convert"), ("5 m3/hh", "m3/h", "did you mean"),
        (True, "s", "not a quantity"), (math.nan, "s", "not finite"), ("1e999 s", "s", "not finite"),
        (10**400, "s", "not finite"), ("1/0 s", "s", "zero"), ("fast", "s", "not a quantity"),
    ],
)  # fmt: skip
def test_what_is_ambiguous_or_wrong_is_refused(typed, unit, cause):
    with pytest.raises(ValueError, match=cause):
        parse_quantity(typed, parse_unit(unit))


def test_a_difference_has_no_offset():
    assert parse_quantity("0.5 K", parse_unit("degC"), difference=True) == 0.5
    assert parse_quantity("9 degF", parse_unit("K"), difference=True) == 5


def test_times_are_the_fractions_that_were_meant():
    assert parse_time("1/30 s") == parse_time(1 / 30) == Fraction(1, 30)
    assert parse_time("100 ms") == parse_time(0.1) == Fraction(1, 10)
    assert parse_time(86399.9) == Fraction(863999, 10)


def test_an_fmu_may_define_a_unit_that_has_no_known_name():
    furlong = units.defined_unit("furlong", (0, 1), 201.168, 0)
    assert units.conversion(furlong, parse_unit("m"))(2) == 402.336
    coulomb = units.defined_unit("C", (0, 0, 1, 1), 1, 0)
    assert (parse_quantity("2 C", coulomb), parse_quantity("1 Ah", coulomb)) == (2, 3600)
    assert units.defined_unit("degC", (0, 0, 0, 0, 1), 1, 0).offset == 273.15


PASCAL, PER_SECOND = (1, -1, -2), (0, 0, -1)


@pytest.mark.parametrize(
    ("name", "definition", "meaning"),
    [
        ("bar", (PASCAL, 1e5, 101325), "barg"), ("bar", (PASCAL, 1e3, 0), "kPa"),
        ("psi", (PASCAL, 6895, 0), "psi"), ("rpm", (PER_SECOND, 1 / 60, 0), "rpm"),
        ("rpm", (PER_SECOND, 0.1047, 0), "rpm"), ("rpm", ((), 1, 0), "rpm"), ("%", ((), 1, 0), "%"),
        ("F", ((0, 0, 0, 0, 1), 5 / 9, 459.67 * 5 / 9), "degF"), ("h", ((0, 1), 100, 0), "hm"),
        ("ppm", ((0, 1), 1e-24, 0), "ppm"), ("kph", ((0, 0, 1), 3.6e-6, 0), "km/h"),
    ],
)  # fmt: skip
def test_an_fmus_definition_wins_unless_it_only_leaves_something_out(name, definition, meaning):
    unit = units.defined_unit(name, *definition)
    assert units.conversion(unit, parse_unit(meaning)) == units.SAME
    by_name = units.any_unit(unit.name)
    assert by_name == unit or not units.is_known(by_name)


def test_a_definition_without_the_factor_of_its_name_is_refused():
    with pytest.raises(ValueError, match="without the factor of 100000"):
        units.defined_unit("bar", PASCAL, 1, 0)


FAMILIES = [["K", "degC", "degF"], ["Pa", "bar", "psig", "MPa"], ["rpm", "rad/s", "deg/min"]]


@given(st.sampled_from(FAMILIES).flatmap(st.permutations), st.floats(-1e6, 1e6))
def test_the_way_does_not_matter(family, value):
    first, second, third = family[:3]
    direct = convert(value, first, third)
    assert convert(convert(value, first, second), second, third) == pytest.approx(
        direct, 1e-12, 1e-6
    )


@given(st.text("0123456789.,-+e/^()*° mKsh³−%", max_size=14))
def test_any_text_gives_a_number_or_a_reason(text):
    try:
        assert math.isfinite(parse_quantity(text, parse_unit("m3/h")))
    except ValueError as error:
        assert ";" in str(error)
