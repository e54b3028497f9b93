"""Where each trainer keeps the files that a log is read with."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from rltui import trainers

BUNDLED = Path(trainers.__file__).parent


@cache
def trainer_names() -> tuple[str, ...]:
    return tuple(point.name for point in entry_points(group="rltui.trainers"))


@cache
def trainer_folders() -> Mapping[Path, tuple[str, ...]]:
    """Each `Trainer.folder`, with the trainers that share it. A plug-in that can't be loaded has none."""
    folders: dict[Path, tuple[str, ...]] = {}
    for point in sorted(entry_points(group="rltui.trainers"), key=lambda point: point.module):
        if point.module.startswith(f"{trainers.__name__}."):
            # Importing the bundled ones to ask them would add to the start of every `tail`.
            folder: Path | None = BUNDLED / point.module.split(".")[2]
        else:
            folder = _folder_of_plugin(point.name)
        if folder:
            folders[folder] = (*folders.get(folder, ()), point.name)
    return folders


def _folder_of_plugin(name: str) -> Path | None:
    from rltui.trainers.registry import trainer_named

    trainer = trainer_named(name)
    return Path(str(trainer.folder)).absolute() if trainer else None
