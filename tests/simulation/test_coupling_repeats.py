"""When a coupled run is repeated, when it fails, and what it makes of an FMU's claims."""

import random

import numpy as np
import pytest
from coupled import block, error_of_run, model
from driving import assert_same, drawn, simulation
from running import controller, error_of, refusal, run
from scipy.integrate import solve_ivp
from specimens import specimen
from specimens.catalogue import Port, each

import cosim
from cosim.simulation.coupling import pace, refinement

LAG, GAIN, INTEGRATOR = specimen("lag"), specimen("gain"), specimen("integrator")
FIXED = specimen("lag", capabilities={"canHandleVariableCommunicationStepSize": "false"})


def lags(fmu=LAG, step=None):
    same = {"time_constant": 0.5, "y_start": 1}
    return {
        "a": block(fmu, "b", "a", step, gain=-3, **same),
        "b": block(fmu, "a", "b", step, **same),
    }


def test_one_plant_with_steps_and_commands_is_not_coupled():
    law = controller(lambda _, y, wanted: (wanted - y,), 1, {"y": "1", "wanted": "1"})
    scenario = {"plant": LAG, "controllers": [law], "inputs": {"wanted": {0: 1, 3: 2}}}
    found = run(**scenario, duration=9)
    assert found.coupling_error is None
    assert_same(found, run(**scenario, duration=9, coupling="held"))


def test_a_slow_coupling_is_run_once():
    times = []
    plants = {
        "a": block(LAG, "u", "a", time_constant=200),
        "b": block(LAG, "a", "b", time_constant=300),
    }
    found = run(
        plant=plants, controllers=[controller(lambda t: times.append(t) or (1,))], duration=900
    )
    assert times == list(range(901))
    assert found.coupling_error < 1e-3


def test_a_repeat_leaves_nothing_of_the_run_before():
    law = controller(lambda _: (random.random(),))
    scenario = {
        "controllers": [law],
        "inputs": {"flag": 0},
        "signals": {"both": "flag + u"},
        "triggers": [
            {"when": "time >= 2", "set": {"flag": 1}},
            {"when": "time >= 5", "stop": True},
        ],
        "sensors": {"flag": {"noise": 1}},
        "duration": 9,
    }
    found, once = run(plant=lags(), **scenario), run(plant=lags(), **scenario, coupling="held")
    assert found.firings == once.firings
    assert found.notes == once.notes
    for signal in "time", "u", "flag", "flag_measured":
        assert list(found.trace[signal]) == list(once.trace[signal])


def test_a_run_in_real_time_is_not_repeated():
    times = []
    law = controller(lambda time: times.append(time) or (1,))
    scenario = {"plant": lags(), "controllers": [law], "duration": 4}
    (found,) = cosim.run(scenario, in_process=True, real_time=1e4).runs
    assert times == [0, 1, 2, 3, 4]
    assert error_of_run(found, {"a": run(**scenario).trace["a"]}) < 3e-3


@pytest.mark.parametrize("seed", range(3))
def test_pauses_and_restoring_change_nothing_in_a_simulation(seed):
    scenario = drawn(random.Random(seed)) | {"coupling": {"tolerance": 0.01}}
    with simulation(scenario, controller="Noisy") as live:
        live.advance()
        whole = live.finish()
    with simulation(scenario, controller="Noisy") as live:
        live.advance(2.3)
        mark = live.save()
        live.advance(1)
        live.restore(mark)
        live.advance()
        assert_same(live.finish(), whole)


def test_a_written_input_passes_through_at_once():
    plants = {"a": block(GAIN, "u", "x", gain=2), "b": block(GAIN, "x", "y", gain=3)}
    with simulation({"plant": plants, "inputs": {"u": 0}, "duration": 5}, writes=["u"]) as live:
        for value in 1, 2, 3:
            live.advance(1)
            live["u"] = value
            assert live["y"] == 6 * value


@pytest.mark.parametrize("fmu", [LAG, FIXED])
def test_a_coupling_that_diverges_at_a_plants_own_step_fails(fmu):
    assert "the coupling diverges in a, b" in error_of(plant=lags(fmu, 1), duration=120)


def test_a_fixed_step_that_nobody_states_is_chosen():
    found = run(plant=lags(FIXED), duration=3)
    assert error_of_run(found, {"a": run(plant=lags(), duration=3).trace["a"]}) < 2e-3


def test_steps_keep_to_the_grid_of_a_solver():
    options = {"capabilities": {"fixedInternalStepSize": "0.01"}, "version": 3}
    step = "y += size * (u - y); wrong += fabs(remainder(size, 0.01)) > 1e-9"
    plants = {
        "a": model("u", step=step, y=1, wrong=0, options=options),
        "b": block(LAG, "y", "u", gain=-3),
    }
    assert not run(plant=plants, duration=3).trace["wrong"].any()


def test_a_loop_without_a_solution_fails_with_its_signals():
    plants = {"a": block(GAIN, "e", "x"), "b": block(GAIN, "x", "y")}
    message = error_of(plant=plants, signals={"e": "y + u"}, inputs={"u": {0: 0, 2: 1}}, duration=3)
    assert "has no solution" in message
    assert "x -> y" in message


def test_noise_that_no_step_resolves_fails_with_its_signal(monkeypatch):
    monkeypatch.setattr(pace, "WINDOW", 500)
    plants = {"source": model(step="u = fmod(u * 997 + 0.37, 1)", u=0), "lag": LAG}
    assert "the coupling of u needs steps of" in error_of(plant=plants, duration=10)


