"""The one place where a failure becomes a finding."""

from __future__ import annotations

import re
import shlex
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from textwrap import shorten
from urllib.parse import quote_plus

from rltui.agent.secrecy.known_secrets import mask_secrets
from rltui.diagnosis.failure import Failure
from rltui.diagnosis.matching.rule import Rule
from rltui.diagnosis.matching.templates import Filler
from rltui.diagnosis.snapshot import JobStatus
from rltui.findings import Category, Finding, Fix

TITLE_WIDTH = 70
LAST_LINE_WIDTH = 300
SEARCH_WORDS = 12
MOST_FIXES = 6
CATEGORY_OF_EXCEPTION: Mapping[str, Category] = {"ImportError": "dependency", "ModuleNotFoundError": "dependency"}
SELF_EXPLANATORY: frozenset[Category] = frozenset({"gpu-memory", "host-memory", "interrupted"})

_PRIVATE_OR_VARYING = re.compile(r"\S*[/@=]\S*|\S*\d\S*|\S{32,}|\*{3}")

SettingKeys = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Planned:
    """What the planner adds to a failure's finding."""

    settings: Mapping[str, object] = field(default_factory=dict)
    """The launch's values, for those that the log doesn't state."""
    useless: tuple[Fix, ...] = ()
    """The rule's own fixes that would do nothing to this launch, or would break it."""
    fixes: tuple[Fix, ...] = ()
    sentences: tuple[str, ...] = ()
    category: Category | None = None


def explain(failure: Failure, keys: SettingKeys | None, planned: Planned | None = None) -> Finding:
    """`keys` are the trainer's keys for the abstract settings, if the trainer is known."""
    # Masked first, since a secret that has been clipped or put in a link can't be recognized.
    failure = replace(failure, message=mask_secrets(failure.message), chained=tuple(map(mask_secrets, failure.chained)))
    rule = failure.rule
    finding = _known(failure, rule, keys, planned.settings if planned else {}) if rule else _unknown(failure)
    if rule and rule.fallback and rule.role == "cause" and failure.exception:
        finding = _with_leads(finding, failure)
    return _with_planned(finding, planned) if planned else finding


def category_of(failure: Failure) -> Category:
    if failure.rule:
        return failure.rule.category
    return CATEGORY_OF_EXCEPTION.get(failure.exception.rpartition(".")[2], "code")


def rule_advice(
    failure: Failure, keys: SettingKeys | None, settings: Mapping[str, object]
) -> tuple[tuple[str, ...], tuple[Fix, ...]]:
    """The keys that its rule blames, and the rule's fixes."""
    if failure.rule is None:
        return (), ()
    filler = _filler(failure, keys, settings)
    wanted = (fix.template for fix in failure.rule.fixes if not fix.trainers or failure.trainer in fix.trainers)
    fixes = tuple(fix for template in wanted if (fix := filler.fix(template)))
    named = [key for template in failure.rule.keys if (key := filler.key(template))]
    return tuple(dict.fromkeys([*named, *(key for fix in fixes for key in (*fix.set, *fix.unset))])), fixes


def _filler(failure: Failure, keys: SettingKeys | None, settings: Mapping[str, object]) -> Filler:
    frames = {"frame": failure.frames[-1] if failure.frames else None, "own_frame": failure.own_frame}
    places = {name: frame.place for name, frame in frames.items() if frame}
    return Filler({**places, **failure.captures}, keys, {**settings, **failure.settings})


def _with_planned(finding: Finding, planned: Planned) -> Finding:
    own = [fix for fix in finding.fixes if fix not in planned.useless] or finding.fixes
    covered = {subject for fix in planned.fixes for subject in _subjects(fix)}
    rest = (fix for fix in own if not covered & _subjects(fix))
    return replace(
        finding,
        category=planned.category or finding.category,
        cause=" ".join((finding.cause, *planned.sentences)),
        keys=tuple(dict.fromkeys((*(key for fix in planned.fixes for key in fix.set), *finding.keys))),
        fixes=(*planned.fixes, *rest)[: max(MOST_FIXES, len(own))],
    )


def _subjects(fix: Fix) -> set[str]:
    """Two fixes that share one give the same advice."""
    return {fix.text, *fix.set, *fix.env, *filter(None, [fix.command])}


def _with_leads(finding: Finding, failure: Failure) -> Finding:
    """A catch-all rule knows the kind of error, not its reason, so it keeps what an unknown error gets."""
    if finding.category in SELF_EXPLANATORY:
        return finding
    frame = failure.own_frame
    is_named = not frame or any(frame.place in text for text in (finding.cause, *(f.text for f in finding.fixes)))
    cause = finding.cause if is_named else f"{finding.cause} {_whereabouts(failure)}"
    return replace(finding, cause=cause, fixes=(*finding.fixes, *map(_search_fix, _search_links(failure))))


def _known(failure: Failure, rule: Rule, keys: SettingKeys | None, settings: Mapping[str, object]) -> Finding:
    filler = _filler(failure, keys, settings)
    blamed, fixes = rule_advice(failure, keys, settings)
    return Finding(
        id=rule.id,
        severity="error",
        category=rule.category,
        title=filler.text(rule.title),
        cause=filler.text(rule.cause) + _spread(failure),
        keys=blamed,
        file=failure.file,
        line=failure.line,
        message=failure.message,
        fixes=fixes,
        sources=rule.sources,
    )


