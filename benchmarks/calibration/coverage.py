"""How often the 95% intervals hold the truth, on seeded measurements of small FMUs.

python -m benchmarks.calibration.coverage [--trials 100] [KIND...]

The measurements come from the plants' solutions by formula, and not from cosim.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import cosim
from benchmarks.fixtures import specimen
from cosim.trace import Array

Random = np.random.Generator
TIMES = np.arange(401.0)
NOISE = 0.03
LAG = {"gain": (2.0, 0.5, 4.0), "time_constant": (30.0, 5.0, 200.0), "y_start": (0.3, -1.0, 1.0)}
LINE = {"gain": (2.0, 0.5, 4.0), "offset": (0.3, -1.0, 1.0)}
"""For each parameter: the truth, and its range."""


def white(random: Random) -> Array:
    """Of variance 1, as are the others."""
    return random.normal(size=len(TIMES))


def lagged(random: Random, memory: float = 0.9) -> Array:
    """An autoregression of first order."""
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=3 * len(TIMES)))
    return np.asarray(noise[-len(TIMES) :])


def wild(random: Random) -> Array:
    """One sample in twenty is far too high, and there are gaps."""
    noise = white(random) + (random.random(len(TIMES)) < 0.05) * random.uniform(5, 100, len(TIMES))
    start = random.integers(len(TIMES) - 40)
    noise[start : start + 40] = noise[random.random(len(TIMES)) < 0.05] = np.nan
    return noise


def shared(random: Random) -> list[Array]:
    """Two sensors that drift together."""
    drift = lagged(random)
    return [drift + 0.3 * white(random) for _ in range(2)]


def disturbed(random: Random) -> list[Array]:
    """An input that the model lacks passes through the plant, and reaches both sensors."""
    memory = np.exp(-1 / LAG["time_constant"][0])
    error = 3 * lfilter([0, 1 - memory], [1, -memory], lagged(random))
    return [error + 0.5 * white(random) for _ in range(2)]


COURSES: dict[str, Callable[[Random], list[Array]]] = {
    "white": lambda random: [white(random)],
    "autocorrelated": lambda random: [lagged(random)],
    "outliers": lambda random: [wild(random)],
    "two_signals": shared,
    "model_error": disturbed,
}
KINDS = (*COURSES, "steady")


def course(kind: str, random: Random) -> tuple[dict[str, Any], dict[str, Array]]:
    """A lag, whose input steps down halfway."""
    gain, lag, start = (one[0] for one in LAG.values())
    y = gain + (start - gain) * np.exp(-TIMES / lag)
    y += gain / 2 * np.expm1(-(TIMES - 200).clip(0) / lag)
    scenario = {"plant": specimen("lag"), "duration": 400, "inputs": {"u": {0: 1, 200: 0.5}}}
    columns = {name: y + NOISE * x for name, x in zip("yz", COURSES[kind](random), strict=False)}
    return scenario | {"signals": {"z": "1 * y"}}, {"time": TIMES, **columns}


def steady(random: Random) -> tuple[dict[str, Any], dict[str, Array]]:
    """Twelve points with two signals, whose errors are correlated."""
    u = np.linspace(0.2, 2, 12)
    y, errors = LINE["gain"][0] * u + LINE["offset"][0], NOISE * random.normal(size=(3, len(u)))
    scenario = {"plant": specimen("gain"), "duration": 64, "inputs": {"u": 1}}
    columns = {"u": u, "y": y + errors[0] + errors[1], "z": y**2 + 4 * (errors[0] + errors[2])}
    return scenario | {"signals": {"z": "y * y"}}, columns


def study(kind: str, trials: int, file: Path) -> str:
    """One row of the table. A trial without an interval counts as a miss."""
    truths = LINE if kind == "steady" else LAG
    vary = {f"parameters.{name}": ends for name, (_, *ends) in truths.items()}
    values, intervals = [], []
    for seed in range(trials):
        random = np.random.default_rng([KINDS.index(kind), seed])
        scenario, columns = steady(random) if kind == "steady" else course(kind, random)
        pd.DataFrame(columns).to_csv(file, index=False)
        found = cosim.calibrate(
            scenario, to=file, vary=vary, steady=kind == "steady", in_process=True
        )
        values.append([*found.values.values()])
        intervals.append([one or (np.nan, np.nan) for one in found.intervals.values()])
    truth, (lows, highs) = (
        np.array([x[0] for x in truths.values()]),
        np.transpose(intervals, (2, 0, 1)),
    )
    hits = (lows <= truth) & (truth <= highs)
    needed = 1.96 * np.sqrt(np.mean((np.array(values) - truth) ** 2, axis=0))
    width = np.nanmedian((highs - lows) / 2 / needed)
    each = ", ".join(map(str, hits.sum(axis=0)))
    return f"| {kind} | {each} | {hits.mean():.1%} | {np.isnan(lows).sum()} | {width:.2f} |"


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--trials", type=int, default=100)
    given = parser.parse_args()
    print("| Kind | Hits for each parameter | All | No interval | Width over need |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for kind in given.kinds:
            print(study(kind, given.trials, Path(folder, "bench.csv")), flush=True)


if __name__ == "__main__":
    main()
