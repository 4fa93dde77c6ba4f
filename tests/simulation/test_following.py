"""Metrics see an output follow a new input at once, also in a plant that is not coupled."""

import re

import numpy as np
import pytest
from coupled import block, model
from pulses import SUM
from running import run
from specimens import specimen

import cosim

GAINS = {
    "co-simulation": specimen("gain"),
    "FMI 3": specimen("gain", 3),
    "model exchange": specimen("gain", kind="model_exchange"),
}
GAIN = block(GAINS["co-simulation"], "u", "v", gain=2)
PLANTS = {"alone": {"gain": GAIN}}
PLANTS["read by another"] = {"gain": GAIN, "sum": block(SUM, "v", "y")}
PLANTS["beside a coupled pair"] = {
    "gain": GAIN,
    "a": block(SUM, "u", "x"),
    "b": block(SUM, "x", "y"),
}
PLANTS["reading another"] = {
    "sum": block(SUM, "u", "y"),
    "gain": {"use": model("u y", output="v = 2 * u", v=0)},
}
AREA = {"area": {"integral": "v"}}
UNDECLARED = {"edit": lambda xml: re.sub(r' dependencies="[^"]*"', "", xml)}
SURGE = {"step": "x = u + (x - u) * exp(-size / 20)", "output": "v = u - x; w = 2 * u"}
COUNTER = model("u", step="steps += 1", output="v = 2 * u", v=0, steps=0)


def pulses(period):
    class Pulses(cosim.Controller):
        reads, writes = {}, {"u": None}

        def step(self, time):
            return (float(round(time / period) % 2 == 0),)

    Pulses.period = period
    return Pulses


def area_of(schedule, end):
    return 2 * np.diff([*schedule, end]) @ list(schedule.values())


@pytest.mark.parametrize("gain", GAINS)
@pytest.mark.parametrize("keys", [{}, {"warm_up": 5}, {"sample_period": 4}, {"step": 0.7}])
@pytest.mark.parametrize("seed", range(3))
def test_the_integral_of_a_random_schedule(gain, keys, seed):
    random = np.random.default_rng(seed)
    times = [0, *(np.sort(random.choice(np.arange(1, 60), 9, replace=False)) / 5).tolist()]
    schedule = dict(zip(times, random.uniform(0, 1000, 10).tolist(), strict=True))
    plant = {"gain": block(GAINS[gain], "u", "v", gain=2)}
    found = run(plant=plant, inputs={"u": schedule}, duration=12, metrics=AREA, **keys)
    assert found.metrics["area"] == pytest.approx(area_of(schedule, 12), rel=1e-8)


def test_a_peak_that_has_decayed_by_the_next_row():
    surge = model("u", step="x = u + (x - u) * exp(-20 * size)", output="v = u - x", v=0, x=0)
    keys = {"plant": surge, "duration": 5, "requirements": {"low": {"never": "v > 0.9"}}}
    found = run(inputs={"u": {0: 0, 2: 1}}, metrics={"peak": {"max": "v"}}, **keys)
    assert found.metrics["peak"] == pytest.approx(1, abs=1e-3)
    assert found.trace["v"].max() < 1e-6
    assert not found.requirements["low"].met


@pytest.mark.parametrize("rows", [{0: 0, 2.3: 5, 3: 0, 5: 1}, {0: 0, 2: 5, 3: 0, 5: 1}])
def test_a_table_a_formula_and_a_caller_do_as_the_schedule(rows, tmp_path):
    keys = {"plant": PLANTS["alone"], "duration": 8, "metrics": AREA}
    table = tmp_path / "u.csv"
    table.write_text("time,u\n" + "".join(f"{t},{u}\n" for t, u in [*rows.items(), (8, 1)]))
    found = [
        run(inputs={"u": {"csv": str(table), "between": "hold"}}, **keys),
        run(inputs={"w": rows}, signals={"u": "abs(w)"}, **keys),
    ]
    with cosim.Simulation({"inputs": {"u": 0}, **keys}, writes=["u"], in_process=True) as live:
        for time, value in rows.items():
            live.advance(round(time - live.time, 9))
            live["u"] = value
        live.advance()
        found.append(live.finish())
    assert [x.metrics["area"] for x in found] == pytest.approx([area_of(rows, 8)] * 3)


def test_a_trigger():
    triggers = [{"when": "time >= 3 s", "set": {"u": 1}}]
    found = run(plant=PLANTS["alone"], inputs={"u": 0}, triggers=triggers, duration=8, metrics=AREA)
    assert found.metrics["area"] == pytest.approx(10)


