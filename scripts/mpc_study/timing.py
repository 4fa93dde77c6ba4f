"""How long mpc takes to decide."""

import time

import numpy as np
from cosim_controllers.mpc import Mpc
from cosim_controllers.signals import Command

import cosim
from scripts.mpc_study.targets import PLANT, paper_cases
from scripts.study.cases import scenario_of
from scripts.study.pages import markdown


class TimedMpc(Mpc):  # type: ignore[misc]  # mypy cannot follow the renamed package
    """Records the processor time of each decision."""

    records = {"decision_time": "ms"}

    def step(self, now: float, *measured: float) -> Command:
        """Decide as ever."""
        start = time.process_time()
        command = super().step(now, *measured)
        self.decision_time = 1000 * (time.process_time() - start)
        return command


def timing_table() -> str:
    """Over all decisions in the paper's cases."""
    scenario = scenario_of(paper_cases(), [{"use": TimedMpc}], PLANT)
    runs = cosim.run(scenario, in_process=True, traces=True).runs
    times = np.concatenate([run.frame["decision_time"][:: int(Mpc.period)] for run in runs])
    figures = [times.mean(), *np.percentile(times, (50, 99, 100))]
    header = ["Decisions", "Mean [ms]", "Median [ms]", "99th percentile [ms]", "Longest [ms]"]
    return markdown(header, [[len(times), *(f"{each:.2f}" for each in figures)]])
