"""What the general checks look at."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from rltui.facts.gathering import data_questions
from rltui.facts.situation import runs_on_host, sees_our_files
from rltui.workload.prompts import DataReport

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.trainers.trainer import Job, Trainer
    from rltui.workload.estimate import MemoryEstimate
    from rltui.workload.needs import DataNeed, Needs


@dataclass(frozen=True)
class Subject:
    trainer: Trainer
    job: Job
    needs: Needs
    facts: Facts
    memory: MemoryEstimate

    @property
    def on_host(self) -> bool:
        return runs_on_host(self.job.launch, self.facts)

    @property
    def sees_our_files(self) -> bool:
        return sees_our_files(self.job.launch, self.facts)

    @cached_property
    def data(self) -> list[tuple[DataNeed, DataReport]]:
        """The datasets that have been looked at so far."""
        reports = []
        for need, question in zip(self.needs.data, data_questions(self.needs, self.facts), strict=True):
            if (report := self.facts.data.get(question)) is None:
                continue
            if report.missing and not self.sees_our_files:
                report = DataReport(need.key, need.paths, unchecked="it is not on this machine")
            reports.append((need, replace(report, key=need.key)))
        return reports

    def runs_first(self, *words: str) -> bool:
        """Whether a command before the trainer mentions any of these, and so may change what was found."""
        return any(word in command for command in self.job.launch.earlier for word in words)

    @property
    def may_make_files(self) -> bool:
        """Whether a file that is absent now could be there when the trainer starts."""
        makers = ("python", "download", "wget", "curl", "cp ", "mv ", "ln ", "rsync", "tar ", "unzip", "git ", ".sh")
        return not self.on_host or self.runs_first(*makers)
