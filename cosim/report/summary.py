"""A result as `metrics.json`."""

from typing import Any

import orjson

from cosim.outcome import Outcome, Run
from cosim.trace import Assessment

FORMAT = 1


def as_json(result: Outcome) -> str:
    """The text of `metrics.json`."""
    return json_text(as_data(result))


def as_data(result: Outcome) -> dict[str, Any]:
    """The content of `metrics.json`."""
    misses: dict[int, list[str]] = {}
    for miss in result.misses:
        misses.setdefault(miss.run, []).append(miss.message)
    return {
        "format": FORMAT,
        "scenario": result.scenario.name,
        "description": result.scenario.description,
        "provenance": dict(result.provenance),
        "units": {name: metric.unit for name, metric in result.scenario.metrics.items()},
        "runs": [_run(run, misses.get(position)) for position, run in enumerate(result.runs)],
    }


def json_text(data: object) -> str:
    """Strict, indented JSON: NaN becomes null, and an object without a JSON form its text."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return orjson.dumps(data, default=_plain, option=options | orjson.OPT_APPEND_NEWLINE).decode()


def _plain(value: object) -> object:
    return float(value) if isinstance(value, float) else str(value)


def _run(run: Run, misses: list[str] | None) -> dict[str, Any]:
    optional = {
        "error": run.error,
        "partial": run.trace is not None and run.trace.partial,
        "settling": {
            name: [{"event": time, "value": value} for time, value in by_event.items()]
            for name, by_event in run.settling.items()
        },
        "firings": [
            {"time": one.time, "trigger": one.trigger, "set": dict(one.values), "stop": one.stops}
            | ({"by_fmu": True} if one.by_fmu else {})
            for one in run.firings
        ],
        "overruns": (late := run.overruns) and {"count": late.count, "worst": late.worst},
        "half_step": (half := run.half_step)
        and {"status": half.status, "metrics": dict(half.metrics), "moves": run.moves}
        | _coupling(half),
        "requirements": {name: _assessed(one) for name, one in run.requirements.items()},
        "misses": misses,
        "notes": run.notes,
    }
    return {
        "controller": run.controller,
        "case": dict(run.case),
        "status": run.status,
        "metrics": dict(run.metrics),
        **_coupling(run),
        **{key: value for key, value in optional.items() if value},
    }


def _coupling(run: Run) -> dict[str, float]:
    return {} if run.coupling_error is None else {"coupling_error": run.coupling_error}


def _assessed(found: Assessment) -> dict[str, Any]:
    keys = ("met", "margin", "unit", "first_violation", *["remark"] * bool(found.remark))
    return {key: getattr(found, key) for key in keys}
