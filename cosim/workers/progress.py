"""Moved."""

from cosim.execution.progress import is_watched

__all__ = ["is_watched"]
