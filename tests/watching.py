"""Waits for what other processes do, and finds what they leave behind."""

import contextlib
import time

import psutil
from click.testing import CliRunner

from cosim.cli.main import main


def wait_for(condition, seconds=60):
    """The first true value of `condition()`."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "waited in vain"
        time.sleep(min(0.02 + waited / 4, 0.25))
    return value


def running(processes):
    """Those of some `psutil` processes that have not ended."""
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def command(*arguments):
    """The `cosim` command in this process and its working folder, with the pool's warm workers."""
    done = CliRunner().invoke(main, list(map(str, arguments)))
    assert isinstance(done.exception, SystemExit | None), done.exception
    return done
