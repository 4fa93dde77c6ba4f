"""The conventions of the Modelica library, and that its examples run."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from shell import cosim_here

import cosim

LIBRARY = Path(__file__).parents[2] / "fmus" / "ElectricCar"
FILES = sorted(LIBRARY.rglob("*.mo"))
DECLARATION = re.compile(
    r"^  (?:(?:final|parameter|constant|input|output|inner|flow|stream) )*([A-Z][\w.]*) (\w+)[^;]*;",
    re.MULTILINE,
)
needs_omc = pytest.mark.skipif(not shutil.which("omc"), reason="OpenModelica is not on PATH")
CHECK_ALL = f"""
loadFile("{LIBRARY.as_posix()}/package.mo");
for name in getClassNames(ElectricCar, recursive=true, qualified=true) loop
  if isModel(name) and not isPartial(name) then
    verdict := checkModel(name);
    print("Model " + typeNameString(name) + "\\n" + verdict + getErrorString() + "\\n");
  end if;
end for;
"""
EXAMPLES = {  # an output, and between what it ends
    "RigColdStart": ("supply_temperature", 39, 41),
    "FrostAndDefrost": ("heating_capacity", 6000, 9000),
    "SummerPullDown": ("cabin_temperature", 288, 300),
    "ResistiveWarmUp": ("cabin_temperature", 288, 305),
    "ColdCommute": ("battery_temperature", 264, 275),
}


def code(file):
    return re.sub(r'"[^"]*"|//.*', "", file.read_text(encoding="utf-8"))


def test_each_package_orders_all_its_classes():
    for package in LIBRARY.rglob("package.mo"):
        classes = {path.stem for path in package.parent.iterdir() if path.suffix in (".mo", "")}
        classes = classes - {"package"} | set(re.findall(r"record (\w+)", code(package)))
        assert set((package.parent / "package.order").read_text().split()) == classes


def test_variables_are_in_snake_case():
    files = [file for file in FILES if file.stem != "SupplierPorts"]
    names = {found[2] for file in files for found in DECLARATION.finditer(code(file))}
    assert {name for name in names if not name.islower()} == {"T_start", "waterOnGlass"}


def test_components_are_placed_and_connections_drawn():
    drawn = {file.stem for file in FILES if re.search(r"^(model|connector)", code(file), re.M)}
    placed = 0
    for file in FILES:
        for found in DECLARATION.finditer(code(file)):
            if found[1].split(".")[-1] in drawn and not found[1].startswith("Units."):
                assert "Placement" in found[0], f"{file}: {found[2]}"
                placed += 1
        assert all("Line" in line for line in re.findall(r"connect\([^;]*", code(file))), file
    assert placed > 80


def test_each_model_has_an_icon_or_inherits_one():
    for file in FILES:
        if re.search(r"^(model|connector)", code(file), re.M):
            assert re.search(r"Icon\(|extends", code(file)), file


@needs_omc
def test_each_model_passes_the_compilers_check(tmp_path):
    (tmp_path / "check.mos").write_text(CHECK_ALL, encoding="utf-8")
    printed = subprocess.check_output(["omc", "check.mos"], cwd=tmp_path, text=True)
    verdicts = printed.split("Model ElectricCar.")[1:]
    assert len(verdicts) >= sum(bool(re.search(r"^model", code(file), re.M)) for file in FILES)
    for verdict in verdicts:
        assert "completed successfully" in verdict and "Error" not in verdict, verdict
        # Outside a cabin, nothing binds the inputs of a surface's surroundings.
        if "inner declaration for outer component surroundings" not in verdict:
            assert re.search(r"has (\d+) equation\(s\) and \1 variable", verdict), verdict
            assert "Warning" not in verdict, verdict


@needs_omc
@pytest.mark.parametrize("example", (LIBRARY / "Examples" / "package.order").read_text().split())
def test_an_example_runs(tmp_path, example):
    output, lowest, highest = EXAMPLES[example]
    done = cosim_here("build", str(LIBRARY), f"ElectricCar.Examples.{example}", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    [run] = cosim.run(tmp_path / f"{example}.fmu").runs
    assert lowest < run.trace[output][-1] < highest
