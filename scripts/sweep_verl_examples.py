"""Plan every RL launch script in a checkout of verl or of a fork, in place and copied out of it.

    python scripts/sweep_verl_examples.py CHECKOUT... [--show warning]

Prints the counts for each checkout, then every error finding, to be confirmed in the source.
Its tests and its robotics (VLA) scripts are left out.
"""

from __future__ import annotations

import argparse
import re
import shutil
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from rltui.facts.models.names import shape_by_name
from rltui.findings import Finding, InputError
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.trainers.config import UnusableValueError
from rltui.trainers.trainer import Job, NotModelledError

LAUNCHES_RL = re.compile(
    r"^[^#\n]*(verl\.trainer\.main(_ppo\w*)?|recipe\.\w+\.main_(?!eval)\w+|main_ppo|async_main)\b", re.M
)


def findings_of(script: Path, workdir: Path, counts: Counter[str]) -> list[Finding]:
    """The trainer's own: the hardware and data that a script was written for aren't known."""
    plan = Workbench(PlanRequest(str(script), workdir=str(workdir), gpus="8xH100")).plan
    trainer, release = plan.trainer, plan.release
    if trainer is None or release is None:
        counts["not recognized"] += 1
        return [Finding("not-recognized", "error", "config", "No trainer was recognized", "")]
    models = {model.path: shape for model in plan.needs.models if (shape := shape_by_name(model.path))}
    job = Job(plan.launch, release, plan.config, models=models)
    trainer.knobs(job)
    try:
        trainer.workload(job)
        counts["with a workload"] += 1
    except (NotModelledError, UnusableValueError):
        pass
    found = [*trainer.check_keys(job), *trainer.check(job)]
    counts["opened"] += 1
    counts["unfamiliar"] += bool(release.unfamiliar)
    counts["with a split"] += plan.batch.updates_per_step is not None
    counts["with errors"] += not release.unfamiliar and any(finding.severity == "error" for finding in found)
    return [] if release.unfamiliar else found


def sweep(checkout: Path, shown: set[str]) -> None:
    scripts = [
        path
        for path in sorted(checkout.rglob("*.sh"))
        if not {"tests", "vla"} & set(path.relative_to(checkout).parts)
        and path.is_file()
        and LAUNCHES_RL.search(path.read_text(errors="replace"))
    ]
    for place in ("in place", "copied out"):
        counts, lines = Counter[str](), []
        for script in scripts:
            name = script.relative_to(checkout)
            with tempfile.TemporaryDirectory() as folder:
                path = script if place == "in place" else Path(shutil.copy(script, folder))
                try:
                    found = findings_of(path, checkout if path == script else Path(folder), counts)
                    lines += [
                        f"  {each.severity} {each.id}: {each.title} [{name}]"
                        for each in found
                        if each.severity in shown
                    ]
                except InputError as error:
                    counts["refused"] += 1
                    lines.append(f"  refused: {error} [{name}]")
                except Exception:
                    counts["crashed"] += 1
                    lines.append(f"  crashed [{name}]\n{traceback.format_exc()}")
        print(
            f"{checkout.name} {place}: {len(scripts)} scripts,",
            ", ".join(f"{n} {name}" for name, n in sorted(counts.items())),
        )
        print(*sorted(lines), sep="\n", end="\n" * bool(lines), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--show", choices=["warning"], help="list warnings too")
    arguments = parser.parse_args()
    for checkout in arguments.checkouts:
        sweep(checkout.resolve(), {"error", arguments.show})


if __name__ == "__main__":
    main()
