"""How an OpenRLHF command line is written: flags that are unknown, renamed or misused."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.config import Config
from rltui.trainers.flag_style import FlagUse
from rltui.trainers.kit.layers.flag_findings import flag_findings, missing_flags
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.openrlhf.layout import OpenRlhf
from rltui.trainers.openrlhf.releases import RELEASES, OpenRlhfRelease
from rltui.trainers.openrlhf.traits import KEYS
from rltui.trainers.spelling import unknown_key

_SWITCH_BECAME = {
    "bf16": ("param_dtype", "bf16"),
    "flash_attn": ("attn_implementation", "flash_attention_2"),
    "use_icepop": ("vllm_is_correction_type", "icepop"),
    "use_kl_estimator_k3": ("kl_estimator", "k3"),
}


def check_keys(layout: OpenRlhf) -> Iterator[Finding]:
    job, release, line = layout.job, layout.release, layout.config.layer(CommandFlags).line
    # Without its source, a command with flags that no release has may be a fork's, with a parser of its own.
    forked = any(not RELEASES.with_flag(use.key, release.script) for use in line.unrecognized)
    trusted = release.source != "inferred" or not forked
    severity: Severity = "error" if trusted and job.launch.kind != "trace" else "warning"
    for finding in (*flag_findings(line, severity), *missing_flags(line, severity)):
        unsure = release.source == "inferred" and finding.id in ("flag-choice", "flag-needs-value", "flag-ambiguous")
        yield replace(finding, severity="warning") if unsure else finding
    for use in {use.key: use for use in line.unrecognized}.values():
        if "$" not in use.name:
            yield _unknown_flag(use, job.config, release)


def _unknown_flag(use: FlagUse, config: Config, release: OpenRlhfRelease) -> Finding:
    known, having = release.flags.by_key, RELEASES.with_flag(use.key, release.script)
    inferred = release.source == "inferred"
    if having:
        note = f"It is a flag of {RELEASES.name(having)}" + (", but the others given are not." if inferred else ".")
    else:
        note = "No release has it, but a fork may." if inferred else "The argument parser stops the job at start-up."
    finding = unknown_key(
        use.key,
        config,
        known,
        trainer=RELEASES.title if inferred and not having else RELEASES.label(release),
        severity="warning" if inferred else "error",
        renamed_to=KEYS.other_name(use.key, known),
        removed=RELEASES.was_removed(having, release),
        note=note,
        sources=(f"openrlhf/cli/{release.script}.py __main__",),
    )
    if same := _replacement(use.key, use.value, known):
        fix = Fix(f"Write {same[0]} {same[1]} instead", set=dict([same]), unset=(use.key,))
        return replace(finding, id="renamed-key", cause=f"Use {same[0]}. {note}", keys=(use.key, same[0]), fixes=(fix,))
    return finding


def _replacement(key: str, value: object, known: Collection[str]) -> tuple[str, object] | None:
    """The setting that means the same, where a switch became a choice or the release predates that."""
    for switch, (choice, meaning) in _SWITCH_BECAME.items():
        if key == switch and (name := KEYS.spelt_in(choice, known)):
            return name, meaning
        if (KEYS.name_of(key), value) == (choice, meaning) and switch in known:
            return switch, True
    return None
