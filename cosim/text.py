"""How the bytes of a user's file become text, and how a user's values do."""

import json
import os
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

CASE_NAME = "name"
"""The key that holds the name of a sweep's case, among its values."""

_SURELY_TEXT = re.compile(r"(?i:(?!(null|true|false)$))[A-Za-z][\w./-]*|-?[\d.]+ [\w°%/]+")


def decode(raw: bytes) -> str:
    """The text in `raw`: by its byte-order mark, or else UTF-8, or else as Windows saves it."""
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of an empty file
    encodings = ["utf-8", "windows-1252", "latin-1"]
    return UnicodeDammit(raw, user_encodings=encodings).unicode_markup or ""


def spelt(value: Any, *, quoted: bool = False) -> str:
    """A value as one writes it in a line of YAML. If `quoted`, it also reads back the same."""
    if isinstance(value, Mapping):
        pairs = (f"{spelt(k, quoted=quoted)}: {spelt(x, quoted=quoted)}" for k, x in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(spelt(one, quoted=quoted) for one in value)}]"
    if isinstance(value, str):
        is_safe = not quoted or _SURELY_TEXT.fullmatch(value)
        return value if is_safe else json.dumps(value, ensure_ascii=False)
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, Real | os.PathLike):
        return str(value)
    return str(getattr(value, "__name__", f"a {type(value).__name__}"))


def case_label(case: Mapping[str, Any]) -> str:
    """A sweep's case in a sentence: its name if it has one, and its values."""
    values = ", ".join(f"{key} = {spelt(x)}" for key, x in case.items() if key != CASE_NAME)
    return ": ".join(filter(None, (case.get(CASE_NAME), values)))
