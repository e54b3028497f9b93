"""Knows the programs that outlive whoever starts them, and then serve the rest of that user's work."""

from __future__ import annotations

import re

from rltui.agent.machine import descriptors, processes
from rltui.agent.machine.processes import Process, Table

TERMINALS = "it holds terminals"
ANOTHER_RUN = "it is another run"
SSH_MASTER = "other ssh sessions go through it"
# By the first 15 characters of their names, which is all that the kernel keeps.
_BY_NAME = (
    (re.compile(r"tmux: server|tmate: server|mosh-server|sshd|dropbear|Xvnc|Xtigervnc"), TERMINALS),
    (re.compile(r"ssh-agent|gpg-agent|dirmngr|keyboxd|scdaemon|gnome-keyring-d|krenew|k5start"), "it holds keys"),
    (re.compile(r"sshfs|gcsfuse|s3fs|goofys|mount-s3|juicefs|blobfuse2?|ossfs"), "it serves a mounted folder"),
    (
        re.compile(r"dbus-daemon|nvidia-cuda-mps|nvidia-persiste|nv-hostengine|dockerd|containerd|tailscaled|cron"),
        "it serves the whole machine",
    ),
)
# These have one name as client and as server. The server is the one that has left its starter's session.
_WHEN_DETACHED = (
    (re.compile(r"tmux|screen(?:-[\d.]+)?|SCREEN|zellij|dtach|abduco"), TERMINALS),
    (re.compile(r"sccache|emacs|watchman"), "other commands use it"),
    (re.compile(r"rclone"), "it may serve a mounted folder"),
)
_AGENT_PROGRAMS = ("keeper", "supervisor")


def why_shared(process: Process, run_id: str) -> str | None:
    """Why others may need this process; None if it is no such server."""
    name, is_detached = process.name, process.session == process.pid
    for pattern, reason in (*_BY_NAME, *(_WHEN_DETACHED if is_detached else ())):
        if pattern.fullmatch(name):
            return reason
    if name == "ssh":
        return SSH_MASTER if is_detached and descriptors.listens_on_a_path(process.pid) else None
    words = processes.command_line(process.pid) if name.lower().startswith(("python", "git", "rltui")) else []
    if any(word.endswith("credential-cache--daemon") for word in words[:2]):
        return "it holds keys"
    return ANOTHER_RUN if run_served_by(words) not in (None, run_id) else None


def run_served_by(words: list[str]) -> str | None:
    """The id in the command line of a keeper or a supervisor."""
    is_agent = len(words) > 5 and words[1] == "-c" and "rltui.agent" in words[2] and words[4] in _AGENT_PROGRAMS
    return words[5] if is_agent else None


def proxies_of(master: int, orphans: set[int]) -> set[int]:
    """An ssh master's ProxyCommand or jump is no child of it, but is joined to it by a pipe each way."""
    pipes = {name for name in descriptors.held_by(master).values() if name.startswith("pipe:")}
    streams = {pid: descriptors.held_by(pid) for pid in orphans - {master}}
    return {pid for pid, held in streams.items() if held.get(0) in pipes and len(pipes & set(held.values())) > 1}


def terminal_servers(table: Table) -> list[int]:
    """Those of tmux and screen, whoever started them."""
    return [
        process.pid
        for process in table.values()
        if process.session == process.pid and process.name.lower().startswith(("tmux", "screen"))
    ]


def terminal_of(pid: int) -> list[str]:
    """Names the tmux or screen session that a process was started in."""
    return sorted(entry for entry in processes.environment_of(pid) if re.match(r"(?:TMUX|STY)=.", entry))
