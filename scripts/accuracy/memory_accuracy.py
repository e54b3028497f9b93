"""Print the accuracy figures of docs/memory.md.

    python -m scripts.accuracy.memory_accuracy [FOLDER]

FOLDER holds the peaks measured on real GPUs: agilerl-grpo-lora.csv and fms-fsdp-a100.csv.
"""

import sys
import tempfile
from pathlib import Path
from statistics import mean, median

from tests.memory import logged, measured, oracle
from tests.memory.public_runs import apart_from_the_user


def report(what, errors):
    sizes = [abs(error) for error in errors]
    print(f"{what}: {len(sizes)} readings, median {median(sizes):.1%}, mean {mean(sizes):.1%}, worst {max(sizes):.1%}")


if __name__ == "__main__":
    for held_out, what in ((False, "oracle, used in development"), (True, "oracle, held out")):
        report(what, oracle.errors(held_out))
        tensors, card = zip(*oracle.step_errors(held_out), strict=True)
        report(f"step {what}, tensors", tensors)
        report(f"step {what}, smallest card", card)
    with tempfile.TemporaryDirectory() as folder, apart_from_the_user(folder):
        report("verl's logs", logged.errors(Path(folder)))
    for folder in map(Path, sys.argv[1:]):
        for phase in ("training", "generation"):
            report(f"AgileRL, {phase}", [error for _, error in measured.agilerl_errors(folder, phase)])
        _, tensors, shown = zip(*measured.fms_errors(folder), strict=True)
        report("fms-acceleration, tensors", tensors)
        report("fms-acceleration, nvidia-smi", shown)
