"""Writes rltui/trainers/skyrl/releases.json from unpacked releases of SkyRL.

    python -m scripts.tables.make_skyrl_table FOLDER

FOLDER holds a folder for each release, named `0.3.0` for `skyrl` and `train-0.3.0` for `skyrl-train`. Each is an
unpacked wheel, or the folder of a tag's checkout that holds the package and its pyproject.toml.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

from rltui.hosts.local import LocalHost
from rltui.trainers.skyrl.code import SkyRlCode
from rltui.trainers.skyrl.recognition import HYDRA_PACKAGE, PACKAGE
from rltui.trainers.skyrl.releases import OLD_SERIES, RELEASES
from rltui.trainers.source import ReleaseTable, SourceTree, parse_version


def release_folders(folder: Path) -> list[Path]:
    """Oldest first."""

    def age(each: Path) -> tuple[bool, object]:
        return not each.name.startswith(OLD_SERIES), parse_version(each.name.removeprefix(OLD_SERIES))

    return sorted(folder.resolve().iterdir(), key=age)


def entries(folder: Path) -> dict[str, object]:
    package = HYDRA_PACKAGE if folder.name.startswith(OLD_SERIES) else PACKAGE
    pins = "".join(path.read_text() for path in (*folder.glob("pyproject.toml"), *folder.glob("*.dist-info/METADATA")))
    code = SkyRlCode.read(SourceTree(LocalHost(), str(folder)), package)
    return {**code.table_entries(), "vllm": re.findall(r"vllm==([\d.]+)", pins)[0]}


if __name__ == "__main__":
    ReleaseTable.of({each.name: entries(each) for each in release_folders(Path(sys.argv[1]))}).write(
        RELEASES.table_path
    )
