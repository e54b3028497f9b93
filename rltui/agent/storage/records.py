"""Small versioned JSON files that may be half-written, missing, or on a full disk."""

from __future__ import annotations

import json
import os
from typing import Any, Dict, Mapping

from rltui.agent.disk.files import write_atomically
from rltui.agent.disk.folders import make_private, xdg_folder
from rltui.agent.secrecy.sealing import SEAL, sealed, unsealed

VERSION = 1
Record = Dict[str, Any]


def encode_record(record: Mapping[str, Any]) -> bytes:
    """With its secrets sealed, so only this machine can read it whole."""
    return _encoded(sealed(record))


def _encoded(record: Mapping[str, Any]) -> bytes:
    return json.dumps({"version": VERSION, **record}, indent=1).encode() + b"\n"


def read_record(path: str) -> Record:
    """Empty when the file is missing, damaged or from a later format."""
    try:
        with open(path, "rb") as file:
            data = file.read()
        record = json.loads(data)
    except (OSError, ValueError):
        return {}
    record = unsealed(record) if SEAL.encode() in data else record
    return record if isinstance(record, dict) and record.pop("version", None) == VERSION else {}


def write_record(path: str, record: Mapping[str, Any]) -> bool:
    """False when it could not be written; the file is then as it was."""
    try:
        make_private(os.path.dirname(path))
        is_edited_by_hand = os.path.dirname(path) == os.path.normpath(xdg_folder("config"))
        write_atomically(path, _encoded(record) if is_edited_by_hand else encode_record(record))
    except OSError:
        return False
    return True
