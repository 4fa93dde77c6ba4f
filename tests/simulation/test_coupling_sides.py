"""Metrics and requirements see both sides of each jump that the coupling resolves."""

import pytest
from coupled import block, model
from pulses import SOURCES, SUM
from running import run
from specimens import specimen

import cosim

GAINS = {kind: specimen("gain", kind=kind) for kind in ("co_simulation", "model_exchange")}
SCORED = {
    "duration": 12,
    "metrics": {"area": {"integral": "v"}, "peak": {"max": "v"}, "apart": {"max": "gap"}},
    "requirements": {"low": {"never": "v > 1"}},
}


def chain(kind="co_simulation"):
    return {"gain": block(GAINS[kind], "u", "v", gain=2), "sum": block(SUM, "v", "y")}


def assert_pulse(found, width, precision=1e-6):
    expected = {"area": 2 * width, "peak": 2, "apart": 0}
    assert found.metrics == pytest.approx(expected, abs=precision)
    assert not found.requirements["low"].met


@pytest.mark.parametrize("gain", GAINS)
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("start", "end"), [(10.2, 10.7), (3, 3.5), (4.5, 5)])
def test_a_pulse_between_two_events(gain, source, start, end):
    pulse = {"use": SOURCES[source], "parameters": {"start": start, "end": end}}
    signals = {"gap": "abs(v - 2 * u)"}
    found = run(plant=chain(gain) | {"pulse": pulse}, signals=signals, **SCORED)
    assert_pulse(found, end - start, 1e-3 if source == "early return" else 1e-6)


@pytest.mark.parametrize("keys", [{}, {"warm_up": 50}, {"sample_period": 4}, {"step": 12}])
@pytest.mark.parametrize(
    "pulse",
    ["2.3 s < time < 2.5 s", "2 s < time < 2.2 s", "2 s <= time < 2.2 s", "2.8 s < time <= 3 s"],
)
def test_a_pulse_of_a_formula(pulse, keys):
    signals = {"u": f"1 * ({pulse})", "gap": "abs(v - 2 * u)"}
    assert_pulse(run(plant=chain(), signals=signals, **SCORED, **keys), 0.2)


def test_a_sawtooth_goes_on_from_each_fall():
    metrics = {x: {"integral": x} for x in "uv"}
    found = run(plant=chain(), signals={"u": "time % 2.4 s / 1 s"}, duration=12, metrics=metrics)
    assert found.metrics == pytest.approx({"u": 14.4, "v": 28.8})


def test_a_pulse_of_a_schedule_or_of_a_caller():
    keys = {"plant": chain(), "signals": {"gap": "abs(v - 2 * u)"}, **SCORED}
    assert_pulse(run(inputs={"u": {0: 0, 5: 1, 5.2: 0}}, **keys), 0.2)
    with cosim.Simulation(
        {"inputs": {"u": 0}, **keys}, writes=["u"], in_process=True
    ) as simulation:
        for seconds, value in (5, 1), (0.2, 0):
            simulation.advance(seconds)
            simulation["u"] = value
        simulation.advance()
        assert_pulse(simulation.finish(), 0.2)


def test_the_cycles_of_a_relay_that_keeps_its_events_to_itself(monkeypatch):
    monkeypatch.setattr("cosim.engine.instants.BLOCK_BYTES", 64)
    relay = model("y", output="u = y > 0.3 ? -1 : y < 0 ? 1 : u", u=1)
    found = run(
        plant={"relay": relay, "sum": SUM},
        duration=4,
        sample_period=2,
        coupling={"tolerance": 0.01},
        metrics={"area": {"integral": "u"}, "peak": {"max": "y"}, "way": {"travel": "u"}},
    )
    assert found.metrics == pytest.approx({"area": 0.2, "peak": 0.3, "way": 26}, abs=3e-3)


def test_a_plant_that_samples_at_the_instants_makes_a_staircase():
    counter = model(step="u = floor(time + size + 1e-9)", u=0)
    metrics = {"area": {"integral": "u", "from": 2}}
    found = run(plant={"counter": counter, "sum": SUM}, duration=6, metrics=metrics)
    assert found.metrics["area"] == pytest.approx(2 + 3 + 4 + 5, rel=1e-4)


@pytest.mark.parametrize("time", [49, 49.5])
@pytest.mark.parametrize("sign", [">", ">="])
def test_settling_counts_from_the_edge_of_a_formula(time, sign):
    keys = {"plant": specimen("lag"), "duration": 99}
    keys["metrics"] = {"settling": {"settling_time": "y", "setpoint": "u", "band": 0.1}}
    found = run(signals={"u": f"9 if time {sign} {time} else 1"}, **keys)
    assert found.settling == run(inputs={"u": {0: 1, time: 9}}, **keys).settling


def test_pulses_beside_a_plant_with_its_own_step_in_a_run_that_is_stopped():
    slow = block(SUM, "one", "z", step=3)
    keys = {"inputs": {"one": 1}, "triggers": [{"when": "time >= 11", "stop": True}], **SCORED}
    signals = {"u": "1 * (2.3 s < time < 2.5 s)", "gap": "abs(v - 2 * u)"}
    found = run(plant=chain() | {"slow": slow}, signals=signals, **keys)
    assert found.metrics == pytest.approx({"stop_time": 11, "area": 0.4, "peak": 2, "apart": 0})
