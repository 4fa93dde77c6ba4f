"""Cases that are copied from another are just what resolving each of them gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cosim
from cosim.scenario import variation


class Law(cosim.Controller):
    reads = {"supply_temperature": "K"}
    writes = {"compressor_speed": "rpm"}

    def __init__(self, gain: float = 1, period: float = 10):
        if gain < 0:
            raise ValueError(f"a gain of {gain} is unstable")
        self.period = period

    def step(self, time, supply_temperature):
        return (3000,)


SCENARIO = {
    "plant": "co2_heat_pump",
    "controllers": [Law, "rule"],
    "duration": 60,
    "inputs": {"ambient_temperature": -10, "supply_setpoint": 40, "airflow": {0: 300, 30: 400}},
}
AXES = {
    "seed": [0, 1, 7],
    "inputs.ambient_temperature": [-5, 0.5, "260 K", "270 K", "-3 degC"],  # also the inlet's
    "inputs.inlet_temperature": [1, 2],
    "inputs.airflow": [310, 320, {0: 300, 10: 500}],
    "inputs.airflow.30": [410, 420],
    "parameters.displacement": ["7 cm3", "8 cm3", 6e-6],
    "parameters.start_temperature": ["0 degC", "5 degC"],  # otherwise a signal's first value
    "controllers.Law.options.gain": [1, 2.5],
    "controllers.Law.options.period": [5, 10],
    "controllers.0.options": [{"gain": 3}],
    "duration": [60, 90],
}
AXES_DRAWN = st.lists(st.sampled_from(sorted(AXES)), min_size=1, max_size=3, unique=True)


def jobs(sweep):
    scenario = SCENARIO | {"sweep": sweep}
    try:
        return cosim.load(scenario, in_process=True).jobs
    except cosim.InputError as error:
        return set(error.args)


@given(AXES_DRAWN)
@settings(max_examples=30)
def test_copies_equal_cases_resolved_in_full(paths):
    sweep = {path: AXES[path] for path in paths}
    copied = jobs(sweep)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variation, "_kind", lambda path, value: None)
        assert copied == jobs(sweep)


def test_cases_share_what_they_do_not_sweep():
    first, *_, last = jobs({path: AXES[path] for path in ("seed", "controllers.Law.options.gain")})[
        ::2
    ]
    assert first.plants is last.plants
    assert (last.seed, last.controls[0].law.options) == (7, {"gain": 2.5})


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"controllers.Law.options.gain": [*range(150), -1]}, "a gain of -1 is unstable"),
        ({"inputs.ambient_temperature": [0, 1, 500]}, "500 degC is not plausible"),
        ({"seed": [1, 2, -3]}, "seed cannot be -3"),
        ({"seed": [1, 2, 2.5]}, "seed cannot be 2.5"),
    ],
)
def test_a_bad_value_late_in_a_sweep_is_found_before_anything_runs(sweep, message):
    assert message in "".join(jobs(sweep))