def test_runs_that_do_not_agree_fail_with_their_signals(monkeypatch):
    monkeypatch.setattr(refinement, "MOST_STEPS", 3000)
    plants = {
        "a": block(INTEGRATOR, "x", "v", gain=-1),
        "b": block(INTEGRATOR, "v", "x", y_start=1),
    }
    message = error_of(plant=plants, duration=200)
    assert "the coupling does not converge" in message
    assert "x may be off by" in message or "v may be off by" in message


def test_a_plant_that_stops_ends_the_run_when_it_asks():
    stopping = specimen("faulty", starts={"fault": 8, "fault_time": 2.5})
    found = run(
        plant={"a": block(stopping, "b", "a"), "b": block(LAG, "a", "b", y_start=1)}, duration=9
    )
    assert found.trace.time[-1] == pytest.approx(2.5, abs=0.05)


@pytest.mark.parametrize("claim", ["true", "false", "refused"])
def test_slopes_are_used_only_where_they_work(claim):
    slope = "m->slopes[i_u]" if claim == "true" else "0"
    options = {
        "capabilities": {"canInterpolateInputs": "true"},
        "flags": ["-DINTERPOLATING"] * (claim != "refused"),
    }
    sink = model("u", step=f"y = u + {slope} * size", y=0, options=options)
    plants = {"source": model(output="u = sin(time)", u=0), "sink": sink}
    found = run(plant=plants, duration=3)
    error = error_of_run(found, {"y": np.sin(found.trace.time)})
    assert error < (5e-5 if claim == "true" else 1e-3)


@pytest.mark.parametrize("flag", ["-DSAVING", "-DSAVING=0", "-DNOT_SAVING"])
def test_a_step_is_taken_back_only_where_that_works(flag):
    options = {"capabilities": {"canGetAndSetFMUstate": "true"}, "flags": [flag]}
    source = model(output="u = time > 2.345", u=0, options=options)
    found = run(plant={"source": source, "sum": specimen("integrator", **options)}, duration=4)
    error = error_of_run(found, {"y": np.maximum(found.trace.time - 2.345, 0)})
    assert error < (1e-5 if flag == "-DSAVING" else 1e-3)


@pytest.mark.parametrize("coupling", ["hold", 0.01, {"tolerance": 0}, {"tolerance": 2}])
def test_a_bad_coupling_is_refused(coupling):
    assert "coupling" in refusal(plant=LAG, inputs={"u": 1}, duration=1, coupling=coupling)


def declare(xml):
    return xml.replace("<ModelVariables", '<DefaultExperiment tolerance="1e-5"/><ModelVariables')


def sloppy(least=0):
    """Integrators in a ring, whose solvers err by their tolerance in each step."""
    step = f"if (m->tolerance < {least}) return ERROR; y += size * u + 10 * m->tolerance * y"
    one, other = (
        model("u", step=text, y=start, options={"edit": declare})
        for text, start in ((step, 1), (step.replace("size * u", "-size * u"), 0))
    )
    return {"a": block(one, "b", "a"), "b": block(other, "a", "b")}


def test_solvers_whose_errors_add_up_get_a_tighter_tolerance():
    found = run(plant=sloppy(), duration=30, step=0.05)
    time = found.trace.time
    assert error_of_run(found, {"a": np.cos(time), "b": -np.sin(time)}) < 1e-3
    assert not found.notes


def test_a_solver_that_fails_at_that_tolerance_gets_its_own_back():
    assert "the coupling" in error_of(plant=sloppy(1e-9), duration=30, step=0.05, timeout=1)


HEATER = """
    static int rates(Model *m) {
        V(der_y) = ((V(is_off) ? 10 : 30) - V(y)) / V(lag);
        V(indicator) = V(u) - (V(is_off) ? 19.5 : 20.5);
        return OK;
    }
    static void event(Model *m) { V(is_off) = V(is_off) ? V(u) > 19.5 : V(u) >= 20.5; }
    static const Equations equations = {.evaluate = rates, .event = event};"""


@pytest.mark.parametrize("lag", [20, 0.05])
def test_a_thermostats_phase_does_not_drift_with_the_rooms_solver(lag):
    ports = [*each("input", "u"), Port("y", "output", 30, needs=()), *each("parameter", lag=lag)]
    ports += each("local", "der_y", "is_off", "indicator")
    heater = specimen("heater", kind="model_exchange", ports=ports, equations=HEATER)
    step = "y = u + (y - u) * exp(-size / 1000) + 2 * m->tolerance * size"
    room = model("u", step=step, y=20, options={"edit": declare})
    found = run(plant={"a": block(heater, "T", "Q"), "b": block(room, "Q", "T")}, duration=700)

    def rates(_, x, goal):
        return (goal - x[0]) / lag, (x[0] - x[1]) / 1000

    def switch(_, x, goal):
        return x[1] - (20.5 if goal == 30 else 19.5)

    switch.terminal, start, state, goal, truth = True, 0, (30, 20), 30, []
    while start < 700:
        keys = {
            "args": [goal],
            "events": switch,
            "dense_output": True,
            "rtol": 1e-10,
            "atol": 1e-10,
        }
        part = solve_ivp(rates, (start, 701), state, "LSODA", **keys)
        truth += [part.sol(x)[1] for x in found.trace.time if start <= x < part.t[-1]]
        start, state, goal = part.t[-1], part.y[:, -1], 40 - goal
    assert error_of_run(found, {"T": np.array(truth)}) < 1e-3
    assert not found.notes
