"""Tells from a name and its value whether that is a secret. Trainers call many plain settings `key` and `token`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

Certainty = Literal["sure", "likely", "possible"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD = re.compile(
    r"\w*(?:passw(?:or)?ds?|passphrase|secrets?|apikeys?|(?:access|private|secret)key|(?:auth|access|api|hub)token)"
    r"|credentials?|creds|authorization|webhooks?|cookie"
)
_SHORT_FOR_PASSWORD = _words("pass pwd pw pat auth dsn")
_ISSUERS = _words(
    "api access secret private auth license master signing encryption subscription account service app admin client"
    " wandb swanlab comet neptune mlflow clearml hf huggingface openai anthropic azure aws gemini deepseek dashscope"
    " openrouter together serper github slack"
)
# What stands before `token`, `key` or `pass` in a tokenizer's, a dataset's or a model's settings.
_ORDINARY_BEFORE = _words(
    "eos bos eot eod pad unk sep cls mask stop start end begin image video audio vision per special response think"
    " first second last next one two single multi new max min num unexpected invalid unknown missing duplicate prompt"
    " input output label answer question text messages chosen rejected column fn metric sort group cache config"
    " full primary foreign partition public pub forward backward"
)
# What follows it in the name of something about a secret.
_ORDINARY_AFTER = _words(
    "id ids len length lens size count num limit budget path paths file files dir folder name names env var variable"
    " type mode level mean loss ms rate ratio index idx url uri endpoint prefix suffix field column format enabled"
    " required timeout ttl expiry helper header sock method provider k"
)
_NO_VALUE = re.compile(
    r"true|false|none|null|nil|yes|no|on|off|auto|empty|dummy|unset|required|nan|inf|not.?set|x+|\.+|…|\*+"
    r"|[-+]?\d{0,8}(?:\.\d+)?(?:e[-+]?\d+)?|\$[{(].*|(?-i:\$[A-Z_][A-Z\d_]*|\$[a-z_]+|\$\d)|<.*>|\{.*\}|\[.*\]|\?+|\s*",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:~|\.{0,2})/[\w./@-]*")
_PLAIN_WORD = re.compile(
    r"(?:[A-Za-z]?[a-z]{1,15}|(?:[A-Z][a-z]{2,15}){2,5}|[A-Z]{1,5})(?:\d{1,3}[A-Za-z]?)?|\d{0,4}[A-Za-z]?"
)
_IN_NO_FIELD_NAME = re.compile(r"-|\d{3}|secret|passw", re.IGNORECASE)
SHORTEST_KEY = 8


def is_secret(name: str, value: str) -> bool:
    certainty = certainty_of(name)
    if certainty is None or is_placeholder(value):
        return False
    if certainty == "sure":
        return True
    is_made_up = certainty == "likely" and _IN_NO_FIELD_NAME.search(value) is not None
    return len(value) >= SHORTEST_KEY and (is_made_up or not reads_as_words(value))


def is_placeholder(value: str) -> bool:
    """A switch, a number, a reference or the path of a file, which may stand where a secret could."""
    # A key in base64 may begin with a slash.
    is_path = _PATH.fullmatch(value) and not (value[1:].replace("/", "").isalnum() and not reads_as_words(value))
    return bool(is_path or _NO_VALUE.fullmatch(value))


def reads_as_words(value: str) -> bool:
    return all(map(_PLAIN_WORD.fullmatch, re.split(r"[-_./@ ,:]", value)))


@lru_cache(maxsize=4096)
def certainty_of(name: str) -> Certainty | None:
    """`likely` and `possible` leave it to the value: `JUDGE_KEY=x7Kq92mZ` is a secret, and `JUDGE_KEY=score` isn't."""
    *groups, last = name.split(".")
    own = [word.lower() for word in _WORD.findall(last)]
    words = [word.lower() for word in _WORD.findall("".join(groups[-1:]))][-1:] + own
    if own[-2:] == ["use", "wandb"]:  # It takes a switch or the key itself.
        return "possible"
    if own[-2:] in (["webhook", "url"], ["webhook", "uri"]) or own[-3:] == ["access", "key", "id"]:
        return "sure"
    if not own or own[-1] in _ORDINARY_AFTER:
        return None
    doubtful: Certainty = "likely" if last.isupper() else "possible"
    for index in reversed(range(len(words) - len(own), len(words))):
        word, before, is_last = words[index], words[index - 1] if index else "", index == len(words) - 1
        if _PASSWORD.fullmatch(word):
            return "sure" if is_last else doubtful
        if before in _ORDINARY_BEFORE:
            continue
        if word in _SHORT_FOR_PASSWORD and is_last and len(own) > 1:
            return "sure" if last.isupper() or before == "db" else doubtful
        if word == "token" and is_last:
            return "sure"
        if word in ("key", "keys", "token", "tokens") and before in _ISSUERS:
            return "sure" if is_last or last.isupper() else doubtful
        if word == "token" or (word in ("key", "keys") and (last.isupper() or (is_last and len(own) > 1))):
            return doubtful
    return None
