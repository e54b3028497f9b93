"""Glob and regex matching, in bounded time."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

Spend = Callable[[int], None]
_CLASSES = {
    "alpha": "A-Za-z",
    "digit": "0-9",
    "alnum": "A-Za-z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": " \t\n\r",
    "blank": " \t",
}
_LONGEST_PATTERN = 1000
_MOST_BACKTRACKING = 10**8


def with_ranges(pattern: str) -> str:
    """Spell out `[:digit:]` and the like."""
    return re.sub(r"\[:(\w+):\]", lambda match: _CLASSES.get(match[1], match[0]), pattern)


def glob_escape(text: str) -> str:
    return re.sub(r"([*?[(])", r"[\1]", text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    choices = [pattern]
    if group := re.search(r"([@?])\(([^()]*)\)", pattern):
        options = group[2].split("|") + [""] * (group[1] == "?")
        choices = [pattern[: group.start()] + option + pattern[group.end() :] for option in options]
    try:
        return re.compile("|".join(fnmatch.translate(with_ranges(each).replace("[^", "[!")) for each in choices))
    except re.error:
        return re.compile(re.escape(pattern) + r"\Z")


def matches(pattern: str, text: str, spend: Spend) -> bool:
    spend(1 + len(text) * len(pattern) // 1000)
    return pattern == text if len(pattern) > _LONGEST_PATTERN else bool(_compiled(pattern).match(text))


def trimmed(text: str, operator: str, pattern: str, spend: Spend) -> tuple[int, int]:
    """The span that `#`, `##`, `%` or `%%` leaves."""
    sizes = range(len(text) + 1)
    for size in reversed(sizes) if len(operator) == 2 else sizes:
        if operator[0] == "#" and matches(pattern, text[:size], spend):
            return size, len(text)
        if operator[0] == "%" and matches(pattern, text[len(text) - size :], spend):
            return 0, len(text) - size
    return 0, len(text)


def occurrences(text: str, operator: str, pattern: str, spend: Spend) -> Iterator[tuple[int, int]]:
    """The spans that `/`, `//`, `/#` or `/%` replaces."""
    if operator in ("/#", "/%"):
        start, end = trimmed(text, operator[1] * 2, pattern, spend)
        if end - start < len(text) or not pattern:
            yield (0, start) if operator == "/#" else (end, len(text))
        return
    start = 0
    while pattern and start < len(text):
        longest = len(text) if "*" in pattern else min(len(text), start + len(pattern))
        end = next((end for end in range(longest, start, -1) if matches(pattern, text[start:end], spend)), start)
        if end > start:
            yield start, end
            if operator == "/":
                return
        start = max(end, start + 1)


def safe_regex(pattern: str, text: str, spend: Spend) -> re.Pattern[str] | None:
    """None when it is invalid, or might backtrack on `text` for too long."""
    if len(pattern) > _LONGEST_PATTERN or re.search(r"\(\?|\{\d{3}|\[\[(?!:)|--|&&|\|\||~~", pattern):
        return None
    repeats = len(re.findall(r"[*+{]", pattern))
    cost = (len(text) + 1) ** min(repeats + (not pattern.startswith("^")), 9) * 2 ** (
        pattern.count("?") + pattern.count(")(")
    )
    if groups := len(re.findall(r"\)[*+{]", pattern)):
        cost = (repeats + pattern.count("|")) ** min(len(text) * groups, 99)
    if cost > _MOST_BACKTRACKING:
        return None
    spend(cost // 1000)
    try:
        return re.compile(with_ranges(pattern))
    except re.error:
        return None
