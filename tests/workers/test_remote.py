"""An object in a worker: calls, failures, the watchdog, Ctrl-C and forks."""

import multiprocessing
import os
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from watching import running, wait_for, watch_only_after

from cosim.errors import SimulationError
from cosim.workers import process
from cosim.workers.process import WorkerLostError
from cosim.workers.remote import Remote

COUNTER = """
import os, threading, time
from cosim.workers.worker import shared_memory, waiting

class Counter:
    memory = shared_memory(8)
    def add(self, amount):
        print("adding", amount)
        self.memory[0] += amount
        return self.memory[0]
    def do(self, code):
        return eval(code)
    def pause(self, seconds):
        with waiting():
            print("sleeping")
            time.sleep(seconds)
            print("awake")
    def refuse(self):
        raise ValueError(threading.Lock())
"""


def counter():
    remote = Remote()
    remote.create(eval, f"exec({COUNTER!r}, names := {{}}) or names['Counter']()", {})
    return remote


def test_it_keeps_its_state_and_leaves_none_for_the_next():
    workers = []
    while len(set(workers)) == len(workers):  # idle workers of earlier tests take turns
        assert len(workers) < 20, "no worker is used twice"
        with counter() as remote:
            assert remote.call("do", "os.listdir()") == []
            assert [remote.call("add", n) for n in (1, 2)] == [1, 3]
            workers.append(remote.call("do", "open('left', 'w').close() or os.getpid()"))
        assert (remote.memory()[0], remote.log()) == (3, "adding 1\nadding 2\n")
    with pytest.raises(WorkerLostError, match="closed"):
        remote.call("add", 1)


def test_an_error_is_raised_here_and_the_object_lives_on():
    with counter() as remote:
        with pytest.raises(ZeroDivisionError):
            remote.call("do", "1 / 0")
        with pytest.raises(TypeError, match="pickle"):
            remote.call("do", "threading.Lock()")
        with pytest.raises(TypeError, match="pickle"):
            remote.call("add", threading.Lock())
        with pytest.raises(SimulationError, match=r"ValueError: <unlocked"):
            remote.call("refuse")
        assert remote.call("add", 1) == 1


def test_memory_and_log_outlast_a_crash():
    with counter() as remote:
        remote.call("add", 7)
        for _ in range(2):
            with pytest.raises(WorkerLostError, match=r"SIGABRT|abort\(\)"):
                remote.call("do", "os.abort()")
        assert (remote.memory()[0], remote.log()) == (7, "adding 7\n")


def test_only_a_call_that_makes_no_progress_is_a_hang(monkeypatch):
    monkeypatch.setattr(process, "PATIENCE", 0.3)
    watch_only_after("sleeping", monkeypatch)
    with counter() as remote:
        remote.call("do", "print('sleeping')", timeout=60)
        time.sleep(0.7)
        remote.call("do", "print('awake')", timeout=60)
        remote.call("pause", 0.7)
        remote.call("pause", 0.7, timeout=0.3)
        with pytest.raises(WorkerLostError, match="it hung"):
            remote.call("do", "print('sleeping'), time.sleep(1000)")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_after_ctrl_c_no_call_gets_the_answer_of_another():
    with counter() as remote:
        with pytest.raises(KeyboardInterrupt):
            remote.call("do", f"time.sleep(0.1), os.kill({os.getpid()}, 2), time.sleep(5)")
        with pytest.raises(WorkerLostError, match="interrupted"):
            remote.call("add", 1)


def test_one_that_is_dropped_takes_its_worker_along():
    remote = counter()
    worker = remote.call("do", "os.getpid()")
    del remote
    assert not psutil.pid_exists(worker)


@pytest.mark.skipif(sys.platform != "linux", reason="fork")
def test_a_forked_daemon_has_workers_of_its_own_and_leaves_nothing():
    def in_child(inherited, pipe):
        with pytest.raises(WorkerLostError, match="belongs to the parent"):
            inherited.call("add", 1)
        inherited.close()
        own = counter()
        pipe.send(own.call("do", "os.getpid(), os.getcwd()"))
        time.sleep(1000)

    forking = multiprocessing.get_context("fork")
    here, there = forking.Pipe()
    with counter() as remote:
        child = forking.Process(target=in_child, args=(remote, there), daemon=True)
        child.start()
        assert here.poll(60)
        pid, folder = here.recv()
        worker = psutil.Process(pid)
        child.terminate()
        child.join()
        wait_for(lambda: not running([worker]) and not Path(folder).parents[1].exists(), 20)
        assert remote.call("add", 1) == 1
