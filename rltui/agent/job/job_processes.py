"""Which processes belong to a run's job, and which its script merely started."""

from __future__ import annotations

import os
import re
from typing import Iterable, NamedTuple

from rltui.agent.job import terminal_windows
from rltui.agent.machine import processes, shared_servers
from rltui.agent.machine.processes import Process, Table
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import PROCESS, RUN, STATE, RunFolder

MARK_VARIABLE = "RLTUI_RUN_MARK"
FROM_A_WINDOW = "it was started in a window of tmux or screen"


class Family(NamedTuple):
    job: set[int]
    spared: dict[int, str]
    """The servers that others use, each with the reason. What runs under them isn't listed."""
    in_windows: bool = False
    """Whether part of the job runs inside tmux or screen."""


def runs_here(started: Record) -> bool:
    return bool(started) and started["machine"]["boot"] == processes.this_machine()["boot"]


def keeper_is_alive(started: Record) -> bool:
    return runs_here(started) and processes.is_alive(*started["keeper"])


def members(folder: RunFolder, table: Table | None = None) -> list[Process]:
    table = processes.process_table() if table is None else table
    return [table[pid] for pid in sorted(family_of(folder, table).job)]


def family_of(folder: RunFolder, table: Table) -> Family:
    started = folder.read(PROCESS)
    if not runs_here(started):
        return Family(set(), {})
    keeper = started["keeper"][0] if keeper_is_alive(started) else None
    roots = {keeper} if keeper else set()
    # On Linux orphans pass to the keeper, so its descendants are everything. Otherwise go by what they left behind.
    if not (keeper and started["adopts_orphans"]):
        roots |= _strays(started, folder.read(STATE).get("seen", []), table)
    found = (processes.with_descendants(roots, table) - {keeper, os.getpid()}) & table.keys()
    script = {started["job"][0]} if processes.is_alive(*started["job"]) else set()
    spared = _servers_among(found - script, folder.id, table)
    orphans = {pid for pid in found - script - spared.keys() if table[pid].parent not in found}
    for master in [pid for pid, reason in spared.items() if reason == shared_servers.SSH_MASTER]:
        spared.update(dict.fromkeys(shared_servers.proxies_of(master, orphans), shared_servers.SSH_MASTER))
    from_windows = {pid for pid in orphans if _is_from_a_window(pid, keeper, found)}
    spared.update(dict.fromkeys(from_windows, FROM_A_WINDOW))
    handed_over = _handed_over(folder, started, found, from_windows, table) - {os.getpid()}
    job = (found - processes.with_descendants(spared, table)) | handed_over
    beneath = processes.with_descendants([pid for pid in found if table[pid].parent in spared], table)
    return Family(job, {pid: reason for pid, reason in spared.items() if pid not in beneath | job}, bool(handed_over))


def runs_program(pid: int, program: str | None) -> bool:
    """Whether the trainer's script or module is among its arguments."""
    return program is not None and any(word.endswith(program) for word in processes.command_line(pid))


def _servers_among(pids: Iterable[int], run_id: str, table: Table) -> dict[int, str]:
    return {pid: reason for pid in pids if (reason := shared_servers.why_shared(table[pid], run_id))}


def _is_from_a_window(pid: int, keeper: int | None, found: set[int]) -> bool:
    """What the user leaves running in a window of the script's tmux passes to the keeper like any other orphan."""
    terminal = shared_servers.terminal_of(pid)
    if keeper:
        return not set(terminal) <= set(shared_servers.terminal_of(keeper))
    return any(int(server) in found for server in re.findall(r"(?:TMUX=.*,|STY=)(\d+)[,.]", "\n".join(terminal)))


def _handed_over(folder: RunFolder, started: Record, found: set[int], orphans: set[int], table: Table) -> set[int]:
    if not terminal_windows.may_hand_over(folder):
        return set()
    run, terminals = folder.read(RUN), set(shared_servers.terminal_servers(table))
    windows = [
        one
        for one in table.values()
        if one.pid in orphans
        # A server that was there before has windows from many sources.
        or (one.parent in terminals and (one.pid in found or processes.works_in(one.pid, run.get("cwd", ""))))
    ]
    trainers = terminal_windows.trainers_in(windows, folder, run, started, table)
    return trainers - processes.with_descendants(_servers_among(trainers, folder.id, table), table)


def _strays(started: Record, seen: Iterable[tuple[int, float]], table: Table) -> set[int]:
    known = {pid for pid, born in [started["job"], *seen] if pid in table and table[pid].born == born}
    mark = f"{MARK_VARIABLE}={started['mark']}"
    younger = (process.pid for process in table.values() if process.born >= started["keeper"][1])
    known |= {pid for pid in younger if mark in processes.environment_of(pid)}
    # A Ray worker overwrites its environment with its title, but stays in its raylet's session.
    sessions = {table[pid].session for pid in known} & {started["job"][0], *known}
    return known | {process.pid for process in table.values() if process.session in sessions}
