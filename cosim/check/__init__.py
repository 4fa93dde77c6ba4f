"""Scenario regression: runs against their baselines and their `expect`."""

from cosim.check.comparison import compare
from cosim.check.verdict import Verdict

__all__ = ["Verdict", "compare"]
