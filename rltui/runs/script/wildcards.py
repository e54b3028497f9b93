"""Paths with parts that only running could tell, such as `$(date +%s)`."""

from __future__ import annotations

import glob
import posixpath
import re

_UNKNOWN = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)|\$\{(?:[^{}]|\{[^{}]*\})*\}|`[^`]*`|\$(?:\w+|\$)")


def as_pattern(path: str, cwd: str) -> str | None:
    """A glob for it; None when so little is known that any file might match."""
    parts = _UNKNOWN.split(path)
    if not parts[0] and (len(parts) == 1 or parts[1].startswith("/") or not any(parts)):
        return None
    return posixpath.join(glob.escape(cwd), "*".join(map(glob.escape, parts)))
