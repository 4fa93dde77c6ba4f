"""The whole car: its balances, its robustness, and its parts."""

import pytest

from scripts.car_study import balances, random_runs


def test_refrigerant_water_and_energy_balance_across_all_plants_and_through_every_mode():
    for name, error in balances.errors().items():
        print(f"{name}: {error:.3%}")
        assert error < 0.005


@pytest.mark.parametrize("seed", range(4))
def test_it_runs_in_any_weather_at_any_commands(seed):
    assert random_runs.attempt(seed, coupling="held") is None
