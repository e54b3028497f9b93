"""Plan every RL launch in a repository: its scripts, its recipes, and the commands in its docs and docstrings.

    python scripts/sweep_trl_examples.py REPO REF[=TRAINER@VERSION]...

For TRL, X-R1, open-r1 and ColossalAI. It prints each error finding, to be confirmed in the source, and the counts.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import tempfile
import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rltui.findings import InputError
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

RL = re.compile(r"grpo|rloo|(?<![a-z])ppo|gspo|train_prompts|rl_example\.py", re.IGNORECASE)
LAUNCHER = r"(?:accelerate launch|python3?|torchrun|deepspeed|colossalai run|trl)"
COMMAND = re.compile(rf"^[ \t]*(?:\w+=\S+[ \t]+(?:\\\n\s*)?)*{LAUNCHER} (?:.*\\\n(?!```))*.*", re.MULTILINE)
STARTS_RL = re.compile(rf"trl (grpo|rloo)|({RL.pattern})[\w-]*(\.py|(?<=\.py))", re.IGNORECASE)


def launches(root: Path) -> Iterator[tuple[str, PlanRequest]]:
    for path in sorted(root.rglob("*")):
        name = str(path.relative_to(root))
        if (
            path.suffix not in (".sh", ".slurm", ".yaml", ".md", ".mdx", ".py")
            or "tests" in path.parts
            or name[0] == "."
        ):
            continue
        text = path.read_text(errors="replace")
        if path.suffix == ".yaml":
            if re.search(r"^(num_generations|reward_funcs|max_completion_length):", text, re.MULTILINE):
                yield name, PlanRequest(str(path), workdir=str(root))
        elif path.suffix in (".sh", ".slurm"):
            if STARTS_RL.search(text):
                yield name, PlanRequest(str(path))
        else:
            for match in COMMAND.finditer(text):
                if STARTS_RL.search(match[0]):
                    line = text.count("\n", 0, match.start()) + 1
                    yield (
                        f"{name}:{line}",
                        PlanRequest("<pasted>", text=match[0].rstrip("\\") + "\n", workdir=str(root)),
                    )


def sweep(root: Path, trainer: str | None, warnings: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, request in launches(root):
        counts["launches"] += 1
        try:
            bench = Workbench(replace(request, gpus="8xH100", trainer=trainer))
            bench.gather()
            plan = bench.plan
            bench.fit()
        except InputError as error:
            print(f"  refused {name}: {error}")
            continue
        except Exception:
            counts["crashed"] += 1
            print(f"  CRASH {name}\n{traceback.format_exc(limit=-3)}")
            continue
        if plan.trainer is None:
            print(f"  no trainer {name}")
            continue
        counts["opened"] += 1
        counts["with a batch split"] += plan.batch.samples_per_step is not None
        for finding in plan.findings:
            counts["errors"] += finding.severity == "error"
            if finding.severity == "error" or (warnings and finding.severity == "warning"):
                print(f"  {finding.severity} {name}: {finding.title}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo", type=Path)
    parser.add_argument("refs", nargs="+")
    parser.add_argument("--folder", default="", help="the part of the repository to read, such as applications")
    parser.add_argument("--warnings", action="store_true", help="print the warnings too")
    options = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    total: Counter[str] = Counter()
    for ref, _, trainer in (text.partition("=") for text in options.refs):
        with tempfile.TemporaryDirectory() as folder:
            archive = subprocess.check_output(["git", "-C", options.repo, "archive", f"{ref}:{options.folder}"])
            subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
            print(ref)
            total += sweep(Path(folder), trainer or None, options.warnings)
    print(
        ", ".join(f"{total[name]} {name}" for name in ("launches", "opened", "with a batch split", "errors", "crashed"))
    )


if __name__ == "__main__":
    main()
