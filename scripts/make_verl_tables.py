"""Rebuild the bundled keys, defaults and traits of verl's releases and of Search-R1.

python scripts/make_verl_tables.py VERL_REPOSITORY SEARCH_R1_REPOSITORY [WHEEL...]

A wheel gives a release that is newer than the tags.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rltui.hosts.local import LocalHost
from rltui.trainers.source import ReleaseTable, SourceTree
from rltui.trainers.verl.codebase import TABLES, read_codebase, table_entries
from rltui.trainers.verl.entry import STOCK_FOLDER

CONFIG_FOLDERS = (STOCK_FOLDER, "recipe/dapo/config", "recipe/entropy/config")
NOT_RL = re.compile(r"sft_trainer|evaluation|generation")
# A candidate, a post-release that a later one replaced, and one that changed only packaging.
SKIPPED_TAGS = re.compile(r"rc|v0\.2\.0\.post1|v0\.3\.0\.post0")


def release_tags(repository: Path) -> list[str]:
    listed = subprocess.check_output(["git", "-C", repository, "tag", "--sort=version:refname"], text=True)
    return [tag for tag in listed.split() if re.match(r"v\d", tag) and not SKIPPED_TAGS.search(tag)]


@contextmanager
def checked_out(repository: Path, ref: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", repository, "archive", ref])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def entries_at(repository: Path, ref: str) -> dict[str, object]:
    with checked_out(repository, ref) as folder:
        return entries_in(folder)


def wheel_entries(wheel: Path) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(wheel) as archive:
        archive.extractall(name)
        folder = Path(name)
        next(folder.glob("*.dist-info/METADATA")).rename(folder / "requirements.txt")  # It names the pinned vLLM.
        return entries_in(folder)


def entries_in(folder: Path) -> dict[str, object]:
    codebase = read_codebase(SourceTree(LocalHost(), str(folder)), folder.name, CONFIG_FOLDERS)
    files = {path: text for path, text in codebase.files.items() if not NOT_RL.search(path)}
    return table_entries(replace(codebase, files=files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verl", type=Path)
    parser.add_argument("search_r1", type=Path)
    parser.add_argument("wheels", type=Path, nargs="*", help="oldest first")
    repositories = parser.parse_args()
    releases = {tag.removeprefix("v"): entries_at(repositories.verl, tag) for tag in release_tags(repositories.verl)}
    releases |= {wheel.name.split("-")[1]: wheel_entries(wheel) for wheel in repositories.wheels}
    ReleaseTable.of(releases).write(TABLES / "verl.json")
    ReleaseTable.of({"main": entries_at(repositories.search_r1, "HEAD")}).write(TABLES / "search-r1.json")


if __name__ == "__main__":
    main()
