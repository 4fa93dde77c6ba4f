"""A controller's options take units, where its annotations declare them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import pytest
from running import refusal, run
from specimens import specimen

import cosim

if TYPE_CHECKING:
    from decimal import Decimal

PLANT = specimen("integrator")
Speed = Annotated[float, "rpm"]


class Tuned(cosim.Controller):
    writes = {"u": "1"}

    def __init__(
        self,
        speed: Speed = 0,
        wait: Annotated[float, "s"] | None = None,
        level: Annotated[float, "degC"] = 20,
        band: Annotated[float, "delta_K"] = 1,
        small: Annotated[float, "K"] = 2,
        large: Annotated[float, "K"] = 300,
        either: Annotated[float | None, "K"] = None,
        gain: Annotated[float, "rpm/K"] = 1,
        cycles: Annotated[int, "s"] = 1,
        curve: list[tuple[Annotated[float, "degC"], Speed]] = (),
        stages: Annotated[dict[str, float], "kW"] = (),
        described: Annotated[float, "how hard it tries"] = 1,
        plain: float = 1,
        bare=1,
        label: str = "",
        free=None,
        unknown: Decimal = 0,
    ):
        self.given = {name: value for name, value in locals().items() if name != "self"}

    def start(self, context):
        for name, value in self.given.items():
            context.note(f"{name} {value!r}")

    def step(self, time):
        return (self.given["speed"],)


class Heir(Tuned):
    def __init__(self, **options):
        super().__init__(**options)


@dataclass
class Fields(cosim.Controller):
    writes = {"u": "1"}
    speed: Speed = 0

    def step(self, time):
        return (self.speed,)


def scenario(use=Tuned, **options):
    return {"plant": PLANT, "duration": 1, "controllers": [{"use": use, "options": options}]}


@pytest.mark.parametrize(
    ("option", "typed", "received"),
    [
        ("speed", "4000 rpm", 4000.0),
        ("speed", "50 Hz", 3000.0),
        ("speed", 4000, 4000),
        ("wait", "2 min", 120.0),
        ("wait", None, None),
        ("level", "68 degF", 20.0),
        ("level", "300 K", 26.85),
        ("band", "2 degC", 2.0),
        ("band", "9 degF", 5.0),
        ("small", "2 degC", 2.0),
        ("large", "2 degC", 275.15),
        ("gain", "10 rpm/degF", 18.0),
        ("cycles", "2 min", 120),
        ("curve", [["50 degF", "50 Hz"], [10, 2000]], [[10.0, 3000.0], [10, 2000]]),
        ("stages", {"low": "500 W", "high": 2}, {"low": 0.5, "high": 2}),
        ("described", 3, 3),
        ("label", "5 min", "5 min"),
        ("free", "5 min", "5 min"),
        ("unknown", 3, 3),
    ],
)
def test_an_option_arrives_in_its_declared_unit(option, typed, received):
    assert f"{option} {received!r}" in run(**scenario(**{option: typed})).notes


@pytest.mark.parametrize("use", [Heir, Fields])
def test_base_classes_and_dataclasses_declare_units_too(use):
    assert run(**scenario(use, speed="50 Hz")).trace["y"][-1] == 3000


@pytest.mark.parametrize(
    ("option", "typed", "cause"),
    [
        ("speed", "4 kW", "kW does not convert to rpm"),
        ("speed", "fast", "is not a quantity"),
        ("speed", True, "write a bare number"),
        ("level", "2 K", "looks like a difference"),
        ("either", "2 degC", "may be a temperature or a difference"),
        ("cycles", "1500 ms", "give a whole number"),
        ("plain", "4000 rpm", 'Annotated[float, "rpm"]'),
        ("bare", "4000 rpm", "declares no unit"),
        ("described", "4000 rpm", "declares no unit"),
    ],
)
def test_a_value_that_would_be_misread_is_refused(option, typed, cause):
    said = refusal(scenario(**{option: typed}))
    assert f"the option {option} cannot be {typed!r}" in said
    assert cause in said


def test_overrides_and_sweeps_take_units():
    path = "controllers.Fields.options.speed"
    (one,) = cosim.run(scenario(Fields), overrides={path: "10 Hz"}, in_process=True).runs
    assert one.trace["y"][-1] == 600
    sweep = {path: ["1 Hz", "2 Hz", "3 rpm", 4, 5]}
    runs = cosim.run(scenario(Fields) | {"sweep": sweep}, in_process=True).runs
    assert [one.trace["y"][-1] for one in runs] == [60, 120, 3, 4, 5]
