"""A step in a table is an event; noise and a drive cycle are not."""

from pathlib import Path

import numpy as np
import pytest

import cosim
from cosim.plan.logged_steps import steps_in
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


def ramp(takes, time=TIME):
    return np.clip((time - 600) / takes, 0, 1)


def spans(*arguments, **keys):
    return [time for event in found(*arguments, **keys) for time in (event.begins, event.time)]


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("size", [10, -4])
@pytest.mark.parametrize("takes", [10, 20, 30, 120, 900])
def test_a_ramp_between_levels_begins_and_ends_where_it_does(takes, size, linear):
    (event,) = found(35 + size * ramp(takes), linear=linear)
    assert (event.begins, event.time, event.is_step) == (600, 600 + takes, False)
    assert event.value == pytest.approx(35 + size)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("size", "memory"), [(0, 0), (0.03, 0), (0.3, 0), (0.05, 0.9)])
@pytest.mark.parametrize(
    ("course", "ends"),
    [(ramp(20), 620), (ramp(120), 720), (1 - np.exp(-(TIME - 600).clip(0) / 20), 657)],
    ids=["short", "long", "filtered"],
)
def test_a_ramp_is_found_among_noise_and_outliers(course, ends, size, memory, seed):
    values = np.round(35 + 10 * course + noise(seed, size, memory), 1) + 8 * (TIME % 290 == 289)
    (event,) = found(values)
    assert 580 <= event.begins <= 602
    assert event.time == pytest.approx(ends, abs=(ends - 600) / 6)


def test_ramps_and_steps_keep_their_own_clocks():
    corners = [99, 100, 600, 620, 660, 680, 1500, 1800], [30, 32, 32, 37, 37, 42, 42, 35]
    assert spans(np.interp(TIME, *corners)) == [100, 100, 600, 620, 660, 680, 1500, 1800]


