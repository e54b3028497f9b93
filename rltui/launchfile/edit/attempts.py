"""Tries each candidate change by reading the script again, so that a wrong one is never kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rltui.findings import TextEdit
from rltui.launchfile.edit import sharing
from rltui.launchfile.edit.places import Splice
from rltui.launchfile.plain import AnyLaunch, PlainLaunch
from rltui.launchfile.read.evaluation import Evaluation, evaluate
from rltui.launchfile.read.reading import described
from rltui.launchfile.shell.state import Call
from rltui.launchfile.shell.text import Source, Text, apply_edits


class Target(NamedTuple):
    """The value that an edit is for."""

    old: str
    new: str
    own: set[str]
    """Its own setting before and after, as `sharing.settings` spells them."""
    source: Callable[[Call], Text]
    """Finds what it is made of."""


def file_edit(launch: PlainLaunch, change: Splice) -> TextEdit:
    return change.source.file_edit(launch.files[change.source.name], change.start, change.end, change.text)


def _spliced(source: Source, change: Splice) -> str:
    return source.text[: change.start] + change.text + source.text[change.end :]


def _changed(launch: AnyLaunch, change: Splice) -> AnyLaunch:
    source = change.source
    if source.kind == "variable":
        return replace(launch, variables={**launch.variables, source.name: _spliced(source, change)})
    if source.kind == "argument":
        at = int(source.name)
        return replace(launch, args=(*launch.args[:at], _spliced(source, change), *launch.args[at + 1 :]))
    return replace(
        launch,
        files={**launch.files, source.name: apply_edits(launch.files[source.name], [file_edit(launch, change)])},
    )


def _tried(launch: AnyLaunch, change: Splice, works: Callable[[Call], bool]) -> tuple[AnyLaunch, Evaluation] | None:
    if "\0" in change.text:
        return None
    evaluation = evaluate(changed := _changed(launch, change))
    return (changed, evaluation) if evaluation.call is not None and works(evaluation.call) else None


def first_that_works(launch: AnyLaunch, changes: Iterable[Splice], works: Callable[[Call], bool]) -> AnyLaunch | None:
    tried = next(filter(None, (_tried(launch, change, works) for change in changes)), None)
    return described(*tried) if tried else None


def first_unshared(
    launch: AnyLaunch, changes: Iterable[Splice], works: Callable[[Call], bool], target: Target
) -> tuple[AnyLaunch | None, bool]:
    """The deepest change that gives no other setting the new value, and whether any was passed over for that."""
    configs = [path for path in launch.generated if path in launch.files]

    def others(calls: Sequence[Call]) -> set[str]:
        return sharing.settings(calls, configs, apart_from=target.source(calls[0])) - target.own

    before, is_shared = others(launch.trainings), False
    copied = () if launch.changes_shared else sharing.copied_spans(launch.trainings[0], target.old, target.own)
    for change in changes:
        if (change.source, change.start, change.end) in copied:
            is_shared = True
        elif tried := _tried(launch, change, works):
            changed, evaluation = tried
            after = before if launch.changes_shared else others(evaluation.trainings)
            if not sharing.value_spread(before - after, after - before, target.old, target.new):
                edited, use = described(changed, evaluation), change.source.text[change.start : change.end]
                return sparing(edited, use) if is_shared else edited, is_shared
            is_shared = True
    return None, is_shared


def sparing(launch: AnyLaunch, use: str) -> AnyLaunch:
    return replace(launch, spared=tuple(dict.fromkeys((*launch.spared, sharing.variable_in(use)))))
