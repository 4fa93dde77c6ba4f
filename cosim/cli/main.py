"""The entry point: finds sub-commands without importing the others, and sets the exit status."""

import atexit
import gc
import importlib
import signal
from typing import TYPE_CHECKING, Any

import click

from cosim import __version__
from cosim.cli import streams
from cosim.errors import InputError, SimulationError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

BUILT_IN = (
    "run",
    "check",
    "tune",
    "calibrate",
    "falsify",
    "inspect",
    "identify",
    "build",
    "init",
    "schema",
)
PLUG_INS = "cosim.commands"

MISSED, BAD_INPUT, FAILED, INTERRUPTED = 1, 2, 3, 130
IN_USE = (5, 32, 1224)
"""Windows's errors for a file that another program has open."""


class Commands(click.Group):
    """The built-in commands, and those that installed packages add."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*BUILT_IN, *sorted(_plug_ins().names)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in BUILT_IN:
            command = importlib.import_module(f"cosim.cli.{cmd_name}").command
        elif found := _plug_ins().select(name=cmd_name):
            command = found[cmd_name].load()
        if command:  # click would cut each summary in `cosim --help` to one line
            command.short_help = command.get_short_help_str(limit=200)
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        # Imports make many objects and no garbage. Searching them, now and again at the exit,
        # would take a sixth of a short command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        streams.protect()
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
        try:
            with streams.delivered():
                return super().invoke(ctx)
        except (click.exceptions.Exit, click.Abort, click.ClickException):
            raise
        except (Exception, KeyboardInterrupt) as error:
            message, status = explained(error)
        click.echo(message, err=True)
        raise click.exceptions.Exit(status)


def _plug_ins() -> "EntryPoints":
    from importlib.metadata import entry_points  # late, so that a run's helpers start sooner

    return entry_points(group=PLUG_INS)


def explained(error: BaseException) -> tuple[str, int]:
    """What to tell the user, and the exit status."""
    from cosim.shortage import described, shortage

    if found := shortage(error):
        message, status = described(found), FAILED
    elif isinstance(error, InputError):
        message, status = str(error), BAD_INPUT
    elif isinstance(error, SimulationError):
        message, status = str(error), FAILED
    elif isinstance(error, OSError):
        message, status = f"{error.filename or 'cosim'}: {error.strerror or error}", BAD_INPUT
        if getattr(error, "winerror", None) in IN_USE:
            message += "; if the file is open in a program such as Excel, close it there"
    elif isinstance(error, KeyboardInterrupt):
        message, status = "Interrupted.", INTERRUPTED
    else:  # Python's own status would be 1, which CI takes for a regression.
        import traceback

        return "".join(traceback.format_exception(error)) + "This is a fault in cosim.", FAILED
    return "\n".join([message, *getattr(error, "__notes__", ())]), status


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cosim")
def main() -> None:
    """Simulate FMU plants beside controllers, from YAML scenarios.

    Exit status: 0 fine, 1 a check missed, 2 bad input, 3 a simulation or cosim itself failed, or
    the disk or the memory ran out.
    """
