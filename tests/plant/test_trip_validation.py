"""`python -m scripts.validate trips`, on trips that are made up here."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import cosim
from scripts.validate import trip_fits, trips
from scripts.validate.__main__ import main

TIME = np.arange(61.0)
SCORED = ["cabin_temperature", "battery_temperature", "battery_voltage", "battery_current"]


def made_up(name, ambient):
    given = {"trip": name, "day": name, "time": TIME, "speed": 40 + 30 * np.sin(TIME / 12)}
    given |= {"elevation": 500 + TIME / 10, "ambient_temperature": ambient, "cabin_setpoint": 22}
    given |= {"cabin_temperature": 18.0, "battery_temperature": 15.0, "state_of_charge": 60.0}
    return pd.DataFrame(given | {"battery_voltage": 350.0, "battery_current": -20.0})


def save(rows, folder):
    units = {name: (trips.UNITS | trips.ONLY_FITTED).get(name) for name in rows}
    trips.write(rows, units, folder / "trips.csv")
    return folder / "trips.csv"


def predicted(rows, folder, values=None):
    return trips.predict(trips.read_trips(save(rows, folder)), values)


def scored(rows, folder):
    return CliRunner().invoke(main, ["trips", str(save(rows, folder))])


def test_known_errors_come_out_as_the_scores_whatever_is_missing(tmp_path):
    both = []
    for name, ambient, ratio in ("cold", -5, 1.02), ("hot", 30, 0.9):
        rows = made_up(name, ambient).drop(columns=["day", "state_of_charge"])
        rows.loc[20:29, "speed"] = np.linspace(rows.speed[20], rows.speed[29], 10)
        model = predicted(rows, tmp_path)
        rows["battery_current"] = -model.battery_power / 350 / ratio
        rows["cabin_temperature"] = model.cabin_sensor + 2 * (TIME > 0)
        rows["battery_temperature"] = model.battery_temperature - 0.5 * (TIME > 0)
        rows.loc[40:41, "cabin_temperature"] = trips.SENSOR_RANGE[0]
        rows.loc[50:54, SCORED] = None
        both.append(rows.drop(range(21, 29)).assign(time=lambda trip: trip.time + 1000))
    no_speed = both[0].assign(trip="parked", speed=None)
    done = scored(pd.concat([*both, no_speed]), tmp_path)
    assert done.exit_code == 0, done.exception
    cabin, battery = 2 * (45 / 46) ** 0.5, 0.5 * (47 / 48) ** 0.5  # the first rows have no error
    expected = {"energy": 0.06, "cabin": cabin, "battery": battery, "trips": 2}
    assert json.loads(done.stdout) == pytest.approx(expected, rel=1e-3)
    assert "trips.csv:108: trip parked has no speed; left out" in done.stderr


def test_no_measurement_but_the_first_values_reaches_the_model(tmp_path):
    rows = made_up("one", 5)
    other = rows.assign(heater_power=3000, air_conditioning_power=500, day="later")
    other.loc[1:, [*SCORED, "state_of_charge"]] *= 1.3
    other.loc[0, ["battery_voltage", "battery_current"]] = 300, 0
    model = predicted(rows, tmp_path)
    assert predicted(other, tmp_path).equals(model)
    assert model.loc[0, ["cabin_sensor", "battery_temperature"]].tolist() == pytest.approx([18, 15])


@pytest.mark.parametrize(
    "time, message", [(TIME % 30, "do not rise"), (10 * TIME, "one for each second")]
)
def test_times_that_cannot_be_a_trip_are_refused(tmp_path, time, message):
    assert message in str(scored(made_up("one", 5).assign(time=time), tmp_path).exception)


def test_columns_are_found_however_they_are_spelt_and_wrong_units_are_refused(tmp_path):
    file = save(made_up("one", 5), tmp_path)
    clean, text = trips.read_trips(file), file.read_text()
    file.write_text(text.replace("state_of_charge", "State Of Charge"))
    assert trips.read_trips(file).equals(clean)
    file.write_text(text.replace("[km/h]", "[kg]"))
    with pytest.raises(cosim.InputError, match="speed"):
        trips.read_trips(file)


def test_a_fit_finds_the_resistance_that_made_the_voltage(tmp_path):
    rows = made_up("one", 15).assign(heater_power=0, air_conditioning_power=0)
    rows["battery_current"] = np.where(TIME % 20 < 10, -10, -100)
    rows["battery_voltage"] = 370 + 0.1 * rows.battery_current
    rows["state_of_charge"] = None
    rows.loc[0, "state_of_charge"] = 60
    rows["battery_temperature"] = 25
    [found] = trip_fits.fit(trips.read_trips(save(rows, tmp_path), to_fit=True), ["cells"], 1)
    assert found.values["parameters.battery.resistance"] == pytest.approx(0.1, rel=0.02)
