"""What --vary says, and what it means for a scenario."""

from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from specimens import specimen

import cosim
from cosim.studies.ranges import Variation, read_ranges
from cosim.studies.space import read_space


@pytest.mark.parametrize(
    ("typed", "low", "high", "unit", "log"),
    [
        ("parameters.k=50..800", 50, 800, "", True),
        ("parameters.k=50..800 linear", 50, 800, "", False),
        ("parameters.k = 1 .. 2 log", 1, 2, "", True),
        ("parameters.k=-20..-5 °C", -20, -5, "°C", False),
        ("parameters.k=1..40 degC", 1, 40, "degC", False),
        ("parameters.k=500 W..2 kW", 500, 2000, "W", False),
        ("parameters.k=1e-6..0,5", 1e-6, 0.5, "", True),
        ("inputs.k=1..100", 1, 100, "", False),
        ({"parameters.k": ("5 cm3", 9)}, 5, 9, "cm3", False),
    ],
)
def test_a_range_as_people_type_it(typed, low, high, unit, log):
    (found,) = read_ranges(typed)
    assert (found.low, found.high, found.unit, found.log) == (low, high, unit, log)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("seed", "no range"), ("seed=5", "no range"), ("seed=1..", "no range"), ("seed=0...5", "no range"),
        ("seed=5..1", "lower end first"), ("seed=1..1", "empty"), ("seed=1..inf", "not a quantity"),
        ("seed=1 s..2 m", "--vary seed"), ("seed=0..9 log", "above 0"), ("seed=0.5..9 integer", "no integers"),
        (["seed=1..2", "seed=1..3"], "twice"), ("timeout=1..2", "changes nothing"),
    ],
)  # fmt: skip
def test_a_bad_range_is_refused(typed, cause):
    with pytest.raises(cosim.InputError, match=cause):
        read_ranges(typed)


@given(st.floats(1e-9, 1e6), st.floats(1.01, 1e6), st.booleans(), st.floats(0, 1))
def test_a_rounded_value_is_in_its_range_and_near_its_share(low, factor, log, share):
    variation = Variation("x", low, low * factor, "m", log)
    value = variation.rounded_at(share)
    assert variation.low <= value <= variation.high
    assert variation.share(value) == pytest.approx(share, abs=1e-4)
    assert float(variation.written(value).split()[0]) == value


class Counter(cosim.Controller):
    period, reads, writes = 1, {}, {"u": ""}

    def __init__(self, count: int = 3, level=2, wait: Annotated[float, "s"] = 90.0):
        self.value = count + level + wait

    def step(self, time):
        return (self.value,)


def test_each_path_finds_its_own_value_and_whether_it_takes_integers():
    scenario = {"plant": str(specimen("faulty")), "controllers": [Counter], "duration": 2}
    options = {"count": "1..5", "level": "1..5", "wait": "1..2 min"}
    vary = {f"controllers.Counter.options.{name}": span for name, span in options.items()}
    vary |= {"parameters.fault": "0..3", "parameters.fault_time": "1..9"}
    space = read_space(vary, [cosim.load(scenario, in_process=True)])
    assert [(x.present, x.integer) for x in space] == [
        (3, True),
        (2, False),
        (1.5, False),
        (0, True),
        (5, False),
    ]


def test_an_input_that_an_fmu_takes_as_an_integer_gets_integers():
    inputs = {"real_in": 1, "integer_in": {0: 1, 1: 2}, "boolean_in": 0, "flag_in": 0, "gear_in": 1}
    loaded = cosim.load(
        {"plant": str(specimen("types")), "duration": 3, "inputs": inputs}, in_process=True
    )
    vary = [
        "inputs.real_in=0..4",
        "inputs.integer_in.1=0..4",
        "inputs.integer_in.1.time=1..2",
        "inputs.flag_in=0..1",
    ]
    assert [one.integer for one in read_space(vary, [loaded])] == [False, True, False, True]


def test_the_time_and_the_size_of_a_step_vary_together_even_from_no_step():
    scenario = {
        "plant": str(specimen("gain")),
        "duration": "5 min",
        "inputs": {"u": {"0 s": 1, "2 min": 1}},
    }
    loaded = cosim.load(scenario, in_process=True)
    space = read_space(["inputs.u.2 min.time=10..200 s", "inputs.u.2 min=0..5"], [loaded])
    assert [one.present for one in space] == [120, 1]
    (event,) = space.bind(loaded, (33.5, 4.0)).jobs[0].events
    assert (event.time, event.value) == (33.5, 4)
    with pytest.raises(cosim.InputError, match=r"did you mean 'inputs\.u\.2 min\.time'"):
        read_space("inputs.u.3 min.time=10..200", [loaded])


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("controllers.mpc.period=5..20", "changes nothing"),
        ("controllers.pi.options.gian=50..800", "did you mean 'gain'"),
        ("controllers.pi.options.reset_time=0..20", "above 0 s"),
        ("inputs.ambient_temperature=-20..300", "not plausible"),
        ("inputs.airflow=1..2 kW", "--vary inputs.airflow"),
    ],
)
def test_what_a_scenario_cannot_take_is_refused(typed, cause):
    with pytest.raises(cosim.InputError, match=cause):
        read_space(typed, [cosim.load("cold_start_-20", controllers="pi", in_process=True)])
