"""The tuned loop gives what a plain one gives, for seeded random periods, warm-ups and events."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from running import controller, run
from specimens import specimen

PERIODS = [Fraction(text) for text in ("1/3", "1/2", "7/10", "1", "2", "3")]
DURATION = Fraction(33, 4)
LOW, HIGH, RATE, FIRST_RATE = -2, 6, 10, 30


def law(time, y, wanted, u):
    return (3 * (wanted - y) + 0.1 * u + time,)


def plain_loop(sample, period, step, warm_up, schedule):
    """The rows (time, y, u) of an integrator under `law`, straight from the documented order."""

    def grid(size):
        return {n * size for n in range(math.ceil(-warm_up / size), int(DURATION / size) + 1)}

    recorded = {time for time in grid(sample) if time >= 0} | {DURATION}
    updates, events = grid(period) | {-warm_up}, schedule.keys() - {0}
    instants = grid(sample) | recorded | updates | events
    arrivals = grid(step) | events | {-warm_up, DURATION} if step else instants
    y, u, applied, reached, wanted, rate, rows = 0, 0, 0, -warm_up, schedule[0], FIRST_RATE, []
    for time in sorted(instants | arrivals):
        if time in arrivals:
            y, reached = y + applied * float(time - reached), time
        if time in events:
            wanted, rate = schedule[time], FIRST_RATE
        if time in updates:
            most, rate = rate * float(period) / 10, RATE
            u = min(max(*law(float(time), y, wanted, u), u - most, LOW), u + most, HIGH)
        if time in arrivals:
            applied = u
        if time in recorded:
            rows.append((float(time), y, u))
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_periods(seed):
    draw = random.Random(seed)
    sample, period, step = *draw.choices(PERIODS, k=2), draw.choice([None, None, *PERIODS])
    warm_up = draw.choice([Fraction(0), Fraction(2), Fraction(5, 2)])
    times = [0, *(Fraction(draw.randint(1, 69), 10) for _ in range(draw.randint(0, 3)))]
    schedule = {time: 1 + draw.random() for time in times}
    limits = {"min": LOW, "max": HIGH, "rate": RATE, "first_rate": FIRST_RATE}
    trace = run(
        plant={"use": specimen("integrator"), "step": step, "actuators": {"u": limits}},
        controllers=controller(law, period, dict.fromkeys(["y", "wanted", "u"], "1")),
        duration=DURATION,
        warm_up=warm_up,
        sample_period=sample,
        inputs={"wanted": schedule},
    ).trace
    rows = np.column_stack([trace.time, trace["y"], trace["u"]])
    np.testing.assert_allclose(rows, plain_loop(sample, period, step, warm_up, schedule), atol=1e-9)
