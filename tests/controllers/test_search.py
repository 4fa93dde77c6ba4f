import numpy as np
import pytest
from cosim_controllers.search import Allowed, search
from hypothesis import given
from hypothesis import strategies as st

PREVIOUS = np.array([4000.0, 100.0, 80.0])
SPAN = np.array([5000.0, 60.0, 60.0])
FREE = Allowed(PREVIOUS, PREVIOUS - SPAN, PREVIOUS + SPAN, SPAN)


def recorded(error):
    def predict(candidates):
        predict.calls.append(candidates)
        return error(candidates)

    predict.calls = []
    return predict


def test_three_iterations_of_27_candidates_with_shrinking_offsets():
    predict = recorded(lambda commands: (commands[:, 0] - 6000) / 100)
    best, found = search(predict, PREVIOUS, FREE)
    assert not found
    assert best.tolist() == [4600, 100, 80]
    assert [len(np.unique(call, axis=0)) for call in predict.calls] == [27, 27, 27]
    widths = [np.ptp(call, axis=0).tolist() for call in predict.calls]
    assert widths == [[600, 12, 12], [400, 8, 8], [200, 4, 4]]


def test_it_stops_once_the_prediction_is_in_the_deadband():
    predict = recorded(lambda commands: (commands[:, 0] - 4520) / 100)
    best, found = search(predict, PREVIOUS, FREE)
    assert (best[0], found, len(predict.calls)) == (4500, True, 2)


@pytest.mark.parametrize(("gain", "opening"), [(0.0009, 100), (0.0011, 106)])
def test_a_move_must_gain_more_than_its_penalty(gain, opening):
    # Eq. 9 charges 0.1 K * (6 / 60)² = 0.001 K for six steps.
    best, _ = search(lambda commands: 0.2 - gain * (commands[:, 1] - 100) / 6, PREVIOUS, FREE)
    assert best.tolist() == [4000, opening, 80]


@given(st.tuples(*[st.floats(-1e4, 1e4)] * 3), st.tuples(*[st.floats(-1, 1)] * 3))
def test_every_candidate_is_projected_before_it_is_evaluated(centre, slopes):
    rate = np.array([300, 6, 6])
    predict = recorded(lambda commands: commands @ slopes)
    best, _ = search(
        predict, np.array(centre), Allowed(PREVIOUS, PREVIOUS - rate, PREVIOUS + rate, SPAN)
    )
    assert (abs(np.vstack([*predict.calls, best]) - PREVIOUS) <= rate).all()
