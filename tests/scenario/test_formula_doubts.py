"""What people type with two readings is refused, and the remedy gives the number they meant."""

import math

import pytest
from running import refusal, run
from specimens import specimen

LEVELS = {"T": "40 degC abs", "T2": "-10 degC abs"}
INPUTS = LEVELS | {"x": 0.4, "P": "2000 W", "n": "3000 rpm", "M": "5 N.m", "base": "42 degC"}
INPUTS |= {"dt": "2 degC"}
WAVE = "50 + 10 * sin(2 * pi * time / 8 s)"


def scenario(port="%", metric=None, **signals):
    words = "".join(x if x.isalnum() else " " for x in str(signals)).split()
    inputs = {name: value for name, value in INPUTS.items() if name in words}
    return {
        "plant": specimen("gain", units={"u": port, "y": port}),
        "duration": 2,
        "inputs": inputs | ({} if "u" in signals else {"u": "300 K" if port == "K" else 0}),
        "signals": signals,
        "metrics": {"m": metric} if metric else {},
    }


def to(unit, formula, **keys):
    return {"formula": formula, "unit": unit} | keys


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        ({"z": to("%", WAVE)}, "50 % + 10 %"),
        ({"z": to("ppm", "400 + 600 * (time > 1 s)")}, "be in ppm"),
        ({"z": to("%", "min(90, 50 + time / 1 min)")}, "be in %"),
        ({"z": "20 * (time > 1 s) + 5 %"}, "be in %"),
        ({"u": WAVE}, "may not be in %"),
        ({"u": "0.9 * P / 4 kW"}, "may not be in %"),
        ({"a": WAVE, "z": to("%", "a")}, "two ways"),
        ({"z": to("degC", "45 degC - x * T2")}, "scales a level"),
        ({"z": to("degC", "45 degC - 200 % * T2")}, "scales a level"),
        ({"z": to("degC", "45 degC - T2 * P / 4 kW")}, "scales a level"),
        ({"z": to("degC", "T * (time > 10 s)")}, "scales a level"),
        ({"z": to("degC", "T * (1 if time > 10 s else 0)")}, "scales a level"),
        ({"z": to("W", "(45 degC - 50 % * T2) * 2 W/K")}, "scales a level"),
        ({"z": "50 % * T > 15 degC"}, "scales a level"),
        ({"z": to("W", "2 * pi * n * M * 90 %")}, "leave out 2 * pi"),
        ({"z": to("W", "2 * pi * n * M", convert=True)}, "leave out 2 * pi"),
        ({"z": to("N.m", "6 kW / (2 * pi * n)")}, "leave out 2 * pi"),
        ({"z": "6.28 * n * M > 2 kW"}, "leave out 2 * pi"),
        ({"a": "T + 273.15", "z": to("degC", "a - 5 K")}, "state the `unit`"),
        ({"a": "P / 1000", "z": to("W", "a + 300 W")}, "state the `unit`"),
        ({"a": "P / 1000", "z": "a > 1000 W"}, "state the `unit`"),
        ({"z": to("K abs", "base - dt")}, "T - 2 K"),
        ({"z": to("degF abs", "T - 2 degC")}, "T - 2 K"),
    ],
)
def test_two_readings_are_refused(signals, cause):
    assert cause in refusal(scenario(**signals))


@pytest.mark.parametrize(
    ("signals", "expected"),
    [
        ({"z": to("%", "50 % + 10 % * sin(2 * pi * time / 8 s)")}, 60),
        ({"z": to("%", "0.5 * P / 4 kW", convert=True)}, 25),
        ({"z": to("%", "1 - P / 8 kW")}, 75),
        ({"a": WAVE, "z": to("W", "a * 1 kW")}, 60000),
        ({"z": to("degC", "45 degC - x * (T2 - 0 degC)")}, 49),
        ({"z": to("degC", "25 % * T + 75 % * T2")}, 2.5),
        ({"z": to("1", "50 % * absolute(T) / (T - T2)")}, 3.1315),
        ({"a": to("K", "T"), "z": to("K", "a * 110 %")}, 344.465),
        ({"z": to("W", "n * M * 90 %")}, 450 * math.pi),
        ({"a": to("K", "T + 273.15"), "z": to("degC", "a - 5 K")}, 35),
        ({"a": to("kW", "P / 1000"), "z": to("W", "a + 300 W")}, 2300),
    ],
)
def test_the_remedy_gives_what_was_meant(signals, expected):
    assert run(**scenario(**signals)).trace["z"][-1] == pytest.approx(expected)


