"""The files that decide what a run does, as digests, so that a later attempt can tell if they are the same."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from typing import Iterator, Mapping, Sequence

from rltui.agent.disk.files import read
from rltui.agent.storage.records import Record

MOST_SOURCES = 400
LARGEST_BYTES = 4 * 2**20
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|[\w., \t]+)", re.MULTILINE)


def digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()


def digest_of(path: str) -> str | None:
    data = _content(path)
    return None if data is None else digest(data)


def fingerprint(read_by_plan: Sequence[str], named: Sequence[str], roots: Sequence[str]) -> dict[str, str | None]:
    """`named` files count if they exist. Python files bring along what they import from `roots`, and their configs."""
    found = {path: digest_of(path) for path in read_by_plan}
    sources = [path for path in dict.fromkeys((*read_by_plan, *named)) if os.path.isfile(path)]
    for path in [path for path in sources if path.endswith(".py")]:
        beside = os.path.join(glob.escape(os.path.dirname(path)), "conf*", "**", "*.y*ml")
        sources += sorted(glob.glob(beside, recursive=True))[:MOST_SOURCES]
    seen = set(sources)
    for path in sources:  # It grows meanwhile.
        if path.endswith(".py") and len(sources) < MOST_SOURCES:
            imported = [file for file in dict.fromkeys(_imported(path, roots)) if file not in seen]
            seen.update(imported)
            sources += imported
    return {**found, **{path: digest_of(path) for path in sources}}


def changed(inputs: Mapping[str, str | None]) -> list[str]:
    return [path for path, recorded in inputs.items() if digest_of(path) != recorded]


def changed_inputs(run: Record) -> str | None:
    """Their names, as a phrase."""
    names = [os.path.relpath(path, run["cwd"]) for path in changed(run.get("inputs", {}))]
    more = f" and {len(names) - 1} more file{'s' if names[2:] else ''}" if names[1:] else ""
    return names[0] + more if names else None


def queued_note(run: Record) -> str | None:
    """A job in a queue reads its files only when it starts."""
    names = changed_inputs(run) if run.get("target") != "ray" else None  # Ray has its own copy of them.
    return names and f"{names} changed while it was queued, so it doesn't run what was planned."


def _content(path: str) -> bytes | None:
    try:
        return read(path, 0, LARGEST_BYTES) if os.path.isfile(path) else None
    except OSError:
        return None


def _imported(path: str, roots: Sequence[str]) -> Iterator[str]:
    folder = os.path.dirname(path)
    for package, names in _IMPORT.findall((_content(path) or b"").decode(errors="replace")):
        dots = len(package) - len(package.lstrip("."))
        starts = [os.path.join(folder, *[".."] * (dots - 1))] if dots else [folder, *roots]
        modules = [package, *(f"{package}.{name}" for name in re.findall(r"(?:^|[(,])\s*([\w.]+)", names))]
        for stem in (os.path.join(start, *module.split(".")) for start in starts for module in modules if module):
            files = (os.path.normpath(stem) + ".py", os.path.normpath(os.path.join(stem, "__init__.py")))
            yield from filter(os.path.isfile, files)
