"""The solvers and the handling of events, against analytic solutions."""

import math
from pathlib import Path

import numpy as np
import pytest
from coupled import thermostat_truth
from running import run
from scipy.integrate import solve_ivp
from specimens import Fault, specimen
from specimens.catalogue import MODELS, each

import cosim
from cosim import SimulationError
from cosim.fmi import solvers


@pytest.fixture(autouse=True, params=["cvode", "lsoda"])
def solver(request, monkeypatch):
    if request.param == "lsoda":
        monkeypatch.setattr(solvers, "_sundials", lambda: None)
    elif solvers._sundials() is None:
        pytest.skip("FMPy has no CVODE for this platform")


def equations(model, version=2):
    return specimen(model, version, "model_exchange", flags=["-DPEDANTIC"])


def test_the_error_follows_the_tolerance(drive):
    def error(tolerance):
        run = drive(equations("oscillator"), ["position"], stop=20, steps=20, tolerance=tolerance)
        return max(abs(x - math.cos(time)) for time, x in enumerate(run["position"]))

    assert error(1e-9) < error(None) / 100
    assert error(None) < 1e-4


def test_a_stiff_model_agrees_with_another_solver(drive):
    def rates(_time, state):
        a, b, c = state
        return [1e4 * b * c - 0.04 * a, 0.04 * a - 1e4 * b * c - 3e7 * b * b, 3e7 * b * b]

    expected = solve_ivp(rates, (0, 4000), [1, 0, 0], "Radau", rtol=1e-8, atol=1e-12).y[:, -1]
    run = drive(equations("robertson"), ["a", "b", "c"], stop=4000)
    assert [values[-1] for values in run.values()] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("steps", [1, 150])
def test_state_events_are_located_whatever_the_step(drive, version, steps):
    run = drive(equations("ball", version), ["height", "bounces"], stop=1.5, steps=steps)
    fall = math.sqrt(2 / 9.81)
    since, speed = 1.5 - fall * (1 + 2 * 0.7), 9.81 * fall * 0.7**2
    assert run["bounces"][-1] == 2
    assert run["height"][-1] == pytest.approx(speed * since - 9.81 / 2 * since**2, abs=1e-4)
    assert min(run["height"]) > 0


def test_the_phase_of_a_thermostat_does_not_drift(drive):
    found = drive(equations("thermostat"), ["y"], stop=200, steps=20)["y"]
    assert found == pytest.approx(thermostat_truth(np.arange(21) * 10.0), abs=1e-3)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_time_step_and_input_events(drive, version):
    names = ["ticks", "echo", "area", "phase", "turns", "switches"]
    run = drive(equations("events", version), names, stop=4.5, steps=9, inputs={"u": math.sin})
    assert run["ticks"] == run["echo"] == [0, 0, 1, 2, 2, 3, 4, 4, 5, 6]
    assert run["area"][-1] == pytest.approx(0.75 * 15)
    assert run["turns"][-1] == 4
    assert run["phase"][-1] == pytest.approx(0.5)
    assert run["switches"] == [0, 0, 0, 1, 1, 1, 1, 2, 2, 2]


