"""Code that travels whole: a file with its neighbours, or an object handed over in Python.

It is copied when the scenario is loaded, and rebuilt for each run. So an edit during a sweep
changes nothing, no run sees what another left in a global, and a cluster needs no shared disk.
"""

import ast
import functools
import hashlib
import importlib.util
import inspect
import io
import pickle
import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from cosim.workers.code.by_name import ByName, installed, is_of_a_library, users_file
from cosim.workers.code.importing import Script, Source
from cosim.workers.code.states import combined

_registry_lock = threading.Lock()


@dataclass(frozen=True)
class ByValue:
    """A pickle that gives a class, a function or another object."""

    pickled: bytes = field(repr=False)
    name: str
    hash: str
    folder: str
    """That of the file which defines it. A notebook's is the working folder."""
    original: Any = field(default=None, compare=False)
    refusal: str = ""
    """Why it cannot be copied, if it holds a queue, say. It then serves only in this process."""

    def __reduce__(self) -> tuple[Any, ...]:
        if self.refusal:
            raise ValueError(self.refusal)
        return ByValue, (self.pickled, self.name, self.hash, self.folder)

    def load(self) -> Any:
        """A copy, or the original in the process that has it. Call it in `PrivateImports`."""
        return pickle.loads(self.pickled) if self.original is None else self.original


def in_file(path: Path, name: str) -> ByValue:
    """The member `name` of a Python file."""
    source = Source(str(path), path.read_bytes())
    neighbours: dict[str, Source] = {}
    pending, seen = [source], {"cosim", "__main__", *sys.builtin_module_names}
    while pending:
        for package in sorted(_imported_names(pending.pop()) - seen):
            seen.add(package)
            found = dict(_modules(path.parent, package))
            neighbours |= found
            pending += found.values()
    texts = {"": source, **neighbours}.items()
    digest = combined(f"{module} {hashlib.sha256(one.text).hexdigest()}" for module, one in texts)
    script = Script(source, name, str(path.parent), neighbours, f"_cosim_{digest[:16]}")
    return ByValue(pickle.dumps(script), name, digest, script.folder)


def _modules(folder: Path, package: str) -> Iterator[tuple[str, Source]]:
    """What `folder` holds under a top-level name. As in Python, a mere folder comes last."""
    root = folder / package
    if not (root / "__init__.py").is_file():
        if (file := root.with_suffix(".py")).is_file():
            yield package, Source(str(file), file.read_bytes())
            return
        if not root.is_dir() or getattr(importlib.util.find_spec(package), "origin", None):
            return
    for file in sorted(root.rglob("[!.]*.py")):
        parts = file.relative_to(folder).with_suffix("").parts
        for depth in range(1, len(parts)):
            marker = folder.joinpath(*parts[:depth], "__init__.py")
            text = marker.read_bytes() if marker.is_file() else b""
            yield ".".join(parts[:depth]), Source(str(marker), text)
        if parts[-1] != "__init__":
            yield ".".join(parts), Source(str(file), file.read_bytes())


@functools.lru_cache(maxsize=256)
def _imported_names(source: Source) -> frozenset[str]:
    try:
        nodes = list(ast.walk(ast.parse(source.text)))
    except (SyntaxError, ValueError):
        return frozenset()  # it is reported if the file is ever imported
    names: list[str] = []
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names += (alias.name for alias in node.names if alias.name != "*")
    return frozenset(name.partition(".")[0] for name in names)


def of_object(thing: Any) -> ByName | ByValue:
    """A library's class or function by its name, and anything else by value.

    What it uses of the user's modules is copied too. Only if that fails does the worker import
    those modules that cannot be copied, since they hold a lock or a C library.
    """
    module, name = getattr(thing, "__module__", "__main__"), getattr(thing, "__qualname__", "")
    file = getattr(sys.modules.get(module), "__file__", None)
    if file and name and module != "__main__" and "<" not in name and not users_file(module):
        return installed(module, name)
    folder = str(Path(file).absolute().parent if file and not is_of_a_library(file) else Path.cwd())
    modules, label = _users_modules(len(sys.modules)), name or type(thing).__name__
    pickles = _pickles(thing, modules.values())
    if isinstance(pickles, Exception):
        copied = [one for one in modules.values() if isinstance(_pickles(one, [one]), tuple)]
        pickles = _pickles(thing, copied)
    if isinstance(pickles, tuple):
        digest = hashlib.sha256(pickles[1]).hexdigest()
        return ByValue(pickles[0], label, digest, folder, thing if name else None)
    source = label
    with suppress(OSError, TypeError):
        source = inspect.getsource(thing if name else type(thing))
    refusal = (
        f"{label} cannot be sent to a worker ({pickles}); create that object in the controller's "
        "start method, or run with in_process=True"
    )
    return ByValue(b"", label, combined([source]), folder, thing, refusal)


@functools.lru_cache(maxsize=1)
def _users_modules(_count: int) -> Mapping[str, ModuleType]:
    return {x: sys.modules[x] for x in list(sys.modules) if (users_file(x) or "").endswith(".py")}


def _pickles(thing: Any, modules: Collection[ModuleType]) -> tuple[bytes, bytes] | Exception:
    """With `modules` by value: a pickle, and one that a restarted notebook gives again."""
    import cloudpickle

    class Steady(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, one: Any) -> Any:
            if isinstance(one, CodeType):  # a notebook's cells get new file names each time
                return self.dispatch_table[CodeType](one.replace(co_filename="", co_firstlineno=1))
            reduced = super().reducer_override(one)
            if isinstance(one, type) and isinstance(reduced, tuple) and len(reduced) > 2:
                return reduced[0], (one.__qualname__, one.__bases__), *reduced[2:]  # no random id
            return reduced

    with _registry_lock:
        absent = sys.modules.keys() - cloudpickle.list_registry_pickle_by_value()
        added = {one for one in modules if one.__name__ in absent}
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            Steady(steady := io.BytesIO()).dump(thing)
            return cloudpickle.dumps(thing), steady.getvalue()
        except Exception as error:  # each type refuses in its own way
            return error
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
