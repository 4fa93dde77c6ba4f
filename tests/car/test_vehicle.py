"""The drivetrain and the battery, run as FMUs: known answers, balances and limits."""

import numpy as np
import pytest

import cosim

BOTH = {"drivetrain": "drivetrain", "battery": "battery"}
CAR = {"mass": 1000, "rolling_coefficient": 0.01, "cold_rolling": 0.02, "drag_area": 0.5}
LOSSLESS = CAR | {"loss_share": 0, "copper_loss": 0, "running_loss": 0}
RANGES = {
    "vehicle_speed": (0, 200),
    "announced_acceleration": (-5, 5),
    "slope": (-30, 30),
    "ptc_power": (0, 8000),
    "chiller_heat": (0, 300),
    "battery_cooling": (0, 1),
    "heat_recovery": (0, 1),
    "battery_warming": (0, 1),
}


def simulate(plant, inputs, duration, **keys):
    inputs = {"ambient_temperature": 20} | inputs
    scenario = {"plant": plant, "inputs": inputs, "duration": duration, **keys}
    (run,) = cosim.run(scenario, in_process=True).runs
    assert run.status == "ok", run.error
    return run


def change(series):
    return series.iloc[-1] - series.iloc[0]


@pytest.mark.parametrize("ambient, slope", [(20, 0), (-20, 0), (35, 5)])
def test_the_steady_power_is_the_road_load(ambient, slope):
    inputs = {"vehicle_speed": 90, "ambient_temperature": ambient, "slope": slope}
    angle, density = np.arctan(slope / 100), 101325 / 287.05 / (ambient + 273.15)
    rolling = 0.01 * (1 + 0.2 * (np.tanh((12 - ambient) / 10) + np.tanh(0.8)))
    force = 9810 * (rolling * np.cos(angle) + np.sin(angle)) + density / 4 * 25**2
    frame = simulate("drivetrain", inputs, 2, parameters=LOSSLESS).frame
    assert frame.drive_power.tolist() == pytest.approx([25 * force] * 3, rel=1e-3)


@pytest.mark.parametrize(
    "speed, acceleration",
    [
        ({second: 7.2 * second for second in range(11)}, {0: 2, 10: 0}),
        ({second: 7.2 * second for second in range(11)}, 0),
        ({0: 0, 1: {"ramp_to": 72, "over": 10}}, {0: 0, 1: 2, 11: 0}),
        ({0: 0, 1: 72}, {0: 0, 20: 1, 25: 0}),
    ],
    ids=["announced", "not announced", "a true ramp", "announced wrongly"],
)
def test_reaching_a_speed_takes_its_kinetic_energy(speed, acceleration):
    frictionless = LOSSLESS | {"rolling_coefficient": 0, "drag_area": 0}
    parameters = {f"drivetrain.{name}": value for name, value in frictionless.items()}
    inputs = {"vehicle_speed": speed, "announced_acceleration": acceleration, "auxiliary_power": 0}
    run = simulate(BOTH, inputs, 90, parameters=parameters | {"battery.resistance": 1e-5})
    assert -3.6e6 * change(run.frame.stored_energy) == pytest.approx(1050 / 2 * 20**2, rel=0.005)


def test_a_table_of_speeds_gives_the_same_at_any_spacing_unless_it_is_held(tmp_path):
    def consumption(spacing, **keys):
        times = np.arange(0, 121, spacing)
        speeds = np.interp(times, [0, 10, 30, 60, 80, 110, 120], [0, 0, 60, 80, 80, 0, 0])
        rows = "".join(
            f"{time:.1f},{speed:.4f}\n" for time, speed in zip(times, speeds, strict=True)
        )
        (file := tmp_path / f"{spacing}.csv").write_text(f"time,vehicle_speed\n{rows}")
        run = simulate(BOTH, {"vehicle_speed": {"csv": str(file), **keys}}, 120, coupling="held")
        return run.metrics["consumption"], run.trace["announced_acceleration"][15]

    usual = consumption(1)
    assert usual[1] == pytest.approx(3 / 3.6)
    for other in consumption(10), consumption(0.1), consumption(10, between="linear"):
        assert other == pytest.approx(usual, rel=1e-4)
    jumping, announced = consumption(10, between="hold")
    assert jumping > 1.1 * usual[0] and announced == 0


def test_a_drive_past_empty_misses_and_one_that_gains_charge_has_no_range():
    keys = {"coupling": "held", "parameters": {"battery.start_charge": 0.01}}
    past = simulate(BOTH, {"vehicle_speed": 120}, 120, **keys)
    assert past.requirements["within_capacity"].met is False
    down = simulate(BOTH, {"vehicle_speed": 50, "slope": -8}, 30, **keys)
    assert down.requirements["within_capacity"].met
    assert down.metrics["consumption"] < 0 and down.metrics["range"] is None


