"""The config files that a release ships, read from its source or from a bundled table."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rltui.trainers.kit.layers.hydra.documents import Document
from rltui.trainers.source import SourceTree

FOLDER_DEPTH = 5
MOST_CONFIG_FILES = 300

StandIn = Callable[[str, Mapping[str, object]], str]


@dataclass(frozen=True, eq=False)
class StockConfigs:
    folder: str
    """Where the main ones lie in the repository."""
    files: Mapping[str, Document | str]
    """By their path in the repository. Text is parsed when it is first needed."""
    stand_in: StandIn
    """Names the file that is most like a config, given the name of a missing one or the values of a partial one."""

    @classmethod
    def from_table(cls, folder: str, entries: Mapping[str, object], stand_in: StandIn) -> StockConfigs:
        """Entries whose names aren't `path|key` are the trainer's own, and are passed over."""
        by_path: dict[str, dict[str, Any]] = {}
        for name, value in entries.items():
            path, bar, key = name.partition("|")
            if bar:
                by_path.setdefault(path, {})[key] = value
        files = {}
        for path, values in by_path.items():
            defaults, package = values.pop("@defaults", ()), values.pop("@package", None)
            files[folder + path if path.startswith("/") else path] = Document(values, defaults, package)
        return cls(folder, files, stand_in)

    def table_entries(self) -> dict[str, object]:
        entries: dict[str, object] = {}
        for path in self.files:
            if document := self.document(path):
                head = {"@defaults": document.defaults, "@package": document.package}
                values = {**document.values, **{name: value for name, value in head.items() if value}}
                entries |= {f"{path.removeprefix(self.folder)}|{key}": value for key, value in values.items()}
        return entries

    def document(self, path: str) -> Document | None:
        found = self.files.get(path)
        return Document.parse(found, path) if isinstance(found, str) else found


def read_configs(tree: SourceTree, *folders: str) -> dict[str, str]:
    """The YAML files in these folders and in their config groups."""
    paths = (path for top in folders for path in islice(_yaml_paths(tree, top), MOST_CONFIG_FILES))
    return {path: text for path in paths if (text := tree.read(path)) is not None}


def _yaml_paths(tree: SourceTree, top: str) -> Iterator[str]:
    """Shallowest first, since `top` may be a folder of anything."""
    folders = [(top, 1)]
    for folder, depth in folders:
        names = [name for name in tree.host.list_dir(posixpath.join(tree.root, folder)) if not name.startswith("_")]
        yield from (f"{folder}/{name}" for name in names if name.endswith(".yaml"))
        inner = [(f"{folder}/{name}", depth + 1) for name in names if "." not in name and depth < FOLDER_DEPTH]
        folders += inner[: max(0, MOST_CONFIG_FILES - len(folders))]
