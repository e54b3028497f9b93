"""The user's choices, in settings.json."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rltui.agent.storage.records import VERSION, write_record
from rltui.findings import InputError
from rltui.store.folders import config_folder


@dataclass(frozen=True)
class UserSettings:
    theme: str = "dark"
    bell: bool = True
    """Whether the monitor rings and notifies the terminal on failure, finish or a stall."""
    notify_command: str = ""
    """A shell command that the supervisor runs on those events, attached or not."""
    stall_minutes: float = 15
    """The shortest silence that the supervisor calls a stall."""


def settings_path() -> Path:
    return config_folder() / "settings.json"


def load_settings() -> UserSettings:
    """InputError when the file is damaged, so that a typing slip never silently turns notifications off."""
    stored = _stored()
    chosen = {field.name: stored.get(field.name, field.default) for field in fields(UserSettings)}
    for field in fields(UserSettings):
        kinds = (int, float) if field.type == "float" else (type(field.default),)
        if type(chosen[field.name]) not in kinds:
            raise InputError(f"{settings_path()}: {field.name} must be a value like {json.dumps(field.default)}.")
    return UserSettings(**chosen)


def unknown_settings() -> list[str]:
    """A warning for each. They are no error, since a later release may have written them."""
    known = [field.name for field in fields(UserSettings)]
    warnings = []
    for name in _stored():
        if name not in (*known, "version"):
            nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
            advice = f"Did you mean {nearest[0]}?" if nearest else f"The settings are {', '.join(known)}."
            warnings.append(f"{json.dumps(name)} is no setting, and is ignored. {advice} See {settings_path()}")
    return warnings


def change_settings(**changes: object) -> None:
    """Keeps whatever else the file holds."""
    if not write_record(str(settings_path()), {**_stored(), **changes}):
        raise InputError(f"Can't write {settings_path()}. Check the folder's permissions and free space.")


def _stored() -> dict[str, Any]:
    path = settings_path()
    try:
        stored = json.loads(path.read_bytes().strip() or b"{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Can't read {path}: {error}. Mend or delete it.") from None
    if not isinstance(stored, dict):
        raise InputError(f"{path} must hold one JSON object. Mend or delete it.")
    if stored.get("version", VERSION) != VERSION:
        version = json.dumps(stored["version"])
        raise InputError(f"{path} has version {version}, and this rltui reads {VERSION}. Upgrade rltui.")
    return stored
