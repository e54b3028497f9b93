"""From 0.6, sections with a `_target_` become dataclasses, which refuse a `+key` that they have no field for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rltui.trainers.squeezing import squeeze
from rltui.trainers.verl.keys import ACTOR, MODEL, ROLLOUT

if TYPE_CHECKING:
    from rltui.trainers.hydra_style import Override
    from rltui.trainers.verl.traits import ReadSource

ALWAYS_BUILT = (ACTOR, ROLLOUT, MODEL)
_MODULES = ("actor", "rollout", "model", "engine", "optimizer")


def read_fields(read: ReadSource) -> dict[str, list[str]]:
    """Of each config class whose whole ancestry is in these files, by its name."""
    if "omega_conf_to_dataclass(config.actor_rollout_ref.actor)" not in squeeze(read("verl/utils/config.py") or ""):
        return {}
    source = "\n".join(read(f"verl/workers/config/{name}.py") or "" for name in _MODULES)
    fields: dict[str, list[str]] = {"BaseConfig": ["_target_"]}
    for block in re.split(r"(?m)^class ", re.sub(r"(?s)(\"{3}|'{3}).*?\1", "", source))[1:]:
        head = re.match(r"(\w+)\(\s*(\w+),?\s*\):", block)
        if head and head[2] in fields:
            fields[head[1]] = sorted({*fields[head[2]], *re.findall(r"(?m)^    (\w+): ", block)})
    return fields


def without_field(
    defaults: Mapping[str, object], overrides: Iterable[Override], fields: Mapping[str, Sequence[str]]
) -> Iterator[tuple[Override, str]]:
    """Each added key that a class lacks, with that class."""
    for override in overrides:
        if not override.prefix.startswith("+") or not override.key.startswith(tuple(f"{s}." for s in ALWAYS_BUILT)):
            continue
        parts = override.key.split(".")
        for depth in range(2, len(parts)):
            name = str(defaults.get(".".join([*parts[:depth], "_target_"]))).rpartition(".")[2]
            if name not in fields:
                break
            if parts[depth] not in fields[name]:
                yield override, name
                break
