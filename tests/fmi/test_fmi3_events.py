"""Event mode, early return, clocks and structural parameters."""

import math
import random

import numpy as np
import pytest
from running import error_of, refusal, run
from specimens import specimen

import cosim

EVENT_MODE = {"hasEventMode": "true"}
KINDS = pytest.mark.parametrize("kind", ["co_simulation", "model_exchange"])


def clocked(kind, timing=None, **more):
    def edit(xml):
        return xml.replace('intervalVariability="tunable"', timing) if timing else xml

    return str(specimen("clocked", 3, kind, capabilities=EVENT_MODE | more, edit=edit))


def test_a_step_returns_early_at_a_state_event():
    ball = str(specimen("ball", 3, capabilities=EVENT_MODE))
    trace = run(plant=ball, duration=1).trace
    fall = math.sqrt(2 / 9.81)
    assert trace["bounces"][-1] == 1
    assert trace["speed"][-1] == pytest.approx(9.81 * (1.7 * fall - 1), abs=2e-3)


def test_steps_end_at_time_events():
    plant = str(specimen("events", 3, capabilities=EVENT_MODE))
    trace = run(plant=plant, duration=3, inputs={"u": 0}).trace
    assert list(trace["ticks"]) == list(trace["echo"]) == [0, 1, 2, 4]
    assert trace["area"][-1] == pytest.approx(0.75 * (1 + 2 + 3))


def test_rounding_loses_no_time_event():
    plant = str(specimen("events", 3, capabilities=EVENT_MODE))
    keys = {"duration": 6, "sample_period": 0.3, "inputs": {"u": 0}, "parameters": {"period": 0.1}}
    ticks = run(plant=plant, **keys).trace["ticks"]
    assert list(np.diff(ticks)) == [3] * 20


@KINDS
@pytest.mark.parametrize("seed", range(3))
def test_a_periodic_clock_samples_the_input_of_its_instant(kind, seed):
    chance = random.Random(seed)
    period, shift = chance.randint(2, 12), chance.randint(0, 5)
    steps = {tenth: chance.randint(1, 9) for tenth in [0, *chance.sample(range(1, 30), 9)]}
    timing = f'intervalVariability="constant" intervalDecimal="{period / 10}" '
    plant = {"use": clocked(kind, f'{timing} shiftDecimal="{shift / 10}"')}
    trace = run(
        plant={"rig": plant | {"start_time": chance.choice([0, 1000, -1])}},
        duration=3,
        inputs={"u": {tenth / 10: value for tenth, value in steps.items()}, "amount": 1},
    ).trace
    ticks = range(shift, 31, period)
    samples = [steps[max(tenth for tenth in steps if tenth <= tick)] for tick in ticks]
    assert trace["area"][-1] == pytest.approx(np.diff([*ticks, 30]) @ samples / 10, rel=1e-5)
    assert (trace["sample"][-1], trace["third"][-1]) == (samples[-1], len(ticks) // 3)


@KINDS
def test_a_tunable_clock_follows_its_parameter(kind):
    keys = {"duration": 7, "inputs": {"u": 1, "amount": 1}}
    trace = run(plant=clocked(kind), parameters={"period": {0: 1, 2.5: 0.6}}, **keys).trace
    assert trace["third"][-1] == len([0, 1, 2, *np.arange(2.6, 7, 0.6)]) // 3


@KINDS
def test_a_triggered_clock_ticks_as_its_signal_rises(kind):
    inputs = {"u": 0, "amount": {0: 1, 2: 10}, "trigger": {0: 0, 1: 1, 2: 0, 3.5: 2}}
    trace = run(plant=clocked(kind), duration=5, inputs=inputs).trace
    assert (trace["total"][2], trace["total"][-1]) == (1, 21)
    assert (trace["rang_at"][2], trace["rang_at"][-1]) == (1.25, 3.75)


def test_an_output_clock_drives_the_input_clock_of_another_fmu():
    apart = {name: f"{name}_2" for name in ("sample", "total", "rang_at", "area", "third")}
    second = {"use": clocked("co_simulation"), "rename": apart | {"trigger": "third"}}
    plants = {"first": clocked("model_exchange"), "second": second}
    finished = run(plant=plants, duration=5, inputs={"u": 0, "amount": 1})
    assert finished.trace["total_2"][-1] in (3, 4)  # at 0.8, 2, 3.2 and, within the last step, 4.4
    assert "the clock trigger of plant 'first' has no signal, and never ticks" in finished.notes


def test_clocks_that_cannot_tick_are_refused():
    keys = {"duration": 2, "inputs": {"u": 0, "amount": 1}}
    assert "has no event mode" in refusal(plant=clocked("co_simulation", hasEventMode="0"), **keys)
    assert run(plant=clocked("both", hasEventMode="0"), **keys).trace["third"][-1] == 2
    fixed = clocked("co_simulation", canHandleVariableCommunicationStepSize="false")
    assert "a clock ticks at 0.4 s, within a step" in error_of(plant=fixed, **keys)
    mapped = {"fmu": clocked("both"), "inputs": {"u": "u", "amount": "amount", "b": "beat"}}
    assert "'beat' ticks by itself" in refusal(plant={"rig": mapped}, **keys)


@KINDS
def test_a_structural_parameter_resizes_arrays(kind):
    keys = {"plant": str(specimen("vector", 3, kind)), "duration": 2}
    trace = run(parameters={"weights": [1, 2, 3], "n": 3}, **keys).trace
    assert [trace[f"y[{n}]"][-1] for n in (1, 2, 3)] == pytest.approx([2, 4, 6])
    assert "has 2 elements" in refusal(parameters={"weights": [1, 2, 3]}, **keys)
    assert "never negative" in refusal(parameters={"n": -1}, **keys)
    swept = cosim.run(keys | {"sweep": {"parameters.n": [1, 4]}}, in_process=True, traces=True)
    assert [len(one.trace.columns) for one in swept.runs] == [2, 5]
    [alone] = cosim.run(keys["plant"], overrides={"parameters.n": 1}, in_process=True).runs
    assert [*alone.metrics] == ["y[1] final", "y[1] min", "y[1] max"]
