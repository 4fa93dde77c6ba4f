"""No command replaces or deletes what is not cosim's own, and a folder changes whole."""

import errno
import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
import zlib
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from shell import cosim as cli
from shell import cosim_here
from specimens import specimen
from watching import wait_for

import cosim
from cosim import SEAL, OutputFile, OutputFolder
from cosim.cli.run import command
from cosim.files import moves
from cosim.files.folder import RECORD
from cosim.scenario.reading import yaml

posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and links")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if ".cosim-" not in name}


def write(folder, files):
    with OutputFolder(folder) as out:
        for name, text in files.items():
            out.write(name, text)


NAMES = st.sets(st.sampled_from(["a", "b", "runs/a", "runs/b"]), min_size=1)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["cosim", "cosim", "user"]), NAMES), max_size=5))
def test_in_any_order_of_events_the_users_files_stay_and_results_never_mix(tmp_path_factory, steps):
    folder, users, ours = tmp_path_factory.mktemp("out"), {}, {}
    for number, (who, names) in enumerate(steps):
        files = dict.fromkeys(sorted(names), f"{who} {number}".encode())
        if who == "user":
            (folder / "runs").mkdir(exist_ok=True)
            for name, text in files.items():
                (folder / name).write_bytes(text)
            users |= files
        elif names & users.keys():
            with pytest.raises(cosim.InputError, match="would be replaced"):
                write(folder, files)
        else:
            write(folder, ours := files)
        assert contents(folder) == ours | users


def test_a_folder_of_the_first_release_is_recognised_also_with_other_line_endings(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"1\r\n")
    (tmp_path / "b.csv").write_bytes(b"1\n")
    digest = hashlib.sha256(b"1\n").hexdigest()
    (tmp_path / RECORD).write_text(json.dumps({"a.csv": digest, "b.csv": digest}))
    write(tmp_path, {"a.csv": "2"})
    assert contents(tmp_path) == {"a.csv": b"2"}


def test_results_and_baselines_below_a_folder_are_not_its_own(tmp_path):
    write(tmp_path, {"metrics.json": "winter", "runs/0-a.csv": "old"})
    for below in ("step", "runs", "baselines"):
        write(tmp_path / below, {"metrics.json": below})
    write(tmp_path, {"metrics.json": "new"})
    below = {f"{name}/metrics.json": name.encode() for name in ("step", "runs", "baselines")}
    assert contents(tmp_path) == {"metrics.json": b"new", **below}


@posix
@pytest.mark.parametrize("name", ["link", "dangling", "folder", "linked_folder/a", "mine/a"])
def test_links_and_folders_are_the_users(tmp_path, name):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "folder").mkdir()
    for link, target in {"link": "mine", "dangling": "none", "linked_folder": "folder"}.items():
        (tmp_path / link).symlink_to(target)
    before = contents(tmp_path)
    with pytest.raises(cosim.InputError, match=name.partition("/")[0]):
        write(tmp_path, {"other": "new", name: "new"})
    assert contents(tmp_path) == before and (tmp_path / "dangling").is_symlink()


@pytest.mark.parametrize("failing", range(6))
def test_a_move_that_fails_is_taken_back_with_all_before_it(tmp_path, monkeypatch, failing):
    write(tmp_path, {"a": "old", "b": "old"})
    calls, rename = iter(range(99)), os.rename

    def locked_once(source, target):
        if next(calls) == failing:
            raise PermissionError(errno.EACCES, "open in a spreadsheet", source)
        rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        for name in ("executable", "_base_executable"):
            patch.setattr(sys, name, str(tmp_path / "no python"))
        patch.setattr(moves.os, "rename", locked_once)
        write(tmp_path, {"a": "new", "c": "new"})
    assert contents(tmp_path) == {"a": b"old", "b": b"old"}
    write(tmp_path, {"a": "newer"})
    assert contents(tmp_path) == {"a": b"newer"}


WRITER = """
import sys, pathlib, cosim
with cosim.OutputFolder(pathlib.Path(sys.argv[1])) as out:
    for number in range(400):
        out.write(str(number), "new")
"""


@posix
@pytest.mark.parametrize(("sign", "left"), [("new/5", b"old"), ("old/0", b"new")])
def test_a_kill_leaves_one_whole_result(tmp_path, sign, left):
    names = list(map(str, range(400)))
    write(tmp_path, dict.fromkeys(names, "old"))
    script = WRITER + "    sys.stdin.read()" * (left == b"old")
    program = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(program, stdin=subprocess.PIPE, start_new_session=True) as writer:
        while not (tmp_path / ".cosim-draft" / sign).exists() and writer.poll() is None:
            pass
        if writer.returncode is None:
            os.killpg(writer.pid, signal.SIGKILL)
    OutputFolder(tmp_path).claim(names)  # waits for the moves
    assert contents(tmp_path) == dict.fromkeys(names, left)
    write(tmp_path, {"0": "next"})
    assert {path.name for path in tmp_path.iterdir()} == {"0", RECORD}


