"""A run uses the code as it is when the scenario is loaded, wherever that code lives."""

import os
import py_compile
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from specimens import specimen

import cosim

LAW = """
import cosim
{imports}
class Law(cosim.Controller):
    writes = {{"u": "1"}}
    def step(self, time):
        return ({value},)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text(text)


def commands(*controllers, in_process=False, **more):
    """The first command of each run."""
    entries = [{"use": use, "name": f"c{n}"} for n, use in enumerate(controllers)]
    scenario = {"plant": specimen("lag"), "duration": 1, "controllers": entries, **more}
    result = cosim.run(scenario, jobs=1, in_process=in_process)
    assert not result.failed, result.failed[0].error
    return [run.trace["u"][0] for run in result.runs]


@pytest.mark.parametrize("in_process", [False, True])
@pytest.mark.parametrize(
    ("imports", "helper"),
    [
        ("from helper import VALUE", "helper.py"),
        ("from .helper import VALUE", "helper.py"),
        ("from parts.inner.helper import VALUE", "parts/inner/helper.py"),
        ("from parts import VALUE", "parts/__init__.py"),
    ],
)
def test_an_edit_between_two_calls_counts(imports, helper, in_process, tmp_path):
    write("law.py", LAW.format(imports=imports, value="VALUE"))
    write(helper, "VALUE = 1")
    assert commands("law.py:Law", in_process=in_process) == [1]
    write(helper, "VALUE = 2")  # in the same second and of the same size
    assert commands("law.py:Law", in_process=in_process) == [2]
    write("law.py", LAW.format(imports=imports, value="-VALUE"))
    assert commands("law.py:Law", in_process=in_process) == [-2]
    assert not list(tmp_path.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("use", "in_process"), [("team_law:Law", False), ("law.py:Law", False), ("team_law:Law", True)]
)
def test_an_edit_to_a_module_on_the_path_counts(use, in_process, monkeypatch, tmp_path):
    source = tmp_path / "library/team_law.py"
    write(source, LAW.format(imports="", value=1))
    dated, pyc = source.stat(), Path(py_compile.compile(source))
    compiled = pyc.read_bytes()
    write("law.py", "from team_law import Law")
    monkeypatch.syspath_prepend(tmp_path / "library")
    assert commands(use, in_process=in_process) == [1]
    write(source, LAW.format(imports="", value=2))
    os.utime(source, ns=(dated.st_atime_ns, dated.st_mtime_ns))  # so Python trusts the .pyc file
    assert commands(use, in_process=in_process) == [2]
    assert pyc.read_bytes() == compiled
    assert bool(sys.modules.pop("team_law", None)) == in_process


def test_code_has_one_hash_whatever_its_line_ends():
    def hashes(value, end):
        Path("law.py").write_text(LAW.format(imports="", value=value), newline=end)
        scenario = {"plant": specimen("lag"), "duration": 1, "controllers": "law.py:Law"}
        return cosim.load(scenario).provenance["code"]

    assert hashes(1, "\n") == hashes(1, "\r\n") != hashes(2, "\n")


def test_an_edit_during_a_sweep_does_not_count():
    edit = "pathlib.Path(__file__).with_name('helper.py').write_text('VALUE = 2') and helper.VALUE"
    write("law.py", LAW.format(imports="import helper, pathlib", value=edit))
    write("helper.py", "VALUE = 1")
    assert commands("law.py:Law", sweep={"seed": [1, 2, 3]}) == [1, 1, 1]


@pytest.mark.parametrize(
    "imports",
    ["import helper", "import sys; sys.path.insert(0, __file__[:-6] + 'lib'); import helper"],
)
def test_no_run_sees_the_modules_or_the_globals_of_another(imports):
    for folder, start in (("a", 10), ("b", 20)):
        write(f"{folder}/law.py", LAW.format(imports=imports, value="next(helper.count)"))
        helper = f"{folder}/{'lib/' * ('lib' in imports)}helper.py"
        write(helper, f"import itertools\ncount = itertools.count({start})")
    assert commands("a/law.py:Law", "b/law.py:Law", sweep={"seed": [1, 2]}) == [10, 20, 10, 20]


def test_a_class_travels_with_the_helpers_as_its_caller_has_them(monkeypatch, tmp_path):
    write("tuning.py", "VALUE = 1")
    monkeypatch.syspath_prepend(tmp_path)
    import tuning

    class Law(cosim.Controller):
        writes = {"u": "1"}

        def step(self, time):
            return (tuning.VALUE,)

    tuning.VALUE = 5
    assert commands(Law) == [5]


def test_only_a_module_that_cannot_be_copied_is_imported_by_the_worker(monkeypatch, tmp_path):
    write("driver.py", "import threading\nLOCK, OFFSET = threading.Lock(), 10")
    write("gains.py", "VALUE = 1")
    monkeypatch.syspath_prepend(tmp_path)
    import driver
    import gains

    class Law(cosim.Controller):
        writes = {"u": "1"}

        def step(self, time):
            return (driver.OFFSET + gains.VALUE,)

    gains.VALUE = 5
    assert commands(Law) == [15]


def test_what_cannot_travel_is_refused_with_a_remedy():
    class Law(cosim.Controller):
        lock = threading.Lock()

    with pytest.raises(cosim.InputError, match=r"cannot be sent to a worker.*start method"):
        commands(Law)


CELLS = '''
import sys, cosim
for number, value in enumerate([1, 2, 1]):
    cell = f"""
class Law(cosim.Controller):
    writes = dict(u="1")
    def step(self, time):
        return (scale * {value},)
"""
    scale = 10
    exec(compile(cell, f"<cell {number}>", "exec"))
    result = cosim.run({"plant": sys.argv[1], "duration": 1, "controllers": [{"use": Law}]})
    print(result["Law"].trace["u"][0], result.provenance["code"]["Law"])
'''


def test_a_script_needs_no_main_guard_and_a_cell_may_redefine_its_class(tmp_path):
    write("script.py", CELLS)
    command = [sys.executable, "-W", "error", "script.py", specimen("lag")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    values, hashes = zip(*map(str.split, done.stdout.splitlines()), strict=True)
    assert values == ("10.0", "20.0", "10.0")
    assert hashes[0] == hashes[2] != hashes[1]
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]
