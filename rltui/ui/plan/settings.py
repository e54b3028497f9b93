"""The settings as rows: the main keys by group, or whatever a search finds among all of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from textual.content import Content

from rltui.planning.plan import Plan
from rltui.planning.values import format_value
from rltui.report.masking import mask_setting
from rltui.trainers.config import Unknown
from rltui.ui.drawing.findings import mark
from rltui.ui.text import ACCENT, BOLD, MUTED, WARNING, clipped, clipped_left, fitting, joined, line, spread
from rltui.ui.widgets.field import matches
from rltui.ui.widgets.rows import ListRow


@dataclass(frozen=True)
class SettingRow:
    name: str
    is_variable: bool = False
    """One of the shell's unknowns, rather than a key of the trainer."""


def short_names(keys: Sequence[str]) -> dict[str, str]:
    """The fewest last parts that tell each key from the others, and more than `n` or `lr` alone."""
    endings = {key: [".".join(key.split(".")[-count:]) for count in range(1, key.count(".") + 2)] for key in keys}
    uses = Counter(ending for options in endings.values() for ending in options)
    return {
        key: next((end for end in options if uses[end] == 1 and len(end) > 8), key) for key, options in endings.items()
    }


def shown_value(plan: Plan, key: str) -> str:
    value = plan.config.values.get(key)
    return format_value(mask_setting(key, value.text if isinstance(value, Unknown) else value))


def _setting_row(plan: Plan, key: str, name: str, width: int) -> Content:
    """The user's own values are plain, defaults are in brackets, and unknowns follow a question mark."""
    text = shown_value(plan, key) or '""'
    if key not in plan.config:
        value = line(("(not set)", MUTED))
    elif isinstance(plan.config.values[key], Unknown):
        value = line((f"? {text}", WARNING))
    else:
        value = line((text, ACCENT) if key in plan.config.origins else (f"({text})", MUTED))
    worst = next((finding for finding in plan.findings if key in finding.keys and finding.severity != "info"), None)
    sign = mark(worst.severity) if worst else line()
    value = clipped_left(value, max(width - len(name) - sign.cell_length - 1, width // 3))
    parts = name.split(".")
    room = width - sign.cell_length - value.cell_length - 1
    if len(parts) > 2 and len(name) > room:
        name = f"{parts[0]}…{parts[-1]}"  # Whose it is, and what it is.
    if len(name) > room > 2:  # Names that begin alike often differ only at their ends.
        name = f"{name[: room // 2]}…{name[room // 2 + 1 - room :]}"
    return spread(line(sign, name), value, width)


def _variable_row(plan: Plan, name: str, width: int) -> Content:
    given = plan.launch.variables.get(name)
    value = ("? unknown", WARNING) if given is None else (str(mask_setting(name, given)), ACCENT)
    return spread(line(name), clipped_left(line(value), width // 2), width)


def _groups(plan: Plan, query: str) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for entry in plan.key_help:
        if matches(query, f"{entry.key} {entry.group} {entry.text}"):
            groups.setdefault(entry.group, []).append(entry.key)
    main = {entry.key for entry in plan.key_help}
    others = [key for key in {**plan.config.origins, **plan.config.values} if key not in main and matches(query, key)]
    groups["Also set"] = [key for key in others if key in plan.config.origins]
    if query:
        groups["Defaults"] = [key for key in others if key not in plan.config.origins]
        if plan.trainer and not any(groups.values()) and re.fullmatch(r"[\w.-]+", query):
            groups["Add as a new key"] = [query]
    return groups


def _variable_rows(plan: Plan, heading: str, names: Iterable[str], query: str) -> list[ListRow[SettingRow] | str]:
    rows = [
        ListRow(SettingRow(name, True), partial(_variable_row, plan, name)) for name in names if matches(query, name)
    ]
    return [heading, *rows] if rows else []


def setting_rows(plan: Plan, query: str) -> list[ListRow[SettingRow] | str]:
    rows = _variable_rows(plan, "Unknown shell variables", plan.launch.unknowns, query)
    groups = _groups(plan, query)
    names = short_names([key for keys in groups.values() for key in keys])
    for group, keys in groups.items():
        if keys:
            rows += [group, *(ListRow(SettingRow(key), partial(_setting_row, plan, key, names[key])) for key in keys)]
    return rows + _variable_rows(plan, "Shell variables that you gave", plan.launch.variables, query)


def best_match(rows: Sequence[ListRow[SettingRow] | str], query: str) -> SettingRow | None:
    """A match in the name beats one in the help."""
    found = [row.value for row in rows if isinstance(row, ListRow)]
    return min(
        found, key=lambda setting: (not setting.name.endswith(query), not matches(query, setting.name)), default=None
    )


def _origin(plan: Plan, key: str) -> str:
    origin = plan.config.origins.get(key)
    if origin is None:
        return "default" if key in plan.config else "not set"
    return f"{PurePosixPath(origin.file).name}:{origin.line}" if origin.file and origin.line else "set by you"


def setting_name(plan: Plan, setting: SettingRow, width: int) -> Content:
    if setting.is_variable:
        return line((setting.name, BOLD))
    origin = line((_origin(plan, setting.name), MUTED))
    return spread(line((setting.name, BOLD), f" = {shown_value(plan, setting.name)}"), clipped_left(origin, 24), width)


def _variable_help(plan: Plan, name: str) -> str:
    if any(re.search(rf"(\$\(|`)\s*{re.escape(name)}\b", text) for text in plan.launch.files.values()):
        return f"What $({name}) prints. A value here is for the plan; the job runs the command."
    return "A shell variable; the job gets the value that you give it here."


def _valid_values(valid: Sequence[object], width: int) -> Content:
    """Only whole values, since 3072 cut short reads as 30."""
    label, values = "valid: ", list(map(format_value, valid))
    if not values or len(label + values[0]) > width:
        return line()
    return line((label, MUTED), fitting([(value, ACCENT) for value in values], width - len(label), " "))


def setting_help(plan: Plan, setting: SettingRow, valid: Sequence[object], editing: bool, width: int) -> Content:
    """While a value is typed, the valid ones matter more than the explanation."""
    text = next((entry.text for entry in plan.key_help if entry.key == setting.name), "")
    if setting.is_variable:
        text = _variable_help(plan, setting.name)
    elif isinstance(unknown := plan.config.values.get(setting.name), Unknown) and unknown.variables:
        text = f"Unknown until {', '.join(unknown.variables)} has a value: v gives it one."
    listed = _valid_values(valid, width if editing else width - len(text) - 2)
    return clipped(joined("  ", (listed, (text, MUTED)) if editing else ((text, MUTED), listed)), width)
