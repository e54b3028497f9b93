"""Rebuild the bundled keys and traits of prime-rl's releases, and of its main branch.

python -m scripts.tables.make_prime_rl_table REPOSITORY
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Any

from rltui.trainers.prime_rl.releases import TABLE
from rltui.trainers.prime_rl.source import entries
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import git, releases

FIRST_WITH_A_DEPLOYMENT_TABLE = "0.5.0"


def table_entries(repository: Path, release: str) -> dict[str, Any]:
    def read(path: str) -> str | None:
        return git(repository, "show", f"v{release}:{path}")

    return entries(read) | {"vllm": re.findall(r'"vllm>=([\d.]+)', read("pyproject.toml") or "")[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    # Every commit of the main branch has a tag.
    latest = (git(repository, "describe", "--tags", "--abbrev=0") or "").strip().removeprefix("v")
    names = [*releases(repository, FIRST_WITH_A_DEPLOYMENT_TABLE), latest]
    ReleaseTable.of({name: table_entries(repository, name) for name in names}).write(TABLE)


if __name__ == "__main__":
    main()
