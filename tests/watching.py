"""Waits for what other processes do, and finds what they leave behind."""

import contextlib
import time

import psutil

from cosim.workers import channel, process


def wait_for(condition, seconds=60):
    """The first true value of `condition()`."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "waited in vain"
        time.sleep(min(0.02 + waited / 4, 0.25))
    return value


def watch_only_after(words, monkeypatch):
    """Stops the watchdog's clock unless the last line of a worker's log has these words.

    So a test can set a short timeout for a hang, and a slow machine cannot use it up beforehand.
    """
    start_of = process._start_of

    def as_if_waiting(file):
        if file.name == channel.WAITING:
            last_line = channel.read_log(file.parent).strip().rpartition("\n")[2]
            if words not in last_line:
                return b"\1"
        return start_of(file)

    monkeypatch.setattr(process, "_start_of", as_if_waiting)


def running(processes):
    """Those of some `psutil` processes that have not ended."""
    found = []
    for one in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if one.is_running() and one.status() != psutil.STATUS_ZOMBIE:
                found.append(one)
    return found
