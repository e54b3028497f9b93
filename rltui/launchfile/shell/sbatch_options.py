"""Reads sbatch's options as sbatch does: #SBATCH lines, then SBATCH_ variables, then the command line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from rltui.launchfile.shell.text import Site, Source, Text
from rltui.launchfile.shell.wrappers import option_values

HEADER = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\r?\n)*(?:#[^\n]*)?")
"""sbatch reads no further than the first command."""
_DIRECTIVE = re.compile(r"^#SBATCH[ \t]+([^\r\n]*)", re.MULTILINE)
_WORD = re.compile(r"""#.*|(?:"[^"]*"|'[^']*'|\\.|[^\s"'#\\])+""")
_UNQUOTED = re.compile(r""""([^"]*)"|'([^']*)'|\\(.)|([^"'\\]+)""")
_SWITCHES = re.compile(
    r"-[WHQvOks]|--(?:wait|parsable|exclusive|hold|quiet|verbose|(?:no-)?requeue|overcommit|no-kill)"
)
_NEXT_COMPONENT = (":", "hetjob", "packjob")
_FROM_ENVIRONMENT = (
    *("account", "constraint", "error", "export", "gpus", "gpus-per-node", "gpus-per-task"),
    *("gres", "job-name", "open-mode", "output", "partition"),
)


def script_position(words: Sequence[Text]) -> int:
    """Where the script is in an `sbatch` command; past the end when there is none."""
    at = 1
    while at < len(words) and (words[at].text.startswith("-") or words[at].text == ":"):
        takes_next = re.fullmatch(r"-\w|--[\w-]+", words[at].text) and not _SWITCHES.fullmatch(words[at].text)
        at += 2 if takes_next else 1
    return min(at, len(words))


def components(
    script: Source | None, command_line: Sequence[Text], variable: Callable[[str], Text | None]
) -> list[list[Text]]:
    """The options of each part of a heterogeneous job, and so mostly one list. In each, the last value wins."""
    inherited = [
        word
        for name in _FROM_ENVIRONMENT
        if (value := variable(f"SBATCH_{name.upper().replace('-', '_')}")) and value.text
        for word in (Text(f"--{name}"), value)
    ]
    written = _split(list(directives(script)) if script else [])
    return [[*(own or ()), *inherited, *(given or ())] for own, given in zip_longest(written, _split(command_line))]


def last_value(options: Sequence[Text], *names: str) -> str | None:
    return next((value.text for value in reversed(option_values(options, *names))), None)


def directives(source: Source) -> Iterator[Text]:
    header = HEADER.match(source.text)
    for line in _DIRECTIVE.finditer(source.text, 0, header.end() if header else 0):
        for word in _WORD.finditer(source.text, *line.span(1)):
            if not word[0].startswith("#"):
                spans = (piece.span(piece.lastindex or 0) for piece in _UNQUOTED.finditer(source.text, *word.span()))
                yield Text.of([_text_at(source, *span) for span in spans])


def _text_at(source: Source, start: int, end: int) -> Text:
    if source.backing:
        return source.backing.slice(start, end)
    return Text(source.text[start:end], Site("literal", source, start, end, "raw"))


def _split(words: Sequence[Text]) -> list[list[Text]]:
    parts: list[list[Text]] = [[]]
    for word in words:
        if word.text.lower() in _NEXT_COMPONENT:
            parts.append([])
        elif re.match(r"-[A-Za-z][^=]", word.text):  # `-N2` is `-N 2`.
            parts[-1] += (word.slice(0, 2), word.slice(2, len(word.text)))
        else:
            parts[-1].append(word)
    return parts
