"""Rebuild the bundled fields and traits of ms-swift's releases.

python -m scripts.tables.make_ms_swift_table REPOSITORY
"""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.ms_swift.releases import RELEASES, read_fields
from rltui.trainers.ms_swift.traits import MARKERS
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import read, releases

OLDEST = "3.5.2"


def entries(repository: Path, release: str) -> dict[str, Any]:
    read_file = partial(read, repository, release)
    found: dict[str, Any] = {TRAIT + name: path for name, path in find_traits(MARKERS, read_file).items()}
    for program, fields in read_fields(read_file).items():
        found |= {f"{program}:{key}": field.to_json() for key, field in fields.items()}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    by_release = {release: entries(repository, release) for release in releases(repository, OLDEST)}
    ReleaseTable.of(by_release).write(RELEASES.table_path)


if __name__ == "__main__":
    main()
