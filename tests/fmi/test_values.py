"""Start times, start values, schedules of parameters, enumerations and strings."""

import pytest
from running import controller, error_of, refusal, run
from specimens import specimen

import cosim

KINDS = pytest.mark.parametrize("kind", ["co_simulation", "model_exchange"])
DAY = 86400
OTHER_TYPES = {"real_in": 0, "integer_in": 0, "boolean_in": 0, "flag_in": 0}


def edited(model, old, new, *arguments):
    return str(specimen(model, *arguments, edit=lambda xml: xml.replace(old, new)))


@KINDS
@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_fmu_has_its_own_clock(version, kind):
    experiment = f'<DefaultExperiment startTime="{180 * DAY}"/><ModelVariables>'
    july = edited("calendar", "<ModelVariables>", experiment, version, kind)
    trace = run(plant=july, duration=0.3, sample_period=0.1).trace
    assert trace.time[-1] == 0.3
    assert trace["now"] - 180 * DAY == pytest.approx(trace.time, abs=1e-6)
    earlier = {"july": {"use": july, "start_time": "-1 min"}}
    assert run(plant=earlier, duration=70, warm_up=5).trace["now"][[0, -1]] == pytest.approx(
        [-55, 15]
    )


@pytest.mark.parametrize(("version", "call"), [(2, 1), (2, 2), (3, 2)])
def test_parameters_outlast_defaults_that_are_loaded_late(version, call):
    late = str(specimen("integrator", version, flags=[f"-DLATE={call}"]))
    finished = run(plant=late, duration=10, inputs={"u": 1}, parameters={"gain": 3})
    assert finished.trace["y"][-1] == pytest.approx(30)


def test_an_output_with_a_start_value_stays_in_the_trace():
    room = edited("tuned", 'causality="parameter" variability="tunable"', 'causality="output"')
    trace = run(plant=room, duration=2, parameters={"rate": 5}).trace
    assert (trace["rate"][-1], trace["y"][-1]) == (5, pytest.approx(10))


@KINDS
@pytest.mark.parametrize("version", [2, 3])
def test_a_tunable_parameter_follows_a_schedule(version, kind):
    plant = str(specimen("tuned", version, kind, units={"rate": "kW"}))
    schedule = {"0 s": 2, "1.5 s": "500 W"}
    trace = run(plant=plant, duration=4, parameters={"rate": schedule}).trace
    assert list(trace["rate"]) == [2, 2, 0.5, 0.5, 0.5]
    assert trace["y"][-1] == pytest.approx(1.5 * 2 + 2.5 * 0.5)


def test_a_tunable_parameter_takes_a_table_a_trigger_or_a_controller(tmp_path):
    plant, table = str(specimen("tuned")), tmp_path / "log.csv"
    table.write_text("time,rate\n0,1\n2,3\n4,3\n")
    assert run(plant=plant, duration=4, parameters={"rate": {"csv": str(table)}}).trace["y"][
        -1
    ] == pytest.approx(8)
    trigger = {"when": "y >= 1.5", "set": {"rate": 0}}
    finished = run(plant=plant, duration=4, parameters={"rate": {0: 1}}, triggers=[trigger])
    assert finished.trace["y"][-1] == pytest.approx(2)
    mapped = {"rig": {"fmu": plant, "inputs": {"u": "rate"}, "outputs": {"y": "y"}}}
    finished = run(plant=mapped, duration=4, controllers=[controller(lambda time: (time,))])
    assert finished.trace["y"][-1] == pytest.approx(6)


def test_a_caller_writes_a_tunable_parameter():
    scenario = {"plant": str(specimen("tuned")), "duration": 9, "parameters": {"rate": {0: 2}}}
    with cosim.Simulation(scenario, writes=["rate"], in_process=True) as simulation:
        simulation.advance(1)
        simulation["rate"] = 5
        simulation.advance(1)
        assert simulation["y"] == pytest.approx(7)


def test_schedules_that_an_fmu_would_not_follow_are_refused():
    keys = {"duration": 4, "inputs": {"u": 1}, "parameters": {"gain": {0: 1, 2: 3}}}
    assert "'gain' cannot change in a run" in refusal(plant=str(specimen("gain")), **keys)
    ranged = edited("tuned", '<Real start="1"', '<Real max="2" start="1"')
    assert "allows -inf to 2" in refusal(
        plant=ranged, duration=4, parameters={"rate": {0: 1, 2: 3}}
    )


@pytest.mark.parametrize("version", [1, 2])
def test_an_enumeration_takes_its_items_by_name(version):
    keys = {"plant": str(specimen("types", version)), "duration": 3}
    finished = run(inputs=OTHER_TYPES | {"gear_in": {0: "low", 1: "High"}}, **keys)
    low = 2 if version == 1 else 1
    assert finished.trace["gear_out"][[0, -1]].tolist() == [low, low + 1]
    assert finished.frame["gear_out_name"].iloc[-1] == "high"
    held = run(inputs=OTHER_TYPES, parameters={"gear_in": "Gear.high"}, **keys)
    assert held.trace["gear_out"][-1] == low + 1


def test_a_table_names_the_items_of_an_enumeration(tmp_path):
    table = tmp_path / "log.csv"
    keys = {"plant": str(specimen("types")), "duration": 3}
    keys["inputs"] = OTHER_TYPES | {"gear_in": {"csv": str(table)}}
    table.write_text("time;gear_in\n0;Low\n1;neutral\n2; high\n3;high\n")
    assert list(run(**keys).trace["gear_in"]) == [1, 0, 2, 2]
    table.write_text("time;gear_in\n0;low\n1;top\n3;high\n")
    assert "log.csv:3: gear_in cannot be top" in refusal(**keys)


