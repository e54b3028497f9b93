"""Which processes belong to a run."""

from __future__ import annotations

import os
from typing import Iterable

from rltui.agent import processes
from rltui.agent.processes import Process, Table
from rltui.agent.records import Record
from rltui.agent.runfolder import PROCESS, STATE, RunFolder

MARK_VARIABLE = "RLTUI_RUN_MARK"


def runs_here(started: Record) -> bool:
    return bool(started) and started["machine"]["boot"] == processes.this_machine()["boot"]


def keeper_is_alive(started: Record) -> bool:
    return runs_here(started) and processes.is_alive(*started["keeper"])


def members(folder: RunFolder, table: Table | None = None) -> list[Process]:
    started = folder.read(PROCESS)
    if not runs_here(started):
        return []
    table = processes.process_table() if table is None else table
    keeper = started["keeper"][0] if keeper_is_alive(started) else None
    roots = {keeper} if keeper else set()
    # On Linux orphans pass to the keeper, so its descendants are everything. Otherwise go by what they left behind.
    if not (keeper and started["adopts_orphans"]):
        roots |= _strays(started, folder.read(STATE).get("seen", []), table)
    found = processes.with_descendants(roots, table) - {keeper, os.getpid()}
    return [table[pid] for pid in sorted(found) if pid in table]


def _strays(started: Record, seen: Iterable[tuple[int, float]], table: Table) -> set[int]:
    known = {pid for pid, born in [started["job"], *seen] if pid in table and table[pid].born == born}
    mark = f"{MARK_VARIABLE}={started['mark']}"
    younger = (process.pid for process in table.values() if process.born >= started["keeper"][1])
    known |= {pid for pid in younger if mark in processes.environment_of(pid)}
    # A Ray worker overwrites its environment with its title, but stays in its raylet's session.
    sessions = {table[pid].session for pid in known} & {started["job"][0], *known}
    return known | {process.pid for process in table.values() if process.session in sessions}


def runs_program(pid: int, program: str | None) -> bool:
    """Whether the trainer's script or module is among its arguments."""
    return program is not None and any(word.endswith(program) for word in processes.command_line(pid))
