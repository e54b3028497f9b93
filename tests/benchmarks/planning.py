"""Times an edit, a fit and `plan --json` for each trainer's example: python -m tests.benchmarks.planning"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rltui.facts.nearby import copy_example, example_names
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

STARTS = 11


def milliseconds(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def opened(script, gpus):
    workbench = Workbench(PlanRequest(str(script), gpus=gpus, workdir=str(script.parent)))
    workbench.gather()
    return workbench


def edits(workbench):
    """Typing 1 to 40 into the first batch size, most of which are invalid and so have fixes worked out."""
    key = next(entry.key for entry in workbench.plan.key_help if entry.group == "Batch")
    return [milliseconds(lambda size=size: (workbench.set(key, size), workbench.plan)) for size in range(1, 41)]


def start_up(script):
    """Each start of `plan` beside one of the yardstick, so that both meet the same load."""
    commands = (["-m", "rltui", "plan", script.name, "--gpus", "8xH100", "--json"], ["-c", "import textual.app"])

    def start(command):
        return milliseconds(lambda: subprocess.run([sys.executable, *command], cwd=script.parent, capture_output=True))

    pairs = [[start(command) for command in commands] for _ in range(STARTS)]
    return [statistics.median(times) for times in zip(*pairs, strict=True)]


def main():
    print("| Example | Edit, median | Edit, worst | Fit, worst | `plan --json` | Times `import textual.app` |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, HF_HUB_OFFLINE="1")
        for name in (name for name in example_names() if "cpu" not in name):
            script = copy_example(name, Path(folder))
            typed = edits(opened(script, "8xH100"))
            fit = max(milliseconds(opened(script, gpus).fit) for gpus in ("8xA100-40GB", "6xH100", "2xH100", "2x24GB"))
            plan, yardstick = start_up(script)
            times = " | ".join(f"{value:.0f} ms" for value in (statistics.median(typed), max(typed), fit, plan))
            print(f"| {name} | {times} | {plan / yardstick:.1f} |")


if __name__ == "__main__":
    main()
