"""Links a metric that is a formula of other metrics."""

from collections.abc import Mapping

from cosim.metrics.combining import Combination
from cosim.plan import Metric
from cosim.plan.job import Measure
from cosim.scenario.linking.kinds import Kinds
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import margin_of, time_of
from cosim.units import Unit, any_unit, as_difference, is_known, parse_unit


def combination(
    entry: schema.MetricEntry,
    operands: Mapping[str, str],
    metrics: Mapping[str, Metric],
    kinds: Kinds,
    place: Place,
) -> Metric:
    """`operands` has the metric for each name in the formula. If one is n/a, so is the result."""
    from cosim.formula.resolving import resolve  # most runs have no formula

    if not operands:
        raise ValueError("the formula names no metric; write one such as heat / distance")
    if not all(metrics[name].compute for name in operands.values()):
        return Metric(entry.unit or "", None, entry.better)
    units = {typed: _unit(metrics[name].unit, metrics[name]) for typed, name in operands.items()}
    found = resolve(entry.formula or "", units, _unit(entry.unit), convert=entry.convert, timed=())
    if found.unfinished:
        raise ValueError(found.unfinished)
    for typed, presumed in found.presumes:
        kinds.rely_on(operands[typed], presumed, place, metric=True)
    span = None if entry.to is None else (0.0, float(time_of(entry.to)))  # for `expect`
    return Metric(
        entry.unit or str(found.unit or ""),
        Measure(Combination(found.code, tuple(operands.values())), span=span),
        entry.better,
        entry.description,
        bool(found.unit and found.unit.difference),
        None if entry.tolerance is None else margin_of(entry.tolerance, found.unit),
    )


def _unit(spelling: str | None, metric: Metric | None = None) -> Unit | None:
    """A word that is no unit, such as COP, labels a pure number."""
    if not spelling:
        return None
    unit = any_unit(spelling)
    if spelling.isalpha() and not is_known(unit):
        return parse_unit("1")
    return as_difference(unit) if metric and metric.difference else unit
