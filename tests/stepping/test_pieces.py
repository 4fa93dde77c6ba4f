"""A simulation gives bit for bit what `cosim.run` gives for the same story."""

import random
from fractions import Fraction

import numpy as np
import pytest
from driving import LIMITS, assert_same, drawn, integrator, run_of, simulation
from running import controller
from specimens import specimen

import cosim
from cosim.engine import instants


def wander(live, draw, end):
    """Reach `end` in pieces on and off the beat, with reads and watches between them."""
    now = Fraction(live.time).limit_denominator(10**4)
    while now < end:
        piece = min(Fraction(draw.randint(0, 12), draw.choice([1, 2, 7, 10])), end - now)
        if draw.random() < 0.3:
            assert not live.advance(piece, until="y_measured + sum > 1e6")
        else:
            assert live.advance(piece)
        now += piece
        assert live.time == float(now)
        live.reader(draw.sample(sorted(live), 3))()


@pytest.mark.parametrize("seed", range(16))
def test_any_pieces_give_the_run(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", [600, 2**21][seed % 2])
    draw = random.Random(seed)
    scenario = drawn(draw, tmp_path)
    with simulation(scenario, controller="Noisy") as live:
        wander(live, draw, scenario["duration"])
        assert live.ended
        assert_same(live.finish(), run_of(scenario))


@pytest.mark.parametrize("seed", range(8))
def test_finishing_early_gives_the_run_of_that_duration(seed, monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", [600, 2**21][seed % 2])
    draw = random.Random(seed)
    scenario, end = drawn(draw), draw.choice([Fraction(7), Fraction(15, 2), Fraction(50, 7)])
    with simulation(scenario, controller="Noisy") as live:
        wander(live, draw, end)
        assert_same(live.finish(), run_of(scenario | {"duration": end}))


@pytest.mark.parametrize("seed", range(8))
def test_a_written_input_is_a_step_in_a_schedule(seed):
    draw = random.Random(seed)
    scenario = drawn(draw)
    times = sorted({Fraction(draw.randint(1, 56), draw.choice([7, 8, 10])) for _ in range(3)})
    schedule = {0: 1} | {time: 2 + n for n, time in enumerate(times)}
    scenario["inputs"]["wanted"] = 1
    with simulation(scenario, controller="Noisy", writes=["wanted"]) as live:
        for time in times:
            wander(live, draw, time)
            live["wanted"] = 9
            live["wanted"] = schedule[time]
            assert live["wanted"] == schedule[time]
        live.advance()
        scenario["inputs"]["wanted"] = {float(time): value for time, value in schedule.items()}
        assert_same(live.finish(), run_of(scenario))


def law(time, y, wanted, u):
    return (5 * (wanted - y) + 0.1 * u + time,)


@pytest.mark.parametrize("seed", range(10))
def test_commands_in_each_period_are_a_controller(seed):
    draw = random.Random(seed)
    scenario = drawn(draw) | {"warm_up": 0, "controllers": None}
    scenario["inputs"]["wanted"] = {0: 1, 3.1: -4}
    period, reads = draw.choice([Fraction(1, 3), Fraction(1), Fraction(2)]), ["y", "wanted", "u"]
    with simulation(scenario, writes=["u"], period=period) as live:
        seen = [live.measured(signal) for signal in reads]
        step, values = live.stepper(seen), live.reader(seen)()
        while not live.ended:
            if seed % 2:
                values = step(law(live.time, *values))
            else:
                live["u"] = law(live.time, *(live[signal] for signal in seen))[0]
                live.advance(
                    period, until="time < 0 s"
                ) if live.time + period <= 8.25 else live.advance()
        found = live.finish()
    same = controller(law, period, dict.fromkeys(reads, "1"), name="caller")
    assert_same(found, run_of(scenario | {"controllers": same}))
    assert found.trace["time_clamped"][-1] > 0


@pytest.mark.parametrize("sample_period", [1, 4])
def test_the_quick_step_with_inputs_tables_and_rows_left_out(sample_period):
    ramp = {0: 0, 2: {"ramp_to": 5, "over": 20}}
    scenario = integrator(duration=30, sample_period=sample_period, signals={"u": "a + b"})
    scenario |= {"plant": specimen("integrator"), "metrics": {"area": {"integral": "y"}}}
    scenario["coupling"] = "held"  # or else the run is repeated, which a live one cannot be
    with simulation(scenario | {"inputs": {"a": 0, "b": ramp}}, writes=["a"]) as live:
        step = live.stepper(["y", "time"])
        assert [step([time % 7])[1] for time in range(30)] == list(range(1, 31))
        inputs = {"a": {time: time % 7 for time in range(30)}, "b": ramp}
        assert_same(live.finish(), run_of(scenario | {"inputs": inputs}))


def test_the_heat_pump_in_a_worker():
    """The caller is seen by the protection as any controller is."""

    def hard(time, supply):
        return (9000.0 if supply < 60 else 3000.0,)

    same = controller(
        hard, 10, {"supply_temperature": "degC"}, {"compressor_speed": "rpm"}, "caller"
    )
    overrides = {"warm_up": 0, "duration": "405 s", "inputs.airflow": {0: 300, 100: 120}}
    with cosim.Simulation(
        "airflow_step", overrides=overrides, writes=["compressor_speed"], period="10 s"
    ) as live:
        step = live.stepper(["supply_temperature"])
        while not live.ended:
            step(hard(live.time, live["supply_temperature"]))
        found = live.finish()
    assert_same(found, run_of("airflow_step", overrides=overrides, controllers=same), but=["notes"])
    assert "compressor_speed was clamped to its maximum of 7000 rpm for 405 s" in found.notes[-1]
    assert (np.diff(found.trace["compressor_speed"]) < 0).any()


def test_a_held_command_moves_at_the_rate_limit_whenever_it_is_written():
    slow = {"use": specimen("integrator"), "actuators": {"u": LIMITS | {"first_rate": 10}}}
    with simulation(integrator(plant=slow, inputs={}), writes=["u"]) as live:
        live["u"] = 100
        assert live["u"] == 1
        live.advance(1.25)
        assert (live["u"], live["y"]) == (2, 1)
        live["u"] = 100
        assert (live["u"], live["y"]) == (2.25, 1.5)
        live.advance(1.25)
        live["u"] = 2.75
        run = live.advance(2) and live.finish()
    assert list(run.trace["u"]) == [1, 2, 3, 2.75, 2.75, 2.75]
    assert run.trace["time_clamped"][-1] == 2.5
    assert "u was clamped to its maximum of 6 for 2.5 s" in "".join(run.notes)


def test_a_controller_drives_the_warm_up_and_then_the_caller_takes_over():
    scenario = integrator(warm_up=3, inputs={}, duration=3)
    with simulation(scenario, writes=["u"], controller=controller(lambda time: (2.0,))) as live:
        assert (live.time, live["time"], live["u"], live["y"]) == pytest.approx((0, 0, 2, 6))
        live.advance(1)
        live["u"] = 1.5
        live.advance()
        assert list(live.finish().trace["u"]) == [2, 1.5, 1.5, 1.5]


def test_triggers_fire_as_in_a_run():
    triggers = [{"when": "y >= 2", "set": {"u": 2}}, {"when": "y > 6", "for": 0.5, "stop": True}]
    scenario = integrator(plant=specimen("integrator"), triggers=triggers)
    with simulation(scenario) as live:
        live.advance(2)
        assert live["u"] == 2
        assert not live.advance(7)
        assert (live.time, live.ended, live.stopped) == (5.5, True, True)
        assert_same(live.finish(), run_of(scenario))


def test_a_step_at_the_last_instant():
    scenario = integrator(plant=specimen("integrator"), metrics={"top": {"max": "u"}})
    with simulation(scenario, writes=["u"]) as live:
        live.advance(4)
        live["u"] = 2
        found = live.finish()
    assert found.trace.ends_on_step
    assert_same(
        found, run_of(scenario | {"duration": 4, "inputs": {"u": {0: 1, 4: 2}}}), but=["notes"]
    )
