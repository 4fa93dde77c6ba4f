"""A step in a table is an event; noise and a drive cycle are not."""

import numpy as np
import pytest

import cosim
from cosim.scenario.logged_steps import steps_in
from cosim.units import parse_unit

TIME = np.arange(3601.0)


def found(values, times=TIME, linear=False, unit="degC"):
    times, values = np.array(times, float), np.array(values, float)
    return steps_in("u", times, values, linear, parse_unit(unit))


def times_of(*arguments, **keys):
    return [event.time for event in found(*arguments, **keys)]


def noise(seed, size, memory=0.0):
    draws = np.random.default_rng(seed).normal(0, size, len(TIME))
    return np.convolve(draws, memory ** np.arange(300))[: len(TIME)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("quantum", [1e-6, 0.1, 0.5, 1])
@pytest.mark.parametrize(("size", "memory"), [(0.01, 0), (0.3, 0), (0.05, 0.9), (0.02, 0.99)])
def test_steps_are_found_in_noise_and_noise_is_no_step(seed, quantum, size, memory):
    def logged(values):
        return np.round((values + noise(seed, size, memory)) / quantum) * quantum

    calm = 35.45 + 0 * TIME
    assert all(event.size <= 1.01 for event in found(logged(calm)))
    assert quantum > 0.1 or not found(logged(calm))
    stepped = logged(calm + 10 * (TIME >= 600) - 4 * (TIME >= 2000))
    for linear in (False, True):
        steps = [one for one in found(stepped, linear=linear) if one.size > 1.01]
        assert [(one.time, one.is_step) for one in steps] == [(600, True), (2000, True)]


def test_a_short_list_is_a_schedule():
    assert times_of([35, 45, 45, 45.1, 40], [0, 600, 700, 800, 900]) == [600, 800, 900]
    wobbly = 35 + noise(1, 0.05)[:12] + 10 * (np.arange(12) >= 5)
    assert times_of(wobbly, 120 * np.arange(12)) == [600]


@pytest.mark.parametrize(("arrives", "is_step"), [(600, True), (601, True), (900, False)])
def test_an_interpolated_list_has_steps_and_ramps(arrives, is_step):
    (event,) = found([35, 35, 45, 45], [0, 600, arrives, 1800], linear=True)
    assert (event.begins, event.time, event.value, event.is_step) == (600, arrives, 45, is_step)


def test_a_long_programme_of_steps():
    levels = 30 + 3 * (7 * np.arange(40) % 5)
    assert times_of(levels, 300 * np.arange(40)) == list(range(300, 12000, 300))
    assert times_of(levels.repeat(8), np.arange(320)) == list(range(8, 320, 8))
    assert times_of(35 + TIME // 600) == [600, 1200, 1800, 2400, 3000, 3600]


def test_a_step_that_takes_some_rows_is_one_event():
    (event,) = found(np.interp(TIME, [599, 602], [35, 45]))
    assert (event.begins, event.time, event.is_step) == (600, 602, True)
    (event,) = found(np.interp(TIME / 100, [10, 11], [35, 45]) + noise(0, 0.02), TIME / 100)
    assert (event.begins, event.time) == pytest.approx((10, 11), abs=0.06)


def test_outliers_drifts_and_cycles_are_no_steps():
    assert not found(35 + 8 * (TIME % 500 == 250) + noise(0, 0.02))
    assert not found(np.round(TIME / 1000, 1))
    assert not found(20 + 5 * np.sin(TIME / 50))
    knots = np.random.default_rng(0).uniform(-40, 120, 181)
    cycle = np.round(np.interp(TIME, 20 * np.arange(181), knots).clip(0), 1)
    assert len(found(cycle, unit="km/h")) <= 5
    hours = np.arange(8760)
    assert not found(np.round(10 + 8 * np.sin(hours * np.pi / 12), 1), 3600 * hours)


@pytest.mark.parametrize(
    ("rows", "between"),
    [
        ("0,35\n600,45\n", "hold"),
        ("0,35\n600,35\n600,45\n1200,45\n", "linear"),
        ("".join(f"{n},{35 + 10 * (n >= 600)}\n" for n in range(1201)), "linear"),
    ],
    ids=["list", "interpolated list", "log"],
)
def test_a_logged_step_gives_what_a_schedule_gives(tmp_path, rows, between):
    def under(setpoint):
        overrides = {"inputs.supply_setpoint": setpoint, "duration": 1200}
        return cosim.run("cold_start_-20", controllers="pi", overrides=overrides, in_process=True)

    (tmp_path / "log.csv").write_text("time,supply_setpoint\n" + rows)
    logged = under({"csv": tmp_path / "log.csv", "between": between})["pi"]
    scheduled = under({0: 35, 600: 45})["pi"]
    assert logged.settling == scheduled.settling
    assert 0 < logged.settling["settling_time"][600] < 300
    assert logged.trace["compressor_speed"] == pytest.approx(scheduled.trace["compressor_speed"])
