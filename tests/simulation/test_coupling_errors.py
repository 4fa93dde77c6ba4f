"""With defaults, coupled plants are within the tolerance of exact solutions, and say how far."""

import numpy as np
import pytest
from coupled import block, error_of_run, model, random_system, thermostat_truth
from running import controller, run
from scipy.linalg import expm
from specimens import specimen

import cosim

LAG, GAIN, INTEGRATOR = specimen("lag"), specimen("gain"), specimen("integrator")
KINDS = ["co_simulation", "model_exchange"]
ROOM = "T += (10 + 20 * q - T) * -expm1(-size / 20)"
RELAY = "if (T > 20.5) q = 0; if (T < 19.5) q = 1"


def assert_within(found, tolerance=1e-3, **truth):
    """The estimate is within the tolerance, and the error is not much above the estimate."""
    assert found.coupling_error <= tolerance
    assert error_of_run(found, truth) <= min(max(3 * found.coupling_error, 1e-4), tolerance)


def solution(matrix, start, times):
    return np.transpose([expm(np.multiply(matrix, time)) @ start for time in times])


def oscillator(pace=1.0, steps=(None, None)):
    return {
        "spring": block(INTEGRATOR, "x", "v", steps[0], gain=-pace),
        "mass": block(INTEGRATOR, "v", "x", steps[1], gain=pace, y_start=1),
    }


@pytest.mark.parametrize("seed", range(8))
def test_random_linear_systems(seed):
    pace = [1, 1000, 1e-4][seed % 3]
    system = random_system(seed, pace=pace)
    times = {"duration": 10 / pace, "sample_period": [0.1, 1][seed % 2] / pace, "step": 1 / pace}
    found = run(plant=system.plants(), **times)
    assert_within(found, **system.truth(found.trace.time))


@pytest.mark.parametrize("kind", KINDS)
def test_two_lags_that_holding_makes_unstable(kind):
    lag, same = specimen("lag", kind=kind), {"time_constant": 0.5, "y_start": 1}
    plants = {"a": block(lag, "b", "a", gain=-3, **same), "b": block(lag, "a", "b", **same)}
    found = run(plant=plants, duration=20)
    a, b = solution([[-2, -6], [2, -2]], [1, 1], found.trace.time)
    assert_within(found, a=a, b=b)
    assert abs(run(plant=plants, duration=20, coupling="held").trace["a"][-1]) > 100


@pytest.mark.parametrize("tolerance", [1e-2, 1e-3, 1e-5])
def test_a_drifting_phase_counts(tolerance):
    found = run(plant=oscillator(), duration=40, coupling={"tolerance": tolerance})
    assert_within(found, tolerance, x=np.cos(found.trace.time))


@pytest.mark.parametrize("shares", [(1, 1), (1, 3), (1, None)])
def test_the_error_falls_with_the_square_of_the_plants_own_steps(shares):
    def error(step):
        plants = oscillator(steps=[share and share * step for share in shares])
        found = run(plant=plants, duration=6, sample_period=0.6, coupling={"tolerance": 1e-4})
        error = error_of_run(found, {"x": np.cos(found.trace.time)})
        assert error / 2 < found.coupling_error < 5 * error
        assert "shorten the step of plant 'spring'" in found.notes[0]
        return error

    assert error(0.1) / error(0.025) > 12


def test_a_quick_plant_in_a_slow_loop():
    plants = {
        "a": block(LAG, "b", "a", gain=-2, time_constant=1e-4),
        "b": block(LAG, "a", "b", time_constant=10, y_start=1),
    }
    found = run(plant=plants, duration=20)
    a, b = solution([[-1e4, -2e4], [0.1, -0.1]], [0, 1], found.trace.time)
    assert_within(found, a=a, b=b)


def test_two_masses_in_close_contact_warm_at_the_right_rate():
    """Every signal is smooth at any step, and yet a long step loses most of the heat."""
    plants = {
        "a": block(LAG, "c", "a", time_constant=0.2),
        "b": block(LAG, "a", "b", time_constant=0.2),
    }
    found = run(plant=plants, signals={"c": "b + 0.2"}, duration=40)
    time = found.trace.time
    assert_within(found, a=time / 2 - 0.05 * np.expm1(-10 * time))


