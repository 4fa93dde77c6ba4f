"""What tables and plots show of requirements."""

from specimens import specimen

import cosim
from cosim.report import verdict
from cosim.report.panels import time_charts


def test_the_first_miss_is_the_earliest_of_any_run():
    inputs = [{0: 0, 2: 2}, {0: 0, 5: 9}]
    scenario = {"plant": specimen("gain"), "duration": 8, "sweep": {"inputs.u": inputs}}
    result = cosim.run(scenario | {"requirements": {"low": {"never": "u > 1"}}}, in_process=True)
    [row] = verdict.requirements(result).cells()
    assert [cell.text for cell in row[2:]] == ["2 missed", "-8", "2 s"]


def test_what_a_count_compares_with_is_no_limit():
    def limits(required):
        scenario = {"plant": specimen("gain"), "duration": 4, "inputs": {"u": {0: 0, 2: 2}}}
        result = cosim.run(scenario | {"requirements": {"it": required}}, in_process=True)
        return {limit for chart in time_charts(result) for limit in chart.limits}

    assert (limits({"never": "u > 1"}), limits({"count": "u > 1", "max": 3})) == ({1}, set())