def test_an_interfaces_requirement_follows_a_rename():
    pack = {"use": "battery", "rename": {"state_of_charge": "soc"}}
    run = simulate({"battery": pack}, {"battery_power": 5e4}, 60, parameters={"start_charge": 0})
    assert run.requirements["within_capacity"].margin == pytest.approx(run.trace["soc"][-1] + 0.01)


def test_a_cold_or_full_battery_recuperates_less_and_never_passes_its_limit():
    def downhill(ambient, charge):
        inputs = {"vehicle_speed": 90, "slope": -12, "ambient_temperature": ambient}
        keys = {"coupling": "held", "parameters": {"battery.start_charge": charge}}
        run = simulate(BOTH, inputs, 10, **keys)
        assert (-run.frame.battery_power <= run.frame.charge_limit).all() and not run.notes
        return change(run.frame.state_of_charge)

    assert downhill(20, 0.5) > 2 * downhill(-20, 0.5) > 0 > downhill(20, 1)


def test_the_resistance_follows_the_measured_packs():
    def resistance(ambient):
        inputs = {"battery_power": {0: 0, 1: 20000}, "ambient_temperature": ambient}
        frame = simulate("battery", inputs, 2, record=["voltage", "current"]).frame
        return -change(frame.voltage) / frame.current.iloc[-1]

    assert resistance(2) / resistance(31) == pytest.approx(174 / 60, rel=0.03)


def test_the_range_is_where_a_full_battery_runs_out():
    inputs = {"vehicle_speed": 90, "ptc_power": 1000, "fan_power": 100}
    run = simulate(BOTH, inputs, "2 h", step=30, parameters={"battery.start_charge": 1})
    frame = run.frame
    assert (frame.battery_power - frame.drive_power).tolist() == pytest.approx([1550] * len(frame))
    empty = np.interp(0, -frame.state_of_charge, frame.time)
    assert run.metrics["range"] == pytest.approx(empty / 3600 * 90, rel=0.01)
    assert run.requirements["within_capacity"].first_violation == pytest.approx(empty, rel=0.03)


def test_each_valve_sends_the_heat_its_own_way():
    def end(**valves):
        inputs = {"battery_power": 0, "drive_heat": 500, "chiller_heat": 200} | valves
        return simulate("battery", inputs, 600, step=60).frame.iloc[-1]

    shut = end()
    assert shut.battery_temperature == pytest.approx(20) and shut.coolant_temperature < 5
    assert end(battery_cooling=1).battery_temperature < 19.95
    assert end(battery_warming=1).battery_temperature > 20.1
    recovering = end(heat_recovery=1)
    assert 20 < recovering.coolant_temperature < shut.drive_coolant_temperature
    assert recovering.battery_temperature == pytest.approx(20)


def test_energy_balances_across_both_plants():
    terms = ["road_power", "brake_power", "ambient_loss"]
    record = [f"drivetrain.{name}" for name in ["stored_energy", *terms]]
    record += ["battery.stored_heat", "battery.ambient_loss"]
    inputs = {"ambient_temperature": -15, "ptc_power": 3000, "chiller_heat": 800}
    inputs |= {
        "vehicle_speed": {0: 0, 10: {"ramp_to": 120, "over": 30}, 150: {"ramp_to": 30, "over": 12}}
    }
    inputs |= {"slope": 2, "heat_recovery": 1, "battery_cooling": 0.3, "battery_warming": 0.5}
    frame = simulate(BOTH, inputs, 200, step=0.5, record=record).frame
    assert frame["drivetrain.brake_power"].max() > 10e3
    given = -3.6e6 * change(frame.stored_energy)
    kept = change(frame["drivetrain.stored_energy"] + frame["battery.stored_heat"])
    lost = frame[[*record[1:4], record[5], "ptc_power", "auxiliary_power", "chiller_heat"]]
    assert kept + np.trapezoid(lost.sum(axis=1), frame.time) == pytest.approx(given, rel=0.001)


@pytest.mark.parametrize("seed", range(10))
def test_they_run_in_any_weather_at_any_commands(seed):
    random = np.random.default_rng(seed)
    step = int(random.choice([1, 10, 60]))

    def draw(low, high):
        return float(random.choice([low, high, random.uniform(low, high)]))

    inputs = {name: {step * n: draw(*ends) for n in (0, 1, 4, 20)} for name, ends in RANGES.items()}
    inputs["ambient_temperature"] = draw(-30, 45)
    keys = {"step": step, "coupling": "held", "parameters": {"battery.start_charge": draw(0, 1)}}
    assert np.isfinite(simulate(BOTH, inputs, 30 * step, **keys).frame).all(axis=None)
