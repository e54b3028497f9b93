"""A folder with the demo's script, and runs of its own. Both are gone when the demo ends."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rltui.planning.request import PlanRequest


def demo_request(path: str, text: str | None = None) -> PlanRequest:
    return PlanRequest(
        path,
        text,
        variables={"DEMO_PYTHON": sys.executable},
        gpus="8xH100",
        trainer="verl@0.4.1",
        workdir=os.path.dirname(path) or None,
        # Given, so that the estimate is about the lengths that the simulated responses reach.
        response_tokens="11000:12288",
    )


@contextmanager
def demo_workspace() -> Iterator[PlanRequest]:
    from rltui.runs.history.listing import list_runs
    from rltui.runs.stop import stop_run

    with (
        tempfile.TemporaryDirectory(prefix="rltui-demo-", ignore_cleanup_errors=True) as folder,
        # Directly under /tmp, since the path of Ray's sockets may not pass 107 bytes.
        tempfile.TemporaryDirectory(prefix="rltui-ray-", dir="/tmp", ignore_cleanup_errors=True) as ray_folder,
    ):
        script = shutil.copy(Path(__file__).with_name("train.sh"), folder)
        with _environment(XDG_STATE_HOME=os.path.join(folder, "state"), RAY_TMPDIR=ray_folder, HF_HUB_OFFLINE="1"):
            try:
                yield demo_request(script)
            finally:
                for run in list_runs():
                    if run.is_active:
                        stop_run(run)


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
