"""Brace expansion: `a{b,c}` and `{1..4}`."""

from __future__ import annotations

import re
from collections.abc import Callable

from rltui.launchfile.limits import NESTING, WORDS, LimitError
from rltui.launchfile.shell.syntax import Characters, Part
from rltui.launchfile.shell.text import Text

_SEQUENCE = re.compile(r"(?:(-?\d{1,18})\.\.(-?\d{1,18})|([A-Za-z])\.\.([A-Za-z]))(?:\.\.-?(\d{1,18}))?")


def expand_braces(parts: list[Part], spend: Callable[[int], None]) -> list[list[Part]]:
    if "{" not in "".join(map(_bare, parts)):
        return [parts]
    split: list[Part] = []
    for part in parts:
        if isinstance(part, Characters) and _bare(part):
            spans = (match.span() for match in re.finditer(r"[{},]|[^{},]+", part.value.text))
            split += [Characters(part.value.slice(*span), False) for span in spans]
        else:
            split.append(part)
    expanded = _expand(split, spend, 0)
    return [parts] if expanded == [split] else expanded


def counted(values: range) -> range:
    if values[WORDS:]:
        raise LimitError(f"expands to over {WORDS:,} words")
    return values


def _bare(part: Part) -> str:
    return part.value.text if isinstance(part, Characters) and not part.is_quoted else ""


def _expand(parts: list[Part], spend: Callable[[int], None], depth: int) -> list[list[Part]]:
    if depth > NESTING:
        raise LimitError(f"has over {NESTING} brace expansions in one word")
    for opening in (at for at, part in enumerate(parts) if _bare(part) == "{"):
        spend(len(parts))
        choices, closing = _choices(parts, opening)
        if choices:
            middles = [each for choice in choices for each in _expand(choice, spend, depth + 1)]
            tails = _expand(parts[closing + 1 :], spend, depth + 1)
            spend(len(counted(range(len(middles) * len(tails)))) * len(parts))
            return [parts[:opening] + middle + tail for middle in middles for tail in tails]
    return [parts]


def _choices(parts: list[Part], opening: int) -> tuple[list[list[Part]], int]:
    choices: list[list[Part]] = [[]]
    depth = 0
    for at in range(opening + 1, len(parts)):
        sign = _bare(parts[at])
        if sign == "}" and not depth:
            return (choices if len(choices) > 1 else _sequence(choices[0])), at
        depth += (sign == "{") - (sign == "}")
        if sign == "," and not depth:
            choices.append([])
        else:
            choices[-1].append(parts[at])
    return [], opening


def _sequence(parts: list[Part]) -> list[list[Part]]:
    match = _SEQUENCE.fullmatch(_bare(parts[0])) if len(parts) == 1 else None
    if match is None:
        return []
    first, last = (int(match[1]), int(match[2])) if match[1] else (ord(match[3]), ord(match[4]))
    direction = 1 if last >= first else -1
    values = counted(range(first, last + direction, direction * (int(match[5] or 1) or 1)))
    is_padded = match[1] and any(re.match(r"-?0\d", end) for end in match.group(1, 2))
    width = max(len(match[1]), len(match[2])) if is_padded else 0
    return [[Characters(Text(str(value).zfill(width) if match[1] else chr(value)), False)] for value in values]
