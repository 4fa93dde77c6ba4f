"""Model Exchange under inputs that change in every step."""

import math

import numpy as np
import pytest
from scipy.linalg import expm
from specimens import specimen
from specimens.catalogue import each

from cosim import SimulationError
from cosim.fmi import short_stretches

CHAIN = """
    static int rates(Model *m) {
        V(der_x) = V(slow) * (V(u) - V(x));
        V(der_y) = V(slow) * (V(x) - V(y));
        V(der_z) = V(fast) * (1 + V(coupling) * V(y) - V(z));
        V(farthest) = fmax(V(farthest), fabs(V(z) - 1));
        V(indicator) = V(x) - V(level);
        V(evaluations)++;
        return fabs(V(x)) > V(bound) ? DISCARD : OK;
    }
    static void note(Model *m) { if (V(x) > V(level) && !V(crossed_at)) V(crossed_at) = m->time; }
    static const Equations equations = {.evaluate = rates, .event = note};
"""


@pytest.fixture
def chain():
    """Two lags, and a third behind them whose rate is an input."""
    ports = [
        *each("input", "u", "fast"),
        *each("output", x=0, y=0, z=1, farthest=0, evaluations=0, crossed_at=0),
        *each("local", "der_x", "der_y", "der_z", "indicator"),
        *each("parameter", slow=0.1, coupling=1, level=9, bound=9),
    ]
    return specimen(
        "chain", 2, "model_exchange", ports=ports, equations=CHAIN, flags=["-DPEDANTIC"]
    )


def exact(inputs, rates, slow=0.1, coupling=1.0):
    rows = [np.array([0, 0, 1, 1.0])]
    for u, fast in zip(inputs, rates, strict=True):
        x, y = [-slow, 0, 0, slow * u], [slow, -slow, 0, 0]
        rows.append(expm(np.array([x, y, [0, fast * coupling, -fast, fast], [0] * 4])) @ rows[-1])
    return np.array(rows)[:, :3].T


def driven(drive, fmu, inputs, rates, tolerance=None, **parameters):
    names = ["x", "y", "z", "farthest", "evaluations", "crossed_at"]
    given = {"u": lambda time: inputs[round(time)], "fast": lambda time: rates[round(time)]}
    timing = {"stop": len(inputs), "steps": len(inputs), "tolerance": tolerance}
    return drive(fmu, names, inputs=given, parameters=parameters, **timing)


@pytest.mark.parametrize("tolerance", [1e-4, 1e-6, 1e-9])
def test_the_error_stays_within_the_tolerance(drive, chain, tolerance):
    inputs, rates = 1 + np.sin(np.arange(100) / 5), [0.2] * 100
    run = driven(drive, chain, inputs, rates, tolerance)
    assert np.abs([run[name] for name in "xyz"] - exact(inputs, rates)).max() < 20 * tolerance


def test_it_takes_fewer_evaluations_than_the_stiff_solver(drive, chain, monkeypatch):
    def evaluations():
        return driven(drive, chain, 1 + np.sin(np.arange(200)), [0.2] * 200)["evaluations"][-1]

    few = evaluations()
    monkeypatch.setattr(short_stretches, "MOST_TRIES", 0)
    assert few < 0.6 * evaluations()


@pytest.mark.parametrize("seed", range(12))
def test_a_mode_that_turns_stiff_is_solved_without_wild_trials(drive, chain, seed):
    random = np.random.default_rng(seed)
    coupling, fast = 10 ** random.uniform(-8, -3), 10 ** random.uniform(1, 5)
    inputs, rates = random.uniform(0, 2, 150), np.where(random.random(150) < 0.2, fast, 0.01)
    run = driven(drive, chain, inputs, rates, coupling=coupling)
    expected = exact(inputs, rates, coupling=coupling)
    assert np.abs([run[name] for name in "xyz"] - expected).max() < 1e-4
    assert run["farthest"][-1] < 0.05


def test_an_event_within_an_explicit_step_is_at_its_time(drive, chain):
    inputs = 1 + 1e-13 * np.arange(8)
    run = driven(drive, chain, inputs, [0.1] * 8, level=0.5)
    assert run["crossed_at"][-1] == pytest.approx(10 * math.log(2), abs=1e-4)


def test_the_interpolation_is_of_order_four():
    nodes, shares = np.array([0, *short_stretches.NODES]), short_stretches.BETWEEN
    stages = np.vstack([np.zeros(7), short_stretches.TABLEAU])
    done, both = 0.3, 0.3 * 0.7
    weights = np.array([done, both, both * done, both * both]) @ shares
    for power in range(4):
        assert weights @ nodes**power == pytest.approx(done ** (power + 1) / (power + 1))
    assert weights @ stages @ stages @ nodes == pytest.approx(done**4 / 24)


def test_a_refusal_that_no_step_avoids_ends_the_run(drive, chain):
    with pytest.raises(SimulationError, match="Discard"):
        driven(drive, chain, 1 + 1e-3 * np.arange(10), [0.1] * 10, bound=0.5)
