"""All that an interface says follows a plant's `rename`, whatever units the run has."""

import functools

import numpy as np
import pytest
from specimens import specimen

import cosim
from cosim.scenario.reading import catalog
from cosim.scenario.reading.interface import load_interface

WINTER = {"ambient_temperature": "-20 degC", "supply_setpoint": 40, "airflow": "350 m3/h"}
HEATED = {"ambient_temperature": "-10 degC", "supply_setpoint": "40 degC", "blower_speed": 0.6}
OUTPUTS = [
    "supply_temperature",
    "discharge_pressure",
    "intermediate_pressure",
    "discharge_temperature",
    "compressor_power",
    "heating_capacity",
]
ACTUATORS = ["compressor_speed", "eev1_opening", "eev2_opening"]
ROUNDING = 0.01  # a speed in rev/s differs in its last bit, which the protection amplifies


class Flat(cosim.Controller):
    period = 10.0
    reads = {}
    writes = {"compressor_speed": "rpm"}

    def __init__(self, signals=("compressor_speed",)):
        self.writes = dict.fromkeys(signals, "rpm")

    def step(self, time):
        return (9000.0,) * len(self.writes)


def flat(*signals):
    return [{"use": Flat, "options": {"signals": list(signals)}}]


def scenario(plant, inputs, duration="2 min", **keys):
    return {"plant": plant, "inputs": inputs, "duration": duration, **keys}


def run(*arguments, **keys):
    (one,) = cosim.run(scenario(*arguments, **keys), in_process=True).runs
    assert one.status == "ok", one.error
    return one


def refusal(*arguments, **keys):
    with pytest.raises(cosim.InputError) as caught:
        cosim.load(scenario(*arguments, **keys))
    return str(caught.value)


def using(name, **rename):
    return {"use": name, "rename": rename}


def in_other_units(**rename):
    """The heat pump, as if its FMU had bar, K and rev/s."""
    kelvin = {"unit": "K", "scale": 1, "offset": 273.15}
    ports = {
        "inputs": {
            "compressor_speed": {"unit": "rev/s", "scale": 1 / 60},
            "ambient_temperature": kelvin,
        },
        "outputs": {
            "discharge_pressure": {"unit": "bar", "scale": 10},
            "supply_temperature": kelvin,
        },
    }
    mapped = {
        side: {name: port | {"variable": name} for name, port in named.items()}
        for side, named in ports.items()
    }
    return using("co2_heat_pump", **rename) | mapped


def known(one, prefix=""):
    metrics = one.metrics.items()
    return {
        name.removeprefix(prefix): value
        for name, value in metrics
        if value is not None and (name.startswith(prefix) or name == "time_clamped")
    }


def marked(names):
    return {name: f"my_{name}" for name in names}


def interface(name):
    return load_interface(catalog.shipped("interface")[name])


MILD = WINTER | {"ambient_temperature": "-10 degC", "airflow": "300 m3/h"}


@functools.cache
def driven_hard():
    return run("co2_heat_pump", MILD, "5 min", controllers=flat("compressor_speed"))


def test_a_heat_pump_with_all_signals_renamed_is_protected_and_judged_alike():
    rename = marked(interface("heat_pump").names)
    inputs = {rename[name]: value for name, value in MILD.items()}
    plant = {"hp": in_other_units(**rename)}
    renamed = run(plant, inputs, "5 min", controllers=flat("my_compressor_speed"))
    assert driven_hard().metrics["protection_interventions"] > 0
    assert known(renamed) == pytest.approx(known(driven_hard()), rel=ROUNDING)
    assert "my_moving_cop" in renamed.trace


def test_a_cabin_and_its_unit_with_all_signals_renamed_are_judged_alike():
    inputs = HEATED | {"recirculation": 0.5}
    plain = run({"hvac": "hvac", "cabin": "cabin"}, inputs)
    plants = {name: using(name, **marked(interface(name).names)) for name in ("hvac", "cabin")}
    renamed = run(plants, {f"my_{name}": value for name, value in inputs.items()})
    assert known(renamed) == pytest.approx(known(plain), rel=1e-6)
    assert renamed.trace["my_pmv"] == pytest.approx(plain.trace["pmv"], rel=1e-6)


