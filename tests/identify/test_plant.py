"""The command, and what it writes: an FMU that matches the model, and a plant like any other."""

import json
import zipfile

import fmpy
import numpy as np
import pytest
from click.testing import CliRunner
from fmpy.validation import validate_fmu
from identify.rooms import OPTIONS, saved, schedule, trips
from shell import cosim as shell

import cosim
from cosim.cli.identify import command
from cosim.identify import identify, search

ARGUMENTS = [f"--{name}={value}" for name, value in OPTIONS.items()]
COUPLED = "cabin_cold_start_-20"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("identify")
    saved(trips(3, noise=0.1), folder / "log.csv", sep=";", decimal=",")
    done = shell("identify", "log.csv", *ARGUMENTS, "--out", "out", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "Free run, held out: RMSE" in done.stdout and "trip 2" in done.stdout
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return identify(folder / "log.csv", **OPTIONS)


def in_fmpy(fmu, start, inputs, step):
    """The states at every `step`, under inputs that change every 10 s."""
    names = ["time", "ambient", "supply", "flow"]
    rows = [(10.0 * (at + end), *row) for at, row in enumerate(inputs) for end in (0, 1)]
    table = fmpy.simulate_fmu(
        str(fmu),
        stop_time=10 * len(inputs),
        output_interval=step,
        input=np.array(rows, [(name, float) for name in names]),
        start_values={"air_start": start[0], "wall_start": start[1]},
    )
    return table["time"], np.column_stack([table["air"], table["wall"]])


def assert_matches(fmu, result, step=10):
    inputs = 1.3 * schedule(np.random.default_rng(5), 60)  # beyond the training range, too
    if step > 10:
        inputs[:] = inputs[0]
    times, states = in_fmpy(fmu, [3.0, -4.0], inputs, step)
    at_steps = abs(times / 10 - np.round(times / 10)) < 1e-9
    expected = result.simulate([3.0, -4.0], inputs)[np.round(times[at_steps] / 10).astype(int)]
    assert len(expected) > 10
    np.testing.assert_allclose(states[at_steps], expected, atol=1e-7)


@pytest.mark.parametrize("step", [10, 0.5, 10 / 3, 15, 30])
def test_the_fmu_matches_the_model_at_any_step(folder, result, step):
    assert_matches(folder / "out" / "plant.fmu", result, step)


def test_the_files_are_valid_and_the_same_from_python(folder, result, tmp_path):
    assert validate_fmu(str(folder / "out" / "plant.fmu")) == []
    result.write(tmp_path)
    for name in ("plant.fmu", "plant.yaml"):
        assert (tmp_path / name).read_bytes() == (folder / "out" / name).read_bytes()
    metrics = json.loads((folder / "out" / "metrics.json").read_text("utf-8"))
    assert metrics["free_run"] == result.metrics["free_run"]


def test_the_search_ranks_perceptrons_and_the_best_becomes_an_fmu(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "BRIEF_UPDATES", 30)
    monkeypatch.setattr(search, "FULL_UPDATES", 200)
    monkeypatch.setattr(search, "FINALISTS", 2)
    messages = []
    found = identify(
        folder / "log.csv", model="mlp", candidates=4, progress=messages.append, **OPTIONS
    )
    best, second = found.metrics["search"]
    assert best["hidden"] and best["mse"] <= second["mse"]
    assert found.metrics["one_step"]["nrmse"] < 0.05
    assert messages[3].startswith("Candidate 4 of 4")
    found.write(tmp_path)
    assert_matches(tmp_path / "plant.fmu", found)


def test_a_run_starts_from_ambient_and_says_when_it_leaves_the_data(folder):
    def run(supply):
        inputs = {"ambient": "278.15 K", "supply": supply, "flow": 200}
        scenario = {"plant": str(folder / "out" / "plant.yaml"), "duration": 60, "inputs": inputs}
        return cosim.run(scenario, in_process=True)["open_loop"]

    inside, outside = run(40), run({"0 s": 40, "30 s": 95})
    assert inside.frame["air"].iloc[0] == pytest.approx(5)
    assert inside.frame["air"].iloc[-1] > 15
    assert not inside.notes
    assert "supply from t = 30 s" in outside.notes[0]


def test_names_stay_text_and_the_fit_survives_a_missing_compiler(tmp_path):
    name = '<b>air</b> */ "x": #1, ä'
    log = trips(1).rename(columns={"air [degC]": f"{name} [°C]", "flow [m3/h]": "true [knots]"})
    saved(log, tmp_path / "log.csv")
    arguments = [f"{tmp_path}/log.csv", "--states", name, "--inputs", "supply,true", "--json"]
    done = CliRunner().invoke(
        command,
        [*arguments, "--model=linear", f"--out={tmp_path}/out"],
        env={"CC": "no-such-compiler", "COSIM_CACHE": str(tmp_path / "cache")},
    )
    assert isinstance(done.exception, cosim.InputError)
    assert "the fit is saved" in str(done.exception)
    assert json.loads(done.stdout)["states"] == [name]
    assert "<b>air</b>" not in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "sources/weights.h" in zipfile.ZipFile(tmp_path / "out" / "plant.fmu").namelist()
    plant = str(tmp_path / "out" / "plant.yaml")
    scenario = {"plant": plant, "duration": 20, "inputs": {"supply": 40, "true": 100}}
    assert len(cosim.run(scenario, in_process=True)["open_loop"].frame[name]) == 21


def test_other_results_are_not_replaced(result, tmp_path):
    (tmp_path / "plant.yaml").write_text("fmu: mine.fmu")
    with pytest.raises(cosim.InputError, match="would be replaced"):
        result.write(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["plant.yaml"]


@pytest.mark.usefixtures("no_pictures")
def test_a_cabin_learned_from_results_has_the_interface(tmp_path):
    cosim.run(COUPLED, controllers="rule", overrides={"duration": 600}, in_process=True).write(
        tmp_path
    )
    states = "cabin_temperature,front_feet_temperature"
    found = identify(
        tmp_path / "rule.csv", states=states, inputs="ambient_temperature,supply_temperature"
    )
    found.write(tmp_path / "out")
    run = cosim.run(
        COUPLED,
        controllers="rule",
        plant=tmp_path / "out" / "plant.yaml",
        overrides={"duration": 600, "expect": None},
        in_process=True,
    )["rule"]
    assert run.frame["cabin_temperature"].iloc[-1] == pytest.approx(
        found.data.trips[0].states[-1, 0], abs=0.5
    )


def test_the_shipped_learned_cabin_stands_in_for_the_physical_one():
    physical, learned = (
        cosim.run(COUPLED, controllers="rule", plant=plant, in_process=True)["rule"]
        for plant in ("cabin", "cabin_learned")
    )
    errors = learned.frame["cabin_temperature"] - physical.frame["cabin_temperature"]
    assert 0 < errors.abs().max() < 2
    assert learned.metrics["energy"] == pytest.approx(physical.metrics["energy"], rel=0.05)
    assert not learned.notes
