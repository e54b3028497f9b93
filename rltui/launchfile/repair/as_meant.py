"""Turns a script as it was saved or pasted into the script that was meant, and lists the repairs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rltui.findings import TextEdit
from rltui.launchfile.command import TrainerCommands
from rltui.launchfile.repair.continuations import broken_continuations, inline_comment, resumes_command
from rltui.launchfile.repair.pasted import paste_wrapping
from rltui.launchfile.shell.paragraphs import parse_file
from rltui.launchfile.shell.parser import parse
from rltui.launchfile.shell.syntax import Script
from rltui.launchfile.shell.text import Source

_SPACES = "\u00a0\u2007\u2009\u202f\u3000"
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff"
# Each starts with a fixed character, which `re` finds far sooner than it tries a choice at every position.
_SUSPECTS = (re.compile(r"\\[ \t#]"), re.compile(r"<(?<=[=/ ]<)[A-Za-z]"))
_SUSPECT_SIGN = re.compile(f"[{_SPACES}{_INVISIBLE}‘’“”–—]")
_TOKENS = re.compile(
    rf"""(?P<after_backslash>\\(?:[ \t{_SPACES}]+(?:\#[^\n]*)?|(?<=\s\\)\#[^\n]*)$)
    |(?P<comment>(?<![^\s;&|(])\#[^\n]*)
    |(?P<heredoc>(?<!<)<<-?[ ]*['"]?(?P<marker>[A-Za-z_]\w*)['"]?(?s:.*?)(?:^\t*(?P=marker)$|\Z))
    |(?P<quoted>\\(?s:.)|'[^']*'|"(?:[^"\\]|\\(?s:.))*")
    |(?P<smart_quotes>[“”][^\n“”]*[“”]|[‘’][^\n‘’]*[‘’])
    |(?P<odd_space>[{_SPACES}{_INVISIBLE}])
    |(?P<placeholder>(?<=[=/ ])<[A-Za-z][\w./ -]{{0,80}}\w>(?!\w))
    |(?P<dash>(?<=\s)[–—]-?(?=[A-Za-z]))""",
    re.VERBOSE | re.MULTILINE,
)
STRAIGHT = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"'} | dict.fromkeys(_SPACES, " ") | dict.fromkeys(_INVISIBLE)
)


class Repair(NamedTuple):
    kind: str
    edit: TextEdit
    """In the text as it is saved."""
    line: int


class Meant(NamedTuple):
    script: Script
    repairs: tuple[Repair, ...]


@lru_cache(maxsize=8)
def read_as_meant(
    path: str, text: str, is_pasted: bool, first_line: int, leave: frozenset[str], commands: TrainerCommands
) -> Meant:
    """Repairs of the kinds in `leave` are not made, to see what bash makes of those faults."""
    source = Source("file", path, text, first_line=first_line)
    repairs: list[Repair] = []

    def repaired(found: Iterator[tuple[str, int, int, str]]) -> Source:
        edits = []
        for kind, start, end, replacement in found:
            if kind not in leave:
                edits.append(TextEdit(path, start, end, replacement))
                saved = TextEdit(path, *source.file_span(start, end), replacement)
                repairs.append(Repair(kind, saved, source.line(start)))
        return source.repaired(edits)

    if "\r" in text:
        source = repaired(("crlf", *m.span(), "" if m[1] else "\n") for m in re.finditer(r"\r+(?=(\n)?)", text))
    if is_pasted:
        source = repaired(
            ("paste", *m.span(), m[0].translate(STRAIGHT)) for m in re.finditer(f"[{_SPACES}]", source.text)
        )
        source = repaired(("paste", start, end, "") for start, end in paste_wrapping(source.text))
    source = repaired(_damaged_characters(source.text))
    script = parse_file(source)
    joined = repaired(broken_continuations(script, commands))
    return Meant(script if joined is source else parse(joined), tuple(repairs))


def _damaged_characters(text: str) -> Iterator[tuple[str, int, int, str]]:
    is_suspect = any(each.search(text) for each in _SUSPECTS) or (not text.isascii() and _SUSPECT_SIGN.search(text))
    for match in _TOKENS.finditer(text) if is_suspect else ():
        if match["after_backslash"]:
            comment = match[0][1:].strip()
            kind = "comment-after-backslash" if comment else "space-after-backslash"
            goes_on = resumes_command(text, match.end() + 1)
            yield kind, *match.span(), inline_comment(comment) + "\\" if goes_on else comment
        elif match["smart_quotes"]:
            for sign in re.finditer("[‘’“”]", match[0]):
                yield (
                    "smart-quotes",
                    match.start() + sign.start(),
                    match.start() + sign.end(),
                    sign[0].translate(STRAIGHT),
                )
        elif match["odd_space"]:
            yield "odd-space", *match.span(), match[0].translate(STRAIGHT)
        elif match["placeholder"]:
            yield "placeholder", *match.span(), "${" + re.sub(r"\W+", "_", match[0][1:-1], flags=re.ASCII) + "}"
        elif match["dash"]:
            yield "long-dash", *match.span(), "--"
