"""Stores a trainer's verdicts on command lines as one small table for each release."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path


def write_verdicts(path: Path, verdicts: Sequence[tuple[str, object, Sequence[str]]]) -> None:
    """A table's first row has the arguments' names. The others have a verdict, then what follows each name, or null."""
    tables = []
    for release in dict.fromkeys(release for release, _, _ in verdicts):
        launches = [
            (verdict, dict(word.partition("=")[::2] for word in words))
            for of, verdict, words in verdicts
            if of == release
        ]
        names = sorted({name for _, given in launches for name in given})
        rows = [["verdict", *names], *([verdict, *map(given.get, names)] for verdict, given in launches)]
        lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
        tables.append(f"{json.dumps(release)}:[\n{lines}\n]")
    path.write_text("{" + ",\n".join(tables) + "}\n")
