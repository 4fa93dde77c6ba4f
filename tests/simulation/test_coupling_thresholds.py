"""Thresholds inside a plant that gets a staircase, while all signals stay continuous."""

import numpy as np
import pytest
from coupled import error_of_run, model
from running import run
from scipy.integrate import solve_ivp

import cosim

RISE = model(step="u = 1 - exp(-(time + size) / 100)", u=0)
WAVE = model(step="u = sin(0.02 * (time + size))", u=0)
LAG = "y += ({} - y) * -expm1(-size / 5)"
FAN = model("u level", step=LAG.format("(u > level)"), y=0)
VALVE = model("u width", step=LAG.format("0.5 + 0.5 * tanh((u - 0.5) / width)"), y=0)
COUNTER = model("u level", step="y += size * (u > level)", y=0)
PUMP = model(
    "room",
    step="""static int on; on = !time || room < 19.5 || (on && room < 20.5);
    flow += (on - flow) * -expm1(-size / 5)""",
    flow=0,
)
ROOM = model("flow", step="room += (10 + 20 * flow - room) * -expm1(-size / 200)", room=18)


def assert_right(found, truth):
    error = error_of_run(found, truth)
    assert error / 3 < found.coupling_error <= 1e-3
    assert error <= 1e-3
    assert not found.notes


def fan_from(start, time):
    return {"y": -np.expm1(-np.maximum(time - start, 0) / 5)}


# At 69.1 s, steps of 1 s and of a third of that both switch at 69 s.
@pytest.mark.parametrize("start", [0.05, 69.1, 69.31, 230.6])
def test_a_fan_starts_when_another_plant_passes_its_level(start):
    level = float(-np.expm1(-start / 100))
    found = run(plant={"a": RISE, "b": FAN}, inputs={"level": level}, duration=300)
    assert_right(found, fan_from(start, found.trace.time))


def test_so_it_does_in_a_simulation():
    scenario = {"plant": {"a": RISE, "b": FAN}, "inputs": {"level": 0.5}, "duration": 100}
    with cosim.Simulation(scenario, in_process=True) as simulation:
        simulation.advance(70)
        assert simulation["y"] == pytest.approx(0.1281, abs=1e-3)


def test_a_fan_starts_on_a_slow_ramp():
    ramp = {0: {"from": 0, "ramp_to": 1, "over": 1500}}
    found = run(plant=FAN, inputs={"level": 0.5002, "u": ramp}, duration=1500)
    assert_right(found, fan_from(750.3, found.trace.time))


@pytest.mark.parametrize("level", [0.9, 0.99, 0.9999])
def test_the_seconds_above_a_level_are_counted(level):
    found = run(plant={"a": WAVE, "b": COUNTER}, inputs={"level": level}, duration=150)
    start, end = 50 * np.arcsin(level), 50 * (np.pi - np.arcsin(level))
    assert_right(found, {"y": np.clip(found.trace.time, start, end) - start})


@pytest.mark.parametrize("width", [0.001, 0.003, 0.01, 0.05])
def test_a_steep_valve(width):
    def rate(time, y):
        return (0.5 + 0.5 * np.tanh((0.5 - np.exp(-time / 100)) / width) - y) / 5

    found = run(plant={"a": RISE, "b": VALVE}, inputs={"width": width}, duration=120)
    truth = solve_ivp(rate, (0, 120), [0], t_eval=found.trace.time, max_step=0.2, rtol=1e-8)
    assert_right(found, {"y": truth.y[0]})


def test_a_thermostat_that_is_hidden_behind_the_lag_of_its_pump():
    def rates(_, x, on):
        return (10 + 20 * x[1] - x[0]) / 200, (on - x[1]) / 5

    def switch(_, x, on):
        return x[0] - 19.5 - on

    switch.terminal = True
    found = run(plant={"pump": PUMP, "room": ROOM}, duration=300)
    now, state, on, rows = 0, [18, 0], 1, []
    while now < 300:
        options = {"args": [on], "events": switch, "dense_output": True, "rtol": 1e-10}
        part = solve_ivp(rates, (now, 300), state, atol=1e-10, **options)
        now, state, on = part.t[-1], part.y[:, -1], 1 - on
        rows += [part.sol(time) for time in range(len(rows), int(now) + 1)]
    assert_right(found, dict(zip(["room", "flow"], np.transpose(rows), strict=True)))
