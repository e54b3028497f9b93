"""Which config a launch asks a Hydra program for, and the folders in which Hydra looks for it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rltui.trainers.hydra_style import read_option, read_options
from rltui.trainers.kit.layers.hydra.stock_configs import read_configs
from rltui.trainers.source import SourceTree

if TYPE_CHECKING:
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch
    from rltui.launchfile.launchers import Option


@dataclass(frozen=True)
class Request:
    """The config that a launch asks for."""

    name: str
    folders: tuple[str, ...]
    """Hydra's search path: absolute, or within the repository."""
    file: str | None = None
    """Set when the file is named by its path, and so needs no search."""
    partial: bool = False
    """Whether the trainer's defaults lie under a file that names none."""


@dataclass(frozen=True)
class Program:
    """A Python file with a `hydra.main`."""

    folder: str
    """What Hydra resolves a relative `--config-path` against: in the repository, or absolute."""
    stock_folder: str
    """Where the trainer's own configs lie in its repository. It is searched last."""
    config_name: str
    config_path: str = "config"
    file_key: str = ""
    """The key by which forks that use OmegaConf alone are given a YAML file."""

    def as_declared_in(self, source: str) -> Program:
        call = re.search(r"^@hydra\.main\((.*?)\)\s*^def", source, re.M | re.S)
        named = dict(re.findall(r"(config_path|config_name)\s*=\s*['\"]([^'\"]*)", call[1])) if call else {}
        return replace(self, **named)

    def request(self, launch: Launch) -> Request:
        if launch.kind == "yaml":
            return self._for_file(launch.path, partial=True)
        lead = f"{self.file_key}="
        for word in launch.words if self.file_key else ():
            if word.text.startswith(lead) and word.text.endswith(".yaml"):
                return self._for_file(launch.resolve(word.text.removeprefix(lead)), partial=False)
        options = read_options(launch)
        name = _last(options, "--config-name", "-cn") or self.config_name
        path = _last(options, "--config-path", "-cp") or self.config_path
        folders = [posixpath.normpath(posixpath.join(self.folder, path))]
        if extra := _last(options, "--config-dir", "-cd"):
            folders.append(launch.resolve(extra))
        return Request(f"{name.removesuffix('.yaml')}.yaml", self._search_path(folders))

    def attach_config(self, launch: Launch) -> Launch:
        """Attach the user's own config. The stock files are never edited: an override is added instead."""
        request = replace(self, folder=launch.resolve(self.folder)).request(launch)
        if request.file:
            return launch if request.file in launch.files else launch.attach(request.file)
        if read_option(launch, "--config-name", "-cn", "--config-path", "-cp"):
            for folder in filter(posixpath.isabs, request.folders):
                launch = launch.attach(posixpath.join(folder, request.name))
        return launch

    def read_other_configs(self, launch: Launch, host: Host) -> dict[str, str]:
        """Those that Hydra can reach outside the stock folder, by absolute path."""
        request = self.request(launch)
        # A file opened directly may lie in a folder of anything, which is worth reading only if it names others.
        if request.file and not re.search(r"(?m)^defaults:", launch.files.get(request.file, "")):
            return {}
        return read_configs(SourceTree(host, "/"), *filter(posixpath.isabs, request.folders))

    def _for_file(self, path: str, partial: bool) -> Request:
        return Request(posixpath.basename(path), self._search_path([posixpath.dirname(path)]), path, partial)

    def _search_path(self, folders: Sequence[str]) -> tuple[str, ...]:
        stock = self.stock_folder
        return tuple(dict.fromkeys(stock if each.endswith(stock) else each for each in [*folders, stock]))


def _last(options: Sequence[tuple[str, Option]], *names: str) -> str | None:
    return next((option.value for name, option in reversed(options) if name in names), None)
