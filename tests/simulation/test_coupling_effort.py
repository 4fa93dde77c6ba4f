"""What the repeats of a coupled run are judged by, and what they may cost."""

import numpy as np
import pytest
from coupled import block, error_of_run, model
from running import controller, error_of, run
from specimens import specimen

import cosim
from cosim.simulation.coupling import effort, refinement

LAG, SUM = specimen("lag"), specimen("integrator")
SWINGING = {"a": block(SUM, "x", "v", gain=-1), "b": block(SUM, "v", "x", y_start=1)}


def test_a_sampling_plant_gets_its_input_as_it_is_at_the_instant():
    sampler = model("u", step="if (time + size > n + 1 - 1e-9) { n++; y = u; }", y=0, n=0)
    plants = {"a": model(output="u = sin(time)", u=0), "b": sampler, "c": block(LAG, "y", "z")}
    found = run(plant=plants, duration=9)
    assert error_of_run(found, {"y": np.sin(found.trace.time)}) < 1e-4


def test_the_tolerance_is_a_share_of_the_range_after_the_warm_up():
    source = model(output="u = sin(time / 4) + 300 * exp(-time / 4)", u=0)
    found = run(
        plant={"a": source, "b": block(LAG, "u", "y", time_constant=1)}, warm_up=80, duration=30
    )
    angle = (found.trace.time + 80) / 4
    assert error_of_run(found, {"y": (np.sin(angle) - np.cos(angle) / 4) * 16 / 17}) < 1e-3


def test_repeats_are_announced_and_fail_before_they_take_too_long(monkeypatch, capfd):
    monkeypatch.setattr(refinement, "NOTICEABLE", -1)
    monkeypatch.setattr(effort, "PATIENCE", -1)
    monkeypatch.setattr(effort, "MULTIPLE", -1)
    message = error_of(plant=SWINGING, duration=200)
    assert "s or more to meet its tolerance" in message
    assert "repeating with 3 times the steps" in message + capfd.readouterr().err


def test_a_controller_that_never_decides_alike_is_judged_by_its_own_commands():
    doubling = controller(lambda time, y: (4 * (x := 1.1 * y % 1) * (1 - x),), reads={"y": ""})
    quick = {"time_constant": 0.2, "y_start": 0.3}
    plants = {"a": block(LAG, "u", "m", **quick), "b": block(LAG, "m", "y", **quick)}
    found = run(plant=plants, controllers=[doubling], duration=60)
    assert "known only for this run's own commands" in found.notes[0]
    m, y, exact, decay = 0.3, 0.3, [0.3], np.exp(-5)
    for u in found.trace["u"][:-1]:
        m, y = u + (m - u) * decay, u + (y - u + 5 * (m - u)) * decay
        exact.append(y)
    assert error_of_run(found, {"y": np.array(exact)}) < min(1e-3, 3 * found.coupling_error)


def test_a_live_run_that_diverges_fails():
    same = {"step": 1, "time_constant": 0.5, "y_start": 1}
    plants = {"a": block(LAG, "b", "a", gain=-3, **same), "b": block(LAG, "a", "b", **same)}
    live = cosim.Simulation({"plant": plants, "duration": 12}, in_process=True)
    with pytest.raises(cosim.SimulationError, match="t = 12 s: the coupling diverges in a, b"):
        live.advance()
