"""A value in K is taken for a level or a difference only as far as the evidence goes."""

import pytest
from running import controller, error_of, refusal, run
from specimens import specimen

import cosim


def gain(unit, **starts):
    return specimen("gain", units={"u": unit, "y": unit, "offset": unit}, starts=starts)


def peak(bound, signal="y"):
    return {"metrics": {"m": {"max": signal}}, "expect": {"*": {"m": {"max": bound}}}}


def misses(**scenario):
    result = cosim.run({"duration": 1} | scenario, in_process=True)
    assert not result.failed
    return bool(result.misses)


def highest(frame):
    return frame["y"].max()


USES = [
    peak("5 degC"),
    {"metrics": {"m": {"mean": "y", "unit": "degC"}}},
    {"metrics": {"m": {"time_beyond": {"y": {"max": "41 degF"}}}}},
    {"metrics": {"m": {"mean_abs_error": "y", "setpoint": "5 degC"}}},
    peak("5 degC") | {"metrics": {"m": {"use": highest, "unit": "K"}}},
    {"plots": [{"title": "y", "signals": "y", "limits": ["5 degC"]}]},
    {"sensors": {"y": {"faults": [{"kind": "dropout", "from": 0, "value": "5 degC"}]}}},
    {"signals": {"z": {"formula": "y", "unit": "degC"}}},
    {"signals": {"z": "y > 5 degC"}},
    {"signals": {"z": {"formula": "30 degC - y", "unit": "K"}}},
    {"always": [controller(lambda _, y: (y,), 1, {"y": "degC"}, {"seen": "1"})]},
]


@pytest.mark.parametrize("use", USES)
def test_an_unmarked_output_meets_celsius_only_if_it_is_a_temperature(use):
    scenario = {"plant": gain("K"), "duration": 1} | use
    assert "`unit: delta_K`" in error_of(**scenario, inputs={"u": 8})
    run(**scenario, inputs={"u": 300})


def test_a_difference_that_grows_large_is_still_no_temperature():
    scenario = {"plant": gain("K"), "duration": 2} | peak("5 degC")
    assert "`unit: delta_K`" in error_of(**scenario, inputs={"u": {0: 40, 1: 200}})
    assert misses(**scenario, inputs={"u": {0: 0, 1: 300}})


@pytest.mark.parametrize(("unit", "missed"), [("delta_K", True), ("K abs", False)])
def test_the_plant_file_settles_it(unit, missed):
    plant = {"fmu": gain("K"), "inputs": {"u": "u"}}
    plant["outputs"] = {"y": {"variable": "y", "unit": unit}}
    assert misses(plant=plant, inputs={"u": 77}, **peak("5 degC")) == missed


def test_a_formula_that_is_computed_as_written_may_be_a_difference():
    scenario = {"plant": gain("W"), "duration": 1, "inputs": {"u": 6000}} | peak("5 degC", "rise")
    rise = {"formula": "y / (0.335 * 300)", "unit": "K"}
    assert "rise may be a difference or a level" in refusal(**scenario, signals={"rise": rise})
    assert misses(**scenario, signals={"rise": rise | {"unit": "delta_K"}})


def test_a_difference_is_one_without_conversion_too():
    lift = {"formula": "y - outside", "unit": "K", "convert": False}
    scenario = {"plant": gain("degC"), "inputs": {"u": 40, "outside": "-10 degC"}}
    assert misses(**scenario, signals={"lift": lift}, **peak("5 degC", "lift"))


def test_a_temperature_less_an_unmarked_difference_is_no_difference():
    scenario = {"plant": gain("K"), "duration": 1, "signals": {"z": "air - y"}}
    scenario |= peak("25 degC", "z")
    assert "z is taken for a difference" in error_of(**scenario, inputs={"u": 8, "air": "300 K"})
    assert misses(**scenario, inputs={"u": 270, "air": "300 K"})


@pytest.mark.parametrize("unit", ["K", "degC", "degF"])
@pytest.mark.usefixtures("no_pictures")
def test_a_written_difference_reads_back_as_one(tmp_path, unit):
    signals = {"lift": {"formula": "y - outside", "unit": unit}}
    scenario = {"plant": gain("degC"), "duration": 1, "inputs": {"u": 400, "outside": "20 degC"}}
    cosim.run(scenario | {"signals": signals}, in_process=True).write(tmp_path)
    column = {"csv": tmp_path / "open_loop.csv", "column": "lift"}
    metrics = {"m": {"max": "u", "unit": "K"}}
    only = run(**scenario | {"inputs": {"u": column}, "metrics": metrics})
    assert (only.trace["y"][0], only.metrics["m"]) == pytest.approx((380, 380))


def test_a_low_column_in_kelvin_is_no_temperature(tmp_path):
    (tmp_path / "log.csv").write_text("time,u [K]\n0,50\n")
    scenario, column = {"plant": gain("degC"), "duration": 1}, {"csv": tmp_path / "log.csv"}
    assert "is below 150 K" in error_of(**scenario, inputs={"u": column})
    for unit, expected in ("delta_K", 50), ("K abs", -223.15):
        only = run(**scenario, inputs={"u": column | {"unit": unit}})
        assert only.trace["y"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("unit", "wrong", "right", "expected"),
    [
        ("degC", "3 K", "3 delta_K", 3),
        ("degC", "3 K", "300 K", 26.85),
        ("K", "20 degC", "20 K", 20),
    ],
)
def test_a_parameter_takes_no_offset_in_doubt(unit, wrong, right, expected):
    scenario = {"plant": gain(unit, offset=0), "duration": 1, "inputs": {"u": 0}}
    assert "delta_K" in refusal(**scenario, parameters={"offset": wrong})
    assert run(**scenario, parameters={"offset": right}).trace["y"][0] == pytest.approx(expected)


def test_an_input_that_starts_low_is_given_nothing_in_celsius():
    plant, law = gain("K", u=8), controller(lambda _: (5,), writes={"u": "degC"})
    limited = {"use": plant, "actuators": {"u": {"min": "2 degC"}}}
    for keys in [
        {"inputs": {"u": {0: "5 K", 1: "6 degC"}}},
        {"controllers": [law]},
        {"signals": {"u": "5 degC"}},
        {"plant": limited},
    ]:
        assert "seems to be a difference" in refusal({"plant": plant, "duration": 2} | keys)


def test_a_difference_of_pressures_takes_no_gauge_offset():
    scenario = {"plant": gain("MPa"), "duration": 1, "inputs": {"u": 9, "low": "4 MPa"}}
    scenario |= peak("49.5 barg", "z")
    assert "`unit: delta_MPa`" in refusal(**scenario, signals={"z": "y - low"})
    for unit, missed in ("delta_MPa", True), ("MPa abs", False):
        assert misses(**scenario, signals={"z": {"formula": "y - low", "unit": unit}}) == missed
