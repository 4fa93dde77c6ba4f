"""The outer loop on its own."""

import pytest
from cosim_controllers.cabin_thermostat import CabinThermostat


@pytest.mark.parametrize(("cabin", "limit"), [(-20, 48), (60, 5)])
def test_an_hour_at_a_limit_winds_nothing_up(cabin, limit):
    thermostat = CabinThermostat()
    assert {thermostat.step(time, cabin, 22, 10) for time in range(0, 3600, 10)} == {(limit,)}
    assert thermostat.step(3600, 22, 22, 10) == CabinThermostat().step(0, 22, 22, 10)


def test_the_integral_repeats_the_proportional_action_in_one_reset_time():
    thermostat = CabinThermostat(gain=2, reset_time=100, weather_gain=0.5)
    supply = [thermostat.step(time, 21, 22, 2)[0] for time in range(0, 101, 10)]
    assert (supply[0], supply[-1]) == pytest.approx((22 + 10 + 2, 22 + 10 + 4))


def test_the_integral_brings_it_back_from_a_limit():
    thermostat = CabinThermostat(hottest=35)
    supply = [thermostat.step(time, 23, 22, -20)[0] for time in range(0, 1800, 10)]
    assert supply[0] == 35 > supply[-1]


@pytest.mark.parametrize("options", [{"gain": 0}, {"reset_time": -1}, {"coldest": 60}])
def test_senseless_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        CabinThermostat(**options)
