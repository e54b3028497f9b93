"""The one interface between a trainer family and the rest of rltui."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.findings import Effect, Finding, has_error
from rltui.trainers.config import Config
from rltui.workload.hardware import Hardware

if TYPE_CHECKING:
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch
    from rltui.workload.batch import BatchSplit
    from rltui.workload.estimate import PhaseName
    from rltui.workload.model import ModelShape
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload


@dataclass(frozen=True)
class Release:
    """Which code will run. Each trainer subclasses it to carry that code's keys, defaults and traits."""

    version: str | None
    source: str
    """For the screen: `checkout`, `installed`, `--trainer` or `inferred`."""
    root: str | None = None
    """The folder that was read, if any."""
    unfamiliar: str | None = None
    """Why this fork matches no known release. `planning` then softens errors and leaves memory unknown."""
    outgrown: str | None = field(default=None, kw_only=True)
    """The bundled release that stands in for a version without a table of its own."""

    @property
    def is_guess(self) -> bool:
        """Its version was only inferred from the launch's keys."""
        return self.source == "inferred" and bool(self.version)


@dataclass(frozen=True)
class SourceSearch:
    """Where a trainer's own files may be found."""

    host: Host
    folders: tuple[str, ...] = ()
    """Folders that may hold its package, best first: the working folder, the script's parents, site-packages."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """Installed distributions by normalized name; empty when unknown."""
    requested_version: str | None = None
    """From `--trainer NAME@VERSION`, which beats whatever is found."""


@dataclass(frozen=True)
class Job:
    """All that a trainer's checks may look at."""

    launch: Launch
    release: Release
    config: Config
    hardware: Hardware = field(default_factory=Hardware)
    models: Mapping[str, ModelShape] = field(default_factory=dict)
    """By `ModelNeed.path`; a shape that wasn't found is absent."""
    versions: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    """What the trainer will see: inherited variables and the script's known exports."""
    derived: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """What a trainer has worked out from the rest, kept for its next question. A changed copy starts with none."""


@dataclass(frozen=True)
class KeyHelp:
    key: str
    group: str
    """`Batch`, `Lengths`, `Model`, `Memory`, `Rollout`, `Hardware`, `Algorithm`, `Data` or `Run`."""
    text: str
    choices: tuple[object, ...] = ()


@dataclass(frozen=True)
class Knob:
    """One thing that the search for a fit may turn."""

    key: str
    values: tuple[object, ...]
    """Other values worth trying, in either direction. They need not all be valid."""
    effect: Effect
    cost: str
    """What turning it to save memory costs, in a few words: `more passes per update`."""
    phases: tuple[PhaseName, ...] = ()
    """The phases whose memory it changes; empty for a key that only makes the split valid."""
    along_with: Mapping[str, object] = field(default_factory=dict)
    """Settings that any change of it needs."""
    micro_batch: bool = False
    """Whether it is the training micro-batch or token budget, worth raising when there is room."""


class NotModelledError(Exception):
    """The memory of this job can't be estimated; the text says why."""


class Trainer(ABC):
    """Only `attach_files` and `find_release` may do I/O. The rest runs on every keystroke.

    No method raises because of what a config holds, except `workload`, and `edit` with InputError.
    """

    name: str
    title: str
    folder: Path
    """Holds its `metrics.yaml` and `rules/`, which `diagnosis` reads."""

    @abstractmethod
    def recognizes(self, launch: Launch) -> int:
        """0 if the launch isn't this trainer's; otherwise the highest answer wins, so a fork outbids its parent."""

    def attach_files(self, launch: Launch) -> Launch:
        """Attach the config files that the command names, and those that they name."""
        return launch

    @abstractmethod
    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        """InputError if `search.requested_version` is no release."""

    @abstractmethod
    def configure(self, launch: Launch, release: Release) -> Config: ...

    @abstractmethod
    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        """Set a key where it wins, or add it where the user would."""

    @abstractmethod
    def unset(self, launch: Launch, release: Release, key: str) -> Launch: ...

    @abstractmethod
    def needs(self, job: Job) -> Needs:
        """Also called before `job.models` is filled, to learn which models to look for."""

    @abstractmethod
    def batch(self, job: Job) -> BatchSplit: ...

    @abstractmethod
    def check(self, job: Job) -> Iterable[Finding]:
        """The rules on values, from the trainer's source."""

    def is_valid(self, job: Job) -> bool:
        """Whether `check` finds no error. Override it where working out the fixes is the slow part."""
        return not has_error(self.check(job))

    @abstractmethod
    def check_keys(self, job: Job) -> Iterable[Finding]:
        """How the settings are written: unknown, renamed, duplicated or mistyped keys, and missing config files."""

    @abstractmethod
    def workload(self, job: Job) -> Workload:
        """Raises NotModelledError, or UnusableValueError."""

    @abstractmethod
    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        """The main keys that apply to this job, in the order shown."""

    @abstractmethod
    def knobs(self, job: Job) -> Sequence[Knob]:
        """Most preferred first."""

    @abstractmethod
    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        """The settings that name this many GPUs in all. Knobs then mend the split."""
