"""What one release's keys accept, as pydantic and prime-rl's argument parser read them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from rltui.trainers.config import Unknown
from rltui.trainers.kit.schemas.pydantic import Declared

NONE = "None"
"""TOML has no null, so this text stands for it."""
_TRUTH = dict.fromkeys(("true", "1", "yes", "y", "on", "t"), True) | dict.fromkeys(
    ("false", "0", "no", "n", "off", "f"), False
)


def sections_of(key: str) -> Iterator[str]:
    """Innermost first."""
    while key := key.rpartition(".")[0]:
        yield key


class Schema:
    def __init__(self, fields: Mapping[str, Declared]) -> None:
        self.fields = fields

    def kinds(self, key: str) -> list[str]:
        return self.fields[key]["kinds"] if key in self.fields else []

    @cached_property
    def defaults(self) -> dict[str, object]:
        """A section is listed only if it can be switched off."""
        return {
            key: Unknown("a default that prime-rl computes") if "computed" in field else field.get("default")
            for key, field in self.fields.items()
            if "alias_of" not in field and ("section" not in field["kinds"] or "none" in field["kinds"])
        }

    @cached_property
    def switches(self) -> dict[str, list[str]]:
        """Each section that can be switched off, outer ones first, with the keys in it."""
        found: dict[str, list[str]] = {key: [] for key in sorted(self.defaults) if "section" in self.kinds(key)}
        for key in self.defaults:
            for section in filter(found.__contains__, sections_of(key)):
                found[section].append(key)
        return found

    def name_of(self, written: str) -> str:
        return self.fields.get(written, {}).get("alias_of") or written

    def takes(self, key: str) -> bool:
        nearest = next(filter(self.fields.__contains__, sections_of(key)), "")
        return key in self.fields or "open" in self.kinds(nearest)

    def converted(self, key: str, value: object) -> object:
        kinds = self.kinds(key)
        if value == NONE:
            return None
        if not isinstance(value, str) or "str" in kinds:
            return value
        if "bool" in kinds:
            return _TRUTH.get(value.lower(), value)
        with suppress(ValueError, RecursionError):
            return float(value) if "float" in kinds else json.loads(value.replace("_", "") if "int" in kinds else value)
        return value

    def complaint(self, key: str, value: object) -> str | None:
        """What the value must be, if it isn't."""
        field, kinds = self.fields.get(key, {}), self.kinds(key)
        if not field or "open" in kinds or isinstance(value, Unknown) or value in field.get("choices", ()):
            return None
        if not any(_is_a(kind, value) for kind in kinds):
            words = {"int": "a whole number", "float": "a number", "bool": "true or false", "str": "text"}
            words |= {"list": "a list", "section": "a table", "none": NONE}
            return " or ".join([*(words[kind] for kind in kinds), *map(str, field.get("choices", ()))])
        if isinstance(value, int | float) and not field.get("ge", value) <= value:
            return f"at least {field['ge']}" if "ge" in field else None
        return f"at most {field['le']}" if isinstance(value, int | float) and value > field.get("le", value) else None


def _is_a(kind: str, value: object) -> bool:
    if kind == "int":
        return isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    if kind == "bool":
        return value in (0, 1)
    types = {"float": int | float, "str": str, "list": list, "section": dict, "none": type(None)}
    return isinstance(value, types[kind])
