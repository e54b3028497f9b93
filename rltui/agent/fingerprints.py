"""Lets a later reader of a run's log recognize the secrets that the job had, without storing them."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from rltui.agent import secrecy
from rltui.agent.records import Record
from rltui.agent.runfolder import RunFolder
from rltui.agent.sealing import machine_salt

FINGERPRINTS = "fingerprints.json"


def record_fingerprints(folder: RunFolder, run: Record) -> None:
    secrecy.learn_values(os.environ, run)
    values = secrecy.known_secrets()
    if values:
        salt = machine_salt()
        spellings = (spelling for value in values for spelling in secrecy.spellings_of(value))
        folder.write(FINGERPRINTS, {"fingerprints": [secrecy.fingerprint_of(text, salt) for text in spellings]})


def read_fingerprints(data: bytes) -> None:
    """The file may lie beside any log, so it may be anything."""
    with suppress(ValueError, TypeError, KeyError):
        rows = json.loads(data)["fingerprints"]
        secrecy.learn_fingerprints(
            [
                secrecy.Fingerprint(str(salt), int(size), bool(spaces), str(digest))
                for salt, size, spaces, digest in rows
            ]
        )
