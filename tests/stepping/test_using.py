"""What a caller can ask of a simulation, and what it is told when that cannot be done."""

import gc
import os
import random
import signal
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from driving import assert_same, drawn, integrator, run_of, simulation
from running import controller
from specimens import Fault, specimen
from watching import running, wait_for

import cosim


def heater(**keys):
    plant = specimen("lag", units={"u": "kW", "y": "degC"}, starts={"gain": 10})
    return {"plant": plant, "duration": "1 min", "inputs": {"u": "1 kW"}} | keys


def faulty(fault, **keys):
    return integrator(
        plant={"use": specimen("faulty"), "parameters": {"fault": fault.value}}, **keys
    )


def test_units_formulas_and_sensors():
    with simulation(heater(sensors={"y": {"bias": "2 K"}}), writes=["u"]) as live:
        live["u"] = "2000 W"
        live.advance("0.5 min")
        assert (live.time, live["u"], live.units["y"]) == (30, 2, "degC")
        assert live.read("y", "K") == pytest.approx(293.15)
        assert live[live.measured("y")] == pytest.approx(22)
        assert live.read("y_measured - y", "degF") == pytest.approx(3.6)
        assert live.read("u + 500 W", "W") == pytest.approx(2500)
        for number in (np.float32(3), np.array([3.0]), 3):
            live["u"] = number
            assert live["u"] == 3


def test_between_two_instants_signals_are_those_of_the_latest():
    with simulation() as live:
        live.advance(2.5)
        assert (live.time, live["time"], live["y"]) == pytest.approx((2.5, 2, 2))
        assert list(live.trace.time) == [0, 1, 2]


def test_until():
    with simulation() as live:
        assert live.advance(until="y > 2.5")
        assert live.time == 3
        assert live.advance(until="y > 1")
        assert live.time == 3
        assert not live.advance(1.5, until="y > 100")
        assert live.time == 4.5
        with pytest.warns(UserWarning, match="the run ended at 10 s, before y > 100"):
            assert not live.advance(until="y > 100")
        assert (live.ended, live.stopped) == (True, False)


def test_until_takes_the_command_just_given():
    with simulation(integrator(inputs={}), writes=["u"]) as live:
        live["u"] = 0.5
        assert not live.advance(2, until="u == 0")
        live["u"] = 0
        assert live.advance(until="u == 0")
        assert live.time == 2


def test_a_formula_without_a_value_is_no_failure_of_the_run():
    with simulation() as live:
        with pytest.raises(cosim.SimulationError, match="1 / y: float division by zero"):
            live["1 / y"]
        live.advance(2)
        assert live["1 / y"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda live: live["yy"], "no signal 'yy'; did you mean 'y'"),
        (lambda live: live[3], "no signal 3"),
        (lambda live: live["y + u"], "'y . u': "),
        (lambda live: live.read("y", "kW"), "y: "),
        (lambda live: live.__setitem__("uu", 1), "no signal 'uu'; did you mean 'u'"),
        (lambda live: live.__setitem__("y", 1), "y: this simulation does not write it"),
        (lambda live: live.__setitem__("u", float("nan")), "u: nan is not finite"),
        (lambda live: live.__setitem__("u", "3 rpm"), "u: .*rpm"),
        (lambda live: live.__setitem__("u", None), "u: there is no value"),
        (lambda live: live.__setitem__("u", [1, 2]), "u: .* is not a quantity"),
        (lambda live: live.stepper("y")([np.inf]), "u: inf is not finite"),
        (lambda live: live.stepper("y")([1, 2]), r"give one number for each of \['u'\]"),
        (lambda live: live.stepper("y")(1), "give one number for each"),
        (lambda live: live.stepper("y")("5"), "give one number for each"),
        (lambda live: live.advance(-1), "-1 is negative"),
        (lambda live: live.advance("3 kg"), "advance: "),
        (lambda live: live.advance(float("nan")), "not finite"),
        (lambda live: live.advance("y > 3 degC"), "advance: .*until="),
        (lambda live: live.advance("2 min"), "would pass the end at 60 s"),
        (lambda live: live.advance(until="y"), "until: 'y' is not a condition"),
        (lambda live: live.advance(until=lambda: True), "until: .* is not text"),
    ],
)
def test_bad_input_changes_nothing(misuse, message):
    with simulation(heater(), writes=["u"]) as live:
        with pytest.raises(cosim.InputError, match=message):
            misuse(live)
        assert live.time == 0
        live.advance()
        assert_same(live.finish(), run_of(heater()))


def test_after_the_end_the_finish_and_the_close():
    with simulation(writes=["u"], duration="20 s") as live:
        live.advance(20)
        with pytest.raises(cosim.InputError, match="the run ended at 20 s, as its `duration`"):
            live.advance(1)
        assert live.finish() is live.finish()
        with pytest.raises(cosim.InputError, match="has finished"):
            live["y"]
    with simulation() as live:
        pass
    for use in (live.advance, live.save, live.finish, lambda: live["y"]):
        with pytest.raises(cosim.InputError, match="is closed"):
            use()


def test_finishing_at_once_gives_one_row():
    with simulation(integrator(metrics={"area": {"integral": "y"}, "top": {"max": "u"}})) as live:
        run = live.finish()
    assert (run.status, len(run.trace), run.metrics["top"]) == ("ok", 1, 1)


