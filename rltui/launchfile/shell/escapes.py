"""Backslash escapes as `$'...'`, `printf` and `echo -e` read them, and text spelt for each kind of quote."""

from __future__ import annotations

import re

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|([0-7]{1,3})|([abeEfnrtv\\'\"?]))")
_LETTERS = dict(zip("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v", strict=True))
_CONTROL = re.compile(r"([\x01-\x08\x0b-\x1f\x7f])")
_BARE = re.compile(r"[\w@%+=:,./-]+")
_BARE_LIST = re.compile(r"[\w@%+=:,./\[\]-]+")


def unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[4]:
            return _LETTERS.get(match[4], match[4])
        return chr(int(match[3], 8) if match[3] else int(match[1] or match[2], 16))

    return _ESCAPE.sub(character, text)


def quoted_word(text: str, like: str = "") -> str:
    """One word that expands to `text`, bare where that is safe. `like` is what it replaces."""
    if (_BARE_LIST if "[" in like else _BARE).fullmatch(text):
        return text
    quote = '"' if "'" in text and not re.search(r'["$`\\!]', text) else "'"
    return f"{quote}{spelt_inside(text, quote)}{quote}"


def spelt_inside(text: str, quote: str, like: str = "") -> str | None:
    """`text` as it must be written where `Site.quote` is `quote`; None when it can't be."""
    if quote == "raw":
        return text
    if not quote:
        return quoted_word(text, like)
    if quote == "<<":
        return re.sub(r"([\\$`])", r"\\\1", text)
    if quote == '"{' and (
        _CONTROL.search(text) or text.count("'") % 2 or ("'" in text and re.search(r'["$`\\}]', text))
    ):
        return None  # Bash pairs single quotes here while it parses, though it then keeps them.
    if quote == "'":
        escaped = text.replace("'", "'\\''")
    else:
        escaped = re.sub(r'([\\$`"}])' if quote == '"{' else r'([\\$`"])', r"\\\1", text)
    return _CONTROL.sub(lambda match: f"{quote}$'\\x{ord(match[1]):02x}'{quote}", escaped)
