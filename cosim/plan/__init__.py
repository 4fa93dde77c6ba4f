"""A validated scenario: the jobs to run, and how to judge them.

Everything here is converted, checked and picklable; nothing refers back to YAML.
"""

from cosim.plan.blocks import (
    Asset,
    Code,
    Control,
    Fault,
    Fmu,
    FmuLaw,
    Formula,
    Link,
    Plant,
    PythonLaw,
    Sensor,
)
from cosim.plan.caller import CallerLaw
from cosim.plan.job import DerivedSignal, Expression, Job, Metric, Samples, Steps, Tracking, Trigger
from cosim.plan.scenario import Expectation, Gate, Panel, Scenario, Setting

__all__ = [
    "Asset",
    "CallerLaw",
    "Code",
    "Control",
    "DerivedSignal",
    "Expectation",
    "Expression",
    "Fault",
    "Fmu",
    "FmuLaw",
    "Formula",
    "Gate",
    "Job",
    "Link",
    "Metric",
    "Panel",
    "Plant",
    "PythonLaw",
    "Samples",
    "Scenario",
    "Sensor",
    "Setting",
    "Steps",
    "Tracking",
    "Trigger",
]
