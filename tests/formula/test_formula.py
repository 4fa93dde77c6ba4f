"""The language of formulas: its syntax, its units, and what it does with bare numbers."""

import math
import random
import re

import pytest
from unit_oracle import PINT

from cosim.formula import compile_formula, parse_formula
from cosim.formula.resolving import resolve
from cosim.units import any_unit, as_difference, parse_unit

SIGNALS = {
    "power": (1500, "W"), "fan": (500, "W"), "heat": (4.5, "kW"), "T": (40, "degC"),
    "T2": (-10, "degC"), "TK": (300, "K"), "TK2": (280, "K"), "TF": (50, "degF"),
    "lift": (5, "delta_K"), "margin": (2, "K"), "band": (0.5, "degC"), "share": (0.25, "1"),
    "humidity": (80, "%"), "x": (3, ""), "time": (450, "s"), "torque": (10, "N.m"),
    "speed": (3000, "rpm"), "turns": (3000, "1/min"), "volume": (6, "cm3"), "p": (9, "MPa"),
    "pg": (4, "barg"), "pg2": (1, "barg"), "flow": (360, "m3/h"), "odd": (7, "furlong"),
    "angle": (30, "deg"), "a.b[1,2]": (2, "m"),
}  # fmt: skip
UNITS = {name: any_unit(unit) if unit else None for name, (_, unit) in SIGNALS.items()}
UNITS["margin"] = as_difference(UNITS["margin"], presumed=True)
SHAFT = 1000 * math.pi


def resolved(text, unit="", **keys):
    return resolve(text, UNITS, parse_unit(unit) if unit else None, **keys)


def value(text, unit="", **keys):
    def fail(error):
        raise error

    signals = parse_formula(text).signals
    function = compile_formula(resolved(text, unit, **keys).code, range(len(signals)), fail)
    return function(*(float(SIGNALS[name][0]) for name in signals))[0]


