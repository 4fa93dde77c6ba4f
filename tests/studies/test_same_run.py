"""What a study shows, and what it writes to best.yaml, is what it has run."""

import io
import sys

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from specimens import specimen

import cosim
from cosim.report.charts import color
from cosim.studies import showing

LAWS = """
import cosim

class Thermostat(cosim.Controller):
    period, reads, writes = 1, {"sp": "degC"}, {"u": ""}

    def __init__(self, gain: float = 1.0):
        self.gain = gain

    def step(self, time, sp):
        return (self.gain * sp,)

class Wild(Thermostat):
    def step(self, time, sp):
        return (500,)
"""
GAIN = "controllers.Thermostat.options.gain"
QUICK = {"runs": 8, "in_process": True}


@pytest.fixture(scope="module")
def laws(tmp_path_factory):
    (file := tmp_path_factory.mktemp("laws") / "laws.py").write_text(LAWS)
    return file


@pytest.fixture(scope="module")
def room(laws):
    """Its y is the setpoint in degC, times the gains."""
    return {
        "plant": {"room": {"use": str(specimen("gain"))}},
        "controllers": [f"{laws}:Thermostat"],
        "duration": 2,
        "inputs": {"sp": "77 degF"},
        "metrics": {"y": {"final": "y"}},
    }


def repeated(study, folder):
    """The result of its best.yaml."""
    assert not [note for note in study.all_notes if "best.yaml" in note]
    (folder / "best.yaml").write_text(study._best_yaml[0])
    return cosim.run(folder / "best.yaml", in_process=True)


def test_a_bare_range_is_in_the_unit_that_only_the_scenario_gives(room):
    scenario = room | {"requirements": {"warm": {"always": "y > 18", "from": 1}}}
    found = cosim.falsify(scenario, vary="inputs.sp=60..80", **QUICK)
    assert (found.status, found.values) == (1, {"inputs.sp": 60})
    assert "60..80 degF" in found.summary()
    assert found.trials.attrs["units"]["inputs.sp"] == "degF"


def test_the_value_before_is_converted_to_the_unit_of_the_range(room):
    found = cosim.tune(room, vary="inputs.sp=10..30 degC", minimise="y", **QUICK)
    assert found.space.variations[0].present == pytest.approx(25)
    assert found.objectives["y"] == pytest.approx(found.values["inputs.sp"])


def test_a_bare_range_that_may_mean_either_of_two_units_is_refused(room):
    plant = str(specimen("gain", units={"u": "W"}))
    scenario = room | {"plant": plant, "controllers": [], "inputs": {"u": "2 kW"}}
    with pytest.raises(cosim.InputError, match="is in W here, but this replaces 2 kW"):
        cosim.tune(scenario, vary="inputs.u=1..3", minimise="y", **QUICK)
    with pytest.raises(cosim.InputError, match=r"would be in W; .* as in 100\.\.300 kW"):
        cosim.tune(scenario, vary="inputs.u=100..300", minimise="y", **QUICK)


def test_a_schedule_is_not_replaced_by_one_number(room):
    scenario = room | {"inputs": {"sp": {"0 s": "77 degF", "1 s": "86 degF"}}}
    with pytest.raises(cosim.InputError, match=r"vary inputs\.sp\.0 s or inputs\.sp\.1 s"):
        cosim.tune(scenario, vary="inputs.sp=60..80", minimise="y", **QUICK)


def test_a_path_below_a_swept_one_names_the_sweep(room):
    scenario = room | {"sweep": {"inputs.sp": [{"0 s": 70}, {"0 s": 80}]}}
    with pytest.raises(cosim.InputError, match=r"--vary inputs\.sp\.0 s: the sweep of inputs\.sp"):
        cosim.tune(scenario, vary="inputs.sp.0 s=60..80", minimise="y", **QUICK)


@pytest.mark.parametrize("study", [cosim.tune, cosim.falsify])
@pytest.mark.parametrize("expect", [{}, {"Thermostat": {"y": {"no_worse_than": "Wild"}}}])
def test_best_yaml_passes_if_the_study_does(room, laws, tmp_path, study, expect):
    scenario = room | {
        "controllers": [f"{laws}:Thermostat", f"{laws}:Wild"],
        "metrics": {"y": {"final": "y", "better": "lower"}},
        "requirements": {"cool": {"never": "y > 100"}},
        "expect": expect,
    }
    found = study(scenario, vary={GAIN: "1..2"}, **QUICK)
    assert found.status == 0
    assert any("the runs of Wild are not judged" in note for note in found.notes)
    assert not repeated(found, tmp_path).misses


