"""The rerun at half the step."""

import json
import math

import pytest
from running import controller
from shell import cosim_here
from specimens import specimen

import cosim

IDLE = controller(lambda time: (time,), period=0.125, writes={"clock": "s"})


def decay(step=None, **more):
    """x' = -x through two plants. The coupling error is of first order in the step."""
    return {
        "plant": {
            "a": {"use": str(specimen("integrator")), "step": step, "rename": {"y": "x", "u": "v"}},
            "b": {"use": str(specimen("gain")), "step": step, "rename": {"u": "x", "y": "v"}},
        },
        "parameters": {"a.y_start": 1, "b.gain": -1},
        "duration": 2,
        "sample_period": 0.125,
        "metrics": {"end": {"final": "x"}},
        "coupling": "held",
        **more,
    }


def only_run(scenario):
    (run,) = cosim.run(scenario, half_step=True, in_process=True).runs
    assert not (run.error or run.half_step.error)
    return run


@pytest.mark.parametrize(
    "more",
    [{}, {"step": 0.125, "sample_period": 1}, {"controllers": [IDLE], "sample_period": 1}],
    ids=["sample period", "own step", "controller's instants"],
)
def test_the_real_step_halves_and_with_it_the_error(more):
    run = only_run(decay(**more))
    (plain,) = cosim.run(decay(sample_period=0.0625), in_process=True).runs
    assert run.half_step.metrics == pytest.approx(plain.metrics, rel=1e-12)
    error = math.exp(-2) - run.metrics["end"]
    assert run.moves["end"] == pytest.approx(error / 2, rel=0.1)


def test_a_controller_keeps_its_period():
    halved = only_run(decay(controllers=[IDLE])).half_step.trace
    assert list(halved.time[:4]) == [0, 0.0625, 0.125, 0.1875]
    assert list(halved["clock"][:4]) == [0, 0, 0.125, 0.125]


@pytest.mark.parametrize(("sample_period", "halved"), [(1, 0.5), (0.5, 0.5), (1.5, 1.5)])
@pytest.mark.parametrize("declared", ["in the plant file", "by the solver"])
def test_a_fixed_step_stays_and_the_result_says_so(declared, sample_period, halved):
    plant = {"use": specimen("fixed_step"), "step": 0.5, "fixed_step": True}
    if declared == "by the solver":
        claims = {"canHandleVariableCommunicationStepSize": "true", "fixedInternalStepSize": "0.5"}
        plant = {"use": specimen("fixed_step", version=3, capabilities=claims), "step": 0.5}
    scenario = {"plant": plant, "inputs": {"u": 1}, "duration": 3, "sample_period": sample_period}
    run = only_run(scenario | {"metrics": {"end": {"final": "y"}}})
    assert run.half_step.trace.time[1] == halved and run.moves == {"end": 0}
    assert "keeps its step of 0.5 s" in run.notes[0]


def test_a_plant_is_not_stepped_off_the_grid_of_its_solver():
    claims = {"canHandleVariableCommunicationStepSize": "true", "fixedInternalStepSize": "0.5"}
    plant = specimen("fixed_step", version=3, capabilities=claims)
    run = only_run({"plant": plant, "inputs": {"u": 1}, "duration": 3, "sample_period": 0.5})
    assert "keeps its step of 0.5 s" in run.notes[0]


@pytest.mark.usefixtures("no_pictures")
def test_the_command_shows_the_moves_and_fails_with_the_rerun(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario = decay(signals={"odd": "1 / (time - offset)"}, inputs={"offset": -1})
    (tmp_path / "s.yaml").write_text(
        json.dumps(scenario | {"sweep": {"inputs.offset": [-1, 1 / 16]}})
    )
    done = cosim_here("run", "s.yaml", "--half-step")
    assert done.returncode == 3
    assert "at half the step, the formula for 'odd' failed at t = 0.0625 s" in done.stderr
    fine, failed = json.loads((tmp_path / "results/s/metrics.json").read_text())["runs"]
    move = fine["half_step"]["moves"]["end"]
    assert move == fine["half_step"]["metrics"]["end"] - fine["metrics"]["end"] > 0.01
    assert f"{move:+.3g}" in done.stdout.splitlines()[-1]
    assert (failed["status"], failed["half_step"]["status"]) == ("ok", "failed")
