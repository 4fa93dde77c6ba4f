"""An FMU's list of sources, or its buildDescription.xml, as a CMake project."""

import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from cosim.fmi.model import Implementation
from cosim.fmi.platforms import FOLDERS
from cosim.fmi.variables import is_true

COMPILERS = ("cl", "msvc") if os.name == "nt" else ("cc", "gcc", "g++", "clang", "clang++")
"""Those whose options this machine's compiler understands."""

PROJECT = """cmake_minimum_required(VERSION 3.15)
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
project(model)
add_library(model SHARED)
if(WIN32)
  add_compile_definitions("FMI3_Export=__declspec(dllexport)" FMI3_FUNCTION_PREFIX=)
else()
  target_link_libraries(model PRIVATE m)
endif()
"""


def cmake_project(sources: Path, implementation: Implementation, headers: Path) -> str:
    """The text of CMakeLists.txt. `headers` is the folder with the standard's own."""
    configuration = _configuration(sources, implementation)
    if configuration.find("*/SourceFile") is None:
        raise ValueError("the FMU does not list the files to compile")
    folders = [
        headers,
        sources,
        *(sources / x for x in _names(configuration, "*/IncludeDirectory")),
    ]
    libraries = (x for x in configuration.iterfind("Library") if is_true(x.get("external")))
    lines = [
        f"target_include_directories(model PRIVATE {_quoted(x.as_posix() for x in folders)})",
        f"target_link_libraries(model PRIVATE {_quoted(x.get('name', '') for x in libraries)})",
    ]
    for group in configuration.iterfind("SourceFileSet"):
        files = _quoted((sources / name).as_posix() for name in _names(group, "SourceFile"))
        lines += [
            f"target_sources(model PRIVATE {files})",
            f"set_property(SOURCE {files} PROPERTY COMPILE_OPTIONS {_quoted(_options(group))})",
        ]
    return PROJECT + "\n".join(lines) + "\n"


def _configuration(sources: Path, implementation: Implementation) -> Element:
    """One for this machine's compiler first, and then this platform's before one for any."""
    file = sources / "buildDescription.xml"
    fitting = [
        configuration
        for configuration in (ElementTree.parse(file).getroot() if file.exists() else ())
        if configuration.get("modelIdentifier") == implementation.identifier
        and configuration.get("platform") in (None, *FOLDERS)
    ]
    listed = Element("BuildConfiguration")
    group = SubElement(listed, "SourceFileSet")
    group.extend(Element("SourceFile", name=name) for name in implementation.source_files)
    return max(
        fitting,
        key=lambda one: (all(map(_suits, one.iterfind("SourceFileSet"))), "platform" in one.attrib),
        default=listed,
    )


def _suits(group: Element) -> bool:
    return group.get("compiler", COMPILERS[0]).lower() in COMPILERS


def _options(group: Element) -> Iterator[str]:
    for entry in group.iterfind("PreprocessorDefinition"):
        yield "-D" + "=".join(filter(None, (entry.get("name"), entry.get("value"))))
    if _suits(group):
        yield from shlex.split(group.get("compilerOptions", ""))


def _names(element: Element, path: str) -> list[str]:
    return [entry.get("name", "") for entry in element.iterfind(path)]


def _quoted(texts: Iterable[str]) -> str:
    """As CMake's arguments."""
    escapes = str.maketrans({character: "\\" + character for character in '\\"$;'})
    return " ".join(f'"{text.translate(escapes)}"' for text in texts)
