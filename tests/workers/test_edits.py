"""One result never mixes versions of a file, and workers agree with the process that calls them."""

import enum
import importlib
import sys
import zipfile
from pathlib import Path

import pytest
from specimens import specimen

import cosim

LAW = """
import cosim, linecache, pathlib
here = pathlib.Path(__file__).parent
{top}
class Law(cosim.Controller):
    writes = {{"u": "1"}}
    def __init__(self, file: pathlib.Path | None = None):
        self.file = file
    def start(self, context):
        self.gain = float({gain})
        if context.seed == 2:
            {edit}
    def step(self, time):
        return (self.gain,)
"""
EDIT = "(here / 'gain.txt').write_text('2')"
READ = "(here / 'gain.txt').read_text()"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """One folder on the path for all tests, so that they share their workers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder := tmp_path_factory.mktemp("library"))
        yield folder


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, library):
    monkeypatch.chdir(tmp_path)
    Path("gain.txt").write_text("1")
    yield
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]


def module(library, name, text):
    (file := library / f"{name.replace('.', '/')}.py").parent.mkdir(exist_ok=True)
    file.write_text(text)
    importlib.invalidate_caches()
    return importlib.import_module(name.removesuffix(".__init__"))


def law(gain=READ, edit="pass", top=""):
    Path("law.py").write_text(LAW.format(gain=gain, edit=edit, top=top))
    return "law.py:Law"


def sweep(use, seeds=(1, 2, 3), **options):
    entry = {"use": use, "name": "law", "options": options}
    scenario = {"plant": specimen("lag"), "duration": 1, "controllers": [entry]}
    return scenario | {"sweep": {"seed": list(seeds)}}


def outcome(scenario, **how):
    """Each run's command or its error, and all notes."""
    runs = cosim.run(scenario, jobs=1, **how).runs
    notes = " ".join({note for run in runs for note in run.notes})
    return [run.error or run.trace["u"][0] for run in runs], notes


@pytest.mark.parametrize("resume", [None, "journal"])
@pytest.mark.parametrize(
    "gain", [READ, "linecache.getline(str(here / 'gain.txt'), 1)", "len(list(here.glob('*.txt')))"]
)
def test_runs_from_before_an_edit_are_repeated(gain, resume, capsys):
    edit = "(here / 'more.txt').touch()" if "glob" in gain else EDIT
    Path("journal").touch()
    assert outcome(sweep(law(gain, edit)), resume=resume) == ([2, 2, 2], "")
    assert "has changed; repeating 2 run(s)" in capsys.readouterr().err


def test_so_are_runs_that_were_reused():
    use = law(edit=EDIT)
    assert outcome(sweep(use, [0, 1]), resume="journal") == ([1, 1], "")
    assert outcome(sweep(use, [0, 1, 2, 3]), resume="journal") == ([2, 2, 2, 2], "")


def test_a_file_that_every_run_rewrites_is_named_and_nothing_is_repeated():
    count = f"[x := int({READ}), (here / 'gain.txt').write_text(str(x + 1))][0]"
    commands, notes = outcome(sweep(law(count)))
    assert commands == [1, 2, 3]
    assert "gain.txt changed while runs read it" in notes


def test_a_log_that_the_runs_keep_is_no_edit():
    log = "(here / 'log').exists(), (f := open(here / 'log', 'a')).write('x'), f.close()"
    assert outcome(sweep(law(f"[1, {log}][0]"))) == ([1, 1, 1], "")
    assert Path("log").read_text() == "xxx"


def test_after_an_edit_to_an_options_file_runs_fail_by_name():
    [first, *later], _ = outcome(sweep(law("self.file.read_text()", EDIT), file="gain.txt"))
    assert first == 1
    assert all("gain.txt changed after the scenario was loaded" in error for error in later)


def test_after_an_edit_to_an_fmu_runs_fail_by_name():
    Path("rig.fmu").write_bytes(Path(specimen("lag")).read_bytes())
    scenario = sweep(law(1, "(here / 'rig.fmu').write_text('')")) | {"plant": "rig.fmu"}
    [first, _, last], _ = outcome(scenario)
    assert first == 1
    assert "rig.fmu changed after the scenario was loaded" in last


def test_the_runs_of_a_named_module_end_up_with_one_version(library):
    edit = (
        r"(file := pathlib.Path(__file__)).write_text(file.read_text().replace('(%d)' % 1, '(2)'))"
    )
    crash = f"{edit}, __import__('os')._exit(1)"  # so that another worker takes over
    (library / "own_edited.py").write_text(LAW.format(top="", gain=1, edit=crash))
    [first, _, last], notes = outcome(sweep("own_edited:Law"))
    assert first == last == 2
    assert "code in own_edited changed" in notes