def test_two_writers_take_turns(tmp_path):
    with OutputFolder(tmp_path) as first:
        second = threading.Thread(target=write, args=(tmp_path, {"a": "2", "c": "2"}))
        first.write("a", "1")
        second.start()
        second.join(0.1)
        first.write("b", "1")
    wait_for(lambda: not second.is_alive())
    assert contents(tmp_path) == {"a": b"2", "c": b"2"}


def test_a_sealed_file_is_known_wherever_it_goes_until_it_is_edited(tmp_path):
    OutputFile(tmp_path / "a.md").write(f"one\n<!-- {SEAL} -->\n")
    clone = OutputFile((tmp_path / "a.md").rename(tmp_path / "b.md"))
    clone.write(f"two\n<!-- {SEAL} -->\n")
    clone.path.write_bytes(edited := clone.path.read_bytes().replace(b"two", b"too"))
    clone.withdraw()
    with pytest.raises(cosim.InputError, match="was edited") as refusal:
        clone.write(f"three {SEAL}")
    assert "b.new-1.md" in refusal.value.__notes__[0] and clone.path.read_bytes() == edited
    assert (tmp_path / "b.new-1.md").read_text().startswith("three")
    OutputFile(tmp_path / "b.new-1.md").withdraw()
    assert contents(tmp_path) == {"b.md": edited}


def test_a_file_of_the_first_release_without_a_hash_is_set_aside_once(tmp_path):
    (tmp_path / "a").write_text("by cosim 0.1.0")
    for text in ("one", "two"):
        OutputFile(tmp_path / "a", lambda content: b"0.1.0" in content).write(f"{text} {SEAL}")
    assert contents(tmp_path).keys() == {"a", "a.1.bak"}
    assert (tmp_path / "a.1.bak").read_text() == "by cosim 0.1.0"


