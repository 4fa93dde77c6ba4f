"""`save` and `restore`, by replay and by the FMUs' own states."""

import itertools
import os
import random
from fractions import Fraction

import pytest
from driving import SAVES, assert_same, drawn, integrator, simulation
from running import controller
from specimens import Fault, specimen

import cosim
from cosim.simulation import plants

KINDS = {
    "none": {},
    "own": {"capabilities": SAVES, "flags": ["-DSAVING=1"]},
    "own in FMI 3": {"version": 3, "capabilities": SAVES, "flags": ["-DSAVING=1"]},
    "pretended": {"capabilities": SAVES, "flags": ["-DSAVING=0"]},
    "refused": {"capabilities": SAVES},
    "model exchange": {"kind": "model_exchange"},
}


@pytest.fixture
def starts(monkeypatch):
    """Grows with each FMU that is instantiated."""
    found, instantiate = [], plants.instantiate
    monkeypatch.setattr(plants, "instantiate", lambda *x: found.append(x) or instantiate(*x))
    return found


@pytest.mark.parametrize(("kind", "seed"), [*itertools.product(KINDS, range(3))])
def test_any_way_through_marks_ends_as_the_straight_way_does(kind, seed, tmp_path):
    draw = random.Random(f"{kind} {seed}")
    scenario = drawn(draw, tmp_path, **KINDS[kind])
    keys = {"controller": "Noisy", "writes": ["wanted", "u"][: 1 + seed % 2]}

    def do(live, value, piece):
        for signal in keys["writes"]:
            live[signal] = value
        live.advance(piece)

    with simulation(scenario, **keys) as live:
        story, marks = [], []
        for _ in range(12):
            story = [*story, (draw.randint(-9, 9), Fraction(draw.randint(1, 6), 10))]
            do(live, *story[-1])
            if draw.random() < 0.6:
                marks.append((live.save(), story, live.reader(list(live))()))
            if marks and draw.random() < 0.5:
                mark, story, values = draw.choice(marks[-2:] if draw.random() < 0.7 else marks)
                live.restore(mark)
                assert live.time == mark.time
                assert live.reader(list(live))() == pytest.approx(values, 0, 0, nan_ok=True)
        live.advance()
        found = live.finish()
    with simulation(scenario, **keys) as straight:
        for piece in story:
            do(straight, *piece)
        straight.advance()
        assert_same(found, straight.finish())


@pytest.mark.parametrize(("kind", "count"), [("own", 1), ("own in FMI 3", 1), ("pretended", 4)])
def test_states_that_work_spare_the_replay(kind, count, starts):
    with simulation(integrator(plant=specimen("integrator", **KINDS[kind]))) as live:
        live.advance(5)
        mark = live.save()
        for _ in range(3):
            live.advance(2)
            live.restore(mark)
            assert (live.time, round(live["y"], 9)) == (5, 5)
    assert len(starts) == count


def test_openmodelicas_claim_is_not_believed(starts):
    plant = specimen("integrator", tool="OpenModelica Compiler", **KINDS["own"])
    with simulation(integrator(plant=plant)) as live:
        mark = live.advance(5) and live.save()
        live.advance(1)
        live.restore(mark)
    assert len(starts) == 2


@pytest.mark.parametrize("kind", ["none", "own"])
def test_a_run_that_does_not_repeat_itself_is_not_restored(kind):
    unseeded = controller(lambda time: (os.urandom(1)[0] / 99,))
    scenario = integrator(plant=specimen("integrator", **KINDS[kind]), inputs={}, duration=20)
    with simulation(scenario, controller=unseeded) as live:
        mark = live.advance(9) and live.save()
        live.advance(8)
        with pytest.raises(cosim.SimulationError, match="the same steps gave other values"):
            live.restore(mark)
        with pytest.raises(cosim.SimulationError):
            live.advance(1)


def test_restoring_after_the_finish_leaves_that_run_alone():
    with simulation(writes=["u"]) as live:
        mark = live.advance(2) and live.save()
        first = live.advance(2) and live.finish()
        live.restore(mark)
        live["u"] = 0
        second = live.advance(3) and live.finish()
    assert (first.trace["y"][-1], second.trace["y"][-1]) == pytest.approx((4, 2))


def test_triggers_are_rewound():
    triggers = [{"when": "y >= 1.5", "for": 1, "set": {"u": 2}}]
    plant = specimen("integrator", **KINDS["own"])
    with simulation(integrator(plant=plant, triggers=triggers)) as live:
        mark = live.advance(2.5) and live.save()
        live.advance(1)
        live.restore(mark)
        assert live["u"] == 1
        live.advance()
        assert [firing.time for firing in live.finish().firings] == [3]


def test_a_mark_outlasts_a_crash():
    plant = {"use": specimen("faulty"), "parameters": {"fault": Fault.SEGFAULT.value}}
    with cosim.Simulation(integrator(plant=plant)) as live:
        mark = live.advance(3) and live.save()
        with pytest.raises(
            cosim.SimulationError, match="failed at t = 5 s: it crashed with SIGSEGV"
        ):
            live.advance(5)
        live.restore(mark)
        live.advance(1)
        assert list(live.finish().trace["y"]) == [0, 1, 2, 3, 4]


def test_only_its_own_marks():
    with simulation() as one, simulation() as other:
        for mark in (other.save(), 0.0):
            with pytest.raises(cosim.InputError, match="no mark of this simulation"):
                one.restore(mark)
