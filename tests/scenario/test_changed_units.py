"""Another plant in other units gives no bare number a new meaning."""

from pathlib import Path

import pytest
from specimens import specimen
from ssp import bind, component, connect, connector, description, pack

import cosim

OLD, NEW = (specimen("gain", units=dict.fromkeys(["u", "y", "offset"], x)) for x in ("K", "degC"))
SCENARIO = {
    "plant": {"use": OLD, "parameters": {"offset": "300 K"}},
    "duration": 1,
    "inputs": {"u": {0: "0 degC", 1: "1 degC"}},
    "metrics": {"top": {"max": "y", "from": 0}},
    "requirements": {"cool": {"never": "y > 2 * 450 K"}},
    "expect": {"*": {"top": {"max": "900 K"}}},
}
SOURCE = {"use": specimen("lag"), "parameters": {"u": 280}, "rename": {"y": "u"}}
SIDES = ("inputs", "u"), ("outputs", "y")
CHANGED = "in degC with the new plant, not in K, which changes the meaning"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Unitless(cosim.Controller):
    reads, writes, period = {}, {"u": None}, 1

    def step(self, time):
        return (280.0,)


def highest(frame):
    return frame["y"].max()


def mapped(**keys):
    return {"fmu": OLD, "inputs": {"u": "u"}, "outputs": {"y": "y"}} | keys


def test_with_units_on_all_numbers_the_swap_keeps_the_entry():
    (run,) = cosim.run(SCENARIO, plant=NEW, in_process=True).runs
    assert run.trace["y"][0] == pytest.approx(300 - 273.15)


@pytest.mark.parametrize(
    "keys",
    [
        {"parameters": {"offset": 300}},
        {"plant": {"use": OLD, "parameters": {"offset": 300}}},
        {"inputs": {"u": {0: "0 degC", 1: 280}}},
        {"expect": {"*": {"top": {"max": 900}}}},
        {"triggers": [{"when": "time > 0.5 s", "set": {"u": 280}}]},
        {"signals": {"z": "y + 5"}},
        {
            "signals": {"z": "y"},
            "metrics": {"top": {"max": "z"}},
            "expect": {"*": {"top": {"max": 900}}},
        },
        {"metrics": {"top": {"mean_abs_error": "y", "setpoint": 300}}},
        {"requirements": {"cool": {"never": "y > limit"}}, "inputs": {"u": "0 degC", "limit": 900}},
        {"sweep": {"inputs.u": ["280 K", 290]}},
        {"sweep": {"parameters.offset": ["280 K", 290]}},
        {"inputs": {}, "signals": {"u": "280"}},
        {"inputs": {}, "controllers": [Unitless]},
        {"inputs": {"u": {"csv": "bare.csv"}}},
        {"inputs": {}, "plant": {"it": OLD, "source": SOURCE}},
        {"metrics": {"top": {"use": highest, "unit": "K"}}},
        {"plant": mapped(valid={"y": {"max": 900}})},
        {"plant": mapped(outputs={"y": {"variable": "y", "offset": -273.15, "unit": "degC"}})},
    ],
)
def test_a_bare_number_is_refused(keys):
    Path("bare.csv").write_text("time,u\n0,280\n1,281\n")
    cosim.load(SCENARIO | keys)
    with pytest.raises(cosim.InputError, match=CHANGED):
        cosim.load(SCENARIO | keys, plant=NEW)


def test_a_bare_number_for_another_signal_is_not():
    keys = {"inputs": {"u": {"csv": "in_K.csv"}, "other": 3}, "signals": {"twice": "2 * other"}}
    Path("in_K.csv").write_text("time,u [K]\n0,280\n1,281\n")
    (run,) = cosim.run(SCENARIO | keys, plant=NEW, in_process=True).runs
    assert run.trace["u"][0] == pytest.approx(280 - 273.15)


