"""Metrics see every instant, however few rows are kept and however the instants come in blocks."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import controller, error_of, run
from specimens import specimen

import cosim
from cosim.engine import instants
from cosim.metrics import stage

TRACKED = {"setpoint": "wanted", "band": 0.1}
METRICS = {
    **{
        kind: {kind: "y"}
        for kind in ("mean", "min", "max", "final", "change", "travel", "integral")
    },
    **{kind: {kind: ["y", "wanted"]} for kind in ("mean_ratio", "integral_ratio")},
    "y": {"track": "y", **TRACKED},
    "late": {"track": "y", **TRACKED, "from": 30.25, "to": 70},
    "rms": {"rms_error": "y", **TRACKED},
    "beyond": {"time_beyond": {"y": {"max": 2.1}, "u": {"min": 0.9}}},
    "moving": {"mean": "recent", "from": 10},
    "spread": {"use": lambda frame: frame.y.std(), "needs": ["y"]},
    "summed": {"max": "running"},
}
DERIVED = {
    "recent": {"moving_ratio": ["y", "wanted"], "window": 7.5},
    "running": {"use": lambda frame: frame.recent.cumsum(), "needs": ["recent"]},
}


def loop(seed=0, period=0.5, **more):
    """A noisy loop that rings, with steps and a ramp."""
    law = controller(
        lambda _, y, wanted, u: (u + 0.9 * period * (wanted - y),),
        period,
        dict.fromkeys(["y", "wanted", "u"], "1"),
    )
    return {
        "plant": specimen("lag"),
        "controllers": [law],
        "duration": 100,
        "seed": seed,
        "inputs": {"wanted": {0: 1, 20.3: 2, 40: {"ramp_to": 1, "over": 10}, 70: 3, 100: 1}},
        "sensors": {"y": {"noise": 0.04}},
        "metrics": METRICS,
        "derived": DERIVED,
    } | more


@settings(max_examples=12, deadline=None)
@given(
    seed=st.integers(0, 99),
    period=st.sampled_from([0.1, 0.5, 1, 1.5]),
    warm_up=st.sampled_from([0, 2.7]),
    sample_period=st.sampled_from([2, 7, 60, 500]),
    block_bytes=st.sampled_from([400, 3000, 2**21]),
)
def test_sparser_rows_change_no_metric(seed, period, warm_up, sample_period, block_bytes):
    scenario = loop(seed, period, warm_up=warm_up)
    dense = run(**scenario)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(instants, "BLOCK_BYTES", block_bytes)
        sparse = run(**scenario, sample_period=sample_period)
    assert sparse.metrics == pytest.approx(dense.metrics, rel=1e-9)
    assert (sparse.settling, sparse.swings, sparse.notes) == (
        dense.settling,
        dense.swings,
        dense.notes,
    )
    assert list(sparse.trace.time) == [*range(0, 100, sample_period), 100]
    for signal, column in sparse.trace.columns.items():
        assert column == pytest.approx(
            dense.trace[signal][sparse.trace.time.astype(int)], nan_ok=True
        )


@pytest.mark.parametrize("name", ["cold_start_-20", "cabin_cold_start_-20"])
def test_rows_a_minute_apart_give_the_shipped_scenarios_their_numbers(name, monkeypatch):
    def metrics(**overrides):
        return cosim.run(name, controllers="rule", overrides=overrides, in_process=True)[
            "rule"
        ].metrics

    monkeypatch.setattr(instants, "BLOCK_BYTES", 50_000)
    assert metrics(sample_period=60) == pytest.approx(metrics(), rel=1e-12)


def test_a_spike_between_rows_is_seen_by_metrics_functions_and_the_valid_range():
    spike = controller(lambda time: (50.0 * (4.25 < time < 4.35),), 0.1)
    only = run(
        plant={"use": specimen("lag"), "valid": {"u": {"max": 10}}},
        controllers=[spike],
        duration=10,
        metrics={
            "peak": {"max": "u"},
            "area": {"integral": "u"},
            "own": {"use": lambda x: x.u.max()},
        },
    )
    assert only.trace["u"].max() == 0
    assert only.metrics == pytest.approx({"peak": 50, "area": 5, "own": 50})
    assert "u from t = 4.3 s (50, valid" in only.notes[0]


def test_rows_off_the_step_leave_the_noise_alone():
    dense, odd = run(**loop(period=1)), run(**loop(period=1), sample_period=2.5)
    assert odd.trace["u"][::2] == pytest.approx(dense.trace["u"][::5])
    assert odd.metrics["max"] >= dense.metrics["max"] - 1e-12


@pytest.mark.parametrize(
    ("plant", "keys", "count"),
    [
        ({}, {}, 61),
        ({}, {"step": 10}, 7),
        ({}, {"step": 0.5}, 121),
        ({}, {"step": 100}, 3),
        ({"step": 10}, {}, 61),
        ({"fixed_step": True}, {}, 61),
        ({"step": 0.3, "fixed_step": True}, {}, 201),
        ({"step": 2.5, "fixed_step": True}, {}, 25),
    ],
)
def test_the_instants_of_a_run_with_sparse_rows(plant, keys, count):
    only = run(
        plant={"use": specimen("lag"), **plant}, duration=60, sample_period=30, inputs={"u": 1},
        metrics={"instants": {"use": len}}, **keys,
    )  # fmt: skip
    assert (len(only.trace), only.metrics["instants"]) == (3, count)


def test_a_run_that_is_too_long_for_the_default_step_keeps_its_rows_as_its_step():
    only = run(plant=specimen("lag"), duration="4000 d", sample_period="100 d", inputs={"u": 1})
    assert "metrics see nothing between rows" in only.notes[0]


def test_a_failed_run_keeps_its_rows(monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", 200)
    law = controller(lambda time: (np.nan if time == 47 else 1,))
    scenario = {"plant": specimen("lag"), "controllers": [law], "duration": 99, "sample_period": 10}
    (failed,) = cosim.run(scenario, in_process=True).runs
    assert "'Law' failed at t = 47 s" in failed.error
    assert (list(failed.trace.time), failed.metrics) == ([0, 10, 20, 30, 40], {})


def test_of_a_long_run_a_function_gets_what_it_needs(monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", 200)
    monkeypatch.setattr(stage, "LARGEST_FULL_FRAME", 100)

    def spoil(frame):
        frame.loc[:, "y"] = 0.0
        return frame.shape[1]

    metrics = {
        "width": {"use": spoil, "needs": "y"},
        "end": {"use": lambda frame: frame.y.iloc[-1], "needs": "y"},
    }
    scenario = {"plant": specimen("lag"), "duration": 99, "sample_period": 50, "inputs": {"u": 1}}
    assert run(**scenario, metrics=metrics).metrics == pytest.approx({"width": 2, "end": 1})
    more = {"more": {"use": lambda frame: frame.u.max(), "needs": "y"}}
    assert "it reads u, and of a run this long" in error_of(**scenario, metrics=more)


def test_memory_does_not_grow_with_the_length_of_a_run(monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", 2**15)
    metrics = {name: entry for name, entry in METRICS.items() if name not in ("spread", "summed")}

    def peak(duration):
        tracemalloc.start()
        run(
            plant=specimen("lag"), duration=duration, sample_period=3000, metrics=metrics,
            inputs={"u": 1, "wanted": 1}, derived={"recent": DERIVED["recent"]},
        )  # fmt: skip
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(60_000) < 1.5 * peak(6000)
