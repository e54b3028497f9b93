"""What is known of one NeMo-RL release: its keys, its stock configs and its traits."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from rltui.trainers.kit.keys import Keys
from rltui.trainers.kit.releases import TRAIT, KitRelease, named
from rltui.trainers.source import load_table

KEYS = Keys(Path(__file__).parent)
TABLE = Path(__file__).with_name("releases.json")
STOCK_FOLDER = "examples/configs"
BASE_CONFIG = "grpo_math_1B.yaml"
PACKAGES = ("nemo_rl", "nemo_reinforcer")

Tree = dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class NemoRelease(KitRelease):
    keys: Mapping[str, str] = field(default_factory=dict)
    """With each one's type, or an empty text."""
    needed: tuple[str, ...] = ()
    """Keys that its setup reads with no default."""
    stock: Mapping[str, Tree] = field(default_factory=dict)
    """The configs in examples/configs by file name, to stand in for files that aren't there."""


@cache
def bundled(version: str) -> NemoRelease:
    entries = load_table(TABLE).at(version)
    stock: dict[str, Tree] = {}
    for name, value in named(entries, "stock:").items():
        file, _, key = name.partition(":")
        *sections, leaf = key.split(".")
        node = stock.setdefault(file, {})
        for section in sections:
            node = node.setdefault(section, {})
        node[leaf] = value
    return NemoRelease(
        version,
        "",
        traits=frozenset(named(entries, TRAIT)),
        nearest=version,
        keys=named(entries, "key:"),
        needed=tuple(named(entries, "needed:")),
        stock=stock,
    )


def releases_with_key(key: str) -> list[str]:
    return load_table(TABLE).releases_with(f"key:{key}")


def by_either_name(read: Callable[[str], str | None]) -> Callable[[str], str | None]:
    """Through 0.2.0 the package was called nemo_reinforcer."""
    return cache(lambda path: read(path) or read(path.replace(*PACKAGES, 1)))
