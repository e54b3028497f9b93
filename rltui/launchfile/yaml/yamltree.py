"""Parses YAML into nodes that know their place in the text, within the stated limits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice
from typing import Any, Literal

from rltui.findings import InputError
from rltui.launchfile.limits import FILE_BYTES, NESTING, YAML_NODES

# YAML 1.1 reads 1e-6 as text, but OmegaConf, JSON and argparse's `type=float` all make it a number.
_EXPONENT = re.compile(r"[-+]?[0-9][0-9_]*(?:\.[0-9_]*)?[eE][-+]?[0-9]+")
_TOO_DEEP = f"nested deeper than the limit of {NESTING} levels. Flatten it."
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


@dataclass(slots=True)
class Node:
    kind: Literal["scalar", "list", "map", "alias"]
    start: int
    end: int
    line: int
    value: Any = None
    """Shared with every caller and alias: never change it."""
    style: str = ""
    """A scalar's quote or block sign; `flow` for a list or map in brackets."""
    children: list[Node] = field(default_factory=list)
    """A map's keys and values alternate. An alias holds the node that it names."""
    size: int = 1
    height: int = 1

    def entries(self) -> list[tuple[Node, Node]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))


class YamlError(InputError):
    def __init__(self, name: str, problem: str, line: int | None = None) -> None:
        super().__init__(f"{name}{f', line {line}' if line else ''}: {problem}")
        self.problem = problem
        self.line = line


def parse(text: str, name: str = "The YAML") -> Node | None:
    """The first document; None when it is empty. Raises YamlError."""
    try:
        return _parse(text)
    except YamlError as error:
        raise YamlError(name, error.problem, error.line) from None


@lru_cache(maxsize=4096)
def plain_scalar(text: str) -> object:
    """What an unquoted scalar means."""
    import yaml

    if _EXPONENT.fullmatch(text):
        return float(text.replace("_", ""))
    kind = _loader().resolve(yaml.ScalarNode, text, (True, False)).rpartition(":")[2]
    if kind not in ("null", "bool", "int", "float") or len(text) > 400:
        return text
    try:
        return getattr(_loader(), f"construct_yaml_{kind}")(yaml.ScalarNode(kind, text))
    except ValueError:
        return text


@cache
def _loader() -> Any:
    import yaml

    return yaml.SafeLoader("")


@lru_cache(maxsize=64)
def _parse(text: str) -> Node | None:
    import yaml

    if len(text) > FILE_BYTES:
        raise YamlError("", f"over the limit of {FILE_BYTES >> 20} MiB for a config file.")
    try:
        return _Builder(text, yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise YamlError(
            "", _explain(_LINE_BREAK.split(text)[max(0, line - 1) : line + 1], str(error.problem)), line + 1
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise YamlError("", "it holds characters that YAML forbids. Save it as UTF-8 text.") from None


def _explain(lines: list[str], problem: str) -> str:
    if "nesting depth" in problem:  # Recent libyaml stops first.
        return _TOO_DEEP
    if any(re.match(r" *\t", line) for line in lines):
        return "YAML can't be indented with tabs. Use spaces."
    if any("\u00a0" in line for line in lines):
        return "a non-breaking space here or just above breaks the YAML. Use plain spaces."
    return f"not valid YAML ({problem}). Mend that line."


class _Builder:
    """Reads events, since PyYAML's composer loses where aliases stand and its C version recurses without limit."""

    def __init__(self, text: str, events: Iterator[Any]) -> None:
        self.events = events
        self.text = text
        self.line_starts = [int(text.startswith("\ufeff")), *(m.end() for m in _LINE_BREAK.finditer(text)), len(text)]
        self.anchors: dict[str, Node] = {}

    def document(self) -> Node | None:
        for event in self.events:
            if type(event).__name__ == "DocumentStartEvent":
                root = self.node(next(self.events), depth=1)
                list(islice(self.events, 2))  # Only what follows the root shows that it ended too soon.
                return root
        return None

    def node(self, event: Any, depth: int) -> Node:
        start, end, lines = event.start_mark, event.end_mark, self.line_starts
        node = Node("scalar", lines[start.line] + start.column, lines[end.line] + end.column, start.line + 1)
        kind = type(event).__name__
        if kind == "AliasEvent":
            if event.anchor not in self.anchors:
                raise YamlError("", f"*{event.anchor} names no finished anchor. Define it above.", node.line)
            target = self.anchors[event.anchor]
            node.kind, node.children = "alias", [target]
            node.value, node.size, node.height = target.value, target.size, target.height
        elif kind == "ScalarEvent":
            node.style = event.style or ""
            is_text = node.style or (event.tag and not event.tag.endswith((":int", ":float", ":bool", ":null")))
            node.value = event.value if is_text else plain_scalar(event.value)
            if node.style in ("|", ">"):
                node.end = node.start + len(self.text[node.start : node.end].rstrip())
        elif depth <= NESTING:
            self.fill(node, event, depth)
        if depth + node.height - 1 > NESTING:
            raise YamlError("", _TOO_DEEP, node.line)
        if event.anchor and node.kind != "alias":
            self.anchors[event.anchor] = node
        return node

    def fill(self, node: Node, opening: Any, depth: int) -> None:
        node.kind = "map" if type(opening).__name__ == "MappingStartEvent" else "list"
        node.style = "flow" if opening.flow_style else ""
        while not type(event := next(self.events)).__name__.endswith("EndEvent"):
            child = self.node(event, depth + 1)
            node.children.append(child)
            node.size += child.size
            if child.height >= node.height:
                node.height = child.height + 1
            if node.size > YAML_NODES:
                raise YamlError("", f"over the limit of {YAML_NODES:,} values, with aliases expanded.", child.line)
        closing = event.end_mark
        node.end = self.line_starts[closing.line] + closing.column if node.style else node.children[-1].end
        node.value = _mapping(node) if node.kind == "map" else [child.value for child in node.children]


def merged_maps(node: Node) -> list[Node]:
    """The maps that `<<` brings in, weakest first."""
    found: list[Node] = []
    for key, value in node.entries():
        if key.value == "<<":
            named = value.children[0] if value.kind == "alias" else value
            found += reversed(named.children if named.kind == "list" else [value])
    return [each for each in found if isinstance(each.value, dict)]


def _mapping(node: Node) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    for merged in merged_maps(node):
        found.update(merged.value)
    for key, value in node.entries():
        if key.value != "<<":
            found[str(key.value) if isinstance(key.value, list | dict) else key.value] = value.value
    return found
