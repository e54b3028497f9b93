"""The rules and step formats boiled down to plain patterns, for the supervisor, which has no rltui beside it."""

from __future__ import annotations

import re

from rltui.diagnosis.dialects import all_dialects
from rltui.diagnosis.rulebook import load_rulebook


def unattended_patterns(trainer: str | None) -> dict[str, list[str]]:
    """To search a line with. In `steps` the first group is the step.

    A match that also depends on frames or on earlier lines is left out.
    """
    patterns: dict[str, list[str]] = {"steps": _step_patterns(trainer), "transient": [], "permanent": []}
    for rule in load_rulebook().rules.values():
        if rule.transient or rule.role == "cause":
            plain = (c.text.source for c in rule.conditions if c.text and not (c.frames or c.phases or c.before))
            patterns["transient" if rule.transient else "permanent"].extend(plain)
    return patterns


def _step_patterns(trainer: str | None) -> list[str]:
    patterns = []
    for dialect in all_dialects():
        for form in dialect.formats if trainer is None or trainer in dialect.signs else ():
            unnamed = re.sub(r"\(\?P<(?!step>)\w+>", "(?:", form.pattern.pattern)
            if "step" in form.pattern.groupindex:
                patterns.append(unnamed)
            elif form.kind == "bar" and trainer and not any("step" in f.pattern.groupindex for f in dialect.formats):
                patterns.append(rf"(?:^|\r){unnamed}[^\r]*?\| ?(\d+)/\d+ \[")
    return patterns
