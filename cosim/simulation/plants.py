"""FMUs as the engine's plants, and as control laws."""

import itertools
import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from ctypes import c_double
from fractions import Fraction
from functools import cached_property
from typing import Literal

from cosim import fmi
from cosim.engine.parts import Call
from cosim.engine.stopping import StopError
from cosim.errors import SimulationError
from cosim.fmi.model import EventLog, Instance, Value, Variable
from cosim.fmi.texts import text_of
from cosim.plan import Control, Fmu, FmuLaw, Job, Plant
from cosim.simulation.layout import Layout

NUDGE = 1e-5
"""As a share of a step: one so short that only what follows an input directly can change."""


def instantiate(name: str, fmu: Fmu, stack: ExitStack) -> Instance:
    """A fresh instance with its parameters set, which `stack` will close."""
    instance = fmi.instantiate(fmu.file.path, name, fmu.kind)
    stack.callback(instance.close)
    instance.set(fmu.parameters)
    instance.limit_steps(fmu.step_limits)
    return instance


def enter_initialisation(instance: Instance, fmu: Fmu, duration: Fraction) -> None:
    """Start initialising."""
    instance.enter_initialisation(float(duration), fmu.tolerance, fmu.start_time)


def exit_initialisation(instance: Instance, parameters: Mapping[Variable, Value]) -> None:
    """Finish initialising, and make sure that the FMU took its parameters."""
    instance.exit_initialisation()
    wanted = {x: parameters[x] for x in parameters if x.causality.lower().endswith("parameter")}
    for (variable, value), found in zip(wanted.items(), instance.get(list(wanted)), strict=True):
        if isinstance(found, float) and isinstance(value, float):
            taken = math.isclose(found, value, rel_tol=1e-6)  # it may be stored in single precision
        else:
            taken = found == value
        if not taken:
            raise SimulationError(
                f"it ignored the parameter {variable.name}, which is {found!r} and not {value!r}; "
                "export the FMU with this parameter tunable"
            )


def typed(variable: Variable, number: float) -> Value:
    """`number` in the type of `variable`."""
    if variable.type.startswith("Float") or variable.type == "Clock":
        return number
    if variable.type == "String":
        return text_of(number)
    return bool(number) if variable.type == "Boolean" else round(number)


class PlantModel:
    """A plant's instance, with its ports in the order of their slots."""

    def __init__(self, plant: Plant, layout: Layout, stack: ExitStack, saving: bool) -> None:
        self.plant = plant
        self.instance = instantiate(plant.name, plant.fmu, stack)
        self.saves_states = saving and self.instance.allow_saving()
        self.stepper, self.check = self.instance.stepper, self.instance.check
        self.stop_requested = self.instance.stop_requested
        self.inputs = sorted(plant.inputs, key=lambda one: layout.slots[plant.inputs[one].signal])
        by_slot = sorted(plant.outputs, key=lambda port: layout.slots[port[1].signal])
        self.outputs = [variable for variable, _ in by_slot]

    @cached_property
    def is_smooth(self) -> bool:
        """Whether it is known to have no events. Other exporters need not declare theirs."""
        description, ports = self.instance.description, self.inputs + self.outputs
        is_eventless = not description.indicators and all(one.is_continuous for one in ports)
        return description.from_openmodelica and is_eventless

    @cached_property
    def needs_nudge(self) -> bool:
        """FMI lets a Co-Simulation FMU show the effect of an input only after a step.

        OpenModelica evaluates all that is continuous when it is read, and a nudge costs it several
        steps.
        """
        return self.plant.fmu.kind == "co_simulation" and not self.is_smooth

    @property
    def stopped_at(self) -> float | None:
        """When it has asked to stop, in seconds since the start of the warm-up."""
        return self.instance.stopped_at

    def event_log(self) -> EventLog:
        """From now on, its outputs at each event, in the order of the plant's."""
        own = self.instance.log_events([variable for variable, _ in self.plant.outputs])
        self.events = array("d") if own is None else own
        return self.events

    def writer(self, inputs: memoryview) -> Call:
        """The call that sets the inputs."""
        return self.instance.writer(self.inputs, inputs)

    def reader(self, outputs: memoryview) -> Call:
        """The call that gets the outputs."""
        return self.instance.reader(self.outputs, outputs)


def fmu_law(
    control: Control, law: FmuLaw, job: Job, stack: ExitStack
) -> Callable[..., Sequence[float]]:
    """An FMU as a controller's `step`.

    As on an ECU, one period's task reads the inputs, runs and applies its outputs at once: the FMU
    is set, stepped by one period and read. It initialises on the first values that it reads.
    If it asks to stop within a period, the run ends as that period begins.
    """
    instance = instantiate(control.name, law.fmu, stack)
    inputs, outputs = array("d", [0] * len(law.inputs)), array("d", [0] * len(law.outputs))
    start, size = c_double(), c_double(float(control.period))
    calls: list[tuple[Call, Literal["set", "step", "get"]]] = []
    periods, duration = itertools.count(), job.warm_up + job.duration

    def step(_time: float, *values: float) -> Sequence[float]:
        if not calls:
            enter_initialisation(instance, law.fmu, duration + 2 * control.period)
            instance.set({one: typed(one, x) for one, x in zip(law.inputs, values, strict=True)})
            exit_initialisation(instance, law.fmu.parameters)
            calls.append((instance.writer(law.inputs, memoryview(inputs)), "set"))
            calls.append((instance.stepper(start, size), "step"))
            calls.append((instance.reader(law.outputs, memoryview(outputs)), "get"))
        memoryview(inputs)[:] = array("d", values)
        start.value = next(periods) * control.period.numerator / control.period.denominator
        for call, action in calls:
            if not ((status := call()) or (action == "step" and instance.stop_requested)):
                continue
            if instance.check(status, action):
                calls[:] = calls[-1:]
                if (instance.stopped_at or 0) < duration:
                    raise StopError
        return outputs

    return step