def test_a_sweep_is_refused_and_one_of_its_cases_runs():
    loaded = cosim.load(integrator(sweep={"inputs.u": [1, 2]}), in_process=True)
    with pytest.raises(cosim.InputError, match=r"its sweep has 2 cases.*case\(0\)"):
        simulation(loaded)
    with simulation(loaded.case(1)) as live:
        assert live["u"] == 2


@pytest.mark.parametrize(
    ("fault", "in_process", "message"),
    [
        (Fault.ERROR, True, "failed at t = 5 s: fmi2DoStep returned Error"),
        (Fault.NAN, True, "failed at t = 6 s: y is NaN"),
        (Fault.ERROR, False, "(?s)fmi2DoStep returned Error.*fault 4 of the specimen"),
        (Fault.HANG, False, "failed at t = 5 s: it hung"),
    ],
)
def test_a_failure_names_block_and_time_and_keeps_the_trace(fault, in_process, message):
    scenario = faulty(fault, timeout=2 if fault == Fault.HANG else None)
    with cosim.Simulation(scenario, in_process=in_process) as live:
        step = live.stepper(["y"])
        assert [step([])[0] for _ in range(5)] == [1, 2, 3, 4, 5]
        for use in (lambda: step([]), live.advance, lambda: live["y"]):
            with pytest.raises(cosim.SimulationError, match=message) as caught:
                use()
        run = live.finish()
    assert run is caught.value.run
    assert run.error.startswith("plant 'faulty'")
    assert (run.status, run.trace.partial, list(run.trace["y"])) == ("failed", True, [*range(6)])


def test_a_failure_in_the_warm_up_is_raised_at_once():
    with pytest.raises(cosim.SimulationError, match=r"t = -3 s \(in the warm-up\)"):
        simulation(faulty(Fault.ERROR, warm_up=8))


def test_waiting_for_the_caller_is_no_hang():
    with cosim.Simulation(integrator(timeout=2)) as live:
        time.sleep(2.4)
        assert live.advance()


def test_a_debugger_sees_the_generated_loop():
    broken = controller(lambda time: (1 / (2 - time),))
    with (
        simulation(integrator(inputs={}), controller=broken) as live,
        pytest.raises(cosim.SimulationError) as caught,
    ):
        live.advance()
    assert "= act0(time, )" in "".join(traceback.format_exception(caught.value))


def test_ctrl_c_ends_the_worker_and_a_mark_still_works():
    with cosim.Simulation(faulty(Fault.HANG)) as live:
        mark = live.save()
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            live.advance()
        assert "it was interrupted" in live.finish().error
        live.restore(mark)
        assert live.advance(2)


def test_one_that_is_dropped_leaves_nothing_behind(tmp_path, monkeypatch):
    pid = controller(lambda time: (float(os.getpid()),), writes={"pid": "1"})
    live = cosim.Simulation(integrator(), controller=pid)
    live.advance(0.5)
    worker = psutil.Process(int(live["pid"]))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    live = simulation()
    assert list(tmp_path.iterdir())
    del live
    gc.collect()
    assert not list(tmp_path.iterdir())
    wait_for(lambda: not running([worker]))


@pytest.mark.parametrize("in_process", [True, False])
def test_several_at_once_in_threads(in_process):
    scenario, folder = drawn(random.Random(1)), os.getcwd()  # noqa: PTH109
    loaded = cosim.load(scenario, in_process=True)

    def drive(_):
        with cosim.Simulation(loaded, controller="Noisy", in_process=in_process) as live:
            for _ in range(33):
                live.advance(0.25)
            return live.finish()

    with ThreadPoolExecutor(2) as threads:
        runs = list(threads.map(drive, range(4)))
    for run in runs:
        assert_same(run, run_of(scenario))
    assert os.getcwd() == folder  # noqa: PTH109


def test_the_caller_and_a_controller_keep_their_own_random_numbers():
    scenario, own = drawn(random.Random(2)), []
    np.random.seed(5)  # noqa: NPY002
    with simulation(scenario, controller="Noisy") as live:
        for _ in range(33):
            own.append(live.advance(0.25) and np.random.random())  # noqa: NPY002
        assert_same(live.finish(), run_of(scenario))
    assert own == list(np.random.RandomState(5).random(33))


def test_an_fmu_writes_its_files_into_the_runs_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with simulation(faulty(Fault.FILE)) as live:
        live.advance()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("in_process", [True, False])
def test_a_controller_in_a_file_keeps_its_neighbour_between_calls(tmp_path, in_process):
    (tmp_path / "counting.py").write_text("import itertools\nnumbers = itertools.count()\n")
    (tmp_path / "law.py").write_text(
        "import cosim\n"
        "class Law(cosim.Controller):\n"
        "    writes = {'n': '1'}\n"
        "    def step(self, time):\n"
        "        import counting\n"
        "        return (next(counting.numbers),)\n"
    )
    use = f"{tmp_path / 'law.py'}:Law"
    with cosim.Simulation(integrator(), controller=use, in_process=in_process) as live:
        for _ in range(3):
            live.advance(1)
        assert list(live.finish().trace["n"]) == [0, 1, 2, 3]


def test_a_fixed_step_is_not_split_in_silence():
    plant = {"use": specimen("fixed_step"), "step": 0.5, "fixed_step": True}
    with simulation(integrator(plant=plant), writes=["u"]) as live:
        live.advance(1.2)
        for use in (lambda: live.__setitem__("u", 2), live.finish):
            with pytest.raises(cosim.InputError, match=r"step of 0.5 s; advance by another 0.3"):
                use()
        live.advance(0.3)
        live["u"] = 2
        assert live.advance(1) and live.finish().trace.time[-1] == 2.5
