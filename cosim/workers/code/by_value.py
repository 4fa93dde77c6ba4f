"""Code that travels whole: a file with its neighbours, or an object handed over in Python.

It is copied when the scenario is loaded, and rebuilt for each run. So an edit during a sweep
changes nothing, no run sees what another left in a global, and a cluster needs no shared disk.
"""

import ast
import dis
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
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from cosim.workers.code.by_name import ByName, in_use, installed, is_of_a_library, users_file
from cosim.workers.code.importing import Script, Source, innermost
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
    imports: frozenset[str] = field(default=frozenset(), compare=False)
    """The packages that do not travel with it, and that a worker may have to import."""
    is_detached: bool = field(default=False, compare=False)
    """Whether even the process that has the original uses a copy: see `keep_as_copied`."""

    def __reduce__(self) -> tuple[Any, ...]:
        if self.refusal:
            raise ValueError(self.refusal)
        return ByValue, (self.pickled, self.name, self.hash, self.folder, None, "", self.imports)

    def load(self) -> Any:
        """A copy, or the original in the process that has it. Call it in `PrivateImports`."""
        in_use.update(self.imports)
        if self.is_detached:
            return _Detaching(io.BytesIO(self.pickled)).load()
        return pickle.loads(self.pickled) if self.original is None else self.original


def keep_as_copied(codes: Collection[ByValue]) -> None:
    """If an original has changed since it was copied, have this process use the copies too."""
    copied = [one for one in codes if not one.refusal]
    changed = any(x.original and of_object(x.original).hash != x.hash for x in copied)
    for code in copied:
        object.__setattr__(code, "is_detached", changed)


class _Detaching(pickle.Unpickler):
    """Gives classes of their own. cloudpickle would find the originals, and overwrite them."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if module.startswith("cloudpickle") and name.startswith("_make_skeleton_"):
            return lambda *given: found(*given[:-2], f"copy of {given[-2]}", given[-1])
        return found


class _WithModules(NamedTuple):
    """A thing, and the modules that its functions import. Unpickling gives the thing."""

    thing: Any
    modules: dict[str, ModuleType]

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_modules, tuple(self)


def _with_modules(thing: Any, modules: Mapping[str, ModuleType]) -> Any:
    innermost().adopt(modules)
    return thing


class _Pickles(NamedTuple):
    whole: bytes
    steady: bytes
    """What a restarted notebook gives again. It cannot be loaded."""
    imports: set[str]
    """The packages that it names."""


class _Failure(NamedTuple):
    error: Exception
    met: set[str]
    """The modules that the pickler had come to."""


def in_file(path: Path, name: str) -> ByValue:
    """The member `name` of a Python file."""
    source = Source(str(path), path.read_bytes())
    neighbours: dict[str, Source] = {}
    pending, seen = [source], {"cosim", "__main__", *sys.builtin_module_names}
    while pending:
        for package in sorted(imported_names(pending.pop()) - seen):
            seen.add(package)
            found = dict(_modules(path.parent, package))
            neighbours |= found
            pending += found.values()
    # Git may check the same code out with either line end.
    texts = ((x, one.text.replace(b"\r\n", b"\n")) for x, one in {"": source, **neighbours}.items())
    digest = combined(f"{module} {hashlib.sha256(text).hexdigest()}" for module, text in texts)
    script = Script(source, name, str(path.parent), neighbours, f"_cosim_{digest[:16]}")
    imports = frozenset(seen - neighbours.keys())
    return ByValue(pickle.dumps(script), name, digest, script.folder, imports=imports)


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
def imported_names(source: Source) -> frozenset[str]:
    """The top-level names in a module's import statements."""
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
    modules, label = users_modules(), name or type(thing).__name__
    copied = set(modules.values())
    while isinstance(pickles := _pickles(thing, copied), _Failure):
        met = {modules[name] for name in pickles.met & modules.keys()} & copied
        if not (refusing := {one for one in met if isinstance(_pickles(one, [one]), _Failure)}):
            break
        copied -= refusing
    if isinstance(pickles, _Pickles):
        digest = hashlib.sha256(pickles.steady).hexdigest()
        left = {x.partition(".")[0] for x in modules.keys() - {one.__name__ for one in copied}}
        original, imports = thing if name else None, frozenset(left & pickles.imports)
        return ByValue(pickles.whole, label, digest, folder, original, imports=imports)
    source = label
    with suppress(OSError, TypeError):
        source = inspect.getsource(thing if name else type(thing))
    refusal = (
        f"{label} cannot be sent to a worker ({pickles.error}); create that object in the "
        "controller's start method, or run with in_process=True"
    )
    return ByValue(b"", label, combined([source]), folder, thing, refusal)


def users_modules() -> Mapping[str, ModuleType]:
    """Those in this process that are written in Python, by name."""
    names = _users_names(len(sys.modules), next(reversed(sys.modules)))
    return {name: sys.modules[name] for name in names if name in sys.modules}


@functools.lru_cache(maxsize=1)
def _users_names(_count: int, _latest: str) -> list[str]:
    return [name for name in list(sys.modules) if (users_file(name) or "").endswith(".py")]


def _late_imports(code: CodeType) -> Iterator[str]:
    """The packages that a function imports when it is called. Its own is ""."""
    steps = [one for one in dis.get_instructions(code) if one.opname != "EXTENDED_ARG"]
    for level, one in zip(steps, steps[2:], strict=False):
        if one.opname == "IMPORT_NAME":
            yield "" if level.argval else one.argval.partition(".")[0]
    if {"import_module", "__import__"} & set(code.co_names):
        yield from (one.partition(".")[0] for one in code.co_consts if isinstance(one, str))


def _pickles(thing: Any, modules: Collection[ModuleType]) -> _Pickles | _Failure:
    """With `modules` by value, also those that are only imported inside a function."""
    import cloudpickle

    late: set[str] = set()
    met: set[str] = set()

    class Steady(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, one: Any) -> Any:
            if isinstance(one, CodeType):  # a notebook's cells get new file names each time
                late.update(_late_imports(one))
                return self.dispatch_table[CodeType](one.replace(co_filename="", co_firstlineno=1))
            if isinstance(one, ModuleType | FunctionType | type):
                met.add(one.__name__ if isinstance(one, ModuleType) else str(one.__module__))
            if isinstance(one, FunctionType) and "" in _late_imports(one.__code__):
                late.add(str(one.__module__).partition(".")[0])  # from . import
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
            carried: dict[str, ModuleType] = {}
            while True:  # A module that is taken along may import others.
                whole = _WithModules(thing, carried) if carried else thing
                Steady(steady := io.BytesIO()).dump(whole)
                wanted = {x.__name__: x for x in modules if x.__name__.partition(".")[0] in late}
                if len(wanted) == len(carried):
                    named = {name.partition(".")[0] for name in met}
                    return _Pickles(cloudpickle.dumps(whole), steady.getvalue(), named | late)
                carried = dict(sorted(wanted.items()))
        except Exception as error:  # each type refuses in its own way
            return _Failure(error, met)
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
