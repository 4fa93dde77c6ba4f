import pytest

from scripts.check_tolerances import AMBIENT, CONTROLLERS, verdicts


@pytest.mark.parametrize("scenario", AMBIENT)
def test_a_thousandth_of_a_kelvin_passes_and_two_per_cent_of_displacement_fail(scenario):
    nudged, larger = verdicts(scenario, AMBIENT[scenario], [0.001])
    assert nudged.failures == []
    assert "interventions" not in {curve.signal for curve in nudged.runs[0].curves}
    assert {run.label for run in larger.runs if run.differences} == set(CONTROLLERS)
