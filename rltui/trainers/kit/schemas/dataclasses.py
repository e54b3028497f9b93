"""Reads dataclasses from source text, without running it: their fields, defaults, bases and nested classes."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, cast

from rltui.trainers.flags import Flag, FlagType
from rltui.trainers.kit.schemas.python_source import parse_python
from rltui.trainers.kit.traits import ReadSource

NOT_CONSTANT = object()
DEEPEST_INHERITANCE = 8
DEEPEST_NESTING = 5
MOST_BASES = 8
MOST_STAR_IMPORTS = 16


class Field(NamedTuple):
    type: str
    """`bool`, `int`, `float`, `str` or `other`; `[int]` for a list, and a trailing `?` where None is allowed.

    `Classes.nested_fields` also gives `dict`.
    """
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
    """`GRPOConfig` for both `GRPOConfig` and `package.GRPOConfig`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def classes_in(module: ast.Module) -> dict[str, ast.ClassDef]:
    return {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}


def own_fields(definition: ast.ClassDef) -> dict[str, Field]:
    return {key: _field(node) for key, node in _declarations(definition).items()}


def inherited_fields(name: str, classes: Mapping[str, ast.ClassDef], depth: int = 0) -> dict[str, Field]:
    """With those of its bases that are among `classes`."""
    if name not in classes or depth > DEEPEST_INHERITANCE:
        return {}
    fields: dict[str, Field] = {}
    for base in reversed(classes[name].bases):
        fields |= inherited_fields(last_name(base), classes, depth + 1)
    return fields | own_fields(classes[name])


@dataclass(frozen=True)
class Module:
    tree: ast.Module
    package: str = ""
    """Where its relative imports start. Empty for a script."""

    @cached_property
    def classes(self) -> dict[str, ast.ClassDef]:
        return classes_in(self.tree)

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each name that it imports, or `*`, with the dotted name that it stands for."""
        names: list[tuple[str, str]] = []
        for node in ast.walk(self.tree):
            if isinstance(node, ast.ImportFrom):
                parents = self.package.split(".")[: 1 - node.level or None] if node.level else []
                origin = ".".join(filter(None, [*parents, node.module]))
                names += [(alias.asname or alias.name, f"{origin}.{alias.name}".lstrip(".")) for alias in node.names]
            elif isinstance(node, ast.Import):
                names += [(alias.asname, alias.name) for alias in node.names if alias.asname]
        return names


@dataclass(frozen=True)
class Lineage:
    """A class with all that it inherits."""

    roots: tuple[str, ...] = ()
    """The library classes that it ends in."""
    declared: Mapping[str, tuple[ast.AnnAssign, Module]] = field(default_factory=dict)
    """The fields of the classes that were read, each with the module that declares it."""
    complete: bool = True
    """False when a class on the way couldn't be read."""

    @property
    def fields(self) -> dict[str, Field]:
        return {key: _field(node) for key, (node, _) in self.declared.items()}


def joined(parts: Iterable[Lineage]) -> Lineage:
    whole = Lineage()
    for part in parts:
        declared = {**whole.declared, **part.declared}
        whole = Lineage(whole.roots + part.roots, declared, whole.complete and part.complete)
    return whole


class Classes:
    """The classes of one source tree, followed through its imports."""

    def __init__(self, read: ReadSource, libraries: Collection[str] = ()) -> None:
        """The packages in `libraries` aren't read. Their classes become `Lineage.roots`."""
        self._read = read
        self._libraries = libraries
        self._modules: dict[str, Module | None] = {}
        self._lineages: dict[tuple[str, Module | None], Lineage] = {}

    def lineage(self, name: str, module: Module | None = None, depth: int = 0) -> Lineage:
        """`name` is as written in `module`, or else dotted in full: `package.config.TrainConfig`."""
        if (name, module) not in self._lineages:
            # This answers for the class while it is being followed, which ends a circle of imports.
            self._lineages[name, module] = Lineage(complete=False)
            if depth <= 2 * DEEPEST_INHERITANCE:
                self._lineages[name, module] = self._follow(name, module, depth + 1)
        return self._lineages[name, module]

    def nested_fields(self, name: str, module: Module | None = None, depth: int = 0) -> dict[str, Field]:
        """Every leaf by its dotted key. A field whose type is a class of this tree is a section."""
        leaves: dict[str, Field] = {}
        for key, (node, home) in self.lineage(name, module).declared.items():
            annotation = _without_optional(ast.unparse(node.annotation).replace("'", ""))
            is_named = depth < DEEPEST_NESTING and re.fullmatch(r"[\w.]+", annotation)
            if is_named and (section := self.nested_fields(annotation, home, depth + 1)):
                given = _given_to_factory(node)
                for inner, leaf in section.items():
                    leaves[f"{key}.{inner}"] = leaf._replace(default=given[inner]) if inner in given else leaf
            else:
                leaves[key] = _container(_field(node), annotation, node)
        return leaves

    def _follow(self, name: str, module: Module | None, depth: int) -> Lineage:
        if module is None or name not in module.classes:
            return self._imported(name, module, depth)
        definition = module.classes[name]
        bases = [ast.unparse(base) for base in reversed(definition.bases[:MOST_BASES])]
        # A class may take the name of the base that it imports.
        inherited = [(self._imported if base == name else self.lineage)(base, module, depth) for base in bases]
        own = {key: (node, module) for key, node in _declarations(definition).items()}
        return joined([*inherited, Lineage(declared=own)])

    def _imported(self, name: str, module: Module | None, depth: int) -> Lineage:
        imports = module.imports if module else []
        head, dot, rest = name.partition(".")
        package, _, member = (dict(imports).get(head, head) + dot + rest).rpartition(".")
        if package.partition(".")[0] in self._libraries:
            return Lineage(roots=(member,))
        starred = [origin.removesuffix(".*") for alias, origin in imports if alias == "*"][:MOST_STAR_IMPORTS]
        sources = filter(None, map(self._module, [package] if package else reversed(starred)))
        found = (self.lineage(member, source, depth) for source in sources)
        return next((each for each in found if each.complete or each.declared or each.roots), Lineage(complete=False))

    def _module(self, name: str) -> Module | None:
        if name not in self._modules:
            stem = name.replace(".", "/")
            text, package = self._read(f"{stem}.py"), name.rpartition(".")[0]
            if not text:
                text, package = self._read(f"{stem}/__init__.py"), name
            tree = parse_python(text) if text else None
            self._modules[name] = Module(tree, package) if tree else None
        return self._modules[name]


