"""Co-simulation of FMU plants and Python controllers."""

from cosim.controller import Context, Controller, Limits
from cosim.errors import InputError, SimulationError

__version__ = "0.1.0"
__all__ = ["Context", "Controller", "InputError", "Limits", "SimulationError"]
