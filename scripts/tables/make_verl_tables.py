"""Rebuild the bundled keys, defaults and traits of verl's releases and of Search-R1.

python -m scripts.tables.make_verl_tables VERL_REPOSITORY SEARCH_R1_REPOSITORY [WHEEL...]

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
from pathlib import Path

from rltui.hosts.local import LocalHost
from rltui.trainers.kit.layers.hydra.stock_configs import read_configs
from rltui.trainers.source import ReleaseTable, SourceTree
from rltui.trainers.verl.entry import STOCK_FOLDER
from rltui.trainers.verl.stock import SEARCH_R1_TABLE, VERL_TABLE, read_code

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
    tree = SourceTree(LocalHost(), str(folder))
    files = {path: text for path, text in read_configs(tree, *CONFIG_FOLDERS).items() if not NOT_RL.search(path)}
    return read_code(tree, files).table_entries()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verl", type=Path)
    parser.add_argument("search_r1", type=Path)
    parser.add_argument("wheels", type=Path, nargs="*", help="oldest first")
    repositories = parser.parse_args()
    releases = {tag.removeprefix("v"): entries_at(repositories.verl, tag) for tag in release_tags(repositories.verl)}
    releases |= {wheel.name.split("-")[1]: wheel_entries(wheel) for wheel in repositories.wheels}
    ReleaseTable.of(releases).write(VERL_TABLE)
    ReleaseTable.of({"main": entries_at(repositories.search_r1, "HEAD")}).write(SEARCH_R1_TABLE)


if __name__ == "__main__":
    main()
