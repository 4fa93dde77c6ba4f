"""How users' code is imported: never from stale bytecode, and without a trace in the next run."""

import functools
import importlib.util
import itertools
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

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
        return _execute, tuple(self)


def _execute(
    source: Source, name: str, folder: str, neighbours: Mapping[str, Source], package: str
) -> Any:
    offered = {package: Source(f"{folder}/__init__.py", b""), **neighbours}
    offered |= {f"{package}.{inner}": text for inner, text in neighbours.items()}
    for inner, text in offered.items():
        if _finder.sources.get(inner) != text:
            _finder.sources[inner] = text
            _finder.claim(inner)
    if folder not in sys.path:
        sys.path.append(folder)  # for compiled modules, and names that are computed
    module = ModuleType(f"{package}_main")
    module.__file__, module.__package__ = source.path, package
    _finder.claim(module.__name__)
    sys.modules[module.__name__] = module
    try:
        exec(_compiled(source), vars(module))
    except SyntaxError as error:
        raise ValueError(f"{error.filename}:{error.lineno}: {error.msg}; mend that line") from None
    return member(module, name, source.path)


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


class _Finder:
    """First on `sys.meta_path` for as long as any `private_imports` lasts."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.displaced: dict[str, ModuleType | None] = {}

    def claim(self, name: str) -> None:
        self.displaced.setdefault(name, sys.modules.pop(name, None))

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        if source := self.sources.get(name):
            loader = _Loader(name, source)
            return importlib.util.spec_from_file_location(name, source.path, loader=loader)
        others = (one for one in sys.meta_path if one is not self and hasattr(one, "find_spec"))
        spec = next(filter(None, (one.find_spec(name, *where) for one in others)), None)
        if spec and type(spec.loader) is SourceFileLoader and spec.origin and spec.cached:
            # Python's own test of a .pyc file misses an edit within a second that keeps the size.
            with suppress(OSError):
                file, users = Path(spec.origin), not is_of_a_library(spec.origin)
                if users and Path(spec.cached).stat().st_mtime <= file.stat().st_ctime:
                    spec.loader = _Loader(name, Source(spec.origin, file.read_bytes()))
        return spec

    def clear(self) -> dict[str, ModuleType]:
        """Remove its modules, and give those that had their names before."""
        for name in self.displaced:
            sys.modules.pop(name, None)
        displaced = {name: module for name, module in self.displaced.items() if module}
        self.sources, self.displaced = {}, {}
        return displaced


_finder = _Finder()


@contextmanager
def private_imports() -> Iterator[None]:
    """Undo afterwards what users' code does to the module path, and what it imports that way."""
    path, count, began = sys.path[:], len(sys.modules), time.time()
    sys.meta_path.insert(0, _finder)
    try:
        yield
    finally:
        sys.meta_path.remove(_finder)
        displaced = _finder.clear()
        if (added := len(sys.modules) + len(displaced) - count) > 0:
            folders = [Path(entry).absolute() for entry in sys.path if entry not in path]
            for name in list(itertools.islice(reversed(sys.modules), added)):
                if file := users_file(name):
                    note_import(name, file, began)
                    homes = tuple(str(one / name.partition(".")[0]) for one in folders)
                    if file.endswith(".py") and file.startswith(homes):
                        del sys.modules[name]
        sys.modules.update(displaced)
        sys.path[:] = path
