"""The keys of scenarios, plant files and interfaces.

These models fix the shape. Quantities stay as typed until the signal, and so the unit, is known.
Each key's description becomes its entry in the JSON Schema and in the reference.
"""

from typing import Any

from cosim.scenario.reading.schema.analysis import Analysis, Derived, Metric, Plot
from cosim.scenario.reading.schema.base import Model, Range, Span
from cosim.scenario.reading.schema.inputs import Column, CsvInput, Fault, Ramp, Sensor
from cosim.scenario.reading.schema.interface import Interface, Signal
from cosim.scenario.reading.schema.plants import (
    Actuator,
    ControllerEntry,
    Formula,
    Parameter,
    PlantEntry,
    PlantFile,
    Port,
    Scaled,
)
from cosim.scenario.reading.schema.scenario import Check, Expected, Scenario

__all__ = [
    "FORMATS",
    "Actuator",
    "Analysis",
    "Check",
    "Column",
    "ControllerEntry",
    "CsvInput",
    "Derived",
    "Expected",
    "Fault",
    "Formula",
    "Interface",
    "Metric",
    "Model",
    "Parameter",
    "PlantEntry",
    "PlantFile",
    "Plot",
    "Port",
    "Ramp",
    "Range",
    "Scaled",
    "Scenario",
    "Sensor",
    "Signal",
    "Span",
    "json_schema",
]

FORMATS: dict[str, type[Model]] = {"scenario": Scenario, "plant": PlantFile, "interface": Interface}


def json_schema(kind: str) -> dict[str, Any]:
    """The JSON Schema of one of the `FORMATS`."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | FORMATS[kind].model_json_schema()
