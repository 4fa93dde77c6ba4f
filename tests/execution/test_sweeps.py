"""Which cases a sweep has, and that no number of workers changes their results."""

import random
import re
import time

import numpy as np
import pytest
from running import refusal
from specimens import specimen

import cosim
from cosim.execution import progress
from cosim.execution.batch import Execution, execute
from cosim.report.summary import as_json


def scenario(sweep, **more):
    return {
        "plant": specimen("integrator"),
        "duration": 4,
        "inputs": {"u": 1},
        "metrics": {"end": {"final": "y"}},
        "sweep": sweep,
        **more,
    }


def values(sweep, **more):
    jobs = cosim.load(scenario(sweep, **more), in_process=True).jobs
    return [tuple(job.case.values()) for job in jobs]


def test_a_grid_has_every_combination_in_order():
    sweep = {"inputs.u": [1, 2], "parameters.gain": [10, 100], "duration": ["1 s", "1 min"]}
    result = cosim.run(scenario(sweep))
    assert list(result.table["end"]) == [10, 600, 100, 6000, 20, 1200, 200, 12000]
    assert result.runs[1].case == {"inputs.u": 1, "parameters.gain": 10, "duration": "1 min"}


def test_plants_and_options_can_be_swept():
    class Law(cosim.Controller):
        writes = {"u": "1"}

        def __init__(self, level=0):
            self.level = level

        def step(self, time):
            return (self.level,)

    sweep = {
        "plant": [specimen("integrator"), specimen("gain")],
        "controllers.Law.options.level": [2, np.float32(3)],
    }
    result = cosim.run(scenario(sweep, inputs={}, controllers=[Law]))
    assert list(result.table["end"]) == [8, 12, 2, 3]


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        ({"min": -0.3, "max": 0.6, "count": 4}, [-0.3, 0, 0.3, 0.6]),
        ({"min": 0.01, "max": 10, "count": 4, "scale": "log"}, [0.01, 0.1, 1, 10]),
        ({"min": "1 kW", "max": "2000 W", "count": 3}, ["1 kW", "1.5 kW", "2 kW"]),
        ({"min": 5, "max": 5, "count": 1}, [5]),
    ],
)
def test_a_range_gives_round_values(axis, expected):
    assert values({"inputs.u": axis}) == [(value,) for value in expected]


def test_samples_follow_the_seed_and_stay_when_more_are_drawn():
    sweep = {"samples": 40, "inputs.u": {"min": 101325, "max": 101326}, "parameters.gain": [1, 2]}
    drawn = values(sweep)
    assert len({u for u, _ in drawn}) == 40 and all(101325 <= u <= 101326 for u, _ in drawn)
    assert {gain for _, gain in drawn} == {1, 2}
    assert values(sweep | {"samples": 50})[:40] == drawn != values(sweep, seed=1)


def test_listed_cases_combine_with_a_grid():
    sweep = {"cases": [{"inputs.u": 1}, {"inputs.u": 2}], "seed": [3, 4]}
    assert values(sweep) == [(1, 3), (1, 4), (2, 3), (2, 4)]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"inputs.u": []}, "no values to sweep"),
        ({"inputs.u": {"min": 0, "max": 1}}, "with `samples`"),
        ({"inputs.u": {"min": 0, "max": 1, "count": 3, "scale": "log"}}, "cannot reach 0"),
        ({"inputs.v": [1]}, "no signal 'v'"),
        ({"inputs.u": [1, 2, "hot"]}, "'hot' is not a quantity"),
        ({"samples": 5}, "nothing to draw"),
        ({"samples": 10**9, "seed": [1]}, "the limit is 200,000"),
        ({"cases": [{"seed": 1}], "seed": [2]}, "also swept"),
        ({"cases": [{"extends": "a"}]}, "the same for all cases"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(sweep, message):
    assert message in refusal(scenario(sweep))


@pytest.mark.parametrize("options", [{"jobs": 0}, {"jobs": 1.5}, {"cluster": "", "in_process": 1}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(cosim.InputError):
        cosim.run(scenario({}), **options)


class Careless(cosim.Controller):
    """Draws from the global generators, and keeps state in its class."""

    reads, writes = {"y": "1"}, {"u": "1"}
    history = []

    def step(self, time, y):
        self.history.append(y)
        return (random.random() + np.random.random() + len(self.history) + hash("a") % 7,)  # noqa: NPY002


def test_results_are_the_same_for_any_number_of_workers():
    sweep = {"seed": list(range(60))}
    many = scenario(sweep, inputs={}, controllers=[Careless], sensors={"y": {"noise": 0.1}})
    results = [cosim.run(many, jobs=jobs) for jobs in (1, 3, 3)]
    assert len(set(map(as_json, results))) == 1
    assert len(set(results[0].table["end"])) == 60


def test_a_large_sweep_keeps_traces_on_request():
    many = scenario({"inputs.u": list(range(60))})
    with pytest.raises(LookupError, match="traces=True"):
        _ = cosim.run(many).runs[0].frame
    runs = cosim.run(many, traces=True).runs
    assert [list(run.trace["y"]) for run in runs] == [[u * t for t in range(5)] for u in range(60)]


def test_several_scenarios_run_at_once(tmp_path):
    class Meets(cosim.Controller):
        """Ends only when both runs have begun."""

        def step(self, _):
            (tmp_path / str(self.seed)).touch()
            while len(list(tmp_path.iterdir())) < 2:
                time.sleep(0.01)
            return ()

        def start(self, context):
            self.seed = context.seed

    both = [scenario({}, controllers=[Meets], seed=n, name=f"s{n}", timeout=20) for n in (1, 2)]
    results = list(execute([cosim.load(one) for one in both], Execution(jobs=2)))
    assert [(one.scenario.name, one.failed) for one in results] == [("s1", ()), ("s2", ())]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_goes_to_stderr_with_the_time_left(terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "is_watched", lambda: terminal)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    cosim.run(scenario({"seed": [1, 2, 3, 4]}), progress=True, in_process=True)
    out, err = capsys.readouterr()
    assert out == "" and re.match(r"\r?\[#{6}-{18}\] 1/4 runs, \d+ s left", err)
    assert err.endswith(" \r") if terminal else "\r" not in err
