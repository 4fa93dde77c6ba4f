"""What triggers mean, case by case. The plant integrates `u`."""

import json

import numpy as np
import pytest
from running import controller, error_of, refusal, run
from specimens import specimen
from specimens.catalogue import Fault

import cosim

INTEGRATOR = specimen("integrator")


def scenario(*triggers, **keys):
    return {
        "plant": INTEGRATOR,
        "duration": 10,
        "inputs": {"u": 1},
        "triggers": [*triggers],
        **keys,
    }


def times(found):
    return [firing.time for firing in found.firings]


def heat_pump(**keys):
    return {"extends": "cold_start_-20", "duration": 500, "controllers": ["rule"], **keys}


@pytest.mark.parametrize("sample_period", [1, 60])
def test_a_firing_gives_exactly_what_a_step_of_the_schedule_gives(sample_period):
    values = {"airflow": "400 m3/h", "ambient_temperature": "263.15 K", "supply_setpoint": 36}
    trigger = {"when": "supply_temperature >= 303.15 K", "set": values}
    fired = run(**heat_pump(triggers=[trigger], sample_period=sample_period))
    (time,) = times(fired)
    inputs = {name: {0: fired.trace[name][0], time: value} for name, value in values.items()}
    scheduled = run(**heat_pump(inputs=inputs, sample_period=sample_period))
    assert fired.firings[0].values["ambient_temperature"] == -10
    assert fired.trace["inlet_temperature"][-1] == -10  # which follows it
    assert fired.metrics == scheduled.metrics
    assert fired.settling == scheduled.settling
    assert time in fired.settling["settling_time"]
    for signal in scheduled.trace.columns:
        np.testing.assert_array_equal(fired.trace[signal], scheduled.trace[signal], signal)


def test_a_firing_splits_the_steps_of_all_plants_as_a_schedule_does():
    second = {"use": specimen("lag"), "step": 3, "rename": {"y": "z"}}
    keys = {"plant": {"first": INTEGRATOR, "second": second}, "sensors": {"z": {"noise": 1}}}
    fired = run(**scenario({"when": "y > 3.5", "for": 0.3, "set": {"u": -2}}, **keys)).frame
    assert fired.equals(run(**scenario(inputs={"u": {0: 1, 4.3: -2}}, **keys)).frame)


def test_the_first_rate_applies_after_each_step_that_changes_something():
    plant = {"use": INTEGRATOR, "actuators": {"u": {"rate": 10, "first_rate": 50}}}
    law = controller(lambda *_: (1000,), reads={"load": "1"})
    inputs = {"load": {0: 0, 4: 0, 8: 1}}
    triggers = [{"when": f"time >= {time}", "set": {"load": 1}} for time in (2, 6, 7)]
    found = run(**scenario(*triggers, plant=plant, inputs=inputs, controllers=[law]))
    assert list(np.diff(found.trace["u"])) == [1, 5, 1, 5, 1, 5, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({0: 1, 6: 1}, [1, 1, 1, 5, 5, 5, 1, 1, 1]),
        ({0: 1, 3: 2, 6: 5}, [1, 1, 1, 5, 5, 5, 5, 5, 5]),
        ({0: 1, 1: {"ramp_to": 9, "over": 4}, 7: 0}, [1, 1, 3, 5, 5, 5, 5, 0, 0]),
        ({0: 1, 1: {"ramp_to": 5, "over": 4}}, [1, 1, 2, 5, 5, 5, 5, 5, 5]),
        ({0: 1, 3: {"ramp_to": 9, "over": 2}}, [1, 1, 1, 5, 5, 5, 5, 5, 5]),
        ({0: 1, 4: {"ramp_to": 1, "over": 4}}, [1, 1, 1, 5, 5, 4, 3, 2, 1]),
    ],
)
def test_the_latest_change_of_an_input_wins(schedule, expected):
    trigger = {"when": "time >= 3", "set": {"u": 5}}
    found = run(**scenario(trigger, inputs={"u": schedule}, duration=8, coupling="held"))
    assert list(found.trace["u"]) == expected
    assert list(np.diff(found.trace["y"])) == expected[:-1]
    steps = [event.time for event in found.trace.events if event.is_step]
    assert steps == [t for t in range(1, 8) if abs(expected[t] - expected[t - 1]) > 2]


@pytest.mark.parametrize("between", ["hold", "linear"])
def test_a_table_is_left_for_good(tmp_path, between):
    (tmp_path / "u.csv").write_text("time,u\n0,1\n2,1\n4,1\n6,30\n10,50\n")
    inputs = {"u": {"csv": str(tmp_path / "u.csv"), "between": between}}
    found = run(**scenario({"when": "time >= 3", "set": {"u": 1}}, inputs=inputs))
    assert set(found.trace["u"]) == {1}
    assert not found.trace.events


