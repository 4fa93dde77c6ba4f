"""Requirements, from a scenario to the verdict."""

import json
import math

import pytest
from running import controller, refusal, run
from shell import cosim_here
from specimens import specimen

import cosim

PULSES = {0: 0, 10: 2, 13: 0, 40: 3, 48: 0}
MEASURES = {"p": "8 MPa + u * 0.5 MPa", "T": "20 degC + u * 10 K", "on": "u > 0"}


def scenario(keys, **more):
    base = {"plant": specimen("lag"), "duration": 100, "inputs": {"u": PULSES}, "signals": MEASURES}
    return base | {"requirements": {"it": keys}} | more


def assessed(keys, **more):
    return run(**scenario(keys, **more)).requirements["it"]


@pytest.mark.parametrize(
    ("keys", "met", "margin", "unit", "first"),
    [
        ({"never": "p > 92 bar"}, False, -0.3, "MPa", 40),
        ({"never": "92 bar < p"}, False, -0.3, "MPa", 40),
        ({"never": "p > 92 bar", "to": 30}, True, 0.2, "MPa", None),
        ({"never": "p > 92 bar", "to": 40}, True, 0.2, "MPa", None),
        ({"never": "p > 92 bar", "from": -30}, True, 1.2, "MPa", None),
        ({"never": "p > 8.5 MPa", "for": 3}, False, -1, "MPa", 43),
        ({"never": "p > 8.5 MPa", "for": 2.5}, False, -1, "MPa", 12.5),
        ({"never": "p > 8.5 MPa", "for": 8}, True, 0.5, "MPa", None),
        ({"always": "T < 300 K", "for": 8}, True, 6.85, "K", None),
        ({"never": "T - 50 degC > 0"}, True, 0, "K", None),
        ({"always": "T <= 50 degC"}, True, 0, "K", None),
        ({"always": "p < 10 MPa and T < 45 degC"}, False, -5, "K", 40),
        ({"always": "p < 9.4 MPa and T < 60 degC"}, False, -0.1, "MPa", 40),
        ({"always": "7 MPa < p and p * 1 < 94 bar"}, False, -0.1, "MPa", 40),
        ({"never": "u == 2 and T > 45 degC"}, True, 5, "K", None),
        ({"always": "T < 45 degC if time < 30 s else T < 52 degC"}, True, 2, "K", None),
        ({"never": "on", "for": 5}, False, -3, "s", 45),
        ({"always": "u != 3", "for": 10}, True, 2, "s", None),
        ({"when": "u == 3", "then": "y > 2.5", "within": 1, "to": 40}, False, 0.5 - 3 / math.e, "", 41),
        ({"when": "on", "then": "not on", "within": 8}, True, 0, "s", None),
        ({"when": "T > 30 degC", "then": "p < 8.2 MPa", "within": 7}, False, -1.3, "MPa", 47),
        ({"count": "on", "max": 1}, False, -1, "", 40),
        ({"count": "on", "max": 1, "per": 30}, True, 0, "", None),
        ({"count": "on", "max": 1, "per": 31}, False, -1, "", 40),
        ({"count": "on", "max": 3, "for": 5}, True, 2, "", None),
        ({"count": "p > 0 MPa", "max": 0}, False, -1, "", 0),
    ],
)  # fmt: skip
def test_verdict_margin_and_first_violation(keys, met, margin, unit, first):
    found = assessed(keys, sample_period=50)
    assert (found.met, found.unit, found.first_violation) == (met, unit, first)
    assert found.margin == pytest.approx(margin, abs=1e-9)


def test_a_window_of_time_between_two_instants_is_judged():
    found = assessed({"always": "u > 0 or time % 0.3 s < 0.29999 s"}, sample_period=50)
    assert (found.met, found.first_violation) == (False, 0.29999)


def test_a_remainder_is_0_where_its_period_is_whole():
    found = assessed({"always": "u > 0 or time % 0.3 s < 0.01 s", "from": 0.9, "to": 0.905})
    assert found.met


def test_a_miss_on_the_very_limit_has_a_negative_margin():
    found = assessed({"always": "T < 50 degC"})
    assert -1e-100 < found.margin < 0
    assert (str(found), found.violations) == ("missed by 0 K, first at 40 s", ((40, 48),))


STOP = {"triggers": [{"when": "time >= 20 s", "stop": True}]}


