"""Finds the config files that a launch names, and composes them."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from rltui.launchfile.yamltree import YamlError
from rltui.trainers.config import Unknown
from rltui.trainers.hydra_style import Override, read_option, read_overrides
from rltui.trainers.memo import by_identity, cached_property
from rltui.trainers.verl.codebase import MOST_CONFIG_FILES, Codebase
from rltui.trainers.verl.composition import Composed, compose
from rltui.trainers.verl.defaults_list import Choice
from rltui.trainers.verl.documents import Document
from rltui.trainers.verl.entry import STOCK_FOLDER, Entry, entry_of

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.verl.release import VerlRelease

STOCK_NAMES = ("ppo_trainer.yaml", "ppo_megatron_trainer.yaml")


@dataclass(frozen=True)
class Request:
    """The config that a launch asks for."""

    name: str
    folders: tuple[str, ...]
    """Hydra's search path: absolute, or within the repository."""
    file: str | None = None
    """Set when the file is named by its path, and so needs no search."""
    partial: bool = False
    """Whether verl's defaults lie under a file that names none."""


def request_of(launch: Launch, entry: Entry, program_folder: str) -> Request:
    if launch.kind == "yaml":
        return _for_file(launch.path, partial=True)
    for word in launch.words:
        if word.text.startswith("config=") and word.text.endswith(".yaml"):  # As forks without Hydra take it.
            return _for_file(launch.resolve(word.text.removeprefix("config=")), partial=False)
    name = _option(launch, "--config-name", "-cn") or entry.config_name
    path = _option(launch, "--config-path", "-cp") or entry.config_path
    folders = [posixpath.normpath(posixpath.join(program_folder, path))]
    if extra := _option(launch, "--config-dir", "-cd"):
        folders.append(launch.resolve(extra))
    return Request(f"{name.removesuffix('.yaml')}.yaml", _search_path(folders))


def _for_file(path: str, partial: bool) -> Request:
    return Request(posixpath.basename(path), _search_path([posixpath.dirname(path)]), path, partial)


def _search_path(folders: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys([STOCK_FOLDER if each.endswith(STOCK_FOLDER) else each for each in [*folders, STOCK_FOLDER]])
    )


def _option(launch: Launch, *names: str) -> str | None:
    option = read_option(launch, *names)
    return option.value if option else None


def attach_config(launch: Launch) -> Launch:
    """Attach the user's own config. verl's stock files are never edited: an override is added instead."""
    entry = entry_of(launch)
    request = request_of(launch, entry, launch.resolve(posixpath.dirname(entry.path)))
    if request.file:
        return launch if request.file in launch.files else launch.attach(request.file)
    if read_option(launch, "--config-name", "-cn", "--config-path", "-cp"):
        for folder in request.folders:
            if posixpath.isabs(folder):
                launch = launch.attach(posixpath.join(folder, request.name))
    return launch


