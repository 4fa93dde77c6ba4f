"""The files in samples/ follow the docs of 0.1.0, or were written by it. Never update them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from shell import cosim_here
from specimens import specimen

import cosim
from cosim.check import check


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "samples", tmp_path, dirs_exist_ok=True)
    shutil.copy(specimen("lag"), tmp_path / "lag.fmu")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_scenario_with_its_plant_and_interface_gives_the_stored_results(project):
    result = cosim.run("heat_up.yaml", in_process=True)
    stored = json.loads((project / "metrics.json").read_bytes())
    for run, before in zip(result.runs, stored["runs"], strict=True):
        assert {name: run.metrics[name] for name in before["metrics"]} == pytest.approx(
            before["metrics"]
        )
    table = cosim.read_table("0-gentle.csv")
    for name in table.names:
        np.testing.assert_allclose(result.runs[0].trace[name], table.numbers(name), atol=1e-9)


@pytest.mark.parametrize(
    ("scenario", "change"),
    [
        ("heat_up.yaml", {"parameters.gain": 0.00204}),
        ("cold_start.yaml", {"parameters.displacement": "6.47 cm3"}),
    ],
)
def test_a_baseline_of_format_1_passes_the_same_and_fails_a_change(project, scenario, change):
    assert check(scenario, "baselines", in_process=True).failures == []
    assert not check(scenario, "baselines", in_process=True, overrides=change)


@pytest.mark.usefixtures("no_pictures")
def test_baselines_of_format_1_are_accounted_for_and_migrate(project):
    (project / "cold_start.yaml").unlink()
    arguments = "check", ".", "--baselines", "baselines", "--in-process"
    assert (
        "no scenario is called 'cold_start'"
        in cosim_here(*arguments, "--accept", cwd=project).stdout
    )
    (project / "baselines/cold_start.json").unlink()
    assert json.loads((project / "baselines/heat_up.json").read_bytes())["format"] == 2
    assert json.loads((project / "baselines/heat_up.json.1.bak").read_bytes())["format"] == 1
    assert check("heat_up.yaml", "baselines", in_process=True)


@pytest.mark.parametrize(("controller", "weights"), [("bfnn", "networks"), ("mpc", "mpc")])
def test_weights_of_format_1_still_control(project, controller, weights):
    entry = {"use": controller, "options": {"weights": f"{weights}.safetensors"}}
    (run,) = cosim.run("cold_start.yaml", controllers=entry, in_process=True).runs
    assert run.metrics["settling_time"] < 450
