"""A Trainer whose modules load only once a launch turns out to be its own, since every trainer is asked about each."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rltui.trainers.checks import if_known
from rltui.trainers.trainer import Job, KeyHelp, Knob, Release, SourceSearch, Trainer

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload


class Parts(NamedTuple):
    """The function behind each method of `Trainer`. `Any` is the kind of Release that `find_release` returns."""

    find_release: Callable[[Launch, SourceSearch], Release]
    configure: Callable[[Launch, Any], Config]
    edit: Callable[[Launch, Any, str, object], Launch]
    needs: Callable[[Job], Needs]
    batch: Callable[[Job], BatchSplit]
    check: Callable[[Job], Iterable[Finding]]
    check_keys: Callable[[Job], Iterable[Finding]]
    workload: Callable[[Job], Workload]
    key_help: Callable[[Job], Sequence[KeyHelp]]
    knobs: Callable[[Job], Sequence[Knob]]
    resize: Callable[[Job, int, int], Mapping[str, object]]
    unset: Callable[[Launch, Any, str], Launch] | None = None
    """Left out where an edit to None removes the key."""
    is_valid: Callable[[Job], bool] | None = None


class LazyTrainer(Trainer):
    @abstractmethod
    def load(self) -> Parts:
        """Import the family's modules. `recognizes` and `attach_files` do without them."""

    @cached_property
    def _parts(self) -> Parts:
        return self.load()

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        return self._parts.find_release(launch, search)

    def configure(self, launch: Launch, release: Release) -> Config:
        return self._parts.configure(launch, release)

    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        return self._parts.edit(launch, release, key, value)

    def unset(self, launch: Launch, release: Release, key: str) -> Launch:
        unset = self._parts.unset
        return unset(launch, release, key) if unset else self.edit(launch, release, key, None)

    def needs(self, job: Job) -> Needs:
        return self._parts.needs(job)

    def batch(self, job: Job) -> BatchSplit:
        return self._parts.batch(job)

    def check(self, job: Job) -> Iterable[Finding]:
        return self._parts.check(job)

    def is_valid(self, job: Job) -> bool:
        return (self._parts.is_valid or super().is_valid)(job)

    def check_keys(self, job: Job) -> Iterable[Finding]:
        return self._parts.check_keys(job)

    def workload(self, job: Job) -> Workload:
        return self._parts.workload(job)

    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        return self._parts.key_help(job)

    def knobs(self, job: Job) -> Sequence[Knob]:
        return if_known(lambda: self._parts.knobs(job)) or ()

    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        return if_known(lambda: self._parts.resize(job, gpus_per_node, nodes)) or {}
