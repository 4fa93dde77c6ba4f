"""Learns a plant from time series, and exports it as an FMU."""

from cosim.identify.export import recompile
from cosim.identify.identification import Identification, identify

__all__ = ["Identification", "identify", "recompile"]
