"""Finds trainers through the `rltui.trainers` entry points. One that is broken is left out, and remembered."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.trainers.trainer import Trainer

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_broken: dict[str, BaseException] = {}


@cache
def entry_points_by_name() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="rltui.trainers")}


def trainer_named(name: str) -> Trainer | None:
    """None if its plug-in is broken."""
    known = next((known for known in entry_points_by_name() if _bare(known) == _bare(name)), None)
    if known is None:
        raise InputError(f"No trainer is called {name!r}. Choose from {', '.join(entry_points_by_name())}.")
    return _load(known)


def all_trainers() -> list[Trainer]:
    return [trainer for name in entry_points_by_name() if (trainer := _load(name))]


def detect_trainer(launch: Launch) -> Trainer | None:
    bids = [(_bid(trainer, launch), trainer) for trainer in all_trainers()]
    bid, trainer = max(bids, key=lambda pair: pair[0], default=(0, None))
    return trainer if bid else None


def broken_plugins() -> Mapping[str, BaseException]:
    """By name, what each raised when it was loaded or asked about a launch."""
    return _broken


def place_in_plugin(error: BaseException) -> str | None:
    """The last line of a plug-in's own code that the error passed through, as `file:line`."""
    packages = {point.module.partition(".")[0] for point in entry_points_by_name().values()} - {"rltui"}
    places = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in packages
    ]
    return places[-1] if places else None


@cache
def _load(name: str) -> Trainer | None:
    point = entry_points_by_name()[name]
    try:
        trainer = point.load()
        if not (isinstance(trainer, Trainer) and all(hasattr(trainer, each) for each in ("name", "title", "folder"))):
            raise TypeError(f"{point.value} is no instance of Trainer with a name, a title and a folder")
    except (Exception, SystemExit) as error:
        _broken[name] = error
        return None
    return trainer


def _bid(trainer: Trainer, launch: Launch) -> int:
    try:
        return int(trainer.recognizes(launch))
    except (Exception, SystemExit) as error:
        _broken[trainer.name] = error
        return 0


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
