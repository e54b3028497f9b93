"""The keys of nested pydantic models, read from their source and never by running it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from rltui.trainers.kit.schemas.python_source import parse_python

Declared = dict[str, Any]
"""One key, as JSON. It has `kinds`, and where they apply `default`, `computed`, `choices`, `ge`, `le` and `alias_of`.

A kind is `int`, `float`, `bool`, `str`, `list`, `none`, `section`, or `open` for what may hold anything. A section's
default is `{}` if it is on. The variants of a union share one section.
"""

DEEPEST = 8
_KINDS = {"int": "int", "float": "float", "bool": "bool", "str": "str", "Path": "str", "list": "list"}


class _Model(NamedTuple):
    module: str
    node: ast.ClassDef


class Models:
    def __init__(self, read_module: Callable[[str], str | None]) -> None:
        self._read = read_module
        self._modules: dict[str, dict[str, ast.AST]] = {}

    def keys(self, module: str, name: str) -> dict[str, Declared]:
        """By dotted key. Empty if there is no such class."""
        found: dict[str, Declared] = {}
        home, node = self._lookup(module, name)
        if isinstance(node, ast.ClassDef):
            with suppress(RecursionError):
                self._add(_Model(home, node), "", found)
                return found
        return {}

    def _names(self, module: str) -> dict[str, ast.AST]:
        if module not in self._modules:
            names = self._modules[module] = {}
            tree = parse_python(self._read(module) or "")
            with suppress(ValueError, RecursionError):
                for node in tree.body if tree else ():
                    if isinstance(node, ast.ClassDef):
                        names[node.name] = node
                    elif isinstance(node, ast.ImportFrom):
                        names |= {each.asname or each.name: node for each in node.names}
                    elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                        names[ast.unparse(target)] = node.value
        return self._modules[module]

    def _lookup(self, module: str, name: str) -> tuple[str, ast.AST | None]:
        for _ in range(DEEPEST):
            if not isinstance(node := self._names(module).get(name), ast.ImportFrom):
                return module, node
            name = next(each.name for each in node.names if (each.asname or each.name) == name)
            module = ".".join([*module.split(".")[: -node.level], *filter(None, [node.module])])
        return module, None

    def _options(self, module: str, node: ast.AST) -> Iterator[str | _Model | list[object]]:
        """Each kind, model or list of choices that an annotation allows."""
        if isinstance(node, ast.BinOp):
            yield from (*self._options(module, node.left), *self._options(module, node.right))
        elif isinstance(node, ast.Constant):
            yield from ["none"] if node.value is None else self._options(module, _parsed(str(node.value)))
        elif isinstance(node, ast.Subscript):
            yield from self._generic(module, node)
        elif (name := ast.unparse(node)) in _KINDS:
            yield _KINDS[name]
        else:
            home, found = self._lookup(module, name)
            if isinstance(found, ast.ClassDef):
                yield "open" if "Enum" in "".join(map(ast.unparse, found.bases)) else _Model(home, found)
            else:
                yield from self._options(home, found) if found else ["open"]

    def _generic(self, module: str, node: ast.Subscript) -> Iterator[str | _Model | list[object]]:
        name = ast.unparse(node.value).rpartition(".")[2]
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if name == "Literal":
            yield [part.value for part in parts if isinstance(part, ast.Constant)]
        elif name in ("Annotated", "Optional", "Union"):
            for part in parts if name == "Union" else parts[:1]:
                yield from self._options(module, part)
            if name == "Optional":
                yield "none"
            if any(ast.unparse(part).startswith("BeforeValidator") for part in parts):
                yield "open"
        else:
            yield _KINDS.get(name, "open")

    def _statements(self, model: _Model) -> Iterator[tuple[str, ast.stmt]]:
        """Its own first, then those that it inherits."""
        yield from ((model.module, statement) for statement in model.node.body)
        for base in model.node.bases:
            home, found = self._lookup(model.module, ast.unparse(base))
            if isinstance(found, ast.ClassDef) and found is not model.node:
                yield from self._statements(_Model(home, found))

    def _add(self, model: _Model, prefix: str, found: dict[str, Declared]) -> None:
        statements, seen = list(self._statements(model)), set()
        for module, node in statements:
            if isinstance(node, ast.AnnAssign) and (name := ast.unparse(node.target)) not in seen:
                seen.add(name)
                if not name.startswith("_") and "ClassVar" not in ast.unparse(node.annotation):
                    self._add_field(module, node, prefix, found)
        for _, node in statements:
            if isinstance(node, ast.Assign) and "extra='allow'" in ast.unparse(node.value) and prefix:
                found[prefix[:-1]]["kinds"].append("open")
            for name in _migrated(node):
                found.setdefault(prefix + name, {"kinds": ["open"], "alias_of": ""})

    def _add_field(self, module: str, node: ast.AnnAssign, prefix: str, found: dict[str, Declared]) -> None:
        key, options = prefix + ast.unparse(node.target), list(self._options(module, node.annotation))
        calls = [each for each in ast.walk(node) if isinstance(each, ast.Call) and ast.unparse(each.func) == "Field"]
        stated = {word.arg: word.value for call in calls for word in call.keywords}
        default = node.value
        if isinstance(default, ast.Call) and default in calls:
            default = next(iter(default.args), stated.get("default") or stated.get("default_factory"))
        models = [each for each in options if isinstance(each, _Model)]
        kinds = [each for each in options if isinstance(each, str)] + ["section"] * bool(models)
        choices = [choice for each in options if isinstance(each, list) for choice in each]
        own = found.setdefault(key, {"kinds": [], **_default(default, bool(models)), **_bounds(stated)})
        own["kinds"] = list(dict.fromkeys(own["kinds"] + kinds))
        if choices:
            own["choices"] = list(dict.fromkeys(own.get("choices", []) + choices))
        for alias in _strings(stated["validation_alias"]) if "validation_alias" in stated else ():
            found.setdefault(prefix + alias, {"kinds": ["open"], "alias_of": "" if models else key})
        usual = self._lookup(module, ast.unparse(getattr(default, "func", default)))[1] if default else None
        if key.count(".") < DEEPEST:
            for model in sorted(models, key=lambda each: each.node is not usual):
                self._add(model, f"{key}.", found)


def _default(node: ast.expr | None, is_section: bool) -> Declared:
    if is_section and not isinstance(node, ast.Constant):
        return {"default": {}}
    if isinstance(node, ast.Name) and node.id in ("list", "dict"):
        return {"default": [] if node.id == "list" else {}}
    with suppress(ValueError, TypeError):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Path" and node.args:
            node = node.args[0]
        return {"default": ast.literal_eval(node)} if node and ast.unparse(node) != "..." else {}
    return {"computed": True}


def _bounds(stated: dict[str | None, ast.expr]) -> Declared:
    values = {name: _default(stated[name], False).get("default") for name in ("ge", "le") if name in stated}
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


def _migrated(node: ast.stmt) -> list[str]:
    """The names that a validator mentions before the fields are checked, which is how older keys stay valid."""
    is_early = isinstance(node, ast.FunctionDef) and any(
        ast.unparse(each) == "model_validator(mode='before')" for each in node.decorator_list
    )
    return [text for text in _strings(node) if text.isidentifier() and text != "before"] if is_early else []


def _strings(node: ast.AST) -> list[str]:
    return [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def _parsed(annotation: str) -> ast.expr:
    try:
        return ast.parse(annotation, mode="eval").body
    except (SyntaxError, ValueError):
        return ast.Name("Any")
