"""Peak memory of a long run with sparse rows, and of one ten times as long (Linux).

python -m benchmarks.sparse_rows [DAYS]
"""

import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cosim
from benchmarks.fixtures import specimen

METRICS = {
    "y": {"track": "y", "setpoint": "u", "band": 0.05},
    "area": {"integral": "y"},
    "peak": {"max": "y"},
    "ratio": {"mean_ratio": ["y", "u"]},
}


def highest(frame: Any) -> float:
    """A metric that needs the frame."""
    return float(frame.y.max())


def peaks() -> Iterator[float]:
    """The peak resident memory in MB of this process, and then of its children."""
    lists = Path("/proc/self/task").glob("*/children")
    for process in ["self", *(child for one in lists for child in one.read_text().split())]:
        found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
        yield int(found[1]) / 1000 if found else 0.0


def main(days: float) -> None:
    """Print a line for each length, without a user's function and then with one."""
    for more in ({}, {"own": {"use": highest, "needs": "y"}}):
        for length in (days, 10 * days):
            start = time.perf_counter()
            scenario = {
                "plant": specimen("lag"),
                "duration": f"{length} d",
                "sample_period": "1 h",
                "inputs": {"u": {0: 1, "1 d": 2}},
                "metrics": METRICS | more,
            }
            assert not cosim.run(scenario).failed
            parent, *children = peaks()
            print(
                f"{length:g} d{', with a function' * bool(more)}: parent {parent:.0f} MB, "
                f"worker {max(children):.0f} MB, {time.perf_counter() - start:.1f} s"
            )


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 36.5)
