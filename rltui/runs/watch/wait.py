"""Waits for a run to end."""

from __future__ import annotations

import time
from collections.abc import Callable

from rltui.runs.run import Run
from rltui.runs.watch.targets import Observation, Watch, watch_run

POLL_SECONDS = 0.5


def wait_for(run: Run, on_observation: Callable[[Watch, Observation], None] | None = None) -> Run:
    """Follows it through retries and dropped connections, and returns the last attempt."""
    while run.state != "refused":
        with watch_run(run) as watch:
            while True:
                observation = watch.poll()
                if on_observation:
                    on_observation(watch, observation)
                if observation.is_final:
                    break
                time.sleep(POLL_SECONDS)
        run = observation.run or run
        if not run.retried_as:
            break
        run = Run(run.retried_as, run.name, "pending", run.host)
    return run
