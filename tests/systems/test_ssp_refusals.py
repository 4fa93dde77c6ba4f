"""What cosim does not support in a system, and what it does not trust."""

from pathlib import Path

import pytest
from running import refusal
from specimens import specimen
from ssp import bind, component, connect, connector, description, entry, linear, pack, system, tag

TWO = [component("a"), component("b")]
ENTITIES = '<!DOCTYPE x [<!ENTITY e SYSTEM "secret.txt">]>'
UNITS = [
    component("a", connectors=[connector("y", "output", "K")]),
    component("b", connectors=[connector("u", "input", "m")]),
]
TWO_SCALES = [
    component(name, connectors=[connector("u", "input", unit)])
    for name, unit in {"a": "K", "b": "degC"}.items()
]
RING = system("s", TWO, [connect("u", "y")], [connector("u", "input"), connector("y", "output")])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (description([component("a", source="https://example.invalid/a.fmu")]), "is a URL or an absolute path"),
        (description([component("a", source="file:gain.fmu")]), "is a URL or an absolute path"),
        (description([component("a", source="%2Ftmp/a.fmu")]), "is a URL or an absolute path"),
        (description([component("a", source="resources/%2E%2E/..\\a.fmu")]), "leaves its archive"),
        (description([component("a"), component("b", "gian")]), "did you mean 'gain.fmu'?"),
        (ENTITIES + description(TWO), "SystemStructure.ssd:1: a DOCTYPE can define entities"),
        (description(TWO, more="<Annotations>" * 300), "nested over 200 deep"),
        (description(TWO)[:-20], "no sound XML"),
        (description([component("a", source="SystemStructure.ssd")]), "or hold each other"),
        (description([component(name, source="SystemStructure.ssd") for name in "abcdef"]), "over 1,000 components"),
        (description(TWO).replace('"2.0"', '"3.0"'), "SSP 3.0 is not supported"),
        (description([]), "has no components"),
        (description([component("a", source=None)]), "has no source"),
        (description([component("a", type="text/x-modelica")]), "text/x-modelica is not supported"),
        (description([component("a", implementation="ScheduledExecution")]), "ScheduledExecution is not supported"),
        (description([component("a", implementation="ModelExchange")]), "system.ssp/resources/gain.fmu"),
        (description([*TWO, tag("ssd:SignalDictionaryReference", name="bus")]), "SignalDictionaryReference is not supported"),
        (description([TWO[0], TWO[0]]), "the name 'a' is empty or taken"),
        (description(TWO, [connect("a:y", "b:u", startIndices="1")]), "startIndices is not supported"),
        (description(TWO, [connect("a:y", "b:u", tag("ssc:CubicTransformation"))]), "CubicTransformation is not supported"),
        (description(TWO, [connect("a:y", "b:u", linear("1,5"))]), "factor cannot be '1,5'"),
        (description(TWO, [connect("a:y", "b:u", tag("ssc:LinearTransformation", Factor=2))]), "no attribute 'Factor'; did you mean 'factor'?"),
        (description([component("a", bindings=[bind({"gain": "<ssv:Real value='1' units='K'/>"})])]), "Real has no attribute 'units'"),
        (description([component("a", bindings=[bind({"gain": 1}).replace("Parameter ", "Param ").replace(":Parameter>", ":Param>")])]), "Param is not supported in Parameters"),
        (description(TWO, [connect("a:y", "b:y")]), "both give a value"),
        (description(TWO, [connect("a:y", "b:u"), connect("b:y", "b:u")]), "b.u gets its value from a.y already"),
        (description(TWO, [connect("a:y", "b:gain")]), "a.y can vary, but b.gain is fixed"),
        (description(TWO, [connect("a:y", "b:uu")]), "has no variable 'uu'; did you mean 'u'?"),
        (description(TWO, [connect("a:y", "c:u")]), "no element 'c'"),
        (description([component("a", bindings=[bind({"gain": 1, "x": 2}).replace('"x"', '"gain"')])]), "'gain' has another value at"),
        (description([component("a", bindings=[bind({"p": 1, "q": 2}, entry("p", "gain"), entry("q", "gain"))])]), "'gain' has another value at"),
        (description(TWO_SCALES, [connect("x", "a:u"), connect("x", "b:u")], [connector("x", "input")]), "x has no unit, and feeds a.u in K as well as b.u in degC"),
        (description([RING], [connect("s:y", "s:u")]), "fed only by a loop"),
        (description(UNITS, [connect("a:y", "b:u")]), "from a.y to b.u, K does not convert to m"),
        (description([component("a", "kelvin", connectors=[connector("y", "output", "degC")])]), "the FMU declares it in K"),
        (description([component("a", bindings=[bind({"gain": 1}, type="text/csv")])]), "the type text/csv is not supported"),
        (description([component("a", bindings=[bind({"gain": 1}, source="a.ssv")])]), "either a source or one ParameterSet"),
        (description([component("a", bindings=[bind({"gain": "<ssv:Binary value='00'/>"})])]), "Binary, which is not supported"),
        (description([component("a", bindings=[bind({"gain": "<ssv:Real value='1 2'/>"})])]), "has 1 element(s)"),
    ],
    ids=lambda one: "" if "<" in one else one,
)  # fmt: skip
def test_a_refusal_names_the_place_and_the_cause(text, said):
    pack("system.ssp", text, {"resources/kelvin.fmu": specimen("gain", units={"y": "K"})})
    message = refusal(plant="system.ssp", duration=1)
    assert said in message
    assert message.startswith("system.ssp/")


def test_the_limits_on_archives_apply():
    pack("system.ssp", description(TWO), {"../escaped": ""})
    assert "would land outside its folder" in refusal("system.ssp")
    Path("system.ssp").write_text("not a zip")
    assert "system.ssp: is not an SSP" in refusal("system.ssp")
