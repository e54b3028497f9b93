"""Rebuild the bundled flags and traits of OpenRLHF's releases.

python -m scripts.tables.make_openrlhf_tables REPOSITORY
"""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.schemas.argparse import read_flags
from rltui.trainers.openrlhf.releases import DEEPSPEED_SCRIPT, RAY_SCRIPT, RELEASES
from rltui.trainers.openrlhf.traits import read_traits
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import pinned, read, releases

OLDEST = "0.5.0"


def entries(repository: Path, release: str) -> dict[str, Any]:
    read_file = partial(read, repository, release)
    found: dict[str, Any] = {TRAIT + name: path for name, path in read_traits(read_file).items()}
    for script in (RAY_SCRIPT, DEEPSPEED_SCRIPT):
        for flag in read_flags(read_file(f"openrlhf/cli/{script}.py") or ""):
            row = flag.to_json()
            found.setdefault(f"{script}:{row.pop('key')}", []).append(row)
    return found | {"vllm": pinned(read_file("setup.py"), "vllm")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    ReleaseTable.of({release: entries(repository, release) for release in releases(repository, OLDEST)}).write(
        RELEASES.table_path
    )


if __name__ == "__main__":
    main()
