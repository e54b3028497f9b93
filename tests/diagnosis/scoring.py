"""Diagnoses labelled failures, and scores each answer against its label.

A case is a JSON line with `id`, `log`, `error`, `category` and `fix_any`.
"""

import json
import re
from dataclasses import dataclass

from rltui.findings import Finding
from tests.diagnosis.reading import scan

LEAST_FOUND = 0.95
LEAST_USEFUL = 0.90


@dataclass(frozen=True)
class Score:
    id: str
    root: Finding | None
    found: bool
    """The root cause's message holds the case's `error`."""
    useful: bool
    """So it does, its category is one of `category`, and its fixes mention one of `fix_any`."""


def advice(root):
    parts = (part for fix in root.fixes for part in (fix.text, fix.command or "", *fix.set, *fix.unset, *fix.env))
    # A search link repeats the error's own words, and is no advice.
    return re.sub(r"https?://\S+", "", "\n".join(parts)).lower()


def score_case(case):
    root = scan(case["log"]).root_cause
    found = root is not None and case["error"] in (root.message or "")
    useful = found and root.category in case["category"] and any(w.lower() in advice(root) for w in case["fix_any"])
    return Score(case["id"], root, found, useful)


def score_cases(path):
    with path.open(encoding="utf-8") as lines:
        return [score_case(json.loads(line)) for line in lines if line.strip()]
