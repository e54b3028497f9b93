"""The dataclasses of areal/api/cli_args.py, read as text, and what a user's script adds to them."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from rltui.trainers.areal.recognition import command_of, text_of
from rltui.trainers.kit.layers.hydra.documents import MISSING
from rltui.trainers.kit.schemas.dataclasses import (
    DEEPEST_NESTING,
    Classes,
    Field,
    Module,
    classes_in,
    last_name,
    own_fields,
)
from rltui.trainers.kit.schemas.python_source import parse_python

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

CLI_ARGS = "areal/api/cli_args.py"
ROOT = "PPOConfig"
SECTION = "@"
"""What the type of a field starts with when it is another of the classes."""


def read_classes(source: str) -> dict[str, list[Any]]:
    """Each `Class.field` that PPOConfig reaches, with its type and default."""
    module = parse_python(source)
    classes = classes_in(module) if module else {}
    declared: dict[str, dict[str, ast.AnnAssign]] = {}
    for name, definition in classes.items():
        nodes = (node for node in definition.body if isinstance(node, ast.AnnAssign))
        declared[name] = {
            key: node for base in definition.bases for key, node in declared.get(last_name(base), {}).items()
        }
        declared[name] |= {last_name(node.target): node for node in nodes}
    rows: dict[str, list[Any]] = {}
    reached = [ROOT] if ROOT in classes else []
    for name in reached:
        for key, node in declared[name].items():
            annotation = ast.unparse(node.annotation).replace("'", "")
            bare = re.sub(r"^Optional\[(.*)\]$|^(.*) \| None$", r"\1\2", annotation)
            if bare in classes:
                rows[f"{name}.{key}"] = [SECTION + bare + "?" * (bare != annotation), None]
                reached += [bare] * (bare not in reached)
            elif not annotation.startswith("ClassVar"):
                leaf = _leaf(node)
                is_required = re.match(r"(?:field\(default=)?MISSING\b", ast.unparse(node.value or node))
                rows[f"{name}.{key}"] = [leaf.type, MISSING if is_required else leaf.default]
    return rows


def _leaf(node: ast.AnnAssign) -> Field:
    """Under another name, since the kit passes over those that start with _, and `_version` is a key."""
    holder = ast.parse(f"class Holder: x{ast.unparse(node)}")
    return next(iter(own_fields(classes_in(holder)["Holder"]).values()))


def flattened(rows: Mapping[str, list[Any]]) -> dict[str, Field]:
    """Sections and leaves by dotted key, each section before what is in it."""
    by_class: dict[str, dict[str, Field]] = {}
    for name, row in rows.items():
        owner, _, key = name.partition(".")
        by_class.setdefault(owner, {})[key] = Field(*row)

    def walk(name: str, prefix: str) -> Iterator[tuple[str, Field]]:
        for key, field in by_class.get(name, {}).items():
            yield prefix + key, field
            if field.type.startswith(SECTION) and prefix.count(".") < DEEPEST_NESTING:
                yield from walk(field.type.strip("@?"), f"{prefix}{key}.")

    return dict(walk(ROOT, ""))


class Script(NamedTuple):
    text: str = ""
    own_keys: frozenset[str] | None = None
    """The top-level keys that its config class declares. None when that class couldn't be followed to AReaL's."""


def read_script(launch: Launch) -> Script:
    path = command_of(launch).script or ""
    text = text_of(launch, path)
    loaded = re.search(r"load_expr_config\(\s*[^,()]+,\s*([\w.]+)", text)
    if loaded is None or (tree := parse_python(text)) is None:
        return Script(text)
    folders = (posixpath.dirname(path), launch.cwd)

    def read(name: str) -> str | None:
        return next(filter(None, (text_of(launch, posixpath.join(folder, name)) for folder in folders)), None)

    lineage = Classes(read, ("areal",)).lineage(loaded[1], Module(tree))
    is_followed = lineage.complete and lineage.roots and {*lineage.roots} <= {ROOT, "GRPOConfig"}
    return Script(text, frozenset(lineage.declared) if is_followed else None)
