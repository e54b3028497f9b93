"""Reads and edits YAML and JSON text. An edit leaves comments, order and every other byte alone.

Every function raises YamlError, an InputError, for text that is invalid or past the limits. Parses are cached.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from rltui.launchfile.yamlanchors import Entry, aliases, child, differing, holds, inherited_child, leaves, named_by
from rltui.launchfile.yamltree import Node, merged_maps, parse, plain_scalar

_PROPERTIES = re.compile(r"(?:&\S+\s*)?")
_ANYWHERE = re.compile(r"""[\w./+-]+|'[^\n]*'|"[^\n]*\"""")
"""A scalar that means the same in a block and between brackets."""
_PLAIN_TEXT = re.compile(r"[\w/.$~+=(](?:[\w/.$~+=()@%*{}-]|:(?=[\w/.$])| (?=[\w/.$]))*")


def load(text: str, name: str = "The YAML") -> Any:
    """Plain data, shared with later calls: copy it before changing it. `name` is for the error."""
    root = parse(text, name)
    return None if root is None else root.value


def flatten(data: object, prefix: str = "") -> dict[str, object]:
    """Leaves by dotted key. Lists and empty dicts are leaves."""
    leaves: dict[str, object] = {}
    if isinstance(data, Mapping):
        for key, value in data.items():
            if isinstance(value, Mapping) and value:
                leaves.update(flatten(value, f"{prefix}{key}."))
            else:
                leaves[f"{prefix}{key}"] = value
    return leaves


def keys_inside(leaves: Collection[str], section: str) -> list[str]:
    inside = f"{section}."
    # There are usually none among a thousand keys, which one search of them all shows ten times sooner.
    return [key for key in leaves if key.startswith(inside)] if inside in " ".join(leaves) else []


@lru_cache(maxsize=64)
def key_lines(text: str) -> Mapping[str, int]:
    """The line of every dotted key, parents included."""
    root = parse(text)
    return {} if root is None else _lines(root, "")


def line_of(text: str, key: str) -> int | None:
    return key_lines(text).get(key)


def _lines(node: Node, prefix: str) -> dict[str, int]:
    if node.kind == "alias":
        return _lines(node.children[0], prefix)
    lines: dict[str, int] = {}
    if node.kind == "map":
        for merged in merged_maps(node):
            lines.update(_lines(merged, prefix))
        for key, value in node.entries():
            if key.value != "<<":
                lines[f"{prefix}{key.value}"] = key.line
                lines.update(_lines(value, f"{prefix}{key.value}."))
    return lines


def set_key(text: str, key: str, value: object) -> str:
    """Change the value that wins, or add the key and any missing parents. Keys that alias it keep their values."""
    return _sparing_aliases(text, key, lambda now: _set(now, key, value))


def unset_key(text: str, key: str) -> str:
    """Remove a key, each time it is written, and the parents that this empties. Keys that alias it keep it."""
    return _sparing_aliases(text, key, lambda now: _unset(now, key))


class SharedEdit(NamedTuple):
    text: str
    anchors: tuple[str, ...]


def at_anchors(before: str, after: str) -> SharedEdit | None:
    """The same new values, written into the anchors that they come from. None if no other key would get them."""
    if "*" not in before or "&" not in before:
        return None
    old, new = leaves(load(before)), leaves(load(after))
    text, anchors = before, list[str]()
    for key in _changed_values(load(before), load(after)):
        root = parse(text)
        entry: Entry | None = (None, root, key.split(".")) if root else None
        while entry and entry[2]:
            entry = inherited_child(entry[1], entry[2])
        if root is None or entry is None:
            return None
        naming = [alias for alias in aliases(root) if holds(named_by(alias), entry[1])]
        innermost = sorted(naming, key=lambda alias: -named_by(alias).start)[:1]
        anchors += [f"&{text[alias.start + 1 : alias.end]}" for alias in innermost]
        text = _Editor(text, root).replace(entry[0], entry[1], flatten(load(after))[key], in_flow=True)
    shared = leaves(load(text))
    is_wider = set(differing(old, new)) < set(differing(old, shared))
    return SharedEdit(text, tuple(anchors)) if anchors and is_wider else None


