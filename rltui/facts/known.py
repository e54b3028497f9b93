"""What is known of the world around a launch, and what the user chose to assume instead."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rltui.workload.hardware import Hardware

if TYPE_CHECKING:
    from rltui.facts.failures import UnreadFact
    from rltui.facts.hub import HubSettings
    from rltui.facts.interpreter import Interpreter
    from rltui.facts.machine import Disk, Machine
    from rltui.facts.past import Past
    from rltui.trainers.trainer import Release, Trainer
    from rltui.workload.model import ModelShape
    from rltui.workload.needs import DataNeed
    from rltui.workload.prompts import DataReport
    from rltui.workload.roles import RealLengths


@dataclass(frozen=True)
class Choices:
    hardware: Hardware | None = None
    """Plan for this machine, not the real one."""
    model: str | None = None
    python: str | None = None
    lengths: RealLengths | None = None
    scheduled: bool = False
    """Whether Slurm or a Ray cluster will place the job."""


@dataclass(frozen=True)
class FoundModel:
    shape: ModelShape | None
    revision: str | None = None
    missing: bool = False
    """It is written as a local path, and nothing is there."""
    config_file: str | None = None
    """A config.json that is there, but gives no shape."""
    config_fault: str | None = None
    """Why that file is no JSON."""
    denied: str | None = None
    """What the hub said, if it refused access."""


@dataclass(frozen=True)
class DataQuestion:
    """All that decides a DataReport, so that an edit of anything else doesn't read the data again."""

    paths: tuple[str, ...]
    split: str
    hub_allowed: bool
    hub_config: str | None
    prompt_column: str | None
    chat_template: bool
    prompt_format: str
    system_prompt: str | None
    model: str | None
    revision: str | None

    @classmethod
    def of(cls, need: DataNeed, model: str | None, revision: str | None = None) -> DataQuestion:
        where = (need.paths, need.split, need.hub_allowed, need.hub_config)
        prompts = (need.prompt_column, need.chat_template, need.prompt_format, need.system_prompt)
        return cls(*where, *prompts, model, revision)


@dataclass(frozen=True)
class SavedStep:
    step: int
    path: str


@dataclass(frozen=True)
class Facts:
    """It starts with the trainer and fills as `facts.gathering` finds more. A plan never waits for the rest."""

    trainer: Trainer | None = None
    release: Release | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    guessed_workdir: str | None = None
    """Set when the script is taken to start somewhere other than the present folder."""
    guessed_source: str | None = None
    """Set when the trainer is taken to be a copy in one of the project's subfolders."""
    interpreter: Interpreter | None = None
    hub: HubSettings | None = None
    """The settings under which `models` and `data` were looked for."""
    hardware: Hardware | None = None
    """Every GPU of the host; None until NVML has answered."""
    machine: Machine | None = None
    models: Mapping[str, FoundModel] = field(default_factory=dict)
    data: Mapping[DataQuestion, DataReport] = field(default_factory=dict)
    disks: Mapping[str, Disk | None] = field(default_factory=dict)
    """By the folder that will be written to."""
    saved_steps: Mapping[str, SavedStep | None] = field(default_factory=dict)
    """The latest checkpoint already in each checkpoint folder."""
    writers: Mapping[str, str | None] = field(default_factory=dict)
    """The live run that writes to each output folder."""
    relaunch_of: str | None = None
    """The run that this launch will stop and replace."""
    past: Past | None = None
    failures: Mapping[object, tuple[UnreadFact, ...]] = field(default_factory=dict)
    """What went wrong in gathering, by what was asked: see `gathering.Lookup.about`."""
    choices: Choices = field(default_factory=Choices)

    @property
    def versions(self) -> Mapping[str, str]:
        return self.interpreter.versions if self.interpreter else {}
