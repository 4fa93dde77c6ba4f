"""What pi and mpc do with a failing solver, bad readings, bad weights and bad options."""

import math

import daqp
import numpy as np
import pytest
from cosim_controllers.mpc import Mpc
from cosim_controllers.weights_file import SHIPPED, read_weights, write_weights

import cosim
from cosim import Context, InputError, Limits

APPLIED = (3500.0, 100.0, 80.0)
BACKED_OFF = (3200.0, 106.0, 86.0)


def started():
    notes, mpc = [], Mpc()
    plant = cosim.describe_plant("co2_heat_pump")
    mpc.start(Context(plant.limits, plants={"": plant.hash}, note=notes.append))
    return mpc, notes


def step(mpc, time, supply=35.0, pressure=7.5, discharge=80.0, airflow=300.0, setpoint=40.0):
    readings = supply, pressure, 6.8, discharge
    return mpc.step(time, *readings, *APPLIED, -10.0, -10.0, 3.0, airflow, setpoint)


@pytest.mark.parametrize(("value", "flag"), [(0.0, -1), (math.nan, 1)])
@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ({}, APPLIED),
        ({"pressure": 9.2}, BACKED_OFF),
        ({"discharge": 130.0}, BACKED_OFF),
        ({"supply": 42.0}, BACKED_OFF),
    ],
)
def test_a_failed_solve_gives_the_safe_move(monkeypatch, value, flag, readings, expected):
    mpc, notes = started()
    with monkeypatch.context() as patch:
        patch.setattr(daqp, "solve", lambda h, f, *_: (np.full(len(f), value), 0.0, flag, {}))
        assert [step(mpc, time, **readings) for time in (0, 10)] == [expected] * 2
    step(mpc, 20)
    assert mpc.safe_moves == 2
    assert len(notes) == 1


@pytest.mark.parametrize("signal", ["supply", "pressure", "airflow", "setpoint"])
@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("when", [0, 1])
def test_a_reading_that_is_no_number_never_reaches_the_actuators(signal, bad, when):
    mpc, _ = started()
    for period in range(4):
        assert np.isfinite(step(mpc, 10 * period, **{signal: bad} if period == when else {})).all()
    before = mpc.safe_moves
    step(mpc, 40)
    assert mpc.safe_moves == before


def test_a_high_pressure_that_the_model_did_not_expect_gives_the_safe_move():
    mpc, _ = started()
    step(mpc, 0, pressure=7.0)
    assert step(mpc, 10, pressure=9.3) == BACKED_OFF


def test_it_stops_asking_for_larger_moves_once_one_is_cut():
    mpc, _ = started()
    assert step(mpc, 0, supply=20.0, setpoint=40.0)[0] > APPLIED[0] + 301
    assert step(mpc, 10, supply=20.0, setpoint=45.0)[0] <= APPLIED[0] + 300.01


def test_another_period_fails_the_run():
    controller = {"use": "mpc", "period": "5 s"}
    (run,) = cosim.run("cold_start_-20", controllers=controller, in_process=True).runs
    assert "steps by 10 s" in run.error


def test_actuators_need_ranges():
    with pytest.raises(InputError, match="interface: heat_pump"):
        Mpc().start(Context(dict.fromkeys(Mpc.writes, Limits())))


def test_weights_of_another_kind_or_shape_are_refused(tmp_path):
    with pytest.raises(InputError, match="kind 'mpc'"):
        Mpc(SHIPPED / "networks.safetensors")
    tensors, origin = read_weights(SHIPPED / "mpc.safetensors", "mpc")
    write_weights(tmp_path / "cut", "mpc", {**tensors, "first": tensors["first"][1:]}, origin)
    with pytest.raises(InputError, match="train again"):
        Mpc(tmp_path / "cut")


def test_pi_refuses_a_time_constant_of_zero():
    with pytest.raises(InputError, match="reset_time"):
        cosim.load(
            "setpoint_step",
            controllers={"use": "pi", "options": {"reset_time": 0}},
            in_process=True,
        )
