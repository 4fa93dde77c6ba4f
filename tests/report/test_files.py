import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_results import made_result, made_run, made_trace
from PIL import Image

from cosim.files.folder import RECORD, OutputFolder
from cosim.report import files
from cosim.report.charts import COLORS, telling_rows
from cosim.report.panels import time_charts
from cosim.report.summary import as_json
from cosim.report.text import file_names
from cosim.trace import Trace


def names(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix() for path in found}


def test_a_result_is_written_whole(tmp_path):
    result = made_result(made_run("slow", 50, log="hello\n"), made_run("quick", 20))
    paths = result.write(str(tmp_path))
    expected = {"metrics.json", "slow.csv", "slow.log", "quick.csv", "plot.png", "report.html"}
    assert names(tmp_path) == {path.name for path in paths} == expected
    frame = pd.read_csv(tmp_path / "quick.csv", dtype=str).astype(float)
    assert list(frame)[:3] == ["time [s]", "setpoint [degC]", "temperature [degC]"]
    assert np.array_equal(frame, result["quick"].frame)
    with Image.open(tmp_path / "plot.png") as picture:
        colors = {"#{:02x}{:02x}{:02x}".format(*rgb) for _, rgb in picture.getcolors(10**6)}
    assert set(COLORS[:2]) <= colors
    assert COLORS[2] not in colors


def test_metrics_json():
    runs = (
        made_run("a", metrics={"settling_time": None, "energy": np.float64(0.5)}, settling={}),
        made_run("b", metrics={}, settling={}, error="crash", trace=made_trace(partial=True)),
    )
    data = json.loads(as_json(made_result(*runs)))
    assert (data["format"], data["scenario"], data["units"]["energy"]) == (1, "steps", "kWh")
    common = {"controller": "a", "case": {}, "status": "ok"}
    assert data["runs"][0] == common | {"metrics": {"settling_time": None, "energy": 0.5}}
    assert (
        data["runs"][1].items() >= {"status": "failed", "error": "crash", "partial": True}.items()
    )


@pytest.mark.parametrize("rows", [0, 1, 70_001])
def test_a_trace_reads_back_exactly(tmp_path, rows):
    values = np.random.default_rng(1).normal(size=rows) * 10.0 ** (np.arange(rows) % 60 - 30)
    values[5::50_000] = np.nan
    trace = Trace({"time": np.arange(rows) / 10, '=a,"b"': values}, {"time": "s", '=a,"b"': ""})
    files.write_trace(trace, tmp_path / "t.csv")
    header, *cells = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert header == ["time [s]", '\'=a,"b"']
    assert np.array_equal([float(value or "nan") for _, value in cells], values, equal_nan=True)


def test_what_no_longer_applies_goes_and_users_files_stay(tmp_path, no_pictures):
    made_result(made_run("a", log="x"), made_run("b"), made_run("edited")).write(tmp_path)
    (tmp_path / "mine.csv").write_text("mine")
    (tmp_path / "edited.csv").write_text("with my remarks")
    made_result(made_run("a", error="crash", trace=made_trace(partial=True))).write(tmp_path)
    ours = {"metrics.json", "report.html", "plot.png", "a.partial.csv"}
    assert names(tmp_path) == ours | {"mine.csv", "edited.csv"}
    assert "a (failed, partial)" in (tmp_path / "report.html").read_text("utf-8")
    made_result(made_run("a", error="no start", trace=None)).write(tmp_path)
    assert names(tmp_path) == {"metrics.json", "report.html", "mine.csv", "edited.csv"}


def test_a_record_cannot_reach_outside_its_folder(tmp_path):
    with OutputFolder(tmp_path) as out:
        out.write("kept", "text")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / RECORD).write_text(json.dumps({"../kept": out.written["kept"]}))
    with OutputFolder(tmp_path / "out") as inner:
        inner.write("new", "text")
    assert names(tmp_path) == {"kept", "out/new"}


def test_an_interrupted_file_leaves_the_one_before(tmp_path):
    with OutputFolder(tmp_path) as out:
        out.write("a", "old")
    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path) as out, out.file("a") as draft:
        draft.write_text("ha")
        raise KeyboardInterrupt
    assert names(tmp_path) == {"a"}
    assert (tmp_path / "a").read_text() == "old"


def test_any_name_is_safe(tmp_path):
    odd = ["../up", "a/b", "a_b", "A_B", "con", "$\\frac$", "x" * 300, "a_b.partial"]
    made_result(*map(made_run, odd), name="$\\bad{$\x00").write(tmp_path / "out")
    written = {name.lower() for name in names(tmp_path)}
    assert sum(name.endswith(".csv") for name in written) == len(odd)
    assert all(name.count("/") == 1 and name.startswith("out/") for name in written)
    assert not {"out/con.csv", "out/a_b.partial.csv"} & written


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=80), unique=True, max_size=5))
def test_file_names_are_distinct_and_valid(given_names):
    found = list(file_names(given_names).values())
    assert len({name.casefold() for name in found}) == len(given_names)
    for name in found:
        assert name[0] != "."
        assert not set(name) & set('/\\:*?"<>|\0\n')
        assert len(f"{name}.partial.csv".encode()) <= 255


def test_thinning_keeps_every_peak_and_both_ends():
    values = np.sin(np.arange(864_001) / 5000)
    values[:1000] = np.nan
    values[[1001, 400_000, 863_999]] = 7, -9, 5
    rows = telling_rows([values], 1000)
    assert len(rows) <= 4000
    assert {0, 1001, 400_000, 863_999, 864_000} <= set(rows)


def test_the_temperature_has_its_band_its_marks_and_the_events():
    temperature, _, pressures, _ = time_charts(made_result())
    (band,) = temperature.bands
    assert (band.low[0], band.high[-1]) == (39.5, 45.5)
    marks = {line.group: line.x.tolist() for line in temperature.lines if line.style == "marks"}
    assert marks == {"slow": [184, 415], "quick": [74, 346]}
    assert (temperature.events, pressures.limits) == ([300], (10,))


def test_a_band_that_is_too_thin_to_see_gets_a_close_up():
    trace = made_trace()
    trace["temperature"][0] = -20
    whole, close, *_ = time_charts(made_result(made_run("a", trace=trace)))
    assert (whole.y_range, close.y_range) == (None, (36.5, 48.5))


def test_a_panel_without_its_signals_is_left_out():
    trace = made_trace()
    trace = replace(trace, columns={name: trace[name] for name in ("time", "speed")})
    charts = time_charts(made_result(made_run("a", trace=trace)))
    assert [chart.title for chart in charts] == ["Speed"]


def test_a_notebook_gets_the_table_and_a_picture_without_scripts():
    text = made_result(made_run("<b>", 50), made_run("quick", 20))._repr_html_()
    assert '<td class="number best">46</td>' in text
    assert "&lt;b&gt;" in text
    assert "data:image/png;base64,iVBOR" in text
    assert "<script" not in text
