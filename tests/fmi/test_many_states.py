"""Model Exchange with a sparse Jacobian."""

import ctypes

import numpy as np
import pytest
from specimens import Fault, specimen

from cosim import SimulationError
from cosim.fmi import solvers
from cosim.fmi.jacobian import Jacobian

pytestmark = pytest.mark.skipif(not solvers._sundials(), reason="FMPy has no CVODE here")


def test_a_rod_of_200_cells_warms_as_its_modes_say(drive):
    run = drive(specimen("rod", kind="model_exchange"), ["middle"], stop=200, steps=20)
    second = np.eye(200, k=1) - 2 * np.eye(200) + np.eye(200, k=-1)
    rates, modes = np.linalg.eigh(0.002 * 201**2 * second)
    steady = np.arange(200, 0, -1) / 201
    decay = np.exp(np.outer(np.arange(21) * 10, rates)) @ (modes[100] * (modes.T @ steady))
    assert run["middle"] == pytest.approx(steady[100] - decay, abs=5e-6)


@pytest.mark.parametrize(
    ("model", "output", "stop"),
    [("robertson", "b", 400), ("ball", "height", 1.5), ("tank", "level", 20)],
)
def test_it_agrees_with_the_dense_solver(drive, monkeypatch, model, output, stop):
    fmu = specimen(model, kind="model_exchange")
    dense = drive(fmu, [output], stop=stop, steps=10)[output]
    monkeypatch.setattr(solvers, "MANY_STATES", 1)
    assert drive(fmu, [output], stop=stop, steps=10)[output] == pytest.approx(dense, rel=1e-3)


@pytest.mark.parametrize(
    ("fault", "message"),
    [(Fault.ERROR, "returned Error"), (Fault.NAN, "solver failed"), (Fault.DISCARD, "Discard")],
)
def test_a_failure_ends_the_run(drive, monkeypatch, fault, message):
    monkeypatch.setattr(solvers, "MANY_STATES", 1)
    with pytest.raises(SimulationError, match=message):
        drive(specimen("faulty", kind="model_exchange"), ["y"], stop=8, parameters={"fault": fault})


@pytest.mark.parametrize("seed", range(5))
def test_a_dependency_that_appears_late_is_found(seed):
    size, random, times = 200, np.random.default_rng(seed), []
    matrix = sum(np.diag(random.uniform(1, 2, size - abs(k)), k) for k in (-1, 0, 1))
    states = random.uniform(1, 2, size)

    def evaluate(time, *addresses):
        given, rates = ((ctypes.c_double * size).from_address(one) for one in addresses)
        rates[:] = matrix @ given
        times.append(time)
        return 0

    jacobian = Jacobian(size, lambda: evaluate)
    for time in range(10):
        if time % 2 == 0:
            matrix[tuple(random.integers(size, size=2))] = 0.5
        entries, found = jacobian.entries(time, states, matrix @ states, states), 0 * matrix
        found[jacobian.rows, jacobian.columns] = entries
        assert np.abs(found - matrix).max() < 1e-5
    assert times.count(9) < 10
