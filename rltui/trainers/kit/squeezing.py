"""Source without its layout, so that no formatter and no change of quoting decides whether a trait is found."""

from __future__ import annotations

import re
from functools import cache

_TOKEN = re.compile(
    r"""(?=[#'"()\[\]{}\\rbfuRBFU])(?:
      (?P<comment>\#[^\n]*|\\\n)
    | (?:\b[rbfuRBFU]{1,2})?(?P<text>(?P<long>\"\"\"|''')(?:[^\\]|\\.)*?(?P=long)
                                     |"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    | (?P<opening>[(\[{])
    | [)\]}])""",
    re.VERBOSE | re.DOTALL,
)
# A parenthesis after one of these groups or wraps. One that belongs to a call or to arithmetic stays.
_BEFORE_WRAPPING = re.compile(r"(?:[=,:(\[{]|\b(?:assert|if|elif|else|while|return|and|or|not|in))\Z")
_ESCAPED_LAYOUT = re.compile(r"""\\[nt\n'"]""")
_QUOTES = str.maketrans("", "", "'\"`\u2018\u2019\u201c\u201d")
_LAST_COMMA = re.compile(r",(?=[)\]}])")


def squeeze(source: str) -> str:
    """Drops comments, docstrings, white space, quotes, backticks, wrapping parentheses and trailing commas.

    It needn't be valid Python, so a fork written for a newer interpreter is read too.
    """
    pieces: list[str] = []
    is_kept: list[bool] = []
    before, end = "", 0
    for token in _TOKEN.finditer(source):
        code, end = source[end : token.start()], token.end()
        pieces.append(code)
        before = code.rstrip()[-8:] or before
        if token["comment"]:
            continue
        if token["text"]:
            is_docstring = token["long"] and not is_kept and not before.endswith("=")
            pieces.append("" if is_docstring else _ESCAPED_LAYOUT.sub("", token["text"]))
        elif token["opening"]:
            is_kept.append(token[0] != "(" or not _BEFORE_WRAPPING.search(before))
            pieces.append(token[0] * is_kept[-1])
        elif not is_kept or is_kept.pop():
            pieces.append(token[0])
        before = token[0][-1]
    return _LAST_COMMA.sub("", _without_layout("".join(pieces) + source[end:]))


def holds(squeezed: str, pattern: str) -> bool:
    """The pattern may be written with spaces and quotes, as the code is. They count for nothing."""
    return _compiled(pattern).search(squeezed) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(_without_layout(pattern))


def _without_layout(text: str) -> str:
    return "".join(text.split()).translate(_QUOTES)