def plainly(text):
    """Each signal's number in its own unit, in Python's own arithmetic."""
    names = {name: float(number) for name, (number, _) in SIGNALS.items()}
    return eval(text.replace("^", "**"), vars(math) | names | {"min": min, "max": max})


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("power", "kW", 1.5), ("power + heat", "W", 6000), ("power + 0.3 kW", "W", 1800),
        ("(power + fan) * 50 %", "kW", 1), ("heat / power", "1", 3), ("fan / heat", "%", 100 / 9),
        ("(1 - share) * power", "kW", 1.125), ("90 % * power", "kW", 1.35),
        ("max(power, 0)", "kW", 1.5), ("(T > 20) * power", "kW", 1.5), ("humidity", "1", 0.8),
        ("100 % - humidity", "1", 0.2), ("humidity * power", "W", 1200),
        ("T", "K", 313.15), ("T", "degF", 104), ("T + 5 K", "degF", 113), ("T + 5 degC", "K", 318.15),
        ("T - 5 K", "degC", 35), ("T - 20 °C", "delta_K", 20), ("T - -20 degC", "", 60),
        ("T + lift", "K", 318.15), ("T - margin", "K", 311.15), ("T - T2", "degF", 90),
        ("T - TK", "K", 13.15), ("T - TF", "K", 30), ("T - TK", "delta_degC", 13.15),
        ("abs(T - 20 degC)", "K", 20), ("(T - 2 degC) * 2 W/K", "W", 76), ("5 bar", "barg", 3.98675),
        ("10 MPa - p", "barg", 10), ("10 bar - pg", "bar", 4.98675), ("-0.001 * power / 1 W", "", -1.5),
        ("T2 + humidity * (T - T2)", "degC", 30), ("max(T2, 0 degC)", "K", 273.15),
        ("share * T + (100 % - share) * TK", "degC", 30.1375), ("abs(T2 - TK)", "K", 36.85),
        ("T > TK", "1", 1), ("T > 320 K", "", 0), ("TK > 20 degC", "", 1), ("T - T2 > 49 degC", "", 1),
        ("T == 104 degF", "", 1), ("T != 40 degC", "", 0), ("-20 degC < T2 < −5 °C", "", 1),
        ("T2 < 0 degC and humidity > 70 %", "", 1), ("not share or x", "", 1), ("x and share", "", 1),
        ("2 kW if time % 2 min > 1 min else 0", "W", 2000), ("time", "min", 7.5),
        ("torque * speed", "W", SHAFT), ("torque * turns", "kW", math.pi), ("speed", "Hz", 50),
        ("speed >= 50 Hz", "", 1), ("speed - 600 1/min", "rpm", 2400), ("sin(angle)", "1", 0.5),
        ("volume * speed / 1 rev", "L/min", 18), ("pg", "kPa", 501.325), ("pg - pg2", "kPa", 300),
        ("p > 89 barg", "", 0), ("sqrt(power^2 + (2 kW)^2)", "kW", 2.5), ("a.b[1, 2]", "cm", 200),
        ("1.2 kg/m3 * 1 kJ/(kg.K) * flow * (T - T2)", "kW", 6), ("flow + 40 m³/h", "m3/h", 400),
        ("T + 5 K * (time > 60 s)", "degC", 45), ("T + 2 * 5 degC", "degC", 50), ("(T - T2) / 10 K", "", 5),
        ("(100 % - humidity) * 300 m3/h", "m3/h", 60), ("(1 - power / heat) * 3 kW", "kW", 2),
        ("turns * time * 1 rev", "rev", 22500), ("pg + 1 bar", "barg", 5), ("margin > 1 degC", "", 1),
        ("0.9 * torque * speed * 90 %", "W", 0.81 * SHAFT), ("0.05 * power + 0.3 kW", "kW", 0.375),
        ("0.5 * (T - T2) + 20 degC", "degC", 45), ("20 degC + (T - T2)", "K", 343.15),
        ("T - 0 degC", "K", 40), ("pg - 0 barg", "bar", 4),
        ("100 %-humidity", "%", 20), ("50 %+10 %", "%", 60), ("60 %+1 %/K*(T2-0 degC)", "%", 50),
        ("T + 273.15 K", "K", 313.15), ("T + 273.15 > 300 K", "", 1), ("absolute(T) / TK", "", 313.15 / 300),
        ("1 kJ/K * (T + 273)", "kJ", 313), ("absolute(T2) * 110 %", "degC", 16.315), ("absolute(TF)", "", 283.15),
        ("(power * T + 1 kW * T2) / (power + 1 kW)", "degC", 20), ("2 W/K * T - 2 W/K * T2", "W", 100),
        ("622 g/kg * 1 MPa / (p - 1 MPa)", "g/kg", 77.75), ("absolute(pg)", "", 5.01325),
        ("1 W/K4 * absolute(T)^4", "W", 313.15**4), ("3 kW/power", "1", 2), ("1e3W + power", "W", 2500),
    ],
)  # fmt: skip
def test_units_are_converted(text, unit, expected):
    assert value(text, unit) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("power / 1000", "kW"), ("power * 1e-3 + heat", "kW"), ("0.95 * power / 1000", "kW"),
        ("power / 1e6 + heat / 1000", "MW"), ("40 + 40 * (time > 60)", "%"),
        ("0.9 * power", "W"), ("power + 300", "W"), ("power / 1000", ""), ("100 * fan / power", "%"),
        ("torque * speed * pi / 30", "W"), ("torque * speed * pi / 30000", "kW"),
        ("torque * speed / 9550", "kW"), ("torque * turns * 2 * pi / 60", "W"),
        ("volume * speed / 1000", "L/min"), ("speed / 60", "Hz"), ("sin(angle * pi / 180)", "1"),
        ("T + 273.15", "K"), ("T + 273", "K"), ("T + 273.15", ""), ("TK - 273.15", "degC"),
        ("T * 1.8 + 32", "degF"), ("(TF - 32) / 1.8", "degC"), ("1.8 * (T - T2)", "degF"),
        ("T > 20", "1"), ("T + 273.15 > TK", "1"), ("0.5 * (T + T2)", "degC"), ("T - 20", "K"),
        ("T2 + share * (T - T2)", "degC"), ("T2 + x * (T - T2)", "degC"), ("max(T2, 0)", "degC"),
        ("share * T + (1 - share) * T2", "degC"), ("abs(T2)", "degC"), ("40 - 0.5 * T2", "degC"),
        ("max(22 - T2, 0)", "K"), ("T - margin", "degC"), ("margin", "degC"), ("T + band", "degC"), ("TK - TK2", "degC"),
        ("abs(T - T2) < band", "1"), ("(T + 273.15) / (T - T2)", "1"), ("0.335 * flow * (T - T2)", "W"),
        ("100 * exp(17.625 * T2 / (243.04 + T2) - 17.625 * T / (243.04 + T))", "%"),
        ("log(max(humidity, 0.1) / 100)", "1"), ("(1 - humidity / 100) * power", "W"),
        ("pg + 1.013", "bar"), ("(pg + 1.013) * 1e5", "Pa"), ("p * 10 - 1.013", "barg"),
        ("0.01 * sqrt(p)", "kg/s"), ("log(p)", "1"), ("20 + 5 * sin(time / 100)", "degC"),
        ("3000", "W"), ("x", "kW"), ("x * power", "W"), ("2 * odd", "m"), ("time % 60", "s"),
        ("(7) % x", ""), ("time / 60 % x", ""), ("80 * (T > 20)", "%"), ("0x10 + 1_000", ""),
        ("power / 1000 if T > 20 else 0", "kW"),
    ],
)  # fmt: skip
def test_a_formula_that_sees_to_its_own_units_keeps_its_value(text, unit):
    assert value(text, unit) == plainly(text)


