"""`cosim build`, and the FMUs that it has built."""

import ctypes
import dataclasses
import functools
import re
import shutil
import zipfile
from pathlib import Path

import fmpy
import lark
import numpy as np
import pytest
from fmpy.validation import validate_fmu
from shell import cosim_here

import cosim
from cosim.fmi.export import modelica
from cosim.fmi.export.modelica import archive, runtime
from scripts import compare_builds

CHECKOUT = Path(__file__).parents[2]
shipped = pytest.mark.parametrize(
    "target", modelica.shipped_targets(CHECKOUT), ids=lambda target: target.fmu.name
)
needs_omc = pytest.mark.skipif(not shutil.which("omc"), reason="OpenModelica is not on PATH")

TANK = """model Tank
  input Real heat(unit = "W", start = 0);
  output Real temperature(unit = "degC", start = 20, fixed = true);
  output Real ticks(start = 0, fixed = true);
  output Real earlier = delay(time, 2);
equation
  Steel.capacity*der(temperature) = heat - (temperature - 20);
  assert(temperature < 100, "The tank boils");
  when sample(0.5, 10) then ticks = pre(ticks) + 1; end when;
end Tank;"""


@shipped
def test_built_from_the_present_sources(target):
    assert modelica.built_from(target.fmu) == target.source_hash(), "run `cosim build`"


@shipped
def test_valid_with_notices_and_without_build_paths(target, monkeypatch):
    # FMPy's grammar of names with another parser, which accepts no more and is 20 times as fast.
    monkeypatch.setattr(lark, "Lark", functools.partial(lark.Lark, parser="lalr"))
    assert validate_fmu(str(target.fmu)) == []
    description = fmpy.read_model_description(target.fmu)
    assert description.coSimulation and description.modelExchange
    with zipfile.ZipFile(target.fmu) as fmu:
        assert b"SUNDIALS" in fmu.read("documentation/licenses/license.txt")
        for name in fmu.namelist():
            if re.search(r"^binaries/|CMakeLists.txt$|^sources/[^/]*\.c$", name):
                assert not re.search(rb'["\0:]/(tmp|opt|home|root|work)\w*/', fmu.read(name))


@shipped
def test_lists_its_edits_and_the_files_without_a_bsd_option(target):
    with zipfile.ZipFile(target.fmu) as fmu:
        listed, notices = fmu.read(archive.EDIT_LIST).decode(), archive.NOTICES.read_text("utf-8")
        assert fmu.read("documentation/licenses/license.txt").decode() == notices
        texts = {name: fmu.read(name) for name in fmu.namelist() if name.startswith("sources/")}
    for edit in runtime.EDITS:
        if edit.file in texts and not edit.only_with:
            assert str(edit) in listed and f"  {edit.file.removeprefix('sources/')}\n" in notices
    without = [name for name, text in texts.items() if b"OSMC" in text and b"BSD" not in text]
    assert f"these {len(without)} files" in notices
    assert all(Path(name).name in notices for name in without)


@shipped
def test_can_be_rebuilt_in_a_fresh_clone_unless_it_was_edited(target, tmp_path):
    output = archive.output_file(Path(shutil.copy(target.fmu, tmp_path)))
    output.claim()
    with zipfile.ZipFile(output.path, "a") as fmu:
        fmu.writestr("resources/mine.txt", "mine")
    with pytest.raises(cosim.InputError, match="was edited"):
        output.claim()


def test_an_edit_that_does_not_fit_fails_the_build_unless_it_is_stock(tmp_path):
    target = modelica.Target("Tank", (tmp_path,), tmp_path / "Tank.fmu")
    for edit in runtime.EDITS:
        (tmp_path / edit.file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / edit.file).write_text("if (!valid_number(res)) /* and all else is new */")
    assert runtime.adjust(tmp_path, dataclasses.replace(target, stock=True)) == []
    with pytest.raises(cosim.InputError, match="--stock") as refusal:
        runtime.adjust(tmp_path, target)
    assert "cvode_solver.c: Uses the tolerance" in str(refusal.value)
    assert "division.h" not in str(refusal.value) and "degC" not in str(refusal.value)


