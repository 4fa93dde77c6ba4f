import math

import pytest
from cosim_controllers.protection import Protection
from cosim_controllers.rule import Rule
from hypothesis import given
from hypothesis import strategies as st

from cosim import Context, Limits

LIMITS = {
    "compressor_speed": Limits(1000, 9000),
    "eev1_opening": Limits(-400, 400),  # so that a command from 0 is its move
    "eev2_opening": Limits(-400, 400),
}


def move(
    error=0.0, pressure=8.5, ratio=0.88, temperature=90.0, speed=4000.0, before=None, cycles=1
):
    rule = Rule()
    rule.start(Context(LIMITS))
    for discharge in (*[before or pressure] * cycles, pressure):
        command = rule.step(
            0, 40 + error, 40, discharge, ratio * discharge, temperature, speed, 0, 0
        )
    return (command[0] - speed, *command[1:])


@pytest.mark.parametrize(
    ("error", "change"),
    [(0, 0), (0.25, 0), (0.26, 100), (2, 100), (2.01, 200), (5, 200), (5.01, 300), (60, 300)],
)
def test_speed_follows_the_papers_segments(error, change):
    assert move(error=-error) == (change, 0, 0)
    assert move(error=error) == (-change, 0, 0)


@pytest.mark.parametrize(("deviation", "steps"), [(0.009, 0), (0.011, 2), (0.019, 2), (0.021, 4)])
def test_valves_follow_the_papers_ratio_segments(deviation, steps):
    assert move(ratio=0.88 + deviation) == (0, -steps, steps)
    assert move(ratio=0.88 - deviation) == (0, steps, -steps)


def test_high_pressure_opens_the_valves_and_holds_the_speed():
    assert move(error=-1, pressure=9.1) == (100, 2, 2)
    assert move(error=-1, pressure=9.4) == (0, 6, 6)
    assert move(error=-1, pressure=9.6) == (-100, 6, 6)
    assert move(error=-1, temperature=132) == (0, 2, 2)


def test_a_fast_rise_counts_before_the_pressure_is_high():
    assert move(error=-20, pressure=8.6, before=8.2) == (0, 6, 6)


def test_valves_take_over_at_the_ends_of_the_plants_own_speed_range():
    assert move(error=-1, speed=7000)[1:] == (0, 0)
    assert move(error=-1, speed=9000)[1:] == (-2, -2)
    assert move(error=1, speed=2000)[1:] == (0, 0)
    assert move(error=1, speed=1000)[1:] == (2, 2)


def test_after_minutes_at_full_speed_the_pressure_may_creep_up_to_the_protections_trip():
    assert move(error=-1, speed=9000, pressure=9.1)[1:] == (2, 2)
    assert move(error=-1, speed=9000, pressure=9.1, cycles=30)[1:] == (-1, -1)
    assert move(error=-1, speed=9000, pressure=9.4, cycles=30)[1:] == (0, 0)
    assert move(error=-1, speed=9000, pressure=9.48, cycles=30)[1:] == (2, 2)


def test_valves_do_not_close_on_a_pressure_that_is_still_building():
    assert move(error=-3, pressure=7.0)[1:] == (-2, -2)
    assert move(error=-3, pressure=7.0, before=6.9)[1:] == (0, 0)


@given(*[st.floats(-1e3, 1e3) | st.just(math.nan)] * 4)
def test_no_reading_of_a_broken_sensor_gives_a_wild_command(error, pressure, ratio, temperature):
    faster, wider1, wider2 = move(error, pressure, ratio, temperature)
    assert abs(faster) <= 300
    assert abs(wider1) <= 10
    assert abs(wider2) <= 10


def test_protection_acts_while_the_pressure_rises_past_its_trip():
    protection = Protection()
    commands = [protection.step(0, p, 100, 5000, 90, 70) for p in (9.0, 9.5, 9.7, 9.6)]
    assert commands[0] == commands[1] == commands[3] == (5000, 90, 70)
    assert commands[2] == pytest.approx((4600, 96, 76))
    assert protection.interventions == 1


def test_protection_acts_short_of_the_temperature_limit():
    assert Protection().step(0, 8.0, 134, 5000, 90, 70) == (4900, 96, 76)