def _changed_values(before: object, after: object) -> list[str]:
    old, new = flatten(before), flatten(after)
    return [key for key in differing(old, new) if key in old and key in new]


def _sparing_aliases(text: str, key: str, edit: Callable[[str], str]) -> str:
    """An anchor on the value moves to its first alias. Those who inherit from an anchor above it get the old value."""
    if "*" not in text or "&" not in text:
        return edit(text)
    before = leaves(load(text))

    def spoilt(edited: str) -> list[str]:
        moved = differing(before, leaves(load(edited)))
        return [each for each in moved if not (f"{each}.".startswith(f"{key}.") or key.startswith(f"{each}."))]

    edited = edit(_with_anchors_moved(text, key, also_above=False))
    for other in spoilt(edited):
        if other in before and other in spoilt(edited):
            edited = _set(edited, other, before[other])
    return edit(_with_anchors_moved(text, key, also_above=True)) if spoilt(edited) else edited


def _with_anchors_moved(text: str, key: str, *, also_above: bool) -> str:
    while root := parse(text):
        node, path = root, key.split(".")
        while path and (entry := child(node, path)):
            _, node, path = entry
        is_replaced = not path or node.kind != "map"
        tied = (
            alias
            for alias in aliases(root)
            if (is_replaced and holds(node, named_by(alias)) and not holds(node, alias))
            or (also_above and holds(named_by(alias), node))
        )
        if (alias := next(tied, None)) is None:
            break
        text = _Editor(text, root).move_anchor(alias)
    return text


def _set(text: str, key: str, value: object) -> str:
    root = parse(text)
    editor = _Editor(text, root)
    path = key.split(".")
    if root is None or (root.kind == "scalar" and root.start == root.end):
        gap = editor.newline if text and not text.endswith("\n") else ""
        return text + gap + editor.block_entry(path, value, 0) + editor.newline
    node, in_flow, name = root, False, None
    while path and (entry := child(node, path)):
        in_flow = in_flow or node.style == "flow"
        name, node, path = entry
    if not path:
        return editor.replace(name, node, value, in_flow)
    if node.kind == "map":
        return editor.add(node, path, value)
    return editor.replace(name, node, _with_value(node.value, path, value), in_flow)


def _unset(text: str, key: str) -> str:
    while root := parse(text):
        node, path = root, key.split(".")
        trail: list[tuple[Node, Node, Node]] = []
        while path and node.kind == "map" and (entry := child(node, path)) and entry[0]:
            trail.append((node, entry[0], entry[1]))
            node, path = entry[1], entry[2]
        if path:
            break
        while len(trail) > 1 and len(trail[-1][0].children) == 2 and not _anchor(text, trail[-1][0]):
            trail.pop()
        text = _Editor(text, root).remove(*trail[-1])
    return text


def _anchor(text: str, node: Node) -> str:
    match = _PROPERTIES.match(text, node.start, node.end)
    return match[0] if match else ""


def _with_value(data: object, path: Sequence[str], value: object) -> object:
    if not path:
        return value
    if isinstance(data, list) and path[0].isdecimal() and (at := int(path[0])) < len(data):
        return [*data[:at], _with_value(data[at], path[1:], value), *data[at + 1 :]]
    mapping = data if isinstance(data, dict) else {}
    return {**mapping, path[0]: _with_value(mapping.get(path[0]), path[1:], value)}


