"""Settings as the user types and reads them."""

from __future__ import annotations

import json
import math
import re

from rltui.findings import InputError
from rltui.trainers.config import Config, Unknown
from rltui.trainers.spelling import closest_key
from rltui.workload.roles import RealLengths

_WORDS = {"true": True, "false": False, "null": None, "none": None}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
LONGEST_NUMBER = 18
MOST_KEYS_LISTED = 3


def key_meant(typed: str, config: Config) -> str:
    """The key that `--set` means. Hydra would take a short or misspelt one as a new key, which nothing reads.

    A key may be given by its end, as the plan shows it. A leading `+` adds one, whatever it resembles.
    """
    if typed.startswith("+") or typed in config.values:
        return typed.lstrip("+")
    ending = [key for key in config.values if key.endswith(f".{typed}")]
    ending = [key for key in ending if key in config.origins] or ending
    if len(ending) > 1:
        raise InputError(f"{typed} could be {' or '.join(ending[:MOST_KEYS_LISTED])}. Give the whole key.")
    if ending:
        return ending[0]
    if near := closest_key(typed, config.values):
        raise InputError(f"There is no key {typed}. Did you mean {near}? To add it, write +{typed}.")
    return typed


def parse_value(key: str, text: str, current: object) -> object:
    """Typed like the value that it replaces; with nothing to go by, as YAML would read it."""
    stripped = text.strip()
    if isinstance(current, str) and not _looks_typed(current) and not stripped.startswith(("[", "{")):
        return None if stripped == "null" else text
    value = _literal(key, stripped)
    if value is None or str(value).startswith("${"):
        return value
    if isinstance(current, bool):
        if not isinstance(value, bool):
            raise InputError(f"{key} is true or false, not {stripped!r}.")
    elif isinstance(current, int | float) and (isinstance(value, bool) or not isinstance(value, int | float)):
        raise InputError(f"{key} takes a number, not {stripped!r}.")
    return value


def format_value(value: object) -> str:
    """Text that `parse_value` reads back."""
    if isinstance(value, Unknown):
        return value.text
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=format_value)


def how_to_supply(unknown: str) -> str:
    """`unknown` is one of a launch's `unknowns`."""
    return "give the script's arguments after --" if unknown.isdecimal() else f"pass --var {unknown}=VALUE"


def parse_lengths(prompt: str | None, response: str | None) -> RealLengths | None:
    """Each is `MEAN` or `MEAN:MAX`."""
    if not prompt and not response:
        return None
    return RealLengths("given by you", *_mean_and_most(prompt), *_mean_and_most(response))


def _mean_and_most(text: str | None) -> tuple[int | None, int | None]:
    if not text:
        return None, None
    match = re.fullmatch(r"\s*([1-9]\d{0,8})\s*(?::\s*(\d{1,9})\s*)?", text.replace(",", ""))
    if match is None or int(match[2] or match[1]) < int(match[1]):
        raise InputError(f"{text!r} is no length. Give the mean in tokens, or mean and longest: 900 or 900:4096.")
    return int(match[1]), int(match[2]) if match[2] else None


def _looks_typed(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) or text.lower() in ("true", "false")


def _literal(key: str, text: str) -> object:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    plain = text.replace("_", "").replace(",", "") if re.fullmatch(r"\d{1,3}([,_]\d{3})+", text) else text
    if _NUMBER.fullmatch(plain):
        if (len(plain) > LONGEST_NUMBER and plain.lstrip("+-").isdecimal()) or not math.isfinite(float(plain)):
            raise InputError(f"{key}: that number is too large.")
        return int(plain) if plain.lstrip("+-").isdecimal() else float(plain)
    if text.startswith(("[", "{", '"', "'")):
        from rltui.launchfile.yaml import yamlfile

        try:
            return yamlfile.load(text, key)
        except InputError:
            raise InputError(f"{key}: {text!r} has an unclosed bracket or quote.") from None
    return text
