"""The `cosim` command."""

import contextlib
import signal
import subprocess
import sys

from click.testing import CliRunner

from cosim.cli.main import main


def cosim(*arguments, cwd, **options):
    """As a user starts it. A new process takes a second or two, so prefer `cosim_here`."""
    command = [sys.executable, "-m", "cosim", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)


def cosim_here(*arguments, cwd=".", env=None):
    """The same in this process, with its libraries loaded and its workers warm."""
    words, handler = list(map(str, arguments)), signal.getsignal(signal.SIGTERM)
    try:
        with contextlib.chdir(cwd):
            done = CliRunner().invoke(
                main, words, env=env, catch_exceptions=False, prog_name="cosim"
            )
    finally:
        signal.signal(signal.SIGTERM, handler)
    return subprocess.CompletedProcess(words, done.exit_code, done.stdout, done.stderr)
