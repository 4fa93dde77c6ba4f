"""What new values cost on a loaded scenario, in CPU time and against loading it again.

python benchmarks/binding.py
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cosim

SCENARIO = {"extends": "airflow_step", "controllers": ["pi"]}
VALUES: dict[str, Callable[[int], Any]] = {
    "seed": lambda n: n,
    "inputs.ambient_temperature": lambda n: n / 2000,
    "inputs.airflow": lambda n: {0: 300, 60: 400 + n / 100},
    "parameters.displacement": lambda n: f"{6 + n / 5000} cm3",
    "controllers.pi.options.gain": lambda n: 100 + n / 100,
}
BINDS, CASES = 200, 10_000


def least_time(work: Callable[[], object]) -> float:
    """Of three tries, in seconds of CPU time."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def bind_each(loaded: cosim.LoadedScenario, path: str) -> None:
    """One bind after another."""
    for n in range(BINDS):
        loaded.bind({path: VALUES[path](n)})


def main() -> None:
    """Print a line for each kind of path."""
    load = partial(cosim.load, in_process=True)
    loaded, loading = load(SCENARIO), least_time(partial(load, SCENARIO))
    print(f"loading: {loading * 1e3:.1f} ms")
    for path, value in VALUES.items():
        bind = least_time(partial(bind_each, loaded, path)) / BINDS
        sweep = {"sweep": {path: [*map(value, range(CASES))]}}
        swept = least_time(partial(load, SCENARIO | sweep))
        print(
            f"{path}: a bind takes {bind * 1e3:.2f} ms, or 1/{loading / bind:.0f} of that; "
            f"loading {CASES:,} cases takes {swept:.2f} s"
        )


if __name__ == "__main__":
    main()
