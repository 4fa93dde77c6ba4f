"""From a result and its baseline to a verdict."""

import shutil
from dataclasses import replace
from pathlib import Path

from cosim.check import acceptance, doubts
from cosim.check import baseline as files
from cosim.check.baseline import Baseline, StoredRun
from cosim.check.cases import CaseKeys
from cosim.check.changes import changes, provenance_of
from cosim.check.comparison import ACCEPT, MOST_NAMED, compared
from cosim.check.ensemble import Runner
from cosim.check.items import metric_values, own_name
from cosim.check.store import Store
from cosim.check.verdict import RunCheck, Verdict
from cosim.errors import InputError
from cosim.files.ownership import backup_of
from cosim.outcome import Run
from cosim.plan import Scenario
from cosim.report.messages import shortened
from cosim.report.text import run_label
from cosim.result import Result

NOTHING = (
    "nothing but its inputs could be compared; give the scenario `metrics`, "
    "or let its curves count: see `check.gate`, `check.ignore` and --traces"
)


def opened(store: Store, scenario: Scenario, path: Path, *, accept: bool) -> Baseline | None:
    """A scenario's baseline. It is refused if damaged, or if accepting must not replace it."""
    baseline = files.read(path)
    if accept and baseline and baseline.is_edited():
        raise InputError(
            f"{path}: this baseline was edited after cosim wrote it, so it is not replaced; "
            "delete or move it, and accept again"
        )
    if accept and (other := store.other_owner(scenario, path)):
        raise InputError(f"{path}: this is the baseline of {other}; give this scenario a `name`")
    return baseline


def judge(
    result: Result, store: Store, path: Path, runner: Runner, *, accept: bool, some: bool
) -> Verdict:
    """The verdict on a result. `some` says that only some controllers were run."""
    judged = result
    if any(run.trace is None and run.error is None for run in result.runs):
        # A large sweep has the traces of its worst runs, which are others next time.
        runs = (run if run.error else replace(run, trace=None) for run in result.runs)
        judged = Result(result.scenario, tuple(runs))
    return replace(_judged(judged, store, path, runner, accept, some), result=result)


def _judged(
    result: Result, store: Store, path: Path, runner: Runner, accept: bool, some: bool
) -> Verdict:
    scenario = result.scenario
    baseline = opened(store, scenario, path, accept=accept)
    verdict = _verdict(result, path, baseline, some, None if accept else runner)
    if not accept:
        return verdict
    if result.failed:
        return replace(verdict, notes=("the baseline was not written, because a run failed",))
    if not all(_is_comparable(scenario, run) for run in result.runs):
        return verdict
    others, case_keys = baseline if some else None, CaseKeys(scenario.jobs[0])
    new, notes = acceptance.baseline_of(result, store.source_of(scenario), others, runner)
    if baseline and baseline.format == 1:  # It may be edited, or a namesake's: nobody can tell.
        shutil.copy(path, backup_of(path))
    files.write(new, path)
    if baseline:
        kept = {case_keys.of(run.controller, run.case) for run in new.runs}
        gone = [run for run in baseline.runs if case_keys.of(run.controller, run.case) not in kept]
        notes += [f"dropped from the baseline: {run_label(x.controller, x.case)}" for x in gone]
    return replace(verdict, accepted=True, notes=tuple(shortened(notes, MOST_NAMED)))


def _is_comparable(scenario: Scenario, run: Run) -> bool:
    """Whether the gate sees any result of a run."""
    gate = scenario.gate
    values = metric_values(run).items()
    if any(x is not None and own_name(scenario, name) not in gate.ignored for name, x in values):
        return True
    given = {"time", *gate.ignored, *(source.signal for source in scenario.jobs[0].inputs)}
    return not gate.metrics_only and run.trace is not None and not given >= {*run.trace.columns}


def _verdict(
    result: Result, path: Path, baseline: Baseline | None, some: bool, runner: Runner | None
) -> Verdict:
    scenario = result.scenario
    misses: dict[int, list[str]] = {}
    for miss in result.misses:
        misses.setdefault(miss.run, []).append(miss.message)
    checks = [RunCheck(run, tuple(misses.get(at, ()))) for at, run in enumerate(result.runs)]
    blind = any(run.error is None and not _is_comparable(scenario, run) for run in result.runs)
    if baseline is None or blind:
        missing = "there is no baseline; look at the results, and run `cosim check --accept`"
        problem = f"{scenario.name}: {NOTHING}" if blind else f"{path}: {missing}"
        return Verdict(result, path, tuple(checks), (problem,))

    case_keys = CaseKeys(scenario.jobs[0])
    stored = {case_keys.of(run.controller, run.case): run for run in baseline.runs}
    keys = [case_keys.of(run.controller, acceptance.plain(run.case)) for run in result.runs]
    doubtful: dict[int, tuple[RunCheck, StoredRun]] = {}
    provenances = {}
    for at, (job, key) in enumerate(zip(scenario.jobs, keys, strict=True)):
        if (before := stored.get(key)) is None:
            checks[at] = replace(checks[at], problems=(f"has no baseline; {ACCEPT}",))
            continue
        provenances[id(before.provenance)] = before.provenance or baseline.provenance
        if checks[at].run.error is None:
            checks[at] = check = compared(checks[at], scenario, job, before)
            if check.differences and not check.problems:
                doubtful[at] = check, before
    if runner and scenario.gate.ensemble:
        for at, check in doubts.resolved(scenario, doubtful, runner).items():
            checks[at] = check

    names, ran = {run.controller for run in result.runs}, set(keys)
    unrun = [run for key, run in stored.items() if key not in ran]
    lost = [
        f"{run_label(run.controller, run.case)}: is in the baseline, but was not run; {ACCEPT}"
        for run in unrun
        if run.controller in names or not some
    ]
    notes = list(dict.fromkeys(note for check in checks for note in check.notes))
    if some and (
        skipped := dict.fromkeys(x.controller for x in unrun if x.controller not in names)
    ):
        notes.append(f"not run, and so not compared: {', '.join(skipped)}")
    accepted_with = provenances.values() or [baseline.provenance]
    now = provenance_of(scenario)
    changed = (x for one in accepted_with for x in changes(one, now, some))
    return Verdict(
        result,
        path,
        tuple(checks),
        tuple(lost),
        tuple(dict.fromkeys(changed)),
        tuple(shortened(notes, MOST_NAMED)),
    )
