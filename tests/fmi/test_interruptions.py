"""Steps that an FMU discards, and runs that it ends."""

import json
import random
import shutil
import zipfile

import pytest
from running import controller, error_of, run
from shell import cosim_here
from specimens import Fault, specimen

import cosim

SAVING = {"capabilities": {"canGetAndSetFMUstate": "true"}, "flags": ["-DSAVING=1"]}


def stopping(time, version=2, kind="model_exchange"):
    """An integrator that asks to stop: at a time event, or at the end of the step that passes it."""
    if kind == "co_simulation":
        parameters = {"fault": int(Fault.STOP), "fault_time": time}
        return {"use": str(specimen("faulty", version)), "parameters": parameters}
    return {"use": str(specimen("quitter", version, kind)), "parameters": {"last": time}}


@pytest.mark.parametrize(
    ("version", "options", "most_steps"),
    [(3, {"flags": ["-DRETRIES"]}, 9), (2, SAVING, 9), (1, {}, 14), (2, {}, 14), (3, {}, 14)],
)
def test_a_discarded_step_is_taken_in_shorter_ones(version, options, most_steps):
    trace = run(plant=str(specimen("fussy", version, **options)), duration=5).trace
    assert trace["y"] == pytest.approx(trace.time)
    assert 5 < trace["steps"][-1] <= most_steps


@pytest.mark.parametrize(
    ("version", "options"), [(3, {"flags": ["-DRETRIES"]}), (2, SAVING), (2, {})]
)
def test_a_discard_that_persists_fails_the_run(version, options):
    plant = str(specimen("fussy", version, **options))
    said = error_of(plant=plant, duration=5, parameters={"longest": 0})
    assert "at t = 2 s" in said and "returned Discard" in said


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("kind", "end"), [("co_simulation", 5), ("model_exchange", 4.5)])
def test_an_fmu_ends_the_run(version, kind, end):
    finished = run(plant={"tank": stopping(4.5, version, kind)}, duration=9, inputs={"u": 2})
    assert list(finished.trace.time) == [0, 1, 2, 3, 4, end]
    assert finished.trace["y"][-1] == pytest.approx(2 * end)
    assert (finished.stopped.time, finished.stopped.by_fmu) == (end, True)
    assert finished.notes == (f"plant 'tank' ended the run at {end} s of 9 s",)
    assert "illegal call" not in finished.log


@pytest.mark.parametrize("seed", range(25))
def test_a_stopped_run_equals_one_of_that_duration(seed):
    chance = random.Random(seed)
    end, warm_up = chance.choice([3, 6, 7.25, 12, 41.5]), chance.choice([0, 0, 2])
    law = controller(lambda time: (time % 3,), period=chance.choice([0.5, 1, 3]), writes={"v": "1"})
    keys = {
        "warm_up": warm_up,
        "sample_period": chance.choice([0.25, 1, 4]),
        "inputs": {"w": {0: 1, chance.choice([2, 7.5, 42]): 5}},
        "signals": {"u": "v + w"},
        "controllers": [law],
        "metrics": {"area": {"integral": "y"}, "late": {"mean": "y", "from": -2}},
    }
    stopped = run(plant={"tank": stopping(end + warm_up)}, duration=60, **keys)
    whole = run(plant={"tank": stopping(99)}, duration=end, **keys)
    assert list(stopped.trace.time) == list(whole.trace.time)
    for signal in "y", "w":
        assert stopped.trace[signal] == pytest.approx(whole.trace[signal], abs=1e-4)
    assert stopped.metrics == pytest.approx(whole.metrics, rel=1e-5)


def test_metrics_cover_a_long_run_with_few_rows_that_is_stopped(monkeypatch):
    monkeypatch.setattr("cosim.engine.instants.BLOCK_BYTES", 1024)
    metrics = {"area": {"integral": "y"}, "late": {"mean": "y", "from": -10}}
    keys = {"duration": 2000, "sample_period": 500, "inputs": {"u": 1}, "metrics": metrics}
    found = run(plant={"tank": stopping(1000.5)}, **keys).metrics
    assert found == pytest.approx({"area": 1000.5**2 / 2, "late": 995.5})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("own", [{}, {"step": 2}])
@pytest.mark.parametrize("time", [2.5, 3.2])
@pytest.mark.parametrize("drive", [{"inputs": {"u": 1}}, {"signals": {"u": "now"}}])
def test_a_stop_depends_on_neither_the_order_of_plants_nor_their_steps(order, own, time, drive):
    plants = [("tank", stopping(time) | own), ("watch", str(specimen("calendar")))]
    finished = run(
        plant=dict(plants[::order]),
        duration=4,
        metrics={"mean": {"mean": "now"}},
        requirements={"low": {"always": "y < 99"}},
        **drive,
    )
    assert finished.stopped.time == finished.trace.time[-1] == time
    assert finished.metrics["mean"] == pytest.approx(time / 2)
    assert not finished.requirements["low"].met


