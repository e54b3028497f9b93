"""Undoes what pasting does to lines: wrapping them at some width, or running them all together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rltui.logs import syntax
from rltui.logs.line import Line, has_prefix, split_prefixes

NARROWEST, WIDEST = 40, 220
TERMINAL_WIDTHS = frozenset({60, 64, 72, 80, 100, 120, 132, 160, 200})

_STARTS_LINE = re.compile(
    rf'\s*$|\s\s+\S|\t|[│╭╰]|\s*File(?: "|$)|Traceback |{syntax.EXCEPTION_NAME}(?:\(\w+\))?:|ray::|[-=^~]{{5}}'
    rf"|{syntax.CAUSE[:19]}|{syntax.CONTEXT[:15]}|Original Traceback|Stack \(most"
)
_CAPITALIZED = re.compile("[A-Z][a-z]")
_BROKEN_FRAME = re.compile(r'(?:^|\s)File(?: "[^"]*(?:",?(?: (?:l|li|lin|line(?: \d+(?:,(?: i| in)?)?)?))?)?)? ?$')
_NEW_LINE = re.compile(
    r'(?<=\s)(?=File "|(?<!Original )(?<!Group )Traceback \(most recent|Original Traceback|\[rank\d+\]:'
    rf"|{syntax.CAUSE}|{syntax.CONTEXT}|{syntax.HYDRA_NOTE}|{syntax.HYDRA_FAILED}|{syntax.FATAL}|terminate called"
    r"|\(\w+ pid=\d+(?:, ip=[\d.]+)?\) |\(raylet\) "
    r"|[EW]\d{4} \d\d:|(?:ERROR|INFO|WARNING) \d\d-\d\d \d"
    r"|\[?\d{4}-\d\d-\d\d[T ]\d\d:|srun: |slurmstepd: |[A-Z]\w+(?: [a-z]+)?(?: \[[\d/]+\])?: +\d+%\|)"
    r"|(?=(?:WARNING|ERROR):torch\.)|(?<=╯)|(?<=exception occurred:)|(?<=following exception:)"
    r"|(?<=\s)(?=[-=]{12}|[\w.]+\.py: error: )|(?<=[-=]{12})(?=\s)"
)
_EXCEPTION_START = re.compile(
    rf"(?<=\s)(?<!except )(?<!-> )(?={syntax.EXCEPTION_NAME}(?:\(\w+\))?(?::\s|:?$)"
    r"|(?:[a-z_]\w{0,60}\.){1,10}[A-Z][a-z]\w{0,60}: )"
)


class WrappedText(NamedTuple):
    offset: int
    number: int
    text: str


def unwrapped(lines: list[WrappedText]) -> Iterator[WrappedText]:
    """Lines too long to have been wrapped part the rest into runs, and each run has a width of its own."""
    for too_long, group in groupby(lines, key=lambda line: len(line.text) > WIDEST and " " in line.text):
        run = list(group)
        yield from run if too_long else _rejoined(run)


def _rejoined(run: list[WrappedText]) -> list[WrappedText]:
    width = max((len(line.text) for line in run if " " in line.text.strip()), default=0)
    if width < NARROWEST:
        return run
    breaks = {
        index
        for index, (line, following) in enumerate(zip(run, run[1:]))
        if len(line.text) + 1 + len(following.text.partition(" ")[0]) > width and _may_continue(line, following)
    }
    if not breaks:
        return run
    full = {index for index in breaks if len(run[index].text) == width}
    # A terminal breaks at the last column, a mail client or editor at the last space.
    by_column = 2 * len(full) > sum(len(run[index].text) != width - 1 for index in breaks)
    if by_column:
        breaks = {index for index in breaks if len(run[index].text) in (width, width - 1)}
    else:
        breaks = {index for index in breaks if not _is_whole_frame(run[index].text)}
    distinct = {run[index].text.encode().translate(None, b"0123456789") for index in breaks}
    if not (
        any("File" in run[index].text and _BROKEN_FRAME.search(run[index].text) for index in breaks)
        or len(distinct) >= (2 if by_column else 3)
        or (
            by_column
            and width in TERMINAL_WIDTHS
            and any(not _CAPITALIZED.match(run[index + 1].text) for index in full)
        )
    ):
        return run
    joined: list[list[WrappedText]] = []
    for index, line in enumerate(run):
        if index - 1 not in breaks:
            joined.append([line])
        else:
            joined[-1].append(line._replace(text=_glue(run[index - 1].text, line.text, width, by_column) + line.text))
    return [parts[0]._replace(text="".join(part.text for part in parts)) for parts in joined]


def _may_continue(line: WrappedText, following: WrappedText) -> bool:
    text = following.text
    if line.number == following.number or line.text.endswith(("│", "╮", "╯")):
        return False
    if "File" in line.text and _BROKEN_FRAME.search(line.text):
        return True
    if line.text.endswith("()") and text.lstrip().startswith("(pid="):
        return True
    return not (_STARTS_LINE.match(text) or has_prefix(text) or syntax.OTHER_OUTPUT.match(text))


def _is_whole_frame(text: str) -> bool:
    frame = syntax.FRAME.search(text)
    return bool(frame and frame["function"])


def _glue(before: str, after: str, width: int, by_column: bool) -> str:
    word_was_cut = len(before.rpartition(" ")[2]) + len(after.partition(" ")[0]) > width or _inside_path(before)
    return "" if before.endswith(" ") or (len(before) == width and (by_column or word_was_cut)) else " "


def _inside_path(text: str) -> bool:
    return 'File "' in text and text.count('"') == 1


def is_flattened(text: str) -> bool:
    if "\\n" in text and re.search(r'\\n\s*File \\?"', text):
        return False  # A traceback inside a printed string.
    if "╯" in text:
        return "│" in text
    frame = syntax.FRAME.search(text) if 'File "' in text else None
    if not frame or text.startswith("│"):
        return False
    code = frame["code"]
    return syntax.HEADER in text or 'File "' in code or bool(code and _EXCEPTION_START.search(code))


def unflattened(line: Line) -> Iterator[Line]:
    """The lines that were run together. One without a prefix of its own belongs to the writer of the one before."""
    prefix = ""
    for piece in _NEW_LINE.split(line.text):
        piece = piece.lstrip()
        if prefix and piece.startswith(prefix.split()[0]):
            prefix = ""  # It was an empty line's.
        own = split_prefixes(prefix + piece)
        if not own.text.strip():
            prefix += piece
            continue
        line = own if own.process else line._replace(text=own.text, level=own.level or line.level)
        prefix, text = "", line.text.strip()
        while (text.startswith('File "') or syntax.RAY_TASK.search(text)) and (start := _EXCEPTION_START.search(text)):
            yield line._replace(text=text[: start.start()].rstrip())
            text = text[start.start() :]
        yield line._replace(text=text)
