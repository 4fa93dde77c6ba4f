"""What the command line asks for is done or refused, and never passed over."""

import json
import shutil
import zipfile
from datetime import timedelta

import pytest
from running import controller, refusal
from shell import cosim as cli
from shell import cosim_here
from specimens import specimen

import cosim
from cosim.scenario.reading import catalog


def jobs(scenario=None, **arguments):
    base = {"plant": specimen("lag"), "duration": timedelta(seconds=2), "inputs": {"u": 1}}
    return cosim.load(base | (scenario or {}), in_process=True, **arguments).jobs


def test_two_chosen_controllers_of_one_name_are_refused():
    laws = [controller(lambda time: (1,)), controller(lambda time: (2,))]
    with pytest.raises(cosim.InputError, match="two controllers are called 'Law'"):
        jobs({"inputs": {}}, controllers=laws)


def test_a_chosen_controller_does_not_turn_into_the_open_loop():
    with pytest.raises(cosim.InputError, match="leaves out 'rule'"):
        cosim.load("cold_start_-20", controllers="rule", overrides={"controllers": ["fnn"]})


def test_set_fixes_a_path_of_listed_cases():
    cases = [{"inputs.u": 1, "seed": 1}, {"inputs.u": 2, "seed": 2}, {"inputs.u": 3, "seed": 2}]
    found = jobs({"sweep": {"cases": cases}}, overrides={"inputs.u": 7})
    assert [(job.seed, job.inputs[0].first) for job in found] == [(1, 7), (2, 7)]


def test_set_fixes_the_only_path_that_is_drawn():
    sweep = {"samples": 5, "inputs.u": {"min": 0, "max": 1}}
    assert len(jobs({"sweep": sweep}, overrides={"inputs.u": 7})) == 1


def test_set_adds_a_path_to_a_sweep():
    assert [job.inputs[0].first for job in jobs(overrides={"sweep.inputs.u": [3, 4]})] == [3, 4]


def test_plant_fixes_a_swept_plant_and_keeps_its_connections():
    scenario = {
        "plant": {"use": specimen("lag"), "rename": {"y": "level"}},
        "sweep": {"plant": [specimen("lag"), specimen("gain")]},
    }
    (job,) = jobs(scenario, plant=specimen("integrator"))
    assert job.plants[0].fmu.file.path == specimen("integrator")
    assert "level" in job.units


@pytest.mark.parametrize("scenario", ["cold_start_-20", "cabin_cold_start_-20"])
def test_a_new_export_of_the_same_model_keeps_the_plant_file(tmp_path, scenario):
    revision = tmp_path / "revision.fmu"
    shutil.copy(catalog.shipped("plant")["co2_heat_pump"].with_suffix(".fmu"), revision)
    (job,) = cosim.load(scenario, plant=revision, controllers="rule", in_process=True).jobs
    assert job.plants[0].fmu.file.path == revision
    assert [link.signal for link in job.plants[0].first_values.values()] == ["ambient_temperature"]


def test_null_removes_an_option():
    law = {"use": "pi", "options": {"gain": 80}}
    overrides = {"controllers.pi.options.gain": None}
    [job] = cosim.load("airflow_step", controllers=law, overrides=overrides, in_process=True).jobs
    assert "gain" not in job.controls[0].law.options


def test_extends_cannot_be_set():
    with pytest.raises(cosim.InputError, match="`extends` cannot be set"):
        jobs(overrides={"extends": "airflow_step"})


def test_an_fmu_in_place_of_a_scenario_points_to_the_plant_option():
    assert "no file 'Rig.fmu'" in refusal("Rig.fmu")


def test_a_bare_fmu_in_place_of_a_mapped_plant_points_to_inspect():
    with pytest.raises(cosim.InputError, match=r"cosim inspect lag\.fmu"):
        cosim.load("cold_start_-20", plant=specimen("lag"), controllers="rule", in_process=True)


def test_a_bare_displacement_is_not_taken_for_cubic_metres():
    said = refusal(extends="cold_start_-20", controllers="rule", parameters={"displacement": 8})
    assert "8 m3 is not plausible" in said


def test_a_parameter_is_held_to_the_fmus_range(tmp_path):
    ranged = tmp_path / "ranged.fmu"
    with zipfile.ZipFile(specimen("lag")) as old, zipfile.ZipFile(ranged, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "modelDescription.xml":
                content = content.replace(b"<Real ", b'<Real min="0" max="5" ')
            new.writestr(name, content)
    assert jobs({"plant": ranged, "parameters": {"gain": 5}})
    with pytest.raises(cosim.InputError, match="'gain' cannot be 6; the FMU allows 0 to 5"):
        jobs({"plant": ranged, "parameters": {"gain": 6}})


def write_scenario(path, description="plain"):
    keys = f"plant: '{specimen('lag')}'\nduration: 2\ninputs: {{u: 1}}\n"
    path.write_text(f"description: {description}\n{keys}", encoding="utf-8")


@pytest.mark.usefixtures("no_pictures")
def test_the_json_of_several_scenarios_is_one_list(tmp_path):
    for name in "abc":
        write_scenario(tmp_path / f"{name}.yaml")
    done = cosim_here("run", ".", "--json", "--jobs", 1, cwd=tmp_path)
    assert [one["scenario"] for one in json.loads(done.stdout)] == ["a", "b", "c"]


def test_a_narrow_encoding_of_stdout_costs_no_results(tmp_path, monkeypatch):
    write_scenario(tmp_path / "s.yaml", "CO₂")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = cli("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "results/s/metrics.json").exists()


def test_a_folder_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    write_scenario(tmp_path / "s.yaml")
    done = cosim_here("run", "s.yaml", "--out", "s.yaml/results", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "s.yaml: this is no folder that can be written to" in done.stderr
