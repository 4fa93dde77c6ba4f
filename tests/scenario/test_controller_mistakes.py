"""Controllers as people write them, and what they are told when one is wrong."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from running import controller, error_of, refusal, run
from specimens import specimen

import cosim

SPEED = {"compressor_speed": "rpm"}


def on_heat_pump(*controllers, **more):
    return {"extends": "cold_start_-20", "duration": 30, "controllers": list(controllers), **more}


def on_lag(law, **entry):
    return {"plant": specimen("lag"), "duration": 2, "controllers": [{"use": law, **entry}]}


class Switched(cosim.Controller):
    writes = {"u": "1"}

    def __init__(self, typed: bool = True, untyped=True, cap: float | None = None):
        self.on = typed and untyped

    def step(self, time):
        return (float(self.on),)


def test_arguments_in_another_order_than_reads_are_refused():
    law = controller(lambda time, u, y: (u,), reads={"y": "1", "u": "1"})
    assert "would get y as its argument u" in refusal(on_lag(law))


def test_a_start_without_a_context_is_refused():
    law = controller(lambda time: (1,), start=lambda self: None)
    assert "define start(self, context)" in refusal(on_lag(law))


@pytest.mark.parametrize(
    ("option", "remedy"),
    [("typed", "true or false"), ("untyped", "true or false"), ("cap", "a bare number")],
)
def test_text_does_not_pass_for_a_switch_or_a_number(option, remedy):
    assert f"cannot be 'no'; write {remedy}" in refusal(on_lag(Switched, options={option: "no"}))


@pytest.mark.parametrize("period", [np.int64(2), np.float32(2), Fraction(2), "2 s"])
def test_a_period_is_any_kind_of_number(period):
    trace = run(**on_lag(controller(lambda time: [time], period))).trace
    assert list(trace["u"]) == [0, 0, 2]


@pytest.mark.parametrize("name", ["Period", "PERIOD", "peroid", "period_s"])
def test_a_misspelt_period_is_refused(name):
    members = {"writes": {"u": "1"}, "step": lambda self, time: (time,), name: 2}
    law = type("Law", (cosim.Controller,), members)
    assert f"Law has `{name}` but no `period`" in refusal(on_lag(law))
    assert run(**on_lag(type("Law", (law,), {"period": 1}))).trace["u"][1] == 1


@pytest.mark.parametrize("where", ["start", "step"])
def test_a_period_cannot_change(where):
    class Hasty(Switched):
        def start(self, context):
            self.period = 2 if where == "start" else 1

        def step(self, time):
            self.period = 2 if where == "step" and time else self.period
            return (time,)

    error = error_of(**on_lag(Hasty, name="hasty"))
    assert "controller 'hasty' failed at t = 2 s: it has changed its period from 1.0 to 2" in error


def test_commands_in_a_set_are_refused_whenever_they_come():
    writes = SPEED | {"eev1_opening": "steps"}
    law = controller(lambda time: {3000, 100} if time > 5 else (3000, 100), writes=writes)
    assert re.search("t = 6 s: step must return a tuple .* no order", error_of(**on_heat_pump(law)))


@pytest.mark.parametrize("value", [3000.0, None, {"compressor_speed": 1}, (1, 2), [np.ones(2)]])
def test_a_wrong_return_value_is_explained_without_cosims_own_calls(value, capsys):
    error = error_of(**on_heat_pump(controller(lambda time: value, writes=SPEED)))
    assert "step must return a tuple" in error
    assert ".py" not in error + capsys.readouterr().err


def test_commands_without_writes_are_not_dropped_in_silence():
    law = controller(lambda time: (3000,))
    law.writes = {}
    assert "`writes` is empty" in error_of(**on_heat_pump(law))


def test_a_record_that_is_no_number_is_named_as_such():
    law = controller(lambda time: (1,), records=["mode"], mode="heat")
    assert "it recorded 'heat'" in error_of(**on_lag(law))


def test_an_error_in_a_library_is_placed_in_the_controller():
    law = controller(lambda time: np.linalg.inv(np.zeros((1, 1)))[0])
    assert f"Singular matrix ({__file__}:" in error_of(**on_lag(law))


def test_a_record_does_not_pass_for_the_protections_count():
    law = controller(lambda time: (3000,), writes=SPEED, records=["interventions"])
    count = iter(range(99))
    law.interventions = property(lambda self: next(count))
    only = run(**on_heat_pump(law))
    assert only.metrics["protection_interventions"] == 0
    assert only.trace["Law.interventions"][-1] == 30


def test_the_protection_does_not_add_a_sensors_bias_to_the_commands():
    law = controller(lambda time: (2500,), 10, writes=SPEED)
    only = run(**on_heat_pump(law, sensors={"compressor_speed": {"bias": 10}}))
    assert set(only.trace["compressor_speed"]) == {2500}


def test_only_one_update_is_the_first_when_the_warm_up_is_no_whole_period():
    law = controller(lambda time: (7000,), 10, writes=SPEED)
    assert run(**on_heat_pump(law, warm_up=15)).trace["compressor_speed"][0] == 2000 + 800 + 2 * 300


def test_an_observer_may_serve_only_one_of_the_compared_controllers():
    observer = controller(lambda time: (1,), writes={"load": "W"}, name="Observer")
    user = controller(lambda time, load: (3000,), reads={"load": "W"}, writes=SPEED)
    assert len(cosim.load(on_heat_pump("rule", user, always=observer), in_process=True).jobs) == 2
    assert "'load', which nothing reads" in refusal(on_heat_pump("rule", always=observer))


def test_a_relative_path_that_is_not_found_points_to_path_options():
    law = controller(lambda time: (float(Path("gains.txt").read_text()),))
    assert "take the file as a `Path` option" in error_of(**on_lag(law))
