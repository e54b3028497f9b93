"""Shell commands that rebuild a staged script on a cluster's node, which may not see the run's folder."""

from __future__ import annotations

import os
import posixpath
import shlex


def unpacking_steps(folder: str, path: str, data: bytes) -> list[str]:
    """They end in the folder from which the staged command starts. `$RLTUI_STAGE` holds everything that they make."""
    return [
        'export RLTUI_START_FOLDER="$PWD"',
        'RLTUI_STAGE="$(mktemp -d 2>/dev/null || TMPDIR=/tmp mktemp -d)"',  # TMPDIR may be the login node's.
        'cd "$RLTUI_STAGE"',
        f"mkdir -p {shlex.quote(folder)} {shlex.quote(posixpath.dirname(path))}",
        writing(data, shlex.quote(path)),
        f"cd {shlex.quote(folder)}",
    ]


def writing(data: bytes, quoted_path: str) -> str:
    return f"printf %s {shlex.quote(os.fsdecode(data))} >{quoted_path}"
