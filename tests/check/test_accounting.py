"""Every scenario and every baseline is accounted for, and no verdict outlives its check."""

import json
import shutil
import xml.etree.ElementTree as ET

import pytest
from click.testing import CliRunner
from running import controller
from shell import cosim
from specimens import specimen

from cosim import InputError, load
from cosim.check import check
from cosim.cli.main import main
from cosim.report.page import Html


def lag(level=1, **keys):
    inputs = {"u": {0: 0, 5: level}}
    scenario = {"plant": str(specimen("lag")), "duration": 20, "inputs": inputs}
    return scenario | {"check": {"ensemble": False}} | keys


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, no_pictures):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cosim.report.page.plots", lambda charts: Html())  # to be quick
    return tmp_path


def save(project, files):
    for name, scenario in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(json.dumps(scenario))


def checked(*arguments):
    outcome = CliRunner().invoke(main, ["check", "--in-process", *arguments])
    assert isinstance(outcome.exception, SystemExit | None), outcome.exception
    return outcome.exit_code, outcome.output


def baselines(project):
    root = project / "results/baselines"
    return {path.relative_to(root).as_posix() for path in root.rglob("*.json")}


@pytest.mark.parametrize(
    ("lose", "cause"),
    [
        (lambda file: file.unlink(), "is gone"),
        (lambda file: file.rename(file.with_name("_b.yaml")), "is gone"),
        (lambda file: file.rename(file.with_suffix(".txt")), "is gone"),
        (lambda file: file.write_text("outputs: {}"), "was not run as 'b'"),
    ],
)
def test_a_baseline_without_its_scenario_fails(project, lose, cause):
    save(project, {"s/a.yaml": lag(), "s/deep/b.yaml": lag(), "other/c.yaml": lag()})
    assert checked("s", "other", "--accept")[0] == 0
    assert checked("s")[0] == 0
    lose(project / "s/deep/b.yaml")
    for more in ((), ("--accept",), ("--json",)):
        status, output = checked("s", *more)
        assert (status, "2 scenarios: 1" in output, cause in output) == (1, True, True)
        assert ET.parse("results/check.xml").getroot().get("failures") == "1"
    assert baselines(project) == {"a.json", "b.json", "c.json"}
    assert checked("s/a.yaml")[0] == 0


def test_files_that_a_shell_has_listed_miss_a_deleted_one_too(project):
    save(project, {f"{name}.yaml": lag() for name in "abc"})
    checked(".", "--accept")
    assert checked("a.yaml", "b.yaml")[0] == 0
    (project / "c.yaml").unlink()
    assert checked("a.yaml", "b.yaml")[0] == 1


@pytest.mark.parametrize("stray", ["outputs", "fmu", "actuators"])
def test_a_stray_key_hides_no_scenario(project, stray):
    save(project, {"a.yaml": lag(), "b.yaml": {"extends": "a", stray: {"y": "y"}}})
    status, output = checked(".")
    assert (status, "b.yaml" in output, stray in output) == (2, True, True)


def test_scenarios_behind_a_link_are_found_once(project):
    save(project, {"s/a.yaml": lag(), "elsewhere/b.yaml": lag()})
    (project / "s/link").symlink_to(project / "elsewhere")
    (project / "s/loop").symlink_to(project / "s")
    assert "2 scenarios: 2 accepted" in checked("s", "./s/a.yaml", "--accept")[1]


@pytest.mark.parametrize("together", [False, True])
def test_namesakes_keep_their_own_baselines(project, together):
    save(project, {"s/winter/step.yaml": lag(1), "s/summer/step.yaml": lag(2)})
    if together:
        assert checked("s", "--accept")[0] == 0
    else:
        assert checked("s/winter", "--accept")[0] == 0
        assert "there is no baseline" in checked("s/summer")[1]
        assert checked("s/summer/step.yaml", "--accept")[0] == 0
    assert baselines(project) == {
        "winter/step.json" if together else "step.json",
        "summer/step.json",
    }
    for path in ("s/winter", "s/summer/step.yaml", "s"):
        assert checked(path)[0] == 0
    assert "PASSED summer/step" in checked("s")[1]
    assert check("s/summer/step.yaml", in_process=True)

    (project / "s").rename(project / "moved")
    assert checked("moved")[0] == 0
    shutil.rmtree(project / "moved/winter")
    assert "1 passed, 1 failed" in checked("moved")[1]


def test_a_dict_cannot_take_the_baseline_of_a_file(project):
    save(project, {"step.yaml": lag()})
    check("step.yaml", accept=True, in_process=True)
    with pytest.raises(InputError, match=r"this is the baseline of .*step.yaml"):
        check(lag(2, name="step"), accept=True, in_process=True)


@pytest.mark.parametrize("settings", [{"gate": "metrics"}, {"ignore": ["y"]}])
def test_a_check_that_compares_nothing_never_passes(project, settings):
    assert not check(lag(check=settings), accept=True, in_process=True)
    assert baselines(project) == set()
    assert check(lag(), accept=True, in_process=True)
    assert "nothing but its inputs" in check(lag(check=settings), in_process=True).failures[0]


