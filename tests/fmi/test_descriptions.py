"""Model descriptions as exporters write them."""

import subprocess
import sys

import pytest
from specimens import specimen

from cosim import InputError, fmi


def edited(model, version, *pairs, **options):
    def edit(xml):
        for old, new in pairs:
            assert old in xml
            xml = xml.replace(old, new, 1)
        return xml

    return specimen(model, version, edit=edit, **options)


def before_variables(text):
    return "<ModelVariables>", f"{text}<ModelVariables>"


def added(text):
    return "</ModelVariables>", f"{text}</ModelVariables>"


@pytest.mark.parametrize("version", [1, 2, 3])
def test_all_versions_use_the_same_words(version):
    description = fmi.describe(specimen("ecu", version, units={"command": "rpm"}))
    roles = {
        name: (variable.causality, variable.type, variable.settable, variable.start, variable.unit)
        for name, variable in description.variables.items()
    }
    assert roles["setpoint"] == ("input", "Float64", True, 0, None)
    assert roles["command"] == ("output", "Float64", False, None, "rpm")
    assert roles["integral"] == ("local", "Float64", False, None, None)
    assert roles["kp"] == ("parameter", "Float64", True, 1, None)
    assert description.initial_dependencies == {"command": ("setpoint", "measurement")}
    assert (description.fmi_version, description.variable_step) == (version, True)


@pytest.mark.parametrize(
    ("version", "definition"),
    [
        (1, '<Type name="T"><RealType unit="K" relativeQuantity="true"/></Type>'),
        (2, '<SimpleType name="T"><Real unit="K" relativeQuantity="true"/></SimpleType>'),
        (3, '<Float64Type name="T" unit="K" relativeQuantity="true"/>'),
    ],
)
def test_a_unit_comes_from_the_declared_type(version, definition):
    types = before_variables(f"<TypeDefinitions>{definition}</TypeDefinitions>")
    path = edited("gain", version, types, ('start="0"', 'start="0" declaredType="T"'))
    variable = fmi.describe(path).variables["u"]
    assert (variable.unit, variable.relative) == ("K", True)


def test_base_units():
    base = ('name="Grad" />', 'name="Grad"><BaseUnit K="1" offset="273.15"/></Unit>')
    variable = fmi.describe(edited("gain", 2, base, units={"u": "Grad"})).variables["u"]
    assert variable.base_unit == fmi.BaseUnit((0, 0, 0, 0, 1, 0, 0, 0), 1, 273.15)


@pytest.mark.parametrize("version", [2, 3])
def test_no_dependencies_differ_from_undeclared_ones(version):
    silent = edited("lag", version, *[(' dependencies=""', "")] * 2)
    assert fmi.describe(specimen("lag", version)).initial_dependencies == {"y": ()}
    assert fmi.describe(silent).initial_dependencies == {"y": None}


def test_arrays_sized_by_a_structural_parameter_and_aliases():
    path = edited(
        "gain",
        3,
        ('fmiVersion="3.0"', 'fmiVersion="3.0.1"'),
        added(
            '<UInt64 name="n" valueReference="50" causality="structuralParameter" start="2"/>'
            '<Int8 name="a" valueReference="51" causality="parameter" start="1 2 3 4">'
            '<Dimension valueReference="50"/><Dimension start="2"/><Alias name="b"/></Int8>'
        ),
    )
    variables = fmi.describe(path).variables
    assert [variables[f"a[{at}]"].start for at in ("1,1", "1,2", "2,1", "2,2")] == [1, 2, 3, 4]
    assert (variables["b[2,1]"].reference, variables["b[2,1]"].index) == (51, 2)
    assert variables["n"].settable


@pytest.mark.parametrize(
    ("version", "pair", "cause"),
    [
        (2, ("</fmiModelDescription>", ""), r"no element found: line \d+"),
        (2, ('"2.0"', '"4.0"'), "FMI version '4.0' is not supported"),
        (3, ('"3.0"', '"3.0-beta.2"'), "FMI version '3.0-beta.2' is not supported"),
        (2, ('valueReference="1"', ""), "variable 'y' lacks 'valueReference'"),
        (2, ('Identifier="specimen"', 'Identifier="../../x"'), "is not the name of a file"),
        (
            3,
            added('<Int8 name="a" valueReference="9"><Dimension start="99999999999"/></Int8>'),
            "limit",
        ),
        (2, ("<fmi", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a><fmi'), "entity"),
    ],
)
def test_a_description_that_cannot_be_used_is_refused(version, pair, cause):
    with pytest.raises(InputError, match=f"gain.fmu: modelDescription.xml: .*{cause}"):
        fmi.describe(edited("gain", version, pair))


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (("<CoSimulation", "<ScheduledExecution"), "Scheduled Execution is not supported"),
        (added('<Clock name="tick" valueReference="9" causality="input"/>'), "'tick' is a clock"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(pair, cause):
    with pytest.raises(InputError, match=cause):
        fmi.prepare(edited("gain", 3, pair), None)


def test_a_run_imports_no_heavy_library():
    script = (
        "import sys, pathlib; from cosim import fmi; path = pathlib.Path(sys.argv[1]);"
        "fmi.instantiate(path, 'lag', fmi.prepare(path, None));"
        "print(*{'fmpy', 'lxml', 'scipy', 'filelock'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, specimen("lag")]
    assert subprocess.check_output(command, text=True).strip() == ""