def test_the_hash_follows_the_sources_and_not_their_place(tmp_path):
    original = modelica.library_targets(CHECKOUT / "fmus" / "ElectricCar")[0]
    for source in original.sources:
        shutil.copytree(source, tmp_path / source.name)
    copy = modelica.library_targets(tmp_path / "ElectricCar")[0]
    used = tmp_path / "ElectricCar" / "Smooth.mo"
    used.write_bytes(used.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert copy.source_hash() == original.source_hash()
    assert dataclasses.replace(copy, tolerance=1e-3).source_hash() != original.source_hash()
    used.write_bytes(used.read_bytes().replace(b"0.75", b"0.76"))
    assert copy.source_hash() != original.source_hash()


@pytest.mark.parametrize(
    "file, counts",
    [
        ("Cabin/Compartment.mo", False),
        ("Circuits/Reversible.mo", False),
        ("Examples/RigColdStart.mo", False),
        ("Refrigerant/ControlVolume.mo", True),
        ("Media/CO2/Fit.mo", True),
        ("Plants/package.mo", True),
    ],
)
def test_the_hash_follows_only_the_files_that_the_model_uses(tmp_path, file, counts):
    library = shutil.copytree(CHECKOUT / "fmus" / "ElectricCar", tmp_path / "ElectricCar")
    rig = modelica.library_targets(library)[0]
    before = rig.source_hash()
    with (library / file).open("a") as source:
        source.write("// changed")
    assert (rig.source_hash() != before) == counts


def test_the_comparison_of_builds_tells_plants_apart():
    small, large = (CHECKOUT / "fmus" / f"co2_heat_pump{size}.fmu" for size in ("", "_large"))
    assert compare_builds.deviation(small, small) == 0
    assert compare_builds.deviation(small, large) > compare_builds.TOLERANCE


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["Tank.mo"], "omc is not on PATH; install OpenModelica with"),
        ([], "run this in a checkout"),
        (["Tnak.mo"], "Tnak.mo: not found"),
        (["Tank.mo", 'Tank); system("ls"'], "is no Modelica name"),
        (["Plants/package.mo"], "a package holds many models"),
        ([str(CHECKOUT / "fmus/ElectricCar"), "cabn.fmu"], "lists no cabn.fmu; name one of co2"),
        (["Plants"], "build.toml: fmus.a.fmu.model: Field required"),
    ],
)
def test_bad_input(tmp_path, arguments, message):
    (tmp_path / "Tank.mo").write_text(TANK)
    (tmp_path / "Plants").mkdir()
    (tmp_path / "Plants" / "package.mo").write_text("package Plants end Plants;")
    (tmp_path / "Plants" / "build.toml").write_text('[fmus."a.fmu"]\nmodle = "Plants.A"')
    done = cosim_here("build", *arguments, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert done.returncode == 2
    assert message in done.stderr


@needs_omc
def test_a_mistake_in_the_model_is_placed_and_loses_nothing(tmp_path):
    (tmp_path / "Tank.mo").write_text(TANK)
    cosim.OutputFile(tmp_path / "Tank.fmu").write(f"earlier {cosim.SEAL}")
    done = cosim_here("build", "Tank.mo", cwd=tmp_path)
    assert done.returncode == 2
    assert "Tank.mo:7" in done.stderr and "Steel.capacity" in done.stderr
    assert (tmp_path / "Tank.fmu").read_text().startswith("earlier")


@needs_omc
def test_a_model_of_the_users_own(tmp_path):
    folder = tmp_path / "my modèls"
    folder.mkdir()
    (folder / "Tank.mo").write_text(TANK)
    (folder / "Steel.mo").write_text("package Steel constant Real capacity = 50; end Steel;")
    done = cosim_here("build", "Tank.mo", "--library", "Steel.mo", "--out", "built", cwd=folder)
    assert done.returncode == 0, done.stderr

    def heated(heat, **more):
        plant = str(folder / done.stdout.strip())
        return cosim.run({"plant": plant, "duration": 100, "inputs": {"heat": heat}} | more).runs[0]

    frame = heated(10).frame
    assert np.allclose(frame.temperature, 30 - 10 * np.exp(-np.arange(101) / 50), atol=1e-3)
    assert frame.ticks.iloc[-1] == 10
    assert "The tank boils" in heated(500).error
    pulses = {0: 0} | {5 + n / 1000: n % 2 for n in range(1100)}  # whose steps crowd the delay
    trace = heated(pulses, duration=9).trace
    assert trace["earlier"][2:] == pytest.approx(np.arange(8), abs=1e-6)
    assert thread_keys_lost_in_runs_of(folder / done.stdout.strip()) == 0


def thread_keys_lost_in_runs_of(fmu):
    """A process has some 1,000, and always hands out the lowest that is free."""
    system, free = ctypes.CDLL(None), []
    for _ in range(4):
        cosim.run(fmu, overrides={"duration": 1}, in_process=True)
        keys = [ctypes.c_uint() for _ in range(4)]
        assert not any(system.pthread_key_create(ctypes.byref(key), None) for key in keys)
        assert not any(map(system.pthread_key_delete, keys))
        free.append(keys[-1].value)
    return free[-1] - free[1]


SILO = """
model Silo
  function root
    input Real x;
    output Real y;
  algorithm
    assert(x >= 0, "below the floor");
    y := sqrt(x);
    annotation(Inline=false);
  end root;
  input Real flush(start=0);
  output Real level(start=0, fixed=true);
  output Real dumps(start=0, fixed=true);
  output Real residue(start=1, fixed=true);
equation
  der(level) = 1;
  der(residue) = -min(0.2, 100 * (root(residue) - 0.03));
  when {level > 0.7, flush > 0.5} then
    reinit(level, 0);
    dumps = pre(dumps) + 1;
  end when;
  when time > 25.5 then terminate("closed"); end when;
end Silo;
"""


@needs_omc
def test_events_assertions_and_terminate_in_a_built_model(tmp_path):
    (tmp_path / "Silo.mo").write_text(SILO)
    assert cosim_here("build", "Silo.mo", cwd=tmp_path).returncode == 0
    inputs = {"flush": {0: 0, 10: 1}}
    scenario = {"plant": str(tmp_path / "Silo.fmu"), "duration": 30, "inputs": inputs}
    [run] = cosim.run(scenario | {"step": 10, "sample_period": 10}).runs
    assert run.trace["dumps"][:3].tolist() == [0, 14, 29]
    assert run.trace["level"][2] == pytest.approx(10 - 14 * 0.7, abs=1e-4)
    assert run.error is None
    assert (run.stopped.time, run.stopped.by_fmu) == (pytest.approx(25.5), True)
    assert "closed" in run.log
    assert "below the floor" in run.log  # at a trial point only
