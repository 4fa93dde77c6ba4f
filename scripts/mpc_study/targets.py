"""Settling, safety and efficiency on the nominal plant: the paper's cases, and random ones."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import median
from typing import Any

from cosim_controllers.mpc.model import read_model
from cosim_controllers.weights_file import SHIPPED

import cosim
from scripts.mpc_study.bound import Search
from scripts.study.cases import KINDS, STEP_TIME, Case, Condition, judged_from, scenario_of
from scripts.study.pages import markdown
from scripts.study.steady import least_power

PLANT = "co2_heat_pump"
PAPERS = ("rule", "fnn", "bfnn")
CONTROLLERS = ("mpc", "pi", *PAPERS)
WARM_UP = 1200  # s, as in `Case.settings`
_least_power = cache(least_power)  # several trials share their cases

Metrics = Mapping[str, float]
"""Of one run. A run that does not settle takes for ever."""


@dataclass(frozen=True)
class Timed(Case):
    """A step with the timing of the paper's Table 3."""

    at: int = STEP_TIME
    minutes: int = 15

    def settings(self) -> dict[str, Any]:
        """The keys of a scenario that make it this case."""
        settings = super().settings()
        schedule = settings["inputs"][KINDS[self.kind]]
        schedule[self.at] = schedule.pop(STEP_TIME)
        return settings | {"duration": f"{self.minutes} min", "metrics": judged_from(self.at)}


def paper_cases() -> list[Case]:
    """Table 3: the six operating conditions and the five ambients from cold, and both steps."""
    pairs = [(ambient, setpoint) for ambient in (-20, -10) for setpoint in (35, 40, 45)]
    colds = [Condition(ambient, 300, to) for ambient, to in [*pairs, (-15, 40), (-5, 40), (0, 40)]]
    usual = Condition(-10, 300, 40)
    return [
        *(Case("cold start", each, each) for each in colds),
        Timed("setpoint step", replace(usual, supply_setpoint=35), usual),
        Timed("airflow step", usual, replace(usual, airflow=550), at=300, minutes=20),
    ]


@dataclass(frozen=True)
class Outcome:
    """How each controller did in a case."""

    case: Case
    runs: Mapping[str, Metrics]
    least_power: float | None
    """None if the setpoint is out of the plant's reach."""
    bound: float | None = None

    @property
    def settling(self) -> float:
        """That of mpc."""
        return self.runs["mpc"]["settling_time"]

    @property
    def of_pi(self) -> float:
        """The settling time of pi."""
        return self.runs["pi"]["settling_time"]

    @property
    def to_beat(self) -> float:
        """The least settling time of the paper's strategies."""
        return min(self.runs[name]["settling_time"] for name in PAPERS)

    @property
    def near_bound(self) -> bool:
        """Whether mpc is within 15% or 20 s of the bound."""
        return self.bound is not None and self.settling <= max(1.15 * self.bound, self.bound + 20)

    def extra_power(self, controller: str) -> float:
        """Steady power above the plant's optimum, in percent."""
        return 100 * (self.runs[controller]["steady_power"] / (self.least_power or math.nan) - 1)

    def extra_cop(self, controller: str) -> float:
        """`energy_cop` above the best of the paper's strategies, in percent."""
        best = max(self.runs[name]["energy_cop"] for name in PAPERS)
        return 100 * (self.runs[controller]["energy_cop"] / best - 1)


def measure(
    cases: Sequence[Case], controllers: Mapping[str, Any], plant: str, **more: Any
) -> list[Outcome]:
    """Run the controllers, given by name with their options. `more` are keys of the scenario."""
    entries = [{"use": name, "options": options} for name, options in controllers.items()]
    scenario = scenario_of(cases, entries, plant) | more
    result = cosim.run(scenario, jobs=1, traces=False)
    if result.failed:
        raise cosim.SimulationError(str(result.failed[0].error))
    metrics = (
        {name: math.inf if value is None else value for name, value in run.metrics.items()}
        for run in result.runs
    )
    outcomes = []
    for case in cases:
        optimum = _least_power(plant, case.after, **more.get("parameters", {}))
        runs = {name: next(metrics) for name in controllers}
        outcomes.append(Outcome(case, runs, optimum["compressor_power"] if optimum else None))
    return outcomes


def with_bound(outcome: Outcome) -> Outcome:
    """The same, with the least settling time that a search finds."""
    case = outcome.case
    lead = WARM_UP + getattr(case, "at", STEP_TIME) if KINDS[case.kind] else 0
    # The paper's strategies ripple. To pick the one that happens to be warm as the airflow rises
    # would be to know of the step beforehand.
    starts = ("mpc", "pi") if KINDS[case.kind] == "airflow" else CONTROLLERS
    fastest = min(outcome.runs[name]["settling_time"] for name in starts)
    if math.isinf(fastest):
        return outcome
    model, _ = read_model(SHIPPED / "mpc.safetensors")
    return replace(outcome, bound=Search(PLANT, case, lead, model).run(starts, fastest))


