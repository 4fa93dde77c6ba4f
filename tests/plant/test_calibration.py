"""The shipped heat pump against the paper's rig."""

import statistics

import pytest

from scripts import calibrate


@pytest.fixture(scope="module")
def medians():
    return {name: statistics.median(values) for name, values in calibrate.spread({}).items()}


@pytest.mark.parametrize("name", [name for name, one in calibrate.FIGURES.items() if one.aim])
def test_rule_based_figures_meet_their_aims(medians, name):
    figure = calibrate.FIGURES[name]
    assert medians[name] == pytest.approx(figure.paper, rel=figure.aim)


def test_it_warms_up_in_about_eight_minutes(medians):
    assert 6 < medians["cold_settling"] < 9


@pytest.mark.parametrize("case", calibrate.CASES, ids=str)
def test_every_case_of_the_paper_is_reachable(case):
    point = calibrate.operating_point(case, {})
    assert point["supply_temperature"] == pytest.approx(case.supply, abs=0.05)
    assert point["discharge_pressure"] == pytest.approx(8.8, abs=0.05)
    assert point["intermediate_pressure"] == pytest.approx(7.74, abs=0.05)
    assert point["discharge_temperature"] < 135


def test_the_steady_fit_gives_the_shipped_plant():
    arguments = calibrate.HEAVIEST, calibrate.HEAVIEST_POSITIONS
    fitted = calibrate.steady(*arguments, calibrate.fit_steady())
    assert fitted == pytest.approx(calibrate.steady(*arguments, {}), rel=0.005)
