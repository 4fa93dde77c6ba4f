"""How users' code is imported: never from stale bytecode, and without a trace in the next run."""

import functools
import importlib.util
import itertools
import linecache
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from cosim.files import changed_at
from cosim.workers.code.by_name import is_of_a_library, member, note_import, users_file


class Source(NamedTuple):
    """A module's text."""

    path: str
    text: bytes


class Script(NamedTuple):
    """Something in a Python file. Unpickling executes the file, and gives that thing."""

    source: Source
    name: str
    folder: str
    neighbours: Mapping[str, Source]
    """The modules in its folder that it imports, directly or not, by their names."""
    package: str
    """What its relative imports start from."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _execute, (tuple(self),)


def _execute(fields: tuple[Any, ...]) -> Any:
    return innermost().execute(Script(*fields))


def innermost() -> "PrivateImports":
    """The one that was entered last."""
    return next(one for one in sys.meta_path if isinstance(one, PrivateImports))


def _forget_lines() -> None:
    """Have `linecache` read files again. Text that has no file, such as a cell's, stays."""
    for name, entry in list(linecache.cache.items()):
        if len(entry) > 1 and entry[1] is not None:
            linecache.cache.pop(name, None)


@functools.lru_cache(maxsize=256)
def _compiled(source: Source) -> CodeType:
    return compile(source.text, source.path, "exec", dont_inherit=True)


class _Loader(SourceFileLoader):
    """Compiles the text that it was given, and neither reads nor writes a .pyc file."""

    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(self._source)


class PrivateImports:
    """Inside `with`, users' code has a module path and modules of its own.

    They are put away on leaving, and come back if the same object is entered again.
    """

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._modules: dict[str, ModuleType] = {}
        self._displaced: dict[str, ModuleType | None] = {}
        self._path: list[str] | None = None

    def __enter__(self) -> None:
        self._outer_path, self._count, self._began = sys.path[:], len(sys.modules), time.time()
        if self._path is None:
            _forget_lines()
        sys.path[:] = self._path or sys.path
        sys.meta_path.insert(0, self)
        for name in (*self._sources, *self._modules):
            self._claim(name)
        sys.modules.update(self._modules)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        self._modules = {x: sys.modules.pop(x) for x in self._displaced if x in sys.modules}
        displaced = {name: module for name, module in self._displaced.items() if module}
        if (added := len(sys.modules) + len(displaced) - self._count) > 0:
            self._put_away(list(itertools.islice(reversed(sys.modules), added)))
        sys.modules.update(displaced)
        self._displaced, self._path = {}, sys.path[:]
        sys.path[:] = self._outer_path

    def execute(self, script: Script) -> Any:
        """Run a file, and give the thing that the script names."""
        source, name, folder, neighbours, package = script
        offered = {package: Source(f"{folder}/__init__.py", b""), **neighbours}
        offered |= {f"{package}.{inner}": text for inner, text in neighbours.items()}
        for inner, text in offered.items():
            if self._sources.get(inner) != text:
                self._sources[inner] = text
                self._claim(inner)
        if folder not in sys.path:
            sys.path.append(folder)  # for compiled modules, and names that are computed
        module = ModuleType(f"{package}_main")
        module.__file__, module.__package__ = source.path, package
        self.adopt({module.__name__: module})
        try:
            exec(_compiled(source), vars(module))
        except SyntaxError as error:
            place = f"{error.filename}:{error.lineno}"
            raise ValueError(f"{place}: {error.msg}; mend that line") from None
        return member(module, name, source.path)

    def adopt(self, modules: Mapping[str, ModuleType]) -> None:
        """Have `import` give these modules."""
        for name, module in modules.items():
            self._claim(name)
            sys.modules[name] = module

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        """As a finder of `sys.meta_path`: a script's neighbour, or what the later finders find."""
        if source := self._sources.get(name):
            loader = _Loader(name, source)
            return importlib.util.spec_from_file_location(name, source.path, loader=loader)
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = (one.find_spec(name, *where) for one in later if hasattr(one, "find_spec"))
        spec = next(filter(None, found), None)
        if spec and type(spec.loader) is SourceFileLoader and spec.origin and spec.cached:
            # Python's own test of a .pyc file misses an edit within a second that keeps the size.
            with suppress(OSError):
                file, users = Path(spec.origin), not is_of_a_library(spec.origin)
                if users and Path(spec.cached).stat().st_mtime <= changed_at(file):
                    spec.loader = _Loader(name, Source(spec.origin, file.read_bytes()))
        return spec

    def _claim(self, name: str) -> None:
        self._displaced.setdefault(name, sys.modules.pop(name, None))

    def _put_away(self, imported: list[str]) -> None:
        """Those modules that only its own additions to the path have made importable."""
        folders = [Path(entry).absolute() for entry in sys.path if entry not in self._outer_path]
        for name in imported:
            if file := users_file(name):
                note_import(name, file, self._began)
                homes = tuple(str(folder / name.partition(".")[0]) for folder in folders)
                if file.endswith(".py") and file.startswith(homes):
                    self._modules[name] = sys.modules.pop(name)