def test_a_time_event_that_misses_a_sample_by_rounding_is_in_it(drive):
    run = drive(equations("events"), ["ticks"], stop=3.05, steps=61, parameters={"period": 0.1})
    assert run["ticks"] == [index // 2 for index in range(62)]


def test_a_changed_input_acts_from_its_sample_on(drive):
    run = drive(
        equations("integrator"), ["y"], stop=100, steps=100, inputs={"u": lambda t: t >= 50}
    )
    assert run["y"] == pytest.approx([max(0, time - 50) for time in range(101)], abs=1e-6)


def test_endless_events_end_the_run(drive):
    with pytest.raises(SimulationError, match=r"chatters.* at 1 s"):
        drive(equations("relay"), ["y"], stop=4)


def test_derivatives_that_are_no_numbers_end_the_run(drive):
    with pytest.raises(SimulationError, match="the solver failed at"):
        drive(equations("faulty"), ["y"], stop=8, parameters={"fault": Fault.NAN})


def test_the_solver_does_not_look_past_a_change_of_the_inputs():
    scenario = {
        "plant": str(equations("faulty")),
        "duration": 60,
        "inputs": {"u": {0: 1, 40: 2}},
        "parameters": {"fault": int(Fault.ERROR), "fault_time": 40},
    }
    [run] = cosim.run(scenario, in_process=True).runs
    assert run.error
    assert run.trace["y"][-1] == pytest.approx(40)


@pytest.mark.parametrize("rate", [0.5, 3, 40])
def test_an_error_at_a_state_that_the_true_path_never_reaches(rate):
    equations = f"""
        static int rates(Model *m) {{ V(der_y) = -{rate} * V(y); return V(y) < 0 ? ERROR : OK; }}
        static const Equations equations = {{.evaluate = rates}};"""
    ports = [*each("output", y=1), *each("local", "der_y")]
    plant = specimen("draining", kind="model_exchange", ports=ports, equations=equations)
    trace = run(plant=plant, duration=200 / rate, sample_period=1).trace
    assert trace["y"] == pytest.approx(np.exp(-rate * trace.time), abs=1e-5)


@pytest.mark.parametrize("tool", ["OpenModelica", "another"])
def test_a_stop_without_an_event_is_noticed_at_the_next_row(tool):
    stopping = """
        static int rates(Model *m) { V(der_y) = 1; return OK; }
        static bool look(Model *m) { m->stop = V(y) > 50.5; return false; }
        static const Equations equations = {.evaluate = rates, .wants_event = look};
    """
    sources = {"sources/specimen.c": "omc_terminate(info, message);"}
    options = {"ports": MODELS["quitter"], "equations": stopping, "files": sources, "tool": tool}
    fmu = specimen("stopping", 2, "model_exchange", **options)
    scenario = {"plant": {"use": str(fmu), "parameters": {"u": 0}}, "duration": 100}
    [run] = cosim.run(scenario | {"sample_period": 1}, in_process=True).runs
    assert 50.5 < run.stopped.time <= 51


@pytest.mark.parametrize("start", [20.3, 47.9, 83.1])
def test_a_pulse_without_events_is_found_if_it_lasts_a_step(start):
    equations = f"""
        static int rates(Model *m) {{
            V(der_y) = m->time > {start} && m->time < {start} + 1.1;
            return OK;
        }}
        static const Equations equations = {{.evaluate = rates}};"""
    ports = [*each("output", "y"), *each("local", "der_y")]
    plant = specimen("pulse", kind="model_exchange", ports=ports, equations=equations)
    assert run(plant=plant, duration=100).trace["y"][-1] == pytest.approx(1.1, 1e-3)


@pytest.mark.parametrize("heat", [0.1, 0.5, 1])
def test_a_narrow_peak_that_one_row_falls_into_is_not_lost(heat, request):
    if "lsoda" in request.node.name:
        pytest.skip("only CVODE's steps are checked at the rows")
    equations = f"""
        static int rates(Model *m) {{
            V(der_y) = {heat} / (fabs(V(y) - 300) < 0.005 ? 1e5 : 1);
            return OK;
        }}
        static const Equations equations = {{.evaluate = rates}};"""
    ports = [*each("output", y=260), *each("local", "der_y")]
    plant = specimen("melting", kind="model_exchange", ports=ports, equations=equations)
    assert run(plant=plant, duration=600).trace["y"][-1] == pytest.approx(300, abs=0.01)


@pytest.mark.parametrize("heat", [0.11, 0.23, 0.37, 0.5])
def test_a_peak_of_latent_heat_is_not_passed_over(heat):
    equations = f"""
        static int rates(Model *m) {{
            V(der_y) = {heat} / (1 + 40 * exp(-pow((V(y) - 300) / 0.5, 2)));
            return OK;
        }}
        static const Equations equations = {{.evaluate = rates}};"""
    ports = [*each("output", y=280), *each("local", "der_y")]
    plant = specimen("melting", kind="model_exchange", ports=ports, equations=equations)
    melted = 280 + heat * 600 - 20 * math.sqrt(math.pi)
    assert run(plant=plant, duration=600).trace["y"][-1] == pytest.approx(melted, abs=0.5)


def test_openmodelicas_outputs_are_fresh_at_the_rows_within_a_long_step():
    def temperatures(kind):
        values = {"start_temperature": 253.15, "ambient_temperature": -20, "inlet_temperature": -20}
        values |= {
            "airflow": 300,
            "compressor_speed": 5000,
            "eev1_opening": 128,
            "eev2_opening": 84,
        }
        values["face_velocity"] = 3
        plant = {"use": Path(__file__).parents[2] / "fmus" / "co2_heat_pump.fmu", "kind": kind}
        return run(plant=plant | {"parameters": values}, duration=300).trace["supply_temperature"]

    own = temperatures("co_simulation")
    assert np.abs(temperatures("model_exchange") - own).max() < 1e-3 * np.ptp(own)


@pytest.mark.parametrize("first", [1.3, 5.3])
def test_a_pulse_that_was_seen_once_is_seen_again(first):
    equations = f"""
        static int rates(Model *m) {{
            V(der_y) = V(on);
            V(indicator) = fabs(fmod(m->time, 20) - {first} - 0.15) < 0.15 ? 1 : -1;
            return OK;
        }}
        static void event(Model *m) {{ V(on) = V(indicator) > 0; }}
        static const Equations equations = {{.evaluate = rates, .event = event}};"""
    ports = [*each("output", "y"), *each("local", "der_y", "on", "indicator")]
    plant = specimen("timer", kind="model_exchange", ports=ports, equations=equations)
    assert run(plant=plant, duration=200).trace["y"][-1] == pytest.approx(3, 1e-4)
