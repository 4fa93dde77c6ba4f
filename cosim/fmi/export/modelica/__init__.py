"""Modelica to FMU, with OpenModelica: what `cosim build` does."""

from cosim.fmi.export.modelica.archive import built_from
from cosim.fmi.export.modelica.export import export
from cosim.fmi.export.modelica.target import Target, library_targets, own_target, shipped_targets

__all__ = ["Target", "built_from", "export", "library_targets", "own_target", "shipped_targets"]
