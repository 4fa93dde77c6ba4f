"""The supervisor, in the whole car."""

import pickle

import numpy as np
import pytest
from cosim_controllers.climate import Climate
from cosim_controllers.climate.modes import Mode

import cosim

STEADY = {"vehicle_speed": 50}


def scenario(inputs, minutes=30, options=None, **keys):
    """The shipped requirements apply to a drive of full length."""
    whole = {"extends": "wltc_23", "inputs": STEADY | inputs, "duration": f"{minutes} min"}
    whole |= {"controllers": [{"use": "climate", "options": options or {}}], "coupling": "held"}
    return (
        whole
        | {"step": 5, "sample_period": 5}
        | ({} if minutes >= 30 else {"requirements": None})
        | keys
    )


def drive(*arguments, **keys):
    result = cosim.run(scenario(*arguments, **keys), in_process=True)
    assert not result.failed, result.failed[0].error
    assert not result.misses
    return result.runs[0]


def modes(run):
    every = run.trace["climate_mode"]
    return [Mode(one) for one in every[np.diff(every, prepend=np.nan) != 0]]


def test_the_compressor_rests_on_a_mild_day():
    run = drive({"ambient_temperature": 23})
    assert modes(run) == [Mode.RESTING]
    assert run.metrics["compressor_energy"] + run.metrics["ptc_energy"] < 1e-3


@pytest.mark.parametrize("heating", ["rule", "fnn", "bfnn", "pi", "mpc"])
def test_each_controller_of_the_heat_pump_runs_the_heating(heating):
    run = drive({"ambient_temperature": -7}, 10, {"heating": heating})
    end = run.frame.iloc[-1]
    assert modes(run) == [Mode.HEATING]
    assert end.supply_temperature == pytest.approx(end.supply_setpoint, abs=3)
    assert end.booster < 0.01 and end.heating_capacity > 1.25 * end.compressor_power
    assert run.metrics["time_beyond_limits"] == 0


def test_the_booster_alone_gives_comfort_and_costs_range():
    pumped, resistive = (
        drive({"ambient_temperature": -7}, 30, {"heating": x}).metrics for x in ("pi", "booster")
    )
    assert resistive["compressor_energy"] < 1e-6
    assert resistive["time_to_comfort"] < 1.5 * pumped["time_to_comfort"]
    assert resistive["range"] < 0.92 * pumped["range"]


def test_the_booster_makes_up_for_a_heat_pump_at_its_top_speed():
    run = drive({"ambient_temperature": -20}, 30, {"recirculation": 0})
    assert run.frame.compressor_speed[420] > 6500 and run.frame.booster[420] > 0.5
    assert run.metrics["time_to_comfort"] < 900


def test_fresh_air_replaces_recirculation_when_the_windshield_nears_fog():
    frame = drive({"ambient_temperature": 0, "added_moisture": {0: 0, 900: 500}}).frame
    assert frame.recirculation[895] > 0.7 and frame.recirculation.iloc[-1] < 0.55


def test_it_dries_where_fresh_air_is_too_damp():
    rain = {
        "ambient_temperature": 21,
        "ambient_humidity": 100,
        "occupants": 4,
        "added_moisture": 500,
        "vehicle_speed": 100,
    }
    run = drive(rain, 20)
    assert modes(run)[-1] is Mode.DRYING and modes(run).count(Mode.DRYING) == 1
    assert run.frame.windshield_margin.loc[600:].min() > 0
    assert np.ptp(run.frame.booster.loc[900:]) < 0.15


@pytest.mark.parametrize(
    "ambient, mode", [(5, Mode.HEATING), (22, Mode.CHILLING), (38, Mode.COOLING)]
)
def test_a_hot_battery_is_cooled_in_any_mode(ambient, mode):
    run = drive(
        {"ambient_temperature": ambient}, 15, parameters={"battery.start_temperature": "42 degC"}
    )
    assert modes(run)[0] is mode
    assert run.frame.chiller_heat.loc[600:].mean() > 500


def test_waste_heat_warms_a_cold_battery_and_else_feeds_the_heat_pump():
    inputs = {"ambient_temperature": -7, "vehicle_speed": 110}
    first, second = (
        drive(inputs, 15, {"battery_warming": x}).frame.iloc[-1] for x in (True, False)
    )
    assert first.battery_temperature > second.battery_temperature + 0.5
    assert abs(first.chiller_heat) < 1 and second.chiller_heat > 300


def test_a_jump_of_the_setpoint_on_a_sultry_day_neither_fogs_nor_reverses_the_circuit():
    sultry = {"ambient_temperature": 31, "ambient_humidity": 95, "occupants": 4, "vehicle_speed": 0}
    run = drive(sultry | {"cabin_setpoint": {0: 17, 720: 28}}, 20)
    assert set(modes(run)) == {Mode.COOLING, Mode.DRYING}
    assert (
        run.frame.windshield_margin.loc[300:].min() > 0 and run.metrics["time_beyond_limits"] == 0
    )


def test_a_door_that_opens_at_a_light_load_does_not_starve_the_compressor():
    inputs = {
        "ambient_temperature": -20,
        "ambient_humidity": 94,
        "solar_irradiance": 530,
        "vehicle_speed": 67,
        "occupants": 2,
        "added_moisture": 150,
        "cabin_setpoint": {0: 22, 720: 17},
        "door_opening": {0: 0, 900: 1, 1020: 0},
    }
    eager = {"gain": 7, "booster_slack": 30, "hottest_supply": 56}
    assert drive(inputs, 18, eager).frame.suction_pressure.min() > 0.9


def test_frost_grows_until_a_defrost_clears_the_coil():
    cheaper = {"coupling": "held", "step": 5, "sample_period": 5}
    result = cosim.run("frost_2", overrides=cheaper, in_process=True)
    [run] = result.runs
    assert not result.misses and modes(run) == [Mode.HEATING, Mode.DEFROST, Mode.HEATING]
    defrost = run.frame[run.trace["climate_mode"] == Mode.DEFROST]
    assert defrost.blockage.iloc[0] > 0.5 and defrost.frost_mass.iloc[-1] < 0.02
    assert defrost.supply_temperature.min() > 15


def test_it_goes_back_to_a_mark_and_survives_pickling():
    loaded = pickle.loads(pickle.dumps(cosim.load(scenario({"ambient_temperature": -7}, 10))))
    with cosim.Simulation(loaded, controller="climate", in_process=True) as simulation:
        simulation.advance("1 min")
        mark = simulation.save()
        simulation.advance("2 min")
        speed = simulation["compressor_speed"]
        simulation.restore(mark)
        simulation.advance("2 min")
        assert simulation["compressor_speed"] == speed > 0
    assert pickle.loads(pickle.dumps(Climate(heating="bfnn"))).inner.shared


@pytest.mark.parametrize(
    "options, message",
    [
        ({"heating": "ptc"}, "choose rule, fnn, bfnn, pi, mpc or booster"),
        ({"heating": "rule", "weights": __file__}, "rule has no weights"),
        ({"recirculation": 85}, "a share from 0 to 1"),
        ({"reset_time": 0}, "above zero"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(cosim.InputError, match=message):
        cosim.load(scenario({}, 1, options))
