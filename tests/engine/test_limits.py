"""Actuator limits, the protection and sensors, on the shipped interface."""

import numpy as np
import pytest
from running import controller, error_of, refusal, run
from specimens import specimen

import cosim

PUMP = {
    "fmu": specimen("lag"),
    "interface": "heat_pump",
    "inputs": {"compressor_speed": {"variable": "u", "unit": "rpm"}},
    "outputs": {"supply_temperature": {"variable": "y", "unit": "degC", "scale": 0.01}},
}
SPEED = {"compressor_speed": "rpm"}


def speeds(wanted, period=10, duration=50, plant=PUMP, **scenario):
    law = controller(wanted, period, writes=SPEED)
    only = run(plant=plant, controllers=[law], duration=duration, sample_period=period, **scenario)
    return list(only.trace["compressor_speed"])


def test_the_first_update_is_larger_and_so_is_the_one_after_a_step():
    assert speeds(lambda _: (9000,)) == [2800, 3100, 3400, 3700, 4000, 4300]
    stepped = {"supply_setpoint": {0: 30, 15: 40}}
    assert speeds(lambda _: (9000,), inputs=stepped) == [2800, 3100, 3900, 4200, 4500, 4800]


def test_a_ramp_allows_no_larger_update():
    ramped = {"supply_setpoint": {0: 30, 10: {"ramp_to": 40, "over": 10}}}
    assert speeds(lambda _: (9000,), inputs=ramped) == [2800, 3100, 3400, 3700, 4000, 4300]


def test_rates_scale_with_the_period():
    assert speeds(lambda _: (9000,), period=5, duration=10) == [2400, 2550, 2700]


def test_a_suppliers_limits_override_the_interfaces():
    own = PUMP | {"actuators": {"compressor_speed": {"min": "800 rpm", "max": "50 rev/s"}}}
    assert speeds(lambda time: (9000 if time < 30 else 1,), plant=own, duration=110) == [
        2800, 3000, 3000, 2700, 2400, 2100, 1800, 1500, 1200, 900, 800, 800,
    ]  # fmt: skip


def test_a_controller_is_told_its_limits_and_reads_what_was_applied():
    told, read = {}, []
    law = controller(
        lambda _, speed: read.append(speed) or (500,), 20, {"compressor_speed": "rev/s"},
        {"compressor_speed": "rev/s"}, start=lambda _, context: told.update(context.limits),
    )  # fmt: skip
    run(plant=PUMP, controllers=[law], duration=20)
    assert vars(told["compressor_speed"]) == pytest.approx(
        {"min": 100 / 3, "max": 350 / 3, "start": 100 / 3, "rate": 10, "first_rate": 80 / 3}
        | {"off": 0}
    )
    assert read == pytest.approx([100 / 3, 60])


def test_an_actuator_driven_from_inputs_is_not_limited():
    trace = run(plant=PUMP, duration=2, inputs={"compressor_speed": {0: 0, 1: 9000}}).trace
    assert list(trace["compressor_speed"]) == [0, 9000, 9000]


def test_a_limit_does_not_hide_a_nan():
    law = controller(lambda _: (np.nan,), writes=SPEED)
    assert "set compressor_speed to nan" in error_of(plant=PUMP, duration=2, controllers=[law])


def test_a_plant_needs_only_what_the_run_uses():
    only = run(plant=PUMP, duration=9, controllers=[controller(lambda _: (2000,), writes=SPEED)])
    assert "energy" not in only.metrics
    assert only.metrics["compressor_travel"] == 0
    assert "no protection in this run" in only.notes[0]
    message = refusal(plant=PUMP, duration=9, controllers=["rule"], inputs={"supply_setpoint": 40})
    assert "reads 'discharge_pressure', which nothing writes; map it" in message
    assert "writes 'eev1_opening', which the plant does not take" in message
    assert "needs a signal" in refusal(plant=PUMP, duration=9, expect={"*": {"energy": {"max": 1}}})


def reckless(**overrides):
    flat_out = controller(lambda _: (7000,), 10, writes=SPEED)
    result = cosim.run("cold_start_-20", controllers=flat_out, overrides=overrides, in_process=True)
    return result["Law"]


def test_the_protection_acts_on_anybodys_controller():
    only = reckless(duration="15 min")
    assert only.metrics["protection_interventions"] > 0
    assert only.metrics["peak_discharge_pressure"] < 10
    assert only.trace["eev1_opening"].max() > only.trace["eev1_opening"][0]


def test_the_protection_leaves_alone_what_the_scenario_drives():
    only = reckless(**{"duration": "15 min", "inputs.eev1_opening": 80})
    assert only.metrics["protection_interventions"] > 0
    assert set(only.trace["eev1_opening"]) == {80}


def sensed(sensor, seed=0, duration=10, inputs=None, **scenario):
    """What a controller sees of an integrator, and the run."""
    seen = []
    law = controller(lambda _, y: seen.append(y) or (0,), 1, {"y": "K"}, {"spare": "1"})
    only = run(
        plant=specimen("integrator", units={"y": "K"}), controllers=[law], sensors={"y": sensor},
        seed=seed, duration=duration, inputs=inputs or {"u": 1}, **scenario,
    )  # fmt: skip
    assert seen == list(only.trace["y_measured"])
    return np.array(seen), only


def test_controllers_see_the_sensor_and_metrics_the_truth():
    seen, only = sensed({"bias": "-0.3 degC", "quantum": 2}, metrics={"last": {"final": "y"}})
    assert list(seen) == [0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10]
    assert sensed({"bias": 3}, metrics={"last": {"final": "y"}})[1].metrics == only.metrics


def test_a_lag_trails_a_ramp_exactly():
    seen, only = sensed({"lag": "2 s"})
    time = only.trace.time
    assert seen == pytest.approx(time - 2 * (1 - np.exp(-time / 2)))


def test_noise_has_its_size_and_follows_the_seed():
    first, again, other = (sensed({"noise": 0.5}, seed, 4000, {"u": 0})[0] for seed in (1, 1, 2))
    assert first.std() == pytest.approx(0.5, rel=0.05)
    assert list(first) == list(again) != list(other)


def test_a_sensor_sticks_and_drops_out():
    faults = [{"kind": "stuck", "from": 2, "to": 5}, {"kind": "dropout", "from": -2, "value": -1}]
    assert list(sensed({"faults": faults})[0]) == [0, 1, 1, 1, 1, 5, 6, 7, -1, -1, -1]
