"""The entry point: finds sub-commands without importing the others, and sets the exit status."""

import importlib
import io
import signal
import sys
from importlib.metadata import entry_points
from typing import Any

import click

from cosim import __version__
from cosim.errors import InputError, SimulationError

BUILT_IN = ("run", "check", "inspect", "identify", "build", "init", "schema")
PLUG_INS = "cosim.commands"

MISSED, BAD_INPUT, FAILED, INTERRUPTED = 1, 2, 3, 130


class Commands(click.Group):
    """The built-in commands, and those that installed packages add."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*BUILT_IN, *sorted(entry_points(group=PLUG_INS).names)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in BUILT_IN:
            command = importlib.import_module(f"cosim.cli.{cmd_name}").command
        elif found := entry_points(group=PLUG_INS, name=cmd_name):
            command = found[cmd_name].load()
        return command

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
        if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take CO₂
            sys.stdout.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, status = str(error), BAD_INPUT
        except SimulationError as error:
            message, status = str(error), FAILED
        except BrokenPipeError:
            raise
        except OSError as error:
            message, status = f"{error.filename or 'cosim'}: {error.strerror or error}", BAD_INPUT
        except KeyboardInterrupt:
            message, status = "Interrupted.", INTERRUPTED
        click.echo(message, err=True)
        raise click.exceptions.Exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cosim")
def main() -> None:
    """Simulate FMU plants beside controllers, from YAML scenarios.

    Exit status: 0 fine, 1 a check missed, 2 bad input, 3 a simulation failed.
    """
