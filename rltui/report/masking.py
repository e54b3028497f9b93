"""Hides secrets everywhere, and in a bug report also who and where the user is."""

from __future__ import annotations

import re

MASK = "***"

_SECRET_WORD = (
    r"(?:api[_-]?key|access[_-]?key(?:[_-]?id)?|secret(?:[_-]?key)?|private[_-]?key|passw(?:or)?d|credentials?"
    r"|(?<![a-z])token|(?:auth|access|api|hub)token|wandb[_.-]?key|use_wandb)"
)
# A tokenizer's special tokens and per-token rates are settings, not secrets.
_NOT_SECRET = re.compile(
    r"(?:eos|bos|pad|unk|sep|cls|mask|stop|start|end|image|video|per|special|response|think|first|last|next|one|single"
    r"|new|max|min|num|unexpected|invalid)[_ .-]token$",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}$", re.IGNORECASE)
_HARMLESS_VALUE = re.compile(r"true|false|none|null|\d{0,8}(\.\d+)?|\$[{(]?\w.*|<.*>|\*+", re.IGNORECASE)
_ASSIGNED = re.compile(
    rf"""(?P<name>{_SECRET_WORD})(?P<between>\\?["']?\s?(?::[-=]|[=:])\s?(?:"?\$\{{\w+:?[-=])?|[ \t]+)"""
    r"""(?P<value>\\?"[^"\n]{0,4096}"|'[^'\n]{0,4096}'|[^\s"',;)\]}\\]+)""",
    re.IGNORECASE,
)
_KNOWN_SHAPES = re.compile(
    r"\b(?:hf_[A-Za-z0-9]{20,}|sk-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}"
    r"|A[KS]IA[A-Z0-9]{16}|xox[abprs]-[\w-]{10,}|wandb_v1_\w{20,}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})"
)
_AFTER_A_LEAD = re.compile(
    r"(\bBearer |\bwandb login (?:--relogin )?|\bswanlab login (?:-k )?)[\w.+/=-]{12,}"
    r"|(://[^/\s:@]{1,128}:)[^/\s@]{1,256}(?=@)"
)
_HOME = re.compile(r"(/home/|/Users/|/users?/|/homes/|\\Users\\)[^/\\\s\"':,]+")
_IPV4 = re.compile(r"(?<![\w.+-])(?<!==)(?!127\.|0\.0\.0\.0)(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3}(?![\w]|\.\d)")
_IPV6 = re.compile(
    r"(?<![\w:])(?:(?:[\da-f]{1,4}:){7}|(?:[\da-f]{1,4}:){1,6}:(?:[\da-f]{1,4}:){0,5})[\da-f]{1,4}(?![\w:])"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[a-z][\w-]*(?:\.[a-z][\w-]*)+", re.IGNORECASE)
_WANDB_ENTITY = re.compile(r"(wandb\.ai/|Currently logged in as: )[\w.-]+")


def mask_secrets(text: str) -> str:
    text = _KNOWN_SHAPES.sub(MASK, text)
    text = _AFTER_A_LEAD.sub(lambda match: (match[1] or match[2]) + MASK, text)
    return _ASSIGNED.sub(_mask_assigned, text)


def mask_setting(key: str, value: object) -> object:
    """For a value that is shown apart from its name."""
    if isinstance(value, dict):
        return {name: mask_setting(str(name), inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [mask_setting(key, inner) for inner in value]
    if not isinstance(value, str):
        return value
    return MASK if _names_secret(key) and not _HARMLESS_VALUE.fullmatch(value) else mask_secrets(value)


def mask_command(argv: tuple[str, ...]) -> list[str]:
    flags = (before if before.startswith("--") and "=" not in before else "" for before in ("", *argv))
    return [
        str(mask_setting("" if word.startswith("--") else flag, word)) for flag, word in zip(flags, argv, strict=False)
    ]


def mask_identity(text: str, *users: str) -> str:
    """Secrets, user names and addresses, for text that will be posted in public."""
    text = mask_secrets(text)
    for name in {match[0][len(match[1]) :] for match in _HOME.finditer(text)} | {*users} - {"", "root"}:
        text = re.sub(rf"(?<=[/\\]){re.escape(name)}(?![\w.-])|(?<![\w.-]){re.escape(name)}(?=@)", "USER", text)
    text = _WANDB_ENTITY.sub(r"\1USER", _EMAIL.sub("USER@HOST", text))
    return _IPV6.sub("ADDRESS", _IPV4.sub("ADDRESS", text))


def _names_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NOT_SECRET.search(name)


def _mask_assigned(match: re.Match[str]) -> str:
    start = match.start()
    whole_name = re.split(r"[^\w.-]", match.string[max(0, start - 64) : start])[-1] + match["name"]
    value = match["value"]
    bare = value.strip("\\\"'")
    is_prose = match["between"].isspace() and (not whole_name.startswith("--") or bare.startswith("--"))
    # After a colon, a short plain word is a sentence going on: `Invalid token: expected a number`.
    is_prose |= ":" in match["between"] and whole_name.lower() == "token" and bare.isalpha() and len(bare) < 16
    if is_prose or not _names_secret(whole_name) or _HARMLESS_VALUE.fullmatch(bare):
        return match[0]
    return match["name"] + match["between"] + value.replace(bare, MASK)
