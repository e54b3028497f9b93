"""The rules and the batch split of whichever script is launched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rltui.findings import Finding
from rltui.trainers.colossalchat.buffers import BUFFER_RULES, Buffer, buffer_split
from rltui.trainers.colossalchat.pipeline import PIPELINE_RULES, Pipeline, pipeline_split
from rltui.trainers.colossalchat.releases import MARKERS, TABLE, release_of
from rltui.trainers.rulebook import Rulebook
from rltui.trainers.trainer import Job
from rltui.workload.batch import BatchSplit, SplitLevel

_BUFFERS = Rulebook("ColossalChat", TABLE, MARKERS, Buffer, BUFFER_RULES)
_PIPELINE = Rulebook("ColossalChat", TABLE, MARKERS, Pipeline, PIPELINE_RULES)


def findings(job: Job) -> Sequence[Finding]:
    return (_PIPELINE if release_of(job).script == "ray" else _BUFFERS).findings(job)


def batch_split(job: Job) -> BatchSplit:
    split = pipeline_split(Pipeline(job)) if release_of(job).script == "ray" else buffer_split(Buffer(job))
    problems = [finding for finding in findings(job) if finding.category == "batch-split"]

    def marked(level: SplitLevel) -> SplitLevel:
        found = next((problem for problem in problems if problem.keys[0] in level.keys), None)
        if found is None:
            return level
        valid = f" Valid: {'; '.join(fix.text for fix in found.fixes[:3])}" if found.fixes else ""
        return replace(level, broken=found.severity == "error", note=f"{found.title}.{valid}")

    return replace(split, tree=tuple(map(marked, split.tree)))
