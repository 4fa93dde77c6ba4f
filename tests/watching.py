"""Waits for what other processes do, and finds what they leave behind."""

import contextlib
import time

import psutil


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
