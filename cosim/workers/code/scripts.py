"""Moved."""

from cosim.workers.code.importing import private_imports

__all__ = ["private_imports"]
