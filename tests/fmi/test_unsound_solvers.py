"""No solver decides the result: neither an FMU's own, nor the trial steps of ours."""

import math
import re
from array import array
from contextlib import ExitStack, closing
from ctypes import c_double

import pytest
from running import error_of, run
from specimens import specimen

from cosim import fmi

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


@pytest.mark.parametrize(
    ("message", "kind"), [("reinit x = %g", "model_exchange"), ("x = %g", "co_simulation")]
)
def test_a_reinit_needs_model_exchange(message, kind):
    flags = [f'-DMARK="{message}"']
    path = specimen("gain", kind="both", tool=OPENMODELICA, flags=flags)
    assert fmi.prepare(path, None) == kind


def test_a_discrete_variable_needs_model_exchange():
    path = specimen("types", kind="both", tool=OPENMODELICA)
    assert fmi.prepare(path, None) == "model_exchange"


def test_a_derivative_that_is_listed_twice_is_one_state():
    def twice(xml):
        return re.sub(r"(?s)(?<=<Derivatives>).*(?=</Derivatives>)", r"\g<0>\g<0>", xml)

    path = specimen("lag", kind="model_exchange", edit=twice)
    assert fmi.describe(path).states == 1
    found = run(plant=str(path), inputs={"u": 1}, duration=1)
    assert found.trace["y"][-1] == pytest.approx(1 - math.exp(-1), rel=1e-4)


@pytest.mark.parametrize("version", [1, 2])
def test_slopes_reach_an_fmu_that_interpolates(version):
    def slope_writer(tool="any", **capabilities):
        keys = {"capabilities": capabilities, "tool": tool, "flags": ["-DINTERPOLATING"]}
        path = specimen("integrator", version, **keys)
        instance, variables = (
            fmi.instantiate(path, "rig", "co_simulation"),
            fmi.describe(path).variables,
        )
        stack.callback(instance.close)
        instance.enter_initialisation(2, None)
        instance.exit_initialisation()
        write = instance.slope_writer([variables["u"]], memoryview(array("d", [3])))
        if write is None:
            return None
        assert (write(), instance.stepper(c_double(0), c_double(2))()) == (0, 0)
        return instance.get([variables["y"]])[0]

    with ExitStack() as stack:
        assert slope_writer(canInterpolateInputs="true") == 6
        assert slope_writer() is slope_writer(OPENMODELICA, canInterpolateInputs="true") is None


@pytest.mark.parametrize("version", [1, 2, 3])
def test_our_solver_follows_the_slopes_of_inputs(version):
    path = specimen("integrator", version, "model_exchange")
    variables, value, slope = fmi.describe(path).variables, array("d", [1]), array("d", [3])
    with closing(fmi.instantiate(path, "rig", "model_exchange")) as instance:
        instance.enter_initialisation(6, None, 100)
        instance.exit_initialisation()
        write = instance.writer([variables["u"]], memoryview(value))
        tilt = instance.slope_writer([variables["u"]], memoryview(slope))
        step, areas = instance.stepper(start := c_double(), c_double(2)), []
        for start.value, slope[0] in (0, 3), (2, -1), (4, 0):
            assert (write(), tilt(), step()) == (0, 0, 0)
            areas += instance.get([variables["y"]])
    assert areas == pytest.approx([8, 8, 10], rel=1e-5)
