"""The settings that a log states."""

from __future__ import annotations

import shlex

from rltui.diagnosis.snapshot import Recovered
from rltui.launchfile.hydra import parse_value


def stated_settings(recovered: Recovered) -> dict[str, object]:
    """Every setting that the log states, by key. Defaults are among them only if the trainer printed its config."""
    try:
        words = [*shlex.split(recovered.command or ""), *recovered.overrides]
    except ValueError:
        words = list(recovered.overrides)
    settings: dict[str, object] = {}
    for word, following in zip(words, [*words[1:], "--"], strict=False):
        key, equals, value = word.lstrip("+-").partition("=")
        if equals or word.startswith("--"):
            try:
                settings[key] = parse_value(value if equals else "true" if following.startswith("--") else following)
            except ValueError:
                continue
    return settings | dict(recovered.config)