def test_a_command_is_seen_at_the_instant_after_it_was_given():
    law = controller(lambda time: (time,), period=2)
    found = run(**scenario({"when": "u >= 4", "stop": True}, inputs={}, controllers=[law]))
    assert times(found) == [5]


@pytest.mark.parametrize(("level", "fired"), [(5, []), (None, []), (0.5, [0])])
def test_before_the_first_step_a_record_is_what_its_attribute_holds(level, fired):
    law = controller(lambda _: (1,), records=("level",), level=level)
    keys = {"inputs": {}, "controllers": [law]}
    assert times(run(**scenario({"when": "level < 1", "stop": True}, **keys))) == fired


def test_the_clamped_time_is_that_which_has_passed():
    plant = {"use": INTEGRATOR, "actuators": {"u": {"max": 1}}}
    keys = {"plant": plant, "inputs": {}, "controllers": [controller(lambda _: (2,), period=8)]}
    assert times(run(**scenario({"when": "time_clamped >= 3 s", "stop": True}, **keys))) == [3]


def test_a_condition_reads_formulas_and_sensors_without_disturbing_them():
    keys = {"signals": {"twice": "2 * y"}, "sensors": {"y": {"noise": 0.01, "delay": 2}}}
    keys["inputs"] = {"u": 1, "flag": 0}
    watching = (
        {"when": "twice >= 6", "set": {"flag": 1}},
        {"when": "y_measured > 2.5", "set": {"flag": 2}},
        {"when": "flag == 2", "for": 3, "stop": True},
    )
    found = run(**scenario(*watching, **keys))
    assert times(found) == [3, 5, 8]
    alone = run(**scenario(**keys | {"inputs": {"u": 1}}))
    assert list(found.trace["y_measured"]) == list(alone.trace["y_measured"][:9])


def test_a_condition_reads_what_the_interface_derives_from_one_instant():
    keys = {"extends": "cabin_cold_start_-20", "duration": 200, "controllers": ["rule"]}
    whole = run(**keys).trace
    level = round(whole["pmv"][0] + 0.2, 3)
    found = run(**keys, triggers=[{"when": f"pmv > {level}", "stop": True}])
    assert 0 < found.stopped.time == whole.time[(whole["pmv"] > level).argmax()]


def test_a_trigger_that_never_fires_is_noted():
    triggers = (
        {"when": "y > 100", "stop": True},
        {"when": "2 < y < 5", "for": "4 s", "set": {"u": 0}, "name": "brief"},
    )
    found = run(**scenario(*triggers))
    assert found.notes == (
        "the trigger 'y > 100' never fired",
        "the trigger 'brief' never fired: its condition did not last 4 s",
    )
    assert (found.stopped, found.metrics["stop_time"]) == (None, None)


def test_a_stop_at_the_start_is_noted():
    found = run(**heat_pump(triggers=[{"when": "supply_temperature < 0 degC", "stop": True}]))
    assert list(found.trace.time) == [0]
    assert any("ended the run at 0 s" in note for note in found.notes)
    assert found.metrics["settling_time"] is None


STOPPED = scenario(
    {"when": "y >= 4", "for": 0.5, "stop": True, "name": "full"},
    sample_period=2,
    metrics={
        "mean": {"mean": "y"},
        "lately": {"mean": "y", "from": -1},
        "straddling": {"max": "y", "from": 2, "to": 8},
        "beyond": {"max": "y", "from": 8},
    },
)


def test_a_stopped_run_is_whole_and_scored_up_to_its_end():
    found = run(**STOPPED)
    assert (found.status, found.trace.partial) == ("ok", False)
    assert list(found.trace.time) == [0, 2, 4, 4.5]
    assert (found.stopped.time, found.stopped.trigger) == (4.5, "full")
    expected = {"stop_time": 4.5, "mean": 2.25, "lately": 4, "straddling": None, "beyond": None}
    assert found.metrics == expected


@pytest.mark.parametrize(
    ("expected", "misses"),
    [
        ({"stop_time": {"max": 5}}, 0),
        ({"stop_time": {"max": 4}}, 1),
        ({"mean": {"max": 100, "to": 4}}, 0),
        ({"mean": {"max": 100, "to": 8}}, 1),
        ({"mean": {"max": 100, "from": 8}}, 1),
        ({"beyond": {"max": 100}}, 1),
    ],
)
def test_nothing_is_expected_in_vain_of_the_time_after_a_stop(expected, misses):
    assert len(cosim.run(STOPPED | {"expect": {"*": expected}}, in_process=True).misses) == misses


