"""The values of parameters that stand in a scenario, and lose against another."""

from collections.abc import Iterator

from cosim.errors import Problems
from cosim.scenario.reading import schema, wired
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Keys, Place
from cosim.scenario.reading.validation import validate


def overridden_in(document: Document) -> dict[Keys, Place]:
    """For the keys of each such value in one case, the place of the one that wins."""
    problems = Problems()
    definition, top = validate(schema.ScenarioFile, document, problems)
    # A cache might answer with the places of an equal document.
    plants = wired.plants_of(definition, top, Cache(), problems)
    ranked = [places for one in plants for places in one.ranked.values()]
    winners = {its[-1].part for its in ranked}  # one value may reach several variables
    lost = {x.part: its[-1] for its in ranked for x in its if x.part not in winners}
    parts = (x for key in ("plant", "parameters") for x in _parts((top / key).part, (key,)))
    return {keys: lost[part] for keys, part in parts if part in lost}


def _parts(part: Document, keys: Keys) -> Iterator[tuple[Keys, Document]]:
    yield keys, part
    for key in part.data if isinstance(part.data, dict) else ():
        yield from _parts(part.parts[key], (*keys, key))
