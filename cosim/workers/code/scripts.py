"""Moved."""

from cosim.workers.code import private_imports

__all__ = ["private_imports"]
