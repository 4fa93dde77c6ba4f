"""Requirements on seeded random traces in random blocks, beside RTAMT and beside plain loops."""

import contextlib
import functools
import io
import tracemalloc

import numpy as np
import pytest
from specimens import specimen

import cosim
from cosim.metrics.requirements.monitor import Monitor
from cosim.trace import Trace

LENGTH = 60


@functools.cache
def requirement(**keys):
    scenario = {
        "plant": specimen("lag"),
        "duration": 10**6,
        "sample_period": 10**4,
        "inputs": {"u": 1},
        "requirements": {"it": {key.rstrip("_"): value for key, value in keys.items()}},
    }
    return cosim.load(scenario, in_process=True).jobs[0].requirements["it"]


def assessed(required, random, time, **signals):
    monitor, whole = Monitor(required, time[-1]), Trace({"time": time, **signals}, {})
    cuts = [0, *np.unique(random.integers(1, len(time) - 1, random.integers(12))), len(time) - 1]
    for start, stop in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
        monitor.add(whole.part(slice(start, stop + 1)))
    found = monitor.assessment()
    if found.met is not None:
        assert found.met == (found.margin >= 0) == (found.guide >= 0) == (not found.violations)
    return found


def wave(random, count=LENGTH):
    return np.convolve(random.normal(size=count + 3), [0.5] * 4, "valid")


@functools.cache
def specification(formula):
    rtamt = pytest.importorskip("rtamt")
    spec = rtamt.StlDiscreteTimeSpecification()
    for name in "uy":
        spec.declare_var(name, "float")
    spec.spec = formula
    with contextlib.redirect_stdout(io.StringIO()):  # it remarks on its parser's version
        spec.parse()
    return spec


# RTAMT cuts a window short at the end of a trace, where cosim decides nothing. So the outer
# operator ends early. A factor of 1e9 makes `when` count as only true or false.
@pytest.mark.parametrize(
    ("keys", "formula"),
    [
        ({"never": "y > 2"}, "always(not(y > 2))"),
        ({"always": "abs(y - u) <= 3"}, "always(abs(y - u) <= 3)"),
        ({"always": "-2 < y < 2.5", "from_": 10, "to": 40}, "always[10,40]((y > -2) and (y < 2.5))"),
        ({"never": "y > 1 and not u < 0 or y < -2"}, "always(not(((y > 1) and (not(u < 0))) or (y < -2)))"),
        ({"never": "y > 1", "for_": 3}, "always[0,55](not(always[0,3](y > 1)))"),
        ({"always": "y > -1 or u > 1", "for_": 4, "from_": 5}, "always[5,54](eventually[0,4]((y > -1) or (u > 1)))"),
        ({"when": "u > 0.2", "then": "y > 0", "within": 9, "to": 50}, "always[0,50]((1000000000 * u > 200000000) implies (eventually[0,9](y > 0)))"),
        ({"when": "y < 0", "then": "y > 0.3", "within": 12, "to": 47}, "always[0,47]((1000000000 * y < 0) implies (eventually[0,12](y > 0.3)))"),
    ],
)  # fmt: skip
def test_margins_are_those_of_rtamt(keys, formula):
    verdicts = set()
    for seed in range(40):
        random, time = np.random.default_rng(seed), np.arange(float(LENGTH))
        signals = {"u": wave(random), "y": wave(random)}
        found = assessed(requirement(**keys), random, time, **signals)
        trace = {name: list(values) for name, values in {"time": time, **signals}.items()}
        robustness = specification(formula).evaluate(trace)[0][1]
        if found.met is None:
            assert robustness > 1e3
        else:
            assert found.margin == pytest.approx(robustness, abs=1e-12)
        verdicts.add(found.met)
    assert verdicts >= {True, False}


def uneven(seed):
    """Times in tenths, which floats do not hold exactly, and values that often tie."""
    random = np.random.default_rng(seed)
    ticks = np.append(0, random.integers(1, 5, LENGTH - 1).cumsum())
    return random, ticks, wave(random).round(), wave(random).round()


