"""Writes rltui/trainers/areal/releases.json. Usage: make_areal_table.py CLONE_OF_AREAL"""

import sys
from functools import partial
from pathlib import Path

from rltui.trainers.areal.releases import FIELD, MARKERS, RELEASES
from rltui.trainers.areal.schema import CLI_ARGS, read_classes
from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import read, releases


def entries(repository: Path, release: str) -> dict[str, object]:
    source = partial(read, repository, release)
    fields = {FIELD + name: row for name, row in read_classes(source(CLI_ARGS) or "").items()}
    return {**fields, **{TRAIT + name: path for name, path in find_traits(MARKERS, source).items()}}


if __name__ == "__main__":
    clone = Path(sys.argv[1])
    names = [name for name in releases(clone, "0.5.0") if "post" not in name]
    ReleaseTable.of({name: entries(clone, name) for name in names}).write(RELEASES.table_path)
