"""A closed pipe, a full disk, too little memory and a damaged cache lose nothing, and are named."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from shell import cosim as cli
from specimens import specimen

import cosim
from cosim.fmi.archive import unpack

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's limits and mounts")
COSIM = [sys.executable, "-m", "cosim"]


@pytest.fixture
def project(tmp_path):
    scenario = {"plant": str(specimen("integrator")), "duration": 4, "inputs": {"u": 1}}
    scenario |= {"metrics": {"end": {"final": "y"}}, "expect": {"*": {"end": {"max": 1}}}}
    (tmp_path / "s.yaml").write_text(json.dumps(scenario))
    return tmp_path


def test_a_closed_pipe_loses_no_file_and_not_the_status(project):
    reader, writer = os.pipe()
    os.close(reader)
    for arguments, status in {
        "run s.yaml --set plots=[]": 1,
        "run none.yaml": 2,
        "--help": 0,
        "init p": 0,
    }.items():
        done = subprocess.run(
            [*COSIM, *arguments.split()], cwd=project, stdout=writer, stderr=writer
        )
        assert done.returncode == status, arguments
    os.close(writer)
    assert (project / "results/s/report.html").exists() and (project / "p/.gitignore").exists()


def test_output_that_is_lost_to_a_full_disk_is_no_success(tmp_path):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COSIM, "init"], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 3 and b"standard output: the disk is full" in done.stderr


def message(done):
    """What a command said, less the lines of progress that come first on a busy machine."""
    return re.sub(r"(?m)^\[\S+\] \d+/\d+ runs.*\n", "", done.stderr)


def on_a_small_disk(project, mebibytes, script):
    """Run shell commands, for which the folder `small` is a file system of this size."""
    (project / "small").mkdir()
    mount = f"mount -t tmpfs -o size={mebibytes}m none small"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*command, mount], cwd=project).returncode:
        pytest.skip("no file system can be mounted here")
    script = f'{mount}; cosim() {{ "{sys.executable}" -m cosim "$@"; }}; {script}'
    environment = {**os.environ, "TMPDIR": str(project)}
    return subprocess.run(
        [*command, script], cwd=project, env=environment, capture_output=True, text=True
    )


def test_a_full_results_disk_leaves_the_earlier_result_whole(project):
    done = on_a_small_disk(
        project,
        2,
        "cosim run s.yaml --out small; cp -r small before; "
        "cosim run s.yaml --out small --set duration=200000; echo status $?; diff -r before small",
    )
    assert done.stdout.endswith("status 3\n") and done.returncode == 0
    assert "small/open_loop.csv: the disk is full" in done.stderr
    [kept] = project.glob("kept-by-cosim-*/small")
    assert str(kept) in done.stderr and (kept / "report.html").exists()


def test_a_full_temporary_folder_is_not_the_plants_fault(project):
    done = on_a_small_disk(project, 2, "TMPDIR=$PWD/small cosim run s.yaml --set duration=200000")
    assert done.returncode == 3 and not (project / "results").exists()
    assert message(done).startswith(
        f"{project / 'small'}: in the temporary folder, the disk is full"
    )


def test_a_full_cache_is_not_the_exports_fault(project):
    done = on_a_small_disk(project, 2, "COSIM_CACHE=small cosim run cold_start_-20")
    assert done.returncode == 3 and "in cosim's cache, the disk is full" in done.stderr


def test_memory_that_runs_out_in_a_controller_fails_its_run(project):
    class Greedy(cosim.Controller):
        reads, writes = {}, {"u": "1"}

        def step(self, time):
            return (len(bytes(2**60)),)

    run = cosim.run({"plant": specimen("integrator"), "duration": 1}, controllers=Greedy).runs[0]
    assert "'Greedy' failed at t = 0 s: out of memory" in run.error


def test_memory_that_runs_out_in_cosim_is_named(project):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    done = cli("run", "s.yaml", "--set", "duration=5e7", cwd=project, preexec_fn=limit)
    assert done.returncode == 3 and message(done).startswith("out of memory")


def test_the_cache_mends_itself(tmp_path):
    fmu = str(specimen("integrator"))
    scenario = {"plant": {"a": {"use": fmu}}, "duration": 4, "inputs": {"u": 1}}
    (tmp_path / "s.yaml").write_text(json.dumps(scenario))
    script = "import cosim; print(cosim.run('s.yaml', in_process=True).runs[0].trace['y'][-1])"
    environment = {**os.environ, "COSIM_CACHE": str(tmp_path / "cache")}

    def answer():
        return subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment
        )

    assert answer() == b"4.0\n"
    for file in (tmp_path / "cache").rglob("*"):
        if file.is_file():
            os.truncate(file, file.stat().st_size // 2)
    assert answer() == b"4.0\n"


def test_damage_that_keeps_size_and_date_is_mended_in_a_running_program(tmp_path, monkeypatch):
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path))
    fmu = specimen("integrator", starts={"gain": 3.25})
    cosim.describe_plant(fmu)
    [binary] = unpack(fmu).glob("binaries/*/*.so")
    whole, dated = binary.read_bytes(), binary.stat()
    binary.write_bytes(whole[:4096] + bytes(len(whole) - 4096))
    os.utime(binary, ns=(dated.st_atime_ns, dated.st_mtime_ns))
    cosim.describe_plant(fmu)
    assert binary.read_bytes() == whole
