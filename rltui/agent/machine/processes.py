"""The machine's processes, from /proc, or from psutil where there is none."""

from __future__ import annotations

import os
import signal
import socket
import time
from collections import defaultdict
from contextlib import suppress
from typing import Dict, Iterable, NamedTuple

HAS_PROC = os.path.exists("/proc/self/stat")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
SECOND = os.sysconf("SC_CLK_TCK") if HAS_PROC else 1
"""In the units of `Process.born`."""
LONGEST_LABEL = 48


class Process(NamedTuple):
    pid: int
    born: float
    """With the pid, names one process for as long as the machine is up."""
    parent: int
    session: int
    name: str
    ram_bytes: int


Table = Dict[int, Process]


def look_up(pid: int) -> Process | None:
    """None once it has ended, even if nobody has collected it yet."""
    if not HAS_PROC:
        return _look_up_with_psutil(pid)
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = file.read(4096).rpartition(b")")
    except OSError:
        return None
    fields = tail.split()
    # A zombie with threads left still holds its memory.
    if not fields or (fields[0] in b"ZX" and int(fields[17]) <= 1):
        return None
    name = head.partition(b"(")[2].decode(errors="replace")
    return Process(pid, int(fields[19]), int(fields[1]), int(fields[3]), name, int(fields[21]) * PAGE_BYTES)


def _look_up_with_psutil(pid: int) -> Process | None:
    import psutil

    with suppress(psutil.Error, OSError):
        found = psutil.Process(pid)
        if found.status() != psutil.STATUS_ZOMBIE:
            memory = found.memory_info().rss
            return Process(pid, found.create_time(), found.ppid(), os.getsid(pid), found.name(), memory)
    return None


def process_table() -> Table:
    if HAS_PROC:
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    else:
        import psutil

        pids = psutil.pids()
    return {process.pid: process for process in map(look_up, pids) if process}


def command_line(pid: int) -> list[str]:
    return _strings(pid, "cmdline")


def environment_of(pid: int) -> list[str]:
    return _strings(pid, "environ")


def label(process: Process) -> str:
    """Enough for a person to recognize it. Further arguments could hold a secret."""
    words = [word for word in command_line(process.pid) if word]
    if process.name.startswith("ray::") and words:
        return words[0].strip()[:LONGEST_LABEL]
    names = (word for before, word in zip(words, words[1:]) if before == "-m" or word.endswith((".py", ".sh")))
    target = os.path.basename(next((name for name in names if " " not in os.path.basename(name)), ""))
    is_told = target in ("", process.name) or process.name.startswith(("tmux", "screen"))
    return (process.name if is_told else f"{process.name} {target}")[:LONGEST_LABEL]


def works_in(pid: int, folder: str) -> bool:
    """Whether it is this user's, and its working folder is that one or inside it."""
    with suppress(OSError):
        inside = os.path.join(os.readlink(f"/proc/{pid}/cwd"), "").startswith(
            os.path.join(os.path.realpath(folder), "")
        )
        return inside and os.stat(f"/proc/{pid}").st_uid == os.getuid()
    return False


def now() -> float:
    """As `Process.born` would have it."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) * SECOND if HAS_PROC else time.time()


def _strings(pid: int, kind: str) -> list[str]:
    if HAS_PROC:
        with suppress(OSError), open(f"/proc/{pid}/{kind}", "rb") as file:
            return os.fsdecode(file.read()).split("\0")
        return []
    import psutil

    with suppress(psutil.Error, OSError):
        found = psutil.Process(pid)
        return found.cmdline() if kind == "cmdline" else [f"{name}={text}" for name, text in found.environ().items()]
    return []


def with_descendants(roots: Iterable[int], table: Table) -> set[int]:
    children = defaultdict(list)
    for process in table.values():
        children[process.parent].append(process.pid)
    found: set[int] = set()
    waiting = list(roots)
    while waiting:
        pid = waiting.pop()
        if pid not in found:
            found.add(pid)
            waiting.extend(children[pid])
    return found


def identity(pid: int) -> tuple[int, float | None]:
    process = look_up(pid)
    return pid, process.born if process else None


def is_alive(pid: int, born: float | None) -> bool:
    process = look_up(pid)
    return process is not None and process.born == born


def this_machine() -> dict[str, str]:
    """A pid means something only on one machine, in one boot and one container."""
    boot = ""
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        boot = file.read().strip() + os.readlink("/proc/self/ns/pid")
    # Without /proc, `born` is a date and so differs after a restart; and a Mac's name changes with its network.
    return {"name": socket.gethostname() if HAS_PROC else "", "boot": boot}


def send_signal(process: Process, number: int) -> None:
    """Does nothing if the pid has passed to another process."""
    try:
        handle = os.pidfd_open(process.pid)
    except (AttributeError, OSError):  # Before Python 3.9 or Linux 5.3.
        if is_alive(process.pid, process.born):
            with suppress(OSError):
                os.kill(process.pid, number)
        return
    # The handle stays with whichever process it was opened on, so checking afterwards leaves no gap.
    if is_alive(process.pid, process.born):
        with suppress(OSError):
            signal.pidfd_send_signal(handle, number)
    os.close(handle)
