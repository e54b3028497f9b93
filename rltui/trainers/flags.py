"""The flags that a script declares, and how argparse matches and converts what it is given."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from rltui.trainers.config import Unknown

FlagType = Literal["str", "int", "float", "bool", "non-empty", "other"]
"""`bool` reads yes/no words, as HfArgumentParser does. `non-empty` is argparse's `type=bool`, for which `False` is
true. `other` is a converter that rltui can't run, so the value's type is guessed and never refused."""

_TRUTH = dict.fromkeys(("yes", "true", "t", "y", "1"), True) | dict.fromkeys(("no", "false", "f", "n", "0"), False)


@dataclass(frozen=True)
class Flag:
    key: str
    """argparse's `dest`. Two flags share one when the second negates the first."""
    names: tuple[str, ...]
    """Every spelling, with its dashes."""
    type: FlagType = "str"
    default: object = None
    nargs: int | str | None = None
    """As in argparse; 0 for a switch."""
    const: object = None
    """The value when the flag stands alone."""
    choices: tuple[object, ...] = ()
    required: bool = False
    appends: bool = False

    @property
    def name(self) -> str:
        return next((name for name in self.names if name.startswith("--")), self.names[0])

    @property
    def takes_list(self) -> bool:
        return self.nargs not in (None, 0, "?")

    def convert(self, text: str) -> object:
        """ValueError where argparse would refuse the text."""
        if self.type == "bool":
            if text.lower() not in _TRUTH:
                raise ValueError(text)
            return _TRUTH[text.lower()]
        if self.type == "other":
            return guess_value(text)
        return {"str": str, "int": int, "float": float, "non-empty": bool}[self.type](text)

    def to_json(self) -> dict[str, Any]:
        """Only what differs from the defaults, for bundled tables."""
        row = {field.name: value for field in fields(self) if (value := getattr(self, field.name)) != field.default}
        if self.names == (f"--{self.key}",):
            del row["names"]
        if isinstance(self.default, Unknown):
            row["computed"] = row.pop("default").text
        return row

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> Flag:
        row = {**row, "names": tuple(row.get("names", [f"--{row['key']}"])), "choices": tuple(row.get("choices", ()))}
        if "computed" in row:
            row["default"] = Unknown(row.pop("computed"))
        return cls(**row)


class Flags:
    """One parser's flags."""

    def __init__(self, flags: Iterable[Flag], *, abbreviations: bool = True) -> None:
        self.all = tuple(flags)
        self.abbreviations = abbreviations
        self.by_name = {name: flag for flag in self.all for name in flag.names}
        self.by_key: dict[str, Flag] = {}
        for flag in self.all:
            self.by_key.setdefault(flag.key, flag)
        self.defaults = {key: flag.default for key, flag in self.by_key.items()}

    def matching(self, name: str) -> Sequence[Flag]:
        """The flag of that name, or else all that it abbreviates."""
        if name in self.by_name:
            return [self.by_name[name]]
        if not self.abbreviations:
            return []
        return [flag for flag in self.all if any(spelling.startswith(name) for spelling in flag.names)]


def guess_value(text: str) -> object:
    """The value of a flag whose type isn't known."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text
