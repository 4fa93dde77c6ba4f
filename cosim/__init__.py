"""Co-simulation of FMU plants and Python controllers."""

import importlib
from typing import TYPE_CHECKING, Any

from cosim.controller import Context, Controller, Limits
from cosim.errors import InputError, SimulationError, require_extra

if TYPE_CHECKING:
    from cosim import gym as gym
    from cosim.api import load, run
    from cosim.files import replacing, write_text
    from cosim.files.folder import OutputFolder
    from cosim.files.ownership import SEAL, OutputFile
    from cosim.result import Result, Run
    from cosim.scenario.loader import LoadedScenario
    from cosim.scenario.plant_facts import describe_plant
    from cosim.stepping.simulation import Simulation
    from cosim.studies.calibration.study import calibrate
    from cosim.studies.falsification import falsify
    from cosim.studies.tuning import tune
    from cosim.tables import Table, read_table, table_options
    from cosim.trace import Trace
    from cosim.units import convert

__version__ = "0.1.0"
__all__ = [
    "SEAL",
    "Context",
    "Controller",
    "InputError",
    "Limits",
    "LoadedScenario",
    "OutputFile",
    "OutputFolder",
    "Result",
    "Run",
    "Simulation",
    "SimulationError",
    "Table",
    "Trace",
    "calibrate",
    "convert",
    "describe_plant",
    "falsify",
    "load",
    "read_table",
    "replacing",
    "require_extra",
    "run",
    "table_options",
    "tune",
    "write_text",
]

# Imported on first use, so that a controller's `import cosim` and `cosim --help` cost little.
_HOMES = {
    "api": ("load", "run"),
    "files": ("replacing", "write_text"),
    "files.folder": ("OutputFolder",),
    "files.ownership": ("SEAL", "OutputFile"),
    "result": ("Result", "Run"),
    "scenario.loader": ("LoadedScenario",),
    "scenario.plant_facts": ("describe_plant",),
    "stepping.simulation": ("Simulation",),
    "studies.calibration.study": ("calibrate",),
    "studies.falsification": ("falsify",),
    "studies.tuning": ("tune",),
    "tables": ("Table", "read_table", "table_options"),
    "trace": ("Trace",),
    "units": ("convert",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "gym":
            return importlib.import_module("cosim.gym")
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"cosim.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'cosim' has no attribute {name!r}")
