"""Scenarios of small plants, and their measurements by formula."""

import numpy as np
from specimens import specimen

import cosim

GAIN, LAG = "parameters.gain", "parameters.time_constant"
BOTH = {GAIN: (0.5, 4), LAG: (0.5, 60)}
TIMES = np.arange(121.0)


def lag(u=1, duration=120, units=None, **keys):
    """A lag whose own gain and time constant are 1."""
    plant = str(specimen("lag", units=units))
    return {"plant": plant, "duration": duration, "inputs": {"u": u}, **keys}


def response(times=TIMES, gain=2, time_constant=15, start=0):
    return gain + (start - gain) * np.exp(-np.maximum(times, 0) / time_constant)


def noisy(values, size=0.01, seed=0):
    return values + size * np.random.default_rng(seed).normal(size=np.shape(values))


def table(path, columns):
    """NaN is an empty cell."""
    rows = [columns, *zip(*columns.values(), strict=True)]
    lines = (",".join("" if str(x) == "nan" else str(x) for x in row) for row in rows)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def calibrate(scenario, to, **keywords):
    return cosim.calibrate(scenario, to=to, **{"in_process": True, **keywords})


def holds(found, path, truth, width=0.1):
    """Whether an interval has the truth within it or nearly, and is narrow."""
    low, high = found.intervals[path]
    return 2 * low - high < truth < 2 * high - low and high - low < width * abs(truth)
