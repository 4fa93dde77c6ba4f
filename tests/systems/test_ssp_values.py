"""What an SSP system's connections and bindings do to numbers, as the standard says it."""

import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import refusal, run
from specimens import specimen
from ssp import (
    bind,
    component,
    connect,
    connector,
    description,
    entry,
    linear,
    pack,
    parameter_set,
    root,
    system,
    table,
    tag,
)

import cosim


def ran(*parts, files=None, keys=None, **more):
    plant = pack("system.ssp", description(*parts, **more), files)
    return run(plant=plant, duration=8, **keys or {})


def last(*parts, **more):
    return ran(*parts, **more).frame.iloc[-1].to_dict()


def source(value=2, name="a", fmu="gain"):
    return component(name, fmu, [bind({"offset": value})])


def with_units(**units):
    return {
        f"resources/{name}.fmu": specimen("gain", units=dict.fromkeys(["u", "y", "offset"], unit))
        for name, unit in units.items()
    }


HOT_AND_COLD = [source(300, fmu="kelvin"), component("b", "celsius")]


def test_one_fmu_twice_and_either_end_first():
    parts = [
        source(),
        component("b", bindings=[bind({"gain": 3})]),
        component("c", bindings=[bind({"gain": 5})]),
    ]
    values = last(parts, [connect("a:y", "b:u"), connect("c:u", "b:y")])
    assert [values[name] for name in ("a.y", "b.u", "b.y", "c.u", "c.y")] == [2, 2, 6, 6, 30]


@pytest.mark.parametrize(
    ("inner", "suppress", "expected"),
    [("", None, 26.85), ("", "true", 300), (linear(2, 1), "false", 2 * 26.85 + 1), (linear(2, 1), "1", 601), (linear(0, 7), None, 7)],
)  # fmt: skip
def test_units_are_converted_before_a_transformation(inner, suppress, expected):
    join = connect("a:y", "b:u", inner, suppressUnitConversion=suppress)
    values = last(HOT_AND_COLD, [join], files=with_units(kelvin="K", celsius="degC"))
    assert (values["b.u"], values["b.y"]) == pytest.approx((expected, expected))


def test_a_description_gives_units_that_fmus_lack():
    furlong = tag("ssc:Unit", tag("ssc:BaseUnit", m=1, factor=201.168), name="furlong")
    parts = [
        component(
            "a", bindings=[bind({"offset": 2})], connectors=[connector("y", "output", "furlong")]
        ),
        component("b", connectors=[connector("u", "input", "km")]),
    ]
    one = ran(parts, [connect("a:y", "b:u")], more=tag("ssd:Units", furlong))
    assert (one.trace["b.y"][-1], one.trace.units["a.y"]) == (pytest.approx(0.402336), "furlong")


def test_a_connector_without_a_unit_passes_one_on():
    inner = system(
        "in", [component("b", "celsius")], [connect("T", "b:u")], [connector("T", "input")]
    )
    one = ran(
        [HOT_AND_COLD[0], inner],
        [connect("a:y", "in:T")],
        files=with_units(kelvin="K", celsius="degC"),
    )
    assert (one.trace.units["in.T"], one.trace["in.b.y"][-1]) == ("K", pytest.approx(26.85))


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(st.sampled_from([-2, 0, 0.5, 1]), st.sampled_from([-3, 0, 1.5])),
        min_size=1,
        max_size=4,
    )
)
def test_transformations_compose_through_nested_systems(ways):
    inner, name, expected = component("s"), "s.y", 2
    for way in ways[:0:-1]:
        inner = system("s", [inner], [connect("u", "s:u", linear(*way))], [connector("u", "input")])
        name = f"s.{name}"
    for factor, offset in ways:
        expected = factor * expected + offset
    values = last([source(), inner], [connect("a:y", "s:u", linear(*ways[0]))])
    assert (values[name], values[name[:-1] + "u"]) == pytest.approx((expected, expected))


