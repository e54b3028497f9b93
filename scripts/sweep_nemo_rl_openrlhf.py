"""Plan every RL script and recipe in checkouts of NeMo-RL or OpenRLHF, in place and copied out.

python scripts/sweep_nemo_rl_openrlhf.py CHECKOUT... [--show warning]

Prints each checkout's counts and its trainer's error findings, which are to be confirmed in the source.
"""

from __future__ import annotations

import argparse
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rltui.facts.models.names import shape_by_name
from rltui.findings import Finding, InputError
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.trainers.config import UnusableValueError
from rltui.trainers.trainer import Job, NotModelledError

RECIPE = re.compile(r"(grpo|dapo|gspo|gdpo|ppo|prorl).*\.yaml$")
LAUNCH = re.compile(r"^[^#\n]*(openrlhf\.cli\.train_ppo|run_(vlm_)?(grpo|ppo)\w*\.py)", re.MULTILINE)


def launches(checkout: Path) -> Iterator[Path]:
    for folder in ("examples", "tests/test_suites"):
        for path in filter(Path.is_file, sorted((checkout / folder).rglob("*"))):
            if RECIPE.search(path.name) or (path.suffix == ".sh" and LAUNCH.search(path.read_text())):
                yield path


def outcome(path: Path, workdir: Path) -> tuple[list[str], list[Finding]]:
    """What was achieved, and the trainer's own findings. A crash is left to end the sweep."""
    try:
        plan = Workbench(PlanRequest(str(path), workdir=str(workdir), gpus="8xH100")).plan
    except InputError:
        return ["refused"], []
    if plan.trainer is None or plan.release is None:
        return ["not recognized"], []
    shapes = {model.path: shape_by_name(model.path) for model in plan.needs.models}
    job = Job(plan.launch, plan.release, plan.config, plan.hardware, {name: s for name, s in shapes.items() if s})
    found = [*plan.trainer.check_keys(job), *plan.trainer.check(job)]
    achieved = ["opened", *["split"] * (plan.batch.updates_per_step is not None)]
    plan.trainer.knobs(job)
    plan.trainer.resize(job, 2, 1)
    with suppress(NotModelledError, UnusableValueError):
        plan.trainer.workload(job)
        achieved.append("workload")
    return achieved + ["with errors"] * any(finding.severity == "error" for finding in found), found


def sweep(checkout: Path, severities: set[str], *, copied: bool) -> None:
    counts: Counter[str] = Counter()
    listed: dict[str, list[str]] = defaultdict(list)
    for path in launches(checkout):
        with tempfile.TemporaryDirectory() as folder:
            places = (Path(shutil.copy(path, folder)), Path(folder)) if copied else (path, checkout)
            achieved, found = outcome(*places)
        counts.update(["files", *achieved])
        lines = [f"{each.severity} {each.id}: {each.title}" for each in found if each.severity in severities]
        for line in lines if "opened" in achieved else achieved:
            listed[line].append(path.name)
    print(checkout.name, "copied out:" if copied else "in place:", dict(counts), flush=True)
    for line, names in sorted(listed.items()):
        print(f"  {line} [{len(names)}: {', '.join(names[:2])}]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--show", choices=["warning"], help="list warnings too")
    arguments = parser.parse_args()
    for checkout in arguments.checkouts:
        for copied in (False, True):
            sweep(checkout.resolve(), {"error", arguments.show}, copied=copied)


if __name__ == "__main__":
    main()
