"""Values that are words: the items of an enumeration, and the texts of a string."""

from collections.abc import Sequence
from contextlib import suppress

from cosim.fmi.model import choices

Items = Sequence[tuple[str, int]]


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
                f"{number} in another; rename one's signal, and convert it under `signals`"
            )


def text_in(name: str, given: object) -> str:
    """What a string is to hold."""
    if not isinstance(given, str | int) or isinstance(given, bool) or "\0" in str(given):
        raise ValueError(f"{name} is a string, and cannot be {given!r}; write a text, in quotes")
    return str(given)
