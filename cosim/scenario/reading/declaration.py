"""Finds out what a user's code declares. That means running it, so this is done in a worker."""

import contextlib
import difflib
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cosim.controller import Controller
from cosim.errors import InputError, SimulationError
from cosim.plan import Code, PythonLaw
from cosim.scenario.reading.options import options_of
from cosim.shortage import shortage
from cosim.simulation.actors import arguments_of
from cosim.simulation.failure import cause_of
from cosim.text import spelt
from cosim.workers.worker import end_if_crashed


@dataclass(frozen=True)
class Declaration:
    """What a controller says of itself, given its options."""

    period: Any
    reads: Mapping[str, str]
    writes: Mapping[str, str]
    records: Mapping[str, str]
    options: Mapping[str, Any]
    """The scenario's, with each path, and each default that is one, as an `Asset`."""
    optional: frozenset[str] = frozenset()
    fallbacks: Mapping[str, str] = field(default_factory=dict)
    defaults: tuple[tuple[str, str], ...] = ()


def call_here(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call one of the functions below. Bad input is a `ValueError`, and a bug `SimulationError`."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return function(*arguments)
    except (InputError, ValueError) as error:
        raise ValueError(str(error)) from error
    except ModuleNotFoundError as error:
        raise ValueError(f"{cause_of(error)}; install it, or put it beside that file") from error
    except (ImportError, SyntaxError, TypeError, OSError) as error:
        end_if_crashed(error)
        if shortage(error):
            raise SimulationError(cause_of(error)) from error
        raise ValueError(f"{cause_of(error)}; mend the code, or its options") from error
    except (Exception, SystemExit) as error:
        raise SimulationError(cause_of(error)) from error


def check_function(code: Code) -> None:
    """Make sure that a metric's function can be loaded."""
    if not callable(code.load()):
        raise ValueError("this is not a function; name one that takes the frame")


def declare(code: Code, options: Mapping[str, Any], folders: Mapping[str, Path]) -> Declaration:
    """Build a controller once. `folders` has each option's base folder, and a default at ''."""
    kind = code.load()
    if not (isinstance(kind, type) and issubclass(kind, Controller)):
        name = getattr(kind, "__name__", f"{kind!r:.80}")
        raise ValueError(f"{name} is not a controller class; derive one from cosim.Controller")
    options = options_of(kind, options, folders)
    controller = kind(**arguments_of(options))
    _check_members(controller)
    records = controller.records
    if not isinstance(records, Mapping):
        records = dict.fromkeys([records] if isinstance(records, str) else records, "")
    reads, writes = dict(controller.reads), dict(controller.writes)
    listed = controller.optional
    optional = frozenset([listed] if isinstance(listed, str) else listed)
    fallbacks = dict(controller.fallbacks)
    parameters = inspect.signature(kind).parameters.values()
    defaults = tuple((x.name, spelt(x.default)) for x in parameters if x.default is not x.empty)
    return Declaration(
        controller.period, reads, writes, dict(records), options, optional, fallbacks, defaults
    )


def _check_members(controller: Controller) -> None:
    name = type(controller).__name__
    for side in ("reads", "writes"):
        signals = getattr(controller, side)
        if not isinstance(signals, Mapping) or not all(isinstance(x, str) for x in signals):
            raise ValueError(f'{name}.{side} is not a mapping; write {side} = {{"signal": "unit"}}')
    setters = [one for one in (controller, *type(controller).__mro__) if "period" in vars(one)]
    if setters == [Controller] and (alike := _like_period(type(controller))):
        raise ValueError(f"{name} has `{alike}` but no `period`, which is then 1 s; set `period`")
    remedy = f"define step({', '.join(['self', 'time', *controller.reads])})"
    try:
        arguments = inspect.signature(controller.step).bind("time", *controller.reads).arguments
    except (AttributeError, TypeError):
        raise ValueError(f"{name} has no step that fits `reads`; {remedy}") from None
    for argument, signal in arguments.items():
        if argument in controller.reads and isinstance(signal, str) and signal != argument:
            raise ValueError(
                f"{name}.step would get {signal} as its argument {argument}, since values arrive "
                f"in the order of `reads`; {remedy}"
            )
    try:
        inspect.signature(controller.start).bind("context")
    except TypeError:
        raise ValueError(f"{name}.start is given a context; define start(self, context)") from None


def _like_period(kind: type) -> str | None:
    numbers = (x for x in dir(kind) if isinstance(getattr(kind, x, None), int | float | str))
    names = {x.casefold(): x for x in numbers if x != "period" and not x.startswith("_")}
    return next((names[x] for x in difflib.get_close_matches("period", names, cutoff=0.8)), None)


def options_alike(law: PythonLaw, changes: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The options of `law` after each change of numbers or quantities, in its class's units.

    It raises `ValueError` if the class would then declare another period or other signals.
    """
    kind = law.code.load()

    def declared(options: Mapping[str, Any]) -> str:
        one = kind(**arguments_of(options))
        return repr((one.period, one.reads, one.optional, one.fallbacks, one.writes, one.records))

    def changed(change: Mapping[str, Any]) -> dict[str, Any]:
        options = {**law.options, **change}
        has_units = any(isinstance(value, str) for value in change.values())
        return options_of(kind, options, {"": Path()}) if has_units else options

    choices = [*map(changed, changes)]
    if len({*map(declared, [law.options, *choices])}) > 1:
        raise ValueError("the options change the wiring")
    return choices