@pytest.mark.parametrize(
    ("text", "unit", "converted"),
    [
        ("0.9 * power", "kW", 1.35), ("power + 300", "kW", 1.8), ("x * power", "kW", 4.5),
        ("(heat + power) / 2000", "kW", 0.003), ("T + 5", "K", 318.15), ("max(T2, 0)", "K", 273.15),
        ("log(humidity)", "1", -0.2231),
        ("heat / power > 2", "1", 1), ("TK - 5", "degC", 21.85), ("0.00095 * power", "kW", 0.001425),
        ("0.005 * power", "kW", 0.0075), ("power / 1000 + fan", "kW", 0.5015), ("T + 278.15", "K", 591.3),
        ("(power + fan) / 2", "kW", 1), ("0.5 * (T + T2)", "K", 288.15), ("0.5 * (T + TK)", "degC", 33.425),
        ("0.5 * heat / power > 1", "1", 1),
    ],
)  # fmt: skip
def test_a_formula_with_two_readings_is_refused_with_both_spellings(text, unit, converted):
    with pytest.raises(ValueError, match=r"`convert: false`.*`convert: true`"):
        resolved(text, unit)
    assert value(text, unit, convert=False) == plainly(text)
    assert value(text, unit, convert=True) == pytest.approx(converted, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "unit", "cause"),
    [
        ("power + T", "W", "another dimension"), ("power", "degC", "another dimension"),
        ("power > 5 K", "", "another dimension"), ("odd", "m", "in furlong"),
        ("volume * speed", "L/min", "1 rev"), ("exp(time / 2 kW)", "", "another dimension"),
        ("power / 1000 + 0.3 kW", "kW", "by hand"), ("(power + 5 W) / 1000", "kW", "by hand"),
        ("(T - 0 degC) / (243.12 degC + (T - 0 degC))", "", "write it in K"),
        ("7 % x", "", "remainder"), ("100 % -humidity", "%", "remainder"), ("90% power", "W", "per cent"),
        ("absolute(T - T2)", "K", "write abs"), ("absolute(power)", "W", "write abs"),
        ("622 * 287 Pa / (p - 287 Pa)", "g/kg", "be in g/kg"), ("622 * humidity * 2 kPa / p", "g/kg", "be in g/kg"),
        ("T * (time > 10 s)", "degC", "`if` and `else`"), ("45 degC - 0.8 * T2", "degC", r"\(T2 - 0 degC\)"),
        ("T + T2 + 1 K", "degC", "neither a level"), ("abs(T) > 5 K", "", "its zero"),
        ("T - 5 degC > T2", "", "is a difference"), ("T - TK", "degC", "delta_degC"),
        ("T - 2 degC", "K", "T - 2 K"), ("T - 2 degC + 1 K", "degF", "delta_degF"), ("TK + band", "K", "adds or scales"),
        ("T > 5 K", "", "is a difference"), ("max(T, 20 K)", "degC", "is a difference"),
        ("speed / 60 * 90 %", "Hz", "by hand"),
        ("x + 1 kW", "", "has no unit"),
        ("T + 5 degC * (time > 60 s)", "degC", "write it in K"), ("(T - T2) / 10 degC", "", "divisor"),
        ("100 W/K * -(5 degC if x else 9 degF)", "W", "divisor"), ("2 barg * 1 cm2", "N", "without gauge"),
        ("(1 - humidity) * 300 m3/h", "m3/h", "100 %"), ("1 - humidity", "%", "100 %"),
        ("humidity > 0.7 and T < 0 degC", "", "100 %"), ("turns * time", "rev", "1 rev"),
        ("pg + 1 atm", "bar", "by hand"), ("pg + 1 atm", "", "by hand"), ("p - 1.013 bar", "barg", "by hand"),
        ("pg + p + 0 bar", "bar", "neither a level"), ("TK - 273.15 K", "degC", "by hand"),
        ("torque * speed / 60 * 2 * pi * 90 %", "W", "by hand"), ("power / 1000 * 90 %", "", "by hand"),
        ("flow / 3600 * 1.2 kg/m3 * 1 kJ/(kg.K) * lift", "W", "by hand"),
        ("power + heat", "", "without `unit`"), ("T > TK", "", "without `unit`"),
        ("T - T2 + 5 degC", "K", "level first"), ("pg + 950 mbar", "bar", "by hand"),
        ("T and x", "", "no condition"), ("2 furlongs", "", "no unit 'furlongs'"),
        ("T = 2", "", "not a formula"), ("'a'", "", "not arithmetic"), ("T in x", "", "not arithm"),
        ("open(x)", "", "no function"), ("max(x)", "", "two or more"), ("-" * 400 + "x", "", "deep"),
        ("[1 kW]", "", r"'\[1 kW\]' is not"), ("x" * 1001, "", "1000 characters"),
    ],
)  # fmt: skip
def test_mistakes_are_refused(text, unit, cause):
    with pytest.raises(ValueError, match=cause):
        resolved(text, unit)


