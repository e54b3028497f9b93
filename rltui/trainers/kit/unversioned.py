"""The releases of a trainer that states one set of keys and rules."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.kit.releases import KitRelease, Releases

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.source import SourceTree
    from rltui.trainers.trainer import SourceSearch


class Unversioned(Releases[KitRelease]):
    """It has no table and reads no source, so its problems have no trait and give their own sources."""

    def __init__(self, title: str) -> None:
        super().__init__(title=title, table_path=Path(), markers={}, marker_files=(), package="")

    def find(self, launch: Launch, search: SourceSearch) -> KitRelease:
        return self.bundled("", launch)

    def bundled(self, name: str, launch: Launch) -> KitRelease:
        return KitRelease(None, "inferred", nearest=name)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> None:
        return None

    def fitting(self, launch: Launch) -> Sequence[str]:
        return ()
