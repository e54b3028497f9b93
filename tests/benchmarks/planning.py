"""Times an edit, a fit and `plan --json` for each trainer's example: python -m tests.benchmarks.planning"""

import io
import multiprocessing
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path

from rltui import cli
from rltui.facts.nearby import copy_example, example_names
from rltui.findings import InputError
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

STARTS = 11
ROUNDS = 11
MICRO_BATCH = re.compile("micro_.*batch|^(per_device_)?train_batch|token_len|tokens_per_(gpu|mb)")
SMALLER_MACHINES = ("8xA100-40GB", "6xH100", "2xH100", "2x24GB")


def milliseconds(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def opened(script, gpus):
    workbench = Workbench(PlanRequest(str(script), gpus=gpus, workdir=str(script.parent)))
    workbench.gather()
    return workbench


def typed_values(plan):
    """The first batch size, the micro-batch, a length and each switch. Most sizes are invalid, and so get fixes."""
    values = plan.config.values
    sizes = [entry for entry in plan.key_help if type(values.get(entry.key)) is int]
    batches = [entry.key for entry in sizes if entry.group == "Batch"]
    # Last of all comes any other size, so that a trainer with names of its own is still timed.
    micro_batch = next(key for key in (*filter(MICRO_BATCH.search, batches), *reversed(batches)))
    length = next(entry.key for entry in (*(each for each in sizes if each.group == "Lengths"), *reversed(sizes)))
    switches = [entry.key for entry in plan.key_help if type(values.get(entry.key)) is bool]
    return [
        [(batches[0], size) for size in range(1, 41)],
        [(micro_batch, size) for size in range(1, 21)],
        [(length, 3**power) for power in range(12)],
        [(key, value) for key in switches for value in (not values[key], values[key])],
    ]


def edits(script):
    """Each kind of edit starts from the script as it is saved."""
    times = []
    for typed in typed_values(opened(script, "8xH100").plan):
        workbench = opened(script, "8xH100")
        times += [milliseconds(partial(edit, workbench, key, value)) for key, value in typed]
    return times


def edit(workbench, key, value):
    with suppress(InputError):  # As for a switch that the trainer's script sets itself.
        workbench.set(key, value)
    return workbench.plan


def scripts(folder):
    yield from ((name, copy_example(name, folder)) for name in example_names())
    yield "verl, 131 lines", Path(shutil.copy(Path(__file__).with_name("long_megatron.sh"), folder))


def start_up(script):
    """Each start of `plan` beside one of the yardstick, so that both meet the same load."""
    commands = (["-m", "rltui", "plan", script.name, "--gpus", "8xH100", "--json"], ["-c", "import textual.app"])

    def start(command):
        return milliseconds(lambda: subprocess.run([sys.executable, *command], cwd=script.parent, capture_output=True))

    pairs = [[start(command) for command in commands] for _ in range(STARTS)]
    return [statistics.median(times) for times in zip(*pairs, strict=True)]


def one_round():
    """For each example, the times of its edits and of its fits."""
    with suppress(SystemExit), redirect_stdout(io.StringIO()):
        cli.main(["--version"])  # Leaves the garbage collector set as it is in the app.
    with tempfile.TemporaryDirectory() as folder:
        return {
            name: (edits(script), [milliseconds(opened(script, gpus).fit) for gpus in SMALLER_MACHINES])
            for name, script in scripts(Path(folder))
        }


def in_a_new_process(action):
    """So that no round finds an earlier one's caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(action).result()


def quickest(rounds):
    """Other load on the machine only ever adds time, so each action's least is its own cost."""
    return [min(times) for times in zip(*rounds, strict=True)]


def main():
    columns = ("Edit, median", "Edit, worst", "The same in a typical round", "Fit, worst", "`plan --json`")
    print(f"| Example | {' | '.join(columns)} | Times `import textual.app` |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, HF_HUB_OFFLINE="1")
        rounds = [in_a_new_process(one_round) for _ in range(ROUNDS)]
        for name, script in scripts(Path(folder)):
            edit_rounds, fit_rounds = zip(*(each[name] for each in rounds), strict=True)
            typed, typical = quickest(edit_rounds), statistics.median(map(max, edit_rounds))
            plan, yardstick = start_up(script)
            values = (statistics.median(typed), max(typed), typical, max(quickest(fit_rounds)), plan)
            print(f"| {name} | {' | '.join(f'{value:.0f} ms' for value in values)} | {plan / yardstick:.1f} |")


if __name__ == "__main__":
    main()