@pytest.mark.parametrize("plants", PLANTS)
@pytest.mark.parametrize("period", [1.5, 0.3, 1])
def test_commands_between_steps_of_any_lengths(plants, period):
    found = run(plant=PLANTS[plants], controllers=[pulses(period)], duration=12, metrics=AREA)
    assert found.metrics["area"] == pytest.approx(12, rel=1e-4)


@pytest.mark.parametrize("plants", PLANTS)
def test_a_short_pulse_of_a_callers_command(plants):
    scenario = {"plant": PLANTS[plants], "duration": 6, "metrics": AREA}
    with cosim.Simulation(scenario, writes=["u"], in_process=True) as live:
        for seconds, value in (0, 0), (2, 1), (0.2, 0):
            live.advance(seconds)
            live["u"] = value
        live.advance()
        assert live.finish().metrics["area"] == pytest.approx(0.4, rel=1e-4)


@pytest.mark.parametrize("options", [{}, UNDECLARED], ids=["declared", "undeclared"])
def test_commands_on_even_steps(options):
    plant = model("u", **SURGE, v=0, w=0, x=0, options=options)
    metrics = {"area": {"integral": "w"}, "peak": {"max": "v"}, "cost": {"integral": "cost"}}
    keys = {"signals": {"cost": "(3 - 2 * u) * w"}, "metrics": metrics, "duration": 50}
    found = run(plant=plant, controllers=[pulses(10)], **keys)
    assert found.metrics == pytest.approx({"area": 60, "peak": 1, "cost": 60}, rel=0.01)


@pytest.mark.parametrize("plants", PLANTS)
def test_the_first_command_counts_from_the_start_and_a_span_ends_before_the_next(plants):
    requirements = {"alike": {"always": "v == 2 * u", "to": 5}}
    keys = {"metrics": {"least": {"min": "v", "to": 5}}, "requirements": requirements}
    found = run(plant=PLANTS[plants], controllers=[pulses(5)], duration=8, **keys)
    assert found.metrics["least"] == 2
    assert found.requirements["alike"].met


def test_a_threshold_has_no_point_within_a_jump():
    keys = {"signals": {"running": "v > 0.1"}, "metrics": {"least": {"min": "v"}}, "duration": 4}
    assert run(plant=PLANTS["alone"], controllers=[pulses(5)], **keys).metrics["least"] == 2


def test_a_span_that_ends_at_a_formulas_edge():
    keys = {"signals": {"u": "1 * (10 s <= time < 20 s)"}, "duration": 30}
    metrics = {"least": {"min": "v", "from": 10, "to": 20}, "before": {"max": "v", "to": 10}}
    assert run(plant=PLANTS["alone"], metrics=metrics, **keys).metrics == {"least": 2, "before": 0}


def rate(frame):
    return frame.v.diff() / frame.time.diff()


def steepest(frame):
    return rate(frame).max()


@pytest.mark.parametrize("sample_period", [1, 4])
def test_a_users_function_gets_only_instants(sample_period):
    metrics = {"own": {"use": steepest}, "derived": {"max": "rate"}}
    keys = {"metrics": metrics, "derived": {"rate": {"use": rate}}, "sample_period": sample_period}
    found = run(plant=PLANTS["alone"], inputs={"u": {0: 0, 3: 1}}, duration=8, **keys)
    assert found.metrics == pytest.approx({"own": 2, "derived": 2})


def test_a_held_signal_jumps_in_a_formula_that_reads_a_moving_one():
    keys = {"signals": {"v": "u * time / 1 s"}, "duration": 4, "metrics": AREA}
    found = run(plant=SUM, controllers=[pulses(1)], **keys)
    assert found.metrics["area"] == pytest.approx(0.5 + 2.5)


@pytest.mark.parametrize("block_bytes", [100, 200, 2**21])
@pytest.mark.parametrize("plants", PLANTS)
def test_a_span_takes_the_inner_side_of_a_jump_at_either_end(plants, block_bytes, monkeypatch):
    monkeypatch.setattr("cosim.engine.instants.BLOCK_BYTES", block_bytes)
    metrics = {"before": {"max": "v", "to": 3}, "after": {"max": "v", "from": 6}}
    metrics["during"] = {"min": "v", "from": 3, "to": 6}
    requirements = {
        "on": {"always": "v > 1", "from": 3, "to": 6},
        "alike": {"always": "v == 2 * u"},
    }
    keys = {"metrics": metrics, "requirements": requirements, "duration": 10, "sample_period": 5}
    found = run(plant=PLANTS[plants], inputs={"u": {0: 0, 3: 1, 6: 0}}, **keys)
    assert found.metrics == {"before": 0, "during": 2, "after": 0}
    assert all(one.met for one in found.requirements.values())


