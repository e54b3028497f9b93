"""Edits a launch. Each candidate change is tried by reading the script again, so a wrong one is never kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from rltui.findings import InputError, TextEdit
from rltui.launchfile import places, sharing, yamlfile
from rltui.launchfile.evaluation import Evaluation, evaluate
from rltui.launchfile.launch import Launch
from rltui.launchfile.places import Change
from rltui.launchfile.reading import described, reread
from rltui.launchfile.shell.escapes import quoted_word
from rltui.launchfile.shell.state import Call
from rltui.launchfile.shell.text import EMPTY, Source, Text, apply_edits
from rltui.launchfile.yamltree import YamlError

_CONFIG_FILES = (".yaml", ".yml", ".json")


class _Target(NamedTuple):
    """The value that an edit is for."""

    old: str
    new: str
    own: set[str]
    """Its own setting before and after, as `sharing.settings` spells them."""
    source: Callable[[Call], Text]
    """Finds what it is made of."""


def with_value(launch: Launch, index: int, start: int, text: str) -> Launch:
    call = _call(launch)
    word, before = call.words[index], _texts(call)
    wanted = word.text[:start] + text
    if wanted == word.text and not word.gaps:
        return launch
    label = before[index - 1 : index] if not start and index and before[index - 1].startswith("--") else []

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
    edited, is_shared = _first_unshared(launch, changes, has_value, _Target(word.text[start:], text, own, source))
    if edited is None and is_shared and (start or label):
        # It has no use of its own, as in `{actor,ref}.size=8`. The last one given wins.
        return _sparing(with_words(launch, [*label, wanted], index), "")
    return edited or _refuse(launch, index, "change")


def with_words(launch: Launch, texts: Sequence[str], after: int | None) -> Launch:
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

    return _first_that_works(launch, places.insertions(call.words[after], texts), has_words) or _refuse(
        launch, after, "add to"
    )


def without_word(launch: Launch, index: int) -> Launch:
    call = _call(launch)
    wanted = [text for at, text in enumerate(_texts(call)) if at != index]
    if (position := _argument_position(call.words[index])) is not None:
        edited = reread(replace(launch, args=launch.args[:position] + launch.args[position + 1 :]))
        if edited.call and _texts(edited.call) == wanted:
            return edited
    changes = places.removals(call.words[index])
    return _first_that_works(launch, changes, lambda edited: _texts(edited) == wanted) or _refuse(
        launch, index, "remove"
    )


def removal(launch: Launch, index: int) -> tuple[TextEdit, ...]:
    word = _call(launch).words[index]
    change = next(places.removals(word), None)
    is_in_file = change is not None and change.source.kind == "file" and launch.words[index].file is not None
    return (_file_edit(launch, change),) if change and is_in_file else ()


def with_env(launch: Launch, name: str, value: str) -> Launch:
    if not (name.isidentifier() and name.isascii()):
        raise InputError(f"{name!r} can't name a variable. Use letters, digits and underscores.")
    call = launch.call
    if call is None or (name in launch.variables and name not in call.env):
        return launch.with_variable(name, value)

    def is_exported(edited: Call) -> bool:
        return name in edited.env and edited.env[name].text == value and not edited.env[name].gaps

    source, at = call.statement.source, call.statement.start
    export = Change(source, at, at, f"export {name}={quoted_word(value)}{source.newline}")
    changes = [*(places.replacements(call.env[name], value) if name in call.env else ()), export]
    old = call.env[name].text if name in call.env else ""
    target = _Target(old, value, {f"{name}={old}", f"{name}={value}"}, lambda edited: edited.env.get(name, EMPTY))
    # A setting that is written as the very variable has to change with it.
    edited = _first_unshared(launch, changes, is_exported, target)[0] or _first_that_works(launch, changes, is_exported)
    return edited or launch.with_variable(name, value)


def with_edits(launch: Launch, edits: Iterable[TextEdit]) -> Launch:
    by_file: dict[str, list[TextEdit]] = {}
    for edit in edits:
        by_file.setdefault(edit.file, []).append(edit)
    for path, its_edits in by_file.items():
        launch = _with_text(launch, path, apply_edits(launch.files[path], its_edits))
    return launch


def with_text(launch: Launch, path: str, text: str) -> Launch:
    is_yaml = launch.kind == "yaml" if path == launch.path else path.endswith(_CONFIG_FILES)
    with suppress(YamlError):
        if is_yaml and path in launch.files and (shared := yamlfile.at_anchors(launch.files[path], text)):
            if launch.changes_shared:
                text = shared.text
            else:
                launch = replace(launch, spared=tuple(dict.fromkeys((*launch.spared, *shared.anchors))))
    return _with_text(launch, path, text)


def _with_text(launch: Launch, path: str, text: str) -> Launch:
    if path in launch.generated and path != launch.path:
        return _with_generated_text(launch, path, text)
    edited = replace(launch, files={**launch.files, path: text})
    return edited if path.endswith(_CONFIG_FILES) and path != launch.path else reread(edited)


def _with_generated_text(launch: Launch, path: str, text: str) -> Launch:
    """Changes the heredoc that writes the file, or the variable that the heredoc uses."""
    content = launch.generated[path]
    if text == content.text:
        return launch
    start, old_end, new_end = _difference(content.text, text)
    spans = [_widened(content.text, start, old_end), (start, old_end)]
    changes = chain.from_iterable(
        places.text_changes(content, first, last, text[first : new_end + last - old_end]) for first, last in spans
    )
    lines, old_lines = text.split("\n"), content.text.split("\n")

    def has_text(call: Call) -> bool:
        """Other lines may follow a variable, as long as those that were edited are as wanted."""
        now = call.written[path].text.split("\n") if path in call.written else []
        if not len(now) == len(lines) == len(old_lines):
            return now == lines
        return all(got == wanted for got, wanted, old in zip(now, lines, old_lines, strict=True) if wanted != old)

    def source(call: Call) -> Text:
        return call.written[path].slice(first, first + len(old if call is launch.call else new))

    first, last = spans[0]
    old, new = content.text[first:last], text[first : new_end + last - old_end]
    edited, _ = _first_unshared(launch, changes, has_text, _Target(old, new, set(lines) ^ set(old_lines), source))
    if edited is None:
        raise InputError(f"The script writes {path} in a way that rltui can't edit. Change it by hand.")
    return edited


def _difference(old: str, new: str) -> tuple[int, int, int]:
    start = _shared_length(old, new)
    same_ending = _shared_length(old[start:][::-1], new[start:][::-1])
    return start, len(old) - same_ending, len(new) - same_ending


def _shared_length(one: str, other: str) -> int:
    return next(
        (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), min(len(one), len(other))
    )


def _widened(text: str, start: int, end: int) -> tuple[int, int]:
    """The whole value around a changed span."""
    while start and text[start - 1] not in " \n\"'[,":
        start -= 1
    while end < len(text) and text[end] not in " \n\"'],}":
        end += 1
    return start, end


def _call(launch: Launch) -> Call:
    if launch.call is None:
        raise InputError(f"{launch.path} starts no command to edit. Open the script that starts the trainer.")
    return launch.call


def _texts(call: Call) -> list[str]:
    return [word.text for word in call.words]


def _holds(words: list[str], run: list[str]) -> bool:
    return any(words[at : at + len(run)] == run for at in range(len(words)))


def _last_written_word(launch: Launch) -> int:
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


def _file_edit(launch: Launch, change: Change) -> TextEdit:
    return change.source.file_edit(launch.files[change.source.name], change.start, change.end, change.text)


def _spliced(source: Source, change: Change) -> str:
    return source.text[: change.start] + change.text + source.text[change.end :]


def _changed(launch: Launch, change: Change) -> Launch:
    source = change.source
    if source.kind == "variable":
        return replace(launch, variables={**launch.variables, source.name: _spliced(source, change)})
    if source.kind == "argument":
        at = int(source.name)
        return replace(launch, args=(*launch.args[:at], _spliced(source, change), *launch.args[at + 1 :]))
    return replace(
        launch,
        files={**launch.files, source.name: apply_edits(launch.files[source.name], [_file_edit(launch, change)])},
    )


def _working(
    launch: Launch, changes: Iterable[Change], works: Callable[[Call], bool]
) -> Iterator[tuple[Change, Evaluation]]:
    for change in changes:
        if "\0" not in change.text:
            evaluation = evaluate(_changed(launch, change))
            if evaluation.call is not None and works(evaluation.call):
                yield change, evaluation


def _first_that_works(launch: Launch, changes: Iterable[Change], works: Callable[[Call], bool]) -> Launch | None:
    return next((described(evaluation) for _, evaluation in _working(launch, changes, works)), None)


def _first_unshared(
    launch: Launch, changes: Iterable[Change], works: Callable[[Call], bool], target: _Target
) -> tuple[Launch | None, bool]:
    """The deepest change that gives no other setting the new value, and whether any was passed over for that."""
    configs = [path for path in launch.generated if path in launch.files]

    def others(calls: Sequence[Call]) -> set[str]:
        return sharing.settings(calls, configs, apart_from=target.source(calls[0])) - target.own

    before, is_shared = others(launch.trainings), False
    for change, evaluation in _working(launch, changes, works):
        after = before if launch.changes_shared else others(evaluation.trainings)
        if not sharing.value_spread(before - after, after - before, target.old, target.new):
            edited, use = described(evaluation), change.source.text[change.start : change.end]
            return _sparing(edited, use) if is_shared else edited, is_shared
        is_shared = True
    return None, is_shared


def _sparing(launch: Launch, use: str) -> Launch:
    return replace(launch, spared=tuple(dict.fromkeys((*launch.spared, sharing.variable_in(use)))))


def _refuse(launch: Launch, index: int, verb: str) -> Launch:
    word = launch.words[index]
    place = f" on line {word.line}" if word.line else ""
    raise InputError(f"rltui can't {verb} {word.text[:50]!r}{place}, as the script builds it. Edit it by hand.")
