"""What error control costs on the shipped plants, beside `coupling: held`."""

import time
from collections.abc import Iterator

import cosim
from benchmarks.fixtures import ROOT, Row
from benchmarks.side_by_side import rows

SCENARIOS = {"the cabin": "cabin_cold_start_-20", "one plant": "cold_start_-20"}
CONTROLLERS = "rule", "pi"
WAYS = {"`coupling: held`": {"coupling": "held"}, "as it comes": {}}


def costs(rounds: int) -> Iterator[Row]:
    """The least CPU time of a loaded scenario's run, in this process. The ways take turns."""
    for title, name in SCENARIOS.items():
        file = ROOT / "scenarios" / f"{name}.yaml"
        for controller in CONTROLLERS:
            ways = [cosim.load(file, controllers=controller, overrides=x) for x in WAYS.values()]
            times = [[_seconds(scenario) for scenario in ways] for _ in range(rounds)]
            best = dict(zip(WAYS, map(min, zip(*times, strict=True)), strict=True))
            work = f"Coupling: {title} with {controller}"
            yield from rows(work, best, lambda seconds: f"{seconds * 1e3:.0f} ms")


def _seconds(scenario: cosim.LoadedScenario) -> float:
    began = time.process_time()
    (run,) = cosim.run(scenario, in_process=True).runs
    if run.error:
        raise RuntimeError(run.error)
    return time.process_time() - began
