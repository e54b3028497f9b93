"""What the general checks look at."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.facts.situation import runs_on_host, sees_our_files

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.trainers.trainer import Job, Trainer
    from rltui.workload.estimate import MemoryEstimate
    from rltui.workload.needs import Needs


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

    def runs_first(self, *words: str) -> bool:
        """Whether a command before the trainer mentions any of these, and so may change what was found."""
        return any(word in command for command in self.job.launch.earlier for word in words)

    @property
    def may_make_files(self) -> bool:
        """Whether a file that is absent now could be there when the trainer starts."""
        makers = ("python", "download", "wget", "curl", "cp ", "mv ", "ln ", "rsync", "tar ", "unzip", "git ", ".sh")
        return not self.on_host or self.runs_first(*makers)
