"""Takes verl's overrides and logs as verl does. It trains nothing.

Its responses grow step by step, and its GPU runs out of memory when rltui's own estimate says that it would.
So the demo shows the loop, and is no evidence for the estimate.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

from rltui.demo.loopback import loopback_environment

LABEL = "SIMULATED TRAINER: real Ray on CPU; no model, no GPU, and every number is made up."
LOG_FORWARDING_SECONDS = 0.5


def main(overrides: list[str]) -> None:
    print(LABEL, flush=True)
    with tempfile.TemporaryDirectory(prefix="", dir=os.environ.get("RAY_TMPDIR"), ignore_cleanup_errors=True) as folder:
        os.environ.update(loopback_environment(Path(folder, "home")))
        # Under `uv run`, Ray would otherwise upload the working folder and build each worker an environment.
        os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
        import ray

        from rltui.demo.simulated.ray_trainer import TaskRunner

        small = {"num_cpus": 2, "num_gpus": 0, "object_store_memory": 100 * 2**20, "include_dashboard": False}
        ray.init("local", _temp_dir=folder, **small)
        try:
            runner = ray.remote(TaskRunner).remote()
            ray.get(runner.fit.remote(overrides))
        finally:
            time.sleep(LOG_FORWARDING_SECONDS)  # Ray forwards an actor's last lines a moment later.
            ray.shutdown()


if __name__ == "__main__":
    main(sys.argv[1:])
