"""The report as a browser shows it, without a network."""

import io
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_results import made_result, made_run, made_trace
from PIL import Image
from pypdf import PdfReader

from cosim.plan import Expectation, Metric, Panel
from cosim.report import files, overview

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # The address bar's pop-up is a web page, which takes as long to load as a report.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,"
    "MediaRouter,OptimizationHints,Translate",
]
ODD = '</script><img src=x onerror="document.title=1"><!--'
SPIKE = 43_210

OUT_OF_VIEW = """() => [...document.querySelectorAll("main *")].filter((one) => {
  const box = one.getBoundingClientRect(), scrolls = /auto|scroll/.test(getComputedStyle(one).overflow);
  return box.width && (box.left < 0 || box.right > innerWidth || scrolls);
}).map((one) => one.outerHTML.slice(0, 80))"""

LEAST_CONTRAST = """() => {
  const channels = (text) => [...text.match(/[\\d.]+/g).map(Number), 1].slice(0, 4);
  const behind = (one) => {
    if (!one) return [255, 255, 255];
    const own = channels(getComputedStyle(one).backgroundColor);
    return behind(one.parentElement).map((below, at) => own[at] * own[3] + below * (1 - own[3]));
  };
  const light = (rgb) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) =>
    sum + weight * (rgb[at] < 10.3 ? rgb[at] / 3294.6 : ((rgb[at] / 255 + 0.055) / 1.055) ** 2.4), 0.05);
  const texts = [...document.querySelectorAll("main *:not(script)")].filter((one) =>
    [...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim()));
  return Math.min(...texts.map((one) => light(behind(one)) / light(channels(getComputedStyle(one).color))));
}"""


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if (program := next(found, None)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def opened(browser, tmp_path):
    page = browser.new_page(offline=True, viewport={"width": 1366, "height": 768})
    page.set_default_timeout(120_000)
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def open_report(result, charts=slice(None)):
        path.write_text(overview.as_html(result, overview.charts_of(result)[charts]), "utf-8")
        assert path.stat().st_size < 2e6
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_report
    page.close()
    assert errors == []
    assert requests == [path.as_uri()]


def figure(page, title):
    return page.locator("figure.chart:visible").filter(has=page.locator("b", has_text=title)).first


def drawn(chart):
    """The points of each line, and the vertical range, as the plotting library has them."""
    lines, heights = chart.evaluate("""({ chart: { plot } }) => {
      const { xs, ys } = plot.layers.lines.data, { start, end } = plot.plot.y_range;
      return [xs.map((x, at) => [x, ys[at]]), [start, end]];
    }""")
    return [np.array(line, dtype=float) for line in lines], heights


def zoom(page, start, stop):
    for name, value in (("from", start), ("to", stop)):
        page.get_by_label(f"Zoom {name}").fill(str(value))
        page.keyboard.press("Enter")


def hover(chart, share):
    cover = chart.locator(".cover")
    cover.hover(position={"x": share * cover.bounding_box()["width"], "y": 80})
    box = chart.locator(".hover")
    box.wait_for()
    return box


def assert_nothing_hides(page):
    for width in (390, 1366):
        page.set_viewport_size({"width": width, "height": 768})
        page.wait_for_function(f"({OUT_OF_VIEW})().length === 0")
    assert page.evaluate(LEAST_CONTRAST) >= 4.5


def test_a_run_zooms_hovers_saves_and_prints(opened):
    short = made_trace(rows=201, duration=200, partial=True)
    failed = made_run("broken", error="it crashed", metrics={}, settling={}, trace=short)
    runs = made_run(ODD, 50, log=f"\x1b[31m{ODD}\x1b[0m"), made_run("quick", 20), failed
    page = opened(made_result(*runs, name=ODD), slice(2))
    assert page.title() == page.inner_text("h1") == page.text_content("pre") == ODD
    assert page.locator("main > *").nth(1).inner_text().startswith("Of 3 runs, 1 failed")
    assert page.locator("img").count() == 0

    speed, temperature = figure(page, "Speed"), figure(page, "Temperature")
    assert "broken" in hover(speed, 0.2).inner_text()
    box = hover(speed, 0.95)
    assert "broken" not in box.inner_text()
    assert box.bounding_box()["x"] + box.bounding_box()["width"] <= 1366

    area = speed.locator(".cover").bounding_box()
    page.mouse.down()
    page.mouse.move(area["x"] + 0.8 * area["width"], area["y"] + 80, steps=2)
    page.mouse.up()
    start, stop = temperature.evaluate("figure => figure.chart.range")
    assert 400 < start < stop < 600
    assert 43 < drawn(temperature)[1][0] < drawn(temperature)[1][1] < 46
    zoom(page, 500, 9000)
    assert temperature.evaluate("figure => figure.chart.range") == [500, 600]
    page.get_by_label("Later").click()
    assert temperature.evaluate("figure => figure.chart.range") == [500, 600]
    before = len(drawn(speed)[0])
    page.get_by_role("button", name="quick").click()
    assert len(drawn(speed)[0]) == before - 1

    page.evaluate("""() => {
      const pen = CanvasRenderingContext2D.prototype, write = pen.fillText;
      window.written = [];
      pen.fillText = function (text, ...rest) { written.push(text); write.call(this, text, ...rest); };
    }""")
    with page.expect_download() as saving:
        temperature.get_by_text("Save").click()
    assert len(Image.open(saving.value.path()).getcolors(1 << 24)) > 100
    assert {"Temperature", "[°C]", ODD, "setpoint", "±0.5 K"} <= set(page.evaluate("written"))
    assert_nothing_hides(page)


def test_zooming_into_a_day_reaches_the_rows_of_its_csv(opened, tmp_path):
    runs, noise = [], np.random.default_rng(1)
    for name in "abcde":
        trace = made_trace(rows=86_401, duration=86_400)
        trace["temperature"][:] += noise.normal(0, 0.05, len(trace))
        trace["low_pressure"][:] += noise.normal(0, 0.05, len(trace))
        trace["speed"][SPIKE : SPIKE + 5] = 7000
        trace["temperature"][SPIKE + 1 : SPIKE + 6] += 3
        runs.append(made_run(name, trace=trace))
    files.write_trace(runs[0].trace, tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv", index_col=0)
    panels = [Panel(name, (name,)) for name in ("temperature", "speed", "low_pressure")]
    page = opened(made_result(*runs, panels=panels), slice(3))
    temperature, speed = figure(page, "temperature"), figure(page, "speed")
    assert drawn(temperature)[0][1][1].max() == pytest.approx(table["temperature [degC]"].max())

    zoom(page, SPIKE - 10, "12:00:30")
    times, values = drawn(temperature)[0][1]
    assert times.tolist() == list(range(SPIKE - 11, SPIKE + 22))
    assert values == pytest.approx(table["temperature [degC]"][times].to_numpy(), rel=1e-7)
    times, values = drawn(speed)[0][1]
    assert (times[values == 7000].min(), times[values == 7000].max()) == (SPIKE, SPIKE + 5)
    assert not temperature.locator(".thinned").is_visible()
    time, value = re.match(
        r"(\d+) s \(12:00:\d\d\)\s+a\s+([\d.]+) °C", hover(temperature, 0.5).inner_text()
    ).groups()
    assert float(value) == pytest.approx(table["temperature [degC]"][float(time)], rel=2e-6)

    lacking = temperature.evaluate("""({ chart }) => {
      const { x } = chart.spec.series[0];
      return x.find((time, at) => time > 1000 && x[at + 1] - time > 10);
    }""")
    zoom(page, lacking - 20, lacking + 20)
    assert "lacks some rows" in temperature.locator(".thinned").inner_text()
    times, values = drawn(temperature)[0][1]
    joined = np.isfinite(values[1:] + values[:-1])
    assert not joined.all()
    assert (np.diff(times)[joined] <= 1).all()


def test_a_sweep_sorts_filters_opens_any_run_and_prints_whole(opened):
    cases = [{"plant": plant, "seed": seed} for plant in (ODD, "b") for seed in range(103)]
    runs = [made_run("a", 20 + (7 * n) % 206, case) for n, case in enumerate(cases)]
    extra = {f"a_long_name_of_metric_{n}": Metric("W", len) for n in range(6)}
    runs = [
        replace(run, metrics=run.metrics | dict.fromkeys(extra, 1000.25 + n))
        for n, run in enumerate(runs)
    ]
    worst = max(range(206), key=lambda n: runs[n].metrics["settling_time"])
    runs[worst] = replace(runs[worst], trace=made_trace(225))
    result = made_result(*runs, panels=(Panel("Speed", ("speed",)),), arguments=("./a b.yaml",))
    limit = Expectation("x.yaml:3", "*", "settling_time", max=515)
    metrics = {**result.scenario.metrics, **extra}
    page = opened(
        replace(result, scenario=replace(result.scenario, metrics=metrics, expectations=(limit,))),
        slice(1),
    )
    table = page.locator(".sortable.opens")
    first = table.locator("tbody tr").first
    assert "206 rows; the first 200 are shown" in table.locator(".tools").inner_text()

    for _ in range(2):
        table.get_by_role("button", name="energy").click()
    assert first.inner_text().split("\t")[0] == str(worst)
    assert "missed, worst" in first.inner_text()
    assert drawn(figure(page, "Speed"))[0][-1][1].max() == 6000
    table.get_by_label("Filter").fill("plant=b seed > 101")
    assert table.locator("table").first.locator("tbody tr").count() == 1
    first.click()
    assert (
        page.locator(".runs h3:visible").inner_text().startswith("Run 205: plant = b, seed = 102")
    )
    assert (
        page.inner_text(".runs > pre") == "cosim run './a b.yaml' --row 205 --out results/steps-row"
    )

    table.get_by_label("Filter").fill("seed > 90")
    table.locator("tbody tr").nth(20).evaluate("row => row.scrollIntoView()")
    assert table.locator("thead").first.bounding_box()["y"] == pytest.approx(0, abs=1)
    assert_nothing_hides(page)
    cells = table.locator("td.number, th").all_inner_texts()
    paper = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    printed = "".join("".join(one.extract_text() for one in paper).split())
    assert len(cells) > 24 * 9
    assert [cell for cell in cells if "".join(cell.split()) not in printed] == []
    assert any(one.images for one in paper)
    assert "notdrawnyet" not in printed
    page.emulate_media(media="print")
    waiting = page.locator(".chart.drawn").last.element_handle()
    waiting.evaluate("one => one.classList.remove('drawn')")
    assert "not drawn yet" in waiting.evaluate("one => getComputedStyle(one, '::after').content")


def test_a_table_sorts_and_filters_in_units_or_says_why_not(opened):
    cases = [{"d": d} for d in ("0 W", "1 kW", "200 W")]
    page = opened(made_result(*map(made_run, "aab", (20, 30, 40), cases)), slice(0))
    table = page.locator(".sortable.opens")
    table.get_by_role("button", name="d", exact=True).click()
    assert table.locator("td:nth-child(2)").all_inner_texts() == ["0 W", "200 W", "1000 W"]

    def chosen(text):
        return page.evaluate(
            """(text) => {
              const { table } = document.querySelector(".sortable.opens");
              table.filter.value = text;
              table.update();
              return table.chosen.map((row) => row[0].text).join("") + table.count.className;
            }""",
            text,
        )

    understood = {
        "d > 500": "1", "d>=0.2kW": "21", "d = 1 kW": "1", "settling > 1 min d < 1 kW": "2",
        "d > 0 b": "2", "energy < 1.1 MJ": "0", "d > 1 MW": "", "controller = a": "01",
        "0 W": "0",
    }  # fmt: skip
    assert {text: chosen(text) for text in understood} == understood
    for text in ("d > 30,9", "power > 1", "d > 1 s", "d > 1 kww", "d >", "d => 1", "status > 1"):
        assert chosen(text) == "021bad", text
