"""Binding new values, or sweeping them, gives just what loading with them gives."""

import pickle
import shutil
from dataclasses import replace
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cosim
from cosim.scenario.reading import catalog


class Law(cosim.Controller):
    reads = {"supply_temperature": "K"}
    writes = {"compressor_speed": "rpm"}

    def __init__(self, gain: float = 1, period: float = 10, speed: "Speed" = 3000, table=None):
        if gain < 0:
            raise ValueError(f"a gain of {gain} is unstable")
        self.period, self.speed = period, speed if table is None else table.speed

    def step(self, time, supply_temperature):
        return (self.speed,)


Speed = Annotated[float, "rpm"]
SCENARIO = {
    "plant": "co2_heat_pump",
    "controllers": [Law, "open_loop"],
    "duration": 60,
    "inputs": {"ambient_temperature": -10, "supply_setpoint": 40, "airflow": {0: 300, 30: 400}},
    "triggers": [{"when": "time > 20 s", "set": {"supply_setpoint": 42}}],
    "expect": {"*": {"energy": {"max": 1000}}},
}
VALUES = {
    "seed": [0, 1, 2**31, -3, 2.5, True, None],
    "duration": [60, 90, 20, "1 kg"],
    "inputs.ambient_temperature": [-5, 0.5, 500, "260 K", "270 K", "-3 degC", "1 m", None],
    "inputs.inlet_temperature": [1, 2],  # which otherwise follows the ambient
    "inputs.supply_setpoint": [38, {0: 38, 10: 38}, {0: 38, 40: 39}, {0: 38, 70: 39}, {5: 1, 9: 2}],
    "inputs.airflow": [
        310,
        {0: 300, 10: {"ramp_to": 500, "over": 5}},
        {0: 1, 9: {"to": 2, "a": 3}},
    ],
    "inputs.airflow.30": [410, 420, 300],
    "inputs.airflw": [1, 2],
    "parameters.displacement": ["7 cm3", "8 cm3", 6e-6, 7, "7 kg"],
    "parameters.heat_pump.displacement": [5e-6, 9e-6],
    "parameters.start_temperature": ["0 degC", "5 degC"],  # otherwise a signal's first value
    "controllers.Law.options.gain": [1, 2.5, -1, "high"],
    "controllers.Law.options.period": [5, 10],
    "controllers.Law.options.speed": ["4000 rpm", "4500 rpm", "400 rad/s", "500 rad/s", 2000],
    "controllers.0.options": [{"gain": 3}, {"gain": 4}],
    "sensors.supply_temperature.noise": [0.1, "0.2 K", -1],
    "triggers.0.when": ["time > 10 s", "supply_temperature > 30 degC", "1 +"],
    "triggers.0.set.supply_setpoint": [41, 43],
    "plant.step": [1, 2],
}
PATHS = st.lists(st.sampled_from(sorted(VALUES)), min_size=1, max_size=3, unique=True)


def load(scenario=SCENARIO, **more):
    return cosim.load(scenario, in_process=True, **more)


def outcome(loading, *arguments, **keywords):
    """All that a run depends on, in its order, or else what is wrong."""
    try:
        loaded = loading(*arguments, **keywords)
    except cosim.InputError as error:
        return error.args
    return loaded.plan(), [list(job.units) for job in loaded.jobs], loaded.signals


@pytest.fixture(scope="module")
def loaded():
    return load()


@given(PATHS, st.data())
@settings(max_examples=15)
def test_binding_gives_what_loading_with_overrides_gives(loaded, paths, data):
    before = pickle.dumps(loaded.jobs)
    for _ in range(3):  # the first of a form is linked, and the others are copied from it
        values = {path: data.draw(st.sampled_from(VALUES[path])) for path in paths}
        assert outcome(loaded.bind, values) == outcome(load, overrides=values)
    assert pickle.dumps(loaded.jobs) == before


@pytest.mark.parametrize("path", VALUES)
def test_each_value_of_a_path_is_bound_as_it_is_loaded(loaded, path):
    for values in ({path: value} for value in VALUES[path]):
        assert outcome(loaded.bind, values) == outcome(load, overrides=values)


@given(PATHS)
@settings(max_examples=10)
def test_the_cases_of_a_sweep_are_what_each_gives_alone(paths):
    sweep = {path: VALUES[path][:2] for path in paths if path != "inputs.airflw"}
    if {"inputs.airflow", "inputs.airflow.30"} <= sweep.keys():
        del sweep["inputs.airflow"]
    swept = load(SCENARIO | {"sweep": sweep})
    for position, case in enumerate(swept.cases):
        alone = load(overrides=case).jobs
        assert swept.case(position).jobs == alone
        assert [replace(job, case={}) for job in swept.jobs[2 * position :][:2]] == [*alone]


def test_numbers_are_bound_without_linking_again(loaded):
    paths = "seed", "inputs.ambient_temperature", "controllers.Law.options.gain"
    first, second = (loaded.bind(dict.fromkeys(paths, number)).jobs[0] for number in (2, 3))
    assert first.plants is second.plants
    assert (second.seed, second.controls[0].law.options) == (3, {"gain": 3})


