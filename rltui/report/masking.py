"""Hides secrets in settings and commands, and in a bug report also who and where the user is."""

from __future__ import annotations

import re

from rltui.agent.secrecy.known_secrets import mask_secrets, masked_values

__all__ = ["mask_command", "mask_identity", "mask_secrets", "mask_setting"]

_HOME = re.compile(r"(/home/|/Users/|/users?/|/homes/|\\Users\\)[^/\\\s\"':,]+")
_IPV4 = re.compile(r"(?<![\w.+-])(?<!==)(?!127\.|0\.0\.0\.0)(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3}(?![\w]|\.\d)")
_IPV6 = re.compile(
    r"(?<![\w:])(?:(?:[\da-f]{1,4}:){7}|(?:[\da-f]{1,4}:){1,6}:(?:[\da-f]{1,4}:){0,5})[\da-f]{1,4}(?![\w:])"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[a-z][\w-]*(?:\.[a-z][\w-]*)+", re.IGNORECASE)
_WANDB_ENTITY = re.compile(r"(wandb\.ai/|Currently logged in as: )[\w.-]+")


def mask_setting(key: str, value: object) -> object:
    """For a value that is shown apart from its name."""
    return masked_values(value, key)


def mask_command(argv: tuple[str, ...]) -> list[str]:
    return list(masked_values(argv))


def mask_identity(text: str, *users: str) -> str:
    """Secrets, user names and addresses, for text that will be posted in public."""
    text = mask_secrets(text)
    for name in {match[0][len(match[1]) :] for match in _HOME.finditer(text)} | {*users} - {"", "root"}:
        text = re.sub(rf"(?<=[/\\]){re.escape(name)}(?![\w.-])|(?<![\w.-]){re.escape(name)}(?=@)", "USER", text)
    text = _WANDB_ENTITY.sub(r"\1USER", _EMAIL.sub("USER@HOST", text))
    return _IPV6.sub("ADDRESS", _IPV4.sub("ADDRESS", text))
