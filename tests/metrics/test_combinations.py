"""Metrics that are formulas of other metrics, and functions with options."""

from pathlib import Path
from typing import Annotated

import pytest
from running import refusal
from specimens import specimen

import cosim

BASE = {
    "heat": {"integral": "power", "unit": "kWh"},
    "distance": {"integral": "speed", "unit": "km"},
    "hottest": {"max": "T"},
    "coldest": {"min": "T"},
    "never": {"settling_time": "u", "setpoint": 9, "band": 1},
}


def scenario(metrics, **more):
    signals = {"power": "u * 1 kW", "speed": "36 km/h + u * 0 km/h", "T": "20 degC + u * 1 K"}
    base = {"plant": specimen("lag"), "duration": 100, "inputs": {"u": {0: 1, 50: 3}}}
    return base | {"signals": signals, "metrics": metrics | BASE} | more


@pytest.mark.parametrize(
    ("entry", "value", "unit"),
    [
        ({"formula": "heat / distance", "unit": "Wh/km"}, 200 / 3.6, "Wh/km"),
        ({"formula": "heat / distance", "unit": "Wh/km", "from": 50}, 300 / 3.6, "Wh/km"),
        ({"formula": "twice + 100 kJ", "unit": "kJ"}, 500, "kJ"),
        ({"formula": "twice / heat", "unit": "COP"}, 2, "COP"),
        ({"formula": "hottest - coldest"}, 2, "K"),
        ({"formula": "hottest - coldest", "unit": "degF"}, 3.6, "degF"),
        ({"formula": "hottest", "unit": "K"}, 296.15, "K"),
        ({"formula": "heat / (distance - distance)", "unit": "Wh/km"}, None, "Wh/km"),
        ({"formula": "never + 1 s"}, None, "s"),
    ],
)
def test_a_formula_of_metrics_in_any_order(entry, value, unit):
    result = cosim.run(
        scenario({"it": entry, "twice": {"formula": "heat + heat"}}), in_process=True
    )
    assert result.runs[0].metrics["it"] == pytest.approx(value)
    assert result.scenario.metrics["it"].unit == unit
    assert next(iter(result.runs[0].metrics)) == "it"


@pytest.mark.parametrize(
    ("bounds", "misses"),
    [
        ({"max": "1 degC"}, 1),  # a difference
        ({"max": "1 K", "to": 40}, 0),
        ({"max": "9 K", "to": 200}, 1),  # past the end
    ],
)
def test_expectations_on_a_formula(bounds, misses):
    keys = scenario({"swing": {"formula": "hottest - coldest"}}, expect={"*": {"swing": bounds}})
    assert len(cosim.run(keys, in_process=True).misses) == misses


def above(frame, level: Annotated[float, "degC"], weight: Path | None = None):
    return (level < frame["T"]).sum() * (float(weight.read_text()) if weight else 1)


def test_a_function_takes_options_with_units_and_files(tmp_path):
    (tmp_path / "weight").write_text("2")
    metrics = {
        "all": {"use": above, "options": {"level": 20}},
        "late": {"use": above, "options": {"level": "295 K", "weight": str(tmp_path / "weight")}},
    }
    found = cosim.run(scenario(metrics)).runs[0].metrics
    assert (found["all"], found["late"]) == (101, 102)


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ({"a": {"formula": "b"}, "b": {"formula": "a + heat"}}, "itself (a -> b -> a)"),
        ({"a": {"formula": "heat + distance"}}, "another dimension"),
        ({"a": {"formula": "heet"}}, "no metric 'heet'; did you mean 'heat'"),
        ({"a": {"formula": "heat / power"}}, "it is a signal"),
        ({"a": {"formula": "2"}}, "names no metric"),
        ({"a": {"formula": "heat", "max": "u"}}, "has max and formula"),
        ({"a": {"max": "u", "options": {"x": 1}}}, "only a function"),
        ({"a": {"use": above, "options": {"levl": 1}}}, "no option 'levl'; did you mean 'level'"),
        ({"a": {"use": above, "options": {"weight": None}}}, "needs the option 'level'"),
    ],
)
def test_mistakes(metrics, message):
    assert message in refusal(scenario(metrics))


def test_a_span_never_replaces_that_of_a_part():
    parts = {"early": {"mean": "T", "to": 10}, "late": {"mean": "T", "from": 60}}
    rise = {"rise": {"formula": "late - early", "unit": "K"}}
    expect = {"*": {"rise": {"max": "1 K", "from": 0, "to": 100}}}
    assert "would replace the `from: 60` of late" in refusal(scenario(parts | rise, expect=expect))


def test_a_function_that_lacks_its_option_is_refused_at_load():
    needy = {"it": {"use": lambda frame, limit: limit}}
    assert "'limit'); give its other arguments under `options`" in refusal(scenario(needy))
