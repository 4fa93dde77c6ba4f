"""FMUs of FMI 1, 2 and 3, Co-Simulation and Model Exchange, behind one protocol."""

from pathlib import Path

from cosim.fmi.binaries import prepare
from cosim.fmi.description import describe
from cosim.fmi.model import BaseUnit, Call, Description, Instance, Kind, Value, Variable

__all__ = [
    "BaseUnit",
    "Call",
    "Description",
    "Instance",
    "Kind",
    "Value",
    "Variable",
    "describe",
    "instantiate",
    "prepare",
]


def instantiate(path: Path, name: str, kind: Kind) -> Instance:
    """A fresh instance that shares no state with any other. It logs to descriptor 2 as `name`."""
    from cosim.fmi.co_simulation import CoSimulation
    from cosim.fmi.versions import create

    component = create(path, name, kind)
    if kind == "co_simulation":
        return CoSimulation(component)
    from cosim.fmi.model_exchange import ModelExchange

    return ModelExchange(component)
