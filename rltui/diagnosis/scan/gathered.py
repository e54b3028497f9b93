"""What a scan has found that belongs to no one source."""

from __future__ import annotations

from dataclasses import dataclass, field

from rltui.diagnosis.scan.launch_lines import LaunchLines
from rltui.diagnosis.scan.recognition import Recognizer
from rltui.logs.marks import Fold
from rltui.logs.metrics import Metrics
from rltui.logs.steps import StepTracker

MAX_FOLDS = 200_000
MAX_ACTORS = 200


@dataclass
class Gathered:
    recognizer: Recognizer
    launch_lines: LaunchLines
    steps: StepTracker = field(default_factory=StepTracker)
    folds: list[Fold] = field(default_factory=list)
    actors: dict[str, None] = field(default_factory=dict)
    progress_count: int = 0
    stepped_sources: set[int] = field(default_factory=set)
    ray_job_succeeded: bool = False
    """Whether `ray job submit` has said so of the last job in the log."""

    def metrics(self) -> Metrics:
        store, log_format = self.steps.store, self.recognizer.log_format
        names = tuple(store.columns)
        return Metrics(store, len(store.steps), names, log_format.canonical_names(names) if log_format else {})
