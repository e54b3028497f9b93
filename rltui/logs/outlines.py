"""Metrics that are nested, and named by their path: in JSON, or as indented `name: number` lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from rltui.logs.line import after_progress_bar, as_shown, split_prefixes

LONGEST_OUTLINE_BYTES = 1 << 15
_ENTRY = re.compile(r"( *)([\w.@+/-][^:]{0,200}):(?: (\S.*))?")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\.?nan|\.?inf)")
_OF_YAML = re.compile(r" *- .*| +\S.*")


def outline_as_json(data: bytes, *, is_all: bool) -> str | None:
    """The outline under the first line of `data`, which ends where its writer prints anything else.

    None while more of it may come. `is_all` says that nothing follows `data`.
    """
    *raw_lines, unfinished = data.split(b"\n")
    heading, *lines = [*raw_lines, *[unfinished] * is_all] or [b""]
    shown = as_shown(heading)
    after_bar = split_prefixes(after_progress_bar(shown.text) or "")
    writer = after_bar.process or shown.process
    values: dict[str, float] = {}
    sections: list[tuple[int, str]] = []
    for line in map(as_shown, lines):
        if line.process != writer or after_progress_bar(line.text) is not None:
            continue
        entry = _ENTRY.fullmatch(line.text.rstrip())
        if entry is None and _OF_YAML.fullmatch(line.text):
            continue
        # A top-level line of text is the next message, however like an entry it looks.
        if entry is None or (not entry[1] and " " in entry[2]):
            return json.dumps(values)
        sections = [*(each for each in sections if each[0] < len(entry[1])), (len(entry[1]), entry[2])]
        if entry[3] and _NUMBER.fullmatch(entry[3]):
            values["/".join(name for _, name in sections)] = float(re.sub(r"\.(?=[ni])", "", entry[3]))
    return json.dumps(values) if is_all or len(data) >= LONGEST_OUTLINE_BYTES else None


def json_pairs(text: str) -> tuple[tuple[str, ...], list[float]]:
    """Without a `step` at the top, which is no metric."""
    try:
        found = {name: value for name, value in _numbers(json.loads(text), "") if name != "step"}
    except (ValueError, RecursionError, OverflowError):
        found = {}
    return tuple(found), list(found.values())


def _numbers(tree: object, path: str) -> Iterator[tuple[str, float]]:
    if isinstance(tree, dict):
        for name, value in tree.items():
            yield from _numbers(value, f"{path}/{name}" if path else name)
    elif isinstance(tree, int | float) and not isinstance(tree, bool):
        yield path, float(tree)
