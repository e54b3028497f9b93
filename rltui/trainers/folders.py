"""Where each trainer keeps its data files: rules, metrics and known-bad versions."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from rltui import trainers
from rltui.trainers.registry import entry_points_by_name, trainer_named

BUNDLED = Path(trainers.__file__).parent


@cache
def trainer_names() -> tuple[str, ...]:
    return tuple(entry_points_by_name())


@cache
def trainer_folders() -> Mapping[Path, tuple[str, ...]]:
    """Each `Trainer.folder`, with the trainers that share it. A plug-in that can't be loaded has none."""
    folders: dict[Path, tuple[str, ...]] = {}
    for point in sorted(entry_points_by_name().values(), key=lambda point: point.module):
        if point.module.startswith(f"{trainers.__name__}."):
            # Importing the bundled ones to ask them would add to the start of every `tail`.
            folder: Path | None = BUNDLED / point.module.split(".")[2]
        else:
            folder = _folder_of_plugin(point.name)
        if folder:
            folders[folder] = (*folders.get(folder, ()), point.name)
    return folders


def _folder_of_plugin(name: str) -> Path | None:
    trainer = trainer_named(name)
    return Path(str(trainer.folder)).absolute() if trainer else None
