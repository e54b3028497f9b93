"""Gives a root cause the fixes that only the planner can work out: exact edits, valid values and the new peak."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.diagnosis.cause.explain import Planned, SettingKeys, category_of, rule_advice
from rltui.diagnosis.fixes import out_of_memory
from rltui.diagnosis.fixes.failed_allocation import FailedAllocation, read_allocation
from rltui.findings import Finding, Fix, InputError
from rltui.trainers.checks import divisors, nearest_valid
from rltui.trainers.config import Unknown

if TYPE_CHECKING:
    from rltui.diagnosis.failure import Failure
    from rltui.diagnosis.recovered import Recovered
    from rltui.planning.plan import Plan
    from rltui.planning.workbench import Workbench

OpenLaunch = Callable[[], "Workbench | None"]
_PREDICTED = ("batch-split", "sequence-length", "config")
_SIZES = ("micro_batch", "critic_micro_batch", "log_prob_micro_batch", "token_budget", "log_prob_token_budget")


def launch_in_log(recovered: Recovered, gpus: str | None = None) -> Workbench | None:
    from rltui.planning.request import PlanRequest
    from rltui.planning.workbench import Workbench

    with suppress(InputError):
        return Workbench(PlanRequest("<log>", text=f"+ {recovered.script}", gpus=gpus)) if recovered.script else None
    return None


def plan_fixes(failure: Failure, keys: SettingKeys | None, open_launch: OpenLaunch | None, gpus: str | None) -> Planned:
    """`open_launch` gives the launch that failed, and `gpus` names the hardware that it ran on."""
    allocation, category = read_allocation(failure.message), category_of(failure)
    workbench = _as_it_ran(_workbench(failure, open_launch, gpus), failure, allocation)
    plan = workbench.plan if workbench else None
    planned = _for_this_launch(failure, keys, workbench) if workbench else Planned()
    if category == "gpu-memory":
        fixes = list(out_of_memory.fixes_of_the_gpu(allocation, workbench))
        if workbench and (allocation or failure.phase):
            fitted = out_of_memory.fitted_fixes(workbench, failure, allocation)
            fixes = [*fitted, *fixes] if allocation and not allocation.is_crowded else [*fixes, *fitted]
        sentences = tuple(out_of_memory.sentences_about(failure, allocation, plan))
        return replace(planned, sentences=sentences, fixes=tuple(fixes))
    if plan and (predicted := _predicted(failure, rule_advice(failure, keys, planned.settings)[0], plan)):
        sentences = (f"In this config: {predicted.title}.",)
        return replace(planned, category=predicted.category, sentences=sentences, fixes=predicted.fixes)
    return replace(planned, sentences=tuple(_nearest(failure.captures, category)))


def _workbench(failure: Failure, open_launch: OpenLaunch | None, gpus: str | None) -> Workbench | None:
    edits_settings = failure.rule and any(fix.template.set for fix in failure.rule.fixes)
    if category_of(failure) not in (*_PREDICTED, "gpu-memory") and not edits_settings and not _is_bare_check(failure):
        return None
    with suppress(InputError, OSError):  # The script may be gone; the log may still hold the command.
        if open_launch and (workbench := open_launch()):
            return workbench
    return launch_in_log(failure.recovered, gpus)


def _as_it_ran(workbench: Workbench | None, failure: Failure, allocation: FailedAllocation | None) -> Workbench | None:
    """None unless it can be planned."""
    if workbench and workbench.facts.trainer:
        with suppress(InputError):
            out_of_memory.assume_as_logged(workbench, failure, allocation)
            workbench.gather(only_quick=True)
            return workbench if workbench.plan else None
    return None


def _is_bare_check(failure: Failure) -> bool:
    """Trainers guard their arithmetic with asserts that often carry no message."""
    return failure.rule is None and failure.exception in ("AssertionError", "ZeroDivisionError")


def _for_this_launch(failure: Failure, keys: SettingKeys | None, workbench: Workbench) -> Planned:
    from rltui.planning.fit.trials import Trials

    plan = workbench.plan
    trials = Trials.of(plan, workbench.facts)
    values = {key: value for key, value in plan.config.values.items() if not isinstance(value, Unknown)}
    if trials is None:
        return Planned(values)
    turnable = {knob.key for knob in trials.trainer.knobs(trials.job)}
    # A micro-batch is ignored under a token budget, and the other way round.
    ignored = {key for name in _SIZES for key in (keys or {}).get(name, ())} - turnable if turnable else set()

    def is_useless(fix: Fix) -> bool:
        return ignored.issuperset(fix.set) or (trials.at({}).valid and not trials.at(fix.set).valid)

    _, fixes = rule_advice(failure, keys, values)
    return Planned(values, useless=tuple(fix for fix in fixes if fix.set and is_useless(fix)))


def _predicted(failure: Failure, blamed: tuple[str, ...], plan: Plan) -> Finding | None:
    """What `plan` would have said of the same fault before launch."""
    category = "batch-split" if _is_bare_check(failure) else category_of(failure)
    for candidate in plan.findings:
        about_the_same = any(key in blamed or key in failure.message for key in candidate.keys)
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
