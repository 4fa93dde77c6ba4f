"""The heat pumps say when a run leaves the conditions in which their model holds."""

import pytest

import cosim

HELD = {"airflow": 300, "compressor_speed": 3000, "eev1_opening": 100, "eev2_opening": 80}


def notes(plant, **inputs):
    scenario = {"plant": plant, "duration": 20, "inputs": HELD | inputs}
    (run,) = cosim.run(scenario, in_process=True).runs
    assert run.error is None
    return " ".join(run.notes)


@pytest.mark.parametrize("plant", ["co2_heat_pump", "co2_heat_pump_large"])
@pytest.mark.parametrize(
    ("inputs", "named"),
    [
        ({"ambient_temperature": 40}, "ambient_temperature"),
        ({"ambient_temperature": -35}, "ambient_temperature"),
        ({"ambient_temperature": 0, "inlet_temperature": 45}, "inlet_temperature"),
        ({"ambient_temperature": 0, "airflow": 1200}, "airflow"),
        ({"ambient_temperature": 0, "face_velocity": 0}, "face_velocity"),
        ({"ambient_temperature": 2, "ambient_humidity": "98 %"}, "frost"),
        ({"ambient_temperature": {0: -20, 10: -3}, "ambient_humidity": 90}, "frost"),
    ],
)
def test_a_run_outside_them_gets_a_note(plant, inputs, named):
    assert named in notes(plant, **inputs)


@pytest.mark.parametrize(
    "inputs",
    [
        {"ambient_temperature": 2},
        {"ambient_temperature": 2, "ambient_humidity": 50},
        {"ambient_temperature": -20, "ambient_humidity": 98},
    ],
)
def test_a_run_inside_them_gets_none(inputs):
    assert not notes("co2_heat_pump", **inputs)


@pytest.mark.parametrize(("humidity", "noted"), [(98, True), (None, False)])
def test_the_cabins_humidity_counts(humidity, noted):
    inputs = {"ambient_temperature": 2, "ambient_humidity": humidity}
    scenario = {"extends": "cabin_cold_start_-20", "inputs": inputs, "duration": 20, "expect": None}
    (run,) = cosim.run(scenario, controllers="rule", in_process=True).runs
    assert any("frost" in note for note in run.notes) == noted