def test_what_is_no_item_is_refused_with_the_items(tmp_path):
    keys, items = {"plant": str(specimen("types")), "duration": 3}, "neutral (0), low (1), high (2)"
    table = tmp_path / "log.csv"
    table.write_text("time,gear_in\n0,1\n2,7\n3,1\n")
    for given in 3, 1.5, "top", True, {0: 1, 2: -1}, {"csv": str(table)}:
        assert items in refusal(inputs=OTHER_TYPES | {"gear_in": given}, **keys)
    assert items in refusal(inputs=OTHER_TYPES, parameters={"gear_in": 3}, **keys)
    ramp = {0: "low", 1: {"ramp_to": "high", "over": 1}}
    assert "nothing between its items" in refusal(inputs=OTHER_TYPES | {"gear_in": ramp}, **keys)
    shifter = controller(lambda time: (2 * time,), writes={"gear_in": "1"})
    assert items in error_of(inputs=OTHER_TYPES, controllers=[shifter], **keys)
    scenario = keys | {"inputs": OTHER_TYPES | {"gear_in": "low"}}
    with cosim.Simulation(scenario, writes=["gear_in"], in_process=True) as simulation:
        simulation["gear_in"] = "high"
        with pytest.raises(cosim.InputError, match="neutral"):
            simulation["gear_in"] = 5
        simulation.advance(1)
        assert simulation["gear_out"] == 2


def test_enumerations_that_number_an_item_differently_are_not_connected():
    outputs = ["real_out", "integer_out", "boolean_out", "flag_out", "gear_out", "label_length"]
    renames = {name: f"{name}_2" for name in outputs} | {"gear_in": "gear_out"}
    plants = {
        "a": str(specimen("types", 1)),
        "b": {"use": str(specimen("types")), "rename": renames},
    }
    said = refusal(plant=plants, duration=1, inputs=OTHER_TYPES | {"gear_in": "low"})
    assert "the item neutral of gear_out is 1 in one FMU and 0 in another" in said


@pytest.mark.parametrize(("version", "kind"), [(2, "co_simulation"), (3, "model_exchange")])
def test_a_string_passes_between_fmus(version, kind):
    plants = {name: str(specimen(name, version, kind)) for name in ("speller", "namer")}
    frame = run(plant=plants, duration=3).frame
    assert list(frame["text"]) == ["cold"] * 2 + ["warm, at last"] * 2
    assert (frame["length"].iloc[0], frame["length"].iloc[-1]) == (4, 13)


def test_texts_reach_a_worker_and_the_trace():
    scenario = {"plant": str(specimen("speller")), "duration": 2}
    (only,) = cosim.run(scenario | {"inputs": {"text": {0: "Kühler", 1: "5 K"}}}).runs
    assert list(only.frame["text"]) == ["Kühler", "5 K", "5 K"]
    assert only.trace["length"][[0, -1]].tolist() == [7, 3]


def test_a_string_is_no_number_and_may_stay_unconnected():
    keys = {"plant": str(specimen("namer")), "duration": 1}
    assert list(run(**keys).trace.columns) == ["time"]
    assert run(plant=str(specimen("speller")), duration=1).trace["length"][-1] == 0
    assert "text is a string" in refusal(record=["text"], signals={"x": "2 * text"}, **keys)
    gain = {"use": str(specimen("gain")), "rename": {"u": "text"}}
    assert "text is a string" in refusal(plant={"a": keys["plant"], "b": gain}, duration=1)


def test_nothing_computes_with_a_string():
    keys = {"plant": str(specimen("namer")), "duration": 1, "record": ["text"]}
    assert "text is a string" in refusal(metrics={"m": {"max": "text"}}, **keys)
    assert "text is a string" in refusal(requirements={"r": {"never": "text == 1"}}, **keys)
    assert "text is a string" in refusal(triggers=[{"when": "text > 1", "stop": True}], **keys)


@pytest.mark.parametrize("key", ["parameters", "inputs"])
@pytest.mark.parametrize("number", [1.10, 7, True])
def test_a_number_is_no_text(key, number):
    keys = {"plant": str(specimen("speller")), "duration": 1, key: {"text": number}}
    assert "write a text, in quotes" in refusal(**keys)


def test_a_condition_names_the_items_of_an_enumeration():
    inputs = OTHER_TYPES | {"gear_in": {0: "low", 2: "high"}}
    keys = {"plant": str(specimen("types")), "duration": 5, "inputs": inputs}
    finished = run(
        requirements={"r": {"never": "gear_in == High"}, "s": {"always": "neutral < `gear_in`"}},
        triggers=[{"when": "gear_in != low and time > 2.5", "stop": True}],
        **keys,
    )
    assert finished.requirements["r"].first_violation == 2
    assert (finished.requirements["s"].met, finished.stopped.time) == (True, 3)
    assert "neutral (0), low (1)" in refusal(requirements={"r": {"never": "gear_in == x"}}, **keys)
    both = {"signals": {"low": "2 * real_in"}, "requirements": {"r": {"never": "gear_in == low"}}}
    assert "both a signal and an item" in refusal(**both, **keys)