@pytest.mark.parametrize("size", [0, 0.03])
@pytest.mark.parametrize(
    ("corners", "levels", "ends"),
    [
        ([15, 75], [35, 45], [15, 75]),
        ([3520, 3585], [35, 45], [3520, 3585]),
        ([0, 100], [35, 45], [0, 100]),
        ([600, 660, 690, 750], [35, 45, 45, 35], [600, 660, 690, 750]),
        ([600, 660, 720], [35, 45, 35], [600, 660, 660, 720]),
        ([600, 630, 645, 675], [35, 38, 38, 41], [600, 630, 645, 675]),
        (range(0, 3601, 30), 35 + 10 * (np.arange(121) // 2 % 2), range(30, 3601, 30)),
    ],
    ids=["early", "late", "from the start", "short stay", "no stay", "stairs", "repeated"],
)
def test_a_straight_ramp_needs_no_long_levels(corners, levels, ends, size):
    values = np.interp(TIME, corners, levels) + noise(0, size)
    assert spans(values.round(2), linear=True) == pytest.approx(list(ends), abs=2)


def test_a_short_list_has_ramps_with_a_level_on_one_side():
    assert spans([35, 35, 45, 35, 35], [0, 600, 700, 800, 1500], linear=True) == [
        600,
        700,
        700,
        800,
    ]


def test_a_ramp_is_found_however_its_rows_are_spaced():
    fast, on_change = np.arange(30000) / 20, np.array([0, *range(600, 631), 1500])
    for time in (fast, on_change, TIME[::10]):
        assert spans(35 + 10 * ramp(30, time), time) == [600, 630]
    assert spans([35, 35, 40, 45, 45], [0, 600, 700, 800, 1500], linear=True) == [600, 800]
    corners = 300 * np.arange(30)
    assert spans(35 + 10 * (corners // 600 % 2), corners, linear=True) == list(corners[1:-1])


@pytest.mark.parametrize("seed", range(10))
def test_waves_walks_and_stairs_are_no_ramps(seed):
    wave = 20 + 5 * np.sin(TIME / (20 + 50 * seed) + seed)
    walk = noise(seed, 0.002, 0.98).cumsum()
    for values in (wave, wave + noise(seed, 0.3), wave.round(1), walk, noise(seed, 0.1).cumsum()):
        assert not found(values)
    assert not found(np.round(TIME / (700 + 100 * seed), 1))


def test_a_drive_cycle_of_ramps_and_short_stays_has_no_events():
    takes = [0, 20, 41, 50, 8, 69, 13, 50, 35, 30, 20, 10, 34, 20] * 3
    speeds = [0, 0, 70, 70, 50, 50, 70, 70, 100, 100, 120, 120, 0, 0] * 3
    assert not found(np.interp(TIME[:1200], np.cumsum(takes), speeds), TIME[:1200], unit="km/h")


def test_a_cycles_acceleration_has_no_events_but_steps_in_quick_succession_are_events():
    table = Path(__file__).parents[2] / "scenarios" / "wltc_3b.csv"
    times, speed = np.loadtxt(table, delimiter=",", skiprows=2).T
    assert not found(np.round(np.diff(speed) / 3.6, 4), times[:-1], unit="m/s2")
    stairs = 300 + 100 * (TIME[:3590] // 20 % 3) + noise(0, 1)[:3590]
    assert times_of(stairs, TIME[:3590], unit="m3/h")[:170] == list(range(20, 3420, 20))


def run_with(tmp_path, signal, given, name):
    if not isinstance(given, dict):
        path = tmp_path / "log.csv"
        np.savetxt(path, np.c_[TIME, given], delimiter=",", header=f"time,{signal}", comments="")
        given = {"csv": path, "between": "linear"}
    overrides = {f"inputs.{signal}": given, "duration": 1200}
    return cosim.run(name, controllers="pi", overrides=overrides, in_process=True)["pi"]


@pytest.mark.parametrize("takes", [20, 30, 120])
def test_a_logged_ramp_gives_what_a_schedule_gives(tmp_path, takes):
    logged, scheduled = (
        run_with(tmp_path, "supply_setpoint", given, "setpoint_step")
        for given in (35 + 10 * ramp(takes), {0: 35, 600: {"ramp_to": 45, "over": takes}})
    )
    assert logged.settling == scheduled.settling
    wanted = scheduled.trace["supply_setpoint"]
    assert logged.trace["supply_setpoint"] == pytest.approx(wanted, abs=1e-12)
    assert logged.metrics == pytest.approx(scheduled.metrics, rel=1e-3)  # the plant grows rounding
    assert 0 < logged.metrics["settling_time"] < 200


def test_a_ramp_with_a_short_stay_hides_no_miss(tmp_path):
    schedule = {0: 40, 600: {"ramp_to": 34, "over": 30}, 650: {"ramp_to": 45, "over": 30}}
    logged, scheduled = (
        run_with(tmp_path, "supply_setpoint", given, "setpoint_step")
        for given in (np.interp(TIME, [600, 630, 650, 680], [40, 34, 34, 45]), schedule)
    )
    assert logged.settling == scheduled.settling
    assert logged.metrics == pytest.approx(scheduled.metrics, rel=1e-3)


@pytest.mark.parametrize("begins", [100, 250, 700])
def test_a_found_ramp_does_not_hide_a_slow_start(tmp_path, begins):
    wind = np.interp(TIME, [begins, begins + 60], [3, 3.2])
    only = run_with(tmp_path, "face_velocity", wind, "cold_start_-20")
    outside = np.abs(only.trace["supply_temperature"] - only.trace["supply_setpoint"]) > 0.5
    assert list(only.settling["settling_time"]) == [0, begins + 60]
    assert only.metrics["settling_time"] > only.trace.time[outside].max() > 200


def test_a_log_may_end_in_a_burst_of_noise():
    values = [0] * 74 + [-300, 600, -300, 100, 400, -200, -100]
    assert all(74 <= time <= 80 for time in times_of(values, range(81), unit="W"))