def _unknown(failure: Failure) -> Finding:
    name = failure.exception.rpartition(".")[2]
    frame = failure.own_frame or (failure.frames[-1] if failure.frames else None)
    sentences = ["The log breaks off before the error's message." if failure.cut_off else "No rule knows this error."]
    if frame:
        sentences.append(_whereabouts(failure))
    if failure.chained:
        sentences.append(f"It is chained to {shorten(failure.chained[0], 200, placeholder='…')}")
    links = _search_links(failure)
    headline = f"{name} in {frame.function or frame.place}" if name and frame else failure.message.partition("\n")[0]
    return Finding(
        id="unknown-error",
        severity="error",
        category=category_of(failure),
        title=_clipped(headline) or "A traceback is cut off",
        cause=" ".join(sentences) + _spread(failure),
        file=failure.file,
        line=failure.line,
        message=failure.message or None,
        recognized=False,
        fixes=tuple(map(_search_fix, links)),
        sources=links,
    )


def _whereabouts(failure: Failure) -> str:
    frame = failure.own_frame or failure.frames[-1]
    where = "The deepest frame in your code is" if failure.own_frame else "It was raised at"
    function = f", in {frame.function}" if frame.function else ""
    return f"{where} {frame.path}:{frame.line}{function}{f': `{frame.code}`' if frame.code else ''}."


def _search_links(failure: Failure) -> tuple[str, ...]:
    words = _PRIVATE_OR_VARYING.sub(" ", failure.message.partition("\n")[0]).split()[:SEARCH_WORDS]
    return (f"https://github.com/search?type=issues&q={quote_plus(' '.join(words))}",) if words else ()


def _search_fix(link: str) -> Fix:
    return Fix(f"Search for reports of it: {link}", confirmed=False)


def _clipped(text: str) -> str:
    return text if len(text) <= TITLE_WIDTH else f"{text[: TITLE_WIDTH - 1]}…"


def _spread(failure: Failure) -> str:
    if len(failure.ranks) > 1:
        return f" {len(failure.ranks):,} ranks logged it."
    return f" It was logged {failure.count:,} times." if failure.count > 2 else ""


def explain_full_disk(folder: str, *, is_cause: bool) -> Finding:
    fixes = (
        Fix("Free some space there; the folders of old runs can be deleted", command=f"df -h {shlex.quote(folder)}"),
        Fix("Or keep runs on a larger disk: set XDG_STATE_HOME before starting rltui"),
    )
    effect = "and a program that can't print usually dies" if is_cause else "so the log may lack some output"
    cause = f"There was no space or quota left under {folder}. The job's output is written there, {effect}."
    title = "The disk that holds the run's log filled up"
    return Finding("state-disk-full", "error" if is_cause else "warning", "disk", title, cause, fixes=fixes)


def explain_early_end(step: int, total: int) -> Finding:
    title = f"The script ended at step {step:,} of {total:,}, and logged no error"
    cause = (
        "It exited with 0, but this script would do so even if the trainer was killed, as the kernel does when RAM"
        " runs out. Training may also just have run out of data."
    )
    fix = Fix("Put `set -eo pipefail` at the top of the script, so that it exits with the trainer's code")
    return Finding("ended-early", "warning", "interrupted", title, cause, fixes=(fix,))


def explain_cut_off(name: str) -> Finding:
    cause = "The gzip file ends early, so the end of the log is missing, and with it any error there."
    fix = Fix("Copy it again, or wait until it is fully written")
    return Finding("log-cut-off", "warning", "disk", "The log is cut off", cause, file=name, fixes=(fix,))


def explain_exit(job: JobStatus, last_line: str) -> Finding:
    """For a job that failed and logged no error."""
    number = job.signal or ((job.exit_code or 0) - 128)
    if number not in list(signal.Signals):
        cause = "The log shows no error. If the script sends its output to a file, open that file."
        if last_line:
            cause = "No line of the log is a known error, but its last, quoted here, may say why."
        ending = f"exited with code {job.exit_code}" if job.exit_code else "failed"
        title = f"The job {ending} and logged no error"
        message = mask_secrets(last_line)[:LAST_LINE_WIDTH] or None
        return Finding("exit-code", "error", "code", title, cause, message=message, recognized=False)
    name = signal.Signals(number).name
    title = f"The job was ended by {name} and logged no error"
    if name == "SIGKILL":
        cause = "The kernel does this when the machine or container runs out of RAM, but so does `kill -9`."
        check = Fix("See whether the kernel did it", command="dmesg -T | grep -i -E 'out of memory|oom-kill'")
        return Finding("killed", "error", "host-memory", title, cause, fixes=(check,))
    if name in ("SIGTERM", "SIGINT", "SIGHUP"):
        return Finding("signal", "error", "interrupted", title, "A person, a scheduler or a closed terminal sent it.")
    trace = Fix("Have Python print the stack next time", env={"PYTHONFAULTHANDLER": "1"})
    return Finding("signal", "error", "code", title, "Native code crashed.", recognized=False, fixes=(trace,))
