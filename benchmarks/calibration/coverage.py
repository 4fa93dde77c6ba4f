"""How often the 95% intervals hold the truth, on seeded measurements.

python -m benchmarks.calibration.coverage [--trials 100] [--fmu] [KIND...]

The measurements come from two small plants' solutions by formula. The fit runs on those formulas
too. With --fmu it goes through `cosim.calibrate`, a file and the plants' FMUs, which is slower.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import cosim
from benchmarks.fixtures import specimen
from cosim.studies.calibration.estimates import Estimate, estimates_of
from cosim.studies.calibration.fitting import Fitter
from cosim.studies.calibration.residuals import MeasuredSignal, Observations
from cosim.studies.ranges import read_ranges
from cosim.trace import Array

Random = np.random.Generator
Columns = dict[str, Array]
Truths = dict[str, tuple[float, float, float]]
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
KINDS = (*COURSES, "steady", "percent", "percent_few", "percent_falling", "percent_course")
LOADS = {
    "percent": np.geomspace(0.2, 3, 10),
    "percent_few": np.geomspace(0.2, 3, 5),
    "percent_falling": np.geomspace(0.2, 3, 30),
}
"""Of steady points whose error is 2% of the reading; or, if falling, of its inverse."""


def lag(_: Columns, gain: float, time_constant: float, start: float) -> Columns:
    """Its input steps down halfway."""
    y = gain + (start - gain) * np.exp(-TIMES / time_constant)
    y += gain / 2 * np.expm1(-(TIMES - 200).clip(0) / time_constant)
    return {"y": y, "z": y}


def line(given: Columns, gain: float, offset: float = 0.0) -> Columns:
    """At steady points."""
    y = gain * given["u"] + offset
    return {"y": y, "z": y**2}


def measured(kind: str, random: Random) -> tuple[Truths, Columns]:
    """The parameters to fit, and the table of a measurement."""
    if kind in LOADS:
        truths, u = {"gain": LINE["gain"]} if kind == "percent" else LINE, LOADS[kind]
        y = line({"u": u}, *(one[0] for one in truths.values()))["y"]
        sizes = 0.02 * (1 / y if kind == "percent_falling" else y)
        return truths, {"u": u, "y": y + sizes * random.normal(size=len(u))}
    if kind == "steady":  # two signals, whose errors are correlated
        u, (both, first, second) = np.linspace(0.2, 2, 12), NOISE * random.normal(size=(3, 12))
        y, z = line({"u": u}, *(one[0] for one in LINE.values())).values()
        return LINE, {"u": u, "y": y + both + first, "z": z + 4 * (both + second)}
    y = lag({}, *(one[0] for one in LAG.values()))["y"]
    errors = [y * white(random)] if kind == "percent_course" else COURSES[kind](random)
    return LAG, {"time": TIMES} | {x: y + NOISE * e for x, e in zip("yz", errors, strict=False)}


def by_formula(vary: dict[str, list[float]], table: Columns) -> list[Estimate]:
    """The search and the intervals of `cosim.calibrate`, from the middle of the ranges."""
    model: Callable[..., Columns] = line if "u" in table else lag
    known = {x: np.isfinite(table[x]) for x in "yz" if x in table}
    if "u" in table:
        rows = range(len(table["u"]))
        parts = [MeasuredSignal(x, np.zeros(1), table[x][[n]], n) for x in known for n in rows]
    else:
        parts = [MeasuredSignal(x, TIMES[rows], table[x][rows]) for x, rows in known.items()]
    observed, variations = Observations(parts), read_ranges(vary)

    def residuals(shares: Array) -> Array:
        found = model(table, *(one.at(x) for one, x in zip(variations, shares, strict=True)))
        return np.asarray(np.concatenate([found[x][known[x]] for x in known]) - observed.values)

    fitter = Fitter(lambda x: [*map(residuals, x)], lambda *_: False, observed, variations, 0)
    return [*estimates_of(fitter.fit(np.full(len(vary), 0.5)), variations).values()]


def by_fmu(vary: dict[str, list[float]], table: Columns) -> list[Estimate]:
    """As a user would."""
    steady = "u" in table
    scenario = {
        "plant": specimen("gain" if steady else "lag"),
        "duration": 64,
        "inputs": {"u": 1 if steady else {0: 1, 200: 0.5}},
        "signals": {"z": "y * y" if steady else "1 * y"},
    }
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(table).to_csv(file := Path(folder, "bench.csv"), index=False)
        found = cosim.calibrate(scenario, to=file, vary=vary, steady=steady, in_process=True)
    return [*found.estimates.values()]


def study(kind: str, trials: int, fit: Callable[..., list[Estimate]]) -> str:
    """One row of the table. A trial without an interval counts as a miss."""
    found = []
    for seed in range(trials):
        truths, table = measured(kind, np.random.default_rng([KINDS.index(kind), seed]))
        vary = {f"parameters.{name}": ends for name, (_, *ends) in truths.items()}
        found.append([(x.value, *(x.interval or (np.nan, np.nan))) for x in fit(vary, table)])
    truth = np.array([one[0] for one in truths.values()])
    values, lows, highs = np.transpose(found, (2, 0, 1))
    hits = (lows <= truth) & (truth <= highs)
    needed = 1.96 * np.sqrt(np.mean((values - truth) ** 2, axis=0))
    width = np.nanmedian((highs - lows) / 2 / needed)
    each = ", ".join(map(str, hits.sum(axis=0)))
    return f"| {kind} | {each} | {hits.mean():.1%} | {np.isnan(lows).sum()} | {width:.2f} |"


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--fmu", action="store_true")
    given = parser.parse_args()
    print("| Kind | Hits for each parameter | All | No interval | Width over need |")
    print("|---" * 5 + "|")
    for kind in given.kinds:
        print(study(kind, given.trials, by_fmu if given.fmu else by_formula), flush=True)


if __name__ == "__main__":
    main()
