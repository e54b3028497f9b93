"""From a request to a Launch, and from a Launch's paths back to the files that hold them."""

from __future__ import annotations

import os
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from rltui.agent.disk.files import open_without_waiting
from rltui.findings import InputError
from rltui.hosts import open_host
from rltui.hosts.host import Host, HostUnreachableError
from rltui.hosts.local import LocalHost
from rltui.launchfile.launch import Launch
from rltui.launchfile.opening import open_launch
from rltui.planning.request import PlanRequest
from rltui.trainers.launch_data import trainer_programs

MOST_BYTES_READ = 4 * 2**20
"""More than any launch file may be, and enough of a log to hold its command."""
MOST_BYTES_RUN = 64 * 2**20

_OWN_DESCRIPTOR = re.compile(r"/dev/(?:std(?:in|out|err)$|fd/)|/proc/self/")
"""To the job, such a path is something else than it is to rltui."""
_RELATIVE_FILE = re.compile(r"(?:^|=)(\w[\w./-]*\.(?:py|ya?ml|jsonl?|parquet))$")


@dataclass(frozen=True)
class LaunchFiles:
    """A launch knows its files by the paths that the job will open.

    When a local script runs on another host, `local_root` here stands for `workdir` there, and its files win.
    """

    host: Host
    workdir: str
    local_root: str | None = None
    workdir_is_guessed: bool = False

    def locate(self, path: str) -> tuple[Host, str]:
        if self.local_root is not None:
            local = os.path.normpath(os.path.join(self.local_root, posixpath.relpath(path, self.workdir)))
            if PurePosixPath(path).is_relative_to(self.workdir) and os.path.isfile(local):
                return LocalHost(), local
        return self.host, path

    def exists(self, path: str) -> bool:
        host, place = self.locate(path)
        return host.stat(place) is not None

    def read(self, path: str, at_least: int = 0) -> bytes | None:
        if _OWN_DESCRIPTOR.match(path):
            return None
        host, place = self.locate(path)
        try:
            return host.read(place, 0, max(MOST_BYTES_READ, at_least))
        except HostUnreachableError as error:
            raise InputError(str(error)) from None
        except (OSError, ValueError):
            return None


def open_request(request: PlanRequest) -> tuple[PlanRequest, LaunchFiles, Launch]:
    """The request comes back with its path and working folder made absolute, so that it reopens from anywhere."""
    host = open_host(request.host)
    holder = host if request.on_host else LocalHost()
    if request.text is None and not request.on_host and (piped := _piped(request.path)) is not None:
        request = replace(request, text=piped.decode(errors="surrogateescape"))
    pasted = request.text is not None
    path = request.path if pasted else holder.absolute(request.path)
    data = _read(holder, path, request.path) if request.text is None else request.text.encode(errors="surrogateescape")
    workdir = host.absolute(request.workdir or (posixpath.dirname(path) if request.on_host else "."))
    if not ((stat := host.stat(workdir)) and stat.is_dir):
        raise InputError(f"There is no folder {workdir} on {host.name or 'this machine'}. Check --workdir.")

    root = _local_root(request, path) if request.host and not request.on_host and not pasted else None
    seen_as = posixpath.join(workdir, os.path.relpath(path, root)) if root else path

    runs_here = not (request.gpus or request.scheduled)

    def opened(folder: str) -> tuple[PlanRequest, LaunchFiles, Launch]:
        files = LaunchFiles(host, folder, root, workdir_is_guessed=folder != workdir)
        launch = open_launch(
            seen_as,
            data,
            args=request.args,
            variables=request.variables,
            environment=host.environment(),
            cwd=folder,
            read=files.read,
            is_file=not pasted,
            runs_here=runs_here,
            exists=files.exists if runs_here else None,
            sbatch=request.sbatch,
            programs=trainer_programs(),
        )
        return replace(request, path=path, workdir=folder, local_root=root), files, launch

    first = opened(workdir)
    if first[2].unread and len(data) == MOST_BYTES_READ:  # What is run must be the whole script.
        data = _read(holder, path, request.path, MOST_BYTES_RUN + 1)
        if len(data) > MOST_BYTES_RUN:
            raise InputError(f"{request.path} is over {MOST_BYTES_RUN >> 20} MiB. Start it from a smaller script.")
        first = opened(workdir)
    better = None if request.workdir or root or pasted else _folder_with_its_files(host, first[2], workdir)
    return opened(better) if better else first


def _piped(path: str) -> bytes | None:
    """What `<(command)` or a named pipe gives, which can be read only once. A pipe that has no writer is empty."""
    with suppress(OSError, ValueError):
        if Path(path).is_fifo() or Path(path).is_char_device():
            with open(path, "rb", opener=open_without_waiting) as pipe:
                os.set_blocking(pipe.fileno(), True)
                return pipe.read(MOST_BYTES_READ)
    return None


def _read(host: Host, path: str, given: str, most: int = MOST_BYTES_READ) -> bytes:
    try:
        return host.read(path, 0, most)
    except HostUnreachableError as error:
        raise InputError(str(error)) from None
    except FileNotFoundError:
        raise InputError(f"{given} does not exist. Give a launch script, a YAML file or a log.") from None
    except IsADirectoryError:
        raise InputError(f"{given} is a folder. Give the launch script or YAML file in it.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{given} can't be read: {getattr(error, 'strerror', None) or error}.") from None


def _local_root(request: PlanRequest, path: str) -> str:
    here = request.local_root or os.getcwd()
    return here if PurePosixPath(path).is_relative_to(here) else os.path.dirname(path)


def _folder_with_its_files(host: Host, launch: Launch, workdir: str) -> str | None:
    """A folder above the script that has the relative files it names, when the working folder has none of them."""
    named = [match[1] for word in launch.words if (match := _RELATIVE_FILE.search(word.text))][:8]
    if launch.kind != "script" or launch.cwd != workdir or not named:
        return None
    for folder in (workdir, *map(str, PurePosixPath(launch.path).parents[:4])):
        if any(host.stat(posixpath.join(folder, name)) for name in named):
            return None if folder == workdir else folder
    return None