@pytest.mark.parametrize(
    ("keys", "more", "met", "remark"),
    [
        ({"when": "u > 5", "then": "u < 1", "within": 5}, {}, None, "never happened"),
        ({"when": "u > 2", "then": "u > 5", "within": 61}, {}, None, "at 40 s is past the end"),
        ({"when": "u > 2", "then": "u > 5", "within": 60}, {}, False, ""),
        ({"when": "u > 2", "then": "u < 1", "within": 100}, {}, True, ""),
        ({"when": "on", "then": "u < 1", "within": 9}, {"duration": 45}, True, "past the end"),
        ({"never": "on", "for": 9}, {"duration": 45}, True, "from 40 s was cut off"),
        ({"never": "u > 2", "from": 30}, STOP, None, "before its time"),
        ({"never": "u > 2", "from": 15.5, "to": -10}, STOP, None, "before its time"),
        ({"never": "u > 2", "to": 60}, STOP, None, "before its `to`"),
        ({"never": "u > 1", "to": 60}, STOP, False, ""),
        ({"never": "u > 1", "from": -5}, STOP, True, ""),
        ({"never": "u > -1", "for": 30}, STOP, None, "before its `for`"),
        ({"count": "on", "max": 6, "per": "1 h"}, {}, True, "counted over 100 s"),
        ({"always": "6 / u > 1"}, {}, None, "no value (NaN) at 0 s"),
        ({"never": "not 6 / u > 1"}, {}, None, "no value"),
        ({"always": "u == 0 or 6 / u > 1"}, {}, True, ""),
        ({"always": "6 / u > 2.5"}, {}, False, ""),
        ({"always": "6 / u > 1", "for": 60}, {}, True, ""),
        ({"when": "sqrt(u - 1) > 5", "then": "u > 9", "within": 1}, {}, None, "no value"),
    ],
)
def test_what_the_run_leaves_undecided(keys, more, met, remark):
    only = run(**scenario(keys, **more))
    found = only.requirements["it"]
    assert (found.met, found.margin is None) == (met, met is None)
    assert remark in found.remark
    assert bool(remark) == any(note.startswith("the requirement 'it'") for note in only.notes)


def test_a_failed_run_meets_nothing():
    failing = controller(lambda time: 1 / (5 - time))
    keys = scenario({"never": "u > 9"}, inputs={}, controllers=[failing])
    result = cosim.run(keys, in_process=True)
    assert result.failed
    assert result.runs[0].requirements["it"].met is None


@pytest.mark.parametrize(
    ("expected", "met", "misses"),
    [({}, None, 1), ({"top": {"max": 1e9}}, None, 2), ({"stop_time": {"min": 5}}, True, 0)],
)
def test_a_run_that_an_fmu_ends_passes_only_if_that_is_expected(expected, met, misses):
    stopping = {"plant": specimen("faulty"), "parameters": {"fault": 8}, "expect": {"*": expected}}
    keys = scenario({"never": "u > 9"}, metrics={"top": {"max": "u"}}, **stopping)
    result = cosim.run(keys, in_process=True)
    assert (result.runs[0].requirements["it"].met, len(result.misses)) == (met, misses)
    assert all("plant" in one.message and "s of 100 s" in one.message for one in result.misses)


def test_blocks_and_a_signal_that_is_derived_at_the_end(monkeypatch):
    monkeypatch.setattr("cosim.engine.instants.BLOCK_BYTES", 512)
    derived = {"late": {"use": lambda frame: 2 * frame.u, "needs": "u"}}
    required = {"it": {"never": "late > 5", "for": 7}, "early": {"never": "u > 2.5", "for": 7}}
    found = run(**scenario({}, derived=derived, sample_period=50, requirements=required))
    assert [(x.margin, x.first_violation) for x in found.requirements.values()] == [(-1, 47), (-0.5, 47)]  # fmt: skip


def test_a_simulation_is_judged_up_to_now_and_forgets_what_it_took_back():
    with cosim.Simulation(
        scenario({"never": "u > 4"}), writes=["u"], in_process=True
    ) as simulation:
        simulation.advance(5)
        mark = simulation.save()
        simulation["u"] = 9
        simulation.advance(5)
        simulation.restore(mark)
        simulation["u"] = 3.5
        simulation.advance(2)
        assert simulation.finish().requirements["it"].margin == 0.5


def test_bind_and_a_sweep_that_resumes(tmp_path):
    swept = scenario({"never": "u > 4"}, inputs={"u": 1}, sweep={"inputs.u": [1, 6]})
    loaded = cosim.load(swept, in_process=True)
    for _ in range(2):
        result = cosim.run(loaded, in_process=True, resume=tmp_path / "journal")
        assert [one.requirements["it"].margin for one in result.runs] == [3, -2]
    assert [(miss.run, miss.requirement) for miss in result.misses] == [(1, "it")]
    looser = loaded.bind({"requirements.it.never": "u > 7"})
    assert not cosim.run(looser, in_process=True, resume=tmp_path / "journal").misses


