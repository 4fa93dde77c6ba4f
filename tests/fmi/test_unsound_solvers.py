"""No solver decides the result: neither an FMU's own, nor the trial steps of ours."""

import math

import pytest
from running import error_of, run
from specimens import specimen

OPENMODELICA = "OpenModelica Compiler v1.26"


def test_an_export_for_co_simulation_alone_runs_as_model_exchange():
    """This one's own solver knows no events, so its ball falls through the floor."""
    ball = str(specimen("ball", tool=OPENMODELICA))
    sound = run(plant=ball, duration=1)
    assert (sound.trace["bounces"][-1], sound.notes) == (1, ())
    asked_for = {"ball": {"use": ball, "kind": "co_simulation"}}
    for own in run(plant=ball, duration=1, coupling="held"), run(plant=asked_for, duration=1):
        assert own.trace["bounces"][-1] == 0
        assert "the solver of plant 'ball' takes each step at once" in own.notes[0]


def test_pulses_within_a_step_are_found():
    trace = run(plant=str(specimen("pulses", kind="model_exchange")), duration=20).trace
    assert trace["on_time"][-1] == pytest.approx(20 * math.acos(0.9) / math.pi, rel=1e-5)


def test_only_a_state_on_the_true_path_can_fail_a_run():
    keys = {"plant": str(specimen("tank", kind="model_exchange")), "duration": 15}
    assert run(**keys).trace["level"][-1] == pytest.approx(5.02)
    said = error_of(parameters={"lowest": -1}, **keys)
    assert "returns Discard" in said