def test_a_renamed_pressure_counts_as_beyond_its_limit_and_keeps_the_fmus_unit():
    inputs = MILD | {"compressor_speed": 7000}
    formula = {"mega": {"formula": "high / 10", "unit": "MPa"}}
    plant = {"hp": in_other_units(discharge_pressure="high")}
    one = run(plant, inputs, "5 min", signals=formula)
    assert one.trace.units["high"] == "bar"
    assert one.metrics["peak_discharge_pressure"] == pytest.approx(one.trace["mega"].max())
    assert one.metrics["time_beyond_limits"] == pytest.approx((one.trace["mega"] > 10).sum(), abs=2)
    assert one.metrics["time_beyond_limits"] > 60


def test_a_second_heat_pump_has_its_own_protection_and_metrics():
    second = in_other_units(**marked(OUTPUTS + ACTUATORS))
    plants = {"rear": second, "front": "co2_heat_pump"}
    one = run(plants, MILD, "5 min", controllers=flat("my_compressor_speed"))
    assert known(one, "rear_") == pytest.approx(known(driven_hard()), rel=ROUNDING)
    assert one.metrics["mean_compressor_speed"] == pytest.approx(2000)
    assert "protection_interventions" not in known(one)


def test_two_heat_pumps_on_the_same_commands_are_both_protected():
    plants = {"front": "co2_heat_pump", "rear": using("co2_heat_pump", **marked(OUTPUTS))}
    metrics = run(plants, MILD, "5 min", controllers=flat("compressor_speed")).metrics
    assert metrics["protection_interventions"] > 0 < metrics["rear_protection_interventions"]
    assert metrics["time_beyond_limits"] == metrics["rear_time_beyond_limits"] == 0


def test_a_formula_before_an_actuator_leaves_limits_and_protection_with_the_command():
    plant = {"hp": using("co2_heat_pump", compressor_speed="shaft")}
    keys = {"controllers": flat("compressor_speed"), "signals": {"shaft": "compressor_speed"}}
    assert known(run(plant, MILD, "5 min", **keys)) == pytest.approx(known(driven_hard()), 1e-4)


@pytest.mark.parametrize(
    "rename",
    [{"recirculation": "flap"}, {"front_feet_temperature": "feet", "ambient_temperature": "out"}],
)
def test_recirculated_air_is_mixed_under_any_name(rename):
    inputs = WINTER | {rename.get("recirculation", "recirculation"): 0.8}
    inputs |= {"out": "-20 degC"} if "ambient_temperature" in rename else {}
    trace = run({"hp": "co2_heat_pump", "cabin": using("cabin", **rename)}, inputs).trace
    feet = trace["feet"] - 273.15 if "feet" in trace else trace["front_feet_temperature"]
    assert feet[-1] > -19
    assert trace["inlet_temperature"] == pytest.approx(0.2 * -20 + 0.8 * feet)


def test_the_cabin_takes_the_delivered_airflow_under_any_name():
    plants = {"hp": using("co2_heat_pump", delivered_airflow="blown"), "cabin": "cabin"}
    (job,) = cosim.load(scenario(plants, WINTER)).jobs
    assert "blown" in [link.signal for link in job.plants[1].inputs.values()]


@pytest.mark.parametrize(
    ("heat_pump", "cabin", "inputs", "cause"),
    [
        ({"inlet_temperature": "intake"}, {}, {}, "'intake', which nothing writes"),
        ({}, {"inlet_temperature": "intake"}, {}, "no longer makes 'inlet_temperature'"),
        ({}, {"recirculation": "flap"}, {"recirculation": 0.8}, "'flap', which nothing writes"),
        ({}, {"ambient_temperature": "out"}, {"out": 20}, "223.15"),  # the FMU's unit is K
    ],
)
def test_a_rename_that_would_go_wrong_unseen_is_refused(heat_pump, cabin, inputs, cause):
    plants = {"hp": using("co2_heat_pump", **heat_pump), "cabin": using("cabin", **cabin)}
    assert cause in refusal(plants, WINTER | inputs)


def edited_heat_pump(folder, edit):
    shipped = catalog.shipped("plant")["co2_heat_pump"]
    text = shipped.read_text("utf-8").replace("co2_heat_pump.fmu", str(shipped.with_suffix(".fmu")))
    (folder / "mine.yaml").write_text(edit(text), "utf-8")
    return str(folder / "mine.yaml")


