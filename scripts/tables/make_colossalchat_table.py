"""Make the bundled table of ColossalChat's flags and rules.

python -m scripts.tables.make_colossalchat_table COLOSSALAI_REPO
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from rltui.trainers.colossalchat.releases import MARKERS, RELEASES
from rltui.trainers.colossalchat.scripts import SCRIPTS
from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.schemas.argparse import read_flags
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import git
from scripts.tables.make_trl_tables import git_reader

# Most people ran it from a clone, so the commits at which its loop changed count as releases too.
COMMITS = ("b0ce5a103", "739cfe336", "2a951955a", "b03d64d01")


def entries_at(repo: Path, ref: str) -> dict[str, object]:
    in_repo = git_reader(repo, ref)

    def read(path: str) -> str | None:
        return in_repo(f"applications/ColossalChat/{path}") or in_repo(f"applications/Chat/{path}")

    flags = {
        f"{script}:{flag.key}": flag.to_json()
        for script, path in SCRIPTS.items()
        for flag in read_flags(read(path) or "")
    }
    return flags and flags | {TRAIT + name: path for name, path in find_traits(MARKERS, read).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo", type=Path)
    repo = parser.parse_args().repo
    tags = re.findall(r"^v\d+\.\d+\.\d+$", git(repo, "tag", "--contains", COMMITS[0]) or "", re.MULTILINE)
    head = (git(repo, "rev-parse", "--short=9", "HEAD") or "").strip()
    refs = sorted((*COMMITS, *tags, head), key=lambda ref: int(git(repo, "rev-list", "--count", ref) or 0))
    releases = {ref.removeprefix("v"): entries_at(repo, ref) for ref in refs}
    ReleaseTable.of({name: entries for name, entries in releases.items() if entries}).write(RELEASES.table_path)


if __name__ == "__main__":
    main()