def magnus(temperature):
    return 611.2 * math.exp(17.62 * temperature / (243.12 + temperature))


@pytest.mark.parametrize(
    ("text", "unit", "from_own_zero", "from_absolute_zero"),
    [
        ("611.2 Pa * exp(17.62 * T / (243.12 K + T))", "Pa", magnus(40), magnus(313.15)),
        ("3000 rpm - 100 rpm/degC * T2", "rpm", 4000, -23315), ("4 kJ/(kg.K) * T", "kJ/kg", 160, 1252.6),
        ("max(T2, 2 * T2 - T2) * 1 W/K", "W", -10, 263.15), ("0.5 W/K2 * T^2", "W", 800, 49031.46),
        ("pg * 10 cm2", "N", 400, 501.325), ("pg / 10 bar", "%", 40, 50.1325), ("pg * flow", "kW", 40, 50.1325),
        ("2 W/K * T > 100 W", "1", 0, 1), ("1 W/degF * TF", "W", 50, 509.67), ("T / lift", "1", 8, 62.63),
        ("1 bar/K * T", "bar", 40, 313.15), ("exp(-40 K / T)", "1", math.exp(-1), math.exp(-40 / 313.15)),
    ],
)  # fmt: skip
def test_a_level_as_a_factor_is_refused_and_each_remedy_works(
    text, unit, from_own_zero, from_absolute_zero
):
    with pytest.raises(ValueError, match="scales a level") as refused:
        resolved(text, unit)
    own, whole, name = re.search(
        r"write (.+) for the first, or (absolute\((\w+)\))", str(refused.value)
    ).groups()
    for spelling, expected in (own, from_own_zero), (whole, from_absolute_zero):
        assert value(re.sub(rf"\b{name}\b", spelling, text), unit) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("0.9 * power", "kW"), ("pg + 1", "bar"), ("(T + TK) / 2", "degC"), ("T / (T - T2)", "1"),
        ("100 * speed / 7000 rpm", "%"), ("0.622 * 1 kPa / p", "g/kg"), ("pg + 1 atm", "bar"),
    ],
)  # fmt: skip
def test_each_convert_that_a_refusal_offers_computes_what_it_shows(text, unit):
    with pytest.raises(ValueError, match="Or add") as refused:
        resolved(text, unit)
    for choice, arithmetic in re.findall(
        r"`convert: (\w+)` to compute (.+?), ", str(refused.value)
    ):
        assert value(text, unit, convert=choice == "true") == pytest.approx(plainly(arithmetic))