def window(ticks, values, start, length):
    return values[(ticks >= ticks[start]) & (ticks <= ticks[start] + length)]


@pytest.mark.parametrize("length", [0, 3, 11])
def test_a_condition_that_lasts_beside_a_plain_loop(length):
    for seed in range(60):
        random, ticks, _, y = uneven(seed)
        found = assessed(requirement(never="y >= 1", for_=length / 10), random, ticks / 10, y=y)
        whole = np.flatnonzero(ticks + length + bool(length) <= ticks[-1])
        least = np.array([window(ticks, y, start, length).min() for start in whole])
        broken = (ticks[whole][least >= 1] + length) / 10
        assert found.first_violation == min(broken, default=None)
        assert found.margin == pytest.approx(1 - least.max())


@pytest.mark.parametrize("length", [0, 7, 30])
def test_a_response_beside_a_plain_loop(length):
    for seed in range(60):
        random, ticks, u, y = uneven(seed)
        required = requirement(when="u > 1", then="y > 0", within=length / 10)
        found = assessed(required, random, ticks / 10, u=u, y=y)
        best = {start: window(ticks, y, start, length).max() for start in np.flatnonzero(u > 1)}
        due = {start: x for start, x in best.items() if ticks[start] + length <= ticks[-1]}
        late = [(ticks[start] + length) / 10 for start, x in due.items() if x <= 0]
        assert found.first_violation == min(late, default=None)
        decided = list(due.values()) or [x for x in best.values() if x > 0]
        assert found.margin == pytest.approx(min(decided, default=None))


@pytest.mark.parametrize(("per", "length"), [(None, 0), (40, 0), (70, 3)])
def test_a_count_beside_a_plain_loop(per, length):
    required = requirement(count="y > 0", max=3, per=per and per / 10, for_=length / 10)
    for seed in range(60):
        random, ticks, _, y = uneven(seed)
        found = assessed(required, random, ticks / 10, y=y)
        starts = [
            ticks[row]
            for row in np.flatnonzero(ticks + length + bool(length) <= ticks[-1])
            if window(ticks, y, row, length).min() > 0 and (row == 0 or y[row - 1] <= 0)
        ]
        counts = [sum(0 <= one - other < (per or 1e9) for other in starts) for one in starts]
        assert found.margin == 3 - max(counts, default=0)
        assert found.margin <= found.guide < found.margin + 1
        over = [(start + length) / 10 for start, n in zip(starts, counts, strict=True) if n > 3]
        assert found.first_violation == min(over, default=None)


def test_the_guide_falls_as_a_violation_comes_nearer():
    random, time = np.random.default_rng(0), np.arange(200.0)
    counted = requirement(count="y > 0", max=2, per=50)
    waves = (np.sin(2 * np.pi * time / period) for period in (48, 40, 32, 26))
    by_period = [assessed(counted, random, time, y=y) for y in waves]
    ripples = (np.sin(time / 5) - level for level in (3, 2, 1.1))
    by_height = [assessed(counted, random, time, y=y) for y in ripples]
    answered = requirement(when="u > 1", then="y > 1", within=5)
    by_when = [assessed(answered, random, time, u=0 * time + u, y=0 * time) for u in (0, 0.5, 0.9)]
    for flat in by_period, by_height, by_when:
        assert len({one.margin for one in flat}) == 1
        assert (np.diff([one.guide for one in flat]) < 0).all()


def test_memory_does_not_grow_with_the_run():
    kinds = [
        {"never": "y > 0", "for_": 2},
        {"when": "y > 0", "then": "y < -2", "within": 50},
        {"count": "y > 0", "max": 2, "per": 500},
    ]
    monitors = [Monitor(requirement(**keys), 5e5) for keys in kinds]
    tracemalloc.start()
    for start in range(0, 500_000, 5000):
        time = np.arange(start, start + 5001.0)
        for monitor in monitors:
            monitor.add(Trace({"time": time, "y": np.sin(time)}, {}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6  # half of one signal
    found = monitors[0].assessment()
    assert len(found.violations) == 200
    assert found.violations[-1][1] > 499_900
