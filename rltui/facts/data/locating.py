"""From what a config says to the files that hold the rows: files, globs, folders and cached hub datasets."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rltui.facts.hub import HubSettings
    from rltui.facts.known import DataQuestion
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch

DATA_SUFFIXES = (".parquet", ".arrow", ".jsonl", ".jsonl.gz", ".json", ".csv")
_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
_HUB_ID = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_ANY_SPLIT = re.compile(r"(?<![a-z])(train|test|val|valid|validation|dev|eval)(?![a-z])")
MOST_FOLDERS = 200


@dataclass(frozen=True)
class Located:
    files: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    unchecked: str | None = None


def locate(host: Host, launch: Launch, hub: HubSettings, question: DataQuestion) -> Located:
    files: list[str] = []
    missing: list[str] = []
    for path in question.paths:
        if "://" in path:
            return Located(unchecked=f"{path} is not a local file")
        place = launch.resolve(path)
        stat = host.stat(place)
        if stat and not stat.is_dir:
            files.append(place)
        elif not stat and question.hub_allowed and _HUB_ID.fullmatch(path) and not path.endswith(DATA_SUFFIXES):
            cached = _cached(host, hub, path, question)
            if not cached:
                return Located(unchecked=f"{path} is not in the Hugging Face cache")
            files.extend(cached)
        elif stat:
            inside = _of_split(host, place, question)
            if not inside:
                return Located(unchecked=f"the {question.split} files in {path} can't be told apart")
            files.extend(inside)
        else:
            folder, pattern = posixpath.split(place)
            matches = [posixpath.join(folder, name) for name in host.list_dir(folder) if fnmatchcase(name, pattern)]
            files.extend(matches)
            missing.extend([] if matches or "*" in folder else [place])
    return Located(tuple(files), tuple(missing))


def _cached(host: Host, hub: HubSettings, hub_id: str, question: DataQuestion) -> list[str]:
    """The arrow files that `datasets` prepared, else the repository's own files."""
    prepared = host.absolute(hub.datasets_cache)
    squeezed = _letters(hub_id)
    folders = [f"{prepared}/{name}" for name in host.list_dir(prepared) if _letters(name) == squeezed]
    snapshots = f"{host.absolute(hub.hub_cache)}/datasets--{hub_id.replace('/', '--')}/snapshots"
    folders += [f"{snapshots}/{name}" for name in host.list_dir(snapshots)]
    return next(filter(None, (_of_split(host, folder, question) for folder in folders)), [])


def _letters(name: str) -> str:
    """The cache respells a dataset's name in snake case."""
    return re.sub(r"[^a-z\d]", "", name.lower())


def _of_split(host: Host, folder: str, question: DataQuestion) -> list[str]:
    """Nothing when the choice is in doubt, as between two configs: a wrong file would give a false alarm."""
    names = list(_data_files(host, folder))
    if question.hub_config and any(question.hub_config in name.split("/") for name in names):
        names = [name for name in names if question.hub_config in name.split("/")]
    split = re.compile(rf"(?<![a-z]){re.escape(question.split.partition('[')[0].lower())}(?![a-z])")
    if any(_ANY_SPLIT.search(name.lower()) for name in names):
        names = [name for name in names if split.search(name.lower())]
    kinds = {(posixpath.dirname(name), posixpath.splitext(name)[1]) for name in names}
    return [posixpath.join(folder, name) for name in names] if len(kinds) == 1 else []


def _data_files(host: Host, top: str) -> Iterator[str]:
    folders = [""]
    for folder in folders:
        for name in host.list_dir(posixpath.join(top, folder)):
            if name.startswith((".", "cache-", "tmp")) or name in _METADATA:
                continue
            if name.endswith(DATA_SUFFIXES):
                yield posixpath.join(folder, name)
            elif len(folders) < MOST_FOLDERS:
                folders.append(posixpath.join(folder, name))
