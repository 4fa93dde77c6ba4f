"""A formula keeps the value of its plain arithmetic or is refused, however it is split up."""

import math
import random

import pytest
from running import refusal, run
from specimens import specimen

import cosim

INPUTS = {
    "M": "5 N.m", "n": "3000 rpm", "f": "50 Hz", "k": "3000 1/min", "P": "2000 W", "Pk": "0.3 kW",
    "T": "40 degC", "T2": "-10 degC", "TK": "300 K", "sh": "8 K", "pg": "2 barg", "pb": "35 bar",
    "p": "9 MPa", "rh": "60 %", "tm": "5 min", "V": "300 m3/h", "rho": "1.2 kg/m3",
}  # fmt: skip
NUMBERS = {name: float(text.split()[0]) for name, text in INPUTS.items()} | {"time": 2.0}


def scenario(signals, port="W", **more):
    used = " ".join(str(one) for one in signals.values())
    for sign in "()'+-*/,>":
        used = used.replace(sign, " ")
    inputs = {name: INPUTS[name] for name in used.split() if name in INPUTS}
    inputs |= {} if "u" in signals else {"u": 0}
    plant = specimen("gain", units={"u": port, "y": port})
    return {"plant": plant, "duration": 2, "inputs": inputs, "signals": signals} | more


def to(unit, formula, **keys):
    return {"formula": formula, "unit": unit} | keys


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("M * n", to("W", "a * pi / 30"), 500 * math.pi), ("M * n", to("W", "a"), 500 * math.pi),
        ("P / Pk", to("1", "a / 1000"), 20 / 3), ("p / pb", "a * 10", 18 / 7),
        ("T - TK", "a + 273.15", 13.15), ("time / tm", "a / 60", 1 / 150),
        ("V * rho", to("kg/s", "a / 3600"), 0.1), ("T + T2", to("degC", "a / 2"), 15),
        (to("%", "0.9 * rh"), to("W", "a * 100 W"), 54), (to("kW", "P", convert=True), "2 * a", 4),
    ],
)  # fmt: skip
def test_a_chain_gives_what_one_line_would(first, second, expected):
    assert run(**scenario({"a": first, "b": second})).trace["b"][-1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        ({"a": "0.9 * P", "b": to("kW", "a")}, "two ways"),
        ({"a": "P / 1000", "b": to("kW", "a + 0.3 kW")}, "by hand"),
        ({"a": to("kg/s", "V * rho"), "b": "a", "c": "b / 3600"}, "`convert: true` to a"),
        ({"a": "M * n"}, "`unit: 'W'`"), ({"u": "M * n"}, "`unit: 'W'`"), ({"a": "P / Pk"}, "`unit: '1'`"),
        ({"u": "Pk"}, "comes out in kW and is read in W"),
        ({"a": "5 degC", "b": to("degC", "T + a * rh", convert=True)}, "(a - 0 degC)"),
        ({"a": "T * P", "b": to("W.K", "a + 1 W.K")}, "the formula for a scales a level"),
        ({"a": to("W", "T2 * 100 W/K")}, "absolute(T2)"),
    ],
)  # fmt: skip
def test_what_one_line_could_not_say_is_refused(signals, cause):
    assert cause in refusal(scenario(signals))


def test_a_plant_file_does_not_convert_again():
    given = scenario({"u": to("kW", "P")})
    inputs = {"u": {"variable": "u", "unit": "kW", "scale": 1000}}
    plant = {"fmu": given["plant"], "inputs": inputs, "outputs": {"y": "y"}}
    assert "`scale`" in refusal(given | {"plant": plant})


def test_a_chain_that_doubles_at_each_link_stays_small():
    links = {f"s{n + 1}": f"max(s{n}, s{n})" for n in range(60)}
    assert run(**scenario({"s0": "0.5 * P"} | links)).trace["s60"][0] == 1000


CONSTANTS = ["1000", "273.15", "1.013", "60", "100", "0.37"]
UNITS = ["W", "kW", "K", "degC", "1", "%", "bar", "barg", "rev", "Hz", "rpm"]
FAMILIES = ["T T2 TK sh", "pg pb p", "f k n time tm", "M n f P Pk rh"]


def random_chain(draw):
    """Formulas that each read the one before."""
    names, signals = draw.choice(FAMILIES).split(), {}
    last = draw.choice(names)
    for name in ["a", "b", draw.choice("cu")][-draw.randint(1, 3) :]:
        other = draw.choice(CONSTANTS if draw.random() < 0.4 else names)
        form = draw.choice(["{} + {}", "{} - {}", "{} * {}", "{} / {}", "max({}, {})", "{}"])
        text = form.format(*(draw.sample([last, other], 2) if form != "{}" else [last]))
        signals[name], last = to(draw.choice(UNITS) if draw.random() < 0.3 else None, text), name
    return signals


def test_only_a_relabelling_changes_the_value_of_plain_arithmetic():
    draw, kept = random.Random(4), 0
    for _ in range(300):
        signals = random_chain(draw)
        try:
            (only,) = cosim.run(scenario(signals, draw.choice(UNITS)), in_process=True).runs
        except cosim.InputError:
            continue
        plain, has_number, relabelled = dict(NUMBERS), False, False
        for name, entry in () if only.error else signals.items():
            plain[name] = eval(entry["formula"], {}, plain)
            has_number |= any(number in entry["formula"] for number in CONSTANTS)
            is_factor = has_number and any(sign in entry["formula"] for sign in "*/")
            relabelled |= bool(entry["unit"]) and not has_number
            if not relabelled or (is_factor and any(x in entry["formula"] for x in CONSTANTS)):
                assert only.trace[name][-1] == pytest.approx(plain[name]), signals
                kept += 1
        if "u" in signals and not only.error and not signals["u"]["unit"] and not relabelled:
            assert only.trace["y"][-1] == pytest.approx(only.trace["u"][-1]), signals
    assert kept > 120
