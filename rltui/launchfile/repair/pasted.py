"""What surrounds a command copied from a web page, a chat or a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator

_FENCE = re.compile(r"^[ \t]*(?:```+|~~~+)[ \t]*([\w+-]*)[ \t]*\r?$\n?", re.MULTILINE)
_PROMPT = r"[ \t]*(?:\([\w./-]{1,80}\) ?){0,3}(?:[$%❯]|\[?[\w.-]{1,64}@[\w.-]{1,64}[: ][^\n$#]{0,200}[$#%])[ \u00a0]+"
_PROMPTS = re.compile(rf"^{_PROMPT}", re.MULTILINE)
_CONTINUED = re.compile(r"\\\n(> ?)?")
_INLINE_CODE = re.compile(r"\s*(`+)(?!\w*\s*\n)[^`]+(`+)\s*")
_SHELL_LANGUAGES = ("", "bash", "sh", "shell", "zsh", "console", "shell-session", "text")


def starts_like_paste(text: str) -> bool:
    start = text.lstrip()
    return bool(_FENCE.match(start) or re.match(_PROMPT, start) or _INLINE_CODE.fullmatch(start))


def fenced_blocks(text: str, languages: tuple[str, ...] = _SHELL_LANGUAGES) -> list[tuple[int, int]]:
    fences = list(_FENCE.finditer(text))
    ends = [fence.start() for fence in fences[1::2]] + [len(text)]
    blocks = zip(fences[::2], ends, strict=False)
    return [
        (fence.end(), end) for fence, end in blocks if fence[1].lower() in languages and text[fence.end() : end].strip()
    ]


def paste_wrapping(text: str) -> Iterator[tuple[int, int]]:
    """The spans to leave out: fences and the prose around them, and prompts."""
    if inline := _INLINE_CODE.fullmatch(text):
        yield from (inline.span(1), inline.span(2))
        return
    at = 0
    for start, end in fenced_blocks(text) or [(0, len(text))]:
        if start > at:
            yield at, start
        yield from (prompt.span() for prompt in _PROMPTS.finditer(text, start, end))
        at = end
        # A line that begins with `>` is a redirection, unless the terminal put one before every such line.
        continued = list(_CONTINUED.finditer(text, start, end))
        if all(line[1] for line in continued) and (
            len(continued) > 1 or re.search(r"\\\n> ?(?:-|\S+=)", text[start:end])
        ):
            yield from (line.span(1) for line in continued)
    if at < len(text):
        yield at, len(text)
