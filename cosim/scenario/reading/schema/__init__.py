"""The keys of scenarios, plant files and interfaces.

These models fix the shape. Quantities stay as typed until the signal, and so the unit, is known.
Each key's description becomes its entry in the JSON Schema and in the reference.
"""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from cosim.scenario.reading.schema.analysis import AnalysisKeys, Derived, MetricEntry, Plot
from cosim.scenario.reading.schema.base import Range, Section, Span
from cosim.scenario.reading.schema.inputs import CsvInput, Ramp
from cosim.scenario.reading.schema.interface import InterfaceFile, SignalEntry
from cosim.scenario.reading.schema.plants import (
    Actuator,
    ControllerEntry,
    FormulaEntry,
    Parameter,
    PlantEntry,
    PlantFile,
    PortEntry,
    Scaled,
)
from cosim.scenario.reading.schema.requirements import RequirementEntry
from cosim.scenario.reading.schema.scenario import Check, Expected, ScenarioFile
from cosim.scenario.reading.schema.sensors import FaultEntry, SensorEntry
from cosim.scenario.reading.schema.triggers import TriggerEntry

__all__ = [
    "FORMATS",
    "Actuator",
    "AnalysisKeys",
    "Check",
    "ControllerEntry",
    "CsvInput",
    "Derived",
    "Expected",
    "FaultEntry",
    "FormulaEntry",
    "InterfaceFile",
    "MetricEntry",
    "Parameter",
    "PlantEntry",
    "PlantFile",
    "Plot",
    "PortEntry",
    "Ramp",
    "Range",
    "RequirementEntry",
    "Scaled",
    "ScenarioFile",
    "Section",
    "SensorEntry",
    "SignalEntry",
    "Span",
    "TriggerEntry",
    "json_schema",
]

FORMATS: dict[str, type[Section]] = {
    "scenario": ScenarioFile,
    "plant": PlantFile,
    "interface": InterfaceFile,
}


class _Overlapping(GenerateJsonSchema):
    """A value may fit several shapes of a union, as a table's keys also fit a schedule."""

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}


def json_schema(kind: str) -> dict[str, Any]:
    """The JSON Schema of one of the `FORMATS`."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | FORMATS[kind].model_json_schema(schema_generator=_Overlapping)
