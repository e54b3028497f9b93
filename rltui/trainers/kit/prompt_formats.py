"""Prompt templates that a trainer fills with `str.format`."""

from __future__ import annotations

from string import Formatter


def takes_one_prompt(template: str) -> bool:
    """Whether `template.format(prompt)` works, told without running it."""
    try:
        fields = [(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None]
    except ValueError:
        return False
    return fields == [("", "")] or all(field == ("0", "") for field in fields)
