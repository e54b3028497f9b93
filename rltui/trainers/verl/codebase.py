"""One copy of verl: its config files and its traits, from a checkout or from the bundled tables."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rltui.trainers.source import ReleaseTable, SourceTree, load_table
from rltui.trainers.verl import traits
from rltui.trainers.verl.config_classes import read_fields
from rltui.trainers.verl.documents import Document
from rltui.trainers.verl.entry import STOCK_FOLDER
from rltui.trainers.verl.traits import Trait

TABLES = Path(__file__).parent / "tables"
FOLDER_DEPTH = 5
MOST_CONFIG_FILES = 300


@dataclass(frozen=True, eq=False)
class Codebase:
    name: str
    """The bundled release that it is, or that it is most like."""
    traits: frozenset[Trait]
    estimators: tuple[str, ...]
    vllm: str | None
    """The vLLM that it pins."""
    fields: Mapping[str, Sequence[str]]
    """Of its config dataclasses, by class."""
    files: Mapping[str, Document | str]
    """Config files by their path in the repository. Text is parsed when it is first needed."""

    def document(self, path: str) -> Document | None:
        found = self.files.get(path)
        return Document.parse(found, path) if isinstance(found, str) else found


def read_codebase(tree: SourceTree, name: str, folders: tuple[str, ...] = (STOCK_FOLDER,)) -> Codebase:
    read = cache(tree.read)
    files = {path: text for folder in folders for path, text in read_configs(tree, folder).items()}
    return Codebase(
        name,
        traits.read_traits(read),
        traits.read_estimators(read),
        traits.read_vllm_pin(read),
        read_fields(read),
        files,
    )


def read_configs(tree: SourceTree, folder: str) -> dict[str, str]:
    """The YAML files in a folder and in its config groups."""
    paths = zip(range(MOST_CONFIG_FILES), _yaml_paths(tree, folder), strict=False)
    return {path: text for _, path in paths if (text := tree.read(path)) is not None}


def _yaml_paths(tree: SourceTree, top: str) -> Iterator[str]:
    """Shallowest first, since `top` may be a folder of anything."""
    folders = [(top, 1)]
    for folder, depth in folders:
        names = [name for name in tree.host.list_dir(posixpath.join(tree.root, folder)) if not name.startswith("_")]
        yield from (f"{folder}/{name}" for name in names if name.endswith(".yaml"))
        inner = [(f"{folder}/{name}", depth + 1) for name in names if "." not in name and depth < FOLDER_DEPTH]
        folders += inner[: max(0, MOST_CONFIG_FILES - len(folders))]


def table_entries(codebase: Codebase) -> dict[str, object]:
    """What `bundled_codebase` reads back."""
    entries: dict[str, object] = {f"trait|{trait.name}": True for trait in codebase.traits}
    entries |= {"fact|estimators": codebase.estimators, "fact|vllm": codebase.vllm}
    entries |= {f"fields|{name}": fields for name, fields in codebase.fields.items()}
    for path in codebase.files:
        if document := codebase.document(path):
            head = {"@defaults": document.defaults, "@package": document.package}
            values = {**document.values, **{name: value for name, value in head.items() if value}}
            entries |= {f"{path.removeprefix(STOCK_FOLDER)}|{key}": value for key, value in values.items()}
    return entries


def bundled_table(trainer: str) -> ReleaseTable:
    return load_table(TABLES / f"{trainer}.json")


@cache
def bundled_codebase(trainer: str, release: str) -> Codebase:
    groups: dict[str, dict[str, Any]] = {}
    for name, value in bundled_table(trainer).at(release).items():
        group, _, key = name.partition("|")
        groups.setdefault(group, {})[key] = value
    found, facts = frozenset(Trait[name] for name in groups.pop("trait")), groups.pop("fact")
    fields, files = groups.pop("fields", {}), {}
    for path, values in groups.items():
        defaults, package = values.pop("@defaults", ()), values.pop("@package", None)
        files[STOCK_FOLDER + path if path.startswith("/") else path] = Document(values, defaults, package)
    return Codebase(release, found, tuple(facts["estimators"]), facts["vllm"], fields, files)


@cache
def bundled_traits(trainer: str) -> dict[str, frozenset[Trait]]:
    """Of every release, without building their config files."""
    table = bundled_table(trainer)
    having = {trait: table.releases_with(f"trait|{trait.name}") for trait in Trait}
    return {release: frozenset(trait for trait in Trait if release in having[trait]) for release in table.releases}