def test_tables_map_some_values_and_keep_the_others():
    items = dict(cosim.fmi.describe(specimen("types")).variables["gear_in"].items)
    first, second, *_ = items
    values = {
        "integer_in": tag("ssv:Integer", value=4),
        "boolean_in": tag("ssv:Boolean", value="true"),
        "gear_in": tag("ssv:Enumeration", value=first),
    }
    joins = [
        connect("a:integer_out", "b:integer_in", table("Integer", {3: 30, 4: 123456789})),
        connect("a:integer_out", "c:integer_in", table("Integer", {3: 30})),
        connect(
            "a:boolean_out", "b:boolean_in", table("Boolean", {"true": "false", "false": "true"})
        ),
        connect("a:gear_out", "b:gear_in", table("Enumeration", {first: second})),
    ]
    found = last(
        [component("a", "types", [bind(values)]), component("b", "types"), component("c", "types")],
        joins,
    )
    assert [
        found[x] for x in ("b.integer_out", "c.integer_out", "b.boolean_out", "b.gear_out")
    ] == [123456789, 4, 0, items[second]]


def test_arrays_are_bound_and_connected_whole():
    matrix = (
        tag("ssv:Float64", value="1 2 3 4 5 6")
        + tag("ssc:Dimension", size=2)
        + tag("ssc:Dimension", size=3)
    )
    ends = [
        connector("u", "input", more=tag("ssc:Dimension", size=3)),
        connector("y", "output", more=tag("ssc:Dimension", size=2)),
    ]
    found = last(
        [component("a", "arrays", [bind({"matrix": matrix})])],
        [connect("u", "a:u"), connect("a:y", "y")],
        ends,
        [bind({"u": tag("ssv:Float64", value="1 0 2")})],
    )
    assert (found["y[1]"], found["y[2]"]) == (7, 16)


def test_a_structural_parameter_sizes_what_is_connected():
    values = {"n": tag("ssv:UInt64", value=3), "weights": tag("ssv:Float64", value="1 2 3")}
    shape = (
        [component("a", "vector", [bind(values)]), component("b", "arrays")],
        [connect("a:y", "b:u")],
    )
    found = last(*shape, files={"resources/vector.fmu": specimen("vector", 3)})
    assert [found["a.y[3]"], found["b.y[1]"]] == pytest.approx([24, 48])
    assert "resizes arrays of a" in refusal(plant="system.ssp", duration=1, parameters={"a.n": 4})


def test_a_connector_may_be_an_alias():
    def aliased(xml):
        return re.sub(
            r'(<Float64 name="u"[^>]*?)/?>(</Float64>)?', r'\1><Alias name="other"/></Float64>', xml
        )

    files = {"resources/aliased.fmu": specimen("gain", version=3, edit=aliased)}
    b, c = (
        component(name, "aliased", [bind({"other": 5})], [connector("other", "input")])
        for name in "bc"
    )
    found = last([source(), b, c], [connect("a:y", "b:other")], files=files)
    assert (found["b.y"], found["c.y"]) == (2, 5)


def test_a_string_passes_through_a_system():
    files = {f"resources/{model}.fmu": specimen(model) for model in ("namer", "speller")}
    inner = system(
        "s",
        [component("b", "speller")],
        [connect("t", "b:text")],
        [tag("ssd:Connector", name="t", kind="input")],
    )
    one = ran(
        [
            component("a", "namer"),
            inner,
            component("c", "speller", [bind({"text": tag("ssv:String", value="a b")})]),
        ],
        [connect("a:text", "s:t")],
        files=files,
    )
    alone = run(plant={"a": specimen("namer"), "b": specimen("speller")}, duration=8)
    assert (one.trace["s.b.length"][-1], one.trace["c.length"][-1]) == (
        alone.trace["length"][-1],
        3,
    )


def test_later_and_higher_bindings_win():
    own = [bind({"offset": 1, "gain": 1, "u": 1}), bind({"gain": 10, "offset": 2})]
    inner = system("s", [component("a", bindings=own)], bindings=[bind({"a.offset": 3, "a.u": 5})])
    assert last([inner], bindings=[bind({"offset": 4}, prefix="s.a.")])["s.a.y"] == 10 * 5 + 4


