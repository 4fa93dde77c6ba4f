"""Every version and kind, against specimens that reject illegal calls."""

import math
from array import array
from contextlib import closing
from ctypes import c_double
from functools import partial

import pytest
from specimens import Fault, specimen

from cosim import SimulationError, fmi

VERSIONS = pytest.mark.parametrize("version", [1, 2, 3])
KINDS = pytest.mark.parametrize("kind", ["co_simulation", "model_exchange"])


@VERSIONS
@KINDS
def test_a_lag_follows_its_analytic_solution(drive, capfd, version, kind):
    path = specimen("lag", version, kind, flags=["-DPEDANTIC"])
    result = drive(path, ["y"], inputs={"u": 3}, parameters={"gain": 2, "time_constant": 0.5})
    assert result["y"] == pytest.approx([6 - 6 * math.exp(-n) for n in range(5)], abs=1e-4)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("version", [2, 3])
def test_the_specimens_reject_a_get_after_a_set(capfd, version):
    path = specimen("lag", version)
    variables = fmi.describe(path).variables
    with closing(fmi.instantiate(path, "strict", "co_simulation")) as instance:
        instance.enter_initialisation(1, None)
        instance.exit_initialisation()
        instance.set({variables["u"]: 1})
        with pytest.raises(SimulationError, match=rf"fmi{version}Get\w+ returned Error"):
            instance.get([variables["y"]])
    assert capfd.readouterr().err == (
        "[strict] Error: illegal call: a get after a set, with no step between\n"
    )


@VERSIONS
@KINDS
def test_outputs_see_inputs_during_initialisation(version, kind):
    path = specimen("gain", version, kind)
    variables = fmi.describe(path).variables
    with closing(fmi.instantiate(path, "gain", kind)) as instance:
        instance.set({variables["gain"]: 3})
        instance.enter_initialisation(1, None)
        instance.set({variables["u"]: 2})
        assert instance.get([variables["y"]]) == [6]
        instance.exit_initialisation()
        assert instance.get([variables["gain"], variables["y"]]) == [3, 6]


@VERSIONS
def test_hot_calls_go_straight_to_c(version):
    path = specimen("lag", version)
    variables, doubles = fmi.describe(path).variables, memoryview(array("d", [0]))
    with closing(fmi.instantiate(path, "lag", "co_simulation")) as instance:
        for call in (
            instance.writer([variables["u"]], doubles),
            instance.reader([variables["y"]], doubles),
            instance.stepper(c_double(), c_double()),
        ):
            assert isinstance(call, partial)
            assert call.func.argtypes is None


@VERSIONS
@KINDS
def test_every_scalar_type_makes_the_round_trip(drive, version, kind):
    sent = {"real": 1.5, "integer": -7, "boolean": 1, "flag": 1, "gear": 2}
    if version == 3:
        sent |= {"float32": 0.25, "int8": -128, "uint8": 255, "int16": -300, "uint16": 65535}
        sent |= {"uint32": 2**32 - 1, "int64": -(2**53), "uint64": 2**53}
    first = dict.fromkeys(sent, 0) | {"gear": 1}
    result = drive(
        specimen("types", version, kind),
        [f"{name}_out" for name in sent] + ["label_length"],
        inputs={f"{name}_in": lambda time, x=name: (sent if time else first)[x] for name in sent},
        parameters={"label": "Kühler"},
    )
    assert [values[0] for values in result.values()] == [*first.values(), 7]
    assert [values[-1] for values in result.values()] == [*sent.values(), 7]


@VERSIONS
def test_get_gives_python_types(version):
    path = specimen("types", version)
    variables = [fmi.describe(path).variables[n] for n in ("label", "boolean_in", "integer_in")]
    with closing(fmi.instantiate(path, "types", "co_simulation")) as instance:
        instance.set(dict(zip(variables, ["°C", 1.0, 2.6], strict=True)))
        instance.enter_initialisation(1, None)
        assert repr(instance.get(variables)) == "['°C', True, 3]"


@pytest.mark.parametrize("value", [256, -1, math.nan, math.inf])
def test_a_number_that_does_not_fit_an_integer_is_refused(drive, value):
    with pytest.raises(SimulationError, match="does not fit 'uint8_in'"):
        drive(specimen("types", 3), ["uint8_out"], inputs={"uint8_in": value})


def test_negated_aliases_of_fmi_1(drive):
    aliases = "".join(
        f'<ScalarVariable name="minus_{name}" valueReference="{reference}" alias="negatedAlias" '
        f'causality="{causality}"><Real/></ScalarVariable>'
        for name, reference, causality in [("u", 0, "input"), ("y", 1, "output")]
    )
    end = "</ModelVariables>"
    path = specimen("gain", 1, edit=lambda xml: xml.replace(end, aliases + end))
    result = drive(path, ["y", "minus_y"], inputs={"minus_u": 2})
    assert (result["y"][-1], result["minus_y"][-1]) == (-2, 2)


@KINDS
def test_arrays_whole_and_in_part(drive, kind):
    path = specimen("arrays", 3, kind)
    whole = drive(path, ["y[1]", "y[2]"], inputs={"u[1]": 1, "u[2]": 2, "u[3]": 3})
    assert whole == {"y[1]": [6] * 5, "y[2]": [6] * 5}
    part = drive(
        path,
        ["y[2]", "y[1]"],
        inputs={"u[3]": lambda time: 100 * time},
        parameters={"matrix[2,3]": 2, "u[1]": 10},
    )
    assert (part["y[1]"][-1], part["y[2]"][-1]) == (161, 311)


@VERSIONS
@KINDS
@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.FATAL, Fault.DISCARD])
def test_statuses_are_told_apart(drive, capfd, version, kind, fault):
    with pytest.raises(SimulationError, match=fault.name.title()):
        drive(specimen("faulty", version, kind), ["y"], stop=8, parameters={"fault": fault})
    log = capfd.readouterr().err
    assert f"[plant] Error: fault {fault:d} of the specimen at t=" in log
    second_try = (version, kind, fault) == (3, "co_simulation", Fault.DISCARD)
    assert log.count("illegal call") == second_try  # FMI 3 allows it, and this FMU does not


@VERSIONS
@KINDS
def test_a_warning_is_logged_and_the_run_goes_on(drive, capfd, version, kind):
    path = specimen("faulty", version, kind)
    result = drive(path, ["y"], stop=8, inputs={"u": 1}, parameters={"fault": Fault.WARNING})
    assert result["y"] == pytest.approx([0, 2, 4, 6, 8])
    assert "fault 7 of the specimen at t=8.0" in capfd.readouterr().err
