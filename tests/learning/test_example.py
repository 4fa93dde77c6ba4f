"""The example of docs/learning.md, in short forms."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np

import cosim

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "learning"


def printed(script, argument, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, argument])
    monkeypatch.syspath_prepend(EXAMPLE)
    runpy.run_path(str(EXAMPLE / script))
    return capsys.readouterr().out


def learned(weights):
    return {"use": f"{EXAMPLE}/policy.py:Learned", "options": {"weights": str(weights)}}


def test_one_round_of_learning_gives_a_controller_that_heats(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    printed("learn.py", "1", monkeypatch, capsys)
    sys.modules.pop("policy")
    np.savetxt("none.txt", np.zeros(7))
    trained, untrained = (
        cosim.run("cold_start_-20", controllers=learned(name), in_process=True).runs[0].metrics
        for name in ("weights.txt", "none.txt")
    )
    assert trained["mean_abs_error"] < 0.8 * untrained["mean_abs_error"]


def test_the_kept_weights_settle_sooner_than_the_rules(monkeypatch, capsys):
    table = printed("compare.py", "1", monkeypatch, capsys)
    rows = [line.split("|") for line in table.splitlines() if "`learned`" in line]
    assert [(row[5].strip(), row[10].strip()) for row in rows[:3]] == [("1", "0")] * 3


def test_the_page_quotes_the_example():
    section = (ROOT / "docs" / "learning.md").read_text("utf-8").split("## A policy")[1]
    quotes = re.findall(r"(?ms)^```python\n# from (\S+)\n(.*?)^```", section)
    assert quotes
    for name, text in quotes:
        assert text in (EXAMPLE / name).read_text("utf-8")
