"""`cosim inspect`, and the way from its draft to a run."""

import json
import shutil
import sys
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML
from specimens import compile_library, specimen

import cosim
from cosim.cli.main import main

FMUS = Path(__file__).parents[2] / "fmus"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inspect(*arguments, status=0):
    result = CliRunner().invoke(main, ["inspect", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def found(fmu, *options):
    return json.loads(inspect(fmu, "--json", *options))


def with_ports(ports, **options):
    """An FMU whose variables are (causality, name, unit, description)."""
    variables = "".join(
        f'<ScalarVariable name={quoteattr(name)} valueReference="{n}" causality="{causality}" '
        f'description={quoteattr(text)}><Real unit="{unit}" start="1"/></ScalarVariable>'
        for n, (causality, name, unit, text) in enumerate(ports)
    )
    tail = f"<ModelVariables>{variables}</ModelVariables></fmiModelDescription>"
    return specimen("gain", edit=lambda xml: xml.split("<ModelVariables>")[0] + tail, **options)


def drafted(ports, *arguments, **options):
    return YAML(typ="safe").load(found(with_ports(ports, **options), *arguments)["plant_file"])


def variable_of(entry):
    return entry if isinstance(entry, str) else entry["variable"]


def test_facts_and_variables():
    fmu = specimen(
        "lag", 3, "both", units={"y": "K"}, descriptions={"y": "Wall \x9b2J temperature"}
    )
    lines = [" ".join(line.split()) for line in inspect(fmu).splitlines()]
    assert "standard FMI 3, Co-Simulation and Model Exchange" in lines
    assert "runs here as Co-Simulation" in lines
    assert "time_constant Float64 1" in lines
    assert any(line.startswith("y Float64 K Wall") and "\x9b" not in line for line in lines)
    assert "der_y" not in inspect(fmu)
    assert "der_y" in inspect(fmu, "--all")
    assert [variable["name"] for variable in found(fmu, "--find", "WALL")["variables"]] == ["y"]


def test_a_sound_fmu_has_no_problems():
    assert found(specimen("lag", units={"u": "K", "y": "K"}))["problems"] == []


def test_problems_are_listed():
    capabilities = {"needsExecutionTool": "true", "madeUp": "yes"}
    fmu = specimen(
        "lag", flags=["-DOMIT_UNUSED"], capabilities=capabilities, units={"y": "furlong"}
    )
    text = inspect(fmu)
    for problem in (
        "lacks fmi2Reset",
        "needs its exporter",
        "no unit for u",
        "unknown unit of y",
        "madeUp",
    ):
        assert problem in text
    windows = found(specimen("lag", binary="win64"))
    assert (windows["runs_here"], windows["platforms"]) == ("no", ["win64"])


@pytest.mark.skipif(sys.platform != "linux", reason="reads ELF")
def test_a_missing_library_is_named():
    code = {"absent.c": "double supplier_number(void) { return 0; }"}
    library = compile_library(code, ["-Wl,-soname,libabsent.so.3"], "libabsent")
    fmu = specimen("needy", flags=["-DNEEDS_LIBRARY", str(library)])
    assert "needs libabsent.so.3, which this machine lacks" in inspect(fmu)


# The same ports as several suppliers might name them: signal, then name and unit in each style.
STYLES = {
    "ambient_temperature": [("T_amb", "K"), ("OutsideAirTemp", ""), ("bus.T_ext_degC", "")],
    "inlet_temperature": [("T_air_in", "K"), ("InletAirTemp", ""), ("bus.T_inlet_degC", "")],
    "face_velocity": [("v_face", "m/s"), ("FrontalVelocity", ""), ("bus.v_air_mps", "")],
    "airflow": [("V_flow_air", "m3/s"), ("BlowerAirFlow", ""), ("bus.Vdot_m3h", "")],
    "compressor_speed": [("w_comp", "rad/s"), ("CompressorRPM", ""), ("bus.n_rpm", "")],
    "eev1_opening": [("opening_eev1", "1"), ("EXV1Position", ""), ("bus.valve1_steps", "")],
    "eev2_opening": [("opening_eev2", "1"), ("EXV2Position", ""), ("bus.valve2_steps", "")],
    "supply_temperature": [("T_sup", "K"), ("SupplyAirTemp", ""), ("bus.T_vent_degC", "")],
    "discharge_pressure": [("p_dis", "Pa"), ("HighSidePressure", ""), ("bus.p_high_bar", "")],
    "intermediate_pressure": [("p_mid", "Pa"), ("MidPressure", ""), ("bus.p_int_bar", "")],
    "discharge_temperature": [("T_dis", "K"), ("DischargeTemp", ""), ("bus.T_disch_degC", "")],
    "compressor_power": [("P_el", "W"), ("CompressorPower", ""), ("bus.P_comp_kW", "")],
    "heating_capacity": [("Q_flow", "W"), ("HeatOutput", ""), ("bus.Q_heat_kW", "")],
}


@pytest.mark.parametrize("style", range(3))
def test_the_mapping_is_guessed_from_names_and_units(style):
    ports = [
        ("input" if number < 7 else "output", *names[style], "")
        for number, names in enumerate(STYLES.values())
    ]
    decoys = [("output", "p_suction", "Pa", ""), ("output", "T_oil", "K", "")]
    draft = drafted(decoys + ports[::-1])
    mapped = {name: variable_of(one) for name, one in (draft["inputs"] | draft["outputs"]).items()}
    assert draft["interface"] == "heat_pump"
    assert mapped == {signal: names[style][0] for signal, names in STYLES.items()}


def test_what_cannot_be_known_is_left_to_do():
    ports = [
        ("input", "N", "null", "compressor speed"),
        ("input", "valve1", "%", ""),
        ("input", "spare", "", "line one\nkey: value"),
        ("output", "p2", "bar", "discharge pressure"),
        ("output", "T_oil", "K", ""),
        ("local", "duct.T", "K", "supply air temperature"),
    ]
    draft = drafted(ports, "--interface", "heat_pump", tool="Simcenter Amesim")
    assert draft["inputs"] == {
        "compressor_speed": {"variable": "N", "unit": "TODO"},
        "eev1_opening": {"variable": "valve1", "unit": "steps", "scale": "TODO"},
    }
    assert draft["outputs"] == {
        "supply_temperature": "duct.T",
        "discharge_pressure": {"variable": "p2", "gauge": "TODO"},
    }
    assert draft["parameters"] == {"spare": "TODO"}


@pytest.mark.parametrize("key", ["unit", "scale", "gauge"])
def test_a_draft_is_refused_while_a_gap_is_left(key):
    plant = {"fmu": str(specimen("gain")), "inputs": {"u": {"variable": "u", key: "TODO"}}}
    with pytest.raises(cosim.InputError, match="TODO"):
        cosim.run({"plant": plant, "inputs": {"u": 1}, "duration": 1})


def test_a_control_unit_is_drafted_as_a_controller():
    ports = [
        ("input", "T_sup", "degC", ""),
        ("input", "T_sup_set", "degC", ""),
        ("output", "n_comp", "rpm", ""),
    ]
    draft = drafted(ports)
    assert draft["inputs"] == {"supply_temperature": "T_sup", "supply_setpoint": "T_sup_set"}
    assert (draft["outputs"], draft["period"]) == ({"compressor_speed": "n_comp"}, "TODO")


def test_another_sort_of_fmu_gets_a_draft_that_runs_from_its_own_folder():
    shutil.copy(specimen("gain", names={"u": "in: [1]", "y": "true"}), "my #1.fmu")
    inspect("my #1.fmu", "--out", "plants/mine.yaml")
    result = cosim.run({"plant": "plants/mine.yaml", "inputs": {"in_1": 2}, "duration": 1})
    assert list(result["open_loop"].frame["true"]) == [2, 2]


def test_a_finished_draft_runs_a_shipped_scenario():
    inspect(FMUS / "co2_heat_pump_large.fmu", "--out", "supplier.yaml")
    draft = Path("supplier.yaml")
    entries = [line for line in draft.read_text().splitlines() if "expseu_" in line]
    assert len(entries) == 14
    assert all("# GUESS" in line for line in entries)
    with pytest.raises(cosim.InputError, match=r"supplier\.yaml:\d+: .*scale"):
        cosim.run("cold_start_-20", plant=draft, controllers="rule")
    limits = YAML(typ="safe").load(FMUS / "co2_heat_pump_large.yaml")["actuators"]
    text = draft.read_text().replace("scale: TODO", "scale: 480")
    draft.write_text(f"{text}actuators: {json.dumps(limits)}")
    finished, shipped = (
        cosim.run("cold_start_-20", plant=plant, controllers="rule")["rule"]
        for plant in (draft, "co2_heat_pump_large")
    )
    assert finished.metrics["energy"] == pytest.approx(shipped.metrics["energy"])


def test_a_shipped_plant_by_name_needs_no_guess_at_its_ports():
    draft = found("co2_heat_pump")["plant_file"]
    assert "  supply_temperature: supply_temperature\n" in draft
    assert "TODO" not in draft.split("\n", 1)[1]


def test_bad_input_loses_nothing():
    Path("mine.yaml").write_text("my work")
    assert "exists already" in inspect(specimen("lag"), "--out", "mine.yaml", status=2)
    assert Path("mine.yaml").read_text() == "my work"
    assert "did you mean 'heat_pump'" in inspect(
        specimen("lag"), "--interface", "heatpump", status=2
    )
    assert "No such file" in inspect("none.fmu", status=2)
