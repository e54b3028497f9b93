"""Plan publicly reported runs, and print each verdict beside what happened.

    python -m scripts.accuracy.check_public_runs [CASES.jsonl...]

With no file it plans tests/memory/public_runs.jsonl. It exits with 1 if the runs together miss the target.
"""

import sys
import tempfile
from pathlib import Path

from tests.memory.public_runs import LEAST_RIGHT, MOST_TIGHT, OWN_CASES, apart_from_the_user, plan_cases


def row(result):
    memory = result.memory
    figures = memory.reason
    if memory.peak_gib is not None:
        figures = (
            f"{memory.peak_gib:6.1f} of {memory.capacity_gib:5.1f} GiB"
            f" ({memory.low_gib:.0f} to {memory.high_gib:.0f}) {memory.peak_phase}"
        )
    return f"{'' if result.right else 'MISS':4} {result.id:32} {result.outcome:4} {memory.verdict:7} {figures}"


def meets_target(name, results):
    count, right = len(results), sum(result.right for result in results)
    tight = sum(result.memory.verdict == "tight" for result in results)
    false_errors = sum(result.stopped and result.outcome == "fits" for result in results)
    print(
        f"{name}: {right} of {count} right ({right / count:.0%}), {tight} tight ({tight / count:.0%}),"
        f" {false_errors} memory errors on runs that worked\n"
    )
    return right >= LEAST_RIGHT * count and tight <= MOST_TIGHT * count


def main():
    everything = []
    with tempfile.TemporaryDirectory() as folder, apart_from_the_user(folder):
        for index, path in enumerate(map(Path, sys.argv[1:] or [OWN_CASES])):
            results = plan_cases(path, Path(folder, str(index)))
            print(*map(row, results), sep="\n")
            meets_target(path.name, results)
            everything += results
    if held_out := [result for result in everything if result.held_out]:
        meets_target("held out", held_out)
    return 0 if meets_target("all", everything) else 1


if __name__ == "__main__":
    sys.exit(main())
