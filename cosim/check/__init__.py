"""Scenario regression: runs against their baselines and their `expect`."""

from pathlib import Path
from typing import Any

from cosim.api import run
from cosim.check.baseline import FOLDER
from cosim.check.comparison import compare
from cosim.check.verdict import Verdict
from cosim.scenario.loader import Source

__all__ = ["Verdict", "check", "compare"]


def check(
    scenario: Source, baselines: str | Path = FOLDER, *, accept: bool = False, **options: Any
) -> Verdict:
    """Run a scenario, and compare it with its baseline and its `expect`.

    Nothing is written, other than the baseline if `accept` is set and no run fails. The `options`
    are those of `cosim.run`.
    """
    result = run(scenario, **options)
    return compare(
        result, baselines, accept=accept, some_controllers=bool(options.get("controllers"))
    )
