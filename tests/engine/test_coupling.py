"""Several plants, and units on every connection."""

import numpy as np
import pytest
from coupled import block
from running import controller, error_of, refusal, run
from specimens import specimen

LAG, GAIN, INTEGRATOR = specimen("lag"), specimen("gain"), specimen("integrator")


def test_the_error_of_held_inputs_halves_with_the_step():
    def error(step):
        plants = {
            "spring": block(INTEGRATOR, "position", "speed", gain=-1),
            "mass": block(INTEGRATOR, "speed", "position", y_start=1),
        }
        trace = run(plant=plants, duration=2, sample_period=step, coupling="held").trace
        return np.abs(trace["position"] - np.cos(trace.time)).max()

    errors = [error(step) for step in (0.02, 0.01, 0.005)]
    assert errors[0] / errors[1] == pytest.approx(2, rel=0.05)
    assert errors[1] / errors[2] == pytest.approx(2, rel=0.05)


def test_plants_at_their_own_steps_converge_in_the_second_order():
    def error(step):
        plants = {"a": block(LAG, "u", "x", step), "b": block(LAG, "x", "y", 1.5 * step)}
        trace = run(plant=plants, duration=6, sample_period=0.6, inputs={"u": 1}).trace
        return np.abs(trace["y"] - (1 - (1 + trace.time) * np.exp(-trace.time))).max()

    assert error(0.1) / error(0.05) == pytest.approx(4, rel=0.1)


def test_two_instances_of_an_fmu_with_globals_stay_apart():
    shared = specimen("global_state")
    plants = {"a": block(shared, "u", "a"), "b": block(shared, "v", "b")}
    trace = run(plant=plants, duration=3, inputs={"u": 1, "v": 10}).trace
    assert (trace["a"][-1], trace["b"][-1]) == (3, 30)


def test_first_values_pass_down_a_chain_whatever_its_order():
    plants = {"c": block(GAIN, "c_in", "z", gain=5), "a": block(GAIN, "u", "x", gain=2)}
    plants["b"] = block(GAIN, "x", "y", offset=1)
    only = run(plant=plants, duration=1, inputs={"u": 3}, signals={"c_in": "y + 3"})
    assert only.trace["z"][0] == 50
    assert only.notes == ()


def test_feedthrough_lags_one_step_after_the_start():
    assert list(run(plant=GAIN, duration=3, inputs={"u": {0: 1, 2: 5}}).trace["y"]) == [1, 1, 1, 5]


def test_a_parameter_can_take_another_plants_first_value():
    plants = {
        "second": block(LAG, "x", "y", y_start={"signal": "u"}),
        "first": block(LAG, "u", "x", y_start=7),
    }
    assert run(plant=plants, duration=1, inputs={"u": 0}).trace["y"][0] == 7


def test_a_loop_of_feedthrough_is_named_and_solved_at_the_start():
    plants = {"a": block(GAIN, "y", "x", gain=0.5, offset=1), "b": block(GAIN, "x", "y")}
    only = run(plant=plants, duration=2)
    assert only.trace["x"] == pytest.approx(2)
    assert "y -> x -> y" in only.notes[0]


@pytest.mark.parametrize("gain", [3, -1, 1])
def test_a_held_loop_that_cannot_settle_fails_with_its_signals(gain):
    plants = {"a": block(GAIN, "y", "x", gain=gain, offset=1), "b": block(GAIN, "x", "y")}
    assert "y -> x -> y has no stable first value" in error_of(
        plant=plants, duration=2, coupling="held"
    )


def test_kelvin_arrives_in_celsius():
    plants = {
        "source": block(specimen("lag", units={"y": "K"}), "u", "t", y_start=300),
        "sink": block(specimen("gain", units={"u": "degC"}), "t", "seen"),
    }
    trace = run(plant=plants, duration=2, inputs={"u": 300}).trace
    assert trace["seen"] == pytest.approx(26.85)
    assert trace["t"] == pytest.approx(300)
    assert trace.units["t"] == "K"


def test_a_controller_works_in_its_own_units():
    seen = []
    law = controller(lambda _, y: seen.append(y) or (60,), 1, {"y": "degF"}, {"u": "rpm"})
    plant = specimen("gain", units={"u": "rad/s", "y": "degC"})
    trace = run(plant=plant, duration=1, controllers=[law]).trace
    assert trace["y"][1] == pytest.approx(2 * np.pi)
    assert seen == pytest.approx([32, 32 + 1.8 * 2 * np.pi])


def test_a_mismatch_of_dimension_is_refused():
    plants = {
        "source": block(specimen("lag", units={"y": "K"}), "u", "t"),
        "sink": block(specimen("gain", units={"u": "bar"}), "t", "seen"),
    }
    assert "t is in K, but here 'u' is in bar" in refusal(plant=plants, duration=1, inputs={"u": 1})


def test_two_writers_of_one_signal_are_refused():
    message = refusal(plant={"a": LAG, "b": LAG}, duration=1, inputs={"u": 1})
    assert "'y' has two writers, plant 'b' and plant 'a'" in message
    law = controller(lambda _: (1,))
    assert "'u' has two writers" in refusal(
        plant=LAG, duration=1, inputs={"u": 1}, controllers=[law]
    )


def test_parameters_and_records_name_their_plant():
    plants = {"a": block(LAG, "u", "x"), "b": block(LAG, "x", "y")}
    common = {"plant": plants, "duration": 1, "inputs": {"u": 1}}
    trace = run(**common, parameters={"a.gain": 3}, record=["a.der_y"]).trace
    assert trace["a.der_y"] == pytest.approx(3 * np.exp(-trace.time))
    assert "start it with one of a, b" in refusal(**common, parameters={"gain": 3})


def test_an_fmu_is_a_controller_like_one_in_python(tmp_path):
    import cosim

    ecu = specimen("ecu", units={"measurement": "K", "setpoint": "K"})
    (tmp_path / "ecu.yaml").write_text(
        f"fmu: {ecu}\nperiod: 0.5 s\n"
        "inputs: {target: setpoint, y: measurement}\noutputs: {u: command}\n"
    )
    python = controller(lambda _, target, y: (0.8 * (target - y),), 0.5, {"target": "K", "y": "K"})
    result = cosim.run(
        {
            "plant": specimen("lag", units={"y": "degC"}),
            "controllers": [{"use": tmp_path / "ecu.yaml", "options": {"kp": 0.8}}, python],
            "warm_up": 1,
            "duration": 5,
            "inputs": {"target": {0: "20 degC", 2: "30 degC"}},
        }
    )
    assert result["ecu"].trace["y"][-1] == pytest.approx(30 * 0.8 / 1.8, rel=0.01)
    np.testing.assert_allclose(result["ecu"].trace["y"], result["Law"].trace["y"])
