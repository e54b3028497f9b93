"""Counts and samples the lines of a data file where it lies, so that it needn't cross the network."""

from __future__ import annotations

import gzip
from functools import partial
from typing import Any

LONGEST_LINE = 16 * 2**20


def sample(path: str, most_lines: int, most_bytes: int) -> dict[str, Any]:
    """Evenly spaced lines, joined: whenever the sample outgrows a bound, every other line is let go."""
    kept: list[bytes] = []
    rows = size = 0
    stride = 1
    with gzip.open(path, "rb") if path.endswith(".gz") else open(path, "rb") as file:
        for line in iter(partial(file.readline, LONGEST_LINE), b""):
            if len(line) == LONGEST_LINE:
                return {"rows": None, "lines": b""}
            if line.isspace():
                continue
            if rows % stride == 0:
                kept.append(line.strip())
                size += len(line)
                if len(kept) > 1 and (len(kept) > most_lines or size > most_bytes):
                    kept, stride = kept[::2], stride * 2
                    size = sum(map(len, kept))
            rows += 1
    return {"rows": rows, "lines": b"\n".join(kept)}
