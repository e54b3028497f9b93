"""How a command line is written. A flag that the trainer doesn't declare may be Megatron's, and is left alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from rltui.findings import Finding, Severity
from rltui.trainers.flag_style import FlagUse
from rltui.trainers.flags import Flags
from rltui.trainers.kit.layers.flag_findings import flag_findings, missing_flags
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.slime.layers import unread_words
from rltui.trainers.slime.layout import Slime
from rltui.trainers.spelling import unknown_key

SHORTEST_SLIP = 12
MOST_SLIPPED_LETTERS = 2
_PASSED_ON = ("--sglang-", "--router-")


def check_keys(layout: Slime) -> Iterator[Finding]:
    line = layout.config.layer(CommandFlags).line
    severity: Severity = "warning" if layout.job.launch.kind == "trace" else "error"
    is_guess = layout.release.source == "inferred"
    for finding in flag_findings(line, severity):
        is_left_over = finding.id == "stray-argument" or "but has" in finding.title
        if is_left_over and layout.has("ignores-unknown"):
            cause = "The word is ignored, and a switch is on whatever follows it."
            yield replace(finding, severity="warning", cause=cause)
        else:
            yield replace(finding, severity="warning") if is_guess and finding.id == "flag-choice" else finding
    if not unread_words(line):
        yield from missing_flags(line, severity)
    for use in {use.key: use for use in line.unrecognized}.values():
        yield from _undeclared(layout, use)


def _undeclared(layout: Slime, use: FlagUse) -> Iterator[Finding]:
    release, family = layout.release, layout.release.family
    having = () if use.name.startswith(_PASSED_ON) else family.with_flag(use.name)
    outcome = "ignored without a word" if layout.has("ignores-unknown") else "refused at start-up"
    # Another back end, Megatron or the user's own program may declare it, so this is never an error.
    note = f"Unless a back end or your own code declares it, it is {outcome}."
    if having and release.source != "inferred":
        note = f"It is a flag of {family.name(having)}. {note}"
        label = family.label(release)
        finding = unknown_key(use.key, layout.config, (), trainer=label, severity="warning", note=note)
        yield replace(finding, id="other-release-key", title=f"{label} doesn't declare {use.name}")
    elif not having and (meant := _slip_for(use.name, release.flags)):
        finding = unknown_key(use.key, layout.config, (), trainer="", severity="warning", renamed_to=meant)
        title = f"{use.name} looks like a slip for {release.flags.by_key[meant].name}"
        yield replace(finding, id="misspelt-key", title=title, cause=note)


@lru_cache(maxsize=1024)
def _slip_for(name: str, flags: Flags) -> str | None:
    """The key of a flag that differs by its underscores, or by a letter: too little to be another flag."""
    dashed = name.replace("_", "-")
    if dashed in flags.by_name:
        return flags.by_name[dashed].key
    if len(name) < SHORTEST_SLIP or name.startswith(_PASSED_ON):  # SGLang has --ep-size beside --dp-size.
        return None
    for known, flag in flags.by_name.items():
        if abs(len(known) - len(name)) <= 1 and (name[:5] == known[:5] or name[-5:] == known[-5:]):
            shared = sum(block.size for block in SequenceMatcher(None, dashed, known).get_matching_blocks())
            if len(name) + len(known) - 2 * shared <= MOST_SLIPPED_LETTERS:
                return flag.key
    return None
