"""Events that a plant tells of end the coupled step."""

import numpy as np
import pytest
from coupled import error_of_run, model, thermostat_truth
from pulses import BY_STATE, CROSSING, EARLY_RETURN, SOURCES, SUM, source
from running import run
from specimens import specimen
from specimens.catalogue import Port, each

import cosim


def area(found, start=10.2, end=10.7):
    return np.clip(found.trace.time, start, end) - start


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize(("start", "end"), [(10.2, 10.7), (3, 3.5), (4.5, 5), (0.999999999, 1.01)])
def test_a_pulse_within_a_step_reaches_the_next_plant(kind, start, end):
    pulse = {"use": SOURCES[kind], "parameters": {"start": start, "end": end}}
    found = run(plant={"sum": SUM, "pulse": pulse}, duration=12)
    precision = 3e-4 if kind == "early return" else 1e-6  # that FMU finds its events no better
    assert found.trace["y"] == pytest.approx(area(found, start, end), abs=precision)


def test_so_it_does_through_a_formula_in_a_simulation():
    plants = {"pulse": SOURCES["state events"], "sum": {"use": SUM, "rename": {"u": "twice"}}}
    scenario = {"plant": plants, "signals": {"twice": "2 * u"}, "duration": 12}
    with cosim.Simulation(scenario, in_process=True) as simulation:
        simulation.advance(11)
        assert simulation["y"] == pytest.approx(1)


@pytest.mark.parametrize(("start", "end"), [(5.1, 5.3), (10.2, 10.7), (10.3, 10.4), (10.1, 10.9)])
def test_the_state_events_of_two_plants(start, end):
    fmu, times = SOURCES["state events"], {"start": start, "end": end}
    plants = {"a": fmu, "b": {"use": fmu, "rename": {"u": "v"}, "parameters": times}}
    plants |= {"c": SUM, "d": {"use": SUM, "rename": {"u": "v", "y": "z"}}}
    found = run(plant=plants, duration=12)
    assert error_of_run(found, {"y": area(found), "z": area(found, start, end)}) < 1e-6


def test_a_pulse_that_a_delay_passes_on_without_events():
    delayed = source("", f"V(indicator) = 1; {BY_STATE}", tool="OpenModelica Compiler")
    found = run(plant={"pulse": delayed, "sum": SUM}, duration=12)
    assert error_of_run(found, {"y": area(found)}) < 1e-3


@pytest.mark.parametrize("period", [1, 0.7])
def test_a_staircase_is_exact_and_needs_no_note(period):
    stairs = {"use": specimen("events", kind="model_exchange"), "parameters": {"period": period}}
    stairs["rename"] = {"u": "unused", "ticks": "u"}
    found = run(plant={"stairs": stairs, "sum": SUM}, inputs={"unused": 0}, duration=50)
    assert found.trace["y"] == pytest.approx(found.trace["area"], abs=1e-6)
    assert found.coupling_error < 1e-9
    assert not found.notes


@pytest.mark.parametrize("kind", ["model_exchange", "co_simulation"])
def test_a_clock_samples_the_input_of_its_tick(kind):
    clocked = {"use": specimen("clocked", 3, kind, capabilities=EARLY_RETURN), "hold_inputs": True}
    plants = {"clocked": clocked, "sum": {"use": SUM, "rename": {"u": "sample"}}}
    found = run(plant=plants, signals={"u": "sin(time)"}, duration=4, sample_period=2)
    area = 0.4 * np.cumsum(np.sin(0.4 * np.arange(10)))
    assert found.trace["y"][1:] == pytest.approx(area[[4, 9]], abs=1e-6)


def relay_and_room(hysteresis, start):
    ports = [Port("room", "input"), Port("on", "output", 1, needs=("room",))]
    equations = f"""
        static int rates(Model *m) {{
            V(indicator) = V(room) - 20 - {hysteresis} * (V(on) - 0.5);
            return OK;
        }}
        static void event(Model *m) {{ V(on) = V(indicator) <= 0; }}
        static const Equations equations = {{.evaluate = rates, .event = event}};"""
    ports.append(Port("indicator", "local"))
    relay = specimen("thermostat", kind="model_exchange", ports=ports, equations=equations)
    room = model("on", step="room += (10 + 20 * on - room) * -expm1(-size / 20)", room=start)
    return {"room": room, "relay": relay}


def test_a_relay_in_a_loop():
    found = run(plant=relay_and_room(1, 19.5), duration=21)
    assert error_of_run(found, {"room": thermostat_truth(found.trace.time)}) < 1e-3


def test_a_relay_without_hysteresis_holds_its_level():
    found = run(plant=relay_and_room(0, 18), duration=10, coupling={"tolerance": 0.01})
    assert found.trace["room"][4:] == pytest.approx(20, abs=0.02)


def test_a_stop_ends_the_step_as_an_event_does_and_needs_no_repeat(monkeypatch):
    monkeypatch.delattr("cosim.simulation.coupling.refinement.compare")
    stopping = source(f"{BY_STATE}; m->stop = V(x) > V(end)", CROSSING)
    found = run(plant={"sum": SUM, "pulse": stopping}, duration=12)
    assert (found.stopped.time, found.trace["y"][-1]) == pytest.approx((10.7, 0.5))


def meter():
    """Adds up `rate`. At each whole number, it returns early and notes the time in `u`."""
    ports = [*each("input", "rate"), *each("output", "u", "x")]
    equations = """
        static int rates(Model *m) {
            V(der_x) = V(rate);
            V(indicator) = V(x) - V(count) - 1;
            return OK;
        }
        static void event(Model *m) { if (V(x) > V(count) + 1) V(count) += 1, V(u) = m->time; }
        static const Equations equations = {.evaluate = rates, .event = event};"""
    ports += each("local", "der_x", "indicator", "count")
    return specimen("meter", 3, ports=ports, equations=equations, capabilities=EARLY_RETURN)


@pytest.mark.parametrize("has_timer", [False, True])
def test_a_meter_whose_ticks_cut_steps_short_and_fall_on_rows(has_timer):
    plants = {"clock": model(output="rate = time", rate=0), "meter": meter(), "sum": SUM}
    if has_timer:
        timer = source("V(u) = floor(m->time / 0.15 + 1e-6); m->next_event = (V(u) + 1) * 0.15")
        plants["timer"] = {"use": timer, "rename": {"u": "v"}}
        plants["other"] = {"use": SUM, "rename": {"u": "v", "y": "z"}}
    found = run(plant=plants, duration=6.07)
    assert error_of_run(found, {"x": found.trace.time**2 / 2}) < 1e-3
    assert not found.notes
