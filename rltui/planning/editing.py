"""Turns a fix into changes to the user's files."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.findings import Fix, InputError
from rltui.trainers.config import Config

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.launchfile.launch import Launch


def with_fix(launch: Launch, facts: Facts, fix: Fix) -> Launch:
    """The result's `spared` names the variables and anchors that this fix went round."""
    edited = _edited(launch, facts, fix)
    if edited.spared and not fix.shared and len(fix.set) > 1:
        with suppress(InputError):  # When all that share a variable get one value, they may as well go on sharing it.
            shared = _edited(launch, facts, replace(fix, shared=True))
            if _outcome(shared, facts) == _outcome(edited, facts):
                return replace(shared, spared=())
    return edited


def config_of(launch: Launch, facts: Facts) -> Config:
    return facts.trainer.configure(launch, facts.release) if facts.trainer and facts.release else Config({})


def _edited(launch: Launch, facts: Facts, fix: Fix) -> Launch:
    if launch.spared or fix.shared:
        launch = replace(launch, spared=(), changes_shared=fix.shared)
    if fix.edits:  # First, while their offsets still hold.
        launch = launch.with_edits(fix.edits)
    for name, text in fix.env.items():
        launch = launch.with_env(name, text)
    launch = _with_settings(launch, facts, fix.set, fix.unset)
    if fix.shared:
        launch = replace(launch, changes_shared=False)
    if len(fix.set) > 1:  # One key may be computed from another that was set after it.
        values = config_of(launch, facts).values
        if moved := {key: value for key, value in fix.set.items() if values.get(key, value) != value}:
            launch = _with_settings(launch, facts, moved)
    return launch


def _with_settings(launch: Launch, facts: Facts, values: Mapping[str, object], unset: tuple[str, ...] = ()) -> Launch:
    trainer, release = facts.trainer, facts.release
    if trainer is None or release is None:
        if launch.unread and (values or unset):
            raise InputError(f"{launch.unread}, so rltui can't edit its settings. Change them by hand.")
        if values or unset:
            raise InputError("No known trainer is launched here, so it has no settings to edit. Pass --trainer.")
        return launch
    for key in unset:
        launch = trainer.unset(launch, release, key)
    for key, value in values.items():
        # The key before may have named another config file.
        launch = trainer.attach_files(trainer.edit(launch, release, key, value))
    return launch if values else trainer.attach_files(launch)


def _outcome(launch: Launch, facts: Facts) -> object:
    commands = [[word.text for word in call.words] for call in launch.trainings]
    return commands, launch.known_exports, config_of(launch, facts).values
