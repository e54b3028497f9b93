"""Turns a fix into changes to the user's files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.findings import Fix, InputError

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.launchfile.launch import Launch


def with_fix(launch: Launch, facts: Facts, fix: Fix) -> Launch:
    if fix.edits:  # First, while their offsets still hold.
        launch = launch.with_edits(fix.edits)
    for name, text in fix.env.items():
        launch = launch.with_env(name, text)
    trainer, release = facts.trainer, facts.release
    if trainer is None or release is None:
        if launch.unread and (fix.set or fix.unset):
            raise InputError(f"{launch.unread}, so rltui can't edit its settings. Change them by hand.")
        if fix.set or fix.unset:
            raise InputError("No known trainer is launched here, so it has no settings to edit. Pass --trainer.")
        return launch
    for key in fix.unset:
        launch = trainer.unset(launch, release, key)
    for key, value in fix.set.items():
        launch = trainer.edit(launch, release, key, value)
    return trainer.attach_files(launch)
