"""Writes values into YAML or JSON text, in the style of what stands around them."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence

from rltui.launchfile.yaml.anchors import named_by
from rltui.launchfile.yaml.yamltree import Node, plain_scalar

_PROPERTIES = re.compile(r"(?:&\S+\s*)?")
_ANYWHERE = re.compile(r"""[\w./+-]+|'[^\n]*'|"[^\n]*\"""")
"""A scalar that means the same in a block and between brackets."""
_PLAIN_TEXT = re.compile(r"[\w/.$~+=(](?:[\w/.$~+=()@%*{}-]|:(?=[\w/.$])| (?=[\w/.$]))*")


def anchor_of(text: str, node: Node) -> str:
    match = _PROPERTIES.match(text, node.start, node.end)
    return match[0] if match else ""


def with_value_at(data: object, path: Sequence[str], value: object) -> object:
    if not path:
        return value
    if isinstance(data, list) and path[0].isdecimal() and (at := int(path[0])) < len(data):
        return [*data[:at], with_value_at(data[at], path[1:], value), *data[at + 1 :]]
    mapping = data if isinstance(data, dict) else {}
    return {**mapping, path[0]: with_value_at(mapping.get(path[0]), path[1:], value)}


class Writer:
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
        anchor = anchor_of(self.text, node)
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
            path, value = path[:1], with_value_at(inherited, path[1:], value)
        last_key = node.children[-2] if node.children else node
        indent = last_key.start - self.line_start(last_key.start)
        if not node.style:
            end = self.line_end(node.end)
            return self.splice(end, end, self.newline + self.block_entry(path, value, indent))
        entry = self.spell(with_value_at(None, path, value))[1:-1]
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
