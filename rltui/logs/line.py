"""One line of a log: its text without colours and control characters, and who wrote it."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import NamedTuple

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}m")
_SPELLINGS_OF_ESCAPE = ("\x1b", "^[", "␛", "←", "\ufffd", r"\x1b", r"\x1B", r"\033", r"\u001b", r"\e", "#033")
# Each alternative begins with a plain character, which lets `re` skip all other text quickly.
_ESCAPES = re.compile(
    "|".join(rf"{re.escape(spelling)}\[[0-9;:?]{{0,40}}[A-Za-z]" for spelling in _SPELLINGS_OF_ESCAPE)
    + r"|\x1b\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|\x1b[()][0-9A-B]"
    # Pasting often drops the escape character alone.
    r"|\[(?:[0-2];|0)?(?:[0-2]|22|[39][0-9])(?:;[0-9]{1,3}){0,4}m(?!in\b|s\b|\])"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_DAY = r"\d{4}[-/]\d\d[-/]\d\d[T _]|\d\d[-/]\d\d(?:[-/]\d{2,4})? |(?:[A-Z][a-z]{2} ){1,2}[ \d]?\d "
_STAMP = rf"(?:{_DAY})?{_CLOCK}(?:Z|[+-]\d\d:?\d\d| [A-Z]{{3,4}} \d{{4}})?"
_HOST = r"\d{1,3}(?:\.\d{1,3}){3}|[a-z][\w.-]{0,60}-\d{1,3}|(?:node|worker|host|gpu|dgx|cn|compute)[a-z]?\d{1,5}"
_PREFIX = re.compile(
    r"\((?P<actor>[^()]{0,80}?(?:\([^()]{0,40}\))?) ?pid=(?P<pid>\d+)(?:, ip=(?P<ip>[^\s()]+))?\) ?"
    r"|\((?P<daemon>raylet|gcs_server|autoscaler)(?:, ip=[^\s()]+| \+\w+)?\) ?"
    r"|\[(?:rank|default|\d+,)(?P<rank>\d{1,6})\](?:<std(?:out|err)>)?: ?"
    r"|(?P<logger>(?:ERROR|WARNING|INFO|CRITICAL|DEBUG) \d\d-\d\d \d\d:\d\d:\d\d \[?[\w./]+:\d+\] ?"
    rf"|\[?[EWIF]\d{{3,4}} {_CLOCK} (?:\d+ )?[\w./-]+:\d+\] ?)"
    rf"|\[{_STAMP} (?P<ray_level>[CEFIW]) \d+ \d+\] (?:\(\w+\) )?[\w.]+:\d+: "
    rf"|{_STAMP} (?P<journal>[\w.-]{{1,64}} [\w./@-]{{1,64}}\[\d+\]):(?: |$)"
    rf"|(?P<stamp>\[{_STAMP}\]|\[ *\d+\.\d{{6}}\]|(?:{_STAMP}|1\d{{9}}\.\d+)(?=\s|$))(?: std(?:out|err) [FP])?\s?"
    r"|(?P<label>\[pod/[\w./-]+\]|(?=[\w.-]+ +\|)(?:[\w.-]+[-_]\d+|[a-z][\w.-]+) +\|"
    rf"|(?:{_HOST}):| {{0,3}}\d{{1,4}}:)(?: |$)"
    # Line numbers, a mail's quotation, and the start of a log in an issue.
    rf"|(?= [ \d]{{5}}\t) +\d+\t|\d{{1,9}} (?={_STAMP})|>(?: |$)"
    r"|(?:<details>(?:<summary>[^<]*</summary>)?)?<pre>(?:<code>)?"
)
_CI_COLUMNS = re.compile(rf"[^\t]{{1,60}}\t[^\t]{{1,60}}\t(?={_STAMP}Z? )")
_REPEATED = re.compile(r" ?\[repeated (\d{1,9})x across cluster\](?: \(Ray deduplicates logs.*)?")
_BAR = re.compile(r"(?:\d%\|[^|]{0,300}\| ?[\d.kMG]+/[\d.kMG]+|\dit) \[[\d:]+[<,][^\]]{0,400}\]")
MAX_PREFIXES = 8
DOCKER_RECORD = '{"log":'


class Line(NamedTuple):
    text: str
    actor: str | None = None
    process: str = ""
    """Tells apart the writers whose lines interleave; empty for the driver."""
    rank: int | None = None
    level: str = ""
    """The first letter of its level, if a logger wrote it."""
    stamped: bool = False
    repeats: int = 1


def printable(text: str) -> str:
    """Without anything that a terminal would act on. Tabs and newlines stay."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if "[" in text or "\x1b" in text:
        text = _ESCAPES.sub("", text)
    return text if text.isprintable() else _CONTROLS.sub("", text.replace("\xa0", " "))


def split_prefixes(text: str) -> Line:
    """Take off what Ray, torchrun, loggers, Slurm and container runtimes put around a printable line."""
    actor, process, rank, level, stamped, repeats, start = None, "", None, "", False, 1, 0
    if text.startswith(DOCKER_RECORD):
        text = _docker_line(text)
    if "\t" in text and (columns := _CI_COLUMNS.match(text)):
        start = columns.end()
    for _ in range(MAX_PREFIXES):
        prefix = _PREFIX.match(text, start)
        if prefix is None:
            break
        start = prefix.end()
        kind = prefix.lastgroup
        if kind in ("pid", "ip"):
            actor = actor or prefix["actor"].rpartition(" ")[2] or "worker"
            process += f"pid={prefix['pid']} "
        elif kind == "daemon":
            actor = actor or prefix[kind]
            process += f"{prefix[kind]} "
        elif kind == "rank":
            rank = int(prefix[kind])
            process += f"rank{rank} "
        elif kind in ("label", "journal"):
            process += f"{prefix[kind].strip()} "
        elif kind == "stamp":
            stamped = True
        elif kind in ("logger", "ray_level"):
            level = prefix[kind].lstrip("[")[0]
    text = text[start:]
    if "x across cluster]" in text and (repeated := _REPEATED.search(text)):
        text, repeats = text[: repeated.start()] + text[repeated.end() :], int(repeated[1]) + 1
    return Line(text, actor, process, rank, level, stamped, repeats)


def _docker_line(record: str) -> str:
    """Docker's json-file driver keeps each line in an object."""
    with suppress(ValueError, AttributeError, RecursionError):
        return printable(json.loads(record)["log"].rstrip("\r\n").rpartition("\r")[2])
    return record


def has_prefix(text: str) -> bool:
    return text.startswith(DOCKER_RECORD) or bool(_PREFIX.match(text))


def after_progress_bar(text: str) -> str | None:
    """What was written straight after a progress bar, which ends in no newline; None if there is no bar."""
    if "%|" not in text and "it [" not in text:
        return None
    bars = list(_BAR.finditer(text))
    return text[bars[-1].end() :] if bars else None


def as_shown(raw: bytes) -> Line:
    """The line as a terminal would leave it: the last redraw, under the prefix of the first."""
    first, *redraws = raw.decode(errors="replace").rstrip("\r\n").split("\r")
    line = split_prefixes(printable(first))
    for redraw in reversed(redraws):
        last = split_prefixes(printable(redraw))
        if last.text.strip():
            return last if last.process else line._replace(text=last.text)
    return line