def test_binds_add_up_and_a_bound_path_is_no_longer_swept():
    swept = load(SCENARIO | {"sweep": {"seed": [1, 2], "inputs.supply_setpoint": [38, 39]}})
    bound = swept.bind({"seed": 5}).bind({"duration": 90})
    assert bound.cases == [{"inputs.supply_setpoint": 38}, {"inputs.supply_setpoint": 39}]
    assert {(job.seed, job.duration) for job in bound.jobs} == {(5, 90)}
    assert bound.provenance["seeds"] == [5] and len(swept.cases) == 4


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"controllers.Law.options.gain": [*range(20), -1]}, "a gain of -1 is unstable"),
        ({"inputs.ambient_temperature": [0, 1, 500]}, "500 degC is not plausible"),
        ({"seed": [1, 2, -3]}, "seed cannot be -3"),
        ({"seed": [1, 2, 2.5]}, "seed cannot be 2.5"),
    ],
)
def test_a_bad_value_late_in_a_sweep_is_found_before_anything_runs(sweep, message):
    assert message in "".join(outcome(load, SCENARIO | {"sweep": sweep}))


def test_the_size_of_an_input_in_kelvin_may_change_what_a_formula_means():
    scenario = SCENARIO | {"signals": {"sum": "supply_temperature + offset"}}
    base = load(scenario, overrides={"inputs.offset": "5 K"})
    for values in ({"inputs.offset": size} for size in ("6 K", "300 K", "7 K")):
        assert outcome(base.bind, values) == outcome(load, scenario, overrides=values)


class Table:
    speed = 2000


def test_what_the_caller_changes_later_is_seen_only_by_a_later_bind(loaded):
    def speed(bound):
        return (
            cosim.run(bound, controllers="Law", in_process=True)
            .runs[0]
            .trace["compressor_speed"][-1]
        )

    options, table = {"speed": 2500}, Table()
    first = loaded.bind({"controllers.Law.options": options})
    options["speed"] = 2600
    assert first.bind({"duration": 30}).jobs[0].controls[0].law.options == {"speed": 2500}
    assert speed(loaded.bind({"controllers.Law.options.table": table})) == 2000
    table.speed = 2200
    assert speed(loaded.bind({"controllers.Law.options.table": table})) == 2200


@pytest.fixture
def folder(tmp_path):
    """A scenario that extends another, with a plant file, an interface, an FMU and a table."""
    plant = catalog.shipped("plant")["co2_heat_pump"]
    for file in plant, plant.with_suffix(".fmu"), catalog.shipped("interface")["heat_pump"]:
        shutil.copy(file, tmp_path)
    (tmp_path / "air.csv").write_text("time,airflow\n0,300\n10,400\n90,400\n")
    (tmp_path / "base.yaml").write_text("plant: co2_heat_pump.yaml\nduration: 20 s\n")
    (tmp_path / "own.yaml").write_text(
        "extends: base.yaml\ninputs: {ambient_temperature: -5, airflow: {csv: air.csv}}\n"
    )
    return tmp_path


def test_a_loaded_scenario_needs_neither_its_yaml_files_nor_its_tables(folder):
    values = {"inputs.ambient_temperature": "270 K", "plant.step": 2, "record": ["displacement"]}
    loaded, expected = (
        load(folder / "own.yaml"),
        outcome(load, folder / "own.yaml", overrides=values),
    )
    for file in *folder.glob("*.yaml"), folder / "air.csv":
        file.unlink()
    assert outcome(pickle.loads(pickle.dumps(loaded)).bind, values) == expected
    [run] = cosim.run(loaded, overrides=values, controllers=Law, in_process=True).runs
    assert (run.status, run.trace["airflow"][-1]) == ("ok", 400)
    assert "air.csv: the file has gone since" in outcome(loaded.bind, {"duration": 30})[0]


def test_a_file_that_a_new_value_names_is_read_then(folder):
    loaded, table = load(folder / "own.yaml"), folder / "trial.csv"
    for airflow in 350, 450:
        table.write_text(f"time,airflow\n0,{airflow}\n90,{airflow}\n")
        bound = loaded.bind({"inputs.airflow": {"csv": table}})
        assert cosim.run(bound, in_process=True).runs[0].trace["airflow"][0] == airflow


def test_an_fmu_that_has_changed_since_loading_is_refused(folder):
    loaded = load(folder / "own.yaml")
    shutil.copy(catalog.shipped("plant")["cabin"].with_suffix(".fmu"), folder / "co2_heat_pump.fmu")
    for values in {}, {"seed": 1}, {"parameters.displacement": "7 cm3"}:
        with pytest.raises(cosim.InputError, match="has changed since the scenario was loaded"):
            cosim.run(loaded, overrides=values, in_process=True)


def test_a_step_after_the_end_of_the_run_gets_a_note(loaded):
    notes = [
        loaded.bind({"inputs.airflow": {0: 300, at: 400}}).jobs[0].notes for at in (50, 70, 40)
    ]
    late = "the run ends at 60 s, so the schedule of airflow has no effect from 70 s on"
    assert [late in one for one in notes] == [False, True, False]


def test_the_facts_of_a_plant_give_the_values_that_a_run_has():
    facts = cosim.describe_plant("co2_heat_pump")
    scenario = SCENARIO | {"controllers": [], "record": "displacement", "duration": 1}
    [run] = cosim.run(scenario, in_process=True).runs
    assert facts.parameters["displacement"] == run.trace["displacement"][0]
    assert "start_temperature" not in facts.parameters
    assert (facts.inputs | facts.outputs).items() <= run.trace.units.items()
