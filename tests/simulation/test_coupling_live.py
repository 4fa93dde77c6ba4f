"""A run whose values are seen as they come is right, or fails."""

import random

import numpy as np
import pytest
from coupled import error_of_run, model
from running import controller

import cosim

SUM = model("u", step="y += size * u", y=0)
TIMER = {"timer": model(output="u = time > 2.3 && time < 7.6", u=0), "sum": SUM}
DELAY = {  # a pulse that begins 1.3 s after its command, and lasts 2.4 s
    "delay": model("go", step="age += size * go", output="u = age > 1.3 && age < 3.7", age=0, u=0),
    "sum": SUM,
}


def seen_in_steps(scenario, command, **keys):
    with cosim.Simulation(scenario, in_process=True, **keys) as simulation:
        step, seen = simulation.stepper(["y"]), [0.0]
        while not simulation.ended:
            seen += step(command(simulation.time))
        return np.array(seen), simulation.finish()


def test_timed_jumps_are_right_as_they_are_seen():
    random.seed(5)
    untouched = random.getstate()
    seen, found = seen_in_steps({"plant": TIMER, "duration": 10}, lambda _: [])
    truth = np.clip(np.arange(11) - 2.3, 0, 5.3)
    assert seen == pytest.approx(truth, abs=5e-3)
    assert error_of_run(found, {"y": truth}) <= 1e-3 and found.coupling_error <= 1e-3
    assert not found.notes and random.getstate() == untouched


@pytest.mark.parametrize("given", [{}, {"inputs": {"go": 0}}, {"warm_up": 3}])
def test_so_are_jumps_that_a_command_sets_off(given):
    scenario = {"plant": DELAY, "duration": 12} | given
    seen, _ = seen_in_steps(scenario, lambda time: [time >= 4], writes="go")
    assert seen == pytest.approx(np.clip(np.arange(13) - 5.3, 0, 2.4), abs=2.4e-3)


def test_marks_and_conditions_outlast_doing_the_run_again():
    with cosim.Simulation({"plant": TIMER, "duration": 10}, in_process=True) as simulation:
        simulation.advance(1)
        early = simulation.save()
        assert simulation.advance(until="y > 0.6") and simulation.time == 3
        late, value = simulation.save(), simulation["y"]
        simulation.restore(early)
        assert simulation["y"] == 0
        simulation.restore(late)
        assert simulation["y"] == value == pytest.approx(0.7, abs=5e-3)


def test_a_cautious_estimate_is_no_alarm():
    scenario = {"plant": SUM, "signals": {"u": "sin(3 * time)"}, "duration": 30}
    seen, found = seen_in_steps(scenario, lambda _: [])
    error = np.abs(seen - (1 - np.cos(3 * np.arange(31))) / 3).max() / np.ptp(seen)
    assert error / 3 < found.coupling_error < 1e-3 and not found.notes


def test_the_error_of_a_long_oscillation_does_not_add_up():
    plants = {
        "a": model("v", step="y += size * v", y=1),
        "b": model("y", step="v -= size * y", v=0),
    }
    seen, _ = seen_in_steps({"plant": plants, "duration": 80}, lambda _: [])
    assert seen[1:] == pytest.approx(np.cos(np.arange(1, 81)), abs=2e-3)


def test_commands_between_a_plants_own_steps_are_rehearsed_as_they_came():
    plants = {"a": {"use": model("go", step="u += size * go", u=0), "step": 2}, "sum": SUM}
    scenario = {"plant": plants, "duration": 40, "step": 0.5, "sample_period": 2}
    with cosim.Simulation(scenario, writes="go", period=1, in_process=True) as simulation:
        for count in range(16):
            simulation["go"] = 1 + count % 3 / 10
            simulation.advance(2.5)
        assert simulation.finish().error is None


def paced(**scenario):
    return cosim.run(scenario, real_time=1e6, in_process=True).runs[0]


def test_a_paced_run_foresees_timed_jumps():
    found = paced(plant=TIMER, duration=10)
    assert error_of_run(found, {"y": np.clip(np.arange(11) - 2.3, 0, 5.3)}) <= 1e-3


def test_a_paced_run_fails_on_a_jump_that_it_could_not_foresee():
    law = controller(lambda time: (float(time >= 4),), 1, {}, {"go": "1"})
    found = paced(plant=DELAY, duration=12, controllers=[law])
    assert "missed its tolerance" in found.error and "y by" in found.error
