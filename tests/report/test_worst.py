"""What a report puts first and marks, when runs fail or miss."""

from dataclasses import replace

from made_results import made_result, made_run

from cosim.check import compare, findings
from cosim.execution.batch import Execution, _Batch
from cosim.execution.task import Finished
from cosim.plan import Expectation, Gate
from cosim.plan.requirement import Condition, Requirement
from cosim.report import listing, maps, moves, ranking
from cosim.report.messages import messages
from cosim.report.panels import time_charts
from cosim.report.sweep_charts import axes_of, sweep_charts
from cosim.trace import Assessment


def run(controller, margin, lag=30, **case):
    found = Assessment(margin > 0, margin, "K", violations=((1.0, 2.0),) * (margin < 0))
    return made_run(controller, lag, case, requirements={"hot": found})


def required(*runs, code="v0 > 44.5"):
    result, hot = made_result(*runs), Requirement("", "x:1", Condition(code, ("temperature",)))
    jobs = tuple(replace(job, requirements={"hot": hot}) for job in result.scenario.jobs)
    return replace(result, scenario=replace(result.scenario, jobs=jobs))


def test_a_margin_that_is_met_does_not_outrank_a_run_that_never_settles():
    runs = [run("a", 0.1, 50, k=1), run("a", 0.5, 20, k=2), run("b", -1, 50, k=1)]
    runs.append(run("b", -2, 20, k=2))
    runs[1].metrics["settling_time"] = None
    result = required(*runs)
    assert ranking.worst_cases(result) == [1, 3]
    marked = [
        [cell.text for cell in column if cell.worst]
        for column in zip(*listing.full_listing(result, range(4)).cells(), strict=True)
    ]
    assert marked[4:6] == [["-2 K missed"], ["not settled"]]


def test_digits_that_are_not_shown_do_not_choose_the_worst_case():
    runs = [made_run("a", case={"k": k}) for k in range(2)]
    runs[0].metrics["mean_cop"] -= 1e-7
    runs[1].metrics["energy"] += 0.1
    assert ranking.worst_cases(made_result(*runs)) == [1]


def test_the_largest_misses_come_first_whichever_way_is_better():
    runs = [made_run("a", lag, {"k": lag}) for lag in (20, 7, 14, 70)]
    result = made_result(*runs, expectations=(Expectation("x:1", "*", "energy", min=0.5),))
    assert [miss.run for miss in ranking.worst_misses(result)] == [1, 2, 0]
    assert ranking.worst_cases(result) == [1]
    assert "k = 7:" in messages(result, 1)["missed"][0]


def test_a_repeated_error_stands_once_and_leaves_room_for_a_rare_one():
    errors = [f"it failed at t = {n}.5 s" for n in range(60)] + ["it hung"]
    runs = [made_run("a", case={"k": n}, error=x, log="log") for n, x in enumerate(errors)]
    result = made_result(*runs)
    common, rare = messages(result, 6)["failed"]
    assert "59 more runs failed like this" in common and rare == "a (k = 60): it hung"
    for order in (1, -1):
        batch = _Batch(0, result.scenario, Execution(in_process=True))
        for task in batch.tasks[::order]:
            batch.add(task, Finished(runs[task.position]))
        assert {row for row, one in batch.runs.items() if one.log} == {*range(49), 60}


def test_maps_show_margins_and_mark_misses():
    def swept(count):
        cases = [{"d": f"{n / 3} W", "k": k} for n in range(count) for k in (1, 2)]
        return required(*(run("a", n - 0.5, **case) for n, case in enumerate(cases)))

    text = next(maps.tables(swept(2))).text
    assert "margin of hot [K] under a" in text and ">-0.500</td>" in text
    assert text.count('class="number bad"') == text.count("<table>") == 4
    assert axes_of(swept(2))[0].value(1 / 3) == "0.3333 W"
    for chart in sweep_charts(swept(17))[:4]:
        assert [line.rows for line in chart.lines if line.label == "missed"] == [[0]]


def test_a_requirement_draws_its_limits_and_names_who_missed():
    code = "1.0 if v0 > 44.5 or -30.0 > v0 or abs(v0) > 41.0 else 0.0"
    chart = time_charts(required(run("a", 1), run("b", -1), run("c", -1), code=code))[0]
    assert chart.limits == (44.5, -30)
    assert [one.label for one in chart.shadings] == ["hot missed (b)", "hot missed (c)"]
    assert len({one.color for one in chart.shadings}) == 2
    assert time_charts(required(run("a", 1), code=code))[0].limits == (44.5,)


def test_half_the_step_says_why_it_has_no_table_and_shows_no_rounding_noise():
    assert "the runs failed" in moves.caption(made_result(made_run("a", error="u is infinite")))
    one, other = (made_run("a", metrics={"energy": x}) for x in (0.3, 0.1 + 0.2))
    [row] = moves.moves(made_result(replace(one, half_step=other))).cells()
    assert [cell.text for cell in row[-2:]] == ["0", ""]


def test_a_check_says_once_what_is_so_of_every_run(tmp_path):
    def result(step):
        settling = {"settling_time": {0.0: 1.0, step: 2.0}}
        runs = (made_run("a", case={"k": k}, settling=settling) for k in range(9))
        return made_result(*runs, gate=Gate(ensemble=False))

    compare(result(150.0), tmp_path, accept=True)
    lost, lacking = findings.remarks(compare(result(160.0), tmp_path))
    assert lost.startswith("every run: the metric settling_time after 150 s is lost")
    assert lacking.startswith("every run: the baseline lacks settling_time after 160 s")
