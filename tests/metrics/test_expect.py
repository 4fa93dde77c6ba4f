"""An entry of `expect` passes only what it has judged."""

import pytest
from running import controller, refusal
from specimens import specimen

import cosim


def follower(name, first=0, second=0, **more):
    """Gives the plant its setpoint, which steps at 50 s, after a delay each time."""

    def step(time, wanted):
        return (0 if time < first else 1 if time < 50 + second else wanted,)

    return controller(step, reads={"wanted": "1"}, name=name, **more)


def scenario(expect, *laws, **more):
    return {
        "plant": specimen("lag"),
        "duration": 100,
        "inputs": {"wanted": {0: 1, 50: 2}},
        "controllers": list(laws) or [follower("mine", 20, 5)],
        "metrics": {"y": {"track": "y", "setpoint": "wanted", "band": 0.05}},
        "expect": expect,
    } | more


def misses(*arguments, **more):
    result = cosim.run(scenario(*arguments, **more), in_process=True)
    return [miss.message.partition(": mine")[2] for miss in result.misses]


def test_an_entry_on_an_interfaces_metric_judges_each_plant_that_has_none_of_its_own(tmp_path):
    (tmp_path / "tank.yaml").write_text(
        "inputs: {u: {unit: '1'}}\noutputs: {y: {unit: '1'}}\nmetrics: {peak: {max: y}}"
    )
    plant = {"fmu": specimen("gain"), "interface": str(tmp_path / "tank.yaml")}
    plant |= {
        "inputs": {"u": {"variable": "u", "unit": "1"}},
        "outputs": {"y": {"variable": "y", "unit": "1"}},
    }
    plants = {"front": plant, "rear": plant | {"rename": {"u": "u2", "y": "y2"}}}

    def missed(**entries):
        scenario = {"plant": plants, "duration": 2, "inputs": {"u": 1, "u2": 5}}
        result = cosim.run(scenario | {"expect": {"*": entries}}, in_process=True)
        return [miss.metric for miss in result.misses]

    assert missed(peak={"max": 2}) == ["rear_peak"]
    assert missed(peak={"max": 2, "from": 1}) == ["rear_peak from 1 s"]
    assert missed(peak={"max": 2}, rear_peak={"max": 6}) == []


def test_the_event_that_missed_is_named():
    expect = {"*": {"y_settling_time": {"max": 10}}}
    assert misses(expect) == [
        ": y_settling_time is 23 s after the start, above the maximum of 10 s"
    ]
    (late,) = misses(expect, follower("mine", 0, 20))
    assert "is 23 s after the step in wanted at 50 s" in late


def test_from_and_to_narrow_an_entry():
    assert misses({"*": {"y_settling_time": {"max": 10, "from": 50}}}) == []
    (found,) = misses({"*": {"y_settling_time": {"max": 7, "from": "-50 s"}}})
    assert "y_settling_time from -50 s is 8 s after the step" in found
    assert len(misses({"*": {"y_settling_time": {"max": 10, "to": 50}}})) == 1


def test_no_worse_than_holds_for_each_event():
    expect = {"mine": {"y_settling_time": {"no_worse_than": "rival"}}}
    (found,) = misses(expect, follower("mine", 0, 5), follower("rival", 20, 0))
    assert "is 8 s after the step in wanted at 50 s, worse than rival's 3 s" in found
    assert misses(expect, follower("mine", 0, 5), follower("rival", 20, 5)) == []


def test_a_rival_that_failed_or_lacks_the_metric_is_a_miss():
    expect = {"mine": {"y_overshoot": {"no_worse_than": "rival"}}}
    (found,) = misses(expect, follower("mine"), controller(lambda _: 1 / 0, name="rival"))
    assert "cannot be compared with rival's, whose run failed" in found
    mine = follower("mine", records={"period": "s"})
    metrics = {"own": {"max": "period", "better": "lower"}}
    expect = {"mine": {"own": {"no_worse_than": "rival"}}}
    assert "which is n/a" in misses(expect, mine, follower("rival"), metrics=metrics)[0]


def test_a_rival_is_found_where_the_controllers_are_swept():
    expect = {"mine": {"y_settling_time": {"no_worse_than": "rival"}}}
    sweep = {"controllers": [[follower("mine", 9)], [follower("rival")]]}
    assert "worse than rival's 3 s" in misses(expect, sweep=sweep)[0]


def test_a_span_that_outlasts_the_run_is_a_miss():
    metrics = {"total": {"integral": "wanted", "to": 200}}
    (found,) = misses({"*": {"total": {"max": 200}}}, metrics=metrics)
    assert "up to 200 s, but the run ends at 100 s" in found


@pytest.mark.parametrize("kind", ["travel", "integral", "time_beyond", "overshoot"])
def test_a_signal_that_is_all_gaps_passes_nothing(kind):
    entry = {kind: {"empty": {"max": 1}} if kind == "time_beyond" else "empty"}
    metrics = {"m": entry | ({"setpoint": 0} if kind == "overshoot" else {})}
    derived = {"empty": {"use": lambda _: float("nan")}}
    assert len(misses({"*": {"m": {"max": 1}}}, metrics=metrics, derived=derived)) == 1


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"max": None}, "nothing is expected"),
        ({"from": 5}, "nothing is expected"),
        ({"no_worse_than": "mine"}, "compared with itself"),
        ({"max": 1, "from": 100}, "needs a stretch of time"),
        ({"max": 1, "from": 101}, "no part of the run"),
    ],
)
def test_an_entry_that_cannot_miss_is_refused(entry, cause):
    assert cause in refusal(scenario({"mine": {"y_overshoot": entry}}))


def test_an_entry_on_a_controller_that_its_own_file_leaves_out_is_refused():
    expect = {"pi": {"energy": {"max": 1}}}
    assert "no controller 'pi'" in refusal(
        extends="cold_start_-20", controllers=["rule"], expect=expect
    )


def test_time_beyond_counts_the_limits_that_it_can_see():
    limits = {"time_beyond": {"wanted": {"max": 1.5}, "period": {"max": 9}}}
    laws = follower("mine"), follower("other", records={"period": "s"})
    result = cosim.run(scenario({}, *laws, metrics={"m": limits}), in_process=True)
    assert result["mine"].metrics == result["other"].metrics == {"m": 50}
    assert result["mine"].notes == ("m: it counts wanted only, since this run lacks period",)
    assert "no signal 'period'" in refusal(scenario({}, metrics={"m": limits}))
