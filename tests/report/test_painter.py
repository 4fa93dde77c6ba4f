"""The second process that draws a command's pictures."""

import io
import subprocess
import sys

import numpy as np
from PIL import Image

from cosim.report import picture
from cosim.report.charts import Band, Chart, Line

SCRIPT = """
import sys
import numpy as np
from cosim.report import painter
from cosim.report.charts import Chart, Line

x = np.arange(50_000.0)
content = "Title", "Below it", [Chart("Level", "m", "time [s]", [Line(x, np.sin(x / 999))])]
with painter.standing_by():
    first = painter.order(*content)()
    painter.order("Never collected", *content[1:])
    second = painter.order(*content)()
    assert "matplotlib" not in sys.modules
    painter._painter.kill()
    here = painter.order(*content)()
assert first == second == here and here.startswith(b"\\x89PNG")
"""


def test_it_draws_what_the_command_would_and_its_death_loses_no_picture():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, timeout=120)


def test_a_picture_gets_few_rows_but_each_peak_and_each_point():
    x, y = np.arange(100_000.0), np.zeros(100_000)
    y[54_321], y[77_777] = 5, -3
    lines = [Line(x, y), Line(x, y, style="points")]
    seen = Chart("", "", "", lines, [Band(x, y - 1, y + 1)]).as_seen()
    (curve, points), (band,) = seen.lines, seen.bands
    assert len(curve.x) < 3000 and len(band.x) < 3000 and len(points.x) == len(x)
    assert (curve.x[curve.y.argmax()], curve.x[curve.y.argmin()]) == (54_321, 77_777)
    assert (band.low.min(), band.high.max(), band.x[-1]) == (-4, 6, x[-1])


def test_a_chart_looks_the_same_whatever_was_drawn_before_it():
    x = np.linspace(0, 20_000, 50)
    chart = Chart("Level", "m", "x", [Line(x / 999, np.sin(x))], wide=True)
    lines = [Line(x, 1e9 * x), Line(x, x + np.inf, style="points")]
    other = Chart("", "", "time [s]", lines, [Band(x, -x, x)], wide=True, link="t", y_range=(0, 9))

    def last_row(*charts):
        with Image.open(io.BytesIO(picture.as_png("", "", charts))) as image:
            return np.array(image)[-round(picture.ROW * picture.DPI) :]

    assert np.array_equal(last_row(other, chart), last_row(chart, chart))
