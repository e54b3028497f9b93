"""The program that a launch starts: the keys that its parser takes, and what it does with them."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rltui.trainers.flags import Flag, Flags
from rltui.trainers.kit.layers import accelerate
from rltui.trainers.kit.processes import COUNTS, MODE_SWITCHES
from rltui.trainers.kit.schemas.argparse import read_flags
from rltui.trainers.kit.schemas.dataclasses import Classes, Field, Lineage, Module, flags_of, joined
from rltui.trainers.source import SourceTree
from rltui.trainers.trainer import SourceSearch
from rltui.trainers.trl.command import TrlCommand
from rltui.trainers.trl.script_traits import ScriptTraits, read_script_traits

LIBRARIES = ("trl", "transformers")
LAUNCHER_KEYS = (*accelerate.OPTIONS, *COUNTS["torchrun"])
"""The options that the `trl` command takes among its arguments, to pass them on to accelerate."""

_SWITCHES = (*MODE_SWITCHES, "cpu")
_LAUNCHER_FLAGS = (
    *(Flag(key, (f"--{key}",), "bool", nargs=0, const=True) for key in _SWITCHES),
    *(
        Flag(key, (f"--{key}",), "other")
        for key in (*LAUNCHER_KEYS, "accelerate_config", "config_file")
        if key not in (*_SWITCHES, "distributed_type")
    ),
)


@dataclass(frozen=True)
class TrlProgram:
    traits: ScriptTraits = field(default_factory=ScriptTraits)
    arguments: Mapping[str, Field] = field(default_factory=dict)
    """The fields that its parser takes, which are usually the config's and more."""
    own_flags: tuple[Flag, ...] = ()
    """What it adds with argparse."""
    is_complete: bool = False
    """False when the script, or a class that it parses, couldn't be read."""
    is_stock: bool = False
    """Whether it is TRL's or X-R1's own script."""
    makes_stock_config: bool = False
    """Whether the config that the script makes itself is TRL's class, with no fields added."""
    foreign_trainer: str | None = None
    """Why TRL's rules may not hold for the trainer that it uses."""

    @cached_property
    def flags(self) -> Flags:
        return Flags([*flags_of(self.arguments), *self.own_flags])


def read_program(
    command: TrlCommand,
    search: SourceSearch,
    classes: Mapping[str, Mapping[str, Field]],
    config_class: str,
    stock: ScriptTraits | None,
) -> TrlProgram:
    """`classes` has the fields of each of TRL's classes. `stock` tells of the script if it is a bundled one."""
    script, own = command.script, _classes_beside(command, search)
    own_flags: list[Flag] = []
    if script:
        traits, module = read_script_traits(script.file), Module(script.file.module)
        parsed = joined(own.lineage(name, module) for name in traits.parsed)
        own_flags = read_flags(command.script_text) if "add_argument" in command.script_text else []
    else:
        traits = stock or ScriptTraits()
        parsed = Lineage(tuple(traits.parsed or classes), complete=stock is not None)
    if not (traits.parsed or own_flags) or not parsed.complete:
        # The parser is out of sight, so any of TRL's classes may be in it.
        left_out = (config_class, "TrainingArguments") if script and script.config.is_made_here else ()
        guessed = [name for name in classes if name not in left_out]
        parsed = Lineage((*guessed, *parsed.roots), parsed.declared, complete=False)
    if not any(flag.key == "config" for flag in own_flags):
        own_flags.append(Flag("config", ("--config",)))
    return TrlProgram(
        traits,
        {key: each for name in parsed.roots for key, each in classes.get(name, {}).items()} | parsed.fields,
        (*own_flags, *(_LAUNCHER_FLAGS if command.launcher == "trl" else ())),
        is_complete=parsed.complete and all(name in classes for name in parsed.roots),
        is_stock=stock is not None,
        makes_stock_config=_makes_stock_config(command, own),
        foreign_trainer=_foreign_trainer(command, own),
    )


def _classes_beside(command: TrlCommand, search: SourceSearch) -> Classes:
    folder = posixpath.dirname(command.script_path or "")
    trees = [SourceTree(search.host, root) for root in (folder, posixpath.dirname(folder), *search.folders)]
    return Classes(lambda path: next(filter(None, (tree.read(path) for tree in trees)), None), LIBRARIES)


def _makes_stock_config(command: TrlCommand, own: Classes) -> bool:
    script = command.script
    if script is None or script.config.call is None:
        return False
    family = own.lineage(ast.unparse(script.config.call.func), Module(script.file.module))
    return family.complete and not family.declared


def _foreign_trainer(command: TrlCommand, own: Classes) -> str | None:
    script = command.script
    if script is None or script.trainer_class is None:
        return None
    if re.search(r"(?m)^(from|import) unsloth", command.script_text):
        return "Unsloth rewrites TRL's trainer, and with it the batch rules and the memory."
    family = own.lineage(script.trainer_class, Module(script.file.module))
    if any(root in ("GRPOTrainer", "RLOOTrainer", "PPOTrainer") for root in family.roots):
        return None
    return f"The script trains with {script.trainer_class}, which isn't built on TRL's trainer as far as rltui can see."
