from array import array
from contextlib import closing
from ctypes import c_double

import pytest

from cosim import fmi


@pytest.fixture
def drive():
    """Runs an FMU through the FMI layer alone; returns each output's values at every step."""

    def run(path, outputs, *, stop=2.0, steps=4, inputs=None, parameters=None, tolerance=None):
        variables = fmi.describe(path).variables
        inputs = inputs or {}
        given, got = array("d", [0] * len(inputs)), array("d", [0] * len(outputs))
        start, size = c_double(), c_double()

        def values_at(time):
            return [value(time) if callable(value) else value for value in inputs.values()]

        with closing(fmi.instantiate(path, "plant", fmi.prepare(path, None))) as instance:
            first = (parameters or {}) | dict(zip(inputs, values_at(0.0), strict=True))
            instance.set({variables[name]: value for name, value in first.items()})
            instance.enter_initialisation(stop, tolerance)
            instance.exit_initialisation()
            write = instance.writer([variables[name] for name in inputs], memoryview(given))
            read = instance.reader([variables[name] for name in outputs], memoryview(got))
            step = instance.stepper(start, size)
            instance.check(read(), "get")
            rows = [list(got)]
            for index in range(steps):
                start.value = stop * index / steps
                size.value = stop * (index + 1) / steps - start.value
                memoryview(given)[:] = array("d", values_at(start.value))
                instance.check(write(), "set")
                instance.check(step(), "step")
                instance.check(read(), "get")
                rows.append(list(got))
        return dict(zip(outputs, map(list, zip(*rows, strict=True)), strict=True))

    return run
