"""Gives the components of an SSP system the ports that its connections call for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cosim.errors import InputError, Problems
from cosim.scenario.reading import plant, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.plant import ConfiguredPlant
from cosim.scenario.reading.plant_source import PlantSource, parameters_in
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.ssp.files import labelled
from cosim.scenario.reading.systems import sources_of


def plants_of(
    definition: schema.ScenarioFile, top: Place, cache: Cache, problems: Problems
) -> list[ConfiguredPlant]:
    """A scenario's plants, configured and, where they are components, connected."""
    sources = sources_of(definition, top, cache, problems)
    components = [one for one in sources if one.scope]
    given = parameters_in(top.part)
    if not components:
        return plant.plants_of(definition, top, given, cache, problems)
    try:
        parameters = _passed_on(given, components, problems)
        plants = plant.plants_of(definition, top, parameters, cache, problems)
    except InputError as error:
        structures = filter(None, {one.systems[-1].structure: 0 for one in components})
        raise labelled(
            error, [x.file for one in structures for x in one.components.values()]
        ) from None
    for source, one in zip(sources, plants, strict=True):
        if source.scope and len(source.description.variables) != len(
            one.source.description.variables
        ):
            cause = f"this resizes arrays of {source.name}, which its system has connected by now"
            problems.add(top / "parameters", f"{cause}; set it under the plant's `parameters`")
    return [wired(one, problems) for one in plants]


def _passed_on(
    given: Sequence[tuple[str, Place]], components: Sequence[PlantSource], problems: Problems
) -> list[tuple[str, Place]]:
    """The parameters, led by those of FMUs in place of each one of a system."""
    from cosim.scenario.reading.ssp.parameters import of_fmus, upstream_first

    found, rest = list[tuple[str, Place]](), dict(given)
    for system, first in {one.systems[-1]: one for one in components}.items():
        assert system.signals
        prefix = first.name.removesuffix(".".join(first.scope))
        own = system.signals.parameters
        nodes = {key: own[name] for key, _ in given if (name := key.removeprefix(prefix)) in own}
        for key, node, place in upstream_first(given, nodes):
            rest.pop(key, None)
            with problems.at(place):
                found += [(prefix + x, at) for x, at in of_fmus(node, prefix, place)]
    return [*found, *rest.items()]


def wired(configured: ConfiguredPlant, problems: Problems) -> ConfiguredPlant:
    """A plant with its system's ports, in place of those that it has as a bare FMU."""
    source = configured.source
    if not source.scope:
        return configured
    system = source.systems[-1]
    assert system.signals
    inputs, outputs, first_values = (
        side.get(source.scope, {})
        for side in (system.signals.inputs, system.signals.outputs, system.signals.first_values)
    )
    taken = (*configured.first_values, *configured.schedules)
    held = {one.name for one in (*configured.fmu.parameters, *(x.variable for x in taken)) if one}
    prefix = "".join(f"{name}." for name in source.scope)
    for name, port in (*inputs.items(), *first_values.items()):
        if name in held and port.signal != prefix + name:
            is_open = any(one.signal == port.signal for one in system.signals.starts)
            remedy = f"set {'inputs.' * is_open}{port.signal} instead, or remove the connection"
            cause = f"{prefix}{name} is connected to {port.signal}, and is set under `parameters`"
            problems.add(port.place, f"{cause}; {remedy}")
    names = system.signals.names
    recorded = [x for x in configured.outputs if x.place is not source.place]

    def renamed(*ports: Port) -> tuple[Port, ...]:
        return tuple(replace(x, signal=system.rename.get(x.signal, x.signal)) for x in ports)

    def spare(ports: Sequence[Port], used: Mapping[str, Port]) -> tuple[Port, ...]:
        own = {x.variable.name: x for x in ports if x.variable}
        return renamed(*(replace(own[x], signal=prefix + x) for x in own if x not in used))

    return replace(
        configured,
        inputs=(
            *renamed(*(x for name, x in inputs.items() if name not in held)),
            *configured.schedules,
        ),
        outputs=(*renamed(*outputs.values()), *(x for x in recorded if x.signal not in names)),
        first_values=(*renamed(*first_values.values()), *configured.first_values),
        spare_inputs=spare(configured.spare_inputs, inputs),
        spare_outputs=spare(configured.spare_outputs, outputs),
    )
