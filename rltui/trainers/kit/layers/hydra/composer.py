"""Composes a launch's config over any release's stock files, and tells which releases it fits."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from rltui.launchfile.yaml.yamltree import YamlError
from rltui.trainers.config import Unknown
from rltui.trainers.hydra_style import Override, read_overrides
from rltui.trainers.kit.layers.hydra.composition import Composed, compose
from rltui.trainers.kit.layers.hydra.defaults_list import Choice
from rltui.trainers.kit.layers.hydra.documents import Document
from rltui.trainers.kit.layers.hydra.program import Program, Request
from rltui.trainers.kit.layers.hydra.refusals import refusals
from rltui.trainers.kit.layers.hydra.stock_configs import MOST_CONFIG_FILES, StockConfigs

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

WHOLE_CONFIG_SHARE = 0.9

Texts = tuple[tuple[str, str], ...]
"""Paths with their files' text, in a form that can key a cache."""


class Composer:
    def __init__(self, launch: Launch, program: Program, others: Mapping[str, str]) -> None:
        """`others` is what `Program.read_other_configs` found."""
        self.launch, self.program = launch, program
        self.request = program.request(launch)
        self.overrides: list[Override] = []
        self.of_hydra: list[Override] = []
        """The overrides that set up Hydra itself."""
        for each in read_overrides(launch):
            is_hydras = each.key.startswith(("hydra.", "hydra/")) or each.key == "hydra"
            (self.of_hydra if is_hydras else self.overrides).append(each)
        self._has_only_dotted_keys = all("." in each.key for each in self.overrides)
        self._others = tuple(others.items())
        self._editable = tuple(
            (path, text) for path, text in launch.files.items() if path.endswith(".yaml") or path == self.request.file
        )

    def over(self, stock: StockConfigs) -> tuple[Composed, Sequence[Override]]:
        """The composed files, and the overrides that are left to apply to their values."""
        if self._has_only_dotted_keys:
            return self._with(stock, ()), self.overrides
        choices, rest = [], []
        for each in self.overrides:
            if "." not in each.key and not isinstance(each.value, dict) and self.options_of(each.key, stock):
                choices.append(_choice(each))
            elif not (self.request.file and each.key == self.program.file_key):
                rest.append(each)
        return self._with(stock, tuple(choices)), rest

    def options_of(self, group: str, stock: StockConfigs) -> list[str]:
        """The files in a group's folder, those of its inner groups included."""
        # The stock folder is searched for any config, but its groups shadow the keys only of one that builds on it.
        uses_stock = self._with(stock, ()).uses_stock
        folders = [f"{folder}/{group}/" for folder in self.request.folders if uses_stock or folder != stock.folder]
        paths = (*stock.files, *(path for path, _ in self._others))
        names = (path.removeprefix(folder) for folder in folders for path in paths if path.startswith(folder))
        return sorted({name.removesuffix(".yaml") for name in names})

    def sees_all(self, composed: Composed) -> bool:
        """Whether every folder that Hydra searches was read in full."""
        added, stock = composed.hydra.get("hydra.searchpath") or [], self.program.stock_folder
        is_known = isinstance(added, list) and all(str(each).replace(".", "/").endswith(stock) for each in added)
        is_overridden = any(each.key == "hydra.searchpath" for each in self.of_hydra)
        return is_known and not is_overridden and len(self._others) < MOST_CONFIG_FILES

    def misfits(self, releases: Mapping[str, StockConfigs]) -> dict[str, int]:
        """By release, how much of the launch it has no place for."""
        counts, absent, is_whole = {}, {}, False
        for name, stock in releases.items():
            composed, overrides = self.over(stock)
            known = stock_values(stock, self.request.name) if composed.written_at else composed.values
            written = {*composed.written_at, *(each.key for each in overrides)}
            invented = sum(key not in known for key in composed.written_at)
            refused = [*refusals(composed.values, overrides), *composed.objections]
            counts[name] = len(refused) + invented + 3 * len(composed.missing)
            absent[name] = sum(key not in written for key in known)
            is_whole = is_whole or absent[name] < (1 - WHOLE_CONFIG_SHARE) * len(known)
        # A config that the trainer printed lists every key, so one that it lacks also tells.
        return {name: counts[name] + is_whole * absent[name] for name in releases}

    def _with(self, stock: StockConfigs, choices: tuple[Choice, ...]) -> Composed:
        return _composed(stock, self.request, self._editable, self._others, choices)


def stock_values(stock: StockConfigs, like: str = "") -> Mapping[str, object]:
    """Those of the release's own config that stands in for that name, untouched."""
    return _composed(stock, Request(stock.stand_in(like, {}), (stock.folder,)), (), (), ()).values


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
    stock: StockConfigs, request: Request, editable: Texts, others: Texts, choices: tuple[Choice, ...]
) -> Composed:
    own, texts = dict(editable), dict(others) | dict(editable)

    def at(path: str) -> Document | None:
        if path in texts:
            return Document.parse(texts[path], posixpath.basename(path), path if path in own else None)
        return stock.document(path)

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
            guessed = compose(Document({}, [] if request.file else [stock.stand_in(request.name, {})]), search, choices)
            return replace(guessed, missing=(request.name,), uses_stock=True)
        if request.partial and not primary.defaults:
            primary = replace(primary, defaults=[stock.stand_in("", primary.values)])
            return replace(compose(primary, lambda name: at(f"{stock.folder}/{name}"), choices), uses_stock=True)
        return replace(compose(primary, search, choices), uses_stock=stock.folder in used)
    except YamlError as error:
        return Composed({}, unreadable=str(error))
