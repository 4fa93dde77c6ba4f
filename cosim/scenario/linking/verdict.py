"""A scenario's `expect` and `check` keys: how its results are judged."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from cosim.errors import Problems, suggestion
from cosim.plan import Expectation, Gate, Metric
from cosim.scenario.linking.analysis import judged_by, narrowed
from cosim.scenario.linking.wiring import Setup
from cosim.scenario.reading import schema
from cosim.scenario.reading.controllers import name_of
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import amount_of, bounds_of, margin_of
from cosim.units import any_unit, parse_unit


def expectations(
    setup: Setup,
    metrics: Mapping[str, Metric],
    running: Collection[str],
    known: Collection[str],
    problems: Problems,
) -> Iterator[Expectation]:
    """The entries of `expect`. A `known` controller that is not `running` is passed over."""
    listed = {*running, *(one.name or name_of(one.use) for one in setup.definition.controllers)}
    prefixes = [instance.prefix for instance in setup.instances]

    def among(place: Place) -> Collection[str]:
        """An entry beside the list of controllers has to name one of that list."""
        return listed if place.origin.label == (setup.top / "controllers").origin.label else known

    for controller, bounds in setup.definition.expect.items():
        with problems.at(setup.top / "expect" / controller):
            _check_controller(controller, [*among(setup.top / "expect" / controller), "*"])
        for name, expected in bounds.items() if controller in (*running, "*") else ():
            place = setup.top / "expect" / controller / name
            with problems.at(place):
                if name not in metrics:
                    raise ValueError(f"no metric {name!r}; {suggestion(name, metrics)}")
                if expected.no_worse_than == controller:
                    raise ValueError(f"{controller} is compared with itself; name another")
                for one in judged_by(name, bounds, setup.definition, prefixes, metrics):
                    if one == name or metrics[one].compute:
                        ends = _bounds(one, expected, metrics[one], among(place))
                        judged, rival = narrowed(one, expected), expected.no_worse_than
                        yield Expectation(str(place), controller, judged, *ends, rival)


def _check_controller(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise ValueError(f"no controller {name!r} in this scenario; {suggestion(name, known)}")


def _bounds(
    name: str, expected: schema.Expected, metric: Metric, known: Collection[str]
) -> tuple[float | None, float | None]:
    if metric.compute is None:
        raise ValueError(
            f"{name} needs a signal that no run has; map it in the plant file, or remove this entry"
        )
    if (expected.min, expected.max, expected.no_worse_than) == (None, None, None):
        raise ValueError(f"nothing is expected of {name}; give min, max or no_worse_than")
    if expected.no_worse_than is not None:
        _check_controller(expected.no_worse_than, known)
        if metric.better is None:
            raise ValueError(f"{name} does not say what is worse; give the metric a `better`")
    unit = any_unit(metric.unit) if metric.unit else None
    low, high = bounds_of(expected, unit, difference=metric.difference)
    return None if expected.min is None else low, None if expected.max is None else high


def gate_of(
    setup: Setup, metrics: dict[str, Metric], units: Mapping[str, str], problems: Problems
) -> Gate:
    """The settings for `cosim check`. Tolerances on metrics go into `metrics`."""
    tolerances = {}
    for instance in reversed(setup.instances):
        for name, signal in instance.signals():
            if signal.tolerance is not None and name in units:
                with problems.at(instance.interface.place):
                    typed = f"{signal.tolerance} {signal.unit}"
                    tolerances[name] = amount_of(typed, any_unit(units[name] or "1"))
    owners: list[tuple[schema.AnalysisKeys, Place, Callable[[str], str]]] = [
        *((x.interface.definition, x.interface.place, x.own) for x in reversed(setup.instances)),
        (setup.definition, setup.top, str),
    ]
    for owner, top, column in owners:
        for name, derived in owner.derived.items():
            if derived.tolerance is not None and column(name) in units:
                with problems.at(top / "derived" / name / "tolerance"):
                    tolerances[column(name)] = _tolerance(derived.tolerance, units[column(name)])
    check, place, time = setup.definition.check, setup.top / "check", 0.0
    if check is None:
        return Gate(tolerances=tolerances)
    with problems.at(place / "time"):
        time = amount_of(check.time, parse_unit("s"))
    for name, given in check.tolerances.items():
        with problems.at(place / "tolerances" / name):
            _check_compared(name, [*metrics, *units])
            if name in metrics:
                amount = _tolerance(given, metrics[name].unit)
                metrics[name] = replace(metrics[name], tolerance=amount)
            else:
                tolerances[name] = _tolerance(given, units[name])
    for position, name in enumerate(check.ignore):
        with problems.at(place / "ignore" / position):
            _check_compared(name, [*metrics, *units])
    return Gate(check.gate == "metrics", time, tolerances, frozenset(check.ignore), check.ensemble)


def _tolerance(given: object, unit: str) -> float:
    return margin_of(given, any_unit(unit) if unit else None)


def _check_compared(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise ValueError(f"no signal or metric {name!r}; {suggestion(name, known)}")