def case_table(outcomes: Iterable[Outcome]) -> str:
    """A row for each case."""
    header = ["Ambient [°C], airflow [m³/h], setpoint [°C]", "Best of three [s]", "pi [s]"]
    header += ["mpc [s]", "Bound [s]", "Near it", "Overshoot [K]", "Steady power", "`energy_cop`"]
    return markdown(
        header,
        (
            [
                label(each.case),
                *map(_seconds, (each.to_beat, each.of_pi, each.settling)),
                _seconds(each.bound),
                "yes" if each.near_bound else "**no**",
                f"{each.runs['mpc']['overshoot']:.2f}",
                f"{each.extra_power('mpc'):+.1f}%",
                f"{each.extra_cop('mpc'):+.2f}%",
            ]
            for each in outcomes
        ),
    )


def label(case: Case) -> str:
    """A case in a few figures."""
    pairs = zip(vars(case.before).values(), vars(case.after).values(), strict=True)
    figures = ", ".join(f"{old:g}" if old == new else f"{old:g} → {new:g}" for old, new in pairs)
    return figures if KINDS[case.kind] else f"{figures}, from cold"


def _seconds(time: float | None) -> str:
    return "" if time is None else "never" if math.isinf(time) else f"{time:.0f}"


def safety(outcomes: Sequence[Outcome], controller: str) -> dict[str, str]:
    """Settling where the setpoint is within reach, and the limits in all cases."""
    runs = [each.runs[controller] for each in outcomes]
    able = [each.runs[controller] for each in outcomes if each.least_power]
    settled = sum(math.isfinite(run["settling_time"]) for run in able)
    return {
        "Settled, of those within reach": f"{settled} of {len(able)}",
        "Median settling [s]": _seconds(median(run["settling_time"] for run in able)),
        "Most overshoot [K]": f"{max(run['overshoot'] for run in able):.2f}",
        "Peak pressure [MPa]": f"{max(run['peak_discharge_pressure'] for run in runs):.2f}",
        "Peak discharge [°C]": f"{max(run['peak_discharge_temperature'] for run in runs):.0f}",
        "Cases with protection": str(sum(run["protection_interventions"] > 0 for run in runs)),
    }


def controller_table(outcomes: Sequence[Outcome]) -> str:
    """A column for each controller."""
    able = [each for each in outcomes if each.least_power]

    def column(name: str) -> dict[str, str]:
        power, cop = [each.extra_power(name) for each in able], [e.extra_cop(name) for e in able]
        return {
            **safety(outcomes, name),
            "Cases over 0.5 K of overshoot": str(
                sum(e.runs[name]["overshoot"] > 0.5 for e in able)
            ),
            "Steady power over the optimum, median": f"{median(power):+.1f}%",
            "Steady power over the optimum, most": f"{max(power):+.1f}%",
            "`energy_cop` over the best of three, median": f"{median(cop):+.2f}%",
            "`energy_cop` over the best of three, least": f"{min(cop):+.2f}%",
            "Cases with a lower `energy_cop` than that": str(sum(each < 0 for each in cop)),
        }

    columns = [column(name) for name in CONTROLLERS]
    rows = ([row, *(each[row] for each in columns)] for row in columns[0])
    return markdown([f"{len(outcomes)} random cases", *CONTROLLERS], rows)


def settling_table(outcomes: Sequence[Outcome]) -> str:
    """A column for each kind of case, and one for the airflow steps that are felt."""
    able = [each for each in outcomes if each.least_power]
    groups = {kind: [each for each in able if each.case.kind == kind] for kind in KINDS}
    groups["airflow steps in which either leaves the band"] = [
        each for each in groups["airflow step"] if each.settling or each.of_pi
    ]

    def column(group: Sequence[Outcome]) -> dict[str, object]:
        leads = [each.of_pi - each.settling for each in group]
        bounded = [each for each in group if each.bound is not None]
        return {
            "Cases within reach": len(group),
            "Median, best of three [s]": _seconds(median(each.to_beat for each in group)),
            "Median, `pi` [s]": _seconds(median(each.of_pi for each in group)),
            "Median, `mpc` [s]": _seconds(median(each.settling for each in group)),
            "`mpc` sooner than `pi`": sum(lead > 0 for lead in leads),
            "`mpc` later than `pi`": sum(lead < 0 for lead in leads),
            "Most that it is later [s]": _seconds(max(0, -min(leads))),
            "Near the bound, of those with one": (
                f"{sum(each.near_bound for each in bounded)} of {len(bounded)}"
            ),
        }

    columns = list(map(column, groups.values()))
    return markdown(["", *groups], ([row, *(one[row] for one in columns)] for row in columns[0]))
