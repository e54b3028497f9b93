"""Finds a document's anchors and aliases, so that an edit of one key can leave the keys that share its value alone."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.launchfile.yaml.yamltree import Node, merged_maps

Entry = tuple[Node | None, Node, list[str]]
"""A key, its value, and the rest of a dotted path."""


def child(node: Node, path: list[str]) -> Entry | None:
    """What is written under `node` that `path` leads through."""
    if node.kind == "list" and path[0].isdecimal() and int(path[0]) < len(node.children):
        return None, node.children[int(path[0])], path[1:]
    if node.kind == "map":
        for key, value in reversed(node.entries()):
            parts = str(key.value).split(".")
            if path[: len(parts)] == parts:
                return key, value, path[len(parts) :]
    return None


def inherited_child(node: Node, path: list[str]) -> Entry | None:
    """As `child`, but through aliases and merges, to where the value is spelt out."""
    if entry := child(node := named_by(node), path):
        return entry[0], named_by(entry[1]), entry[2]
    merged = reversed(merged_maps(node)) if node.kind == "map" else ()
    return next(filter(None, (inherited_child(each, path) for each in merged)), None)


def key_of(within: Node, node: Node) -> Node | None:
    """The key that it is written under; None for a list's item."""
    for at, each in enumerate(within.children if within.kind != "alias" else ()):
        if each is node:
            return within.children[at - 1] if within.kind == "map" else None
        if holds(each, node):
            return key_of(each, node)
    return None


def named_by(node: Node) -> Node:
    return node.children[0] if node.kind == "alias" else node


def aliases(node: Node) -> Iterator[Node]:
    """In the order written."""
    if node.kind == "alias":
        yield node
    else:
        for each in node.children:
            yield from aliases(each)


def holds(outer: Node, inner: Node) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def leaves(data: object, prefix: str = "") -> dict[str, object]:
    """By dotted key, with a list's items under their indices."""
    if not data or not isinstance(data, dict | list):
        return {prefix[:-1]: data}
    entries = data.items() if isinstance(data, dict) else enumerate(data)
    return {key: leaf for name, value in entries for key, leaf in leaves(value, f"{prefix}{name}.").items()}


def differing(before: dict[str, object], after: dict[str, object]) -> list[str]:
    """Compared as written, since 1 equals true and NaN equals nothing."""
    return [key for key in before | after if repr(before.get(key, ...)) != repr(after.get(key, ...))]
