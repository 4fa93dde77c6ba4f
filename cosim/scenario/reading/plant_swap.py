"""``--plant``: which of a scenario's plants another one replaces, and what it keeps of that."""

from typing import Any

from cosim.errors import InputError, Problems
from cosim.scenario.reading import overrides, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, named
from cosim.scenario.reading.plant_source import PlantSource, named_source, sources_of
from cosim.scenario.reading.validation import validate


def with_plant(document: Document, use: str, cache: Cache) -> Document:
    """Replace the plant with the same interface, or else the only one."""
    place, problems = named(f"--plant {use}"), Problems()
    new = named_source(use, place, cache)
    document = overrides.unswept(document, "plant")
    definition, top = validate(schema.ScenarioFile, document, problems)
    several = len(definition.plant) > 1
    try:
        present = sources_of(definition, top, cache, problems)
    except InputError:
        if several:
            raise
        return document.with_value(("plant",), use, place)  # what is replaced need not exist
    wanted = new.interface and new.interface.name
    entries = list(zip(definition.plant, present, strict=True))
    revised = [(key, old) for key, old in entries if _is_fmu(use) and _is_revision(new, old)]
    matches = revised or [
        (key, old)
        for key, old in entries
        if (old.interface.name == wanted if wanted and old.interface else not several)
    ]
    if len(matches) != 1:
        held = ", ".join(old.interface.name if old.interface else "none" for old in present)
        raise InputError(
            f"{place}: its interface ({wanted or 'none'}) picks no single plant of "
            f"{top.origin.label} ({held}); "
            f"give it the right `interface`, or use --set plant.NAME={use}"
        )
    key, old = matches[0]
    document = overrides.unswept(document, f"plant.{key}")
    if revised:
        slot = "use" if _is_fmu(old.definition.use or "") else "fmu"
        path = f"plant.{key}.{slot}" if key else f"plant.{slot}"
        return overrides.with_setting(document, path, use, place)
    entry: dict[str, Any] = {"use": use}
    if old.definition.rename:  # how the scenario connects it
        entry["rename"] = dict(old.definition.rename)
    if old.interface and not wanted:
        entry["interface"] = str(old.interface.path)
    return document.with_value(("plant", key) if key else ("plant",), entry, place)


def _is_fmu(use: str) -> bool:
    return use.lower().endswith(".fmu")


def _is_revision(new: PlantSource, old: PlantSource) -> bool:
    """Whether an FMU is another export of a mapped plant's model, so that its plant file fits."""
    mapped = old.definition
    ports = [
        *(port for ports in mapped.inputs.values() for port in ports),
        *(port for signal, port in mapped.outputs.items() if not old.can_lack(signal)),
    ]
    same_model = new.description.model_name == old.description.model_name
    return (
        same_model and not old.bare and all(x.variable in new.description.variables for x in ports)
    )
