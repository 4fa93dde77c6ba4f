"""The report as a browser shows it, without a network."""

import os
import shutil

import pytest
from made_results import made_result, made_run, made_trace

from cosim.report import overview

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
AREAS = "[...document.querySelectorAll('figure.chart > div')]"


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
    page = browser.new_page(offline=True, viewport={"width": 1300, "height": 1400})
    page.set_default_timeout(120_000)
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def open_report(result):
        path.write_text(overview.as_html(result, overview.charts_of(result)), "utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_report
    page.close()
    assert errors == []
    assert requests == [path.as_uri()]


def test_plots_are_drawn_zoom_together_and_hide_a_controller(opened):
    page = opened(made_result(made_run(ODD, 50, log=ODD), made_run("quick", 20), name=ODD))
    assert page.title() == page.inner_text("h1") == ODD
    assert page.locator("td.best").first.inner_text() == "46"
    speed = page.locator("figure.chart").nth(1)
    assert speed.locator("path.js-line").count() == 2

    box = speed.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.25, box["y"] + 80)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + 80, steps=3)
    page.mouse.up()
    page.wait_for_function(f"{AREAS}.every(area => area.layout.xaxis.range[0] > 100)")
    for limits in page.evaluate(f"{AREAS}.map(area => area.layout.xaxis.range)"):
        assert limits == pytest.approx([150, 300], abs=5)

    speed.get_by_label("Autoscale").click()
    page.wait_for_function(f"{AREAS}.every(area => area.layout.xaxis.range[1] >= 600)")
    page.locator("nav button").first.click()
    page.wait_for_function(f"{AREAS}[1].querySelectorAll('path.js-line').length == 1")
    assert page.locator("img").count() == 0


def test_a_day_at_a_tenth_of_a_second_is_small_and_keeps_its_peak(opened, tmp_path):
    trace = made_trace(rows=864_001, duration=86_400)
    trace["speed"][123_456] = 9999
    page = opened(made_result(made_run("a", trace=trace)))
    assert page.evaluate(f"Math.max(...{AREAS}[1].data[0].y)") == 9999
    assert (tmp_path / "report.html").stat().st_size < 8e6


def test_a_sweep_has_its_plots(opened):
    cases = [{"plant": plant, "seed": seed} for plant in (ODD, "b") for seed in (1, 2)]
    page = opened(made_result(*(made_run("a", 20 + n, case) for n, case in enumerate(cases))))
    assert page.locator("figure.chart").count() == 6
    assert page.locator("figure.chart").first.locator("path.point").count() == 4
    assert page.locator("figure.chart .xtick text").first.text_content() == ODD
