import math
from fractions import Fraction

import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cosim import units
from cosim.units import convert, parse_quantity, parse_time, parse_unit

PINT = pint.UnitRegistry()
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


@pytest.mark.parametrize(("ours", "theirs"), IN_PINT.items())
def test_units_agree_with_pint(ours, theirs):
    unit = parse_unit(ours)
    expected = PINT.Quantity(3.0, theirs).to_base_units()
    assert 3 * unit.factor + unit.offset == pytest.approx(expected.magnitude, rel=1e-12)
    symbols = {"[mass]": "kg", "[length]": "m", "[time]": "s", "[current]": "A"}
    dimension = {symbols.get(base, "K"): power for base, power in expected.dimensionality.items()}
    assert {base: power for base, power in unit.dimension if base != "rad"} == dimension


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
    assert units.defined_unit("C", (0, 0, 1, 1), 1, 0) == parse_unit("A.s")
    assert units.defined_unit("degC", (0, 0, 0, 0, 1), 1, 0).offset == 273.15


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
