"""Diagnose labelled failures, and print the misses and the totals.

    python -m scripts.accuracy.score_failures CASES.jsonl...

tests/diagnosis/scoring.py describes a case. It exits with 1 if a file misses the target.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from tests.diagnosis.scoring import LEAST_FOUND, LEAST_USEFUL, score_cases


def row(score):
    answer = f"{score.root.id} ({score.root.category})" if score.root else "no root cause"
    return f"{'advice' if score.found else 'cause':6} {score.id:44} {answer}"


def meets_target(path):
    scores = score_cases(path)
    for score in scores:
        if not score.useful:
            print(row(score))
    count, found, useful = len(scores), sum(s.found for s in scores), sum(s.useful for s in scores)
    print(f"{path.name}: of {count}, {found} have the right root cause, and {useful} its category and a useful fix\n")
    return count > 0 and found >= LEAST_FOUND * count and useful >= LEAST_USEFUL * count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="+", type=Path)
    paths = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as folder:
        # The user's own rules may not change an answer.
        os.environ.update({f"XDG_{kind}_HOME": f"{folder}/{kind}" for kind in ("CONFIG", "CACHE")})
        met = [meets_target(path) for path in paths]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
