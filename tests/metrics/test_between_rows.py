"""What happens between the rows of a trace leaves a mark in `Run.between_rows`."""

import itertools

import numpy as np
import pytest
from running import controller, run
from specimens import specimen

import cosim
from cosim.engine import instants

SPIKE = {
    "plant": specimen("lag"),
    "duration": 150,
    "sample_period": 60,
    "inputs": {"u": {0: 1, 70: 5, 72: 2}},
}


def hidden(time, values, rows):
    """The definition, one stretch at a time."""
    yield 0
    for start, stop in itertools.pairwise(rows):
        stretch = values[(start <= time) & (time <= stop)]
        seen = stretch[~np.isnan(stretch)]
        yield np.ptp(seen) - np.nan_to_num(abs(stretch[-1] - stretch[0])) if len(seen) else 0


def test_a_spike_shows_and_a_monotone_stretch_does_not():
    found = run(**SPIKE).between_rows
    assert list(found["u"]) == [0, 0, 3, 0]
    assert list(found["y"] > 0) == [False, False, True, False]


@pytest.mark.parametrize("block_bytes", [200, 3000, 2**21])
@pytest.mark.parametrize(("sample_period", "warm_up"), [(1, 0), (7, 2.5), (500, 0)])
def test_it_is_the_range_less_the_change(block_bytes, sample_period, warm_up, monkeypatch):
    scenario = {
        "plant": specimen("lag"),
        "controllers": [controller(lambda time: (np.sin(time**2),), 0.25, writes={"u": "1"})],
        "duration": 30,
        "warm_up": warm_up,
        "derived": {
            "recent": {"moving_ratio": ["y", "u"], "window": 2},
            "gappy": {"use": lambda frame: frame.y.where(frame.time.between(9.6, 17.6))},
        },
    }
    dense = run(**scenario, sample_period=0.25).trace
    monkeypatch.setattr(instants, "BLOCK_BYTES", block_bytes)
    sparse = run(**scenario, sample_period=sample_period)
    assert {"time", *sparse.between_rows} == set(sparse.trace.columns)
    for signal, found in sparse.between_rows.items():
        assert found == pytest.approx(list(hidden(dense.time, dense[signal], sparse.trace.time)))


def test_it_is_empty_with_all_rows_without_a_trace_and_after_a_failure():
    assert run(**SPIKE | {"sample_period": 1}).between_rows == {}
    assert cosim.run(SPIKE, traces=False, in_process=True).runs[0].between_rows == {}
    broken = SPIKE | {"metrics": {"odd": {"use": lambda _: 1 / 0}}}
    assert cosim.run(broken, in_process=True).failed[0].between_rows == {}


def test_it_comes_back_from_a_worker_and_from_the_journal(tmp_path):
    journal = tmp_path / "finished"
    first = cosim.run(SPIKE, resume=journal).runs[0]
    written = journal.read_bytes()
    again = cosim.run(SPIKE, resume=journal).runs[0]
    assert journal.read_bytes() == written
    assert list(first.between_rows["u"]) == list(again.between_rows["u"]) == [0, 0, 3, 0]
