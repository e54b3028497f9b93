"""Fills a rule's texts and fixes with this failure's numbers and this trainer's keys."""

from __future__ import annotations

import json
import math
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from rltui.findings import Fix

_PLACEHOLDER = re.compile(r"(?<!\$)\{(@?[a-z_][a-z0-9_]*)\}")
BUILT_IN_NAMES = ("frame", "own_frame")
SCALINGS = {"half": 0.5, "double": 2.0, "less": 0.8, "more": 1.25}
DIVIDING = "dividing"
RELATIVE_VALUES = (*SCALINGS, DIVIDING)
"""Values for `set` that follow from the key's present value."""
LARGEST_SIZE = 2**20
_WORDS = {
    "@engine_context": "the engine's context length",
    "@engine_eager": "eager mode",
    "@engine_parallel": "the engine's tensor-parallel size",
    "@engine_share": "the engine's share of the GPU",
    "@save_every": "the checkpoint interval",
}
"""For a log of no known trainer, where a setting's own name would not read as English."""


def placeholders_in(text: str) -> list[str]:
    """The captures and built-in names that it uses. Abstract settings aren't among them."""
    return [name for name in _PLACEHOLDER.findall(text) if not name.startswith("@")]


class _UnfillableError(Exception):
    """The fix needs something that this log or trainer doesn't have."""


@dataclass(frozen=True)
class Filler:
    captures: Mapping[str, str]
    settings: Mapping[str, Sequence[str]] | None
    """The trainer's keys for each abstract setting; None when the trainer is unknown."""
    config: Mapping[str, object]

    def text(self, template: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._lookup(match[1]) or _in_words(match[1]), template)

    def key(self, template: str) -> str | None:
        try:
            return (
                self._strict(f"{{{template}}}" if template.startswith("@") else template)
                if self._has(template)
                else None
            )
        except _UnfillableError:
            return None

    def fix(self, template: Fix) -> Fix | None:
        """None when it can't apply here."""
        try:
            return self._fix(template)
        except _UnfillableError:
            return None

    def _has(self, key: str) -> bool:
        return self.settings is not None or not key.startswith("@")

    def _fix(self, template: Fix) -> Fix:
        changes: dict[str, object] = {}
        text = self._strict(template.text)
        for name, wanted in template.set.items():
            key = self.key(name)
            if key is None and self._has(name):
                raise _UnfillableError
            if key is None or (wanted in [f"{{{each}}}" for each in RELATIVE_VALUES] and not self._is_number(key)):
                continue  # The text still says what to do.
            changes[key] = self._value(key, wanted)
        if changes and all(key in self.config and self.config[key] == value for key, value in changes.items()):
            raise _UnfillableError
        if len(changes) == 1 and self._is_number(only := next(iter(changes))):
            text += f" ({self.config[only]} → {changes[only]})"
        return replace(
            template,
            text=text,
            set=changes,
            unset=tuple(key for name in template.unset if (key := self.key(name))),
            env={name: self._strict(value) for name, value in template.env.items()},
            command=template.command and self._strict(template.command, shlex.quote),
        )

    def _is_number(self, key: str) -> bool:
        return type(self.config.get(key)) in (int, float)

    def _value(self, key: str, wanted: object) -> object:
        if not isinstance(wanted, str) or not _PLACEHOLDER.search(wanted):
            return wanted
        current = self.config.get(key)
        if wanted == f"{{{DIVIDING}}}" and isinstance(current, (int, float)):
            return _dividing(current, self.captures.get("dividend") or "")
        if (factor := SCALINGS.get(wanted.strip("{}"))) and isinstance(current, int | float):
            scaled = max(1, int(current * factor)) if isinstance(current, int) else float(f"{current * factor:.2g}")
            # A share of memory can't pass 1.
            return min(scaled, 0.95) if isinstance(current, float) and current < 1 else scaled
        filled = self._strict(wanted)
        try:
            return json.loads(filled)
        except (ValueError, RecursionError):
            return filled

    def _strict(self, template: str, quote: Callable[[str], str] = str) -> str:
        def fill(match: re.Match[str]) -> str:
            value = self._lookup(match[1])
            if value is None and self._has(match[1]):
                raise _UnfillableError
            return quote(value) if value is not None else _in_words(match[1])

        return _PLACEHOLDER.sub(fill, template)

    def _lookup(self, name: str) -> str | None:
        if not name.startswith("@"):
            return self.captures.get(name)
        keys = (self.settings or {}).get(name[1:], ())
        return next((key for key in keys if self.config.get(key) is not None), next(iter(keys), None))


def _dividing(size: float, dividend: str) -> int:
    """The largest smaller size that divides the dividend, and whatever this size already divides."""
    whole = int(size) if 1 <= size <= LARGEST_SIZE else 1
    common = math.gcd(whole, int(dividend)) if dividend.isdecimal() and len(dividend) < 20 else whole
    return next((each for each in range(min(common, whole // 2), 1, -1) if common % each == 0), 1)


def _in_words(name: str) -> str:
    return _WORDS.get(name, f"the {name[1:].replace('_', ' ')}") if name.startswith("@") else "?"
