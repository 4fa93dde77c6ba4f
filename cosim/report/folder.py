"""A folder of output, in which each writing replaces the one before."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import TracebackType

import orjson

from cosim.files import content_hash, replacing, write_text
from cosim.report.summary import json_text

RECORD = ".cosim-files.json"


class OutputFolder:
    """Writes files atomically, and on leaving deletes what the last writing left over.

    It keeps a record of its files with their hashes, and deletes a file only if it is in the record
    and unchanged. So nothing that a user put there, or edited, is ever lost that way.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: dict[str, str] = {}

    def __enter__(self) -> "OutputFolder":
        return self

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """Yield the draft of a file, which takes its place if the block succeeds."""
        with replacing(self.path / name) as draft:
            yield draft
            digest = content_hash(draft)
        self.written[name] = digest

    def write(self, name: str, content: str | bytes) -> None:
        """Write a whole file."""
        with self.file(name) as draft:
            draft.write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if not self.written and error:
            return
        # After an interruption too: old files beside new ones would pass for one result.
        new = {name.casefold(): self.path / name for name in self.written}
        for name, digest in self._earlier().items():
            old, twin = self.path / name, new.get(name.casefold())
            # Where letter case does not count, an old name can be that of a new file.
            if name not in self.written and old.is_file() and not (twin and twin.samefile(old)):
                self._delete(old, digest)
        write_text(self.path / RECORD, json_text(self.written))

    def _earlier(self) -> dict[str, str]:
        try:
            return dict(orjson.loads((self.path / RECORD).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _delete(self, path: Path, digest: str) -> None:
        root = self.path.resolve()
        if root in path.resolve().parents and content_hash(path) == digest:
            path.unlink()
            with suppress(OSError):  # The first folder that is not empty ends this.
                for parent in path.resolve().parents:
                    if parent == root:
                        break
                    parent.rmdir()
