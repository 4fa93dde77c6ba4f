"""A run may be scored at any time, and may learn of its events as it goes."""

import numpy as np
import pytest
from running import run
from specimens import specimen

import cosim
from cosim.metrics import jumps, scoring
from cosim.trace import Event, Trace

TRACKED = {"setpoint": "u", "band": 0.05}
METRICS = {
    "y": {"track": "y", **TRACKED},
    "tail": {"track": "y", **TRACKED, "from": -25},
    "body": {"integral": "y", "to": -12.5},
    "recent": {"mean": "moving"},
    "spread": {"use": lambda frame: frame.y.std(), "needs": ["y"]},
}
STEP = Event(50.0, 50.0, "u", 3.0, 2.0)


def job_of(duration, metrics=METRICS):
    scenario = {"plant": specimen("lag"), "duration": duration, "inputs": {"u": 1}}
    scenario |= {"derived": {"moving": {"moving_ratio": ["y", "u"], "window": 7}}}
    return cosim.load(scenario | {"metrics": metrics}, in_process=True).jobs[0]


def observe(scorer, start, stop, size=10, step=STEP):
    """A step comes to be known only when it happens."""
    for first in range(start, stop, size):
        time = np.arange(first, min(first + size, stop), dtype=float)
        since = np.maximum(time - step.time, 0)
        u = np.where(time < step.time, 1, step.value)
        y = 1 - np.exp(-time) + (step.value - 1) * (1 - np.exp(-since / 3))
        events = (step,) if time[-1] >= step.time else ()
        columns = {"time": time, "u": u, "y": y}
        scorer.observe(Trace(columns, dict.fromkeys(columns, ""), events, frozenset("u")))
    return scorer


def scorer_of(*arguments):
    return scoring.Scorer(job_of(*arguments), lambda _: None)


def whole(end, **keys):
    return observe(scorer_of(end), 0, end + 1, size=1000, **keys).finish()


def test_a_copy_scores_up_to_now_and_goes_its_own_way(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scorer = observe(scorer_of(100), 0, 45)
    mark, other = scorer.copy(), Event(60.0, 60.0, "u", 0.0, 1.0)
    so_far = observe(scorer, 45, 71).copy().finish()
    assert so_far.metrics == pytest.approx(whole(70).metrics)
    assert so_far.by_event["y_settling_time"] == {0: 3, 50: 12}
    assert observe(scorer, 71, 101).finish().metrics == pytest.approx(whole(100).metrics)
    again = observe(mark, 45, 101, step=other).finish()
    assert again.metrics == pytest.approx(whole(100, step=other).metrics)
    assert again.events == (other,)


@pytest.mark.parametrize("span", [{"to": 80}, {"from": 80}, {"from": -50}])
def test_a_span_that_an_early_end_cuts_has_no_value(span):
    score = observe(scorer_of(100, {"m": {"mean": "y", **span}}), 0, 71, size=2).finish()
    assert score.metrics == {"m": None}
    assert "the run ended at 70 s" in score.remarks[0]


def settling(signals, inputs=None, **more):
    metrics = {"s": {"settling_time": "y", **TRACKED}, "error": {"mean_abs_error": "y", **TRACKED}}
    scenario = {"plant": specimen("lag"), "duration": 99, "metrics": metrics} | more
    return run(**scenario, signals=signals, inputs=inputs or {})


@pytest.mark.parametrize(
    ("signals", "inputs"),
    [
        ({"u": "3 if time >= 50 s else 1"}, {}),
        ({"u": "1 + 2 * (time > 49)"}, {}),
        ({"u": "1 + (time - time % 50) / 25"}, {}),
        ({"u": "3 if late else 1", "late": "minutes > 0.82", "minutes": "time / 60"}, {}),
        ({"u": "base + 2 * (time >= at)"}, {"base": 1, "at": "50 s"}),
    ],
)
def test_a_jump_in_a_formula_of_time_is_an_event_as_in_a_schedule(signals, inputs):
    only, scheduled = settling(signals, inputs), settling({}, {"u": {0: 1, 50: 3}})
    assert only.settling == scheduled.settling
    assert only.metrics == pytest.approx(scheduled.metrics)


def test_a_formula_that_drives_nothing_makes_no_event():
    assert list(settling({"late": "time > 50 s"}, {"u": 1}).settling["s"]) == [0]


def test_the_jumps_of_a_square_wave_are_limited(monkeypatch):
    monkeypatch.setattr(jumps, "MOST_JUMPS", 3)
    only = settling({"u": "time % 20 < 10"})
    assert list(only.settling["s"]) == [0, 10, 20, 30]
    assert "only the first 3 jumps of u are events" in only.notes
