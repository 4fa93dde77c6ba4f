"""An SSP system under controllers, sweeps and checks; and models that run with no scenario."""

import json
import math
import pickle
import shutil
from pathlib import Path

import pytest
from running import controller, refusal, run
from shell import cosim_here
from specimens import specimen
from ssp import bind, component, connect, connector, description, linear, pack, system, tag

import cosim


def loop(factor=2, more=""):
    """drive -> the room's heater -> its air -> T"""
    parts = [component("heater", bindings=[bind({"gain": 3})]), component("air", "lag")]
    room = system(
        "room",
        parts,
        [connect("heater:y", "air:u", linear(factor)), connect("air:y", "T")],
        [connector("T", "output", "degC")],
    )
    return pack("house.ssp", description([room], more=more))


def scenario(plant="house.ssp", **keys):
    return {"plant": plant, "duration": 40, **keys}


@pytest.fixture(autouse=True)
def house(in_its_own_folder):
    loop()


def test_a_controller_reads_and_writes_connectors():
    law = controller(
        lambda time, T: (0.05 * (300 - T),), reads={"room.T": "K"}, writes={"room.heater.u": ""}
    )
    keys = {
        "signals": {"room.excess": "room.T - 1 K"},
        "metrics": {"end": {"final": "room.excess"}},
    }
    one = run(**scenario(controllers=[law], **keys))
    assert one.metrics["end"] == pytest.approx(0.3 * 26.85 / 1.3 - 1)
    assert not one.notes


def test_paths_take_dotted_names():
    law = controller(lambda time, T: (T,), reads={"room.T": "degC"}, writes={"seen.T": "degC"})
    overrides = {
        "sensors.room.T.bias": "1 K",
        "signals.my.sum": "room.air.u + room.air.y",
        "check.tolerances.room.T": "1 K",
        "plant.room.air.parameters.gain": 2,
        "parameters.room.heater.gain": 1,
        "sweep": {"inputs.room.heater.u": [1, 2]},
    }
    runs = cosim.run(scenario(), controllers=[law], overrides=overrides, in_process=True).runs
    assert [(x.trace["my.sum"][-1], x.trace["seen.T"][-1]) for x in runs] == [
        pytest.approx((6, 5)),
        pytest.approx((12, 9)),
    ]


def test_formulas_name_odd_signals_in_backticks():
    pack(
        "odd.ssp",
        description(
            [component("1st tank", "odd", [bind({"offset": 2})]), component("b")],
            [connect("1st tank:der(in)", "b:u")],
        ),
        {"resources/odd.fmu": specimen("gain", names={"y": "der(in)"})},
    )
    one = run(**scenario("odd.ssp", signals={"twice": "2 * `1st tank.der(in)`"}))
    assert (one.trace["twice"][-1], one.trace["b.u"][-1]) == (4, 2)
    assert "backticks" in refusal(scenario("odd.ssp", signals={"twice": "2 * b.in"}))


def test_a_connected_input_takes_no_other_value():
    assert "cannot be removed" in refusal(
        scenario({"use": "house.ssp", "plants": {"room.air": None}})
    )
    assert "two writers" in refusal(scenario(inputs={"room.air.u": 1}))
    assert "room.air.u is connected to room.heater.y" in refusal(
        scenario(parameters={"room.air.u": 1})
    )
    held = run(**scenario(parameters={"room.heater.u": 1}, record=["room.air.u", "room.air.der_y"]))
    assert (held.trace["room.T"][-1], held.trace["room.air.u"][0], held.notes) == (
        pytest.approx(6),
        6,
        (),
    )


def test_an_open_input_starts_at_its_bound_value_whoever_reads_it():
    shape = (
        [component("a"), component("b", "celsius")],
        [connect("u", "a:u", linear(2)), connect("T", "b:u")],
    )
    ends = [connector("u", "input"), connector("T", "input", "K")]
    pack(
        "open.ssp",
        description(*shape, ends, [bind({"u": 5, "b.u": 20})]),
        {"resources/celsius.fmu": specimen("gain", units={"u": "degC"})},
    )
    [alone] = cosim.run("open.ssp", in_process=True).runs
    assert (alone.trace["a.y"][0], alone.trace["b.y"][0]) == (10, pytest.approx(20))
    assert alone.notes == (
        "unconnected inputs are held at their start values: u = 5, T = 293.15 K",
    )
    keys = {
        "signals": {"T": {"formula": "a.u * 30 K", "unit": "K"}},
        "triggers": [{"when": "time >= 2", "set": {"u": 6}}],
    }
    assert run(**scenario("open.ssp", **keys)).trace["b.y"][[0, -1]] == pytest.approx(
        [26.85, 86.85]
    )
    with cosim.Simulation(scenario("open.ssp"), writes=["u"], in_process=True) as simulation:
        simulation.advance(1)
        assert simulation["a.y"] == 10


def test_two_of_one_system_beside_each_other():
    plants = {
        "first": "house.ssp",
        "second": {"use": "house.ssp", "rename": {"room": "attic", "room.heater.u": "room.T"}},
    }
    one = run(
        **scenario(plants, inputs={"room.heater.u": 1}, parameters={"second.room.heater.gain": 1})
    )
    assert one.trace["attic.T"][-1] == pytest.approx(12)


