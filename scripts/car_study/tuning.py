"""What `cosim tune` makes of the options of `climate`."""

import inspect
import json
from collections.abc import Iterator

from cosim_controllers.climate import Climate

import cosim
from scripts.car_study.attacks import RESULTS

HEADER = ["Option", "Searched", "As shipped", "Best found"]
SCENARIOS = ["wltc_-20", "wltc_-7", "wltc_35"]
OPTIONS = {
    "gain": "1..8",
    "hottest_supply": "45..65",
    "least_airflow": "120..250",
    "booster_slack": "5..30",
    "pi_pressure": "7..10",
}


def rows(runs: int, seed: int = 0) -> Iterator[list[str]]:
    """The search for the least mean consumption. Its report goes to `results/car`."""
    paths = {name: f"controllers.climate.options.{name}" for name in OPTIONS}
    study = cosim.tune(
        SCENARIOS,
        vary={paths[name]: span for name, span in OPTIONS.items()},
        minimise="consumption",
        combine="mean",
        overrides={"coupling": "held"},
        runs=runs,
        seed=seed,
        out=RESULTS / "tuning",
        in_process=True,
    )
    shipped = inspect.signature(Climate).parameters
    for name, span in OPTIONS.items():
        values = (shipped[name].default, study.values[paths[name]])
        yield [f"`{name}`", span.replace("..", " to "), *(f"{value:.3g}" for value in values)]
    summary = json.loads((RESULTS / "tuning" / "study.json").read_text("utf-8"))
    mean = summary["objectives"]["consumption"]
    after = f"{mean['after']:.1f} (`{study.luck}`)"
    yield ["Mean consumption, Wh/km (verdict on luck)", "", f"{mean['before']:.1f}", after]