class _Editor:
    def __init__(self, text: str, root: Node | None) -> None:
        self.text = text
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self.is_json = root is not None and root.style == "flow" and all(k.style == '"' for k in root.children[:1])

    def splice(self, start: int, end: int, text: str) -> str:
        return self.text[:start] + text + self.text[end:]

    def line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def line_end(self, at: int) -> int:
        end = self.text.find(self.newline, at)
        return len(self.text) if end < 0 else end

    def replace(self, key: Node | None, node: Node, value: object, in_flow: bool) -> str:
        anchor = _anchor(self.text, node)
        start = node.start + len(anchor)
        old = self.text[start : node.end]
        if node.kind == "list" and not node.style and isinstance(value, list) and value:
            gap = self.newline + " " * (start - self.line_start(start))
            return self.splice(start, node.end, gap.join(f"- {self.spell(item)}" for item in value))
        written = self.spell(value, old, in_flow)
        if node.kind in ("list", "map") and not node.style and key is not None:
            colon = self.text.index(":", key.end) + 1
            comment = re.match(r"[ \t]+#[^\r\n]*", self.text[colon:start])
            return self.splice(
                colon, node.end, f" {anchor.strip()} ".rstrip() + f" {written}{comment[0] if comment else ''}"
            )
        return self.splice(start, node.end, written if old or self.text[start - 1] == " " else f" {written}")

    def add(self, node: Node, path: list[str], value: object) -> str:
        inherited = node.value.get(path[0])
        if isinstance(inherited, dict | list):  # `<<` merges only one level, so the rest must be written out.
            path, value = path[:1], _with_value(inherited, path[1:], value)
        last_key = node.children[-2] if node.children else node
        indent = last_key.start - self.line_start(last_key.start)
        if not node.style:
            end = self.line_end(node.end)
            return self.splice(end, end, self.newline + self.block_entry(path, value, indent))
        entry = self.spell(_with_value(None, path, value))[1:-1]
        if not node.children:
            return self.splice(node.end - 1, node.end - 1, entry)
        gap = self.newline + self.text[last_key.start - indent : last_key.start]
        end = node.children[-1].end
        return self.splice(end, end, f",{gap if gap.isspace() else ' '}{entry}")

    def remove(self, parent: Node, key: Node, value: Node) -> str:
        if parent.style:
            index = next(at for at, child in enumerate(parent.children) if child is key)
            if index + 2 < len(parent.children):
                return self.splice(key.start, parent.children[index + 2].start, "")
            return self.splice(parent.children[index - 1].end if index else key.start, value.end, "")
        return self.splice(self.line_start(key.start), self.line_end(value.end) + len(self.newline), "")

    def move_anchor(self, alias: Node) -> str:
        """The alias takes the anchor, with the value spelt out, and the aliases after it follow that one."""
        anchor, node = f"&{self.text[alias.start + 1 : alias.end]}", named_by(alias)
        start = self.text.index(anchor, node.start)
        written = self.text[start + len(anchor) : node.end].strip()
        is_reusable = node.kind == "scalar" and start == node.start and _ANYWHERE.fullmatch(written)
        spelt = written if is_reusable else self.spell(node.value, in_flow=True)
        text = self.splice(alias.start, alias.end, f"{anchor} {spelt}")
        rest = text[start + len(anchor) :]
        ends_line = rest.lstrip(" \t").startswith(("\r", "\n", "#"))
        return text[:start].removesuffix(" ") + rest if ends_line else text[:start] + rest.lstrip(" \t")

    def block_entry(self, path: Sequence[str], value: object, indent: int) -> str:
        lines = [" " * (indent + 2 * depth) + f"{self.spell(part)}:" for depth, part in enumerate(path)]
        return self.newline.join(lines) + f" {self.spell(value)}"

    def spell(self, value: object, like: str = "", in_flow: bool = False) -> str:
        if isinstance(value, Mapping):
            pairs = (f"{self.spell(k, in_flow=True)}: {self.spell(v, in_flow=True)}" for k, v in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(self.spell(item, like.lstrip("[ "), True) for item in value) + "]"
        if isinstance(value, str):
            return _spell_text(value, '"' if self.is_json else like, in_flow)
        if isinstance(value, bool) and like in ("True", "False"):
            return str(value)
        if isinstance(value, float) and not self.is_json:
            # PyYAML needs the point to see a float.
            return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value)) if math.isfinite(value) else _spell_special(value)
        return json.dumps(value)


def _spell_special(value: float) -> str:
    return repr(value).replace("inf", ".inf").replace("nan", ".nan")


def _spell_text(text: str, like: str, in_flow: bool) -> str:
    if like.startswith("'") and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    is_plain = _PLAIN_TEXT.fullmatch(text) and plain_scalar(text) == text and not re.match(r"\d{4}-\d|=$|\.\.\.", text)
    if is_plain and not like.startswith('"') and not (in_flow and re.search(r"[{}:]", text)):
        return text
    escaped = (c if c.isprintable() else _escape(c) for c in json.dumps(text, ensure_ascii=False))
    return "".join(escaped)


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"
