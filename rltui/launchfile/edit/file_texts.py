"""Gives one of a launch's files a new text. For a file that the script writes, that is an edit of the script."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from rltui.findings import InputError, TextEdit
from rltui.launchfile.edit import places
from rltui.launchfile.edit.attempts import Target, first_unshared
from rltui.launchfile.plain import AnyLaunch
from rltui.launchfile.read.reading import reread
from rltui.launchfile.shell.state import Call
from rltui.launchfile.shell.text import Text, apply_edits
from rltui.launchfile.yaml import yamlfile
from rltui.launchfile.yaml.yamltree import YamlError

_CONFIG_FILES = (".yaml", ".yml", ".json")


def with_edits(launch: AnyLaunch, edits: Iterable[TextEdit]) -> AnyLaunch:
    by_file: dict[str, list[TextEdit]] = {}
    for edit in edits:
        by_file.setdefault(edit.file, []).append(edit)
    for path, its_edits in by_file.items():
        launch = _with_text(launch, path, apply_edits(launch.files[path], its_edits))
    return launch


def with_text(launch: AnyLaunch, path: str, text: str) -> AnyLaunch:
    is_yaml = launch.kind == "yaml" if path == launch.path else path.endswith(_CONFIG_FILES)
    with suppress(YamlError):
        if is_yaml and path in launch.files and (shared := yamlfile.at_anchors(launch.files[path], text)):
            if launch.changes_shared:
                text = shared.text
            else:
                launch = replace(launch, spared=tuple(dict.fromkeys((*launch.spared, *shared.anchors))))
    return _with_text(launch, path, text)


def _with_text(launch: AnyLaunch, path: str, text: str) -> AnyLaunch:
    if path in launch.generated and path != launch.path:
        return _with_generated_text(launch, path, text)
    edited = replace(launch, files={**launch.files, path: text})
    return edited if path.endswith((*_CONFIG_FILES, ".toml")) and path != launch.path else reread(edited)


def _with_generated_text(launch: AnyLaunch, path: str, text: str) -> AnyLaunch:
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
    edited, _ = first_unshared(launch, changes, has_text, Target(old, new, set(lines) ^ set(old_lines), source))
    if edited is None:
        raise InputError(f"The script writes {path} in a way that rltui can't edit. Splice it by hand.")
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
