"""A unit, and whether it is a difference, holds on every way that a number takes through a run."""

import pytest
from running import controller, refusal, run
from specimens import specimen
from specimens.catalogue import Port

import cosim


def relative(xml):
    return xml.replace('unit="degC"', 'unit="degC" relativeQuantity="true"')


def gain(unit, edit=lambda xml: xml, **units):
    return specimen("gain", units={"u": unit, "y": unit, "offset": unit} | units, edit=edit)


def pump(**overrides):
    overrides = {"duration": 60, "expect": None} | overrides
    return cosim.run("cold_start_-20", controllers="pi", overrides=overrides, in_process=True)


def test_a_formula_is_converted_to_its_unit_and_so_is_its_integral():
    signals = {
        "converted": {"formula": "compressor_power", "unit": "kW"},
        "by_hand": {"formula": "compressor_power / 1000", "unit": "kW"},
        "inferred": "converted + 0 W",
    }
    metrics = {name: {"integral": name, "unit": "kWh"} for name in signals}
    found = pump(signals=signals, metrics=metrics)["pi"].metrics
    assert [found[name] for name in signals] == pytest.approx([found["energy"]] * 3)


@pytest.mark.parametrize("unit", ["K", "delta_degC", "delta_degF", None])
@pytest.mark.parametrize("metric", [{}, {"unit": "degC"}, {"unit": "K"}])
def test_a_difference_of_50_kelvin_is_above_5_degrees_and_below_60(unit, metric):
    lift = {"formula": "y - ambient", "unit": unit}
    scenario = {
        "plant": gain("degC"), "duration": 1, "inputs": {"u": 30, "ambient": "-20 degC"},
        "signals": {"lift": lift}, "metrics": {name: {"max": "lift"} | metric for name in "abc"},
        "expect": {"*": {"a": {"max": "5 degC"}, "b": {"max": "60 K"}, "c": {"min": "89 degF"}}},
    }  # fmt: skip
    assert [miss.metric for miss in cosim.run(scenario, in_process=True).misses] == ["a"]


def test_a_difference_of_an_interfaces_temperatures_is_one_in_celsius_too():
    signals = {"lift": {"formula": "supply_temperature - ambient_temperature", "unit": "degC"}}
    metrics = {"a": {"max": "lift"}, "b": {"max": "lift", "unit": "K"}}
    found = pump(signals=signals, metrics=metrics)["pi"].metrics
    assert found["a"] == found["b"] > 0


def test_the_windshields_margin_is_a_difference():
    expect = {"*": {"least_windshield_margin": {"min": "-100 degC", "max": "-99 degC"}}}
    loaded = cosim.load(
        "cabin_cold_start_-20", controllers="pi", overrides={"expect": expect}, in_process=True
    )
    assert loaded.expectations[-1].max == -99


def test_a_relative_quantity_has_no_offset_on_any_path(tmp_path):
    (tmp_path / "lift.yaml").write_text("inputs: {u: {unit: K}}\noutputs: {y: {unit: K}}")
    (tmp_path / "log.csv").write_text("time,wanted [°F]\n0,18\n")
    plant = {"fmu": gain("degC", relative), "interface": str(tmp_path / "lift.yaml")}
    plant |= {"inputs": {"u": "u"}, "outputs": {"y": "y"}, "valid": {"y": {"max": "9 degC"}}}
    plant |= {"actuators": {"u": {"min": "0 degC", "max": "9 degF", "start": "5 degC"}}}
    seen = []
    law = controller(lambda _, y: seen.append(y) or (18,), 1, {"y": "degF"}, {"u": "degF"})
    faults = [{"kind": "dropout", "from": 2, "value": "5 degC"}]
    scenario = {
        "plant": plant, "controllers": [law], "duration": 2, "parameters": {"offset": "5 K"},
        "inputs": {"wanted": {"csv": tmp_path / "log.csv"}}, "sensors": {"y": {"faults": faults}},
        "signals": {"warmer": {"formula": "20 degC + y", "unit": "degC"}},
        "plots": [{"title": "Lift", "signals": "y", "limits": ["3 degC"]}],
        "metrics": {
            "peak": {"max": "y", "unit": "degC"},
            "error": {"mean_abs_error": "y", "setpoint": "wanted"},
            "offset": {"mean_abs_error": "y", "setpoint": "7 degC"},
            "beyond": {"time_beyond": {"y": {"max": "9 degC"}}},
        },
    }  # fmt: skip
    only = run(**scenario)
    assert [only.trace[name][-1] for name in ("u", "y", "warmer")] == pytest.approx([5, 10, 30])
    assert seen == pytest.approx([18, 18, 9])
    expected = {"peak": 10, "error": 0, "offset": 3, "beyond": 2, "time_clamped": 2}
    assert only.metrics == pytest.approx(expected)
    assert any("left its valid range" in note for note in only.notes)
    assert cosim.load(scenario, in_process=True).panels[0].limits == (3,)


