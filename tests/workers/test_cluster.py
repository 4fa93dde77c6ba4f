"""A real dask scheduler with two workers, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from distributed import LocalCluster
from specimens import Fault, specimen
from watching import running, wait_for

import cosim
from cosim.report.summary import as_json
from cosim.workers import cluster as client_side
from cosim.workers import cluster_side
from cosim.workers.transfer import Transfer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX links and process trees")
LAW = """
import contextlib, os, time, cosim
from pathlib import Path
from parts.helper import FACTOR

class Law(cosim.Controller):
    reads, writes = {"w": "1"}, {"u": "1"}
    def __init__(self, weights: Path, marks=None):
        self.weights, self.marks = weights, marks
    def start(self, context):
        self.level = FACTOR * float(self.weights.read_text()) * context.seed
        print(self.weights)
        if self.marks and context.seed == 5:
            # Only the first try hangs. The second reads nothing that changes, so it is journalled.
            with contextlib.suppress(FileExistsError):
                os.symlink(str(os.getpid()), f"{self.marks}/stuck")
                time.sleep(1000)
    def step(self, time, w):
        return (self.level * w,)
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "temporary").mkdir()
    environment = os.environ | {
        "TMPDIR": str(folder / "temporary"),
        "COSIM_CACHE": str(folder / "temporary" / "cosim-cache"),
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
        "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "1h",
    }
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    scheduler = LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **local)
    address = scheduler.scheduler_address
    start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
    start += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads=1", "--no-nanny"]
    processes = []

    def with_two_workers():
        while len(running(processes)) < 2:
            options = {"cwd": folder, "env": environment, "stderr": subprocess.DEVNULL}
            processes.append(psutil.Popen(start, **options))
        scheduler.wait_for_workers(2, timeout=60)
        return SimpleNamespace(address=address, workers=processes, folder=folder / "temporary")

    yield with_two_workers
    for process in running(processes):
        process.kill()
        process.wait()
    scheduler.close()


@pytest.fixture
def cluster(scheduler):
    """A worker that an earlier test has killed is replaced, so the tests run in any order."""
    return scheduler()


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("parts").mkdir()
    Path("parts/helper.py").write_text("FACTOR = 2")
    Path("law.py").write_text(LAW)
    Path("weights.txt").write_text("3")
    Path("w.csv").write_text("time,w\n0,1\n2,0.5\n")
    Path("number.txt").write_text("7")
    shutil.copy(specimen("integrator"), "rig.fmu")
    return {
        "plant": {
            "rig": "rig.fmu",
            "other": {
                "use": str(specimen("needy", binary=False, sources=True)),
                "files": "number.txt",
            },
        },
        "duration": 4,
        "inputs": {"w": {"csv": "w.csv"}},
        "controllers": [{"use": "law.py:Law", "options": {"weights": "weights.txt"}}],
        "metrics": {"end": {"final": "y"}, "found": {"final": "from_working_folder"}},
        "sweep": {"seed": list(range(40))},
    }


def is_clean(cluster):
    children = [child for worker in running(cluster.workers) for child in worker.children()]
    return not running(children) and not list(cluster.folder.glob("cosim*"))


def test_it_gives_the_same_results_without_the_clients_files(cluster, scenario, monkeypatch):
    scenario["triggers"] = [{"when": "y > 300", "stop": True}]
    here = cosim.run(scenario)
    connect = client_side._connected

    def without_files(address):
        for name in ("law.py", "parts/helper.py", "weights.txt", "rig.fmu", "w.csv", "number.txt"):
            Path(name).unlink()
        return connect(address)

    monkeypatch.setattr(client_side, "_connected", without_files)
    there = cosim.run(scenario, cluster=cluster.address)
    assert as_json(there) == as_json(here)
    assert there.runs[9].metrics == {"stop_time": None, "end": 9 * 18, "found": 7}
    assert there.runs[39].stopped.time == there.runs[39].trace.time[-1] == 2
    assert there.runs[9].frame.equals(here.runs[9].frame)
    assert there.runs[9].log.startswith(str(cluster.folder))
    assert is_clean(cluster)


