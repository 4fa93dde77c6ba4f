import subprocess
import sys
from pathlib import Path

import pytest
from made_results import METRICS, made_result, made_run

from cosim.plan import Expectation, Metric
from cosim.report import terminal
from cosim.report.text import number_format


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def show(result):
        terminal.show(result)
        return capsys.readouterr()

    return show


def row(text, start):
    return next(line for line in text.splitlines() if line.strip().startswith(start)).split()


def test_the_best_value_is_marked_in_the_direction_of_the_metric(shown):
    out = shown(made_result()).out
    assert row(out, "settling_time") == ["settling_time", "s", "115", "46*"]
    assert row(out, "after 0 s")[-2:] == ["184", "74*"]
    assert row(out, "mean_cop") == ["mean_cop", "3.500*", "3.200"]
    assert row(out, "comfort")[-2:] == ["n/a", "n/a"]


def test_of_many_events_the_worst_is_shown(shown):
    times = {10.0 * n: float(n % 7) for n in range(50)}
    runs = (
        made_run("a", settling={"settling_time": times}),
        made_run("b", settling={"settling_time": times | {20.0: None}}),
    )
    assert row(shown(made_result(*runs)).out, "worst of 50")[-3:] == ["6*", "not", "settled"]


def test_without_metrics_the_table_shows_where_the_signals_end(shown):
    result = made_result(made_run("a", metrics={}, settling={}), metrics={})
    assert row(shown(result).out, "final speed") == ["final", "speed", "rpm", "3000"]


def test_not_settled_ranks_worst_and_a_tie_has_no_winner(shown):
    runs = (
        made_run("a", metrics={"settling_time": None, "energy": 1.0000001}),
        made_run("b", metrics={"settling_time": 590.0, "energy": 1.0000002}),
    )
    out = shown(made_result(*runs)).out
    assert row(out, "settling_time")[2:] == ["not", "settled", "590*"]
    assert row(out, "energy")[2:] == ["1.000", "1.000"]


@pytest.mark.parametrize(("count", "tables"), [(5, 1), (12, 4)])
def test_many_controllers_fit_80_columns_and_lose_no_digit(shown, count, tables):
    metrics = METRICS | {"peak_discharge_temperature": Metric("steps", len, "lower")}
    runs = [
        made_run(f"c{n}", metrics={"settling_time": None, "peak_discharge_temperature": 101.5 + n})
        for n in range(count)
    ]
    out = shown(made_result(*runs, metrics=metrics)).out
    assert max(map(len, out.splitlines())) <= 80
    assert out.count("peak_discharge_temperature") == tables
    assert all(f"{101.5 + n}" in out for n in range(count))


def test_notes_errors_and_misses_go_to_stderr_as_they_are(shown):
    runs = (
        made_run("[red]a", notes=("it is :smile: [/cold]",)),
        made_run("b", metrics={}, settling={}, error="the FMU \x1b[2Jcrashed"),
    )
    expected = (Expectation("s.yaml:3", "*", "energy", max=0.1),)
    out, err = shown(made_result(*runs, expectations=expected))
    assert "[red]a" in out
    assert row(out, "status") == ["status", "ok", "failed"]
    assert err.splitlines() == [
        "note: [red]a: it is :smile: [/cold]",
        "failed: b: the FMU \ufffd[2Jcrashed",
        "missed: s.yaml:3: [red]a: energy is 0.428571 kWh, above the maximum of 0.1 kWh",
    ]


def test_a_small_sweep_lists_its_runs(shown):
    runs = [made_run("a", lag, {"inputs.setpoint": f"{lag} degC"}) for lag in (20, 30)]
    assert row(shown(made_result(*runs)).out, "30") == ["30", "degC", "a", "69", "3.300", "0.4286"]


def test_a_sweep_in_which_nothing_settles_says_so_first(shown):
    runs = [made_run("a", lag, {"seed": lag}) for lag in (20, 30)]
    for run in runs:
        run.metrics["settling_time"] = None
    assert row(shown(made_result(*runs)).out, "30")[2:4] == ["not", "settled"]


def test_a_large_sweep_shows_ranges_and_few_messages(shown):
    runs = [made_run("a", lag, {"seed": lag}) for lag in range(100, 301)]
    runs += [made_run("a", case={"seed": n}, metrics={}, error=f"broke{n}") for n in range(50)]
    out, err = shown(made_result(*runs))
    assert "a: 251 runs, 50 failed" in out
    assert row(out, "mean_cop") == ["mean_cop", "4", "5", "6"]
    assert err.splitlines()[10:] == ["failed: ... and 40 more"]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.0, 120.0], ["0", "120"]),
        ([12.3456, 0.0042], ["12.3456", "0.0042"]),
        ([123456.7, -0.0], ["123457", "0"]),
        ([2.5e-7, 1e-9], ["2.5e-07", "1e-09"]),
    ],
)
def test_numbers_of_a_row_share_a_format(values, texts):
    assert [format(value, number_format(values)) for value in values] == texts


def test_the_table_needs_no_heavy_library():
    script = (
        "import sys, made_results; from cosim.report import terminal, summary;"
        "terminal.show(made_results.made_result());"
        "assert not {'pandas', 'matplotlib', 'bokeh', 'pyarrow', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], check=True)
