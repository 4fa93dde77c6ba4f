"""A plant file that holds several plants."""

import shutil

import numpy as np
import pytest
from running import refusal, run
from specimens import specimen

import cosim

CAR = "plants: {heat_pump: co2_heat_pump, cabin: cabin}\n"
CHAIN = """\
plants:
  first: {use: gain.fmu, rename: {y: middle}, parameters: {gain: 2}}
  second: {use: gain.fmu, rename: {u: middle}}
parameters: {second.gain: 3}
signals: {total: middle + y}
"""
SHORT = {"duration": "20 s", "expect": None}


@pytest.fixture(autouse=True)
def folder(tmp_path, in_its_own_folder):
    shutil.copy(specimen("gain"), "gain.fmu")
    (tmp_path / "vehicle.yaml").write_text(CAR)
    (tmp_path / "chain.yaml").write_text(CHAIN)
    return tmp_path


def chain(plant="chain", **more):
    return {"plant": plant, "duration": 6, "inputs": {"u": 1}, **more}


def finals(scenario, signal="y", **options):
    runs = cosim.run(scenario, in_process=True, **options).runs
    return [one.trace[signal][-1] for one in runs]


def loaded(**options):
    return cosim.load("cabin_cold_start_-20", controllers="rule", in_process=True, **options)


def fmus(scenario):
    return {one.name: one.fmu.file.path.stem for one in scenario.jobs[0].plants}


def test_one_word_runs_as_its_plants_do():
    apart, together = (
        cosim.run(loaded(plant=plant, overrides=SHORT), in_process=True).runs[0]
        for plant in (None, "vehicle")
    )
    assert together.frame.equals(apart.frame)
    np.testing.assert_equal(dict(together.metrics), dict(apart.metrics))


def test_plant_swaps_one_part():
    assert fmus(loaded(plant=["vehicle", "co2_heat_pump_large"])) == {
        "heat_pump": "co2_heat_pump_large",
        "cabin": "cabin",
    }
    assert fmus(loaded(plant="vehicle", overrides={"plant.cabin": "cabin_learned"})) == {
        "heat_pump": "co2_heat_pump",
        "cabin": "cabin_learned",
    }


def test_a_system_may_be_the_one_part(folder):
    (folder / "boxed.yaml").write_text("plants: {core: co2_heat_pump_large}")
    assert fmus(loaded(plant=["vehicle", "boxed"])) == {
        "heat_pump.core": "co2_heat_pump_large",
        "cabin": "cabin",
    }


def test_one_part_never_replaces_a_system_that_does_not_load(folder):
    (folder / "broken.yaml").write_text("plants: {first: gain.fmu, second: lost.fmu}")
    with pytest.raises(cosim.InputError, match=r"no file 'lost\.fmu'"):
        cosim.load(chain("broken"), plant="gain.fmu", in_process=True)


def test_a_swapped_part_stays_connected(folder):
    (folder / "double.yaml").write_text("fmu: gain.fmu\nparameters: {gain: 5}")
    assert finals(chain(), overrides={"plant.first": "double"}) == [15]


def test_null_removes_a_part():
    job = cosim.load(
        chain(), overrides={"plant.second": None, "inputs.y": 0}, in_process=True
    ).jobs[0]
    assert [one.name for one in job.plants] == ["first"]


def test_a_mistyped_key_is_no_part():
    with pytest.raises(cosim.InputError, match="no key 'stepp'; did you mean 'step'"):
        cosim.load(chain(), overrides={"plant.stepp": 1}, in_process=True)


def test_its_parameters_and_formulas_apply():
    assert run(**chain()).frame.iloc[-1][["middle", "y", "total"]].tolist() == [2, 6, 8]


@pytest.mark.parametrize(
    "path",
    ["parameters.second.gain", "plant.second.parameters.gain", "plant.parameters.second.gain"],
)
def test_a_scenario_overrides_the_file(path):
    assert finals(chain(), overrides={path: 5}) == [10]
    assert finals(chain(sweep={path: [1, 4]})) == [2, 8]


def test_systems_nest_and_are_renamed(folder):
    (folder / "twice.yaml").write_text(
        "plants:\n  a: {use: chain, rename: {y: between, middle: m, total: t}}\n  b: {use: chain, rename: {u: between}}"
    )
    assert run(**chain("twice")).frame.iloc[-1][["t", "between", "y"]].tolist() == pytest.approx(
        [8, 6, 36], abs=0
    )
    assert finals(
        chain("twice"), overrides={"parameters.b.first.gain": 1, "plant.a.first.parameters.gain": 1}
    ) == [9]


def test_a_rename_reaches_what_a_part_says_of_another(folder):
    (folder / "pair.yaml").write_text(
        "plants:\n  a: {use: gain.fmu, rename: {y: m}}\n  b: {use: gain.fmu, rename: {u: m}, signals: {sum: u0 + y}}\n  c: {use: gain.fmu, rename: {u: u0, y: c}}"
    )
    second = {"use": "pair", "rename": {name: f"{name}2" for name in ("u0", "sum", "m", "y", "c")}}
    given = chain({"one": "pair", "two": second}, inputs={"u": 1, "u0": 10, "u02": 20})
    assert run(**given).frame.iloc[-1][["sum", "sum2"]].tolist() == [11, 21]


def test_bare_numbers_keep_the_interfaces_unit_under_a_systems_rename(folder):
    (folder / "slow.yaml").write_text(
        f"fmu: {specimen('lag', units={'u': 'rad/s'})}\ninterface: heat_pump\ninputs: {{compressor_speed: u}}\nactuators: {{compressor_speed: {{start: 3000}}}}"
    )
    (folder / "wrapped.yaml").write_text("plants: {only: slow}")
    one = run(
        plant={"use": "wrapped", "rename": {"compressor_speed": "n"}},
        duration=1,
        inputs={"supply_setpoint": 40},
    )
    assert one.trace["n"][0] == pytest.approx(100 * np.pi)


def test_a_key_of_the_system_holds_for_each_part():
    job = cosim.load(chain({"use": "chain", "step": 2}), in_process=True).jobs[0]
    assert [one.step for one in job.plants] == [2, 2]


def test_provenance_follows_the_file(folder):
    before = cosim.load(chain(), in_process=True).provenance
    (folder / "chain.yaml").write_text(CHAIN.replace("middle + y", "middle - y"))
    assert cosim.load(chain(), in_process=True).provenance["scenario"] != before["scenario"]
    assert list(before["fmus"]) == ["first", "second"]


def test_its_facts():
    facts = cosim.describe_plant("chain")
    assert (list(facts.inputs), facts.parameters["second.gain"]) == (["u"], 3)


@pytest.mark.parametrize(
    ("plant", "said"),
    [
        ({"use": "chain", "plants": {"frist": {"step": 1}}}, "the system has no plant 'frist'; did you mean 'first'?"),
        ({"use": "chain", "interface": "cabin"}, "`interface` belongs to one plant of the system"),
        ({"use": "chain", "rename": {"z": "a"}}, "no signal 'z'"),
        ({"use": "gain.fmu", "plants": {"a": {"step": 1}}}, "one FMU has no key or part 'a'"),
        ("endless", "endless.yaml:1: systems hold each other without end"),
    ],
)  # fmt: skip
def test_refusals(folder, plant, said):
    (folder / "endless.yaml").write_text("plants: {inner: endless.yaml}")
    assert said in refusal(chain(plant))
