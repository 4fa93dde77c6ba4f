"""`extends`, `--set`, `--plant`, `--controller`, and files as people save them."""

import json

import jsonschema
import numpy as np
import pytest
from running import refusal, run
from shell import cosim_here
from specimens import specimen

import cosim
from cosim.scenario.reading import catalog, yaml

THERMOSTAT = """
from pathlib import Path
from cosim import Controller

class Thermostat(Controller):
    period = 10.0
    reads = {"supply_temperature": "degC", "supply_setpoint": "degC"}
    writes = {"compressor_speed": "rpm"}

    def __init__(self, high: float = 6000.0, table: Path | None = None) -> None:
        self.high = float(table.read_text()) if table else high

    def step(self, time, supply_temperature, supply_setpoint):
        return (self.high if supply_temperature < supply_setpoint else 2000.0,)
"""


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def first(scenario, **options):
    result = cosim.run(scenario, in_process=True, **options)
    assert not result.failed, result.failed[0].error
    return result.runs[0]


def test_extends_replaces_a_schedule_whole_and_keeps_the_other_inputs(tmp_path):
    child = (
        "extends: airflow_step\ncontrollers: rule\nwarm_up: 0\ninputs: {airflow: {0: 350, 9: 400}}"
    )
    trace = first(write(tmp_path / "child.yaml", child)).trace
    assert set(trace["airflow"]) == {350, 400}
    assert set(trace["ambient_temperature"]) == set(trace["inlet_temperature"]) == {-10}


def test_a_scenario_can_extend_the_shipped_one_of_its_own_name(tmp_path):
    path = write(tmp_path / "cold_start_-20.yaml", "extends: cold_start_-20\nduration: 5 s")
    assert len(first(path, controllers="rule").trace) == 6


def test_scenarios_that_extend_each_other_are_refused(tmp_path):
    write(tmp_path / "a.yaml", "extends: b")
    assert "b.yaml -> a.yaml -> b.yaml" in refusal(write(tmp_path / "b.yaml", "extends: a"))


def test_paths_are_relative_to_the_file_that_names_them(tmp_path):
    write(tmp_path / "base/thermostat.py", THERMOSTAT)
    write(tmp_path / "base/speed.txt", "2400")
    write(
        tmp_path / "base/base.yaml",
        "extends: cold_start_-20\nduration: 1 min\n"
        'controllers: [{use: "thermostat.py:Thermostat", name: mine, options: {table: speed.txt}}]',
    )
    child = write(tmp_path / "other/child.yaml", "extends: ../base/base.yaml")
    result = cosim.run(child)
    assert result["mine"].trace["compressor_speed"][-1] == 2400
    assert list(result.provenance["weights"]) == ["mine.table"]
    changed = {"controllers.mine.options.table": None, "controllers.mine.options.high": 2500}
    assert first(child, overrides=changed).trace["compressor_speed"][-1] == 2500


@pytest.mark.usefixtures("no_pictures")
def test_the_command_line_changes_any_key(tmp_path):
    write(tmp_path / "thermostat.py", THERMOSTAT)
    done = cosim_here(
        "run", "cold_start_-20", "--json", "--controller", "thermostat.py:Thermostat",
        "--controller", "rule", "--set", "duration=90s", "--set", "inputs.airflow={0: 300, 1 min: 400}",
        "--set", "controllers.Thermostat.options.high=2500", "--set", "parameters.displacement=8 cm³",
        "--set", "metrics.flow={final: airflow}", "--set", "expect.rule.energy.max=1 J", cwd=tmp_path,
    )  # fmt: skip
    assert done.returncode == 1, done.stderr
    assert "--set expect.rule.energy.max: rule: energy is" in done.stderr
    runs = {run["controller"]: run["metrics"] for run in json.loads(done.stdout)["runs"]}
    assert runs.keys() == {"rule", "Thermostat"}
    assert (runs["Thermostat"]["flow"], runs["Thermostat"]["compressor_travel"]) == (400, 0)
    assert (tmp_path / "results/cold_start_-20/Thermostat.csv").exists()


def test_a_parameter_arrives_in_the_fmus_unit():
    overrides = {"parameters.displacement": "8 cm3", "record": "displacement", "duration": 1}
    trace = first("cold_start_-20", controllers="rule", overrides=overrides).trace
    assert trace["displacement"][0] == pytest.approx(8e-6)


def supplier(tmp_path, text, **options):
    fmu = specimen("gain", names={"u": "expseu_.N", "y": "p2@hydraulic_4"}, **options)
    inputs = "inputs: {compressor_speed: {variable: expseu_.N, unit: rev/s}}"
    path = write(tmp_path / "supplier.yaml", f"fmu: {fmu}\ninterface: heat_pump\n{inputs}\n{text}")
    return {"plant": path, "duration": 1, "inputs": {"compressor_speed": "5400 rpm"}}