def test_a_difference_reaches_a_plant_in_another_unit_as_one():
    signals = {"u": {"formula": "hot - cold", "unit": "K"}}
    inputs = {"hot": "30 degC", "cold": "10 degC"}
    assert run(plant=gain("degF"), duration=1, signals=signals, inputs=inputs).trace["y"][0] == 36


@pytest.mark.parametrize(("drop", "unit"), [("5 K", "degC"), ("5 degC", "degC abs")])
def test_a_temperature_less_a_step_stays_a_temperature(drop, unit):
    scenario = {"plant": gain("K"), "duration": 1, "inputs": {"base": "30 degC", "drop": drop}}
    signals = {"u": {"formula": "base - drop", "unit": unit}}
    assert run(**scenario, signals=signals).trace["y"][0] == pytest.approx(298.15)


def test_an_interfaces_temperature_is_given_no_difference():
    formula = {"formula": "40 degC - ambient_temperature", "unit": "K"}
    with pytest.raises(cosim.InputError, match="is a level in degC"):
        pump(signals={"supply_setpoint": formula}, **{"inputs.supply_setpoint": None})


def test_what_may_be_either_is_refused_where_it_matters():
    scenario = {"plant": gain("degC"), "duration": 1, "inputs": {"a": "500 K", "b": "200 K"}}
    formula = {"formula": "a - b", "unit": "K"}
    assert "`unit: delta_K`" in refusal(**scenario, signals={"u": formula})
    for keys, expected in [({"unit": "delta_K"}, 300), ({"unit": "K abs"}, 26.85)]:
        only = run(**scenario, signals={"u": formula | keys})
        assert only.trace["y"][0] == pytest.approx(expected)


def logged_setpoint(tmp_path, unit):
    (tmp_path / "log.csv").write_text(f"time,p [{unit}]\n0,26.47\n")
    return {
        "plant": gain("MPa"), "duration": 1,
        "inputs": {"u": 2.647, "p": {"csv": tmp_path / "log.csv"}},
        "metrics": {"error": {"mean_abs_error": "y", "setpoint": "p"}},
    }  # fmt: skip


def test_a_columns_unit_is_known_or_refused_but_never_dropped(tmp_path):
    assert run(**logged_setpoint(tmp_path, "bar abs")).metrics["error"] == pytest.approx(0)
    assert "atü does not convert to MPa" in refusal(logged_setpoint(tmp_path, "atü"))


def defined(attributes):
    unit = f'<Unit name="bar"><BaseUnit kg="1" m="-1" s="-2" {attributes}/></Unit>'
    return gain("bar", lambda xml: xml.replace('<Unit name="bar" />', unit))


def test_an_fmus_definition_of_a_unit_holds_in_metrics_too():
    metrics = {"last": {"final": "y", "unit": "kPa"}}
    only = run(
        plant=defined('factor="1e5" offset="1e5"'), duration=1, inputs={"u": 1}, metrics=metrics
    )
    assert only.metrics["last"] == 200


