"""``--plant``: which of a scenario's plants another one replaces, and what it keeps of that."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cosim.errors import InputError, Problems
from cosim.scenario.reading import catalog, overrides, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Keys, Place, named
from cosim.scenario.reading.plant_source import PlantSource, spelt_out, with_its_file
from cosim.scenario.reading.systems import named_sources, sources_of
from cosim.scenario.reading.validation import validate


def with_plant(document: Document, use: str, cache: Cache) -> Document:
    """Replace the plant with the same interface, or else the only one."""
    place, problems = named(f"--plant {use}"), Problems()
    parts = named_sources(use, place, cache)
    document = overrides.unswept(document, "plant")
    definition, top = validate(schema.ScenarioFile, document, problems)
    try:
        present = sources_of(definition, top, cache, problems)
    except InputError:
        if len(definition.plant) > 1 or _is_system(top / "plant", definition, cache):
            raise
        return document.with_value(("plant",), use, place)  # what is replaced need not exist
    is_one_part = len(_interfaces(parts)) == 1 < len(_interfaces(present))
    if parts[0].systems and not is_one_part:
        return _with_system(document, use, parts, present, place)
    new = next((one for one in parts if one.interface), parts[0])
    wanted = new.interface and new.interface.name
    alike = [old for old in present if _is_fmu(use) and _is_revision(new, old)]
    revised = [old for old in alike if old.scope or not old.bare]
    revised = revised or alike
    matches = revised or [
        old
        for old in present
        if (old.interface.name == wanted if wanted and old.interface else len(present) == 1)
    ]
    if not matches and len({*map(_entry_of, present)}) == 1 and present[0].scope:
        matches = [present[0]] if not (wanted and present[0].interface) else []
    if len(matches) != 1:
        raise _no_single(use, parts, present, place, top)
    old = matches[0]
    keys = old.keys[:-2] if old.scope and not revised else old.keys  # an SSP goes as a whole
    document = _unswept(document, keys)
    if revised:
        return _with_entry(document, (*keys, "fmu"), use, place)
    entry: dict[str, Any] = {"use": use}
    if rename := _renames(document, keys):
        entry["rename"] = rename
    if old.interface and not wanted:
        entry["interface"] = str(old.interface.path)
    return _with_entry(document, keys, entry, place)


def _is_system(place: Place, definition: schema.ScenarioFile, cache: Cache) -> bool:
    """Whether a scenario's only entry holds several plants, though it may not load."""
    with suppress(InputError, ValueError):
        entry = spelt_out((place / next(iter(definition.plant), "")).part)
        keys = with_its_file([entry], cache, Problems())[0][0].data
        return "plants" in keys or catalog.is_ssp(keys.get("fmu"))
    return False


def _renames(document: Document, keys: Keys) -> dict[str, str]:
    """How the scenario connects the plant at `keys`."""
    entry = document.at(keys).data
    return dict(entry.get("rename") or {}) if isinstance(entry, dict) else {}


def _with_system(
    document: Document,
    use: str,
    parts: Sequence[PlantSource],
    present: Sequence[PlantSource],
    place: Place,
) -> Document:
    """A system replaces the scenario's only entry, or else all those whose interfaces it has."""
    entries: dict[Keys, set[str]] = {}
    for old in present:
        entries.setdefault(_entry_of(old), set()).update(_interfaces([old]))
    offered = set(_interfaces(parts))
    replaced = [keys for keys, its in entries.items() if its and its <= offered]
    replaced = [*entries] if len(entries) == 1 else replaced
    taken = [name for keys in replaced for name in entries[keys]]
    if not replaced or len(taken) > len(set(taken)):
        raise _no_single(use, parts, present, place, document.top)
    entry: dict[str, Any] = {"use": use}
    kept = [old.interface for old in present if old.interface]
    if parts[0].scope and not offered and len(kept) == 1:  # as for a bare FMU
        entry["interface"] = str(kept[0].path)
    for keys in replaced:
        if rename := _renames(document, keys):
            entry["rename"] = entry.get("rename", {}) | rename
        document = _unswept(document, keys)
    if len(replaced) == len(entries) > 1:
        return document.with_value(("plant",), entry, place)
    for keys in replaced[1:]:
        document = document.with_value(keys, None, place)
    return document.with_value(replaced[0], entry, place)


def _entry_of(source: PlantSource) -> Keys:
    """Where the scenario names it, or the system that holds it."""
    return source.keys[: len(source.keys) - 2 * len(source.systems)]


def _interfaces(sources: Sequence[PlantSource]) -> list[str]:
    return [one.interface.name for one in sources if one.interface]


def _no_single(
    use: str, parts: Sequence[PlantSource], present: Sequence[PlantSource], place: Place, top: Place
) -> InputError:
    held = ", ".join(old.interface.name if old.interface else old.name for old in present)
    return InputError(
        f"{place}: its interface ({', '.join(_interfaces(parts)) or 'none'}) picks no single plant "
        f"of {top.origin.label} ({held}); "
        f"give it the right `interface`, or use --set plant.NAME={use}"
    )


def _unswept(document: Document, keys: Keys) -> Document:
    for path in (keys, [key for key in keys if key != "plants"]):
        document = overrides.unswept(document, ".".join(map(str, path)))
    return document


def _with_entry(document: Document, keys: Keys, value: Any, place: Place) -> Document:
    """A copy with `value` at `keys`, in which the entries on the way to it are spelt out."""
    for length in range(1, len(keys)):
        if isinstance(use := (on_the_way := Place(document, keys[:length])).part.data, str):
            document = document.with_value(on_the_way.keys, {"use": use}, on_the_way)
    return document.with_value(keys, value, place)


def _is_fmu(use: str) -> bool:
    return use.lower().endswith(".fmu")


def _is_revision(new: PlantSource, old: PlantSource) -> bool:
    """Whether an FMU is another export of a plant's model, so that its plant file fits."""
    mapped = old.definition
    ports = [
        *(port for ports in mapped.inputs.values() for port in ports),
        *(port for signal, port in mapped.outputs.items() if not old.can_lack(signal)),
    ]
    same_model = new.description.model_name == old.description.model_name
    fits = all(x.variable in new.description.variables for x in ports)
    return same_model and fits
