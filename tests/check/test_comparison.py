import json
import xml.etree.ElementTree as ET
from dataclasses import replace

import made_results
import numpy as np
import pytest
from made_results import METRICS, made_run, made_trace

from cosim import InputError
from cosim.check import compare, outputs, terminal
from cosim.check.summaries import Summaries
from cosim.plan import Expectation, Gate

METRICS_ONLY = Gate(metrics_only=True)


def made_result(*runs, gate=Gate(), **changes):  # noqa: B008
    """These results were not simulated, so they have no nudged runs."""
    return made_results.made_result(*runs, gate=replace(gate, ensemble=False), **changes)


@pytest.fixture
def folder(tmp_path):
    assert compare(one(), tmp_path, accept=True).accepted
    return tmp_path


def one(run=None, **changes):
    return made_result(run or made_run("a"), **changes)


def with_metrics(**values):
    run = made_run("a")
    return replace(run, metrics={k: v for k, v in (run.metrics | values).items() if v != "lost"})


def with_columns(**columns):
    trace = made_trace()
    kept = {
        name: values for name, values in (trace.columns | columns).items() if values is not None
    }
    units = dict.fromkeys(kept, "") | trace.units
    return made_run("a", trace=replace(trace, columns=kept, units=units))


def test_the_same_result_passes_and_everything_is_compared(folder):
    verdict = compare(one(), folder)
    assert verdict
    assert (len(verdict.runs[0].metrics), len(verdict.runs[0].curves)) == (5, 5)
    assert verdict.changes == verdict.notes == ()


def test_a_missing_baseline_fails_and_is_not_written(tmp_path):
    assert "there is no baseline" in compare(one(), tmp_path).failures[0]
    assert not list(tmp_path.iterdir())


def test_a_baseline_is_small_stable_and_has_a_line_for_each_metric(folder):
    text = (folder / "steps.json").read_text()
    assert len(text) < 7000
    assert max(map(len, text.splitlines())) <= 100
    assert '"energy": [0.4285714, "kWh"]' in [line.strip() for line in text.splitlines()]
    compare(one(), folder, accept=True)
    assert (folder / "steps.json").read_text() == text


def test_a_failed_run_is_never_accepted(folder):
    before = (folder / "steps.json").read_bytes()
    result = made_result(made_run("a", 50), made_run("b", error="crash", metrics={}))
    verdict = compare(result, folder, accept=True)
    assert (verdict.passed, verdict.accepted) == (False, False)
    assert (folder / "steps.json").read_bytes() == before


def test_accepting_does_not_excuse_a_missed_expectation(folder):
    result = one(expectations=(Expectation("s.yaml:3", "*", "energy", max=0.1),))
    for accept in (False, True):
        (failure,) = compare(result, folder, accept=accept).failures
        assert "above the maximum" in failure


@pytest.mark.parametrize(
    ("values", "passes", "passes_on_metrics_alone"),
    [
        ({"mean_cop": 3.3 * 1.0009}, True, True),
        ({"mean_cop": 3.3 * 0.9991}, True, True),
        ({"mean_cop": 3.4}, False, True),
        ({"mean_cop": 3.2}, False, False),
        ({"energy": 0.3}, False, True),
        ({"energy": 0.5}, False, False),
        ({"settling_time": 69.06}, True, True),
        ({"settling_time": 70.0}, False, False),
        ({"settling_time": None}, False, False),
        ({"energy": "lost"}, False, False),
    ],
)
def test_metrics(folder, values, passes, passes_on_metrics_alone):
    run = with_metrics(**values)
    assert compare(one(run), folder).passed == passes
    assert compare(one(run, gate=METRICS_ONLY), folder).passed == passes_on_metrics_alone


def test_an_earlier_event_that_no_longer_settles_fails(folder):
    run = made_run("a", settling={"settling_time": {0.0: None, 300.0: 69.0}})
    (failure,) = compare(one(run), folder).failures
    assert "settling_time after 0 s went from 111 s to not settled" in failure


def test_a_run_that_now_settles_is_better(tmp_path):
    unsettled = one(with_metrics(settling_time=None), gate=METRICS_ONLY)
    compare(unsettled, tmp_path, accept=True)
    assert compare(unsettled, tmp_path)
    assert compare(one(gate=METRICS_ONLY), tmp_path).runs[0].metrics[0].outcome == "better"
    assert "the baseline has none" in compare(one(), tmp_path).failures[0]


@pytest.mark.parametrize(("share", "passes"), [(0.0007, True), (0.0013, False), (-0.0013, False)])
def test_the_default_tube_is_a_thousandth_of_the_range(folder, share, passes):
    values = made_trace()["temperature"]
    run = with_columns(temperature=values + share * np.ptp(values))
    assert compare(one(run), folder).passed == passes
    assert compare(one(run, gate=METRICS_ONLY), folder)
    assert compare(one(run, gate=Gate(tolerances={"temperature": 0.4})), folder)
    assert compare(one(run, gate=Gate(ignored=frozenset({"temperature"}))), folder)


