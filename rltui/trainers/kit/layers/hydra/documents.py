"""One YAML file of a Hydra config, and what Hydra can hold against a config."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rltui.launchfile.yaml import yamlfile, yamltree

MISSING = "???"
"""OmegaConf's mark for a value that the user must give."""

# Hydra reads `# @name value` lines until the first line of any other kind, a plain comment included.
_HEADER = re.compile(r"\ufeff?(?:\s*#[ \t]*@.*)*")


@dataclass(frozen=True)
class Objection:
    """A reason for which Hydra refuses to compose."""

    title: str
    cause: str
    word: int | None = None
    """The index of the override at fault."""
    file: str | None = None
    line: int | None = None
    is_certain: bool = False
    """True when no config file that rltui hasn't seen could make it right."""
    instead: str | None = None
    """The option that a plain `group=option` should choose in place of that override."""


@dataclass(frozen=True)
class Document:
    values: Mapping[str, object]
    defaults: Sequence[object] = ()
    package: str | None = None
    """From its `# @package` header."""
    file: str | None = None
    """Set when it is the user's own file, which edits may change."""
    objections: tuple[Objection, ...] = ()

    @classmethod
    def parse(cls, text: str, name: str, file: str | None = None) -> Document:
        values = yamlfile.flatten(yamlfile.load(text, name))
        defaults = values.pop("defaults", ())
        header = _HEADER.match(text)
        packages = re.findall(r"@package +(\S+)", header[0]) if header else []
        objections = tuple(
            Objection(
                f"{key.value} is written twice in {name}",
                f"It is on lines {first} and {key.line}. OmegaConf refuses a repeated key, so keep one of them.",
                file=file,
                line=key.line if file else None,
                is_certain=True,
            )
            for key, first in _repeated_keys(yamltree.parse(text, name))
        )
        listed = defaults if isinstance(defaults, list) else ()
        return cls(values, listed, packages[-1] if packages else None, file, objections)


def _repeated_keys(node: yamltree.Node | None) -> Iterator[tuple[yamltree.Node, int]]:
    """Each with the line where it was first written."""
    if node is None or node.kind in ("scalar", "alias"):
        return
    lines: dict[str, int] = {}
    for key, _ in node.entries() if node.kind == "map" else ():
        if key.kind == "scalar" and isinstance(key.value, str) and key.value != "<<":
            if key.value in lines:
                yield key, lines[key.value]
            lines.setdefault(key.value, key.line)
    for child in node.children:
        yield from _repeated_keys(child)