def test_a_definition_that_lacks_its_factor_is_settled_in_the_plant_file():
    scenario = {"duration": 1, "inputs": {"u": "2 bar"}}
    assert "the FMU defines bar as kg.m-1.s-2" in refusal(plant=defined(""), **scenario)
    plant = {"fmu": defined(""), "inputs": {"u": {"variable": "u", "unit": "Pa"}}}
    assert (
        run(plant=plant | {"outputs": {"y": {"variable": "y", "unit": "Pa"}}}, **scenario).trace[
            "y"
        ][0]
        == 2e5
    )


def test_a_plot_has_one_unit_and_a_ratio_needs_absolute_ones():
    scenario = {"plant": gain("kW", u="W"), "duration": 1, "inputs": {"u": 2}}
    loaded = cosim.load(
        scenario | {"plots": [{"title": "Power", "signals": ["u", "y"]}]}, in_process=True
    )
    assert loaded.panels[0].signals == ("u", "y_in_W")
    ratio = {"plant": gain("barg"), "metrics": {"ratio": {"mean_ratio": ["y", "u"]}}}
    assert "zero is not absolute" in refusal(scenario | ratio)


def test_a_plant_names_the_conditions_under_which_it_does_not_hold():
    frost = {"never": "-7 degC < y < 7 degC and humidity > 70 %", "description": "it has no frost"}
    plant = {"use": gain("degC"), "valid": {"frost": frost}}

    def notes(**inputs):
        return " ".join(run(plant=plant, duration=3, inputs={"u": {0: 20, 1: 2}} | inputs).notes)

    assert "from t = 1 s (gain.frost): it has no frost" in notes(humidity="98 %")
    assert notes(humidity="50 %") == notes() == ""


def test_a_parameter_that_looks_like_a_difference_is_not_set_in_celsius():
    plant = specimen("gain", units={"offset": "K"}, starts={"offset": 8})
    scenario = {"plant": plant, "duration": 1, "inputs": {"u": 0}}
    assert "write the value in K" in refusal(**scenario, parameters={"offset": "5 degC"})
    assert run(**scenario, parameters={"offset": "5 K"}).trace["y"][0] == 5


def test_a_long_chain_of_formulas_passes_its_unit_on():
    signals = {f"s{n}": f"s{n + 1} + 1 kW" for n in range(300)} | {"s300": "y"}
    only = run(plant=gain("W"), duration=1, inputs={"u": 5}, signals=signals)
    assert (only.trace["s0"][0], only.trace.units["s0"]) == (300005, "W")


@pytest.mark.parametrize(
    ("formula", "metric"),
    [({"formula": "y", "unit": "kW"}, {"max": "z"}), ("y", {"max": "z", "unit": "kW"})],
)
def test_a_conversion_of_a_formula_is_said(formula, metric):
    only = run(
        plant=gain("W"),
        duration=1,
        inputs={"u": 300},
        signals={"z": formula},
        metrics={"m": metric},
    )
    assert only.metrics["m"] == pytest.approx(0.3)
    assert "confirms this" in only.notes[0]


def test_a_conversion_within_a_formula_is_said():
    scenario = {"plant": gain("W"), "duration": 1, "inputs": {"u": 300, "fan": "2 kW"}}
    formula = {"formula": "y + fan", "unit": "W"}
    only = run(**scenario, signals={"total": formula})
    assert only.trace["total"][0] == 2300
    assert "'fan' is in kW" in only.notes[0]
    assert not run(**scenario, signals={"total": formula | {"convert": True}}).notes


def test_a_boolean_output_is_a_pure_number_to_metrics():
    ports = [Port("valve", "output", 1, type="Boolean")]
    plant = specimen("valve", ports=ports, equations="static const Equations equations = {0};")
    metrics = {"share": {"mean": "valve", "unit": "%"}, "open": {"integral": "valve"}}
    metrics["minutes"] = {"formula": "open", "unit": "min"}
    metrics["hours"] = {"integral": "valve", "unit": "h"}
    (job,) = cosim.load({"plant": plant, "duration": 90}).jobs
    assert not (job.units["valve"] or job.headings)
    found = run(plant=plant, duration=90, metrics=metrics).metrics
    assert found == pytest.approx({"share": 100, "open": 90, "minutes": 1.5, "hours": 0.025})
