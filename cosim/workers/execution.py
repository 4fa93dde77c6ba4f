"""Moved."""

from cosim.execution.batch import FEW_RUNS, Execution, execute, run_each

__all__ = ["FEW_RUNS", "Execution", "execute", "run_each"]