def test_runs_are_repeated_after_an_edit_to_a_file_that_an_fmu_names(capsys):
    named = f"""<ScalarVariable name="fileName" valueReference="99" causality="parameter"
        variability="fixed"><String start="{Path("gain.txt").absolute()}"/></ScalarVariable>"""
    end = b"</ModelVariables>"
    with zipfile.ZipFile(specimen("integrator")) as old, zipfile.ZipFile("rig.fmu", "w") as new:
        for name in old.namelist():
            added = named.encode() * name.endswith(".xml")
            new.writestr(name, old.read(name).replace(end, added + end))
    once = f"(here / 'done').exists() or ({EDIT}, (here / 'done').touch())"
    assert outcome(sweep(law(1, once)) | {"plant": "rig.fmu"}) == ([1, 1, 1], "")
    assert "gain.txt has changed; repeating 2 run(s)" in capsys.readouterr().err


def test_an_edit_to_a_table_has_no_effect():
    Path("u.csv").write_text("time,u\n0,1\n1,1\n")
    edit = r"(here / 'u.csv').write_text('time,u\n0,2\n1,2\n')"
    use = law(1, edit, "")
    Path("law.py").write_text(Path("law.py").read_text().replace('{"u"', '{"v"'))
    assert outcome(sweep(use) | {"inputs": {"u": {"csv": "u.csv"}}})[0] == [1, 1, 1]
    assert Path("u.csv").read_text().endswith("2\n")


@pytest.mark.parametrize("in_process", [False, True])
def test_linecache_is_not_stale(in_process):
    use = law("linecache.getline(str(here / 'gain.txt'), 1)")
    for gain in (1, 2):
        Path("gain.txt").write_text(str(gain))
        assert outcome(sweep(use, [1]), in_process=in_process) == ([gain], "")


def test_nor_is_a_cache_that_a_module_only_holds(library):
    (library / "own_cache.py").write_text(
        "import functools, pathlib\nread = functools.cache(pathlib.Path.read_text)"
    )
    use = law("own_cache.read(here / 'gain.txt')", top="import own_cache")
    for gain in (1, 2):
        Path("gain.txt").write_text(str(gain))
        assert outcome(sweep(use), resume="journal") == ([gain] * 3, "")


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("own_a", "from own_a.gains import GAIN"),
        ("own_b", "from .gains import GAIN"),
        ("own_c", "GAIN = __import__('importlib').import_module('own_c.gains').GAIN"),
    ],
)
def test_a_module_that_is_imported_in_a_step_travels_as_it_is(library, name, statement):
    module(library, f"{name}.__init__", "")
    gains = module(library, f"{name}.gains", "GAIN = 1")
    helper = module(library, f"{name}.helper", f"def gain():\n    {statement}\n    return GAIN")
    read = helper.gain

    class Law(cosim.Controller):
        writes = {"u": "1"}

        def step(self, time):
            return (read(),)

    for gains.GAIN in (2, 3):
        assert outcome(sweep(Law, [1])) == ([gains.GAIN], "")
        assert outcome(sweep(Law, [1]), in_process=True) == ([gains.GAIN], "")


def test_a_setting_that_the_worker_lacks_is_named(library):
    gains = module(library, "own_gains", "import threading\nLOCK, GAIN = threading.Lock(), [1]")
    top = "import own_gains"
    named = module(library, "own_law", LAW.format(top=top, gain="own_gains.GAIN[0]", edit="pass"))
    uses = "own_law:Law", law("own_gains.GAIN[0]", top=top), named.Law
    for use in uses:
        assert outcome(sweep(use, [1])) == ([1], "")
    gains.GAIN[0] = 5
    for use in uses:
        commands, notes = outcome(sweep(use, [1]))
        assert commands == [1]
        assert "imports own_gains from its file, where GAIN is not as in" in notes
    named.Law.period = 0.5
    assert "own_law from its file, where Law is not" in outcome(sweep(uses[0], [1]))[1]


@pytest.mark.parametrize("in_process", [False, True])
def test_a_loaded_class_stays_as_it_was(in_process):
    gains = [1]
    Mode = enum.Enum("Mode", "ON OFF")

    class Law(cosim.Controller):
        writes, offset = {"u": "1"}, 10

        def __init__(self, mode=None):
            self.on = mode is Mode.ON

        def step(self, time):
            return (self.on * (gains[0] + self.offset),)

    loaded = cosim.load(sweep(Law, [1], mode=Mode.ON))
    gains[0], Law.offset = 2, 20
    with pytest.raises(cosim.InputError):
        loaded.bind({"duration": "long"})
    for one in (loaded, loaded.bind({"duration": 2})):
        assert outcome(one, in_process=in_process) == ([11], "")
    assert Law(Mode.ON).step(0) == (22,)
