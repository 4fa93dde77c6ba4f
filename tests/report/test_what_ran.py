"""What a result says of its own settings, and of the runs of its sweep."""

import shlex
import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_results import made_result, made_run
from shell import cosim_here

import cosim
from cosim.check import charts, compare
from cosim.check.summaries import Summaries
from cosim.plan import Expectation, Gate, Setting
from cosim.plan.requirement import Condition, Requirement
from cosim.report import overview, ranking, summary, sweep_page, verdict
from cosim.report.charts import color
from cosim.report.panels import time_charts
from cosim.scenario.reading.yaml import value_of
from cosim.text import spelt
from cosim.trace import Assessment

SWEEP = """
description: At -20 °C
extends: cold_start_-20
controllers: [rule, pi]
duration: 3 s
metrics: {mine: {final: heating_capacity, better: higher}}
sweep:
  cases:
    - {name: it's <cold>, inputs.airflow: {0 s: 300, 1 s: 400}}
    - {name: mild, inputs.ambient_temperature: 0 degC}
  parameters.displacement: {min: 5 cm3, max: 8 cm3, count: 13}
"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    file = tmp_path_factory.mktemp("sweep") / "my sweep.yaml"
    file.write_text(SWEEP, "utf-8")
    overrides = {"inputs.supply_setpoint": {"0 s": "35 degC", "2 s": "36 degC"}}
    return cosim.run(file, overrides=overrides, in_process=True)


def test_a_large_sweep_keeps_the_curves_of_its_worst_runs_and_a_check_ignores_them(large, tmp_path):
    table = large.table
    worst = table.groupby("controller", sort=False)["mine"].idxmin().tolist()
    kept = [row for row, run in enumerate(large.runs) if run.trace is not None]
    assert ranking.worst_cases(large) == worst
    assert set(worst) <= set(kept) and len(kept) < 8
    assert large.runs[worst[0]].trace["heating_capacity"][-1] == table["mine"][worst[0]]
    quick = replace(
        large, scenario=replace(large.scenario, gate=replace(large.scenario.gate, ensemble=False))
    )
    compare(quick, tmp_path, accept=True)
    assert compare(replace(quick, runs=tuple(replace(x, trace=None) for x in large.runs)), tmp_path)


def test_the_command_on_the_page_runs_that_row_again(large, tmp_path):
    program, *words = shlex.split(sweep_page.rerun(large.scenario, "9"))
    done = cosim_here(*words, "--in-process", "--json", "--no-traces", cwd=tmp_path)
    [run] = value_of(done.stdout, "stdout")["runs"]
    assert (program, run["controller"], run["metrics"]) == ("cosim", "pi", large.runs[9].metrics)


def test_a_page_has_named_cases_its_overrides_and_its_own_metric_first(large):
    text = overview.as_html(
        replace(large, runs=tuple(replace(x, trace=None) for x in large.runs)), []
    )
    assert "At -20 °C, but with inputs.supply_setpoint = {0 s: 35 degC, 2 s: 36 degC}" in text
    assert '<td class="label">it&#x27;s &lt;cold&gt;</td>' in text
    assert "{&#x27;" not in text
    assert [*ranking.measured(large)][:4] == ["mine", "settling_time", "mean_cop", "energy"]
    assert large.scenario.panels[0].signals == ("heating_capacity",)
    assert large.table["name"][51] == "mild"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.recursive(
    st.sampled_from(["no", "null", "1e3", "5 degC", "a: b", "#", "True"]) | st.text(st.characters(categories=["L", "N", "P", "Zs"]), max_size=6) | st.integers(-9, 9) | st.floats(-1e20, 1e20) | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["0 s", "a,b"]), inner, max_size=2), max_leaves=3,
))  # fmt: skip
def test_a_value_in_a_command_reads_back_the_same(value):
    assert value_of(spelt(value, quoted=True), "--set") == value


def test_the_worst_case_has_the_most_misses_and_not_settled_ranks_last():
    runs = [made_run("a", lag, {"seed": n}) for n, lag in enumerate([30, 60, 10, 20])]
    assert ranking.worst_cases(made_result(*runs)) == [1]
    too_low = Expectation("x:1", "*", "energy", min=0.2)
    assert ranking.worst_cases(made_result(*runs, expectations=(too_low,))) == [2]
    runs[3].metrics["settling_time"] = None
    assert ranking.worst_cases(made_result(*runs)) == [3]


def test_a_check_names_each_changed_key_and_says_if_the_baseline_has_none(tmp_path):
    def result(digest, *keys):
        return made_result(
            made_run("a"), provenance={"scenario": digest}, settings=keys, gate=Gate(ensemble=False)
        )

    same, air = Setting("duration", "10 min", "x:1"), Setting("inputs.air", "3 m/s")
    compare(result("1"), tmp_path, accept=True)
    assert "before cosim stored keys" in compare(result("2", same), tmp_path).changes[0]
    compare(result("1", same, air, Setting("parameters.k", "2", "x:2", "1")), tmp_path, accept=True)
    now = result("2", same._replace(value="600 s"), air._replace(value="4 m/s", source="--set"))
    assert compare(now, tmp_path).changes == (
        "parameters.k (2 -> 1 by default)",
        "inputs.air (3 m/s by default -> 4 m/s)",
    )


def test_a_checked_sweep_draws_every_failing_run_or_says_how_many_not(tmp_path):
    def result(lag):
        return made_result(
            *(made_run("a", case={"seed": n}, trace=made_run("a", lag).trace) for n in range(26)),
            gate=Gate(ensemble=False),
        )

    compare(result(30), tmp_path, accept=True)
    runs = compare(result(31), tmp_path).runs
    drawn, _ = charts.page_charts(runs[:12], (), {})
    assert len({line.group for line in drawn[0].lines}) == 12
    assert "24 of 26 runs. Of the others, 2 also left" in charts.page_charts(runs, (), {})[1]
    assert len({color(n) for n in range(60)}) == 60


def test_requirements_are_met_missed_or_untested_in_every_output(tmp_path):
    found = {
        "a": Assessment(True, 2.0, "K"),
        "b": Assessment(False, -0.5, "MPa", 100.0, ((100.0, 120.0),)),
        "c": Assessment(None, remark="it never happened"),
    }
    result = made_result(made_run("x", requirements=found))
    required = dict.fromkeys(
        found, Requirement("never: p", "x:1", Condition("", ("high_pressure",)))
    )
    jobs = (replace(result.scenario.jobs[0], requirements=required),)
    result = replace(result, scenario=replace(result.scenario, jobs=jobs))
    assert summary.as_data(result)["runs"][0]["requirements"]["b"] == {
        "met": False, "margin": -0.5, "unit": "MPa", "first_violation": 100.0,
    }  # fmt: skip
    assert result.table[["c", "b_margin"]].iloc[0].tolist() == ["untested", -0.5]
    [shading] = [one for chart in time_charts(result) for one in chart.shadings]
    assert (shading.label, np.ravel(shading.stretches).tolist()) == ("b missed", [100, 120])
    untested = replace(result, runs=(made_run("x", requirements={"c": found["c"]}),))
    assert [verdict.headline(one)[1] for one in (result, untested)] == ["bad", "doubt"]

    summaries = Summaries()
    summaries.add(compare(result, tmp_path, accept=True))
    cases = ET.fromstring(summaries.as_junit()).iter("testcase")
    assert {case.get("name"): [one.tag for one in case] for case in cases} == {
        "x": [], "x: a": [], "x: b": ["failure"], "x: c": ["skipped"],
    }  # fmt: skip
    assert "| b | x | **missed** | -0.5 MPa | 100 s |" in summaries.as_markdown()