def test_a_mapping_applies_only_what_it_names():
    entries = (
        entry("p.T", "a.offset", linear(2, 1)),
        entry("p.T", "b.offset", suppressUnitConversion="true"),
        entry("", "a.gain"),
        entry("p.lost", "b.gain"),
    )
    mapped = bind({"T": (20, "degC"), "a.u": 9}, *entries, prefix="p.")
    one = ran(
        [component("a", "kelvin"), component("b", "kelvin")],
        bindings=[mapped],
        files=with_units(kelvin="K"),
    )
    assert (one.trace["a.y"][-1], one.trace["b.y"][-1]) == pytest.approx((2 * 293.15 + 1, 20))
    assert "the system maps values to b.gain, but its parameter set lacks them" in one.notes
    assert "values for p.a.u are ignored, since its mapping leaves them out" in str(one.notes)


def test_values_and_mappings_come_from_files():
    mapping = tag("ssd:ParameterMapping", source="resources/../names.ssm")
    from_fmu = tag("ssd:ParameterBinding", source="resources/own.ssv", sourceBase="component")
    files = {
        "resources/my values.ssv": parameter_set({"k": 4}),
        "names.ssm": root("ssm:ParameterMapping", entry("k", "a.offset")),
        "resources/with set.fmu": specimen(
            "gain", files={"resources/own.ssv": parameter_set({"u": 3})}
        ),
    }
    bindings = [tag("ssd:ParameterBinding", mapping, source="resources/my%20values.ssv")]
    assert (
        last([component("a", "with%20set", [from_fmu])], bindings=bindings, files=files)["a.y"] == 7
    )


def test_a_value_for_no_variable_is_noted():
    notes = ran([component("a", bindings=[bind({"gian": 2, "y": 1})])]).notes
    assert "the system's values for a.gian are ignored, since it has no such variables" in notes


def test_a_parameter_of_the_system_reaches_all_that_it_feeds():
    parts = [component("a", "kelvin", [bind({"offset": 1})]), component("b")]
    shape = (
        parts,
        [connect("T", "a:offset"), connect("T", "b:offset", linear(2))],
        [connector("T", "parameter", "degC")],
    )
    files = with_units(kelvin="K")
    assert last(*shape, files=files)["a.y"] == 1
    found = last(*shape, [bind({"T": 10})], files=files)
    assert (found["a.y"], found["b.y"]) == pytest.approx((283.15, 20))
    swept = {"plant": "system.ssp", "duration": 1, "sweep": {"parameters.T": [0, 5, "300 K"]}}
    assert [
        one.trace["b.y"][-1] for one in cosim.run(swept, in_process=True).runs
    ] == pytest.approx([0, 10, 53.7])
    assert (
        run(plant={"use": "system.ssp", "parameters": {"T": 4}}, duration=1).trace["b.y"][-1] == 8
    )


def test_a_component_may_be_another_system():
    ends = [connector("y", "output")]
    inner = description([source(1)], [connect("a:y", "y")], ends)
    files = {
        "inner.ssp": Path(
            pack("inner.ssp", inner, {"Other.ssd": inner.replace('value="1"', 'value="2"')})
        ),
        "inner.ssd": inner,
        "resources/gain.fmu": specimen("gain"),
    }
    parts = [
        component("p", source="inner.ssp#Other.ssd", type="application/x-ssp-package"),
        component(
            "q",
            bindings=[bind({"a.offset": 3})],
            source="inner.ssd",
            type="application/x-ssp-definition",
        ),
        system("r", [source(4)], [connect("a:y", "y")], ends, id="r"),
        component("s", source="#r", type="application/x-ssp-definition"),
    ]
    found = last(parts, files=files)
    assert [found[f"{name}.y"] for name in "pqrs"] == [2, 3, 4, 4]


def test_a_variant_and_a_loose_description():
    pack("system.ssp", description([source(1)]), {"Winter.ssd": description([source(2)])})
    zipfile.ZipFile("system.ssp").extractall("loose")
    plants = "system.ssp", "system.ssp#Winter.ssd", "loose/Winter.ssd"
    assert [run(plant=one, duration=1).trace["a.y"][-1] for one in plants] == [1, 2, 2]
    assert cosim.load("system.ssp#Winter.ssd", in_process=True).name == "system-Winter"
    assert "did you mean 'Winter.ssd'?" in refusal(plant="system.ssp#Wintr.ssd", duration=1)


