"""Edits the trainer's command: its words, and the variables that it gets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from rltui.findings import InputError, TextEdit
from rltui.launchfile.edit import places, sharing
from rltui.launchfile.edit.attempts import Target, file_edit, first_that_works, first_unshared, sparing
from rltui.launchfile.edit.places import Splice
from rltui.launchfile.plain import AnyLaunch, PlainLaunch
from rltui.launchfile.read.reading import reread
from rltui.launchfile.shell.escapes import quoted_word
from rltui.launchfile.shell.state import Call
from rltui.launchfile.shell.text import EMPTY, Text


def with_value(launch: AnyLaunch, index: int, start: int, text: str) -> AnyLaunch:
    call = _call(launch)
    word, before = call.words[index], _texts(call)
    wanted = word.text[:start] + text
    if wanted == word.text and not word.gaps:
        return launch
    label = before[index - 1 : index] if not start and index and sharing.awaits_value(before[index - 1]) else []

    def has_value(edited: Call) -> bool:
        after = _texts(edited)
        if len(after) == len(before) and after[index] == wanted:
            return not edited.words[index].slice(start, len(wanted)).gaps
        # The variable may also choose a branch, which adds or drops other words.
        is_plain = quoted_word(text) == text and bool(start or label)
        return (
            is_plain
            and edited.rank == call.rank
            and _holds(after, [*label, wanted])
            and not _holds(after, [*label, word.text])
        )

    def source(edited: Call) -> Text:
        return Text.of(edited.words[index : index + 1] if len(edited.words) == len(before) else edited.words)

    own = {"=".join([*label, each]) for each in (word.text, wanted)}
    changes = chain(places.replacements(word.slice(start, len(word.text)), text), places.replacements(word, wanted))
    edited, is_shared = first_unshared(launch, changes, has_value, Target(word.text[start:], text, own, source))
    if edited is None and is_shared and (start or label):
        # It has no use of its own, as in `{actor,ref}.size=8`. The last one given wins.
        return sparing(with_words(launch, [*label, wanted], index), "")
    return edited or _refuse(launch, index, "change")


def with_words(launch: AnyLaunch, texts: Sequence[str], after: int | None) -> AnyLaunch:
    call = _call(launch)
    before = _texts(call)
    after = _last_written_word(launch) if after is None else after
    if (position := _argument_position(call.words[after])) is not None:
        edited = reread(replace(launch, args=(*launch.args[: position + 1], *texts, *launch.args[position + 1 :])))
        if edited.call and _texts(edited.call) == [*before[: after + 1], *texts, *before[after + 1 :]]:
            return edited

    def has_words(edited: Call) -> bool:
        now = _texts(edited)
        return any(now == [*before[:at], *texts, *before[at:]] for at in range(after + 1, len(before) + 1))

    return first_that_works(launch, places.insertions(call.words[after], texts), has_words) or _refuse(
        launch, after, "add to"
    )


def without_word(launch: AnyLaunch, index: int) -> AnyLaunch:
    call = _call(launch)
    wanted = [text for at, text in enumerate(_texts(call)) if at != index]
    if (position := _argument_position(call.words[index])) is not None:
        edited = reread(replace(launch, args=launch.args[:position] + launch.args[position + 1 :]))
        if edited.call and _texts(edited.call) == wanted:
            return edited
    changes = places.removals(call.words[index])
    return first_that_works(launch, changes, lambda edited: _texts(edited) == wanted) or _refuse(
        launch, index, "remove"
    )


def removal(launch: PlainLaunch, index: int) -> tuple[TextEdit, ...]:
    word = _call(launch).words[index]
    change = next(places.removals(word), None)
    is_in_file = change is not None and change.source.kind == "file" and launch.words[index].file is not None
    return (file_edit(launch, change),) if change and is_in_file else ()


def with_env(launch: AnyLaunch, name: str, value: str) -> AnyLaunch:
    if not (name.isidentifier() and name.isascii()):
        raise InputError(f"{name!r} can't name a variable. Use letters, digits and underscores.")
    call = launch.call
    if call is None or (name in launch.variables and name not in call.env):
        return with_variable(launch, name, value)

    def is_exported(edited: Call) -> bool:
        return name in edited.env and edited.env[name].text == value and not edited.env[name].gaps

    source, at = call.statement.source, call.statement.start
    export = Splice(source, at, at, f"export {name}={quoted_word(value)}{source.newline}")
    changes = [*(places.replacements(call.env[name], value) if name in call.env else ()), export]
    old = call.env[name].text if name in call.env else ""
    target = Target(old, value, {f"{name}={old}", f"{name}={value}"}, lambda edited: edited.env.get(name, EMPTY))
    # A setting that is written as the very variable has to change with it.
    edited = first_unshared(launch, changes, is_exported, target)[0] or first_that_works(launch, changes, is_exported)
    return edited or with_variable(launch, name, value)


def with_variable(launch: AnyLaunch, name: str, value: str) -> AnyLaunch:
    return reread(replace(launch, variables={**launch.variables, name: value}, call=None))


def _call(launch: PlainLaunch) -> Call:
    if launch.call is None:
        raise InputError(f"{launch.path} starts no command to edit. Open the script that starts the trainer.")
    return launch.call


def _texts(call: Call) -> list[str]:
    return [word.text for word in call.words]


def _holds(words: list[str], run: list[str]) -> bool:
    return any(words[at : at + len(run)] == run for at in range(len(words)))


def _last_written_word(launch: PlainLaunch) -> int:
    """Never between an option and a value that the script's arguments give it."""
    words = launch.words
    for at in range(len(words) - 1, 0, -1):
        awaits_value = words[at].text.startswith("-") and "=" not in words[at].text and at + 1 < len(words)
        if words[at].file is not None and not (awaits_value and not words[at + 1].text.startswith("-")):
            return at
    return len(words) - 1


def _argument_position(word: Text) -> int | None:
    site = word.levels()[-1].site
    return int(site.source.name) if site and site.source.kind == "argument" and site.source.text == word.text else None


def _refuse(launch: AnyLaunch, index: int, verb: str) -> AnyLaunch:
    word = launch.words[index]
    place = f" on line {word.line}" if word.line else ""
    raise InputError(f"rltui can't {verb} {word.text[:50]!r}{place}, as the script builds it. Edit it by hand.")
