"""The light half of a trainer: its name, and how to tell its launches. Every trainer is imported to be asked."""

from __future__ import annotations

import sys
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.trainers.lazy import LazyTrainer, Parts

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.kit.definition import Definition


class Bid(IntEnum):
    """How surely a launch is a trainer's. The highest bid wins."""

    NONE = 0
    FILE_NAME = 20
    """Only the script's name suggests it."""
    COMMON_KEYS = 30
    """It has keys of a library that other trainers build on too."""
    BORROWED_KEYS = 40
    """It has keys of this trainer's that others have copied."""
    KEYS = 70
    """It has keys that only this trainer and its forks take."""
    ENTRY = 80
    """It starts this trainer's own program."""
    FORK = 90
    """It has what only this fork has, so the fork outbids its parent."""


class KitTrainer(LazyTrainer):
    def __init__(
        self, name: str, title: str, package: str, bid: Callable[[Launch], int], definition: str = "DEFINITION"
    ) -> None:
        """`package` is the `__name__` of the trainer's package, whose `definition.py` holds `definition`."""
        self.name, self.title = name, title
        self.folder = Path(sys.modules[package].__path__[0])
        self._package, self._bid, self._definition_name = package, bid, definition

    @cached_property
    def definition(self) -> Definition[Any, Any]:
        found: Definition[Any, Any] = getattr(import_module(f"{self._package}.definition"), self._definition_name)
        return found

    def recognizes(self, launch: Launch) -> int:
        return int(self._bid(launch))

    def attach_files(self, launch: Launch) -> Launch:
        return self.definition.attach_files(launch)

    def load(self) -> Parts:
        return self.definition.parts()