def test_the_implementation_and_the_start_time_hold():
    parts = [
        component("a", "both", implementation="ModelExchange"),
        component("b", "both", implementation="CoSimulation"),
    ]
    pack(
        "system.ssp",
        description(parts, more=tag("ssd:DefaultExperiment", startTime=10.1, stopTime=10.3)),
        {"resources/both.fmu": specimen("lag", kind="both")},
    )
    [job] = cosim.load("system.ssp", in_process=True).jobs
    assert [(one.fmu.kind, one.fmu.start_time) for one in job.plants] == [
        ("model_exchange", 10.1),
        ("co_simulation", 10.1),
    ]
    assert float(job.duration) == 0.2


@pytest.mark.parametrize(
    ("experiment", "start", "is_noted"),
    [({}, 1000, False), ({"stopTime": 4}, 0, True), ({"startTime": 5}, 5, False)],
)
def test_a_system_without_times_starts_when_its_fmus_do(experiment, start, is_noted):
    stated = '<DefaultExperiment startTime="1000"/><ModelVariables'
    late = specimen("lag", edit=lambda xml: xml.replace("<ModelVariables", stated))
    text = description(
        [component("a", "late"), component("b")], more=tag("ssd:DefaultExperiment", **experiment)
    )
    [job] = cosim.load(pack("system.ssp", text, {"resources/late.fmu": late}), in_process=True).jobs
    assert [one.fmu.start_time for one in job.plants] == [start, start]
    assert ("unlike the default experiments of a" in str(job.notes)) == is_noted


def test_an_item_that_is_not_mapped_keeps_its_name():
    items = dict(cosim.fmi.describe(specimen("types")).variables["gear_in"].items)
    first, second, third, *_ = items

    def connected(names):
        def edit(xml):
            return re.sub(r'(?<=<Item name=")[^"]*', lambda x: names.get(x[0], x[0]), xml)

        a = component("a", "types", [bind({"gear_in": tag("ssv:Enumeration", value=second)})])
        join = connect("a:gear_out", "b:gear_in", table("Enumeration", {first: first}))
        files = {"resources/other.fmu": specimen("types", edit=edit)}
        return pack("system.ssp", description([a, component("b", "other")], [join]), files)

    swapped = connected({second: third, third: second})
    assert run(plant=swapped, duration=2).trace["b.gear_out"][-1] == items[third]
    assert f"{second!r} is no number, nor an item" in refusal(
        plant=connected({second: "x"}), duration=2
    )


def test_an_open_input_of_the_system_overrides_no_binding():
    def shape(value):
        parts = [
            component("a", bindings=[bind({"u": 3})]),
            component("b", bindings=[bind({"u": value})]),
        ]
        return (
            parts,
            [connect("u", "a:u", linear(2, 1)), connect("u", "b:u")],
            [connector("u", "input")],
        )

    assert [last(*shape(1))[name] for name in ("a.y", "b.y")] == [3, 1]
    assert last(*shape(4), [bind({"u": 5})])["b.y"] == 5
    assert last(*shape(4), keys={"inputs": {"u": 6}})["b.y"] == 6
    assert "are bound to different values" in refusal(plant="system.ssp", duration=1)


def test_an_attribute_that_the_standard_lacks_is_noted():
    notes = ran([component("a", delay=1)]).notes
    assert "SSP has no attributes delay (system.ssp/SystemStructure.ssd:4)" in str(notes)


def outside(unit, inner_unit=None):
    """A component that is another file, whose `y` is 3."""
    connectors = [connector("y", "output", inner_unit)]
    inner = description([source(3)], [connect("a:y", "y")], connectors)
    part = component("sub", source="sub.ssd", connectors=[connector("y", "output", unit)])
    text = description([part, component("b", "kelvin")], [connect("sub:y", "b:u")])
    return pack("system.ssp", text, {"sub.ssd": inner, **with_units(kelvin="K")})


def test_the_connectors_of_a_component_that_is_a_system_have_their_units():
    assert run(plant=outside("degC"), duration=1).trace["b.u"][-1] == pytest.approx(276.15)
    assert "is in degC, but in K at" in refusal(plant=outside("degC", "K"), duration=1)


