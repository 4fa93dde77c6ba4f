"""Moved."""

from cosim.workers.lease import Lease as Runner

__all__ = ["Runner"]