def test_the_command_on_a_scenario_that_extends_another(tmp_path, no_pictures):
    required = {"it": {"never": "u > 2"}, "other": {"never": "u > 1"}, "gone": {"never": "u > 0"}}
    base = scenario({}, plant=str(specimen("lag")), requirements=required)
    (tmp_path / "base.yaml").write_text(json.dumps(base))
    own = "extends: base.yaml\nrequirements:\n  other: {always: u < 4}\n  gone: null\n"
    (tmp_path / "own.yaml").write_text(own)
    done = cosim_here("run", "own.yaml", "--out", "out", cwd=tmp_path)
    assert done.returncode == 1
    assert "it is missed by 1, first at 40 s (never: u > 2)" in done.stderr
    (only,) = json.loads((tmp_path / "out/metrics.json").read_text())["runs"]
    found = {
        k: (x["met"], x["margin"], x["first_violation"]) for k, x in only["requirements"].items()
    }
    assert found == {"it": (False, -1, 40), "other": (True, 1, None)}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"never": "pp > 1"}, "no signal 'pp'; did you mean 'p'"),
        ({"never": "p > 1 K"}, "another dimension"),
        ({"never": "p"}, "is not a condition"),
        ({"never": "1 > 2"}, "reads no signal"),
        ({"never": "u >"}, "is not a formula"),
        ({"never": "max(u", "y) > 1": None}, "put it in quotes"),
        ({"never": "on", "always": "on"}, "has never and always"),
        ({"for": 3}, "has no kind"),
        ({"when": "on", "then": "on"}, "needs `within`"),
        ({"when": "on", "then": "on", "within": -1}, "0 s or more"),
        ({"when": "on", "then": "on", "within": 1, "for": 2}, "takes no `for`"),
        ({"count": "on"}, "needs `max`"),
        ({"count": "on", "max": 1, "per": 0}, "`per` cannot be 0"),
        ({"never": "on", "for": 30, "from": 80}, "in the 20 s that are judged"),
        ({"never": "on", "for": 100}, "in the 100 s that are judged"),
        ({"when": "on", "then": "on", "within": 101}, "`within: 101` cannot run out"),
        ({"always": "T > 25"}, "'25' has no unit"),
        ({"always": "T > 0"}, "'0' has no unit"),
        ({"never": "p - 1 bar > 7 or T > 300 K"}, "'7' has no unit"),
        ({"never": "p > (9 if on else 8)"}, "has no unit"),
        ({"never": ["on", "u > 1"]}, "join them with `or`"),
        ({"never": "on", "from": 200}, "no part of the run"),
    ],
)
def test_mistakes(keys, message):
    assert message in refusal(scenario(keys))


@pytest.mark.parametrize("keys", [{"never": "on"}, {"count": "on", "max": 0}])
@pytest.mark.parametrize("more", [{"duration": 48}, {"inputs": {"u": {0: 0, 92: 1}}}, {}])
def test_a_stretch_of_exactly_its_for_is_met_wherever_it_lies(keys, more):
    assert assessed(keys | {"for": 8}, **more).met
    assert assessed(keys | {"for": 7.5}, **more).met is False


@pytest.mark.parametrize("between", ["linear", "hold"])
def test_a_spike_between_two_instants(between, tmp_path):
    rows = "".join(f"{n / 10},{3 if n == 105 else 0}\n" for n in range(1001))
    (tmp_path / "a.csv").write_text("time,u\n" + rows)
    table = {"csv": str(tmp_path / "a.csv"), "between": between, "missing_value": "none"}
    for condition, margin in ("u > 2", -1), ("p > 9 MPa and y < 5", -0.5):
        found = assessed({"never": condition}, inputs={"u": table})
        assert found.margin == pytest.approx(margin)
        assert (10.4 + 0.2 / 3 if between == "linear" else 10.5) <= found.first_violation <= 10.5
    assert assessed({"never": "u > 2", "for": 0.1}, inputs={"u": table}).met


def test_a_check_fails_if_what_was_met_is_no_longer_tested(tmp_path, no_pictures):
    def checked(required, *options):
        keys = {"plant": str(specimen("lag")), "check": {"ensemble": False}}
        (tmp_path / "a.yaml").write_text(json.dumps(scenario({}, requirements=required, **keys)))
        done = cosim_here("check", "a.yaml", *options, cwd=tmp_path)
        return done.returncode, done.stdout

    met, idle = ({"when": f"u > {limit}", "then": "u < 1", "within": 9} for limit in (1, 5))
    checked({"it": met, "idle": idle}, "--accept")
    status, said = checked({"it": met, "idle": idle})
    assert status == 0
    assert any("idle" in line and "untested" in line for line in said.splitlines())
    for required, why in ({"it": idle}, "was met, and is now untested"), ({}, "it is lost"):
        status, said = checked(required)
        assert (status, why in said) == (1, True)
