"""Reads and checks each trainer family's log format, from the `metrics.yaml` in its folder."""

from __future__ import annotations

import os
import re
from functools import cache
from pathlib import Path
from typing import get_args

from rltui.diagnosis.matching.checked_yaml import Fields, RuleFileError, load_file, noting_problem
from rltui.diagnosis.matching.log_format import LogFormat
from rltui.logs.patterns import Pattern
from rltui.logs.prefilter import Trigger
from rltui.logs.steps import LineFormat, LineKind
from rltui.trainers.folders import trainer_folders
from rltui.trainers.launch_data import LaunchData
from rltui.workload.estimate import PhaseName

_PAIR_STYLES = ("dashes", "dict", "pipes", "postfix", "json", "cells")
_GROUPS_NEEDED = {
    **dict.fromkeys(("metrics", "evaluation", "values", "postfix"), ("pairs",)),
    **dict.fromkeys(("total", "limit"), ("total",)),
    "value": ("name", "value"),
}


def all_log_formats() -> tuple[LogFormat, ...]:
    return _read_all()[0]


def log_format_problems() -> tuple[RuleFileError, ...]:
    """One for each file that was left out."""
    return _read_all()[1]


@cache
def _read_all() -> tuple[tuple[LogFormat, ...], tuple[RuleFileError, ...]]:
    log_formats = []
    problems: list[RuleFileError] = []
    for path in (folder / "metrics.yaml" for folder in trainer_folders()):
        if os.path.lexists(path):
            with noting_problem(path, problems):
                log_formats.append(_read(path))
    return tuple(log_formats), tuple(problems)


def _read(path: Path) -> LogFormat:
    top = Fields(load_file(path), "The file", None, path, 1)
    signs, series = top.mapping("trainers"), top.mapping("series")
    if not signs.values:
        raise top.error("needs trainers, each with text that suggests its log")
    try:
        stated = LaunchData.of(path.parent, top.values)
    except ValueError as error:
        raise top.error(str(error)) from error
    return LogFormat(
        str(path.parent),
        {str(name): signs.texts(name) for name in signs.values},
        top.texts("launch"),
        [_line_format(top.child(entry, "A line")) for entry in top.items("lines")],
        {str(name): series.texts(name) for name in series.values},
        top.texts("phases"),
        _frames(top.mapping("frames")),
        [command.name for command in stated.commands],
        stated.printed_config,
        stated.config_line,
        top.text("fork_of", "") or None,
    )


def _frames(frames: Fields) -> dict[str, tuple[str, ...]]:
    for phase in frames.values:
        frames.check_choice("phase", phase, get_args(PhaseName))
        for pattern in frames.texts(phase):
            _compiled(frames, phase, pattern)
    return {phase: frames.texts(phase) for phase in frames.values}


def _line_format(entry: Fields) -> LineFormat:
    kind, pattern, trigger = entry.choice("kind", LineKind), _regex(entry, "pattern"), None
    literals = entry.texts("literal") or Pattern(pattern.pattern).literals
    if not literals or not all(literals):
        raise entry.error("needs plain text in its pattern, or a literal, to scan for")
    if "trigger" in entry.values:
        trigger = re.compile(_regex(entry, "trigger").pattern.encode()).pattern
    is_outline = kind == "metrics" and entry.values.get("pairs") == "outline"
    needed = ("step",) if is_outline else _groups_needed(kind, pattern)
    if absent := [name for name in needed if name not in pattern.groupindex]:
        raise entry.error(f"of the kind {kind} needs a group named {absent[0]} in its pattern")
    if "pairs" in needed:
        entry.check_choice("pairs", entry.text("pairs"), _PAIR_STYLES)
    name = entry.text("name", "{}")
    if re.search(r"[{}]", name.replace("{}", "", 1)):
        raise entry.error("may have one {} in its name, and no other braces")
    triggers = tuple(Trigger(text.encode(), trigger) for text in literals)
    return LineFormat(kind, triggers, pattern, entry.text("pairs", ""), name, entry.flag("recognizes", True))


def _groups_needed(kind: str, pattern: re.Pattern[str]) -> tuple[str, ...]:
    if kind == "begins":
        return ("step",) if "step" in pattern.groupindex else ("epoch", "epochs")
    return ("epochs",) if kind == "bar" and "epoch" in pattern.groupindex else _GROUPS_NEEDED.get(kind, ())


def _regex(entry: Fields, name: str) -> re.Pattern[str]:
    return _compiled(entry, name, entry.text(name))


def _compiled(entry: Fields, name: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise entry.error(f"has a bad regular expression in {name}: {error}") from error
