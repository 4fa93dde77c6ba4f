"""A run is reused only while the files that its code has read stay as they were."""

import os
import py_compile
import queue
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from specimens import specimen

import cosim

LAW = """
import functools, json, os, pathlib, subprocess, sys, runpy, cosim, numpy as np
from concurrent.futures import ThreadPoolExecutor
here = pathlib.Path(__file__).parent
def read(name="gain.json"): return json.loads((here / name).read_text())
{top}
class Law(cosim.Controller):
    reads, writes = {{}}, {{"u": "1"}}
    def start(self, context):
        with (here / "started").open("a") as file:
            print(context.seed, file=file)
        (here / "scratch").write_text(str(context.seed))
        self.gain = {gain} + 0 * read("scratch")
    def step(self, time):
        return (self.gain,)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def set_gain(gain):
    Path("gain.json").write_text(str(gain))
    Path("gain.py").write_text(f"GAIN = {gain}")
    Path("gain.csv").write_text(f"time,gain\n0,{gain}\n1,{gain}\n")
    np.save("gain.npy", gain)


def resumed(use="law.py:Law", metric=None):
    """The ends of two runs, and the seeds of those that began."""
    Path("started").write_text("")
    scenario = {"plant": specimen("integrator"), "duration": 1, "controllers": [use]}
    scenario |= {"metrics": {"end": metric or {"final": "y"}}, "sweep": {"seed": [1, 2]}}
    result = cosim.run(scenario, resume="journal", jobs=1)
    assert not result.failed
    return list(result.table["end"]), Path("started").read_text().split()


@pytest.mark.parametrize(
    ("top", "gain"),
    [
        ("", "read()"),
        ("GAIN = read()", "GAIN"),
        ("", "float(np.load(here / 'gain.npy'))"),
        ("", "__import__('pandas').read_csv(here / 'gain.csv').gain[0]"),
        ("", "runpy.run_path(str(here / 'gain.py'))['GAIN']"),
        ("", "float(ThreadPoolExecutor().submit(np.load, here / 'gain.npy').result())"),
    ],
)
def test_runs_are_repeated_after_an_edit_and_only_then(top, gain):
    Path("law.py").write_text(LAW.format(top=top, gain=gain))
    set_gain(1)
    assert resumed() == ([1, 1], ["1", "2"])
    assert resumed() == ([1, 1], [])
    set_gain(2)
    assert resumed() == ([2, 2], ["1", "2"])


@pytest.mark.parametrize(
    "gain",
    [
        "1 + (far / '2.json').exists()",
        "1 + os.path.isfile(far / '2.json')",
        "len(list(far.glob('*.json')))",
        "float(os.environ['GAIN'])",
        "float(__import__('pandas').read_parquet(far / 'gain.parquet').gain[0])",
        "float(pq.read_table(str(here / 'data' / 'gain.parquet'))['gain'][0].as_py())",
    ],
)
def test_what_is_learned_without_opening_a_file_counts(tmp_path_factory, monkeypatch, gain):
    far = tmp_path_factory.mktemp("far")
    top = f"far = pathlib.Path({str(far)!r})" + "; import pyarrow.parquet as pq" * ("pq" in gain)
    Path("law.py").write_text(LAW.format(top=top, gain=gain))
    Path("data").mkdir()
    for value in (1, 2):
        (far / f"{value}.json").touch()
        if "GAIN" in gain:
            monkeypatch.setenv("GAIN", str(value))
        if "parquet" in gain:
            folder = Path("data") if "pq" in gain else far
            pd.DataFrame({"gain": [value]}).to_parquet(folder / "gain.parquet")
        assert resumed() == ([value, value], ["1", "2"])
        Path("sweep.log").write_text(str(value))
        assert resumed() == ([value, value], [])


def test_a_run_that_starts_a_program_is_never_reused():
    gain = "float(subprocess.check_output([sys.executable, '-S', '-c', 'print(1)']))"
    Path("law.py").write_text(LAW.format(top="", gain=gain))
    assert resumed() == resumed() == ([1, 1], ["1", "2"])


def test_only_the_run_that_looked_for_a_file_is_repeated_when_it_appears():
    top = "def optional(name):\n try: return read(name)\n except OSError: return 1"
    Path("law.py").write_text(LAW.format(top=top, gain="optional(f'{context.seed}.json')"))
    resumed()
    Path("1.json").write_text("5")
    assert resumed() == ([5, 1], ["1"])


def test_a_metrics_file_counts():
    Path("law.py").write_text(LAW.format(top="def score(frame): return read()", gain=1))
    for gain in (1, 2):
        set_gain(gain)
        assert resumed(metric={"use": "law.py:score"})[0] == [gain, gain]


@pytest.mark.parametrize(
    ("top", "gain"), [("GAIN = read()", "GAIN"), ("gain = functools.cache(read)", "gain()")]
)
def test_a_module_that_reads_once_for_many_runs(tmp_path, monkeypatch, top, gain):
    Path("remembers.py").write_text(LAW.format(top=top, gain=gain))
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 2):
        set_gain(value)
        assert resumed("remembers:Law") == ([value, value], ["1", "2"])


def test_a_stale_pyc_is_neither_used_nor_deleted(tmp_path, monkeypatch):
    source = tmp_path / "compiled.py"
    source.write_text(LAW.format(top="", gain=1))
    dated, pyc = source.stat(), Path(py_compile.compile(source))
    compiled = pyc.read_bytes()
    monkeypatch.syspath_prepend(tmp_path)
    assert resumed("compiled:Law")[0] == [1, 1]
    source.write_text(LAW.format(top="", gain=2))
    os.utime(source, ns=(dated.st_atime_ns, dated.st_mtime_ns))
    assert resumed("compiled:Law")[0] == [2, 2]
    assert pyc.read_bytes() == compiled and "compiled" not in sys.modules


def test_what_cannot_be_pickled_runs_in_process():
    seen, commands = queue.Queue(), queue.Queue()

    class Listening(cosim.Controller):
        reads, writes, heard = {"y": "1"}, {"u": "1"}, seen

        def __init__(self, links):
            self.commands = links["commands"]

        def step(self, time, y):
            self.heard.put(y)
            return (self.commands.get_nowait(),)

    for command in (1, 2, 3):
        commands.put(command)
    scenario = {"plant": specimen("integrator"), "duration": 2}
    scenario["controllers"] = [
        {"use": Listening, "period": 1, "options": {"links": {"commands": commands}}}
    ]
    scenario["metrics"] = {"heard": {"use": lambda frame: seen.qsize()}}
    assert cosim.run(scenario, in_process=True).runs[0].metrics == {"heard": 3}
    assert list(seen.queue) == [0, 1, 3]
    with pytest.raises(cosim.InputError, match=r"cannot be sent to a worker.*in_process=True"):
        cosim.run(scenario)
