"""Find a model's config.json: in its folder, in the Hugging Face cache, or on the hub."""

from __future__ import annotations

import json
import posixpath

from rltui.facts.hub import HUB_ID, download_config, hub_cache, may_download
from rltui.facts.models.config import shape_from_config
from rltui.facts.models.names import shape_by_name
from rltui.hosts.host import Host
from rltui.workload.model import ModelShape

LARGEST_CONFIG_BYTES = 4 * 2**20


def find_model(path: str, host: Host, cwd: str, *, look_on_disk: bool, use_network: bool) -> ModelShape | None:
    """`look_on_disk` is false when planning for another machine, whose folders these are not."""
    name = posixpath.basename(path.rstrip("/")) or path
    folder = model_folder(path, host, cwd) if look_on_disk else _cached_folder(path, host)
    if folder is not None:
        return _parse(name, _read(host, posixpath.join(folder, "config.json")), "config.json")
    by_name = shape_by_name(path)
    if by_name and by_name.max_positions:
        return by_name
    if use_network and may_download(path, host.environment()):
        return _parse(name, download_config(path), "the hub") or by_name
    return by_name


def model_folder(path: str, host: Host, cwd: str) -> str | None:
    """The folder that holds the model's config.json: `path` itself, or its snapshot in the Hugging Face cache."""
    local = host.absolute(path if path.startswith("~") else posixpath.join(cwd, path))
    return local if path and _has_config(host, local) else _cached_folder(path, host)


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


def _cached_folder(path: str, host: Host) -> str | None:
    if not HUB_ID.fullmatch(path):
        return None
    repository = posixpath.join(host.absolute(hub_cache(host.environment())), "models--" + path.replace("/", "--"))
    main = _read(host, f"{repository}/refs/main").decode(errors="replace").strip()
    snapshots = sorted(host.list_dir(f"{repository}/snapshots"), key=lambda revision: revision != main)
    folders = (f"{repository}/snapshots/{revision}" for revision in snapshots)
    return next((folder for folder in folders if _has_config(host, folder)), None)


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
