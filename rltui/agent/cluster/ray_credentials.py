"""Where a run's Ray token may be. It is looked for each time that it is needed, so that no file has to hold it."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Dict, Iterable, Mapping

from rltui.agent.job.job_processes import members
from rltui.agent.machine import processes
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import STATE, RunFolder

VARIABLES = ("RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH", "RAY_ENABLE_K8S_TOKEN_AUTH", "RAY_JOB_HEADERS", "HOME")
HANDED_ON = "RLTUI_RAY_AUTH_TOKENS"
"""The variable in which rltui's own Ray client gets a list of credentials."""

Credentials = Dict[str, str]


def own_credentials(client: Record) -> list[Credentials]:
    """Those that the launch gives, then this process's."""
    copied = {name: os.environ[source] for name, source in client.get("inherited", {}).items() if source in os.environ}
    return distinct([{**os.environ, **copied, **client.get("variables", {})}, os.environ])


def credentials_of_run(folder: RunFolder) -> list[Credentials]:
    """Only the run's processes know a token that its script worked out, or that another terminal had exported."""
    table, state = processes.process_table(), folder.read(STATE)
    pids = [process.pid for process in members(folder, table)]
    if state.get("machine") == processes.this_machine() and processes.is_alive(*state["supervisor"]):
        pids += processes.with_descendants([state["supervisor"][0]], table)
    found = []
    for pid in pids:
        environment = dict(entry.partition("=")[::2] for entry in processes.environment_of(pid))
        found.append(environment)
        with suppress(KeyError, ValueError):
            found += json.loads(environment[HANDED_ON])
    return distinct(found)


def distinct(environments: Iterable[Mapping[str, str]]) -> list[Credentials]:
    chosen = (tuple((name, each[name]) for name in VARIABLES if name in each) for each in environments)
    return [dict(pairs) for pairs in dict.fromkeys(chosen) if pairs]
