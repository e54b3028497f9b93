"""The XDG base folders of the machine that this runs on."""

from __future__ import annotations

import os

DEFAULTS = {"config": "~/.config", "state": "~/.local/state", "data": "~/.local/share", "cache": "~/.cache"}


def xdg_folder(kind: str) -> str:
    base = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    # The specification says to ignore a relative path.
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(DEFAULTS[kind]), "rltui")


def runs_folder() -> str:
    return os.path.join(xdg_folder("state"), "runs")


def make_private(folder: str) -> None:
    os.makedirs(folder, mode=0o700, exist_ok=True)
