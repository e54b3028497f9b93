"""Where rltui keeps things on this machine, following XDG. A folder may not exist yet."""

from __future__ import annotations

from pathlib import Path

from rltui.agent.disk.folders import xdg_folder


def config_folder() -> Path:
    """Settings, and the user's own themes and rules."""
    return Path(xdg_folder("config"))


def state_folder() -> Path:
    """Runs, and what was measured in them."""
    return Path(xdg_folder("state"))


def cache_folder() -> Path:
    """What can be made again."""
    return Path(xdg_folder("cache"))