LAW = """
import cosim, pathlib
class Law(cosim.Controller):
    reads, writes = {}, {"u": "1"}
    def start(self, context):
        pathlib.Path(__file__).with_name("started").touch()
        print("hello")
    def step(self, time):
        return (1,)
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "law.py").write_text(LAW)
    for name in "st":
        scenario = {
            "plant": str(specimen("integrator")),
            "duration": 4,
            "controllers": ["law.py:Law"],
        }
        (tmp_path / f"{name}.yaml").write_text(json.dumps(scenario))
    return tmp_path


def test_a_clash_is_found_before_the_run(project):
    for name in ("Law.csv", "plot.png"):
        (project / name).write_text("mine")
    before = contents(project)
    done = cosim_here("run", "s.yaml", "--out", ".", cwd=project)
    assert done.returncode == 2 and "Law.csv" in done.stderr and "plot.png" in done.stderr
    assert contents(project) == before


@pytest.mark.usefixtures("no_pictures")
def test_a_clash_that_shows_only_afterwards_loses_no_result(project):
    folder = project / "results" / "s"
    folder.mkdir(parents=True)
    for name in ("Law.log", ".resume"):
        (folder / name).write_text("mine")
    (project / "results" / "t").mkdir()
    (project / "results" / "t" / ".resume").write_text("mine")
    done = cosim_here("run", "s.yaml", "t.yaml", cwd=project)
    assert done.returncode == 2 and str(Path("results/s/new-1")) in done.stderr
    found = contents(project / "results")
    assert found["s/Law.log"] == found["t/.resume"] == b"mine" and "s/metrics.json" not in found
    assert found["s/new-1/Law.log"] == found["t/Law.log"] == b"hello\n"


@pytest.mark.usefixtures("no_pictures")
def test_a_result_neither_deletes_nor_replaces_its_own_input(project, capsys):
    out, plant = project / "out", {"plant": specimen("integrator"), "duration": 4}
    write(out, {"first.csv": "time,u\n0,1\n4,1\n"})
    result = cosim.run(plant | {"inputs": {"u": {"csv": str(out / "first.csv")}}}, in_process=True)
    (trace,) = (one for one in result.write(out) if one.suffix == ".csv")
    assert (out / "first.csv").exists() and "first.csv: this is an input" in capsys.readouterr().err
    replay = cosim.run(plant | {"inputs": {"u": {"csv": str(trace)}}}, in_process=True)
    with pytest.raises(cosim.InputError, match="is an input of the scenario"):
        replay.write(out)


def test_an_edited_file_that_stays_is_named_and_still_known(tmp_path, capsys):
    write(tmp_path, {"rule.csv": "1"})
    (tmp_path / "rule.csv").write_text("with my remarks")
    write(tmp_path, {"pi.csv": "2"})
    assert "rule.csv: this file was edited" in capsys.readouterr().err
    with pytest.raises(cosim.InputError, match="was edited"):
        write(tmp_path, {"rule.csv": "3"})


def test_a_refusal_names_another_commands_result_or_a_damaged_record(tmp_path):
    write(tmp_path, {"metrics.json": "1"})
    with pytest.raises(cosim.InputError, match="result of another cosim command"):
        OutputFolder(tmp_path, ".cosim-identified.json").claim(["metrics.json"])
    (tmp_path / RECORD).write_text("<<<<<<< HEAD")
    with pytest.raises(cosim.InputError, match=f"{RECORD}: .* is damaged"):
        write(tmp_path, {"metrics.json": "2"})


def test_a_users_file_among_the_drafts_stays(tmp_path):
    (tmp_path / ".cosim-draft").mkdir()
    (tmp_path / ".cosim-draft" / "notes.txt").write_text("mine")
    write(tmp_path, {"a": "1"})
    assert [one.name for one in (tmp_path / ".cosim-draft").iterdir()] == ["notes.txt"]


def test_namesakes_keep_their_own_folders_also_when_they_move(tmp_path, monkeypatch):
    def run(folder):
        done = CliRunner().invoke(command, [f"{folder}/step.yaml", "--in-process"])
        return Path(done.stderr.split()[-1]).as_posix()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cosim.report.overview.charts_of", lambda _: [])
    scenario = {"plant": str(specimen("integrator")), "duration": 1, "inputs": {"u": 1}}
    for folder in ("winter", "summer"):
        Path(folder).mkdir()
        Path(folder, "step.yaml").write_text(json.dumps(scenario))
    places = ["results/step", "results/summer/step"]
    assert [run("winter"), run("summer")] == [run("winter"), run("summer")] == places
    Path("summer").rename("hot")
    assert run("hot") == places[1]
    Path("winter").rename("cold")
    assert [run("hot"), run("cold")] == places[::-1]


def test_a_cache_that_is_a_file_is_named(project, monkeypatch):
    monkeypatch.setenv("COSIM_CACHE", str(project / "law.py"))
    with pytest.raises(cosim.InputError, match=r"law\.py: this is a file.*COSIM_CACHE"):
        cosim.run(project / "s.yaml", in_process=True)


@pytest.mark.parametrize("damage", [b"", bytes(300), b"flipped", None])
def test_damage_to_the_cache_of_parsed_yaml_changes_nothing(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "cache"))
    (tmp_path / "a.yaml").write_text("seed: 1")
    yaml.read(tmp_path / "a.yaml")
    (kept,) = (tmp_path / "cache" / "yaml").iterdir()
    whole = kept.read_bytes()
    kept.unlink()
    if damage is None:
        kept.mkdir()
    else:
        flipped = whole[:-30] + bytes([whole[-30] ^ 1]) + whole[-29:]
        kept.write_bytes(flipped if damage == b"flipped" else damage)
    yaml._read.cache_clear()
    assert yaml.read(tmp_path / "a.yaml").data == {"seed": 1}
    assert damage is None or zlib.decompress(kept.read_bytes())


def test_a_build_refuses_before_it_needs_any_tool(tmp_path):
    (tmp_path / "Tank.mo").write_text("model Tank end Tank;")
    (tmp_path / "Tank.fmu").write_text("from a supplier")
    done = cosim_here("build", "Tank.mo", cwd=tmp_path)
    assert done.returncode == 2 and "Tank.fmu: this exists already" in done.stderr


@posix
def test_init_keeps_a_link_that_leads_nowhere(tmp_path):
    (tmp_path / ".gitignore").symlink_to("elsewhere")
    assert cosim_here("init", cwd=tmp_path).returncode == 0
    assert (tmp_path / ".gitignore").is_symlink() and not (tmp_path / "elsewhere").exists()


def test_a_draft_replaces_not_even_cosims_own_file(tmp_path):
    OutputFile(tmp_path / "plant.yaml").write(f"# {SEAL}")
    with pytest.raises(cosim.InputError, match="exists already"):
        OutputFile(tmp_path / "plant.yaml", once=True).claim()


def test_training_refuses_before_it_starts(tmp_path):
    (tmp_path / "mpc.safetensors").write_text("mine")
    done = cli("train", "--controller", "mpc", "--out", ".", cwd=tmp_path, timeout=60)
    assert done.returncode == 2 and "mpc.safetensors: this exists already" in done.stderr


def test_added_files_leave_the_earlier_ones_known(tmp_path):
    for files in ({"a": b"1"}, {"b": b"2"}, {"a": b"3"}):
        OutputFolder(tmp_path).add(files)
    assert contents(tmp_path) == {"a": b"3", "b": b"2"}
