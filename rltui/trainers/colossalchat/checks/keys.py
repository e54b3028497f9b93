"""How a ColossalChat command line is written: flags that are unknown, renamed or misused."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Finding, Severity
from rltui.trainers.colossalchat.layout import Script
from rltui.trainers.colossalchat.releases import KEYS, RELEASES
from rltui.trainers.kit.layers.flag_findings import flag_findings, missing_flags
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.spelling import unknown_key


def check_keys(layout: Script) -> Iterator[Finding]:
    release, line = layout.release, layout.config.layer(CommandFlags).line
    severity: Severity = "warning" if release.source == "inferred" else "error"
    yield from flag_findings(line, severity)
    yield from missing_flags(line, severity)
    for use in line.unrecognized:
        if not line.launch.words[use.index].unknowns:
            elsewhere = RELEASES.table.releases_with(f"{release.script}:{use.key}")
            yield unknown_key(
                use.key,
                layout.config,
                release.flags.by_key,
                trainer="This script" if release.root else RELEASES.label(release),
                severity=severity,
                renamed_to=KEYS.other_name(use.key, release.flags.by_key),
                note=f"{RELEASES.name(elsewhere)} has it." if elsewhere else "",
            )
