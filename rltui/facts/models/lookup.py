"""Find a model's config.json: in its folder, in the Hugging Face cache, or on the hub."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, product

from rltui.facts.hub import HUB_ID, HubSettings, download_config
from rltui.facts.models.config import shape_from_config
from rltui.facts.models.names import shape_by_name
from rltui.hosts.host import Host
from rltui.workload.model import ModelShape

LARGEST_CONFIG_BYTES = 4 * 2**20


@dataclass(frozen=True)
class ModelSearch:
    """Where the job would look for a model."""

    host: Host
    cwd: str
    hub: HubSettings
    revision: str | None = None
    on_disk: bool = True
    """False when planning for another machine, whose folders these are not."""


def find_model(path: str, search: ModelSearch, *, use_network: bool) -> ModelShape | None:
    """AccessDeniedError if the hub was asked and refused."""
    name = posixpath.basename(path.rstrip("/")) or path
    if (folder := model_folder(path, search)) is not None:
        return _parse(name, _read(search.host, posixpath.join(folder, "config.json")), "config.json")
    by_name = shape_by_name(path)
    if by_name and by_name.max_positions and search.revision in (None, "main"):
        return by_name
    if use_network and search.hub.may_download(path):
        return _parse(name, download_config(search.hub, path, search.revision), "the hub") or by_name
    return by_name


def model_folder(path: str, search: ModelSearch) -> str | None:
    """The folder that holds the model's config.json: `path` itself, or its copy in a hub's cache."""
    local = search.host.absolute(path if path.startswith("~") else posixpath.join(search.cwd, path))
    if search.on_disk and path and _has_config(search.host, local):
        return local
    caches = search.hub.model_caches if HUB_ID.fullmatch(path) else ()
    folders = (folder for cache in caches for folder in _snapshots(search.host, cache, path, search.revision))
    downloads = _from_modelscope(path, search) if caches and search.revision is None else ()
    return next((folder for folder in chain(folders, downloads) if _has_config(search.host, folder)), None)


def _from_modelscope(path: str, search: ModelSearch) -> Iterator[str]:
    """Its layout has changed, and it writes a dot in a name as three underscores."""
    cache, (owner, _, name) = search.host.absolute(search.hub.modelscope_cache), path.partition("/")
    for inner, spelt in product(("models", "", "hub"), dict.fromkeys((name, name.replace(".", "___")))):
        yield posixpath.join(cache, inner, owner, spelt)


def config_fault(config_file: str, host: Host) -> str | None:
    """Why the file is no JSON; None if it is."""
    try:
        json.loads(host.read(config_file, 0, LARGEST_CONFIG_BYTES))
    except json.JSONDecodeError as error:
        return f"{error.msg.removesuffix(' at')} at line {error.lineno}" if error.doc.strip() else "It is empty"
    except OSError as error:
        return error.strerror or str(error)
    except (ValueError, RecursionError):
        return "It is not UTF-8 text, or is nested too deeply"
    return None


def _snapshots(host: Host, cache: str, repository: str, revision: str | None) -> list[str]:
    """That of a named revision alone. Otherwise main's first, since any other is likely to have the same shape."""
    folder = posixpath.join(host.absolute(cache), "models--" + repository.replace("/", "--"))
    revision = revision or "main"
    commit = _read(host, f"{folder}/refs/{revision}").decode(errors="replace").strip() or revision
    names = sorted(host.list_dir(f"{folder}/snapshots"), key=lambda name: name != commit)
    return [f"{folder}/snapshots/{name}" for name in names if revision == "main" or name.startswith(commit)]


def _has_config(host: Host, folder: str) -> bool:
    try:
        stat = host.stat(posixpath.join(folder, "config.json"))
    except (OSError, ValueError):
        return False
    return stat is not None and not stat.is_dir and stat.size <= LARGEST_CONFIG_BYTES


def _read(host: Host, path: str) -> bytes:
    try:
        return host.read(path, 0, LARGEST_CONFIG_BYTES)
    except OSError:
        return b""


def _parse(name: str, data: bytes, source: str) -> ModelShape | None:
    try:
        return shape_from_config(name, json.loads(data), source)
    except (ValueError, RecursionError):
        return None
