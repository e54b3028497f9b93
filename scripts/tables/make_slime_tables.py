"""Rebuild the bundled flags and traits of slime's and miles's releases.

python -m scripts.tables.make_slime_tables SLIME_REPOSITORY MILES_REPOSITORY
"""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.slime.flags import declared_flags, reset_names
from rltui.trainers.slime.releases import FLAG, MEGATRON, MILES_RELEASES, SLIME_RELEASES, SlimeReleases
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import read, releases


def entries(family: SlimeReleases, repository: Path, release: str) -> dict[str, Any]:
    read_file = partial(read, repository, release)
    traits = {TRAIT + name: path for name, path in find_traits(family.markers, read_file).items()}
    source = read_file(family.marker_files[0]) or ""
    flags = {FLAG + flag.name: flag.to_json() for flag in declared_flags(source)}
    return {**traits, **flags, **{MEGATRON + name: True for name in reset_names(source)}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs=2)
    for family, repository in zip((SLIME_RELEASES, MILES_RELEASES), parser.parse_args().repositories, strict=True):
        by_release = {release: entries(family, repository, release) for release in releases(repository)}
        ReleaseTable.of(by_release).write(family.table_path)


if __name__ == "__main__":
    main()
