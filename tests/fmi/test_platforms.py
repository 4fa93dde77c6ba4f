"""Binaries for this machine: chosen, compiled or missed."""

import zipfile
from pathlib import Path

import pytest
from specimens import FOREIGN, specimen

import cosim
from cosim import InputError, fmi
from cosim.fmi import archive
from cosim.fmi.platforms import FOLDERS, SUFFIX

FMUS = Path(__file__).parents[2] / "fmus"


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path_factory.mktemp("cache")))


def test_co_simulation_is_the_default_kind():
    both = specimen("lag", kind="both")
    assert fmi.prepare(both, None) == "co_simulation"
    assert fmi.prepare(both, "model_exchange") == "model_exchange"
    with pytest.raises(InputError, match="does not offer Model Exchange; use kind: co_simulation"):
        fmi.prepare(specimen("lag"), "model_exchange")


@pytest.mark.parametrize(
    ("model", "solver", "kind"),
    [
        ("lag", "cvode", "co_simulation"),
        ("lag", "euler", "model_exchange"),
        ("lag", None, "model_exchange"),
        ("gain", None, "co_simulation"),
        ("ball", "cvode", "model_exchange"),
    ],
)
def test_openmodelicas_solver_is_left_no_events_and_no_eulers_method(model, solver, kind):
    files = {"resources/specimen_flags.json": f'{{"s" : "{solver}"}}'} if solver else {}
    path = specimen(model, kind="both", tool="OpenModelica Compiler v1.26", files=files)
    assert fmi.prepare(path, None) == kind
    assert fmi.prepare(path, "co_simulation") == "co_simulation"


def test_the_only_binary_is_loaded_whatever_its_name():
    with zipfile.ZipFile(specimen("gain")) as content:
        [name] = [name for name in content.namelist() if name.startswith("binaries/")]
        files = {name.replace("specimen", other): content.read(name) for other in ("one", "two")}
    renamed = specimen("gain", binary=False, files=dict([*files.items()][:1]))
    [run] = cosim.run({"plant": renamed, "duration": 2, "inputs": {"u": 2}}, in_process=True).runs
    assert run.trace["y"][-1] == 2
    assert f"one{SUFFIX} is loaded" in run.notes[0]
    with pytest.raises(InputError, match=f"that is named specimen{SUFFIX}"):
        fmi.prepare(specimen("gain", binary=False, files=files), None)


def test_a_build_description_is_followed(drive, empty_cache):
    def configuration(attributes, file, options):
        return f"""<BuildConfiguration modelIdentifier="specimen" {attributes}>
        <SourceFileSet><SourceFile name="fmi2.c"/></SourceFileSet>
        <SourceFileSet {options}><SourceFile name="{file}"/>
        <PreprocessorDefinition name="TEXT" value='"a; $b"'/></SourceFileSet></BuildConfiguration>"""

    here = f'platform="{FOLDERS[0]}"'
    configurations = [
        configuration("", "fallback.c", ""),
        configuration(here, "other.c", 'compiler="tcc" compilerOptions="/O2"'),
        configuration(here, "needy one.c", 'compilerOptions="-DSIZE=6 -O1"'),
    ]
    files = {
        "sources/buildDescription.xml": f"<root>{''.join(configurations)}</root>",
        "sources/needy one.c": '_Static_assert(sizeof TEXT == SIZE, "");',
    }
    path = specimen("gain", binary=False, sources=True, files=files)
    assert drive(path, ["y"], inputs={"u": 2})["y"][-1] == 2


@pytest.mark.parametrize("version", [2, 3])
def test_sources_are_compiled_once(drive, capfd, empty_cache, version):
    path = specimen("gain", version, binary=FOREIGN, sources=True)
    for _ in range(2):
        assert drive(path, ["y"], inputs={"u": 2})["y"][-1] == 2
    printed = capfd.readouterr()
    assert (printed.out, printed.err.count("Compiling gain.fmu")) == ("", 1)


def test_a_damaged_build_is_made_again_from_mended_sources(drive, empty_cache):
    path = specimen("gain", binary=FOREIGN, sources=True)
    fmi.prepare(path, None)
    folder = archive.unpack(path)
    for file in (*folder.glob(f"compiled/*/*{SUFFIX}"), *folder.glob("sources/*.c")):
        file.write_bytes(file.read_bytes()[:200])
    fmi.prepare(path, None)
    assert drive(path, ["y"], inputs={"u": 2})["y"][-1] == 2


def test_a_binary_for_another_processor_is_not_taken_for_ours():
    intel_32_bit = b"\x7fELF".ljust(18, b"\0") + b"\x03\0"
    path = specimen(
        "gain", binary=False, files={f"binaries/{FOLDERS[1]}/specimen{SUFFIX}": intel_32_bit}
    )
    with pytest.raises(InputError, match="has no binary for this machine"):
        fmi.prepare(path, None)


def test_sources_that_do_not_compile_give_the_compilers_words(empty_cache):
    options = {"binary": False, "sources": True, "files": {"sources/broken.c": "#error no solver"}}
    path = specimen("gain", edit=lambda xml: xml.replace("fmi2.c", "broken.c"), **options)
    with pytest.raises(InputError, match=r"(?s)do not compile.*log\.txt.*broken\.c.*no solver"):
        fmi.prepare(path, None)


def test_a_missing_compiler_is_named(empty_cache, monkeypatch):
    path = specimen("gain", binary=False, sources=True)
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(InputError, match=r"need C and C\+\+ compilers.*build-essential"):
        fmi.prepare(path, None)


def test_the_heat_pump_runs_without_its_binary(tmp_path, monkeypatch):
    stripped = tmp_path / "sources_only.fmu"
    with (
        zipfile.ZipFile(FMUS / "co2_heat_pump.fmu") as whole,
        zipfile.ZipFile(stripped, "w") as part,
    ):
        for member in whole.infolist():
            if not member.filename.startswith("binaries"):
                part.writestr(member, whole.read(member))
    scenario = {"extends": "cold_start_-20", "controllers": ["rule"]}
    shipped = cosim.run(scenario)["rule"]
    unoptimised = tmp_path / "unoptimised.cmake"  # optimising takes most of half a minute
    unoptimised.write_text('set(CMAKE_C_FLAGS_RELEASE "-O0 -DNDEBUG" CACHE STRING "")')
    monkeypatch.setenv("CMAKE_TOOLCHAIN_FILE", str(unoptimised))
    compiled = cosim.run(scenario | {"plant": {"use": "co2_heat_pump", "fmu": str(stripped)}})[
        "rule"
    ]
    assert fmi.prepare(stripped, None) == "model_exchange"
    assert compiled.error is None
    for metric in ("energy", "mean_cop", "mean_abs_error", "peak_discharge_pressure"):
        assert compiled.metrics[metric] == pytest.approx(shipped.metrics[metric], rel=0.01)
