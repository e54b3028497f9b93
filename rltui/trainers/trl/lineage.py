"""Follows a script's classes through its own modules, back to TRL's."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from rltui.trainers.trl.fields import DEEPEST_INHERITANCE, Field, classes_in, own_fields

MOST_BASES = 3

LoadModule = Callable[[str], ast.Module | None]


@dataclass(frozen=True)
class Lineage:
    roots: tuple[str, ...] = ()
    """The classes of TRL or transformers that it ends in."""
    fields: Mapping[str, Field] = field(default_factory=dict)
    """What the user's own classes add or override."""
    complete: bool = True
    """False when a class on the way couldn't be read."""


def joined(parts: Iterable[Lineage]) -> Lineage:
    whole = Lineage()
    for part in parts:
        whole = Lineage(whole.roots + part.roots, {**whole.fields, **part.fields}, whole.complete and part.complete)
    return whole


def lineage(name: str, module: ast.Module, load: LoadModule, depth: int = 0) -> Lineage:
    """`name` is as written in `module`: `GRPOConfig` or `trl.GRPOConfig`."""
    if depth > DEEPEST_INHERITANCE:
        return Lineage(complete=False)
    if definition := classes_in(module).get(name):
        bases = [ast.unparse(base) for base in reversed(definition.bases[:MOST_BASES])]
        inherited = [
            _imported(base, module, load, depth) if base == name else lineage(base, module, load, depth + 1)
            for base in bases
        ]
        return joined([*inherited, Lineage(fields=own_fields(definition))])
    return _imported(name, module, load, depth)


def _imported(name: str, module: ast.Module, load: LoadModule, depth: int) -> Lineage:
    head, dot, rest = name.partition(".")
    package, _, member = (_imports(module).get(head, head) + dot + rest).rpartition(".")
    if package.partition(".")[0] in ("trl", "transformers"):
        return Lineage(roots=(member,))
    source = load(package) if package else None
    return lineage(member, source, load, depth + 1) if source else Lineage(complete=False)


def _imports(module: ast.Module) -> dict[str, str]:
    names: dict[str, str] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom):
            names |= {alias.asname or alias.name: f"{node.module or ''}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            names |= {alias.asname: alias.name for alias in node.names if alias.asname}
    return names
