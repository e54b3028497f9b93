"""Finds a launch's config and merges it with the parents that its `defaults:` names."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import invocation
from rltui.launchfile.yaml import yamlfile
from rltui.trainers.config import Unknown
from rltui.trainers.hydra_style import read_option
from rltui.trainers.nemo_rl.stock import BASE_CONFIG, STOCK_FOLDER, NemoRelease, Tree

MOST_FILES = 32
DEFAULT_CONFIGS = {
    "run_grpo": BASE_CONFIG,
    "run_grpo_math": BASE_CONFIG,
    "run_grpo_rm": "grpo_rm_1B.yaml",
    "run_grpo_sliding_puzzle": "grpo_sliding_puzzle.yaml",
    "run_vlm_grpo": "vlm_grpo_3B.yaml",
    "run_ppo": "ppo_math_1B.yaml",
}


@dataclass(frozen=True)
class UnusableConfig:
    """A config file that can't be used as it is named."""

    kind: Literal["stock-used", "missing", "misplaced", "unreadable"]
    path: str
    named_by: str | None
    """The config whose `defaults:` names it."""
    reason: str = ""


@dataclass
class Composition:
    top: str | None
    values: dict[str, object] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """For each key that a file of the launch sets last, that file."""
    gaps: list[UnusableConfig] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        """Whether every file was really read."""
        return self.top is not None and all(gap.kind == "misplaced" for gap in self.gaps)


def entry_name(launch: Launch) -> str:
    started = invocation(launch.words)
    return started.target.removesuffix(".py").replace("/", ".").rpartition(".")[2] if started else ""


def config_path(launch: Launch) -> str | None:
    """None when only running could tell."""
    if launch.kind == "yaml":
        return launch.path
    if option := read_option(launch, "--config"):
        return None if launch.words[option.index].unknowns or not option.value else launch.resolve(option.value)
    started, name = invocation(launch.words), DEFAULT_CONFIGS.get(entry_name(launch))
    if started is None or name is None:
        return None
    folder = "examples" if started.is_module else posixpath.dirname(started.target)
    return launch.resolve(posixpath.join(folder, "configs", name))


def is_stock(path: str, release: NemoRelease) -> bool:
    folder, name = posixpath.split(path)
    return f"/{STOCK_FOLDER}/recipes/" in path or (folder.endswith(f"/{STOCK_FOLDER}") and name in release.stock)


def attach_configs(launch: Launch) -> Launch:
    """Releases differ on where a grandparent is looked for, so both places are read."""
    top = config_path(launch)
    queue = [top] if top else []
    for path in queue:
        launch = launch if path in launch.files else launch.attach(path)
        try:
            names = _parents(_tree(launch.files, path)) if path in launch.files else ()
            places = [_beside(anchor, name) for name in names for anchor in (path, queue[0])]
        except InputError:
            continue
        queue += [place for place in dict.fromkeys(places) if place not in queue][: MOST_FILES - len(queue)]
    return launch


def compose(launch: Launch, release: NemoRelease) -> Composition:
    """Shared with later calls: copy its values before changing them."""
    configs = tuple((path, text) for path, text in launch.files.items() if path != launch.path or launch.kind == "yaml")
    return _composed(config_path(launch), configs, release)


@lru_cache(maxsize=32)
def _composed(top: str | None, files: tuple[tuple[str, str], ...], release: NemoRelease) -> Composition:
    composer = _Composer(dict(files), release, Composition(top))
    result = composer.result
    tree = composer.load(result.top, ()) if result.top else composer.unknown("set by the config file")
    result.values = yamlfile.flatten(tree)
    return result


@dataclass
class _Composer:
    files: Mapping[str, str]
    release: NemoRelease
    result: Composition
    loaded: int = 0

    def load(self, path: str, children: tuple[str, ...]) -> Tree:
        own = self._own(path, children)
        merged: Tree = {}
        for name in _parents(own):
            merged = self._merged(merged, self.load(self._locate(name, path), (*children, path)))
        own = {key: value for key, value in own.items() if key != "defaults"}
        was_read = all(gap.path != path for gap in self.result.gaps)
        for key in yamlfile.flatten(own):
            if was_read:
                self.result.files[key] = path
            else:
                self.result.files.pop(key, None)
        return self._merged(merged, own) if merged else own

    def unknown(self, text: str) -> Tree:
        """The stock keys, so that a value that can't be seen isn't taken for one that is absent."""
        return _filled(self.release.stock.get(BASE_CONFIG, {}), Unknown(text))

    def _own(self, path: str, children: tuple[str, ...]) -> Tree:
        name, child = posixpath.basename(path), children[-1] if children else None
        self.loaded += 1
        try:
            if path in children or self.loaded > MOST_FILES:
                raise InputError(f"Its defaults lead back to itself, or through more than {MOST_FILES} files.")
            if path in self.files:
                return _tree(self.files, path)
        except InputError as error:
            self.result.gaps.append(UnusableConfig("unreadable", path, child, str(error)))
            return self.unknown(f"from {name}")
        self.result.gaps.append(UnusableConfig("stock-used" if name in self.release.stock else "missing", path, child))
        return self.release.stock.get(name) or self.unknown(f"from {name}")

    def _locate(self, name: str, child: str) -> str:
        meant = _beside(child, name)
        if "parents-beside-top" not in self.release.traits or self.result.top is None:
            return meant
        sought = _beside(self.result.top, name)
        if sought not in self.files and meant in self.files:
            self.result.gaps.append(UnusableConfig("misplaced", sought, child))
            return meant
        return sought

    def _merged(self, base: Tree, over: Tree) -> Tree:
        if "override-marker" in self.release.traits:
            whole = [key for key, value in over.items() if isinstance(value, dict) and value.get("_override_")]
            base = {key: value for key, value in base.items() if key not in whole}
            over = over | {key: {k: v for k, v in over[key].items() if k != "_override_"} for key in whole}
        return _deep_merged(base, over)


def _tree(files: Mapping[str, str], path: str) -> Tree:
    tree = yamlfile.load(files[path], posixpath.basename(path))
    if tree is not None and not isinstance(tree, dict):
        raise InputError("It holds no mapping of keys to values.")
    return tree or {}


def _parents(tree: Tree) -> Iterator[str]:
    named = tree.get("defaults")
    return map(str, named if isinstance(named, list) else [named] if isinstance(named, str) else [])


def _beside(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def _deep_merged(base: Tree, over: Tree) -> Tree:
    """Each edit of the file merges it again, and `OmegaConf.merge` takes 30 ms over the stock parent."""
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _deep_merged(base[key], value) if both else value
    return merged


def _filled(tree: Tree, value: Unknown) -> Tree:
    return {key: _filled(item, value) if isinstance(item, dict) else value for key, item in tree.items()}