def test_a_plant_file_maps_it_to_an_interface():
    Path("rig.yaml").write_text(
        "fmu: house.ssp\ninterface: heat_pump\n"
        "inputs: {compressor_speed: {variable: room.heater.u, unit: rpm, scale: 1000}}\n"
        "outputs: {supply_temperature: room.T, compressor_power: {variable: room.heater.y, unit: kW}}\n"
    )
    one = run(**scenario("rig", inputs={"compressor_speed": "50 Hz", "supply_setpoint": 18}))
    assert one.frame.iloc[-1][
        ["supply_temperature", "compressor_power", "room.heater.u"]
    ].tolist() == pytest.approx([18, 9000, 3])
    assert one.metrics["energy"] == pytest.approx(0.1)
    Path("rig.yaml").write_text(
        "fmu: house.ssp\ninterface: heat_pump\noutputs: {compressor_power: room.heater.y}"
    )
    assert "has no unit" in refusal(scenario("rig"))


def test_plant_gives_a_bare_system_the_interface_that_it_replaces():
    ends = [
        connector("ambient_temperature", "input", "K"),
        connector("supply_temperature", "output", "K"),
    ]
    pack(
        "rig.ssp",
        description(
            [component("a")],
            [
                connect("ambient_temperature", "a:u"),
                connect("a:y", "supply_temperature", linear(1, 60)),
            ],
            ends,
        ),
    )
    given = scenario("co2_heat_pump", inputs={"ambient_temperature": -20, "supply_setpoint": 40})
    [one] = cosim.run(given, plant="rig.ssp", in_process=True).runs
    assert [one.trace[x][-1] for x in ("a.u", "a.y", "supply_temperature")] == pytest.approx(
        [253.15, 253.15, 40]
    )
    assert one.metrics["settling_time"] < 2


def test_plant_swaps_a_component_or_the_whole():
    shutil.copy(specimen("lag", starts={"gain": 5}), "better.fmu")
    shutil.copy(specimen("integrator"), "other.fmu")
    given = scenario(inputs={"room.heater.u": 1})
    assert cosim.run(given, plant="better.fmu", in_process=True).runs[0].trace["room.T"][
        -1
    ] == pytest.approx(30)
    assert [
        one.name
        for one in cosim.load(scenario(inputs={"u": 1}), plant="other.fmu", in_process=True)
        .jobs[0]
        .plants
    ] == ["other"]
    assert (
        len(cosim.load(scenario("other.fmu"), plant="house.ssp", in_process=True).jobs[0].plants)
        == 2
    )


def test_a_loaded_system_can_be_sent_and_bound():
    loaded = pickle.loads(
        pickle.dumps(cosim.load(scenario(inputs={"room.heater.u": 1}), in_process=True))
    )
    bound = loaded.bind({"parameters.room.air.gain": 2})
    assert cosim.run(bound).runs[0].trace["room.T"][-1] == pytest.approx(12)


def test_a_check_sees_a_changed_connection(no_pictures):
    Path("warm.yaml").write_text(
        json.dumps(scenario(inputs={"room.heater.u": 1}, check={"ensemble": False}))
    )
    before = cosim.load("warm.yaml", in_process=True).provenance["scenario"]
    assert cosim_here("check", "warm.yaml", "--accept").returncode == 0
    assert cosim_here("check", "warm.yaml").returncode == 0
    loop(factor=2.5)
    assert cosim_here("check", "warm.yaml").returncode == 1
    assert cosim.load("warm.yaml", in_process=True).provenance["scenario"] != before


def test_inspect_shows_it_and_drafts_a_plant_file_that_runs():
    shown = cosim_here("inspect", "house.ssp", "--out", "house.yaml").stdout
    assert "room.air.u  2.0 * room.heater.y" in shown
    assert run(**scenario("house", inputs={"room_heater_u": 1})).trace["room_air_y"][
        -1
    ] == pytest.approx(6)
    found = json.loads(cosim_here("inspect", "house.ssp", "--json").stdout)
    assert found["unconnected_inputs"] == [{"signal": "room.heater.u", "start": 0, "unit": ""}]


def test_a_system_runs_by_itself(no_pictures):
    step = tag(
        "ssd:Annotations",
        tag("ssc:Annotation", tag("FixedStepAlgorithm", baseStepSize=0.25), type="other.tool"),
    )
    loop(more=tag("ssd:DefaultExperiment", step, stopTime=3))
    done = cosim_here("run", "house.ssp", "--set", "parameters.room.air.y_start=1")
    assert "unconnected inputs are held at their start values: room.heater.u = 0" in done.stderr
    assert f"{math.exp(-3):.4}" in done.stdout
    lines = Path("results/house/open_loop.csv").read_text().splitlines()
    assert (len(lines), "room.T [degC]" in lines[0]) == (14, True)


@pytest.mark.parametrize(
    ("experiment", "overrides", "duration", "period"),
    [
        ('startTime="5" stopTime="7" stepSize="0.1"', {}, 2, 0.1),
        ('stopTime="30"', {}, 30, 0.05),
        ("", {}, 1, 0.001),
        ("", {"duration": "1 h"}, 3600, 5),
        ("", {"duration": 10, "sample_period": 2}, 10, 2),
        ('stopTime="1e5" stepSize="0.1"', {}, 1e5, 5),
    ],
)
def test_an_fmu_runs_its_default_experiment(experiment, overrides, duration, period):
    fmu = specimen(
        "lag",
        starts={"u": 2},
        edit=lambda xml: xml.replace(
            "<ModelVariables", f"<DefaultExperiment {experiment}/><ModelVariables"
        ),
    )
    [job] = (loaded := cosim.load(fmu, overrides=overrides, in_process=True)).jobs
    assert (float(job.duration), float(job.sample_period)) == (duration, period)
    assert job.notes == ("unconnected inputs are held at their start values: u = 2",)
    if duration < 100:
        assert cosim.run(loaded, in_process=True).runs[0].metrics["y final"] == pytest.approx(
            2 - 2 * math.exp(-duration), 1e-3
        )


def test_in_a_scenario_a_bare_fmu_still_needs_its_inputs():
    assert "nothing writes" in refusal(plant=specimen("lag"), duration=1)
