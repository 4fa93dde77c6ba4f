"""Random triggers and sensors, against loops that share nothing with the engine.

The plant integrates `u`. Times are quarters of a second and values are whole, so all is exact.
"""

import math
import operator
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import controller, run
from specimens import specimen

import cosim

INTEGRATOR = specimen("integrator")
DURATION = 12
SIGNS = {">=": operator.ge, "<": operator.lt}

quarters = st.integers(1, 4 * DURATION).map(lambda count: count / 4)
levels = st.integers(-2, 2)
schedules = st.builds(
    lambda first, later: {0: first, **later}, levels, st.dictionaries(quarters, levels, max_size=3)
)
conditions = st.one_of(
    st.tuples(st.sampled_from(["y", "u", "flag"]), st.sampled_from(list(SIGNS)), levels),
    st.tuples(st.just("time"), st.sampled_from(list(SIGNS)), quarters),
)
dwells = st.sampled_from([0, 0, 0.25, 1, 2.5])
values = st.dictionaries(st.sampled_from(["u", "flag"]), levels, min_size=1)
setters = st.fixed_dictionaries(
    {"when": conditions, "for": dwells, "set": values, "repeat": st.booleans()}
)
stoppers = st.fixed_dictionaries({"when": conditions, "for": dwells, "stop": st.just(True)})


def plainly(inputs, triggers, warm_up):
    """The firings, and the signals at each quarter of a second. None if the triggers loop."""
    now = {name: schedule[0] for name, schedule in inputs.items()}
    now["y"] = now["u"] * warm_up
    since, spent, firings, course = {}, set(), [], {}
    for time in (count / 4 for count in range(4 * DURATION + 1)):
        steps = {name: x[time] for name, x in inputs.items() if x.get(time, now[name]) != now[name]}
        now |= steps | {"time": time}
        dwell_ends = any(since[n] + triggers[n]["for"] == time for n in since.keys() - spent)
        while time % 1 == 0 or steps or dwell_ends:
            for n, trigger in enumerate(triggers):
                signal, sign, level = trigger["when"]
                if SIGNS[sign](now[signal], level):
                    since.setdefault(n, time)
                elif since.pop(n, None) is not None and trigger.get("repeat"):
                    spent.discard(n)
            due = sorted(n for n in since.keys() - spent if time >= since[n] + triggers[n]["for"])
            if not due:
                break
            for n in due:
                now |= triggers[n].get("set", {})
                firings.append((time, str(n)))
                spent.add(n)
                if firings.count((time, str(n))) > 10:
                    return None
        course[time] = dict(now)
        if any("stop" in triggers[int(n)] for _, n in firings):
            break
        now["y"] += now["u"] / 4
    return firings, course


@settings(max_examples=150)
@given(
    inputs=st.fixed_dictionaries({"u": schedules, "flag": schedules}),
    triggers=st.lists(st.one_of(setters, setters, setters, stoppers), min_size=1, max_size=4),
    warm_up=st.sampled_from([0, 1.5]),
    sample_period=st.sampled_from([1, 1.25, 5]),
)
def test_triggers_fire_as_in_a_plain_loop(inputs, triggers, warm_up, sample_period):
    entries = [
        trigger | {"name": str(n), "when": " ".join(map(str, trigger["when"]))}
        for n, trigger in enumerate(triggers)
    ]
    scenario = {
        "plant": INTEGRATOR,
        "duration": DURATION,
        "warm_up": warm_up,
        "sample_period": sample_period,
        "inputs": inputs,
        "triggers": entries,
        "metrics": {"area": {"integral": "u"}, "flagged": {"final": "flag"}},
    }
    (found,) = cosim.run(scenario, in_process=True).runs
    if (expected := plainly(inputs, triggers, warm_up)) is None:
        assert "keep firing each other" in found.error
        return
    firings, course = expected
    end = max(course)
    assert found.error is None
    assert [(one.time, one.trigger) for one in found.firings] == firings
    rows = [n * sample_period for n in range(math.ceil(end / sample_period))] + [end]
    assert list(found.trace.time) == rows
    assert not found.trace.partial
    for signal in ("y", "u", "flag"):
        assert list(found.trace[signal]) == [course[time][signal] for time in rows]
    if end:
        assert found.metrics["area"] == course[end]["y"] - course[0]["y"]
    changes = [
        (time, signal, course[time][signal])
        for time in course
        for signal in ("flag", "u")
        if 0 < time < end and course[time][signal] != course[time - 0.25][signal]
    ]
    assert [(x.time, x.signal, x.value) for x in found.trace.events if x.time] == changes


times = st.sampled_from([Fraction(n, 20) for n in (1, 2, 5, 6, 7, 20, 26, 50)])


@settings(max_examples=40)
@given(
    period=st.none() | times,
    delay=st.just(0) | times,
    reading=times,
    warm_up=st.sampled_from([0, Fraction(7, 10)]),
    sample_period=st.sampled_from([1, 1.15, 3]),
)
def test_a_sensor_delivers_the_sample_that_was_taken_a_delay_ago(
    period, delay, reading, warm_up, sample_period
):
    seen = {}
    law = controller(
        lambda time, y: seen.update({time: y}) or (1,), float(reading), reads={"y": "1"}
    )
    sensor = {"period": period and float(period), "delay": float(delay), "bias": 100}
    run(
        plant=INTEGRATOR,
        duration=6,
        warm_up=float(warm_up),
        sample_period=sample_period,
        controllers=[law],
        sensors={"y": sensor},
    )
    updates = [-warm_up, *(n * reading for n in range(-200, 200) if -warm_up < n * reading <= 6)]
    assert list(seen) == [float(time) for time in updates]
    for time in updates:
        taken = (time - delay) // period * period if period else time - delay
        assert seen[float(time)] == pytest.approx(100 + max(taken + warm_up, 0), abs=1e-9)
