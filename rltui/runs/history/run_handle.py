"""The runs that this machine knows of: its own, and those it started on other hosts."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from rltui.agent.control.status import run_ids
from rltui.agent.storage.records import Record
from rltui.findings import InputError
from rltui.hosts import open_host
from rltui.hosts.host import Host, HostUnreachableError
from rltui.store.run_notes import forget_deleted_runs, forget_run, noted_run_ids, read_note, write_note


class KnownRun:
    """A way to ask a run's host about it, and the note of what has been learnt."""

    def __init__(self, run_id: str, host_name: str | None) -> None:
        self.id, self.host_name = run_id, host_name
        self.note = read_note(run_id)
        if "summary" not in self.note:
            description = self.describe()
            self.note["summary"] = _summary(description)
            if description["run"]:  # It may be just about to be written.
                self.remember()

    @property
    def summary(self) -> Record:
        summary: Record = self.note["summary"]
        return summary

    def host(self, *, may_prompt: bool = False) -> Host:
        return open_host(self.host_name, may_prompt=may_prompt)

    def ask(self, function: str, **arguments: Any) -> Any:
        """HostUnreachableError when the connection is down."""
        try:
            host = self.host()
        except InputError as error:
            raise HostUnreachableError(str(error)) from None
        return host.call(function, run_id=self.id, **arguments)

    def describe(self) -> Record:
        description: Record = self.ask("control.status.description")
        return description

    def records(self) -> Record:
        """For uses that need `run` and `plan` whole."""
        try:
            description = self.describe()
        except HostUnreachableError as error:
            raise InputError(str(error)) from None
        if not (description["run"] and description["plan"]):
            raise InputError(f"The record of run {self.id} is damaged. Start its script with rltui run.")
        return description

    def status(self) -> Record:
        status: Record = self.ask("control.status.status")
        if status.get("retried_as"):  # On a remote, this is how the next attempt becomes known here.
            with suppress(InputError):
                KnownRun(status["retried_as"], self.host_name)
        return status

    def remember(self, **facts: object) -> None:
        self.note.update(facts, host=self.host_name)
        write_note(self.id, self.note)


def known_runs() -> list[KnownRun]:
    """Newest first, from their notes where they have one."""
    hosts = {run_id: read_note(run_id).get("host") for run_id in noted_run_ids()}
    places = {**dict.fromkeys(run_ids()), **{run_id: host for run_id, host in hosts.items() if host}}
    known = []
    for run_id, host in places.items():
        try:
            known.append(KnownRun(run_id, host))
        except InputError:  # The connection dropped before it could start, or it was deleted just now.
            forget_run(run_id)
        except HostUnreachableError:
            continue
    forget_deleted_runs()
    return sorted(known, key=lambda run: (run.summary["started"] or 0, run.id), reverse=True)


def _summary(description: Record) -> Record:
    run, plan = description["run"], description["plan"]
    return {
        "folder": description["folder"],
        "script": plan.get("request", {}).get("path"),
        "changes": [] if run.get("attempt") else plan.get("changes", []),
        **{key: run.get(key) for key in ("name", "target", "started", "refused", "relaunch_of", "logs")},
        **{key: plan.get(key) for key in ("trainer", "estimate", "model", "data", "total_steps", "refused_for")},
    }