@pytest.mark.parametrize(
    "metric",
    [
        {"max": "a", "unit": "K"},
        {"max": "z", "unit": "K"},
        {"mean_abs_error": "y", "setpoint": "a"},
    ],
)
def test_a_metric_does_not_guess_the_kind_of_celsius_less_celsius(metric):
    given = scenario("K", metric, a=to("degC", "base - dt"), z=to("degC", "a"))
    assert "`unit: delta_degC` or `unit: degC abs`" in refusal(given)


@pytest.mark.parametrize(
    ("unit", "wanted", "expected"),
    [("degC", "degC", 40), ("degC abs", "K", 313.15), ("delta_degC", "K", 40)],
)
def test_its_kind_is_stated_or_does_not_matter(unit, wanted, expected):
    given = scenario("K", {"max": "a", "unit": wanted}, a=to(unit, "base - dt"), z="abs(a)")
    assert run(**given).metrics["m"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "metric", "expected"),
    [
        ("time > 1", {"travel": "z", "unit": "count"}, 1),
        ("P / P", {"mean": "z", "unit": "COP"}, 1),
        ("P > 0", {"integral": "z", "unit": "ticks"}, 2),
    ],
)
def test_an_unknown_unit_labels_a_metric_of_a_pure_number(formula, metric, expected):
    assert run(**scenario(metric=metric, z=formula)).metrics["m"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "metric"),
    [
        (WAVE, {"max": "z", "unit": "%"}),
        ("0.5 * P / 4 kW", {"mean": "z", "unit": "%"}),
        ("1 if P > 1 kW else 0", {"mean": "z", "unit": "%"}),
        ("1 * (P > 500)", {"mean": "z", "unit": "%"}),
        ("0.9 * P", {"max": "z", "unit": "kW"}),
        ("0.9 * P", {"travel": "z", "unit": "kW"}),
        ("P / 1000", {"integral": "z", "unit": "kWh"}),
        ("0.9 * M * n", {"total_integral": ["z"], "unit": "kWh"}),
        ("0.9 * P", {"mean_ratio": ["z", "P"], "unit": "%"}),
        ("(T + T2) / 2", {"max": "z", "unit": "K"}),
        ("0.4 * (n / n)", {"mean_abs_error": "y", "setpoint": "z"}),
    ],
)
def test_a_metric_gives_no_formula_a_unit_that_it_would_be_refused_in(formula, metric):
    assert "state the formula's `unit`" in refusal(scenario(metric=metric, z=formula))


@pytest.mark.parametrize(
    ("formula", "metric", "expected"),
    [
        ("50 + 10 * sin(2 * pi * time / 8)", {"max": "z", "unit": "%"}, 60),
        ("P / 1000", {"max": "z", "unit": "kW"}, 2),
        ("P / 3.6e6", {"integral": "z", "unit": "kWh"}, 4000 / 3.6e6),
        ("0.9 * P", {"integral": "z", "unit": "J"}, 3600),
        ("(T + T2) / 2", {"max": "z", "unit": "degC"}, 15),
    ],
)
def test_a_metric_labels_a_formula_that_is_in_its_unit(formula, metric, expected):
    assert run(**scenario(metric=metric, z=formula)).metrics["m"] == pytest.approx(expected)


def test_a_plot_and_a_port_are_held_to_the_same():
    plots = {"plots": [{"title": "Power", "signals": ["y", "z"]}]}
    assert "may not be in kW" in refusal(scenario("kW", z="0.9 * P") | plots)
    assert "may not be in kW" in refusal(scenario("kW", u="0.9 * P"))
    assert run(**scenario("kW", u="P / 1000")).trace["y"][-1] == 2
    assert "T - 2 K" in refusal(scenario("K", u="T - 2 degC"))


@pytest.mark.parametrize(
    "metric", [{"integral": "x", "unit": "kWh"}, {"mean_ratio": ["x", "x"], "unit": "%"}]
)
def test_a_signal_without_a_unit_is_not_converted_by_a_label(metric):
    assert "x has no unit" in refusal(scenario(metric=metric, z="x"))


def test_an_unknown_unit_labels_no_power():
    assert "does not convert" in refusal(scenario(metric={"integral": "z", "unit": "kWhh"}, z="P"))
