"""The Python file that starts training, and the configs that it can reach."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from rltui.trainers.kit.layers.hydra.composer import Composer
from rltui.trainers.kit.layers.hydra.program import Program
from rltui.trainers.source import find_source
from rltui.trainers.verl.recognition import program_of

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import SourceSearch

STOCK_FOLDER = "verl/trainer/config"
STOCK_PROGRAM = "verl/trainer/main_ppo.py"

_STOCK_LOOP = re.compile(r"(?:.*/)?main_(?:ppo|grpo|dapo|entropy)\w*\.py")
_OWN_LOOP = re.compile(r"off_policy|async|transfer_queue")


@dataclass(frozen=True)
class VerlEntry:
    path: str
    """Relative to the repository where it is verl's own or a module; otherwise as written."""
    program: Program
    other_configs: Mapping[str, str] = field(default_factory=dict)
    """Config files from outside verl's own folder, by absolute path."""

    @classmethod
    def named_by(cls, launch: Launch) -> VerlEntry:
        """From the command alone. It is verl's own `main_ppo` when the launch names no program."""
        path = program_of(launch) or STOCK_PROGRAM
        recipe = re.fullmatch(r"recipe/.*/main_(?!ppo)(\w+)\.py", path)
        config_name = f"{recipe[1] if recipe else 'ppo'}_trainer"
        return cls(path, Program(posixpath.dirname(path), STOCK_FOLDER, config_name, file_key="config"))

    @classmethod
    def found(cls, launch: Launch, search: SourceSearch) -> VerlEntry:
        """As its source declares it, where that can be read."""
        entry = cls.named_by(launch)
        program = entry.program
        if not (entry.is_verls and search.requested_version) and (tree := find_source(search, entry.path)):
            program = program.as_declared_in(tree.read(entry.path) or "")
            if program.folder != posixpath.dirname(STOCK_PROGRAM):
                program = replace(program, folder=posixpath.join(tree.root, program.folder))
        return cls(entry.path, program, program.read_other_configs(launch, search.host))

    @property
    def is_verls(self) -> bool:
        return self.path.startswith("verl/")

    @cached_property
    def has_stock_loop(self) -> bool:
        return bool(_STOCK_LOOP.fullmatch(self.path)) and not _OWN_LOOP.search(self.path)

    def composer(self, launch: Launch) -> Composer:
        return Composer(launch, self.program, self.other_configs)