@pytest.mark.parametrize(
    ("mapping", "megapascal"),
    [
        ("unit: bar", 9),
        ("unit: bar, gauge: true", 9.101325),
        ("unit: barG", 9.101325),
        ("unit: kPa, scale: 50, offset: 500", 5),
    ],
)
def test_a_plant_file_converts_each_port(tmp_path, mapping, megapascal):
    text = f"outputs: {{discharge_pressure: {{variable: p2@hydraulic_4, {mapping}}}}}"
    assert run(**supplier(tmp_path, text)).trace["discharge_pressure"] == pytest.approx(megapascal)


def test_a_plant_file_can_do_arithmetic(tmp_path):
    text = (
        "outputs: {torque: {variable: p2@hydraulic_4, unit: N.m}}\n"
        "signals: {compressor_power: {formula: torque * compressor_speed * pi / 30000, unit: kW}}"
    )
    assert run(**supplier(tmp_path, text)).metrics["peak_power"] == pytest.approx(90 * 180 * np.pi)


@pytest.mark.parametrize(
    ("mapping", "options", "cause"),
    [
        ("p2@hydraulic_4", {}, "supplier.yaml:4: discharge_pressure is in MPa, but 'p2@hydraulic_4' has no unit"),
        ("{variable: p2@hydraulic_4, unit: K}", {}, "another dimension"),
        ("{variable: p2@hydraulic_4, unit: Pa}", {"units": {"y": "bar"}}, "declares 'p2@hydraulic_4' in bar"),
        ("{variable: p2@hydraulic_4, unit: bar}", {"tool": "Simcenter Amesim"}, "`gauge: true` or"),
        ("{variable: p2, unit: bar}", {}, "the FMU has no variable 'p2'"),
        ("{variable: p2@hydraulic_4, units: bar}", {}, "no key 'units'; did you mean 'unit'?"),
        ("{variable: expseu_.N, unit: bar}", {}, "has the causality input"),
    ],
)  # fmt: skip
def test_a_plant_file_never_guesses(tmp_path, mapping, options, cause):
    assert cause in refusal(
        supplier(tmp_path, f"outputs: {{discharge_pressure: {mapping}}}", **options)
    )


def test_an_input_of_the_fmu_is_mapped_or_held():
    plant = {"fmu": specimen("gain"), "outputs": {"y": "y"}}
    assert "the FMU's input 'u' is not mapped" in refusal(plant=plant, duration=1)
    assert list(run(plant=plant | {"parameters": {"u": 4}}, duration=1).trace["y"]) == [4, 4]


def test_a_parameter_that_the_fmu_ignores_fails_the_run():
    scenario = {"plant": specimen("forgetful"), "duration": 1, "inputs": {"u": 1}}
    result = cosim.run(scenario | {"parameters": {"gain": 3}}, in_process=True)
    assert "ignored the parameter gain" in result.runs[0].error


def test_plant_replaces_the_one_with_the_same_interface(tmp_path):
    mapping = "outputs: {discharge_pressure: {variable: p2@hydraulic_4, unit: bar}}"
    scenario = supplier(tmp_path, mapping)
    mine = scenario["plant"]
    other = {"use": specimen("lag"), "rename": {"u": "discharge_pressure"}}
    both = scenario | {"plant": {"other": other, "pump": "co2_heat_pump"}}
    trace = first(both, plant=mine).trace
    assert trace["y"][-1] == pytest.approx(9 * (1 - np.exp(-1)))
    with pytest.raises(cosim.InputError, match="picks no single plant"):
        cosim.load(both, plant=specimen("gain"))


def test_a_bare_fmu_with_the_interfaces_names_is_a_drop_in():
    options = {"controllers": "rule", "overrides": {"duration": 60}}
    fmu = catalog.shipped("plant")["co2_heat_pump"].with_suffix(".fmu")
    assert first("cold_start_-20", plant=fmu, **options).metrics["energy"] > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_any_editor_gives_the_same_result(tmp_path, encoding):
    text = "---\r\nextends: cold_start_-20\r\nduration: 30s\r\ninputs:\r\n\r\n"
    text += "\xa0\xa0ambient_temperature: –20 °C  # kalt\r\n\xa0\xa0airflow: 300,0 m³/h\r\n"
    (tmp_path / "typed.yaml").write_bytes(text.encode(encoding))
    clean = first("cold_start_-20", controllers="rule", overrides={"duration": 30})
    assert first(tmp_path / "typed.yaml", controllers="rule").metrics == clean.metrics


def test_a_folder_stands_for_its_scenarios_only(tmp_path):
    for name in ("a.yaml", "_base.yaml", "deep/b.yml", ".hidden/c.yaml"):
        write(tmp_path / name, "duration: 1")
    write(tmp_path / "rig.yaml", "fmu: rig.fmu")
    assert [file.name for file in catalog.scenario_files([tmp_path])] == ["a.yaml", "b.yml"]


@pytest.mark.parametrize("kind", ["scenario", "plant", "interface"])
def test_the_json_schema_takes_every_shipped_file_and_no_typo(kind, tmp_path):
    schema = json.loads(cosim_here("schema", kind, cwd=tmp_path).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for file in catalog.shipped(kind).values():
        validator.validate(yaml.read(file).data)
    assert not validator.is_valid({"descripton": "x"})
