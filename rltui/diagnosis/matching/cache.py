"""Keeps the bundled rules in their parsed form, because reading and checking them takes longer than a small log."""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from rltui import findings
from rltui.agent.disk.files import write_atomically
from rltui.diagnosis.matching import checked_yaml, rule, rule_file
from rltui.diagnosis.matching.rule_file import RuleFile
from rltui.logs import patterns
from rltui.store.folders import cache_folder

_DEFINING_MODULES = (findings, checked_yaml, rule, rule_file, patterns)


def cached(paths: Iterable[Path], read: Callable[[], tuple[RuleFile, ...]]) -> tuple[RuleFile, ...]:
    """Its version is a digest of the rule files and of the code that reads them."""
    digest = hashlib.sha256(sys.version.encode())
    for path in (*paths, *(Path(str(module.__file__)) for module in _DEFINING_MODULES)):
        digest.update(bytes(path) + path.read_bytes())
    version, store = digest.digest(), cache_folder() / "rules.pickle"
    # A pickle is code, so only the user's own is loaded.
    with suppress(OSError, EOFError, pickle.PickleError), store.open("rb") as file:
        if os.fstat(file.fileno()).st_uid == os.getuid() and file.read(len(version)) == version:
            files: tuple[RuleFile, ...] = pickle.load(file)
            return files
    files = read()
    with suppress(OSError):
        store.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(str(store), version + pickle.dumps(files))
    return files
