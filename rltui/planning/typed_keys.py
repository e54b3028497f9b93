"""The key that `--set` means. Hydra would take a short or misspelt one as a new key, which nothing reads."""

from __future__ import annotations

from rltui.findings import InputError
from rltui.trainers.config import Config
from rltui.trainers.spelling import closest_key

MOST_KEYS_LISTED = 3


def key_meant(typed: str, config: Config) -> str:
    """A key may be given by its end, as the plan shows it. A leading `+` adds one, whatever it resembles."""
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