def test_files_and_code_are_not_in_the_jobs_and_travel_once(scenario):
    shutil.copy("weights.txt", "same.txt")
    scenario["sweep"]["controllers.Law.options.weights"] = ["weights.txt", "same.txt"]
    transfer = Transfer()
    packed = [transfer.pack([job]) for job in cosim.load(scenario).jobs]
    assert not any(b"FACTOR" in job or bytes(Path.cwd()) in job for job in packed)
    assert len(transfer.contents) == 6  # two FMUs, a file for one, the table, weights and code


def test_a_crash_or_a_hang_costs_one_run_and_no_worker(cluster):
    class Law(cosim.Controller):
        writes = {"u": "1"}

        def step(self, time):
            return (2,)

    scenario = {
        "plant": specimen("faulty"),
        "controllers": [Law],
        "duration": 10,
        "timeout": 1,
        "sweep": {"parameters.fault": [int(Fault.SEGFAULT), int(Fault.HANG), 0]},
    }
    crashed, hung, fine = cosim.run(scenario, cluster=cluster.address).runs
    assert "SIGSEGV" in crashed.error and "timeout" in hung.error
    assert (hung.trace["y"][-1], fine.trace["y"][-1]) == (10, 20)
    assert len(running(cluster.workers)) == 2 and is_clean(cluster)


def test_another_cosim_on_the_workers_is_refused(cluster, scenario, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(client_side, "__version__", "99.0")
        with pytest.raises(cosim.InputError, match=r"the worker tcp.* has cosim .* has 99\.0"):
            cosim.run(scenario, cluster=cluster.address)
    monkeypatch.setattr(cluster_side, "own_version", lambda: "another checkout")
    with pytest.raises(cosim.InputError, match="this machine another checkout; install the same"):
        cosim.run(scenario, cluster=cluster.address)
    assert is_clean(cluster)


def test_a_module_that_the_workers_lack_is_named(cluster, scenario, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    scenario["controllers"][0]["use"] = "law:Law"
    with pytest.raises(cosim.InputError, match=r"cluster's worker on .*: no module 'law'"):
        cosim.run(scenario, cluster=cluster.address)


def test_an_address_where_nothing_answers_is_bad_input(scenario, monkeypatch):
    monkeypatch.setattr(client_side, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{reserved.getsockname()[1]}", ""):
            with pytest.raises(cosim.InputError, match="no dask scheduler answers"):
                cosim.run(scenario, cluster=address)


def test_a_killed_client_leaves_nothing_on_the_workers(cluster, scenario, tmp_path):
    scenario["controllers"][0]["options"]["marks"] = str(tmp_path)
    Path("s.yaml").write_text(json.dumps(scenario))
    command = [sys.executable, "-m", "cosim", "run", "s.yaml", "--cluster", cluster.address]
    with subprocess.Popen(command) as client:
        try:
            wait_for(Path("stuck").is_symlink)
            assert not is_clean(cluster)
        finally:
            client.kill()
    wait_for(lambda: is_clean(cluster), 20)


def test_a_worker_killed_midway_loses_and_doubles_nothing(cluster, scenario, tmp_path):
    scenario["controllers"][0]["options"]["marks"] = str(tmp_path)

    def kill():
        wait_for((tmp_path / "stuck").is_symlink)
        stuck = psutil.Process(int((tmp_path / "stuck").readlink().name))
        next(worker for worker in running(cluster.workers) if worker.pid == stuck.ppid()).kill()
        wait_for(lambda: not running([stuck]))

    killer = threading.Thread(target=kill)
    killer.start()
    result = cosim.run(scenario, cluster=cluster.address, resume="journal")
    killer.join()
    assert len(running(cluster.workers)) == 1
    assert [run.metrics["end"] for run in result.runs] == [18 * seed for seed in range(40)]
    assert len(Path("journal").read_text().splitlines()) == 1 + 40
    wait_for(lambda: is_clean(cluster), 20)


def test_a_study_keeps_its_workers_and_finds_what_it_finds_here(cluster, monkeypatch):
    scenario = {"plant": str(specimen("gain")), "duration": 2, "inputs": {"u": 1}}
    scenario["metrics"] = {"end": {"final": "y"}}
    given = {"vary": "inputs.u=-1..2", "maximise": "end", "runs": 12}
    connected, connections = client_side._connected, []
    monkeypatch.setattr(client_side, "_connected", lambda x: connections.append(x) or connected(x))
    there = cosim.falsify(scenario, cluster=cluster.address, **given)
    assert there.as_json() == cosim.falsify(scenario, in_process=True, **given).as_json()
    assert len(connections) == 1
