"""Rebuild the bundled keys, stock values and traits of EasyR1's releases, and of its main branch.

python -m scripts.tables.make_easyr1_table REPOSITORY
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Any

from rltui.launchfile.yaml import yamlfile
from rltui.trainers.easyr1.releases import TABLE
from rltui.trainers.easyr1.source import STOCK_CONFIG, entries
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import git, pinned, releases


def revisions(repository: Path) -> dict[str, str]:
    """By version. Most users run the main branch, so it is listed under the version that it states."""
    (unreleased,) = re.findall(r'__version__ = "(.*)"', git(repository, "show", "HEAD:verl/__init__.py") or "")
    return {release: f"v{release}" for release in releases(repository)} | {unreleased: "HEAD"}


def table_entries(repository: Path, revision: str) -> dict[str, Any]:
    def read(path: str) -> str | None:
        return git(repository, "show", f"{revision}:{path}")

    stock = yamlfile.flatten(yamlfile.load(read(STOCK_CONFIG) or ""))
    vllm = pinned(read("Dockerfile"), "vllm")
    return entries(read) | {f"stock:{key}": value for key, value in stock.items()} | {"vllm": vllm}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    found = {name: table_entries(repository, revision) for name, revision in revisions(repository).items()}
    ReleaseTable.of(found).write(TABLE)


if __name__ == "__main__":
    main()