@pytest.mark.parametrize(
    ("text", "as_signal", "as_unit"),
    [("600 K/TK", 2, 6e-10), ("3 kg/T", None, 3), ("6 K/(TK)", 0.02, 6e-12)],
)
def test_a_signal_is_not_swallowed_by_a_unit(text, as_signal, as_unit):
    with pytest.raises(ValueError, match="signal or part of the unit") as refused:
        resolved(text)
    signal, unit = re.search(r"write (.+) for the signal, or (.+) for", str(refused.value)).groups()
    assert value(unit) == pytest.approx(as_unit)
    assert as_signal is None or value(signal) == pytest.approx(as_signal)


@pytest.mark.parametrize(
    ("text", "decimal"),
    [
        ("time % 1 s < 0.3 s", lambda n: n % 10 < 3), ("time % 0.4 <= 0.2", lambda n: n % 4 <= 2),
        ("time % 0.3 == 0", lambda n: n % 3 == 0), ("time / 60 % 1 >= 1 / 3", lambda n: n % 600 >= 200),
        ("(time - 0.1) % 700 ms < 3 * 0.1 s", lambda n: (n - 1) % 7 < 3), ("time * 3 > 0.3", lambda n: n > 1),
        ("0.1 < time % 0.5 < 0.4", lambda n: 1 < n % 5 < 4), ("time % 0.1", lambda n: 0),
        ("sin(2 * pi * time / 0.6) > 0", lambda n: 0 < n % 6 < 3),
    ],
)  # fmt: skip
def test_the_edges_of_a_formula_of_time_are_those_of_decimal_arithmetic(text, decimal):
    function = compile_formula(resolved(text).code, [0], pytest.fail)
    tenths = range(3000)
    assert [function(n / 10)[0] for n in tenths] == [*map(decimal, tenths)]


@pytest.mark.filterwarnings("error")
def test_pythons_warnings_are_not_the_users():
    assert value("1if time>1min else 2") == 1


def test_a_long_sum_is_no_mistake():
    assert value("+".join(["power", "heat"] * 70), "kW") == 420


@pytest.mark.parametrize(
    ("text", "unit", "name", "difference"),
    [
        ("T - T2", "", "K", True), ("T - T2", "degC", "degC", True), ("abs(T - TK)", "K", "K", True),
        ("max(T - T2, 0)", "K", "K", True), ("0.5 * (T - T2)", "K", "K", True),
        ("TK - TK2", "K", "K", True), ("lift", "degC", "degC", True), ("T + lift", "", "degC", False),
        ("T - margin", "degC", "degC", False), ("20 + 0.5 * (T - T2)", "degC", "degC", False),
        ("293 + (T - T2)", "K", "K", False), ("T + 273.15 - 5", "K", "K", False),
        ("TK - 5", "K", "K", False), ("T - 2", "degC", "degC", False), ("pg - pg2", "bar", "bar", True),
        ("power + 1 kW", "", "W", False), ("torque * speed", "", "None", None),
        ("fan / power", "", "1", False), ("power / volume", "", "W/(cm3)", False),
        ("power / 1000", "", "None", None),
    ],
)  # fmt: skip
def test_the_unit_of_a_result_and_its_kind(text, unit, name, difference):
    found = resolved(text, unit).unit
    assert (str(found), found and found.difference) == (name, difference)


def random_formula(draw, leaves, depth=3):
    if depth == 0 or draw.random() < 0.25:
        return draw.choice(leaves)
    form = draw.choice(
        ["({} + {})", "({} - {})", "({} * {})", "({} / {})"] * 3
        + ["max({}, {})", "abs({})", "({} > {})", "({})^2", "sqrt(abs({}))", "(-{})"]
    )
    return form.format(*(random_formula(draw, leaves, depth - 1) for _ in range(2)))


