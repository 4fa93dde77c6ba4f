"""Text is read as it was typed."""

import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cosim import InputError, read_table
from cosim.scenario.reading import yaml
from cosim.text import decode


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.integers(1, 0xFF) | st.integers(1, 0xD7FF) | st.integers(0xE000, 0x10FFFF), max_size=12
    )
)
def test_unicode_is_read_as_typed(codes):
    text = "".join(map(chr, codes)).replace("\ufeff", "")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert decode(f"x: {text}".encode(encoding)) == f"x: {text}"


@pytest.mark.parametrize("text", ["°C", "m³/h", "µs", "Tür – 5 €", "Prüfstand: -20 °C"])
def test_what_windows_saves_is_read_as_typed(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("text", ["CO₂ heat pump", "−20 degC", "Δp", "6 ℃", "≤ 5 K"])
def test_short_files_in_utf_8(tmp_path, text):
    (tmp_path / "a.yaml").write_text(f"description: {text}\n", encoding="utf-8")
    (tmp_path / "a.csv").write_text(f"time,{text}\n0,1\n", encoding="utf-8")
    assert yaml.read(tmp_path / "a.yaml").data == {"description": text}
    assert read_table(tmp_path / "a.csv").names == ("time", text)


def test_what_is_empty_or_no_text_is_named_and_nothing_else_is_said(tmp_path, caplog):
    for content, cause in ((b"", "is empty"), (b"\x7fELF\0\0\x81", "not a text file")):
        (tmp_path / "a.yaml").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            yaml.read(tmp_path / "a.yaml")
    assert not caplog.records


def test_a_file_is_parsed_again_only_if_it_or_the_cache_has_changed(tmp_path):
    code = (
        "import pathlib, sys; from cosim.scenario.reading import yaml; "
        "print(yaml.read(pathlib.Path(sys.argv[1])).data['seed'], 'bs4' in sys.modules)"
    )
    file, cache = tmp_path / "a.yaml", tmp_path / "cache"

    def read(seed):
        file.write_text(f"seed: {seed}")
        environment = os.environ | {"COSIM_CACHE": str(cache)}
        return subprocess.check_output([sys.executable, "-c", code, file], env=environment).split()

    assert [read(1), read(1), read(2)] == [[b"1", b"True"], [b"1", b"False"], [b"2", b"True"]]
    (kept,) = (cache / "yaml").iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])
    assert read(2) == [b"2", b"True"]
    shutil.rmtree(cache)
    cache.write_text("no folder")
    assert read(3) == [b"3", b"True"]