def flags_of(fields: Mapping[str, Field]) -> Iterator[Flag]:
    """The flags that transformers' HfArgumentParser makes of them."""
    for key, declared in fields.items():
        names = tuple(dict.fromkeys((f"--{key}", f"--{key.replace('_', '-')}")))
        # An optional bool that defaults to None can't stand alone.
        is_switch = declared.type == "bool" or (declared.type == "bool?" and declared.default is not None)
        stands_alone = is_switch or declared.note == "stands-alone"
        nargs = "+" if declared.type.startswith("[") else "?" if stands_alone else None
        yield Flag(key, names, declared.item_type, declared.default, nargs, stands_alone or None, declared.choices)
        if stands_alone and declared.default is True:
            yield Flag(key, (f"--no_{key}", f"--no-{key.replace('_', '-')}"), "bool", True, nargs=0, const=False)


def _declarations(definition: ast.ClassDef) -> dict[str, ast.AnnAssign]:
    return {
        node.target.id: node
        for node in definition.body
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and node.target.id[0] != "_"
    }


def _default(node: ast.AnnAssign) -> tuple[ast.expr | None, Mapping[str | None, ast.expr]]:
    """The default or its factory, and all the arguments of `field(...)`."""
    if not isinstance(node.value, ast.Call) or last_name(node.value.func) != "field":
        return node.value, {}
    options = {keyword.arg: keyword.value for keyword in node.value.keywords}
    factory = options.get("default_factory")
    return factory.body if isinstance(factory, ast.Lambda) else options.get("default", factory), options


def _given_to_factory(node: ast.AnnAssign) -> dict[str | None, object]:
    """What `default_factory=lambda: Optimizer(lr=0.1)` changes in its section."""
    call = _default(node)[0]
    values = {keyword.arg: literal(keyword.value) for keyword in call.keywords} if isinstance(call, ast.Call) else {}
    return {key: None if value is NOT_CONSTANT else value for key, value in values.items()}


def _container(leaf: Field, annotation: str, node: ast.AnnAssign) -> Field:
    """Tells dicts and tuples from other types, as a nested config does and a parser of flags doesn't."""
    kind = annotation.removeprefix("typing.").partition("[")[0].lower()
    if kind not in ("dict", "list", "tuple"):
        return leaf
    factory = _default(node)[0]
    is_empty = factory is not None and last_name(factory) in ("dict", "list", "tuple")
    default = ({} if kind == "dict" else []) if is_empty else leaf.default
    return leaf._replace(type=re.sub("^other", "dict" if kind == "dict" else "[other]", leaf.type), default=default)


def _field(node: ast.AnnAssign) -> Field:
    default, options = _default(node)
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


def _without_optional(annotation: str) -> str:
    return re.sub(r"^(?:typing\.)?Optional\[(.*)\]$|^None \| (.*)$|^(.*) \| None$", r"\1\2\3", annotation)


def _type(annotation: str) -> str:
    bare = _without_optional(annotation)
    optional = "?" if bare != annotation else ""
    if listed := re.fullmatch(r"(?:typing\.)?[lL]ist\[(.*)\]", bare):
        return f"[{listed[1] if listed[1] in ('int', 'float', 'str') else 'other'}]{optional}"
    return (bare if bare in ("bool", "int", "float", "str") else "other") + optional
