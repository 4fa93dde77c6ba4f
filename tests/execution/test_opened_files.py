"""A run is reused only while the files that its code has read stay as they were."""

import queue
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from specimens import specimen

import cosim
from cosim.execution.resuming import Keys

LAW = """
import ctypes, functools, json, os, pathlib, subprocess, sys, runpy, cosim, numpy as np
from concurrent.futures import ThreadPoolExecutor
here = pathlib.Path(__file__).parent
def read(name="gain.json"): return json.loads((here / name).read_text())
def read_in_c(path):
    libc, text = ctypes.CDLL("msvcrt" if os.name == "nt" else None), ctypes.create_string_buffer(9)
    names = ("_wopen", "_read", "_close") if os.name == "nt" else ("open", "read", "close")
    file = libc[names[0]](str(path) if os.name == "nt" else os.fsencode(path), 0)
    libc[names[1]](file, text, 9), libc[names[2]](file)
    return float(text.value)
{top}
class Law(cosim.Controller):
    reads, writes = {{}}, {{"u": "1"}}
    def start(self, context):
        with (here / "started").open("a") as file:
            print(context.seed, file=file)
        (here / "scratch").write_text(str(context.seed))
        self.gain = ({gain} + 0 * read("scratch")) * ({heeded})
    def step(self, time):
        return (self.gain,)
"""


def law(gain, top="", heeded="context.seed == 2"):
    code = LAW.format(top=top, gain=gain, heeded=heeded)
    return code.encode("ascii", "backslashreplace").decode()  # the same in every encoding


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def set_gain(gain):
    Path("gain.json").write_text(str(gain))
    Path("gain.py").write_text(f"GAIN = {gain}")
    Path("gain.csv").write_text(f"time,gain\n0,{gain}\n1,{gain}\n")
    np.save("gain.npy", gain)


def resumed(use="law.py:Law", metric=None, **options):
    """The end of the run with seed 2, and whether it ran. The first and the last are samples.

    They do not depend on the gain, so that repeating them cannot be what notices an edit.
    """
    Path("started").write_text("")
    scenario = {"plant": specimen("integrator"), "duration": 1, "controllers": [use]}
    scenario |= {"metrics": {"end": metric or {"final": "y"}}, "sweep": {"seed": [0, 1, 2, 3]}}
    result = cosim.run(scenario, resume="journal", jobs=1, **options)
    assert not result.failed
    return result.runs[2].metrics["end"], "2" in Path("started").read_text()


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
    Path("law.py").write_text(law(top=top, gain=gain))
    set_gain(1)
    assert resumed() == (1, True)
    assert resumed() == (1, False)
    set_gain(2)
    assert resumed() == (2, True)


@pytest.mark.parametrize(
    "gain",
    [
        "1 + (far / '2.json').exists()",
        "1 + os.path.isfile(far / '2.json')",
        "len(list(far.glob('*.json')))",
        "float(os.environ['GAIN'])",
        "float(__import__('pandas').read_parquet(far / 'gain.parquet').gain[0])",
        "float(pq.read_table(str(far / 'gain.parquet'))['gain'][0].as_py())",
        "read_in_c(here / 'data' / 'gain.bin')",
    ],
)
def test_what_is_learned_without_opening_a_file_counts(tmp_path_factory, monkeypatch, gain):
    far = tmp_path_factory.mktemp("far")
    top = f"far = pathlib.Path({str(far)!r})" + "; import pyarrow.parquet as pq" * ("pq" in gain)
    Path("law.py").write_text(law(top=top, gain=gain))
    Path("data").mkdir()
    for value in (1, 2):
        (far / f"{value}.json").touch()
        if "GAIN" in gain:
            monkeypatch.setenv("GAIN", str(value))
        if "parquet" in gain:
            pd.DataFrame({"gain": [value]}).to_parquet(far / "gain.parquet")
        if "gain.bin" in gain:
            Path("data/gain.bin").write_text(str(value))
        assert resumed() == (value, True)
        Path("sweep.log").write_text(str(value))
        assert resumed() == (value, False)


@pytest.mark.parametrize("traces", [False, True])
def test_a_change_that_nothing_can_see_shows_in_the_samples(tmp_path_factory, traces, capsys):
    file = tmp_path_factory.mktemp("far") / "gain.txt"
    Path("law.py").write_text(law(f"read_in_c({str(file)!r})", heeded=1))
    blind = {"min": "y"}  # 0 for any gain, so that only the trace tells
    for value in (1, 2):
        file.write_text(str(value))
        assert resumed(metric=blind, traces=traces) == (0, True)
        assert ("now gives another result" in capsys.readouterr().err) == (value == 2)
        assert resumed(metric=blind, traces=traces) == (0, False)


@pytest.mark.parametrize("by_default", [False, True])
def test_a_file_that_a_parameter_of_an_fmu_names_counts(tmp_path_factory, by_default):
    table = tmp_path_factory.mktemp("far") / "table.txt"
    table.write_text("1")
    fmu = specimen("integrator")
    with zipfile.ZipFile(fmu) as old, zipfile.ZipFile("rig.fmu", "w") as new:
        named = f"""<ScalarVariable name="fileName" valueReference="99" causality="parameter"
            variability="fixed"><String start="{table if by_default else ""}"/></ScalarVariable>"""
        for name in old.namelist():
            end = b"</ModelVariables>"
            content = old.read(name)
            new.writestr(
                name, content.replace(end, named.encode() + end) if ".xml" in name else content
            )
    scenario = {"plant": "rig.fmu", "duration": 1, "inputs": {"u": 1}}
    scenario["parameters"] = {} if by_default else {"fileName": str(table)}
    [job] = cosim.load(scenario, in_process=True).jobs
    before = Keys().of(job)
    assert Keys().of(job) == before
    table.write_text("22")
    assert Keys().of(job).run != before.run


def test_a_run_that_starts_a_program_is_never_reused():
    gain = "float(subprocess.check_output([sys.executable, '-S', '-c', 'print(1)']))"
    Path("law.py").write_text(law(gain=gain))
    assert resumed() == resumed() == (1, True)


def test_only_the_run_that_looked_for_a_file_is_repeated_when_it_appears():
    top = "def optional(name):\n try: return read(name)\n except OSError: return 1"
    Path("law.py").write_text(law(top=top, gain="optional(f'{context.seed}.json')"))
    resumed()
    Path("1.json").write_text("5")
    assert resumed() == (1, False)
    Path("2.json").write_text("5")
    assert resumed() == (5, True)


def test_a_metrics_file_counts():
    Path("law.py").write_text(
        law(top="def score(frame): return read() if frame.u.any() else 0", gain=1)
    )
    for gain in (1, 2):
        set_gain(gain)
        assert resumed(metric={"use": "law.py:score"})[0] == gain


@pytest.mark.parametrize(
    ("top", "gain"), [("GAIN = read()", "GAIN"), ("gain = functools.cache(read)", "gain()")]
)
def test_a_module_that_reads_once_for_many_runs(tmp_path, monkeypatch, top, gain):
    Path("remembers.py").write_text(law(top=top, gain=gain))
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 2):
        set_gain(value)
        assert resumed("remembers:Law") == (value, True)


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
