"""A pytest plugin for .ci/wine: what the tests need under Wine, and not on Windows itself."""

import ctypes
import os
import re

import pytest
import specimens

NO_COMPILER = "CMake finds no Visual Studio under Wine"
SKIPPED = {
    "test_a_build_description_is_followed": NO_COMPILER,
    "test_sources_are_compiled_once": NO_COMPILER,
    "test_a_damaged_build_is_made_again_from_mended_sources": NO_COMPILER,
    "test_sources_that_do_not_compile_give_the_compilers_words": NO_COMPILER,
    "test_the_heat_pump_runs_without_its_binary": NO_COMPILER,
    "test_training_refuses_before_it_starts": "torch is not installed under Wine",
}

wine = ctypes.WinDLL("ntdll")
unix_name = ctypes.WinDLL("kernel32").wine_get_unix_file_name
unix_name.restype = ctypes.c_char_p


def compile_on_linux(arguments, folder):
    """zig for Windows does not run under Wine 8, so MinGW for Linux builds the specimens."""
    words = [unix_name(x) if re.match(r"\w:", x) else x.encode() for x in map(str, arguments)]
    command = [b"env", b"-C", unix_name(str(folder)), os.environ["MINGW"].encode(), b"-w", b"-s"]
    command += [*words, b"-Wl,-Bstatic", b"-lpthread"]
    status = wine["__wine_unix_spawnvp"]((ctypes.c_char_p * (len(command) + 1))(*command), True)
    assert status == 0, command


def pytest_configure():
    specimens.run_compiler = compile_on_linux


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := SKIPPED.get(item.originalname):
            item.add_marker(pytest.mark.skip(reason))
