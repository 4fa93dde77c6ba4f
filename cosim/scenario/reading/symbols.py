"""Values that are words: the items of an enumeration, and the texts of a string."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from cosim.fmi.model import Variable, choices

Items = Sequence[tuple[str, int]]
_COMPARED, _ITEM = r"\s*(?:[=!<>]=|[<>])\s*", r"(?P<item>[^\W\d][\w.]*)"


def item_number(name: str, given: object, items: Items) -> int:
    """The number of the item that is given by its name, or by that number."""
    word = str(given).strip()
    for spelt in (str, str.casefold, lambda text: text.rpartition(".")[2].casefold()):
        if len(found := {number for item, number in items if spelt(item) == spelt(word)}) == 1:
            return found.pop()
    with suppress(ValueError):
        for _, number in items:
            if float(word) == number:
                return number
    raise ValueError(f"{name} cannot be {word}; {choices(items)}")


def check_same_items(signal: str, items: Items, others: Items) -> None:
    """Enumerations are connected by number, so an item must not change its number on the way."""
    numbers = {item.casefold(): number for item, number in items}
    for item, number in others:
        if numbers.get(item.casefold(), number) != number:
            raise ValueError(
                f"the item {item} of {signal} is {numbers[item.casefold()]} in one FMU and "
                f"{number} in another; rename one's signal, and convert it under `signals`, "
                "or in an SSP give the connection an EnumerationMappingTransformation"
            )


def text_in(name: str, given: object) -> str:
    """What a string is to hold. A number will not do: 1.10 and 007 have lost their spelling."""
    if not isinstance(given, str) or "\0" in given:
        raise ValueError(f"{name} is a string, and cannot be {given!r}; write a text, in quotes")
    return given


def check_no_string(signals: Iterable[str], symbols: Mapping[str, Variable]) -> None:
    """Refuse to compute with the number that stands for a text."""
    for signal in signals:
        if signal in symbols and symbols[signal].type == "String":
            raise ValueError(f"{signal} is a string, and no number; use another signal here")


def with_item_numbers(text: str, symbols: Mapping[str, Variable], signals: Container[str]) -> str:
    """A formula in which each item that an enumeration is compared with is its number."""

    def numbered(signal: str, found: re.Match[str]) -> str:
        word, items = found["item"], symbols[signal].items
        if word not in signals:
            head, tail = found.start("item") - found.start(), found.end("item") - found.start()
            return f"{found[0][:head]}{item_number(signal, word, items)}{found[0][tail:]}"
        if any(item == word for item, _ in items):
            raise ValueError(
                f"{word} is both a signal and an item of {signal}; write `{word}` for the signal, "
                "or the item's number"
            )
        return found[0]

    for signal in (name for name, variable in symbols.items() if variable.items):
        name = f"(?:{re.escape(signal)}|`{re.escape(signal)}`)"
        for pair in name + _COMPARED + _ITEM, _ITEM + _COMPARED + name:
            text = re.sub(rf"(?<![\w.`]){pair}(?![\w.`(\[])", partial(numbered, signal), text)
    return text
