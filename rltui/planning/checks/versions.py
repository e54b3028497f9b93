"""Installed versions against the table of combinations that are known to fail."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.findings import Finding, Fix

if TYPE_CHECKING:
    from rltui.planning.checks.subject import Subject


def no_known_bad_combination(subject: Subject) -> Iterator[Finding]:
    interpreter = subject.facts.interpreter
    if interpreter is None:
        return
    for entry in _table():
        if subject.trainer.name in entry["trainers"] and _all_match(entry["when"], interpreter.versions):
            installed = ", ".join(f"{name} {interpreter.versions[name]}" for name in entry["when"])
            yield Finding(
                entry["id"],
                "warning" if subject.runs_first("pip install") else entry["severity"],
                "dependency",
                entry["title"],
                f"{entry['cause']} {interpreter.path} has {installed}.",
                fixes=tuple(Fix(**fix) for fix in entry["fixes"]),
                sources=tuple(entry["sources"]),
            )


def _all_match(ranges: Mapping[str, str], versions: Mapping[str, str]) -> bool:
    return all(name in versions and _within(versions[name], allowed) for name, allowed in ranges.items())


@cache
def _within(version: str, allowed: str) -> bool:
    from packaging.specifiers import SpecifierSet
    from packaging.version import InvalidVersion, Version

    try:
        return Version(Version(version).base_version) in SpecifierSet(allowed)
    except InvalidVersion:
        return False


@cache
def _table() -> list[dict[str, Any]]:
    from rltui.launchfile import yamlfile

    return list(yamlfile.load(Path(__file__).with_name("known_bad.yaml").read_text(encoding="utf-8"))["combinations"])


CHECKS = (no_known_bad_combination,)
