"""What differs between a launch and the run before it."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import asdict

from rltui.agent.secrecy.known_secrets import masked_values
from rltui.agent.storage.records import Record
from rltui.findings import InputError
from rltui.runs.history.run_handle import KnownRun, known_runs
from rltui.runs.run import Change

# An environment has hundreds of packages, and the run's record keeps the version of each.
MOST_CHANGES = 200


def changes_since_last_run(plan: Record, relaunch_of: str | None) -> list[Record]:
    earlier, trainer = _run_before(plan, relaunch_of), plan["trainer"]
    try:
        before = earlier.describe()["plan"] if earlier else {}
    except (InputError, OSError):
        return []
    changes = changed_settings(before, plan)
    versions = _differences(before.get("versions"), plan["versions"])
    # The trainer's release may have been known for only one of the two.
    changes += [Change("version", name, old, new) for name, old, new in versions if name != trainer or (old and new)]
    return [asdict(change) for change in changes[:MOST_CHANGES]]


def changed_settings(before: Record, after: Record) -> list[Change]:
    # Defaults follow the release, which may be only a guess, and other values follow the ones that were given.
    given = {*before.get("given", ()), *after["given"]}
    settings = _differences(masked_values(before.get("config") or {}), after["config"])
    return [Change("config", key, old, new) for key, old, new in settings if key in given]


def _run_before(plan: Record, relaunch_of: str | None) -> KnownRun | None:
    """The run that it relaunches, else the last of the same script, else the last of a script beside it."""
    request = plan["request"]
    folder = posixpath.dirname(request["path"])
    started = [known for known in known_runs() if not known.summary["refused"] or known.id == relaunch_of]
    alike = [
        known
        for known in started
        if (known.summary["trainer"], known.host_name) == (plan["trainer"], request["host"])
        and (known.id == relaunch_of or posixpath.dirname(known.summary["script"] or "") == folder)
    ]
    # The first of equals is the newest.
    return max(
        alike, key=lambda known: (known.id == relaunch_of, known.summary["script"] == request["path"]), default=None
    )


def _differences(before: Mapping[str, object] | None, after: Mapping[str, object]) -> list[tuple[str, object, object]]:
    if not before or not after:  # Not known, which is no change.
        return []
    pairs = ((name, before.get(name), after.get(name)) for name in sorted({*before, *after}))
    return [(name, old, new) for name, old, new in pairs if old != new and repr(old) != repr(new)]
