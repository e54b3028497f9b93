"""Finds trainers through the `rltui.trainers` entry points."""

from __future__ import annotations

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from rltui.findings import InputError

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import Trainer


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="rltui.trainers")}


def trainer_named(name: str) -> Trainer:
    point = next((point for known, point in _entry_points().items() if _bare(known) == _bare(name)), None)
    if point is None:
        raise InputError(f"No trainer is called {name!r}. Choose from {', '.join(_entry_points())}.")
    trainer: Trainer = point.load()
    return trainer


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def all_trainers() -> list[Trainer]:
    return [trainer_named(name) for name in _entry_points()]


def detect_trainer(launch: Launch) -> Trainer | None:
    bids = [(trainer.recognizes(launch), trainer) for trainer in all_trainers()]
    bid, trainer = max(bids, key=lambda pair: pair[0])
    return trainer if bid else None
