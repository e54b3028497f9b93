"""Plan every RL script and recipe in trainers' checkouts.

    python -m scripts.accuracy.sweep_examples CHECKOUT... [--docs] [--copied] [--fit] [--warnings]

Prints each checkout's counts, and each error, to be confirmed in the source. Launches seldom say what hardware they
were written for, so errors that depend on it are marked and counted apart.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import tempfile
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rltui.findings import InputError
from rltui.launchfile.launchers import invocation
from rltui.planning.plan import Plan
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

GPUS = "8xH100"
ON_THOSE_GPUS = f"errors on {GPUS}"
COUNTS = (
    "launches",
    "opened",
    "stale",
    "with a split",
    "unfamiliar",
    "crashed",
    "with errors",
    "errors",
    ON_THOSE_GPUS,
)
OF_THE_MACHINE = ("gpu-memory", "host-memory", "hardware", "cluster")

STARTS_RL = re.compile(
    r"^[^#\n]*(main_ppo|async_main|recipe\.\w+\.main_(?!eval)|verl\.trainer\.main\b|openrlhf\.cli\.train_ppo"
    r"|trl (grpo|rloo)|(grpo|rloo|gspo|(?<![a-z])ppo|train_prompts|rl_example)[\w-]*\.py)",
    re.MULTILINE,
)
LAUNCHER = r"(?:accelerate launch|python3?|torchrun|deepspeed|colossalai run|trl)"
COMMAND = re.compile(rf"^[ \t]*(?:\w+=\S+[ \t]+(?:\\\n\s*)?)*{LAUNCHER} (?:.*\\\n(?!```))*.*", re.MULTILINE)
ELIDED = re.compile(r"\.\.\.\]?(\s|$)")
TRL_RECIPE = re.compile(r"^(num_generations|reward_funcs|max_completion_length):", re.MULTILINE)
NEMO_RL_RECIPE = re.compile(r"examples/(.*/)?[^/]*(grpo|dapo|gspo|gdpo|ppo|prorl)[^/]*\.yaml")
LEFT_OUT = re.compile(r"^\.|(^|/)(tests/(?!test_suites/)|vla/)")


def launches(checkout: Path, with_docs: bool) -> Iterator[tuple[str, PlanRequest]]:
    is_nemo_rl = any((checkout / package).is_dir() for package in ("nemo_rl", "nemo_reinforcer"))
    for path in filter(Path.is_file, sorted(checkout.rglob("*"))):
        name = str(path.relative_to(checkout))
        if LEFT_OUT.search(name) or path.suffix not in (".sh", ".slurm", ".yaml", ".md", ".mdx", ".py"):
            continue
        text = path.read_text(errors="replace")
        if path.suffix == ".yaml":
            if NEMO_RL_RECIPE.fullmatch(name) if is_nemo_rl else TRL_RECIPE.search(text):
                yield name, PlanRequest(str(path), workdir=str(checkout))
        elif path.suffix in (".sh", ".slurm"):
            if STARTS_RL.search(text):
                yield name, PlanRequest(str(path))
        elif with_docs:
            for line, command in documented_commands(text):
                yield f"{name}:{line}", PlanRequest("<pasted>", text=command, workdir=str(checkout))


def documented_commands(text: str) -> Iterator[tuple[int, str]]:
    """With their lines. One that leaves arguments out with `...` is no launch."""
    text = text.replace("\\\\\n", "\\\n")  # As a docstring escapes it.
    for match in COMMAND.finditer(text):
        if STARTS_RL.search(match[0]) and not ELIDED.search(match[0]):
            yield text.count("\n", 0, match.start()) + 1, match[0].rstrip("\\") + "\n"


def planned(request: PlanRequest, options: argparse.Namespace) -> Plan:
    with tempfile.TemporaryDirectory() as folder:
        if options.copied:
            path = request.path if request.text else shutil.copy(request.path, folder)
            request = replace(request, path=path, workdir=folder)
        workbench = Workbench(replace(request, gpus=GPUS))
        workbench.gather(only_quick=True)
        if options.fit:
            workbench.fit()
        return workbench.plan


def is_stale(plan: Plan) -> bool:
    started = invocation(plan.launch.words)
    return bool(started and started.target.endswith(".py") and not Path(plan.launch.resolve(started.target)).exists())


def outcome(request: PlanRequest, options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """What to count, and what to print."""
    try:
        plan = planned(request, options)
    except InputError as error:
        return [], [f"refused: {error}"]
    except Exception:
        return ["crashed"], [f"crashed: {traceback.format_exc(limit=-3)}"]
    if plan.release is None:
        return (["stale"], ["stale: its script isn't there"]) if is_stale(plan) else ([], ["no known trainer"])
    counted = ["opened", *["with a split"] * (plan.batch.samples_per_step is not None)]
    counted += ["unfamiliar"] * bool(plan.release.unfamiliar)
    lines = []
    for finding in plan.findings:
        if finding.severity == "error":
            counted.append(ON_THOSE_GPUS if finding.category in OF_THE_MACHINE else "errors")
        if finding.severity == "error" or (options.warnings and finding.severity == "warning"):
            place = f" on {GPUS}" * (finding.category in OF_THE_MACHINE)
            lines.append(f"{finding.severity}{place}: {finding.title}")
    return counted + ["with errors"] * ("errors" in counted), lines


def sweep(checkout: Path, options: argparse.Namespace) -> Counter[str]:
    counts: Counter[str] = Counter()
    names_by_line = defaultdict(list)
    for name, request in launches(checkout, options.docs):
        counted, lines = outcome(request, options)
        counts.update(["launches", *counted])
        for line in lines:
            names_by_line[line].append(name)
    print(f"{checkout.name}: {summary(counts)}")
    for line, names in sorted(names_by_line.items()):
        print(f"  {line}", *names, sep="\n      ", flush=True)
    return counts


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[name]} {name}" for name in COUNTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path, nargs="+", help="for ColossalAI, its applications/ColossalChat")
    parser.add_argument("--docs", action="store_true", help="also the commands in docs and docstrings")
    parser.add_argument("--copied", action="store_true", help="plan each file alone, so that its release is inferred")
    parser.add_argument("--fit", action="store_true", help="search for a fit too, to find crashes there")
    parser.add_argument("--warnings", action="store_true", help="print the warnings too")
    options = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    total = sum((sweep(checkout.resolve(), options) for checkout in options.checkouts), Counter[str]())
    print(f"In all: {summary(total)}")
    raise SystemExit(bool(total["crashed"]))


if __name__ == "__main__":
    main()
