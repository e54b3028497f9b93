"""Plan the trainers' own examples on the hardware that they state, and count the memory verdicts.

    python -m scripts.accuracy.check_example_memory CHECKOUT...

A checkout is verl's, NeMo-RL's or X-R1's. OpenRLHF's examples name no GPU. It exits with 1 if any comes out `oom`.
"""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

Example = tuple[Path, PlanRequest]


def verl_tuning(root: Path) -> Iterator[Example]:
    for path in sorted(root.glob("examples/tuning/*/*.sh")):
        if named := re.search(r"_\d+_(h\d+)_", path.name):
            yield path, PlanRequest(str(path), workdir=str(root), gpus=named[1])


def nemo_rl_recipes(root: Path) -> Iterator[Example]:
    """Its recipes for nodes of eight GPUs run in nightly tests on H100s."""
    for path in sorted(root.glob("examples/configs/recipes/llm/*.yaml")):
        if re.match(r"(grpo|dapo)-.*(\dn8g|deepscaler)", path.name):
            yield path, PlanRequest(str(path), workdir=str(root), gpus="8xH100")


def x_r1_recipes(root: Path) -> Iterator[Example]:
    """Each is launched as the README does: ZeRO-3 on all GPUs but the engine's."""
    for path in sorted(root.glob("recipes/**/*.yaml")):
        if named := re.search(r"# required >= *(\d)x(\w+)(\(>40G\))?", path.read_text()):
            count, gpu = int(named[1]), named[2] + "-40GB" * bool(named[3])
            launcher = f"accelerate launch --config_file recipes/zero3.yaml --num_processes={max(1, count - 1)}"
            text = f"{launcher} src/x_r1/grpo.py --config {path}\n"
            yield path, PlanRequest("<pasted>", text=text, workdir=str(root), gpus=f"{count}x{gpu}")


def count_verdicts(root: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path, request in (*verl_tuning(root), *nemo_rl_recipes(root), *x_r1_recipes(root)):
        bench = Workbench(request)
        bench.gather(only_quick=True)
        memory = bench.plan.memory
        counts[memory.verdict] += 1
        if memory.verdict == "oom":
            print(f"  oom {path.name}: {memory.peak_gib:.0f} GiB, at least {memory.low_gib:.0f}, {memory.peak_phase}")
        elif memory.verdict == "unknown":
            print(f"  unknown {path.name}: {memory.reason}")
    print(root.name, dict(sorted(counts.items())), flush=True)
    return counts


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"
    totals = sum((count_verdicts(Path(folder).resolve()) for folder in sys.argv[1:]), Counter())
    sys.exit(bool(totals["oom"]))