def test_a_simulation_keeps_the_time_of_a_stop_that_another_plant_has_passed():
    plants = {"watch": str(specimen("calendar")), "tank": stopping(3.2)}
    scenario = {"plant": plants, "duration": 4, "inputs": {"u": 1}}
    scenario["requirements"] = {"low": {"always": "y < 99"}}
    with cosim.Simulation(scenario, in_process=True) as simulation:
        simulation.advance()
        finished = simulation.finish()
    assert finished.stopped.time == pytest.approx(3.2)
    assert not finished.requirements["low"].met


def test_a_stop_at_the_start_and_in_the_warm_up():
    keys = {"plant": {"tank": stopping(0)}, "duration": 9, "inputs": {"u": 1}}
    assert list(run(**keys).trace.time) == [0]
    assert "asked to stop in the warm-up" in error_of(warm_up=5, **keys)


def test_a_controller_that_is_an_fmu_ends_the_run():
    options = {"fault": int(Fault.STOP), "fault_time": 4.5}
    ecu = {"use": str(specimen("faulty", names={"u": "now"})), "period": 2, "options": options}
    finished = run(plant=str(specimen("calendar")), duration=9, always=[ecu | {"name": "ecu"}])
    assert list(finished.trace.time) == [0, 1, 2, 3, 4]
    assert finished.stopped.trigger == "controller 'ecu'"


def test_a_simulation_tells_that_an_fmu_has_ended_it():
    scenario = {"plant": {"tank": stopping(4.5)}, "duration": 9, "inputs": {"u": 1}}
    with cosim.Simulation(scenario, writes=["u"], in_process=True) as simulation:
        step, mark = simulation.stepper(["y"]), simulation.save()
        while not simulation.ended:
            (level,) = step([2])
        assert (simulation.time, simulation.stopped, level) == (4.5, True, pytest.approx(9))
        simulation.restore(mark)
        assert not simulation.advance()
        assert simulation.finish().stopped.by_fmu


def test_a_stop_passes_only_where_it_is_expected():
    def misses(**more):
        scenario = {"plant": {"tank": stopping(4.5)}, "duration": 9, "inputs": {"u": 1}}
        scenario |= {
            "metrics": {"peak": {"max": "y"}},
            "expect": {"*": {"peak": {"max": 6}} | more},
        }
        return cosim.run(scenario, in_process=True).misses

    assert "ended the run at 4.5 s" in misses()[0].message
    assert not misses(stop_time={"min": 4, "max": 5})


@pytest.mark.parametrize(("accepted", "now"), [(99, 4.5), (4.5, 99), (4.5, 7.5)])
def test_a_check_notices_a_stop(tmp_path, accepted, now):
    file = tmp_path / "tank.yaml"

    def check(time, *options):
        scenario = {"plant": {"tank": stopping(time)}, "duration": 9, "inputs": {"u": 0}}
        file.write_text(json.dumps(scenario))
        return cosim_here("check", file.name, *options, cwd=tmp_path).returncode

    assert (check(accepted, "--accept"), check(accepted), check(now)) == (0, 0, 1)


@pytest.mark.parametrize(("edits", "is_old"), [("Logs", True), ("Stops after terminate()", False)])
def test_a_crash_of_an_earlier_build_says_to_build_it_again(tmp_path, edits, is_old):
    fmu = shutil.copy(specimen("faulty"), tmp_path)
    with zipfile.ZipFile(fmu, "a") as archive:
        archive.writestr("documentation/runtime-edits.txt", edits)
        archive.writestr("sources/Ends.c", "omc_terminate(info, reason);")
    parameters = {"fault": int(Fault.SEGFAULT), "fault_time": 1}
    scenario = {"plant": fmu, "duration": 3, "inputs": {"u": 1}, "parameters": parameters}
    error = cosim.run(scenario).runs[0].error
    assert "crashed" in error and ("build it again" in error) == is_old


@pytest.mark.parametrize("times", [(2.9, 2.1, 2.5), (2.1, 2.9, 2.5), (2.9, 2.5, 2.1)])
@pytest.mark.parametrize("drive", [{"inputs": {"u": 1}}, {"signals": {"u": "1 + 0 * now"}}])
def test_of_several_stops_within_a_step_the_first_ends_the_run(times, drive):
    plants = {f"p{n}": stopping(x) | {"rename": {"y": f"y{n}"}} for n, x in enumerate(times)}
    plants["p2"]["rename"]["u"] = "v"
    keys = drive | {"inputs": drive.get("inputs", {}) | {"v": 1}}
    finished = run(plant=plants | {"watch": str(specimen("calendar"))}, duration=9, **keys)
    assert finished.stopped.trigger == f"plant 'p{times.index(2.1)}'"
    for signal in "time", "now", "y0", "y1", "y2":
        assert finished.trace[signal][-1] == pytest.approx(2.1)
