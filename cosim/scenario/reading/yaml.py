"""The one place that reads YAML.

Importing the libraries that decode and parse it takes longer than a short run. So what they made of
a file is kept in the cache, and used for as long as that file and cosim stay the same.
"""

import functools
import hashlib
import os
import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from cosim.errors import InputError
from cosim.files import cache_folder, content_hash, replacing
from cosim.scenario.reading.document import Document

LARGEST_FILE = 2_000_000
_SOURCES = ("yaml.py", "yaml_parser.py", "document.py", "../../text.py")


def read(path: Path) -> Document:
    """A file's keys and values, with their lines."""
    label = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(
            f"{label}: the file is over {LARGEST_FILE // 10**6} MB; put long series in a CSV file"
        )
    return _read(path, label, path.read_bytes())


@functools.lru_cache(maxsize=256)
def _read(path: Path, label: str, raw: bytes) -> Document:
    release = "".join(content_hash(Path(__file__).parent / source) for source in _SOURCES)
    version = hashlib.sha256(release.encode() + raw).digest()
    kept = cache_folder() / "yaml" / hashlib.sha256(os.fsencode(f"{path}\n{label}")).hexdigest()
    with suppress(OSError, zlib.error):  # zlib's checksum shows damage
        if (content := zlib.decompress(kept.read_bytes())).startswith(version):
            return cast(Document, pickle.loads(content.removeprefix(version)))

    from cosim.scenario.reading.yaml_parser import document_in

    document = document_in(raw, label, path.parent)
    with suppress(OSError), replacing(kept) as draft:  # a run does not depend on it
        draft.write_bytes(zlib.compress(version + pickle.dumps(document)))
    return document


def value_of(text: str, label: str) -> Any:
    """A value that was typed on the command line."""
    from cosim.scenario.reading.yaml_parser import value_in

    return value_in(text, label)
