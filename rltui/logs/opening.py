"""Turns paths into sources: files, pipes, folders and Ray session folders."""

from __future__ import annotations

import os
import posixpath
import re
import time
from collections.abc import Iterable, Iterator

from rltui.findings import InputError
from rltui.logs.disclosures import note_fingerprints_in
from rltui.logs.line import printable
from rltui.logs.source import ByteSource, Files, FileSource, HostFileSource, PipeSource

LOG_NAME = re.compile(r"(\.(log|out|err|stdout|stderr|[oe]\d+)|^(stdout|stderr|log|output)(\.txt)?)(\.\d+)?(\.gz)?$")
RAY_LOG_NAME = re.compile(r"worker-.*\.(out|err)|job-driver-.*\.log|raylet\.err|gcs_server\.err")
RAY_WORKER_NAME = re.compile(rb"^:(actor|task)_name:(.+)$", re.MULTILINE)
RAY_MARKER_FILE = "raylet.out"
RAY_IDLE_WORKER_BYTES = len(":job_id:01000000\n")
RELIST_SECONDS = 2.0
FOLDER_DEPTH = 3
MAX_FOLDERS = 200


def open_logs(path: str, host: Files, *, wait: bool = False) -> Iterable[ByteSource]:
    """The logs at `path` (`-` is stdin). Iterating again also gives the files that a folder has gained.

    With `wait`, a missing or empty log is waited for; otherwise it is an InputError.
    """
    if path == "-":
        return [PipeSource(0, "stdin")]
    shown = printable(f"{host.name}:{path}" if host.name else path)
    try:
        stat = host.stat(path)
        note_fingerprints_in(path if stat and stat.is_dir else posixpath.dirname(path), host)
        if stat and stat.is_dir:
            folder = _Folder(path, host)
            if not wait and not list(folder):
                raise InputError(f"{shown} holds no logs (*.log, *.out, *.err). Name the file instead.")
            return folder
        if stat and host.name is None and not os.path.isfile(path):
            with open(path, "rb") as pipe:
                return [PipeSource(pipe.fileno(), path)]
        if stat:
            host.read(path, 0, 1)
    except OSError as error:
        raise InputError(f"Can't read {shown}: {error.strerror or error}.") from error
    if not wait and not (stat and stat.size):
        raise InputError(f"{shown} {'is empty' if stat else 'does not exist'}. Check the path, or wait with --follow.")
    return [HostFileSource(path, host) if host.name else FileSource(path)]


class Sources:
    """Several groups of sources as one, each still free to gain members."""

    def __init__(self, groups: Iterable[Iterable[ByteSource]]) -> None:
        self._groups = list(groups)

    def __iter__(self) -> Iterator[ByteSource]:
        return (source for group in self._groups for source in group)


class _Folder:
    def __init__(self, path: str, host: Files) -> None:
        self._path, self._host = path, host
        self._sources: dict[str, ByteSource] = {}
        self._listed_at = float("-inf")

    def __iter__(self) -> Iterator[ByteSource]:
        if time.monotonic() - self._listed_at > RELIST_SECONDS:
            self._add_new_files()
            self._listed_at = time.monotonic()
        return iter(list(self._sources.values()))

    def _add_new_files(self) -> None:
        ray_logs = self._ray_log_folder()
        paths = self._ray_files(ray_logs) if ray_logs else self._log_files()
        stats = {path: self._host.stat(path) for path in paths if path not in self._sources}
        blank = RAY_IDLE_WORKER_BYTES if ray_logs else 0
        written = [(s.modified_ns, path) for path, s in stats.items() if s and s.size > blank and not s.is_dir]
        for _, path in sorted(written):
            self._sources[path] = HostFileSource(path, self._host, self._ray_actor(path) if ray_logs else None)

    def _ray_log_folder(self) -> str | None:
        folders = (posixpath.join(self._path, inside) for inside in ("", "logs", "session_latest/logs"))
        return next((folder for folder in folders if self._host.stat(posixpath.join(folder, RAY_MARKER_FILE))), None)

    def _ray_files(self, folder: str) -> list[str]:
        names = [name for name in self._host.list_dir(folder) if RAY_LOG_NAME.fullmatch(name)]
        return [posixpath.join(folder, name) for name in names]

    def _ray_actor(self, path: str) -> str | None:
        name = posixpath.basename(path)
        if not name.startswith("worker-"):
            return None if name.startswith("job-driver-") else name.partition(".")[0]
        names = dict(RAY_WORKER_NAME.findall(self._host.read(path, 0, 4096)))
        return printable((names.get(b"actor") or names.get(b"task") or b"worker").decode(errors="replace")).strip()

    def _log_files(self) -> list[str]:
        """The shallowest logs: those further down tend to be other runs', or wandb's copy of the same output."""
        folders = [self._path]
        for _ in range(FOLDER_DEPTH):
            inside = [
                posixpath.join(folder, name)
                for folder in folders[:MAX_FOLDERS]
                for name in self._host.list_dir(folder)
                if not name.startswith(".")
            ]
            if logs := [path for path in inside if LOG_NAME.search(posixpath.basename(path))]:
                return logs
            folders = inside
        return []