def test_a_small_range_on_a_large_value():
    source = model(output="u = 1e5 + sin(time)", u=0)
    plants = {"source": source, "sink": block(LAG, "u", "y", time_constant=1e-6, y_start=1e5)}
    found = run(plant=plants, duration=5)
    assert_within(found, y=1e5 + np.sin(found.trace.time))


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_passes_down_a_chain_at_once(kind):
    gain = specimen("gain", kind=kind)
    plants = {a + b: block(gain, a, b, gain=2) for a, b in ("yz", "ux", "xy")}
    trace = run(plant=plants, duration=4, inputs={"u": {0: 1, 2: 5}}).trace
    assert list(trace["z"]) == [8, 8, 40, 40, 40]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [-2, -1, 2])
def test_a_linear_loop_has_its_one_solution(kind, factor):
    gain = specimen("gain", kind=kind)
    plants = {"a": block(gain, "e", "x"), "b": block(gain, "x", "y", gain=factor)}
    inputs = {"u": {0: 1, 2: 5, 3: {"ramp_to": 0, "over": 2}}}
    trace = run(plant=plants, signals={"e": "u + y"}, inputs=inputs, duration=6).trace
    assert trace["x"] == pytest.approx(trace["u"] / (1 - factor), abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_loop_that_is_not_linear(kind):
    first = model("y", output="x = 10 * sin(time) - y", x=0, kind=kind)
    second = model("x", output="y = 3 * x * x * x", y=0, kind=kind)
    trace = run(plant={"first": first, "second": second}, duration=4).trace
    assert trace["x"] + 3 * trace["x"] ** 3 == pytest.approx(10 * np.sin(trace.time), abs=5e-3)


def test_a_relay_keeps_its_levels_and_its_rhythm():
    room = model("q", step=f"{ROOM}; wrong += q != 0 && q != 1", T=19.5, wrong=0)
    found = run(plant={"room": room, "relay": model("T", step=RELAY, q=1)}, duration=40)
    assert_within(found, T=thermostat_truth(found.trace.time))
    assert not found.trace["wrong"].any()


def test_a_repeat_knows_a_relay_s_levels_before_its_first_switch():
    plants = {"room": model("q", step=ROOM, T=19.5), "relay": model("T", step=RELAY, q=1)}
    found = run(plant=plants, duration=20, coupling={"tolerance": 5e-4})
    assert_within(found, 2e-5, T=thermostat_truth(found.trace.time))  # since none is late


@pytest.mark.parametrize("moment", [2, 2.37, 2.99])
def test_a_jump_between_two_rows(moment):
    plants = {"timer": model(output=f"u = time >= {moment}", u=0), "lag": LAG}
    found = run(plant=plants, duration=6)
    assert_within(found, y=-np.expm1(-np.maximum(found.trace.time - moment, 0)))


def test_no_input_is_predicted_past_its_range_or_below_zero():
    def bounded(xml):
        return xml.replace('<Real start="0"', '<Real max="1" start="0"')

    source = model(output="u = fmax(fmin(time / 1.3, 1) - fmax(time - 3, 0) / 1.7, 0)", u=0)
    sink = model("u", step="wrong += u > 1 || u < 0", wrong=0, options={"edit": bounded})
    assert not run(plant={"source": source, "sink": sink}, duration=7).trace["wrong"].any()


@pytest.mark.parametrize("times", [{"sample_period": 1}, {"sample_period": 60, "step": 60}])
def test_a_ramp_gives_the_same_energy_at_any_period(times):
    inputs = {"u": {0: {"from": 0, "ramp_to": 4, "over": 90}}}
    found = run(plant=INTEGRATOR, inputs=inputs, duration=120, **times)
    assert found.trace["y"][-1] == pytest.approx(4 * 45 + 4 * 30, rel=1e-9)


def test_a_table_that_is_finer_than_the_rows(tmp_path):
    times, values = np.arange(41) / 10, np.random.default_rng(0).normal(size=41)
    np.savetxt(
        tmp_path / "u.csv", np.c_[times, values], delimiter=",", header="time,u", comments=""
    )
    inputs = {"u": {"csv": str(tmp_path / "u.csv"), "between": "linear"}}
    found = run(plant=INTEGRATOR, inputs=inputs, duration=4, warm_up=1)
    area = values[0] + (values[1:] + values[:-1]).sum() / 20
    assert found.trace["y"][-1] == pytest.approx(area, abs=1e-6)


@pytest.mark.parametrize("law", [lambda t, b: (np.sin(t / 3) - b,), lambda _, b: (float(b < 0.1),)])
def test_under_a_controller(law):
    plants = {"a": block(LAG, "e", "a"), "b": block(LAG, "a", "b", time_constant=2)}
    controllers = [controller(law, 1, {"b": "1"})]
    found = run(plant=plants, signals={"e": "u - 3 * b"}, controllers=controllers, duration=15)
    onwards, state, truth = expm([[-1, -3, 1], [0.5, -0.5, 0], [0, 0, 0]]), np.zeros(3), []
    for time in found.trace.time:
        truth.append(state[1])
        state = onwards @ [*state[:2], *law(time, state[1])]
    assert_within(found, b=np.array(truth))


@pytest.mark.parametrize("has_relay", [False, True])
def test_a_simulation_cannot_be_repeated_and_takes_shorter_steps(has_relay):
    thermostat = {"room": model("q", step=ROOM, T=19.5), "relay": model("T", step=RELAY, q=1)}
    scenario = {"plant": thermostat if has_relay else oscillator(), "duration": 20}
    signal, truth = ("T", thermostat_truth) if has_relay else ("x", np.cos)
    with cosim.Simulation(scenario, in_process=True) as simulation:
        simulation.advance(12)
        assert simulation[signal] == pytest.approx(truth(np.array(12.0)), abs=2e-3)
        simulation.advance()
        found = simulation.finish()
    error = error_of_run(found, {signal: truth(found.trace.time)})
    assert error < min(3 * found.coupling_error, 1e-3)


def test_a_jump_at_the_very_end_is_passed_on():
    plants = {"timer": model(output="u = time > 2.9999999", u=0), "gain": GAIN}
    assert list(run(plant=plants, duration=3).trace["y"]) == [0, 0, 0, 1]


def test_a_real_output_that_only_claims_to_be_discrete():
    def claiming(xml):
        return xml.replace('variability="continuous"', 'variability="discrete"')

    source = model(output="u = sin(time)", u=0, options={"edit": claiming})
    sink = model("u", step="y += u * size", y=0, options={"edit": claiming})
    found = run(plant={"source": source, "sink": sink}, duration=6)
    assert found.trace["y"] == pytest.approx(1 - np.cos(found.trace.time), abs=2e-3)


def test_half_the_step_is_a_quarter_of_the_tolerance():
    scenario = {"plant": oscillator(), "duration": 9, "metrics": {"end": {"final": "x"}}}
    (found,) = cosim.run(scenario, half_step=True, in_process=True).runs
    assert found.half_step.coupling_error < 0.00025
    assert 0 < abs(found.moves["end"]) < 0.002


def test_a_sampled_output_that_jumps_at_the_instants_is_exact():
    source = model(output="u = fmod(floor(time + 1e-9), 3)", u=0)
    found = run(plant={"source": source, "sum": INTEGRATOR}, duration=30)
    assert found.trace["y"][1:] == pytest.approx(np.cumsum(found.trace["u"])[:-1], abs=1e-3)


def test_the_solver_of_model_exchange_adds_little_to_the_estimated_error():
    system = random_system(5000)
    system.kind = "model_exchange"
    found = run(plant=system.plants(), duration=20)
    assert error_of_run(found, system.truth(found.trace.time)) < 2 * found.coupling_error
