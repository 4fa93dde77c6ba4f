"""A run may end early, and may learn of its events as it goes."""

from dataclasses import replace

import numpy as np
import pytest
from running import run
from specimens import specimen

import cosim
from cosim.metrics import comfort, jumps, scoring
from cosim.plan.job import Measure, Metric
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


def observe(scorer, start, stop, size):
    """A step comes to be known only when it happens."""
    for first in range(start, stop, size):
        time = np.arange(first, min(first + size, stop), dtype=float)
        since = np.maximum(time - STEP.time, 0)
        u = np.where(time < STEP.time, 1, STEP.value)
        y = 1 - np.exp(-time) + (STEP.value - 1) * (1 - np.exp(-since / 3))
        events = (STEP,) if time[-1] >= STEP.time else ()
        columns = {"time": time, "u": u, "y": y}
        scorer.observe(Trace(columns, dict.fromkeys(columns, ""), events, frozenset("u")))
    return scorer


def score_of(duration, end, size, metrics=METRICS):
    scorer = scoring.Scorer(job_of(duration, metrics), lambda _: None, end=end)
    return observe(scorer, 0, end + 1, size).finish()


def test_an_early_end_scores_as_a_shorter_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    score = score_of(100, 70, size=10)
    assert score.metrics == pytest.approx(score_of(70, 70, size=1000).metrics)
    assert (score.by_event["y_settling_time"], score.events) == ({0: 3, 50: 12}, (STEP,))


@pytest.mark.parametrize(
    "span",
    [
        {"to": 80},
        {"from": 80},
        {"from": -80},
        {"to": -80},
        {"from": -80, "to": -5},
        {"from": 50, "to": -30},
    ],
)
def test_a_span_that_an_early_end_cuts_has_no_value(span):
    score = score_of(100, 70, 10, {"m": {"mean": "y", **span}})
    assert score.metrics == {"m": None}
    assert "the run ended at 70 s" in score.remarks[0]


@pytest.mark.parametrize(("end", "value"), [(3, None), (5, 10), (8, 10)])
def test_a_window_from_the_end_does_not_shrink(end, value):
    scenario = {"plant": specimen("lag"), "duration": 10, "inputs": {"u": 2}}
    scenario |= {"metrics": {"late": {"integral": "u", "from": -5}}}
    stopped = scenario | {"triggers": [{"when": f"time >= {end} s", "stop": True}]}
    result = cosim.run(stopped | {"expect": {"*": {"late": {"max": 7}}}}, in_process=True)
    assert (result.runs[0].metrics["late"], len(result.misses)) == (value, 1)
    with cosim.Simulation(scenario, in_process=True) as simulation:
        simulation.advance(end)
        assert simulation.finish().metrics["late"] == value


def test_a_window_that_is_longer_than_the_duration_is_noted():
    score = score_of(40, 40, 10, {"m": {"integral": "u", "from": -80}})
    assert score.metrics == {"m": 40}
    assert score.remarks == ["m begins at 0 s, since the run is shorter than 80 s"]


@pytest.mark.parametrize(
    ("duration", "end", "value"), [(60, 60, 0), (200, 60, None), (200, 120, 0)]
)
def test_an_early_end_does_not_shorten_the_stay_that_counts_as_comfort(duration, end, value):
    metric = Metric("s", Measure(comfort.time_to_comfort, ("pmv",)))
    scorer = scoring.Scorer(
        replace(job_of(duration), series=(), metrics={"m": metric}), print, end=end
    )
    scorer.observe(Trace({"time": np.arange(end + 1.0), "pmv": np.zeros(end + 1)}, {}))
    assert scorer.finish().metrics == {"m": value}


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
    # Held, a jump just after 49 s reaches the plant at 50 s too.
    only = settling(signals, inputs, coupling="held")
    scheduled = settling({}, {"u": {0: 1, 50: 3}}, coupling="held")
    assert only.settling == scheduled.settling
    assert only.metrics == pytest.approx(scheduled.metrics)


def test_a_miss_names_the_jump():
    scenario = {
        "plant": specimen("lag"),
        "duration": 99,
        "signals": {"u": "9 if time >= 50 else 1"},
    }
    scenario |= {
        "metrics": {"s": {"settling_time": "y", **TRACKED}},
        "expect": {"*": {"s": {"max": 4}}},
    }
    (miss,) = cosim.run(scenario, in_process=True).misses
    assert "is 6 s after a formula's change at 50 s" in miss.message


def test_a_formula_that_drives_nothing_makes_no_event():
    assert list(settling({"late": "time > 50 s"}, {"u": 1}).settling["s"]) == [0]


def test_the_jumps_of_a_square_wave_are_limited(monkeypatch):
    monkeypatch.setattr(jumps, "MOST_JUMPS", 3)
    only = settling({"u": "time % 20 < 10"})
    assert list(only.settling["s"]) == [0, 10, 20, 30]
    assert "only the first 3 jumps of u are events" in only.notes
