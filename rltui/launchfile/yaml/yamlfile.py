"""Reads and edits YAML and JSON text. An edit leaves comments, order and every other byte alone.

Every function raises YamlError, an InputError, for text that is invalid or past the limits. Parses are cached.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from rltui.launchfile.yaml.anchors import (
    Entry,
    aliases,
    child,
    differing,
    holds,
    inherited_child,
    key_of,
    leaves,
    named_by,
)
from rltui.launchfile.yaml.writer import Writer, anchor_of, with_value_at
from rltui.launchfile.yaml.yamltree import Node, merged_maps, parse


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
        if any(holds(entry[1], named_by(alias)) and named_by(alias) is not entry[1] for alias in aliases(root)):
            return None  # The anchors inside it would be lost.
        naming = [alias for alias in aliases(root) if holds(named_by(alias), entry[1])]
        innermost = sorted(naming, key=lambda alias: -named_by(alias).start)[:1]
        anchors += [f"&{text[alias.start + 1 : alias.end]}" for alias in innermost]
        text = Writer(text, root).replace(key_of(root, entry[1]), entry[1], flatten(load(after))[key], in_flow=True)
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
    root = parse(edited)
    has_emptied_anchor = root is not None and any(alias.value is None for alias in aliases(root))
    return edit(_with_anchors_moved(text, key, also_above=True)) if has_emptied_anchor or spoilt(edited) else edited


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
        first = next(each for each in aliases(root) if named_by(each) is named_by(alias))
        text = Writer(text, root).move_anchor(first)
    return text


def _set(text: str, key: str, value: object) -> str:
    root = parse(text)
    editor = Writer(text, root)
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
    return editor.replace(name, node, with_value_at(node.value, path, value), in_flow)


def _unset(text: str, key: str) -> str:
    while root := parse(text):
        node, path = root, key.split(".")
        trail: list[tuple[Node, Node, Node]] = []
        while path and node.kind == "map" and (entry := child(node, path)) and entry[0]:
            trail.append((node, entry[0], entry[1]))
            node, path = entry[1], entry[2]
        if path:
            break
        while len(trail) > 1 and len(trail[-1][0].children) == 2 and not anchor_of(text, trail[-1][0]):
            trail.pop()
        text = Writer(text, root).remove(*trail[-1])
    return text
