"""Reads the tables of versions that are known to fail: the general one, and the one in a trainer's folder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rltui.findings import Fix, InputError
from rltui.launchfile.yaml import yamlfile

Combination = Mapping[str, Any]
_REQUIRED = {"id": str, "when": dict, "severity": str, "title": str, "cause": str, "fixes": list, "sources": list}
_OPTIONAL = {"uses": str, "trainers": list, "releases": str, "key": str, "gpu": str, "command": str}


class VersionTable(NamedTuple):
    combinations: Sequence[Combination] = ()
    separate_workers: bool = False
    problem: str | None = None
    """Why a plug-in's file was left out."""


def known_bad(trainer_folder: Path) -> list[Combination]:
    return [*table_in(Path(__file__).parent).combinations, *table_in(trainer_folder).combinations]


@cache
def table_in(folder: Path) -> VersionTable:
    path = Path(folder, "known_bad.yaml")
    if not path.is_file():
        return VersionTable()
    try:
        fields = yamlfile.load(path.read_text(encoding="utf-8"), path.name)
        if not isinstance(fields, dict):
            raise ValueError("It must be a mapping of fields.")
        return VersionTable(list(map(_checked, fields.get("combinations", ()))), bool(fields.get("separate_workers")))
    except (OSError, InputError, TypeError, ValueError) as error:
        return VersionTable(problem=f"{path} can't be used: {error}")


def _checked(entry: object) -> Combination:
    from packaging.specifiers import SpecifierSet

    if not isinstance(entry, dict):
        raise ValueError("Each combination must be a mapping of fields.")
    for name, kind in {**_REQUIRED, **_OPTIONAL}.items():
        if (name in entry or name in _REQUIRED) and not isinstance(entry.get(name), kind):
            raise ValueError(f"{entry.get('id', 'A combination')} needs a {kind.__name__} for {name}.")
    if entry["severity"] not in ("error", "warning"):
        raise ValueError(f"{entry['id']} needs error or warning for severity.")
    for allowed in (*entry["when"].values(), entry.get("releases", "")):
        SpecifierSet(str(allowed))
    for fix in entry["fixes"]:
        Fix(**fix)
    return entry