def test_a_slow_controller_does_not_widen_the_tube():
    def scenario(law):
        slow = controller(lambda time: (0.0,), period=300, writes={"spare": "1"}, name="Slow")
        keys = {"always": [{"use": slow}], "controllers": [{"use": controller(law)}]}
        return lag(duration=900, inputs={}, signals={"echo": "spare"}, **keys)

    check(scenario(lambda time: (100.0 * (time < 2) + 50.0 * (time > 4),)), accept=True)
    assert not check(scenario(lambda time: (100.0 * (time % 2),)))


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ({"inputs.airflow": [300, 360]}, {"inputs.airflow": [360.0, "300.0"]}),
        ({"inputs.airflow": [300, 360]}, {"inputs.airflow": ["5 m3/min", "0.1 m³/s"]}),
        ({"inputs.ambient_temperature": ["0 degC"]}, {"inputs.ambient_temperature": ["273.15 K"]}),
        ({"parameters.displacement": [7e-6]}, {"parameters.displacement": ["7 cm3"]}),
        ({"seed": [1], "duration": [60]}, {"duration": ["1 min"], "seed": [1]}),
        (
            {"inputs.airflow": [{0: 300, 30: 400}]},
            {"inputs.airflow": [{"0 s": 300.0, "0.5 min": 400}]},
        ),
    ],
)
def test_sweep_cases_are_matched_by_what_they_mean(before, now):
    def verdict(sweep, **options):
        keys = {"extends": "cold_start_-20", "duration": 60, "check": {"ensemble": False}}
        return check(keys | {"sweep": sweep}, controllers="rule", in_process=True, **options)

    verdict(before, accept=True)
    assert verdict(now).failures == []
    assert "has no baseline" in verdict({"seed": [5]} | now | {"warm_up": [1]}).failures[-1]


@pytest.mark.parametrize("mistake", [("--set", "duration=soon"), ("--jobs", "0"), ("--bogus",)])
def test_no_stale_verdict_stays(project, mistake):
    save(project, {"a.yaml": lag()})
    checked("a.yaml", "--accept", "--out", "out")
    files = [project / "out" / name for name in ("check.md", "check.xml", "report.html")]
    assert "Check accepted" in files[2].read_text("utf-8")
    assert checked("a.yaml", "--out", "out", *mistake)[0] == 2
    for file in files:
        assert "no verdict" in file.read_text("utf-8")
    assert "accepted" not in files[0].read_text("utf-8")
    assert ET.parse(files[1]).getroot().get("errors") == "1"
    assert checked("a.yaml", "--out", "out")[0] == 0


KILLING = """
import os, cosim
class Law(cosim.Controller):
    reads = {"y": ""}
    def step(self, time, y):
        if "KILL" in os.environ:
            os._exit(9)
"""


def test_a_check_that_is_killed_leaves_no_verdict_and_spares_a_namesake(project, monkeypatch):
    scenario = lag(controllers=["../law.py:Law"])
    (project / "law.py").write_text(KILLING)
    save(project, {"winter/step.yaml": scenario, "summer/step.yaml": scenario})
    assert checked(".", "--accept", "--in-process")[0] == 0
    reports = {path.parent.parent.name: path for path in project.rglob("report.html")}
    monkeypatch.setenv("KILL", "1")
    assert cosim("check", "winter/step.yaml", "--in-process", cwd=project).returncode != 0
    assert "was killed" in (project / "results/check.md").read_text("utf-8")
    assert "no verdict" in reports["winter"].read_text("utf-8")
    assert "Check accepted" in reports["summer"].read_text("utf-8")


def test_the_command_lets_chance_pass_in_any_of_its_scenarios(project):
    scenario = lag(check={}, inputs={"u": 0.5}, parameters={"start_steady": 1})
    save(project, {"a.yaml": scenario, "b.yaml": scenario})
    assert checked(".", "--accept")[0] == 0
    status, output = checked(".", "--set", "inputs.u=0.500005")
    assert (status, output.count("by chance: 1 run")) == (0, 2)
    assert checked(".", "--set", "inputs.u=0.501")[0] == 1


def test_a_summary_does_not_replace_the_users_file(project):
    save(project, {"a.yaml": lag()})
    (project / "notes.md").write_text("mine")
    assert checked("a.yaml", "--markdown", "notes.md")[0] == 2
    assert (project / "notes.md").read_text() == "mine"


def test_a_nearby_plant_file_wins_over_the_shipped_one(project):
    scenario = {"plant": "co2_heat_pump", "duration": 5, "inputs": {"u": 1}}
    plant = {"fmu": str(specimen("lag")), "inputs": {"u": "u"}, "outputs": {"mine": "y"}}
    save(project, {"a.yaml": scenario, "co2_heat_pump.yaml": plant})
    assert "mine" in load("a.yaml", in_process=True).jobs[0].units


def test_a_scenario_may_be_named_after_its_shipped_plant(project):
    save(project, {"co2_heat_pump.yaml": {"extends": "cold_start_-20", "plant": "co2_heat_pump"}})
    assert load("co2_heat_pump.yaml", controllers="rule", in_process=True).jobs
