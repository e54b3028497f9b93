"""How the settings are written: missing files, and keys that are unknown or mistyped."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Finding, Severity
from rltui.trainers.kit.layers.flag_findings import flag_findings
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.ms_swift.files import deepspeed_of, recipe_of
from rltui.trainers.ms_swift.layout import Swift
from rltui.trainers.ms_swift.releases import RELEASES
from rltui.trainers.ms_swift.traits import KEYS
from rltui.trainers.spelling import unknown_key

_PARSER = ("ms-swift: SwiftPipeline._parse_args",)


def check_keys(layout: Swift) -> Iterator[Finding]:
    launch, release = layout.job.launch, layout.release
    if reason := layout.unplanned:
        cause = f"{reason[0].upper()}{reason[1:]}. It can be run and tailed."
        yield Finding("not-planned", "info", "config", "This launch gets no batch split or memory estimate", cause)
    recipe = recipe_of(launch)
    for key, file in (("config", recipe), ("deepspeed", deepspeed_of(launch))):
        if file and launch.kind != "trace":
            yield from file.findings(launch, key)
    # Other subcommands, and Ray's mode, have parsers of their own.
    if layout.command.subcommand != "rlhf" or layout.uses_ray or layout.command.sets_own_arguments:
        return
    if not release.own_fields:
        return
    line = layout.config.layer(CommandFlags).line
    for finding in flag_findings(line, "warning" if release.source == "inferred" else "error"):
        # It prints its command without quotes, so in a log a value with spaces falls apart.
        if not (finding.id == "stray-argument" and (launch.kind == "trace" or _ignores_unknown(layout))):
            yield finding
    written = [use.key for use in line.unrecognized if not launch.words[use.index].unknowns]
    written += [key for key in (recipe.data if recipe else ()) if key != "ENV" and not line.flags.matching(f"--{key}")]
    for key in dict.fromkeys(written):
        yield _unknown(layout, key)


def _ignores_unknown(layout: Swift) -> bool:
    return layout.config.values.get("ignore_args_error") is True


def _unknown(layout: Swift, key: str) -> Finding:
    release, known = layout.release, layout.release.flags.by_key
    having, renamed = RELEASES.with_key(release.program, key), KEYS.other_name(key, known)
    is_ignored = _ignores_unknown(layout)
    severity: Severity = "warning" if is_ignored or release.source == "inferred" else "error"
    outcome = "It is ignored, as ignore_args_error asks." if is_ignored else "The job stops at start-up."
    return unknown_key(
        key,
        layout.config,
        known,
        trainer=layout.label,
        severity=severity,
        renamed_to=renamed,
        removed=not renamed and RELEASES.was_removed(having, release),
        note=f"{RELEASES.name(having)} has it. {outcome}" if having and not renamed else outcome,
        sources=_PARSER,
    )
