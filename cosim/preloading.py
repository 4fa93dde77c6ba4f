"""Imports the bulk of cosim quickly, in a process that is cosim's own.

A third of that time would go to two things. The garbage collector searches what imports make, which
is never garbage. And `dataclasses` writes the methods of each class as text, which Python compiles
at every start, since no .pyc file holds it. So that code is kept in the cache, under its whole
text, where it cannot go stale.
"""

import dataclasses
import gc
import importlib
import marshal
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import MAGIC_NUMBER
from types import CodeType
from typing import Any

from cosim.files import cache_folder, replacing

MOST_METHODS = 2000
"""About three releases' worth. With more, the cache starts anew."""


def preload(modules: Iterable[str]) -> None:
    """Import modules. The garbage collector then ignores all that exists so far."""
    if not (missing := [name for name in modules if name not in sys.modules]):
        return
    gc.disable()
    try:
        with _methods_from_cache():
            for name in missing:
                importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _methods_from_cache() -> Iterator[None]:
    file = cache_folder() / "dataclasses" / f"{sys.implementation.name}-{MAGIC_NUMBER.hex()}"
    kept: dict[str, CodeType] = {}
    with suppress(OSError, zlib.error):  # zlib's checksum shows damage
        kept = marshal.loads(zlib.decompress(file.read_bytes()))
    known = dict(kept) if len(kept) <= MOST_METHODS else {}

    def execute(text: str, *namespaces: Any) -> None:
        if text not in known:
            known[text] = compile(text, "<string>", "exec")
        exec(known[text], *namespaces)

    vars(dataclasses)["exec"] = execute  # hides the built-in one, in that module alone
    try:
        yield
    finally:
        del vars(dataclasses)["exec"]
    if known.keys() != kept.keys():
        with suppress(OSError), replacing(file) as draft:  # a run does not depend on it
            draft.write_bytes(zlib.compress(marshal.dumps(known)))