def test_a_note_says_which_runs_it_is_of(room):
    limits = {"a": 99, "b": 30}
    scenario = room | {
        "inputs": {"sp": "77 degF", "flag": 0},
        "metrics": {"y": {"final": "y"}, "flag": {"max": "flag"}},
        "triggers": [
            {"name": n, "when": f"y > {x}", "set": {"flag": 1}} for n, x in limits.items()
        ],
        "sweep": {"inputs.sp": [50, 95]},
    }
    found = cosim.falsify(scenario, vary={GAIN: "1..2"}, maximise="y", **QUICK | {"runs": 16})
    [always, some] = [note for note in found.notes if "never fired" in note]
    assert always == "in every run: the trigger 'a' never fired"
    assert "50" in some and some.endswith(": the trigger 'b' never fired")


def test_a_margin_is_labelled_as_a_difference(room):
    def margins(unit):
        scenario = room | {
            "plant": str(specimen("gain", units={"y": unit})),
            "requirements": {"low": {"never": f"y > 90 {unit}"}},
            "expect": {"*": {"y": {"max": 90}}},
        }
        found = cosim.falsify(scenario, vary={GAIN: "1..2"}, **QUICK)
        return [(x["margin"], x["unit"]) for x in found.facts()["constraints"].values()]

    assert margins("barg") == [(pytest.approx(40), "bar")] * 2
    assert margins("degC") == [(pytest.approx(40), "K")] * 2


GAINS = ["parameters.gain", "parameters.room.gain", "plant.room.parameters.gain"]
RANGES = [
    *(("inputs.sp", x) for x in ("200..280", "10..30 degC", "280..300 K")),
    *((path, "1..2") for path in (*GAINS, GAIN)),
]
SETTINGS = [
    *(("inputs.sp", x) for x in (270, "21 degC", "294 K")),
    *((path, 7 + number) for number, path in enumerate(GAINS)),
]


@settings(max_examples=25, phases=[Phase.generate])
@given(
    setpoint=st.sampled_from(["77 degF", "25 degC", "298.15 K", 25]),
    own=st.sampled_from([{}, {"gain": 3}]),
    shared=st.sampled_from([{}, {"gain": 5}, {"room.gain": 5}]),
    overrides=st.lists(st.sampled_from(SETTINGS), max_size=2).map(dict),
    vary=st.lists(st.sampled_from(RANGES), min_size=1, max_size=1).map(dict),
)
def test_best_yaml_and_the_shown_values_repeat_the_run(
    room, tmp_path_factory, setpoint, own, shared, overrides, vary
):
    plant = {"room": room["plant"]["room"] | {"parameters": own}}
    scenario = room | {"plant": plant, "inputs": {"sp": setpoint}, "parameters": shared}
    try:
        found = cosim.falsify(scenario, vary=vary, maximise="y", overrides=overrides, **QUICK)
    except cosim.InputError as error:  # another --set outranks the path, or its unit is in doubt
        assert "changes nothing" in str(error) or "give the range its unit" in str(error)
        return
    worst = found.facts()["objectives"]["y"]["worst"]
    assert repeated(found, tmp_path_factory.mktemp("best")).runs[0].metrics["y"] == worst

    def y_with(values):
        result = cosim.run(scenario, overrides=overrides | values, in_process=True)
        return result.runs[0].metrics["y"]

    def as_shown(value):
        return {varied.path: varied.shown(value) if varied.unit else value}

    [varied] = found.space
    assert y_with(as_shown(found.values[varied.path])) == pytest.approx(worst)
    assert y_with(as_shown(varied.present)) == pytest.approx(y_with({}), rel=1e-4)


def test_after_has_the_first_colour_as_on_the_page_of_a_calibration(room):
    found = cosim.tune(room, vary={GAIN: "0.5..2"}, minimise="y", **QUICK)
    lines = [line for chart in showing.curves(found.traced) for line in chart.lines]
    assert {(x.group, x.color) for x in lines if x.group} == {
        ("after", color(0)),
        ("before", color(1)),
    }


def test_its_tables_use_only_what_the_console_can_show(room, monkeypatch):
    found = cosim.tune(room, vary={GAIN: "0.5..2"}, minimise="y", **QUICK)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert b"-----" in found.summary().encode("cp1252")
