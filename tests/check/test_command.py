import json
import shlex
import xml.etree.ElementTree as ET

import pytest
from ruamel.yaml import YAML
from shell import cosim, cosim_here
from specimens import Fault, specimen

from cosim import InputError, load
from cosim.check import check


def lag(**keys):
    return {"plant": str(specimen("lag")), "duration": 20, "inputs": {"u": {0: 0, 5: 1}}} | keys


@pytest.mark.usefixtures("no_pictures")
def test_a_starter_project_passes_its_own_workflow_until_its_controller_changes(tmp_path):
    assert cosim_here("init", "my project", cwd=tmp_path).returncode == 0
    project = tmp_path / "my project"
    steps = YAML().load(project / ".github/workflows/cosim.yml")["jobs"]["check"]["steps"]
    (command,) = (shlex.split(s["run"])[1:] for s in steps if s.get("run", "").startswith("cosim "))

    accepted = cosim_here(*command, "--accept", "--set", "check.ensemble=false", cwd=project)
    assert accepted.returncode == 0, accepted.stdout + accepted.stderr
    passed = cosim(*command, cwd=project)
    assert (passed.returncode, passed.stdout.splitlines()[-1]) == (0, "2 scenarios: 2 passed")
    assert "2 passed" in (project / "results/check.md").read_text("utf-8")

    source = project / "controllers/speed_control.py"
    source.write_text(source.read_text().replace("speed + change", "speed + change / 3"))
    failed = cosim_here("check", "scenarios/warm_up.yaml", "--junit", "j.xml", cwd=project)
    assert failed.returncode == 1
    assert "baseline: check.ensemble (false -> not set), the code of mine." in failed.stdout
    cases = ET.parse(project / "j.xml").iter("testcase")
    assert {case.get("name"): len(case) for case in cases} == {"rule": 0, "mine": 1}
    assert [path.name for path in (project / "results/warm_up/tubes").iterdir()] == ["mine.png"]


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert cosim_here("init", cwd=tmp_path).returncode == 0
    (tmp_path / "scenarios/warm_up.yaml").write_text("edited")
    again = cosim_here("init", cwd=tmp_path)
    assert again.returncode == 2
    assert "warm_up.yaml: this exists already" in again.stderr
    assert (tmp_path / "README.md").read_text() == "mine"
    assert (tmp_path / "scenarios/warm_up.yaml").read_text() == "edited"


@pytest.mark.usefixtures("no_pictures")
def test_exit_statuses(tmp_path):
    (tmp_path / "s.yaml").write_text(json.dumps(lag(plant=str(specimen("faulty")))))
    arguments = ("check", "s.yaml", "--baselines", "base", "--out", "out")

    crashed = cosim_here(
        *arguments, "--accept", "--set", f"parameters.fault={Fault.NAN:d}", cwd=tmp_path
    )
    assert crashed.returncode == 3
    assert ET.parse(tmp_path / "out/check.xml").getroot().get("errors") == "1"
    missing = cosim_here(*arguments, "--json", cwd=tmp_path)
    assert missing.returncode == 1
    assert "no baseline" in json.loads(missing.stdout)["check"]["failures"][0]
    assert {path.name for path in tmp_path.iterdir()} == {"s.yaml", "out"}

    (tmp_path / "base").mkdir()
    (tmp_path / "base/s.json").write_text("{")
    damaged = cosim_here(*arguments, cwd=tmp_path)
    assert (damaged.returncode, damaged.stdout) == (2, "")


def test_it_tells_a_new_fmu_from_a_new_scenario(tmp_path):
    assert check(lag(), tmp_path, accept=True)
    assert check(lag(description="Only words", timeout=99), tmp_path).changes == ()
    retuned = check(lag(parameters={"gain": 1.05}), tmp_path)
    assert (retuned.passed, retuned.changes) == (False, ("parameters.gain (1 by default -> 1.05)",))

    fmu = tmp_path / "rig.fmu"
    fmu.write_bytes(specimen("lag").read_bytes())
    check(lag(plant=str(fmu)), tmp_path, accept=True)
    fmu.write_bytes(specimen("lag", starts={"gain": 2}).read_bytes())
    swapped = check(lag(plant=str(fmu)), tmp_path)
    assert (swapped.passed, swapped.changes) == (False, ("the FMU rig",))


def test_a_weaker_gate_is_listed(tmp_path):
    def gated(most, **keys):
        expect = {"open_loop": {"end": {"max": most}}} if most else {}
        return lag(metrics={"end": {"final": "y"}}, expect=expect, **keys)

    assert check(gated(2), tmp_path, accept=True)
    assert check(gated(2), tmp_path).changes == ()
    assert check(gated(None), tmp_path).changes == (
        "expect.open_loop ({end: {max: 2}} -> not set)",
    )
    assert check(gated(20, check={"time": 1}), tmp_path).changes == (
        "expect.open_loop ({end: {max: 2}} -> {end: {max: 20}})",
        "check.time (not set -> 1)",
    )


def test_accepting_a_miss_says_that_the_baseline_is_replaced(tmp_path):
    keys = {"metrics": {"end": {"final": "y"}}, "expect": {"open_loop": {"end": {"max": 0.5}}}}
    (tmp_path / "s.yaml").write_text(json.dumps(lag(**keys)))
    done = cosim_here("check", "s.yaml", "--accept", cwd=tmp_path)
    assert done.returncode == 1
    for text in done.stdout, (tmp_path / "results/check.md").read_text("utf-8"):
        assert "accepted all the same" in text


@pytest.mark.parametrize(
    ("settings", "passes"),
    [
        ({}, False),
        ({"tolerances": {"y": 0.06}}, False),
        ({"tolerances": {"y": 0.06, "end": 0.06}}, True),
        ({"ignore": ["y"], "tolerances": {"end": 0.06}}, True),
        ({"ignore": ["end"], "tolerances": {"y": 0.06}}, True),
        ({"gate": "metrics"}, True),
    ],
)
def test_the_check_key(tmp_path, settings, passes):
    scenario = lag(metrics={"end": {"final": "y", "better": "higher"}})
    check(scenario, tmp_path, accept=True, in_process=True)
    changed = scenario | {"parameters": {"gain": 1.05}, "check": settings}
    assert check(changed, tmp_path, in_process=True).passed == passes


def test_a_typo_in_the_check_key_is_refused():
    with pytest.raises(InputError, match="no signal or metric 'yy'; did you mean 'y'"):
        load(lag(check={"ignore": ["yy"]}))
