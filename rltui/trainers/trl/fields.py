"""Dataclass fields, read from source text and turned into the flags that HfArgumentParser makes of them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

from rltui.trainers.flags import Flag, FlagType

NOT_CONSTANT = object()
DEEPEST_INHERITANCE = 8


class Field(NamedTuple):
    type: str
    """`bool`, `int`, `float`, `str` or `other`; `[int]` for a list, and a trailing `?` where None is allowed."""
    default: Any = None
    """None also where it is computed."""
    note: str = ""
    """`required`, `deprecated`, or `stands-alone` for a flag that is declared to need no value."""
    choices: tuple[object, ...] = ()

    @classmethod
    def from_json(cls, row: list[Any]) -> Field:
        return cls(*row[:3], *map(tuple, row[3:]))

    def to_json(self) -> list[Any]:
        return list(self if self.choices else self[:3] if self.note else self[:2])

    @property
    def item_type(self) -> FlagType:
        return cast("FlagType", self.type.strip("[]?"))


def literal(node: ast.expr | None) -> Any:
    """The value of a JSON-like constant, or NOT_CONSTANT."""
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str | int | float | None) else NOT_CONSTANT
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        number = literal(node.operand)
        return -number if isinstance(number, int | float) else NOT_CONSTANT
    if isinstance(node, ast.List | ast.Tuple):
        items = [literal(item) for item in node.elts]
        return NOT_CONSTANT if NOT_CONSTANT in items else items
    if isinstance(node, ast.Dict):
        keys, values = [literal(key) for key in node.keys], [literal(value) for value in node.values]
        if all(isinstance(key, str) for key in keys) and NOT_CONSTANT not in values:
            return dict(zip(keys, values, strict=True))
    return NOT_CONSTANT


def last_name(node: ast.expr) -> str:
    """`GRPOConfig` for both `GRPOConfig` and `trl.GRPOConfig`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def classes_in(module: ast.Module) -> dict[str, ast.ClassDef]:
    return {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}


def own_fields(definition: ast.ClassDef) -> dict[str, Field]:
    fields = {}
    for node in definition.body:
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and node.target.id[0] != "_":
            fields[node.target.id] = _field(node)
    return fields


def inherited_fields(name: str, classes: Mapping[str, ast.ClassDef], depth: int = 0) -> dict[str, Field]:
    """With those of its bases that are among `classes`."""
    if name not in classes or depth > DEEPEST_INHERITANCE:
        return {}
    fields: dict[str, Field] = {}
    for base in reversed(classes[name].bases):
        fields |= inherited_fields(last_name(base), classes, depth + 1)
    return fields | own_fields(classes[name])


def flags_of(fields: Mapping[str, Field]) -> Iterator[Flag]:
    for key, field in fields.items():
        names = tuple(dict.fromkeys((f"--{key}", f"--{key.replace('_', '-')}")))
        # An optional bool that defaults to None can't stand alone.
        is_switch = field.type == "bool" or (field.type == "bool?" and field.default is not None)
        stands_alone = is_switch or field.note == "stands-alone"
        nargs = "+" if field.type.startswith("[") else "?" if stands_alone else None
        yield Flag(key, names, field.item_type, field.default, nargs, stands_alone or None, field.choices)
        if stands_alone and field.default is True:
            yield Flag(key, (f"--no_{key}", f"--no-{key.replace('_', '-')}"), "bool", True, nargs=0, const=False)


def _field(node: ast.AnnAssign) -> Field:
    default, options = node.value, {}
    if isinstance(default, ast.Call) and last_name(default.func) == "field":
        options = {keyword.arg: keyword.value for keyword in default.keywords}
        factory = options.get("default_factory")
        default = factory.body if isinstance(factory, ast.Lambda) else options.get("default", factory)
    metadata = literal(options.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    deprecated = re.match(r"(this \w+ is )?deprecated", str(metadata.get("help")), re.IGNORECASE)
    notes = {"required": default is None, "deprecated": deprecated, "stands-alone": metadata.get("nargs") == "?"}
    choices = metadata.get("choices")
    value = literal(default)
    return Field(
        _type(ast.unparse(node.annotation)),
        None if value is NOT_CONSTANT else value,
        next((note for note, holds in notes.items() if holds), ""),
        tuple(choices) if isinstance(choices, list) else (),
    )


def _type(annotation: str) -> str:
    bare = re.sub(r"^(?:typing\.)?Optional\[(.*)\]$|^None \| (.*)$|^(.*) \| None$", r"\1\2\3", annotation)
    optional = "?" if bare != annotation else ""
    if listed := re.fullmatch(r"(?:typing\.)?[lL]ist\[(.*)\]", bare):
        return f"[{listed[1] if listed[1] in ('int', 'float', 'str') else 'other'}]{optional}"
    return (bare if bare in ("bool", "int", "float", "str") else "other") + optional