def test_every_way_to_swap_is_checked():
    bare = SCENARIO | {"plant": OLD, "inputs": {"u": 280}}
    unnamed = {key: value for key, value in bare.items() if key != "plant"}
    for swap in (
        lambda: cosim.load(bare).bind({"plant": NEW}),
        lambda: cosim.load(bare | {"sweep": {"plant": [OLD, NEW]}}),
        lambda: cosim.load(unnamed | {"sweep": {"plant": [OLD, NEW]}}),
    ):
        with pytest.raises(cosim.InputError, match=CHANGED):
            swap()
    cosim.load(bare | {"plant": NEW})


def system_of(name, fmu):
    first = component("a", "own", [bind({"offset": (300, "K")})])
    text = description([first, component("b", "own")], [connect("a:y", "b:u")])
    return pack(name, text, {"resources/own.fmu": Path(fmu)})


def test_another_system_is_checked_too():
    scenario = {"plant": system_of("old.ssp", OLD), "duration": 1, "metrics": {"m": {"max": "b.y"}}}
    cosim.load(scenario, plant=system_of("new.ssp", NEW))
    for keys in {"expect": {"*": {"m": {"max": 900}}}}, {"parameters": {"a.offset": 300}}:
        with pytest.raises(cosim.InputError, match=CHANGED):
            cosim.load(scenario | keys, plant="new.ssp")


def test_a_port_that_loses_its_unit_takes_no_other():
    scenario = {"plant": OLD, "duration": 1, "inputs": {"u": "20 degC"}}
    with pytest.raises(cosim.InputError, match="u was in K, and has no unit in the new plant"):
        cosim.load(scenario, plant=specimen("gain"))


def test_a_note_names_the_values_that_go_with_the_old_plant():
    plant = {"use": specimen("gain"), "parameters": {"offset": 3}}
    scenario = {"plant": plant, "duration": 1, "inputs": {"u": 1}}
    (run,) = cosim.run(scenario, plant=specimen("lag"), in_process=True).runs
    assert "the values for offset went with the old plant" in run.notes


def test_so_does_one_for_another_plant_file_of_the_same_fmu():
    Path("plain.yaml").write_text(f"fmu: {Path(specimen('gain')).as_posix()}")
    Path("tuned.yaml").write_text(f"{Path('plain.yaml').read_text()}\nparameters: {{offset: 3}}")
    scenario = {"plant": "tuned.yaml", "duration": 1, "inputs": {"u": 1}}
    (run,) = cosim.run(scenario, plant="plain.yaml", in_process=True).runs
    assert "the values for offset went with the old plant" in run.notes


def test_a_unit_that_only_a_plant_file_changes_counts():
    for unit in "K", "degC":
        ports = "".join(f"{x}: {{{y}: {{variable: {y}, unit: {unit}}}}}\n" for x, y in SIDES)
        Path(f"{unit}.yaml").write_text(f"fmu: {Path(specimen('gain')).as_posix()}\n{ports}")
    scenario = SCENARIO | {"plant": "K.yaml"}
    cosim.load(scenario, plant="degC.yaml")
    with pytest.raises(cosim.InputError, match=CHANGED):
        cosim.load(scenario | {"expect": {"*": {"top": {"max": 900}}}}, plant="degC.yaml")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"inputs": {"u": 280}}, CHANGED),
        ({"expect": {"*": {"top": {"max": 900}}}}, CHANGED),
        ({"parameters": {"base": 300}}, "this bare number makes offset 573.15 in the new FMU"),
    ],
)
def test_so_does_one_that_only_a_systems_connector_changes(keys, cause):
    fmu = Path(OLD)
    links = [connect("u", "a:u"), connect("a:y", "y"), connect("base", "a:offset")]
    for unit in "K", "degC":
        kinds = {"u": "input", "y": "output", "base": "parameter"}
        own = [connector(name, kind, unit) for name, kind in kinds.items()]
        text = description([component("a", "own")], links, connectors=own)
        pack(f"{unit}.ssp", text, {"resources/own.fmu": fmu})
    scenario = SCENARIO | {"plant": "K.ssp", "parameters": {"base": "300 K"}}
    cosim.load(scenario, plant="degC.ssp")
    with pytest.raises(cosim.InputError, match=cause):
        cosim.load(scenario | keys, plant="degC.ssp")
