"""Writes SSP systems of the specimens, in few words."""

import zipfile
from pathlib import Path

from specimens import specimen

NAMESPACES = " ".join(
    f'xmlns:{prefix}="http://ssp-standard.org/SSP1/SystemStructure{name}"'
    for prefix, name in {
        "ssd": "Description",
        "ssc": "Common",
        "ssv": "ParameterValues",
        "ssm": "ParameterMapping",
    }.items()
)


def tag(element, *inner, **attributes):
    given = "".join(f' {key}="{value}"' for key, value in attributes.items() if value is not None)
    return f"<{element}{given}>\n{''.join(inner)}</{element}>\n"


def group(element, members):
    return tag(element, *members) if members else ""


def connector(name, kind, unit=None, more=""):
    return tag("ssd:Connector", tag("ssc:Real", unit=unit), more, name=name, kind=kind)


def component(name, fmu="gain", bindings=(), connectors=(), **attributes):
    inner = group("ssd:Connectors", connectors), group("ssd:ParameterBindings", bindings)
    return tag(
        "ssd:Component", *inner, name=name, **{"source": f"resources/{fmu}.fmu"} | attributes
    )


def system(name, elements, connections=(), connectors=(), bindings=(), **attributes):
    inner = {
        "Connectors": connectors,
        "ParameterBindings": bindings,
        "Elements": elements,
        "Connections": connections,
    }
    return tag(
        "ssd:System",
        *(group(f"ssd:{key}", one) for key, one in inner.items()),
        name=name,
        **attributes,
    )


def connect(start, end, *inner, **attributes):
    """Each end is ``element:connector``, or a connector of the system."""
    for side, given in {"start": start, "end": end}.items():
        element, _, name = given.rpartition(":")
        attributes |= {f"{side}Element": element or None, f"{side}Connector": name}
    return tag("ssd:Connection", *inner, **attributes)


def linear(factor, offset=0):
    return tag("ssc:LinearTransformation", factor=factor, offset=offset)


def table(kind, pairs):
    entries = (tag("ssc:MapEntry", source=old, target=new) for old, new in pairs.items())
    return tag(f"ssc:{kind}MappingTransformation", *entries)


def root(element, *inner, version="2.0"):
    return tag(element, *inner, version=version, name="test").replace(">", f" {NAMESPACES}>", 1)


def parameter_set(values, more=""):
    """Each value is a number, a pair of a number and a unit, or an element."""

    def typed(value):
        if isinstance(value, tuple):
            return tag("ssv:Real", value=value[0], unit=value[1])
        return value if isinstance(value, str) else tag("ssv:Real", value=value)

    parameters = (tag("ssv:Parameter", typed(value), name=name) for name, value in values.items())
    return root("ssv:ParameterSet", tag("ssv:Parameters", *parameters), more)


def entry(source, target, *inner, **attributes):
    return tag("ssm:MappingEntry", *inner, source=source, target=target, **attributes)


def bind(values, *entries, **attributes):
    mapping = tag("ssd:ParameterMapping", root("ssm:ParameterMapping", *entries)) if entries else ""
    return tag(
        "ssd:ParameterBinding",
        tag("ssd:ParameterValues", parameter_set(values)),
        mapping,
        **attributes,
    )


def description(*parts, more="", **keys):
    """Of one system, which is made of `parts` and `keys` as `system` makes one."""
    return root("ssd:SystemStructureDescription", system("top", *parts, **keys), more)


def pack(path, text, files=None):
    """An .ssp with the specimens that `text` names. `files` holds more members, as texts or paths."""
    members = {"SystemStructure.ssd": text}
    for model in ("gain", "lag", "integrator", "types", "arrays"):
        if f"resources/{model}.fmu" in text + str(files):
            members[f"resources/{model}.fmu"] = specimen(
                model, version=3 if model == "arrays" else 2
            )
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | (files or {})).items():
            archive.writestr(
                zipfile.ZipInfo(name),
                content.read_bytes() if isinstance(content, Path) else content,
            )
    return path
