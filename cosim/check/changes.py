"""Says what differs between two provenances: the FMU, the weights, the code or the scenario."""

from collections.abc import Iterator, Mapping
from typing import Any

from cosim.report.page import flattened

HASHED = {
    "fmus": "the FMU",
    "weights": "the weights of",
    "code": "the code of",
    "tables": "the table of",
    "others": "the file or code",
    "scenario": "the scenario",
}


def changes(before: Mapping[str, Any], now: Mapping[str, Any], some: bool) -> Iterator[str]:
    """A phrase for each difference. With `some` controllers only, the others' are not missed."""
    old, new = flattened(before), flattened(now)
    for key in {**old, **new}:
        if old.get(key) == new.get(key) or (some and key not in new):
            continue
        kind, _, name = key.partition(".")
        if kind == "others" and kind not in before:  # an earlier cosim did not note them
            continue
        subject = (
            f"{HASHED[kind]} {name}".removesuffix(".weights").strip()
            if kind in HASHED
            else name or kind
        )
        if key not in old or key not in new:
            yield f"{subject} ({'new' if key in new else 'gone'})"
        else:
            yield subject if kind in HASHED else f"{subject} ({old[key]} -> {new[key]})"