def test_an_excursion_says_when_and_how_far(folder):
    speed = made_trace()["speed"].copy()
    speed[[400, 450]] += 200, -500
    verdict = compare(one(with_columns(speed=speed)), folder)
    assert verdict.failures == [
        "a: speed leaves its tube at 400 s, and is 497 rpm below it at 450 s"
    ]


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (one(with_columns(speed=None)), "the signal speed is lost"),
        (one(with_columns(speed=np.full(601, np.nan))), "has no value"),
        (one(made_run("a", trace=made_trace(rows=591, duration=590))), "it lasts 590 s"),
        (one(made_run("a", trace=None)), "trace was not kept"),
        (one(gate=Gate(tolerances={"speed": 0.1})), "finer than its baseline"),
        (one(metrics=METRICS | {"energy": replace(METRICS["energy"], unit="MJ")}), "was in kWh"),
        (made_result(made_run("a"), made_run("b")), "b: has no baseline"),
        (one(with_columns(extra=np.zeros(601))), "the baseline lacks extra"),
        (one(with_metrics(comfort=50.0)), "the baseline lacks comfort"),
        (one(made_run("b")), "a: is in the baseline, but was not run"),
    ],
)
def test_what_cannot_be_compared_fails(folder, result, cause):
    assert cause in compare(result, folder).failures[0]


def test_it_says_what_changed(folder):
    provenance = {"seed": 2, "scenario": "a2", "fmus": {"rig": "b3"}, "weights": {"a": "c"}}
    assert compare(one(provenance=provenance), folder).changes == (
        "seed (1 -> 2)",
        "the scenario",
        "the FMU rig",
        "the weights of a (new)",
    )


def test_accepting_one_controller_keeps_the_others_and_where_they_came_from(tmp_path):
    compare(made_result(made_run("a"), made_run("b")), tmp_path, accept=True)
    new = {"seed": 1, "scenario": "a1", "fmus": {"rig": "new"}}
    only_b = one(made_run("b", 50), provenance=new)
    compare(only_b, tmp_path, accept=True, some_controllers=True)
    assert compare(only_b, tmp_path, some_controllers=True).changes == ()
    verdict = compare(made_result(made_run("a"), made_run("b", 50), provenance=new), tmp_path)
    assert verdict.passed
    assert verdict.changes == ("the FMU rig",)


def test_the_cases_of_a_sweep_are_matched_by_their_values(tmp_path):
    def sweep(*pairs):
        return made_result(*(made_run("a", lag, {"seed": seed}) for seed, lag in pairs))

    compare(sweep((1, 20), (2, 30)), tmp_path, accept=True)
    assert compare(sweep((2, 30), (1, 20)), tmp_path)
    assert [run.passed for run in compare(sweep((1, 20), (2, 40)), tmp_path).runs] == [True, False]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "<<<<<<< HEAD\n" + text, r"steps.json:1: this baseline is not JSON"),
        (lambda text: "[]", "restore the file"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "upgrade cosim"),
        (lambda text: text.replace("0.4285714", "NaN"), "runs.0.metrics.energy"),
        (lambda text: text.replace("[300,45]", "[900,45]"), "the times must rise"),
    ],
)
def test_a_damaged_baseline_is_refused_and_left_as_it_is(folder, edit, message):
    path = folder / "steps.json"
    path.write_text(text := edit(path.read_text()))
    with pytest.raises(InputError, match=message):
        compare(one(), folder, accept=True)
    assert path.read_text() == text


def test_an_edited_baseline_counts_but_is_not_replaced(folder):
    path = folder / "steps.json"
    path.write_text(text := path.read_text().replace("0.4285714", "0.5"))
    assert "energy went from 0.5 kWh" in compare(one(), folder).failures[0]
    with pytest.raises(InputError, match="edited after cosim wrote it"):
        compare(one(), folder, accept=True)
    assert path.read_text() == text


def test_a_baseline_that_windows_saved_again_is_the_same(folder):
    path = folder / "steps.json"
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert compare(one(), folder)
    assert compare(one(), folder, accept=True).accepted


def test_every_output_tells_what_moved_and_keeps_names_as_text(tmp_path, capsys):
    odd = "<a|*b*&\x01>"
    compare(made_result(made_run(odd), made_run("same"), made_run("c")), tmp_path, accept=True)
    runs = made_run(odd, 50), made_run("same"), made_run("c", error="crash", metrics={})
    provenance = {"seed": 1, "scenario": "a1", "fmus": {"rig": "new"}}
    verdict = compare(made_result(*runs, provenance=provenance), tmp_path)
    (picture,) = outputs.write(verdict, tmp_path / "out")
    assert picture.read_bytes().startswith(b"\x89PNG")
    summary = Summaries()
    summary.add(verdict, [picture])

    suites = ET.fromstring(summary.as_junit())
    assert [suites.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    case = suites.find("testsuite/testcase")
    assert case.get("name") == "<a|*b*&\ufffd>"
    assert "settling_time went from 69 s to 115 s (worse" in case.find("failure").text
    row = r"| &lt;a\|\*b\*&amp;�> | settling_time \[s\] | 69 | 115 | +46 | 0.069 | **worse** |"
    assert row in summary.as_markdown().splitlines()

    terminal.show(verdict)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    for text in (capsys.readouterr().out, summary.as_markdown(), page):
        assert "Changed since the baseline: the FMU rig." in text
        assert "c: crash" in text
        assert "outside by" in text

    assert outputs.write(compare(one(made_run("same")), tmp_path), tmp_path / "out") == []
    assert not picture.parent.exists()