class Creep(cosim.Controller):
    reads, writes, period = {}, {"u": None}, 1

    def step(self, time):
        return (100 + time / 2,)


@pytest.mark.parametrize("plants", PLANTS)
def test_a_formula_makes_a_jump_of_a_slight_change(plants):
    controller = type("Creeping", (Creep,), {"writes": {"c": None}})
    keys = {"signals": {"u": "1 * (c > 170)"}, "duration": 145, "metrics": AREA}
    found = run(plant=PLANTS[plants], controllers=[controller], **keys)
    assert found.metrics["area"] == pytest.approx(8)


def test_only_a_marked_change_costs_a_step_and_only_if_an_output_follows_it():
    def steps(plant=COUNTER, duration=20, **keys):
        return run(plant=plant, duration=duration, **keys).trace["steps"][-1] - duration

    look = 1 + 3  # a nudge, and the probes that only the first ten jumps get
    assert steps(controllers=[Creep]) == look
    assert steps(controllers=[pulses(1)]) == 10 * look + 10
    assert steps(controllers=[pulses(1)], coupling="held") == 0
    assert steps(inputs={"u": {0: 0, 5: 1, 9: 2}}) == 2 * look


def test_an_fmu_that_declares_nothing_and_never_jumps_gets_ever_fewer_looks():
    def short_steps(duration, **options):
        step = "static int count; y += size * u; if (size < 0.5) count++; else n = count"
        adder = model("u", step=step, y=0, n=0, options=options)
        return run(plant=adder, controllers=[pulses(1)], duration=duration).trace["n"][-1]

    assert short_steps(100) == 0
    assert 8 <= short_steps(100, **UNDECLARED) < short_steps(1000, **UNDECLARED) < 30


@pytest.mark.parametrize("status", ["ERROR", "DISCARD"])
def test_a_plant_that_cannot_take_a_short_step_runs_with_a_note(status):
    plant = model("u", step=f"if (size < 0.01) return {status}", output="v = u", v=0)
    found = run(plant=plant, inputs={"u": {0: 0, 2: 1}}, duration=4)
    assert list(found.trace["v"]) == [0, 0, 0, 1, 1]
    assert "fails in very short steps" in found.notes[0]


def test_a_failure_shows_the_inputs_of_its_own_step():
    plant = model("u", step="if (u < 0) return ERROR", v=0)
    scenario = {"plant": plant, "inputs": {"u": {0: 1, 2: -1, 2.1: 1}}, "duration": 4}
    assert "last inputs: u = -1" in cosim.run(scenario, in_process=True).runs[0].error


def test_a_failure_on_the_new_input_is_reported_as_it_is():
    plant = model("u", step="if (u) return ERROR", output="v = u", v=0)
    scenario = {"plant": plant, "inputs": {"u": {0: 0, 2: 1}}, "duration": 4}
    (failed,) = cosim.run(scenario, in_process=True).runs
    assert "DoStep returned Error" in failed.error
    assert "short step" not in failed.error


def test_what_was_seen_after_a_mark_is_forgotten_on_restore():
    options = {"capabilities": {"canGetAndSetFMUstate": "true"}, "flags": ["-DSAVING"]}
    plant = model("u", output="v = 2 * u", v=0, options=options)
    scenario = {"plant": plant, "inputs": {"u": 0}, "duration": 20, "metrics": AREA}
    with cosim.Simulation(scenario, writes=["u"], in_process=True) as live:
        live.advance(10)
        mark = live.save()
        live["u"] = 100
        live.advance(2.5)
        live.restore(mark)
        live.advance(5)
        live["u"] = 1
        live.advance()
        assert live.finish().metrics["area"] == pytest.approx(10)


def test_a_plant_whose_solver_has_a_fixed_step_is_read_after_one():
    options = {"capabilities": {"fixedInternalStepSize": "0.001"}, "version": 3}
    plant = model(
        "u", step="if (size < 0.000999) return ERROR", output="v = u", v=0, options=options
    )
    found = run(plant=plant, inputs={"u": {0: 0, 2.3: 1000, 2.5: 0}}, duration=4, metrics=AREA)
    assert found.metrics["area"] == pytest.approx(200)
