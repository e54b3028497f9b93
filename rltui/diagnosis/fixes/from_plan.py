"""Gives a root cause the fixes that only the planner can work out: exact edits, valid values and the new peak."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.diagnosis.cause.explain import Keys, explain
from rltui.diagnosis.fixes import out_of_memory
from rltui.diagnosis.fixes.failed_allocation import read_allocation
from rltui.findings import Finding, Fix, InputError
from rltui.trainers.checks import divisors, nearest_valid
from rltui.trainers.config import Unknown

if TYPE_CHECKING:
    from rltui.diagnosis.failure import Failure
    from rltui.diagnosis.snapshot import Recovered, Snapshot
    from rltui.planning.plan import Plan
    from rltui.planning.workbench import Workbench

OpenLaunch = Callable[[], "Workbench | None"]
MOST_FIXES = 6
_PREDICTED = ("batch-split", "sequence-length", "config")
_SIZES = ("micro_batch", "critic_micro_batch", "log_prob_micro_batch", "token_budget", "log_prob_token_budget")


def launch_in_log(recovered: Recovered, gpus: str | None = None) -> Workbench | None:
    from rltui.planning.request import PlanRequest
    from rltui.planning.workbench import Workbench

    text = recovered.as_launch_text()
    with suppress(InputError):
        return Workbench(PlanRequest("<log>", text=f"+ {text}", gpus=gpus)) if text else None
    return None


class Remedies:
    """Planning is slow beside a review of the log, so it is done once for each failure."""

    def __init__(self, open_launch: OpenLaunch | None = None, gpus: str | None = None) -> None:
        self._open_launch, self._gpus = open_launch, gpus
        self._last: tuple[Finding, Finding] | None = None

    def added_to(self, snapshot: Snapshot, keys: Keys | None) -> Snapshot:
        plain, failure = snapshot.root_cause, snapshot.failure
        if plain is None or failure is None:
            return snapshot
        if self._last is None or _identity(self._last[0]) != _identity(plain):
            self._last = plain, remedied(plain, failure, keys, self._workbench(plain, failure))
        better = self._last[1]

        def swapped(finding: Finding) -> Finding:
            return better if finding is plain else finding

        cards = {position: swapped(finding) for position, finding in snapshot.marks.findings.items()}
        findings, marks = tuple(map(swapped, snapshot.findings)), replace(snapshot.marks, findings=cards)
        return replace(snapshot, root_cause=better, findings=findings, marks=marks)

    def _workbench(self, finding: Finding, failure: Failure) -> Workbench | None:
        edits_settings = failure.rule and any(fix.template.set for fix in failure.rule.fixes)
        if finding.category not in (*_PREDICTED, "gpu-memory") and not edits_settings and not _is_bare_check(failure):
            return None
        with suppress(InputError, OSError):  # The script may be gone; the log may still hold the command.
            if self._open_launch and (workbench := self._open_launch()):
                return workbench
        return launch_in_log(failure.recovered, self._gpus)


def remedied(finding: Finding, failure: Failure, keys: Keys | None, workbench: Workbench | None) -> Finding:
    allocation = read_allocation(failure.message)
    plan = None
    if workbench and workbench.facts.trainer:
        with suppress(InputError):
            out_of_memory.assume_as_logged(workbench, failure, allocation)
            workbench.gather(only_quick=True)
            plan = workbench.plan
    if workbench and plan:
        finding = _for_this_launch(failure, keys, workbench)
    if finding.category == "gpu-memory":
        computed = list(out_of_memory.fixes_of_the_gpu(allocation, workbench if plan else None))
        if workbench and plan and (allocation or failure.phase):
            fitted = out_of_memory.fitted_fixes(workbench, failure, allocation)
            computed = [*fitted, *computed] if allocation and not allocation.is_crowded else [*computed, *fitted]
        return _with(finding, out_of_memory.sentences_about(failure, allocation, plan), computed)
    if plan and (predicted := _predicted(finding, failure, plan)):
        finding = replace(finding, category=predicted.category)
        return _with(finding, [f"In this config: {predicted.title}."], predicted.fixes)
    return _with(finding, _nearest(failure.captures, finding.category), ())


def _identity(finding: Finding) -> object:
    return finding.id, finding.file, finding.line, finding.message


def _is_bare_check(failure: Failure) -> bool:
    """Trainers guard their arithmetic with asserts that often carry no message."""
    return failure.rule is None and failure.exception in ("AssertionError", "ZeroDivisionError")


def _for_this_launch(failure: Failure, keys: Keys | None, workbench: Workbench) -> Finding:
    """The rule's own fixes, with the launch's values, less those that do nothing here or would break it."""
    from rltui.planning.trials import Trials

    plan = workbench.plan
    trials = Trials.of(plan, workbench.facts)
    values = {key: value for key, value in plan.config.values.items() if not isinstance(value, Unknown)}
    finding = explain(replace(failure, settings={**values, **failure.settings}), keys)
    if trials is None:
        return finding
    turnable = {knob.key for knob in trials.trainer.knobs(trials.job)}
    # A micro-batch is ignored under a token budget, and the other way round.
    ignored = {key for name in _SIZES for key in (keys or {}).get(name, ())} - turnable if turnable else set()

    def useful(fix: Fix) -> bool:
        return not (fix.set and (ignored.issuperset(fix.set) or (trials.at({}).valid and not trials.at(fix.set).valid)))

    return replace(finding, fixes=tuple(filter(useful, finding.fixes)) or finding.fixes)


def _predicted(finding: Finding, failure: Failure, plan: Plan) -> Finding | None:
    """What `plan` would have said of the same fault before launch."""
    category = "batch-split" if _is_bare_check(failure) else finding.category
    for candidate in plan.findings:
        about_the_same = bool(set(candidate.keys) & set(finding.keys)) or any(
            k in failure.message for k in candidate.keys
        )
        is_sure = candidate.severity == "error" and category == "batch-split"
        if candidate.category == category and candidate.severity != "info" and (about_the_same or is_sure):
            return candidate if category in _PREDICTED else None
    return None


def _nearest(captures: Mapping[str, str], category: str) -> Iterator[str]:
    """For a rule that captures a `dividend` and a `divisor`, when there is no config to ask."""
    texts = [captures.get(name) or "" for name in ("dividend", "divisor")]
    if all(text.isdecimal() and len(text) < 10 and int(text) for text in texts):
        dividend, divisor = map(int, texts)
        if dividend % divisor and category != "batch-split":
            # It counts heads, layers or GPUs, which no setting changes, and the size must divide the others too.
            if fitting := [each for each in divisors(dividend) if each < divisor]:
                yield f"Smaller sizes that divide {dividend}: {', '.join(map(str, fitting[-6:]))}."
        elif dividend % divisor:
            multiples = filter(None, (dividend // divisor * divisor, -(-dividend // divisor) * divisor))
            factors = sorted(nearest_valid(divisor, lambda _: True, divisors(dividend)))
            instead = f"{_either(multiples)} in place of {dividend}, or {_either(factors)} in place of {divisor}"
            yield f"Nearest valid: {instead}."


def _either(numbers: Iterable[int]) -> str:
    return " or ".join(map(str, numbers))


def _subjects(fix: Fix) -> set[str]:
    """Two fixes that share one give the same advice."""
    return {fix.text, *fix.set, *fix.env, *filter(None, [fix.command])}


def _with(finding: Finding, sentences: Iterable[str], computed: Iterable[Fix]) -> Finding:
    first = tuple(computed)
    covered = {subject for fix in first for subject in _subjects(fix)}
    rest = (fix for fix in finding.fixes if not covered & _subjects(fix))
    keys = dict.fromkeys((*(key for fix in first for key in fix.set), *finding.keys))
    cause = " ".join((finding.cause, *sentences))
    return replace(finding, cause=cause, keys=tuple(keys), fixes=(*first, *rest)[: max(MOST_FIXES, len(finding.fixes))])
