"""Moved."""

from cosim.identity import provenance_of

__all__ = ["provenance_of"]