def test_no_formula_leaves_plain_arithmetic_in_silence():
    draw, kept = random.Random(1), 0
    leaves = ["power", "heat", "T", "T2", "TK", "TF", "humidity", "share", "pg", "p", "x", "time"]
    numbers = ["1000", "273.15", "1.8", "100", "0.37", "60"]
    for _ in range(1500):
        text = random_formula(draw, leaves + numbers)
        unit = draw.choice(["W", "kW", "K", "degC", "degF", "1", "%", "bar", "min", ""])
        try:
            converted, found = resolved(text, unit).converted, value(text, unit)
        except (ValueError, ArithmeticError):
            continue
        if converted:  # which the run notes; only a condition may hold a number then
            assert ">" in text or not any(number in text for number in numbers), (text, unit)
        else:
            assert found == pytest.approx(plainly(text), rel=1e-12), (text, unit)
            kept += 1
    assert kept > 150


def test_a_coefficient_is_never_taken_for_a_conversion():
    """Where pint can read a formula, cosim gives pint's value, or refuses."""
    draw, compared = random.Random(5), 0
    spelt = {"power": "W", "fan": "W", "heat": "kW", "time": "s", "humidity": "percent", "p": "MPa"}
    names = {x: PINT.Quantity(SIGNALS[x][0], unit) for x, unit in spelt.items()}
    leaves = [*spelt, *(f"({n} * {x})" for n in (0.0047, 0.00093, 0.9, 370) for x in spelt)]
    for _ in range(1500):
        text, unit = random_formula(draw, leaves, 2), draw.choice(["W", "kW", "%", "1", "bar"])
        try:
            found = value(text, unit)
            exact = eval(text.replace("^", "**"), names | {"sqrt": lambda x: x**0.5})
            expected = PINT.Quantity(1.0 * exact).m_as(unit.replace("1", ""))
        except (ValueError, ArithmeticError, TypeError):
            continue
        assert found == pytest.approx(expected, rel=1e-9), (text, unit)
        compared += 1
    assert compared > 60


def test_converted_formulas_agree_with_pint():
    draw, compared = random.Random(2), 0
    spelt = {"power": "W", "heat": "kW", "flow": "m**3/h", "time": "s", "humidity": "percent"}
    spelt |= {"p": "MPa", "volume": "cm**3", "T": "degC", "T2": "degC", "TF": "degF", "TK": "K"}
    names = {x: PINT.Quantity(SIGNALS[x][0], unit).to_base_units() for x, unit in spelt.items()}
    literals = {"2 kW": "Q(2, 'kW')", "3 min": "Q(3, 'min')", "5 bar": "Q(5, 'bar')"}
    names |= {"Q": PINT.Quantity, "sqrt": lambda x: x**0.5}
    for _ in range(1300):
        text = python = random_formula(draw, [*spelt, *literals], depth=2)
        for literal, call in literals.items():
            python = python.replace(literal, call)
        try:
            expected = PINT.Quantity(1.0 * eval(python.replace("^", "**"), names)).to_base_units()
            unit = resolved(text, convert=True).unit
            found = value(text, convert=True)
        except (ValueError, ArithmeticError, TypeError):
            continue
        in_si = unit.factor * found + unit.offset * (not unit.difference)
        assert in_si == pytest.approx(expected.magnitude, rel=1e-9, abs=1e-9), text
        compared += 1
    assert compared > 500


def test_any_text_is_a_formula_or_gets_a_reason():
    draw = random.Random(3)
    words = [
        *"+-*/^%()<,.",
        "T",
        "x",
        "p",
        "0",
        "2",
        "1e400",
        " kW",
        " degC",
        " if ",
        " else ",
        "max",
    ]
    words += [" and ", "not ", " ", "1e-320", "/s", "sqrt(", "°"]
    for _ in range(4000):
        text = "".join(draw.choices(words, k=draw.randint(1, 7)))
        try:
            units = dict.fromkeys(parse_formula(text).signals) | UNITS
            resolve(text, units, parse_unit(draw.choice(["K", "degC", "kW"])))
        except ValueError as error:
            assert ";" in str(error), text