@pytest.mark.parametrize("values", [{"g": 1, "n.g": 4}, {"n.g": 4, "g": 1}])
def test_a_parameter_wins_over_one_that_feeds_it_in_any_order(values):
    parameter = [connector("g", "parameter")]
    inner = system("n", [component("a")], [connect("g", "a:offset")], parameter)
    assert (
        last([inner], [connect("g", "n:g")], parameter, keys={"parameters": values})["n.a.y"] == 4
    )


def test_a_cold_value_with_its_unit_is_no_slip():
    warm = specimen("gain", units=dict.fromkeys(["u", "offset"], "K"), edit=starting_warm)
    files = {"resources/warm.fmu": warm}
    cold = component("a", "warm", [bind({"offset": (77, "K"), "u": (-196, "degC")})])
    assert last([cold], files=files)["a.u"] == pytest.approx(77.15)
    pack("bare.ssp", description([component("a", "warm", [bind({"offset": 77})])]), files)
    assert "not plausible" in refusal(plant="bare.ssp", duration=1)


def starting_warm(xml):
    return re.sub(r'(?<=<Real )(?=[^>]*unit="K")([^>]*)start="[^"]*"', r'\1start="293"', xml)


def test_a_revision_with_other_units_gives_a_systems_numbers_no_new_meaning():
    packed = pack("system.ssp", description([source(300, fmu="old")]), with_units(old="K"))
    (new,) = with_units(new="degC").values()
    with pytest.raises(cosim.InputError, match="in degC with the new plant, not in K"):
        cosim.load({"plant": packed, "duration": 1}, plant=new)


def test_a_nested_files_input_keeps_the_unit_of_what_it_feeds():
    parts = [component("a", "kelvin")], [connect("x", "a:u")], [connector("x", "input")]
    files = {"sub.ssd": description(*parts, bindings=[bind({"x": 280})]), **with_units(kelvin="K")}

    def labelled(unit):
        part = component("sub", source="sub.ssd", connectors=[connector("x", "input", unit)])
        return pack(f"{unit}.ssp", description([part]), files)

    assert run(plant=labelled("K"), duration=1).trace["sub.a.u"][-1] == 280
    assert "in its own file it takes K" in refusal(plant=labelled("degC"), duration=1)


def test_a_schedule_keeps_the_name_of_the_only_component():
    keys = {"parameters": {"a.u": {0: 1, 2: 5}}}
    assert last([component("a")], keys=keys)["a.u"] == 5


def test_a_connector_that_feeds_a_difference_takes_no_offset():
    def relative(xml):
        return re.sub(r'(name="offset".*?<Real )', r'\1relativeQuantity="true" ', xml, flags=re.S)

    fmu = Path(specimen("gain", units={"offset": "K"}, edit=relative))
    for value, unit in ("degC", "K"), ("K", "degC"):
        parts = [component("a", "own")], [connect("rise", "a:offset")]
        own = {"connectors": [connector("rise", "parameter", unit)]}
        bindings = [bind({"rise": (2, value)})]
        assert last(*parts, **own, bindings=bindings, files={"resources/own.fmu": fmu})["a.y"] == 2


def test_a_value_whose_unit_cannot_count_has_a_note():
    notes = ran([component("a", bindings=[bind({"offset": (3, "kW")})])]).notes
    assert any("values for a.offset are not converted from their units" in one for one in notes)


@pytest.mark.parametrize("name", ["a.offset", "rise"])
def test_a_value_in_degrees_is_refused_for_what_seems_to_be_a_difference(name):
    fmu = specimen("gain", units={"offset": "K"}, starts={"offset": 0.5})
    files = {"resources/own.fmu": Path(fmu)}

    def given(unit):
        is_own = name == "rise"
        parts = [component("a", "own")], [connect("rise", "a:offset")] * is_own
        own = {"connectors": [connector("rise", "parameter", unit)] * is_own}
        return last(*parts, **own, bindings=[bind({name: (2, unit)})], files=files)["a.y"]

    assert given("K") == 2
    with pytest.raises(cosim.InputError, match="seems to be a difference"):
        given("degC")