def test_bare_numbers_of_a_plant_file_stay_in_its_interfaces_units(tmp_path):
    own = (
        "valid: {ambient_temperature: {min: -30, max: 15}}\n"
        "signals: {margin: {formula: 10 - discharge_pressure, unit: MPa}}\n"
    )
    file = edited_heat_pump(tmp_path, lambda text: text[: text.index("valid:")] + own)
    plant = {"hp": in_other_units(ambient_temperature="out", discharge_pressure="high")}
    plant["hp"]["use"] = file
    one = run(plant, {"out": 263.15, "airflow": 300}, "10 s")
    assert one.trace["margin"] == pytest.approx(10 - one.trace["high"] / 10)
    assert not any("valid range" in note for note in one.notes)


def heater(signal, unit):
    units = {"u": unit, "y": unit} if unit else None
    return using(str(specimen("gain", units=units)), u=f"{signal}_demand", y=signal)


def cabin_energy(heaters, demands, cabin="cabin"):
    inputs = {"ambient_temperature": -10, "supply_temperature": 40, "airflow": 300}
    gains = {f"{name}.gain": 1 for name in heaters}
    one = run(heaters | {"cabin": cabin}, inputs | demands, "1 min", parameters=gains)
    return one.metrics.get("electrical_energy")


def test_electrical_energy_takes_each_consumer_in_its_own_unit():
    heaters = {"ptc": heater("ptc_power", "kW"), "fan": heater("fan_power", "W")}
    demands = {"ptc_power_demand": 3, "fan_power_demand": 600}
    assert cabin_energy(heaters, demands) == pytest.approx(3.6 / 60)
    assert cabin_energy({}, {}) is None


def test_a_copy_of_the_released_cabin_interface_still_adds_up_the_energy(tmp_path):
    text = catalog.shipped("interface")["cabin"].read_text("utf-8")
    listed = "total_integral: [blower_power, fan_power, compressor_power, ptc_power]"
    assert listed in text
    old = text.replace(listed, "use: 'cosim.metrics.comfort:electrical_energy'")
    (file := tmp_path / "old.yaml").write_text(old, "utf-8")
    cabin = {"use": "cabin", "interface": str(file)}
    energy = cabin_energy({"ptc": heater("ptc_power", "kW")}, {"ptc_power_demand": 3}, cabin)
    assert energy == pytest.approx(3 / 60)


def test_electrical_energy_counts_the_compressors_of_two_heat_pumps():
    plants = {"a": "co2_heat_pump", "b": using("co2_heat_pump", **marked(OUTPUTS)), "c": "cabin"}
    metrics = run(plants, WINTER, "1 min").metrics
    assert metrics["electrical_energy"] == pytest.approx(2 * metrics["energy"])


def test_an_interface_gets_its_own_units_where_another_has_named_the_signal(tmp_path):
    (tmp_path / "f.py").write_text("def last(frame):\n    return frame.compressor_power.iloc[-1]\n")
    (file := tmp_path / "meter.yaml").write_text(
        "inputs: {compressor_power: {unit: kW}}\n"
        "metrics:\n"
        "  last: {use: 'f.py:last', unit: kW}\n"
        "  overload: {time_beyond: {compressor_power: {max: 50}}}\n"
    )
    meter = using(str(specimen("lag", units={"u": "kW"})), u="compressor_power")
    one = run({"hp": "co2_heat_pump", "meter": meter | {"interface": str(file)}}, WINTER, "20 s")
    assert one.trace["compressor_power"][-1] > 50
    assert one.metrics["last"] == pytest.approx(one.trace["compressor_power"][-1] / 1000)
    assert one.metrics["overload"] == 0


def test_an_entry_keeps_the_ranges_of_its_plant_file_that_it_does_not_give():
    entry = {
        "use": "co2_heat_pump_large",
        "valid": {"ambient_temperature": {"min": -40}, "eev1_opening": {"min": 1}},
        "actuators": {"compressor_speed": {"max": 5000}},
    }
    (job,) = cosim.load(scenario({"hp": entry}, WINTER, controllers=flat("compressor_speed"))).jobs
    valid, limits = job.plants[0].valid, job.controls[0].limits[0]
    assert valid["ambient_temperature"] == (-40, 15) and valid["inlet_temperature"] == (-30, 30)
    assert valid["eev1_opening"] == (1, np.inf)
    assert (limits.min, limits.max) == (1500, 5000)


def test_the_refusal_of_a_lacking_output_names_the_controllers_that_read_it(tmp_path):
    plant = edited_heat_pump(tmp_path, lambda x: x.replace("  discharge_temperature: d", "#"))
    message = refusal(plant, WINTER, controllers=["rule", "pi", *flat("compressor_speed")])
    assert message.count("discharge_temperature") == 1
    assert "'pi'" in message and "Flat" not in message
