"""Which verl will run a launch."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rltui.trainers.trainer import Release
from rltui.trainers.verl.codebase import Codebase
from rltui.trainers.verl.entry import Entry

if TYPE_CHECKING:
    from rltui.trainers.verl.baseline import Baseline


@dataclass(frozen=True, kw_only=True)
class VerlRelease(Release):
    trainer: str
    title: str
    codebase: Codebase
    rivals: tuple[Codebase, ...] = ()
    """Other releases that the keys fit just as well."""
    entry: Entry
    program_folder: str
    """What Hydra resolves a relative `--config-path` against: in the repository, or absolute."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Config files from outside verl's own folder, by absolute path."""
    knows_every_key: bool = True
    """False when the code that will run wasn't seen, and may be a fork with keys of its own."""
    baselines: dict[Codebase, Baseline] = field(default_factory=dict, init=False, compare=False, repr=False)
    """Kept from one edit to the next."""

    @property
    def label(self) -> str:
        if self.source == "checkout":
            return f"This {self.title} checkout"
        return f"{self.title} {self.version}" if self.version and self.source != "inferred" else self.title


def as_verl(release: Release) -> VerlRelease:
    if not isinstance(release, VerlRelease):
        raise TypeError("verl was given another trainer's release")
    return release
