"""Moved."""

from cosim.execution.journal import discard

__all__ = ["discard"]
