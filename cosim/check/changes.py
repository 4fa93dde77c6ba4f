"""Says what differs between two provenances: a key of the scenario, the FMU, weights or code."""

from collections.abc import Iterator, Mapping
from typing import Any

from cosim.check.cases import meaning
from cosim.plan import Scenario
from cosim.report.page import flattened

HASHED = {
    "fmus": "the FMU",
    "weights": "the weights of",
    "code": "the code of",
    "tables": "the table of",
    "others": "the file or code",
}
KEYS, DEFAULTS, CRITERIA = "settings", "defaults", "criteria"
JUDGING = ("check", "expect")
"""These keys change no result, but may let another one pass. They are kept apart, as criteria."""
LONGEST_VALUE = 200
NO_KEYS = (
    "the scenario (its baseline is from before cosim stored keys, so they cannot be compared; "
    "once it is accepted again, they can)"
)


def provenance_of(scenario: Scenario) -> dict[str, Any]:
    """As a baseline keeps it: with the keys that were given, and with the defaults of others."""
    settings = [one for one in scenario.settings if one.key != "timeout"]
    if not settings:
        return dict(scenario.provenance)
    given = {one.key: one.value for one in settings if one.source and one.value != "null"}
    criteria = {key: given.pop(key) for key in [*given] if key.partition(".")[0] in JUDGING}
    defaults = {x.key: text for x in settings if (text := x.otherwise if x.source else x.value)}
    return {**scenario.provenance, KEYS: given, DEFAULTS: defaults, CRITERIA: criteria}


def changes(before: Mapping[str, Any], now: Mapping[str, Any], some: bool) -> Iterator[str]:
    """A phrase for each difference. With `some` controllers only, the others' are not missed."""
    keys = [*_keys(before, now)] if KEYS in before and KEYS in now else []
    yield from keys
    if CRITERIA in before and CRITERIA in now:
        yield from _keys(*({KEYS: one[CRITERIA], DEFAULTS: {}} for one in (before, now)))
    old, new = (
        flattened({kind: x for kind, x in one.items() if kind not in (KEYS, DEFAULTS, CRITERIA)})
        for one in (before, now)
    )
    for key in {**old, **new}:
        if old.get(key) == new.get(key) or (some and key not in new):
            continue
        if key == "scenario" and not keys:
            yield NO_KEYS if KEYS in now and KEYS not in before else "the scenario"
        if key == "scenario" or (key == "seeds" and keys):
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


def _keys(before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    """Those that either side gives. Of a plant file that only one side has, none."""
    sides = before, now
    files = set.intersection(*({"", *map(_file, side[KEYS])} for side in sides))
    for key in (one for one in {**before[KEYS], **now[KEYS]} if _file(one) in files):
        # Only the side that gives a parameter has noted what it would be otherwise.
        default = before.get(DEFAULTS, {}).get(key) or now[DEFAULTS].get(key)
        old, new = (side[KEYS].get(key, side.get(DEFAULTS, {}).get(key, default)) for side in sides)
        if meaning(old, "") != meaning(new, ""):
            texts = _excerpts(old or "not set", new or "not set")
            said = (
                text + " by default" * (value is not None and key not in side[KEYS])
                for text, value, side in zip(texts, (old, new), sides, strict=True)
            )
            yield f"{key} ({' -> '.join(said)})"


def _file(key: str) -> str:
    file, found, _ = key.partition(": ")
    return file if found else ""


def _excerpts(*texts: str) -> list[str]:
    """Long values from just before where they first differ."""
    if max(map(len, texts)) <= LONGEST_VALUE:
        return [*texts]
    differ = (at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    start = max(0, next(differ, min(map(len, texts))) - 30)
    end = start + LONGEST_VALUE
    return ["..." * (start > 0) + text[start:end] + "..." * (len(text) > end) for text in texts]
