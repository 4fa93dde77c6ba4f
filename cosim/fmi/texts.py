"""Strings as signals, which are doubles: each text has a number that stands for it.

The number is a hash, and so the same in every run and every process. A baseline therefore notices
another text.
"""

import hashlib
from typing import Any

_texts: dict[float, str] = {0.0: ""}


class TextNumber(float):
    """The number of a text. It takes that text along into another process."""

    def __reduce__(self) -> tuple[Any, ...]:
        return number_of, (text_of(self),)


def number_of(value: float | str) -> float:
    """A value of any type as a signal holds it."""
    if not isinstance(value, str):
        return float(value)
    digest = hashlib.blake2b(value.encode(errors="replace"), digest_size=6).digest()
    number = TextNumber(int.from_bytes(digest, "big") if value else 0)
    _texts[number] = value
    return number


def text_of(number: float) -> str:
    """The text that `number_of` was given."""
    return _texts[number]
