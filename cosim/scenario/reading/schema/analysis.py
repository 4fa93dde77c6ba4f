"""The keys of metrics, derived signals and plots."""

from typing import Annotated, Any, Literal

from pydantic import (
    Field,
)

from cosim.scenario.reading.schema.base import Names, Quantity, Range, Section, Span, Text, Use, key
from cosim.scenario.reading.schema.plants import FormulaEntry

Pair = Annotated[list[str], Field(min_length=2, max_length=2)]


class MetricEntry(Span):
    """A number about a run: one kind, from `mean` to `use`, and its settings."""

    mean: str | None = key("A signal's time average.")
    min: str | None = key("Its lowest value.")
    max: str | None = key("Its highest value.")
    final: str | None = key("Its last value.")
    change: str | None = key("Its last value less its first.")
    integral: str | None = key("Its integral over time.")
    total_integral: list[str] | None = key(
        "The sum, in `unit`, of the integrals of those of these signals that the run has."
    )
    travel: str | None = key("The sum of its moves, up and down.")
    mean_ratio: Pair | None = key("The time average of one signal divided by another.")
    integral_ratio: Pair | None = key("One signal's integral divided by another's.")
    time_beyond: dict[str, Range] | None = key("The time in which any signal is out of its range.")
    settling_time: str | None = key(
        "How long it takes to stay within `band` of `setpoint`, at worst."
    )
    overshoot: str | None = key("How far it passes `setpoint`, after the worst event.")
    largest_drop: str | None = key("How far it falls, after the worst event.")
    mean_abs_error: str | None = key("Its mean distance from `setpoint`.")
    rms_error: str | None = key("The root of its mean squared error.")
    track: str | None = key(
        "Settling time, overshoot, drop and mean error, named after this metric."
    )
    formula: Text | None = key("Arithmetic on other metrics and on numbers with units.")
    use: Use = key("`file.py:function`, a function of the frame.")
    options: dict[str, Any] = key("Keywords for the function.", {})
    convert: bool | None = key("For a formula, as under `signals`.")
    setpoint: Quantity = key("The target: a signal or a quantity.")
    band: Quantity = key("Half the width of the band around the setpoint.")
    needs: Names = key("The signals that a function reads. If a run lacks one, it is n/a.", [])
    unit: Text | None = key("The unit of the result.")
    better: Literal["lower", "higher"] | None = key("Which way is better.")
    tolerance: Quantity = key("How far it may move from its baseline.")
    description: Text = key("What it means.", "")


class Derived(Section):
    """A signal that is computed after the run, for metrics and plots."""

    moving_ratio: Pair | None = key(
        "One signal's integral divided by another's, over the last `window`."
    )
    window: Quantity = key("The time to look back.")
    use: Use = key("`file.py:function`, a function of the frame that gives a value for each row.")
    needs: Names = key("The signals that a function reads. A run that lacks one skips it.", [])
    unit: Text = key("The unit of a function's result.", "1")
    tolerance: Quantity = key("How far it may move from its baseline.")


class Plot(Section):
    """A plot over time."""

    title: Text = Field(description="Its heading.")
    signals: Names = Field(description="Signals that share a unit.")
    settling: str | None = key("A settling-time metric, whose band and marks are drawn.")
    limits: list[Quantity] = key("Values at which to draw a line.", [])


class AnalysisKeys(Section):
    """What scenarios and interfaces can both define."""

    description: Text = key("One line on what this is.", "")
    signals: dict[str, FormulaEntry] = key("Signals that are computed from others in the run.", {})
    derived: dict[str, Derived] = key("Signals that are computed after the run.", {})
    metrics: dict[str, MetricEntry] = key("Metrics, beside those of the plants' interfaces.", {})
    plots: list[Plot] = key("Plots, beside those of the plants' interfaces.", [])
