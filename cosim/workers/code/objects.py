"""Classes, functions and other objects that were handed over in Python."""

import functools
import hashlib
import inspect
import io
import pickle
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import CodeType, ModuleType
from typing import Any

from cosim.plan import Code
from cosim.workers.code.modules import combined, installed, users_file

_registry_lock = threading.Lock()


@dataclass(frozen=True)
class ByValue:
    """Something from a script or a notebook, as it was when the scenario was loaded."""

    pickled: bytes = field(repr=False)
    hash: str
    original: Any = field(default=None, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return ByValue, (self.pickled, self.hash)

    def load(self) -> Any:
        """A copy; but a class or function is itself in the process that it came from."""
        return pickle.loads(self.pickled) if self.original is None else self.original


@dataclass(frozen=True)
class Local(ByValue):
    """Something that cannot be copied, such as a queue. It serves only in this process."""

    refusal: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        raise ValueError(self.refusal)


def of_object(thing: Any) -> Code:
    """A library's class or function by its name, and anything else by value if it can be."""
    module, name = getattr(thing, "__module__", None), getattr(thing, "__qualname__", None)
    importable = module != "__main__" and hasattr(sys.modules.get(module or ""), "__file__")
    if module and name and importable and "<" not in name and not users_file(module):
        return installed(module, name)
    everything = _users_modules(len(sys.modules))
    # A module that holds a lock or a C library cannot be pickled, so the worker has to import it.
    for modules in (everything, [one for one in everything if one.__name__ == module], []):
        try:
            with _registry_lock, _by_value(modules):
                return ByValue(*_pickled(thing), thing if name else None)
        except Exception as error:  # each type refuses in its own way
            cause = error
    label = source = name or type(thing).__name__
    with suppress(OSError, TypeError):
        source = inspect.getsource(thing if name else type(thing))
    refusal = (
        f"{label} cannot be sent to a worker ({cause}); create that object in the controller's "
        "start method, or run with in_process=True"
    )
    return Local(b"", combined([source]), thing, refusal)


@functools.lru_cache(maxsize=1)
def _users_modules(_count: int) -> list[ModuleType]:
    found = {name: users_file(name) or "" for name in list(sys.modules)}
    return [sys.modules[name] for name, file in found.items() if file.endswith(".py")]


@contextmanager
def _by_value(modules: Sequence[ModuleType]) -> Iterator[None]:
    import cloudpickle

    before = cloudpickle.list_registry_pickle_by_value()
    added = {
        name: one for one in modules if (name := one.__name__) in sys.modules and name not in before
    }
    for module in added.values():
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added.values():
            cloudpickle.unregister_pickle_by_value(module)


def _pickled(thing: Any) -> tuple[bytes, str]:
    """The pickle, and a hash that is the same when the script or notebook is started again."""
    import cloudpickle

    class Steady(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, one: Any) -> Any:
            if isinstance(one, CodeType):  # a notebook's cells get new file names each time
                return self.dispatch_table[CodeType](one.replace(co_filename="", co_firstlineno=1))
            reduced = super().reducer_override(one)
            if isinstance(one, type) and isinstance(reduced, tuple) and len(reduced) > 2:
                return reduced[0], (one.__qualname__, one.__bases__), *reduced[2:]  # no random id
            return reduced

    steady = io.BytesIO()
    Steady(steady).dump(thing)
    return cloudpickle.dumps(thing), hashlib.sha256(steady.getbuffer()).hexdigest()