def test_a_miss_names_the_firing_after_which_it_happened():
    keys = {
        "inputs": {"u": 0, "target": 0},
        "metrics": {"settling": {"settling_time": "y", "setpoint": "target", "band": 0.5}},
        "expect": {"*": {"settling": {"max": 5}}},
    }
    trigger = {"when": "time >= 4", "set": {"target": 3}, "name": "raise"}
    (miss,) = cosim.run(scenario(trigger, **keys), in_process=True).misses
    assert miss.message.endswith("not settled after the trigger 'raise' at 4 s")


def test_overrides_and_sweeps_reach_into_triggers_and_firings_resume(tmp_path):
    sweep = {"triggers.full.when": ["y >= 2", "y >= 3"], "triggers.0.for": [0, "2 s"]}
    swept = STOPPED | {"sweep": sweep}
    options = {"resume": tmp_path / "runs", "overrides": {"inputs.u": 0.5}, "traces": False}
    first, again = cosim.run(swept, **options), cosim.run(swept, **options)
    assert [one.stopped.time for one in first.runs] == [4, 6, 6, 8]
    assert [one.firings for one in again.runs] == [one.firings for one in first.runs]
    first.write(tmp_path / "out")
    written = json.loads((tmp_path / "out/metrics.json").read_text())["runs"][0]
    assert written["firings"][0].items() >= {"time": 4, "trigger": "full"}.items()


def test_half_the_step_looks_twice_as_often():
    (found,) = cosim.run(
        scenario({"when": "y >= 2.4", "stop": True}), half_step=True, in_process=True
    ).runs
    assert found.moves["stop_time"] == -0.5


def test_firings_outlast_a_crash():
    keys = {"plant": specimen("faulty"), "parameters": {"fault": int(Fault.SEGFAULT)}}
    trigger = {"when": "time % 2 >= 1", "set": {"u": 2}, "repeat": True}
    (found,) = cosim.run(scenario(trigger, **keys, sample_period=10)).runs
    assert "SIGSEGV" in found.error
    assert times(found) == [1, 3, 5]


def test_a_condition_that_cannot_be_computed_fails_the_run():
    error = error_of(**scenario({"when": "1 / (3 - y) > 5", "stop": True}))
    assert error.startswith("the run failed at t = 3 s: 1 / (3 - y) > 5: ")


def test_a_kelvin_that_is_taken_for_a_temperature_has_to_be_one():
    keys = {"plant": {"fmu": INTEGRATOR, "inputs": {"u": "u"}}}
    keys["plant"]["outputs"] = {"superheat": {"variable": "y", "unit": "K"}}
    assert times(run(**scenario({"when": "superheat > 5 K", "stop": True}, **keys))) == [6]
    error = error_of(**scenario({"when": "superheat > 5 degC", "stop": True}, **keys))
    assert error.startswith("the run failed")
    assert "superheat is taken for a temperature" in error


HOT = "supply_temperature > 30 degC"


@pytest.mark.parametrize(
    ("trigger", "place", "cause"),
    [
        ({"when": HOT}, "", "does nothing"),
        ({"when": HOT, "stop": True, "repeat": True}, "", "ends only once"),
        ({"stop": True}, "", "'when' is missing"),
        ({"when": HOT, "stpo": True}, "", "did you mean 'stop'"),
        ({"when": "supply_temperatur > 30", "stop": True}, "when", "mean 'supply_temperature'"),
        ({"when": "supply_temperature > 3 kW", "stop": True}, "when", "another dimension"),
        ({"when": "supply_temperature", "stop": True}, "when", "not a condition"),
        ({"when": "supply_temperature > 5 K", "stop": True}, "when", "is a difference"),
        ({"when": "max(airflow", "0) > 1": None, "stop": True}, "", "put it in quotes"),
        ({"when": "moving_cop > 2", "stop": True}, "when", "known only after the run"),
        ({"when": HOT, "for": "-1 s", "stop": True}, "for", "no condition can hold"),
        ({"when": HOT, "for": "1 h", "stop": True}, "for", "no condition can hold"),
        ({"when": HOT, "for": "2 kg", "stop": True}, "for", "is not a time"),
        ({"when": HOT, "set": {"airflw": 1}}, "airflw", "did you mean 'airflow'"),
        ({"when": HOT, "set": {"airflow": "3 kW"}}, "airflow", "does not convert"),
        ({"when": HOT, "set": {"airflow": {0: 1}}}, "airflow", "one value"),
        ({"when": HOT, "set": {"ambient_temperature": 253}}, "ambient", "not plausible"),
        ({"when": HOT, "set": {"compressor_speed": 0}}, "speed", "controller 'rule' writes"),
        ({"when": HOT, "set": {"supply_temperature": 0}}, "supply", "sets only inputs"),
        ({"when": HOT, "set": {"ambient_humidity": 5}}, "humidity", "give it one under `inputs`"),
    ],
)
def test_bad_triggers_are_refused(trigger, place, cause):
    (said,) = refusal(heat_pump(triggers=[trigger])).splitlines()
    assert cause in said
    assert place in said
