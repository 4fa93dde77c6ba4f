"""How large a scenario's `report.html` is, and how soon Chromium shows it.

python -m benchmarks.page [SCENARIO...]
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import cosim

STAGES = {
    "tables": "document.querySelector('.parts table')",
    "first plot": "[...document.querySelectorAll('figure')].some((one) => one.chart?.plot?.view)",
    "all plots": "document.body?.dataset.drawn",
}
REPEATS = 5


def _load(browser: Browser, file: Path) -> list[tuple[float, float]]:
    """For each stage, the seconds on the clock and those of the page's own thread."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    page.goto(file.as_uri(), wait_until="commit")
    times = []
    for condition in STAGES.values():
        page.wait_for_function(f"!!({condition})", polling=10)
        metrics = {x["name"]: x["value"] for x in session.send("Performance.getMetrics")["metrics"]}
        times.append((page.evaluate("performance.now()") / 1000, metrics["ThreadTime"]))
    page.close()
    return times


def main() -> None:
    """Print a line for each scenario, with the median of some loads."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for scenario in sys.argv[1:] or ["cold_start_-20", "cabin_cold_start_-20"]:
            cosim.run(scenario).write(folder)
            file = Path(folder, "report.html")
            loads = [_load(browser, file) for _ in range(REPEATS)]
            print(f"{scenario}: {file.stat().st_size / 1e6:.2f} MB")
            for stage, pairs in zip(STAGES, zip(*loads, strict=True), strict=True):
                wall, busy = map(statistics.median, zip(*pairs, strict=True))
                print(f"  {stage} after {wall:.2f} s, with {busy:.2f} s of the page's CPU")


if __name__ == "__main__":
    main()
