"""Which of several values a parameter takes, and that none is lost in silence."""

import shutil
from pathlib import Path

import pytest
from running import refusal, run
from specimens import specimen
from ssp import bind, component, connect, connector, description, linear, pack

import cosim

PAIR = """\
plants:
  a: {use: gain.fmu, rename: {y: middle}, parameters: {offset: 2, gain: 7}}
  b: {use: lag.fmu, rename: {u: middle}}
parameters: {a.offset: 3}
"""


@pytest.fixture(autouse=True)
def files(in_its_own_folder):
    for model in ("gain", "lag"):
        shutil.copy(specimen(model), f"{model}.fmu")
    shutil.copy(specimen("gain", starts={"offset": 100}), "next.fmu")
    Path("pair.yaml").write_text(PAIR)
    joins = [connect("T", "a:offset"), connect("T", "b:offset", linear(2))]
    parts = [component("a", bindings=[bind({"offset": 1})]), component("b")]
    pack("system.ssp", description(parts, joins, [connector("T", "parameter")], [bind({"T": 9})]))
    Path("boxed.yaml").write_text("plants: {s: {use: system.ssp, parameters: {a.offset: 50}}}")


def runs(given, keys=None, **options):
    return cosim.run(
        {"plant": given, "duration": 1, **(keys or {})}, in_process=True, **options
    ).runs


def pair(**options):
    [one] = runs("pair", {"inputs": {"u": 1}}, **options)
    return one.trace["middle"][-1], one.notes


def test_a_systems_value_wins_over_its_parts_with_a_note():
    value, notes = pair()
    assert value == 7 + 3
    assert "a.offset takes its value from pair.yaml:4, not from pair.yaml:2" in notes


def test_a_replaced_part_keeps_the_systems_values_and_notes_its_own():
    value, notes = pair(overrides={"plant.a": "next.fmu"})
    assert value == 1 + 3
    assert "a is replaced, so its gain from pair.yaml:2 is left out" in notes


def test_a_value_that_the_new_part_cannot_take_is_refused_until_it_is_removed():
    entry = {"use": "pair", "plants": {"a": "lag.fmu"}}
    assert "pair.yaml:4: the FMU has no variable 'offset'" in refusal(plant=entry, duration=1)
    [one] = runs(entry | {"parameters": {"a.offset": None}}, {"inputs": {"u": 0}})
    assert one.trace["middle"][-1] == 0


def test_plant_finds_a_bare_part_by_its_model():
    assert pair(plant="next.fmu")[0] == 7 + 3
    apart = {
        "a": {"use": "gain.fmu", "rename": {"y": "m"}},
        "b": {"use": "lag.fmu", "rename": {"u": "m"}},
    }
    assert runs(apart, {"inputs": {"u": 0}}, plant="next.fmu")[0].trace["m"][-1] == 100


@pytest.mark.parametrize(
    "path",
    [
        "parameters.T",
        "plant.parameters.T",
        "plant.parameters.a.offset",
        "plant.a.parameters.offset",
    ],
)
def test_a_sweep_and_set_win_over_all_in_the_scenario(path):
    entry = {"use": "system.ssp", "parameters": {"T": 4, "a.offset": 6}}
    keys = {"parameters": {"a.offset": 5}}
    found = [
        *runs(entry, keys | {"sweep": {path: [0, 50]}}),
        *runs(entry, keys, overrides={path: 8}),
    ]
    assert [one.trace["a.y"][-1] for one in found] == [0, 50, 8]
    assert all("not from scenario: parameters.a.offset" in str(one.notes) for one in found)


@pytest.mark.parametrize(
    ("plant", "parameters", "expected", "is_noted"),
    [
        ("system.ssp", {"a.offset": 5}, [5, 18], False),
        ("system.ssp", {"a.offset": 5, "T": 4}, [5, 8], True),
        ("boxed", {"s.T": 4}, [4, 8], False),
        ({"use": "boxed", "parameters": {"s.T": 4}}, {}, [4, 8], False),
        ({"use": "system.ssp", "parameters": {"T": 4}, "plants": {"a": {"parameters": {"offset": 5}}}}, {}, [5, 8], True),
    ],
)  # fmt: skip
def test_the_outer_value_wins_and_then_the_one_that_names_the_variable(
    plant, parameters, expected, is_noted
):
    [one] = runs(plant, {"parameters": parameters})
    assert [one.trace[name][-1] for name in ("a.y", "b.y")] == expected
    assert ("takes its value" in str(one.notes)) == is_noted


def test_a_parameter_has_the_unit_of_its_connector():
    pack(
        "watts.ssp",
        description([component("a", connectors=[connector("offset", "parameter", "W")])]),
    )
    found = runs("watts.ssp", {"sweep": {"parameters.a.offset": ["2 kW", "3 kW", 4]}})
    assert [one.trace["a.y"][-1] for one in found] == [2000, 3000, 4]
    entry = {"use": "watts.ssp", "parameters": {"a.offset": "1 kW"}}
    assert run(plant=entry, duration=1).trace["a.y"][-1] == 1000


@pytest.mark.parametrize("in_entry", [False, True])
def test_a_parameter_of_the_system_takes_a_schedule(in_entry):
    fmu = specimen("tuned", units={"rate": "K"}, starts={"rate": 293})
    joins = [connect("T", "a:rate"), connect("T", "b:rate", linear(2, 1))]
    text = description(
        [component(x, "tunable") for x in "ab"], joins, [connector("T", "parameter", "degC")]
    )
    pack("tunable.ssp", text, {"resources/tunable.fmu": fmu})
    values = {"parameters": {"T": {"0 s": 10, "2 s": "300 K"}}}
    keys = (
        {"plant": {"use": "tunable.ssp", **values}}
        if in_entry
        else {"plant": "tunable.ssp", **values}
    )
    rows = run(**keys, duration=4).frame[["T", "a.y", "b.y"]]
    integral = 2 * 283.15 + 2 * 300
    assert rows.iloc[-1].tolist() == pytest.approx([26.85, integral, 2 * integral + 4])
    assert "not tunable" in refusal(plant="system.ssp", duration=4, **values)


def test_a_case_that_leaves_a_value_alone_does_not_count_as_setting_it():
    keys = {"parameters": {"a.offset": 5}, "sweep": {"cases": [{"parameters.a.offset": 7}, {}]}}
    found = runs("system.ssp", keys, overrides={"plant.parameters.T": 8})
    assert [one.trace["a.y"][-1] for one in found] == [7, 8]
