"""Turns what `rltui tail` was given into something to watch."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from rltui.facts.situation import ray_temp_folder
from rltui.findings import InputError
from rltui.hosts import open_host, split_remote_path
from rltui.logs.opening import Sources, open_logs
from rltui.planning.request import PlanRequest
from rltui.runs.history.listing import look_at, match_run
from rltui.runs.history.run_handle import KnownRun, known_runs
from rltui.runs.options import dashboard_url
from rltui.runs.run import Run
from rltui.runs.watch.log_watch import LogWatch, RayJobWatch
from rltui.runs.watch.observation import Observation, Watch
from rltui.runs.watch.run_watch import RunWatch

__all__ = ["Observation", "Watch", "watch_run", "watch_sources"]

DEFAULT_DASHBOARD = "http://127.0.0.1:8265"
_RAY_URL = re.compile(r"(https?://[^#]+?)(?:/?#.*?|/api)??(?:/jobs/([^/?#]+)/?)?")


def watch_run(run: Run) -> Watch:
    return RunWatch(KnownRun(run.id, run.host))


def watch_sources(
    sources: Sequence[str],
    config: str | None = None,
    ray: str | None = None,
    *,
    gpus: str | None = None,
    follow: bool = True,
) -> Watch:
    """With `follow`, a file that isn't there yet is waited for. This may ask for a password."""
    request = _request_for(config, gpus) if config else None
    if ray:
        if len(sources) > 1:
            raise InputError("With --ray, give one job id, or none for the cluster's latest job.")
        return RayJobWatch(dashboard_url(ray), sources[0] if sources else None, request, gpus)
    sources = sources or [_latest()]
    if len(sources) == 1 and sources[0] != "-" and not os.path.lexists(sources[0]):
        if url := _RAY_URL.fullmatch(sources[0]):
            return RayJobWatch(dashboard_url(url[1]), url[2], request, gpus)
        if sources[0].startswith("raysubmit_"):
            return RayJobWatch(_dashboard_from_environment(), sources[0], request, gpus)
        if known := match_run(sources[0]):
            return RunWatch(known, request)
    places = [(open_host(name), path) for name, path in map(split_remote_path, sources)]
    logs = [open_logs(host.absolute(path) if host.name else path, host, wait=follow) for host, path in places]
    return LogWatch(_label(sources), Sources(logs), places[0][0], request, gpus)


def _label(sources: Sequence[str]) -> str:
    first = "stdin" if sources[0] == "-" else os.path.basename(sources[0].rstrip("/"))
    return f"{first} +{len(sources) - 1}" if len(sources) > 1 else first


def _request_for(config: str, gpus: str | None) -> PlanRequest:
    host, path = split_remote_path(config)
    return PlanRequest(path, gpus=gpus, host=host, on_host=host is not None)


def _latest() -> str:
    """A run that is still going has started Ray's latest session itself, if it uses Ray."""
    run = next((known for known in known_runs() if not known.summary["refused"]), None)
    session = os.path.join(ray_temp_folder(os.environ), "ray", "session_latest")
    if not os.path.isdir(session) or os.lstat(session).st_uid != os.getuid():
        if run is None:
            raise InputError("There is no run or Ray session to show. Name a log: rltui tail FILE")
        return run.id
    ended = run and (look_at(run).ended or float("inf"))
    return run.id if run and ended and ended >= os.lstat(session).st_mtime else session


def _dashboard_from_environment() -> str:
    addresses = (os.environ.get(name, "") for name in ("RAY_API_SERVER_ADDRESS", "RAY_ADDRESS"))
    return dashboard_url(next((address for address in addresses if address.startswith("http")), DEFAULT_DASHBOARD))
