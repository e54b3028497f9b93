"""What a monitor watches: a log under investigation, and whatever else is known of its job."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.snapshot import Snapshot
from rltui.runs.run import Run, State
from rltui.runs.sample import ClusterJob, Sample

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench


@dataclass(frozen=True)
class Observation:
    state: State
    run: Run | None = None
    sample: Sample | None = None
    cluster: ClusterJob | None = None
    disconnected: str | None = None
    """Why the host can't be reached just now. The rest is then as it was last seen."""
    is_final: bool = False
    """The job has ended and all of its log has been read."""


class Watch(ABC):
    investigation: Investigation
    name: str
    """A short label for what is being watched."""
    run_id: str | None = None
    _is_following = False

    def poll(self) -> Observation:
        """Follows the log in the background from the first call on. It may block on the network, but never raises."""
        if not self._is_following:
            self._is_following = True
            self.investigation.start()
        self.update_job()
        return self._observe(self.investigation.snapshot())

    def finish(self) -> Observation:
        """Instead of polling: reads the log to its present end."""
        self.update_job()
        return self._observe(self.investigation.scan())

    @abstractmethod
    def update_job(self) -> None:
        """Tells the investigation how the job stands. `poll` and `finish` do this themselves."""

    @abstractmethod
    def workbench(self) -> Workbench | None:
        """The launch that fixes apply to."""

    @abstractmethod
    def _observe(self, snapshot: Snapshot) -> Observation: ...

    def close(self) -> None:
        self.investigation.close()

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
