"""Reads, edits and spell-checks an OpenRLHF command line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rltui.findings import Finding, Fix, Severity
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import Option, invocation
from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.flag_findings import flag_findings, missing_flags
from rltui.trainers.flag_style import FlagLine, FlagUse, parse_flags
from rltui.trainers.flags import guess_value
from rltui.trainers.memo import by_identity
from rltui.trainers.openrlhf.layout import LAUNCHER_GPUS
from rltui.trainers.openrlhf.names import renamed, replacement
from rltui.trainers.openrlhf.releases import TITLE, OpenRlhfRelease, arguments_start, releases_of, releases_with_flag
from rltui.trainers.openrlhf.rules import RULES
from rltui.trainers.rulebook import TriedConfig
from rltui.trainers.spelling import unknown_key
from rltui.trainers.trainer import Job, Release


@by_identity
def _line(launch: Launch, release: Release) -> FlagLine:
    assert isinstance(release, OpenRlhfRelease)
    return parse_flags(launch, arguments_start(launch), release.flags)


def _launcher_gpus(launch: Launch) -> Option | None:
    started = invocation(launch.words)
    return (started.options.get("num_gpus") or started.options.get("nproc_per_node")) if started else None


def configure(launch: Launch, release: Release) -> Config:
    config = _line(launch, release).config()
    if (option := _launcher_gpus(launch)) is None or option.value in (None, "-1", "gpu", "auto"):
        return TriedConfig(config.values, config.origins)
    word = launch.words[option.index]
    count = Unknown(word.text, word.unknowns) if word.unknowns else guess_value(word.text[option.start :])
    origin = Origin(word.file, word.line, option.index)
    return TriedConfig({**config.values, LAUNCHER_GPUS: count}, {**config.origins, LAUNCHER_GPUS: origin})


def edit(launch: Launch, release: Release, key: str, value: object) -> Launch:
    """A value of None removes the flag."""
    if key != LAUNCHER_GPUS or (started := invocation(launch.words)) is None:
        return _line(launch, release).with_value(key, value)
    if (option := _launcher_gpus(launch)) is None:
        flag = "--num_gpus" if started.launcher == "deepspeed" else "--nproc_per_node"
        return launch if value is None else launch.with_words([flag, str(value)], started.options_start - 1)
    if value is None:
        return launch.without_words(range(option.index - (not option.start), option.index + 1))
    return launch.with_value(option.index, option.start, str(value))


def check_keys(job: Job) -> Iterator[Finding]:
    release = job.release
    assert isinstance(release, OpenRlhfRelease)
    line = _line(job.launch, release)
    # Without its source, a command with flags that no release has may be a fork's, with a parser of its own.
    forked = any(not releases_with_flag(use.key, release.script) for use in line.unrecognized)
    trusted = release.source != "inferred" or not forked
    severity: Severity = "error" if trusted and job.launch.kind != "trace" else "warning"
    for finding in (*flag_findings(line, severity), *missing_flags(line, severity)):
        unsure = release.source == "inferred" and finding.id in ("flag-choice", "flag-needs-value", "flag-ambiguous")
        yield replace(finding, severity="warning") if unsure else finding
    for use in {use.key: use for use in line.unrecognized}.values():
        if "$" not in use.name:
            yield _unknown_flag(use, job.config, release)


def _unknown_flag(use: FlagUse, config: Config, release: OpenRlhfRelease) -> Finding:
    known, having = release.flags.by_key, releases_with_flag(use.key, release.script)
    order = releases_of(release.script)
    inferred = release.source == "inferred"
    if having:
        note = f"It is a flag of {RULES.name(having)}" + (", but the others given are not." if inferred else ".")
    else:
        note = "No release has it, but a fork may." if inferred else "The argument parser stops the job at start-up."
    finding = unknown_key(
        use.key,
        config,
        known,
        trainer=TITLE if inferred and not having else f"{TITLE} {release.version}",
        severity="warning" if inferred else "error",
        renamed_to=renamed(use.key, known),
        removed=bool(having) and order.index(having[-1]) < order.index(release.nearest),
        note=note,
        sources=(f"openrlhf/cli/{release.script}.py __main__",),
    )
    if same := replacement(use.key, use.value, known):
        fix = Fix(f"Write {same[0]} {same[1]} instead", set=dict([same]), unset=(use.key,))
        return replace(finding, id="renamed-key", cause=f"Use {same[0]}. {note}", keys=(use.key, same[0]), fixes=(fix,))
    return finding
