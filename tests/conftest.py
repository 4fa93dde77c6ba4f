import compileall
import gc
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
import specimens
from hypothesis import settings

CHECKOUT = Path(__file__).parent.parent
MEMORY = Path("/dev/shm")

# One cache for all tests, away from the user's, and one thread for each of the parallel tests.
os.environ["COSIM_CACHE"] = str(CHECKOUT / ".tests_cache")
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

gc.set_threshold(20_000)  # large libraries are imported much faster with fewer collections
specimens.OPTIMISATION = "-O0"  # compiles in half the time; only the benchmarks need speed

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def memory_serves_as_a_disk():
    """Whether it has room, and lets the libraries of FMUs be loaded from it."""
    return (
        hasattr(os, "statvfs")
        and os.access(MEMORY, os.W_OK)
        and shutil.disk_usage(MEMORY).free > 2**32
        and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC
    )


def pytest_configure(config):
    # A shell has its background jobs ignore Ctrl-C, and the processes that tests start inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Each run has a folder of its own, and on some disks its removal takes longer than a short run.
    if "TMPDIR" not in os.environ and memory_serves_as_a_disk():
        os.environ["TMPDIR"] = tempfile.tempdir = str(MEMORY)
    # Under PYTHONDONTWRITEBYTECODE, each of some hundred new processes would compile cosim again.
    if not hasattr(config, "workerinput"):
        for package in ("cosim", "controllers"):
            compileall.compile_dir(CHECKOUT / package, quiet=2)


def pytest_collection_finish():
    """Spare the garbage collector from walking through all libraries and tests again and again."""
    gc.freeze()


@pytest.fixture
def no_pictures(monkeypatch):
    """Leaves PNG files empty, for a test that is not about them: each takes half a second."""
    monkeypatch.setattr("cosim.report.picture.as_png", lambda *content: b"")
