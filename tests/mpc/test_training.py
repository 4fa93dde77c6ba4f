"""`cosim train` for mpc, on a far smaller campaign than the real one, and the offline bound."""

import math

import pytest
from click.testing import CliRunner
from cosim_controllers.mpc import training
from cosim_controllers.mpc.model import read_model
from cosim_controllers.training.command import command
from cosim_controllers.weights_file import SHIPPED

import cosim
from scripts.mpc_study.bound import Search
from scripts.study.cases import Case, Condition

LARGE = "co2_heat_pump_large"


def test_training_on_a_swapped_plant_gives_a_controller_that_settles(monkeypatch, tmp_path):
    sizes = {"EXPLORING": 20, "REHEARSING": (2,), "TESTING": 1, "UPDATES": 200, "LAST_UPDATES": 600}
    for name, size in sizes.items():
        monkeypatch.setattr(training, name, size)
    arguments = ["--plant", LARGE, "--controller", "mpc", "--jobs", "1", "--out", str(tmp_path)]
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert "supply_temperature" in result.stdout
    blower = read_model(tmp_path / "mpc.safetensors")[0].blower
    assert blower.persistence == pytest.approx(math.exp(-10 / 40), abs=0.01)

    controller = {"use": "mpc", "options": {"weights": str(tmp_path / "mpc.safetensors")}}
    (run,) = cosim.run("setpoint_step", plant=LARGE, controllers=controller, in_process=True).runs
    assert not run.notes
    assert run.metrics["settling_time"] < 120


def test_the_search_gets_well_past_pi_from_the_rules_alone():
    condition = Condition(-5, 300, 35)
    scenario = {"extends": "cold_start_-20", "inputs": vars(condition), "duration": 600}
    rule, pi = (
        run.metrics["settling_time"]
        for run in cosim.run(scenario, controllers=["rule", "pi"], in_process=True).runs
    )
    model, _ = read_model(SHIPPED / "mpc.safetensors")
    search = Search("co2_heat_pump", Case("cold start", condition, condition), 0, model)
    bound = search.run(["rule"], rule, steps=(30, 0))
    # The speed's rate limit alone keeps a cold start above a minute.
    assert 60 < bound < 0.8 * pi < rule


def test_the_search_cannot_answer_an_airflow_step_before_it_shows():
    case = Case("airflow step", Condition(-10, 300, 40), Condition(-10, 550, 40))
    model, _ = read_model(SHIPPED / "mpc.safetensors")
    bound = Search("co2_heat_pump", case, 400, model).run(["mpc"], 130, steps=(6, 0))
    # With the larger first update at the step itself, the air need not leave the band at all.
    assert 80 < bound < 130