@dataclass(frozen=True)
class Composer:
    """Composes a launch's config over any release."""

    request: Request
    editable: tuple[tuple[str, str], ...]
    others: tuple[tuple[str, str], ...]
    overrides: tuple[Override, ...]
    of_hydra: tuple[Override, ...]
    """Those that set up Hydra itself."""

    @classmethod
    @by_identity
    def of(cls, launch: Launch, release: VerlRelease) -> Composer:
        request = request_of(launch, release.entry, release.program_folder)
        editable = tuple(
            (path, text) for path, text in launch.files.items() if path.endswith(".yaml") or path == request.file
        )
        overrides: list[Override] = []
        of_hydra: list[Override] = []
        for each in read_overrides(launch):
            (of_hydra if each.key.replace("/", ".").partition(".")[0] == "hydra" else overrides).append(each)
        return cls(request, editable, tuple(release.files.items()), tuple(overrides), tuple(of_hydra))

    def over(self, codebase: Codebase) -> tuple[Composed, list[Override]]:
        """The composed files, and the overrides that are left to apply to their values."""
        if self._has_only_dotted_keys:
            return _composed(codebase, self.request, self.editable, self.others, ()), list(self.overrides)
        choices, rest = [], []
        for each in self.overrides:
            if "." not in each.key and self._names_group(each, codebase):
                choices.append(_choice(each))
            elif not (self.request.file and each.key == "config"):
                rest.append(each)
        return _composed(codebase, self.request, self.editable, self.others, tuple(choices)), rest

    @cached_property
    def _has_only_dotted_keys(self) -> bool:
        return all("." in each.key for each in self.overrides)

    def options_of(self, group: str, codebase: Codebase) -> list[str]:
        """The files in a group's folder, those of its inner groups included."""
        # verl's folder is searched for any config, but its groups shadow the keys only of one that builds on it.
        uses_stock = _composed(codebase, self.request, self.editable, self.others, ()).uses_stock
        folders = [f"{folder}/{group}/" for folder in self.request.folders if uses_stock or folder != STOCK_FOLDER]
        paths = (*codebase.files, *(path for path, _ in self.others))
        names = (path.removeprefix(folder) for folder in folders for path in paths if path.startswith(folder))
        return sorted({name.removesuffix(".yaml") for name in names})

    def sees_all(self, composed: Composed) -> bool:
        """Whether every folder that Hydra searches was read in full."""
        added = composed.hydra.get("hydra.searchpath") or []
        is_known = isinstance(added, list) and all(str(each).replace(".", "/").endswith(STOCK_FOLDER) for each in added)
        is_overridden = any(each.key == "hydra.searchpath" for each in self.of_hydra)
        return is_known and not is_overridden and len(self.others) < MOST_CONFIG_FILES

    def _names_group(self, override: Override, codebase: Codebase) -> bool:
        return not isinstance(override.value, dict) and bool(self.options_of(override.key, codebase))


def _choice(override: Override) -> Choice:
    value, removes = override.value, override.prefix == "~"
    option: str | tuple[str, ...] | None = None
    if isinstance(value, Unknown):
        option = None if removes else value.text
    elif isinstance(value, list) and not removes:
        option = tuple(map(str, value))
    elif isinstance(value, str) and (value or not removes):
        option = value
    is_text = option is not None or (removes and (value in (None, "") or isinstance(value, Unknown)))
    return Choice(override.prefix, override.key, override.package, option, override.index, is_text)


@lru_cache(maxsize=64)
def _composed(
    codebase: Codebase,
    request: Request,
    editable: tuple[tuple[str, str], ...],
    others: tuple[tuple[str, str], ...],
    choices: tuple[Choice, ...],
) -> Composed:
    own, texts = dict(editable), dict(others) | dict(editable)

    def at(path: str) -> Document | None:
        if path in texts:
            return Document.parse(texts[path], posixpath.basename(path), path if path in own else None)
        return codebase.document(path)

    def search(name: str) -> Document | None:
        for folder in request.folders:
            if document := at(f"{folder}/{name}"):
                used.add(folder)
                return document
        return None

    used: set[str] = set()
    try:
        primary = at(request.file) if request.file else search(request.name)
        if primary is None:
            stock = None if request.file else _stock_like(request.name)
            guessed = compose(Document({}, [stock] if stock else []), search, choices)
            return replace(guessed, missing=(request.name,), uses_stock=True)
        if request.partial and not primary.defaults:
            stock = _stock_like(str(primary.values.get("actor_rollout_ref.actor.strategy")))
            whole = compose(replace(primary, defaults=[stock]), lambda name: at(f"{STOCK_FOLDER}/{name}"), choices)
            return replace(whole, uses_stock=True)
        return replace(compose(primary, search, choices), uses_stock=STOCK_FOLDER in used)
    except YamlError as error:
        return Composed({}, unreadable=str(error))


def _stock_like(name: str) -> str:
    return STOCK_NAMES["megatron" in name]


def stock_keys(codebase: Codebase, name: str = STOCK_NAMES[0]) -> Composed:
    """A release's own config, untouched."""
    return _composed(codebase, Request(_stock_like(name), (STOCK_FOLDER,)), (), (), ())
