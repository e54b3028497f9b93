"""Finds the lines that were meant as more arguments of the command above them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rltui.launchfile.command import TrainerCommands
from rltui.launchfile.launchers import either_name
from rltui.launchfile.shell.syntax import Script, Simple

_ARGUMENT = re.compile(
    r"""["']?(?:(?:\+\+?|~)[A-Za-z_][\w./@-]*(?:=|\s|$)|[A-Za-z_]\w*(?:[./@][\w-]+)+=|--?[A-Za-z]|--(?:\s|$))"""
)
_FORWARDED = re.compile(r""""?\$(?:[@*]|\{[@*][^}]*\}|\{\w+\[@\]\})"?""")
_PROGRAMS = r"python[\d.]*|torchrun|accelerate|deepspeed|ray|uv|srun"
_NOT_A_LAUNCH = re.compile(r"(?:echo|printf|export|local|declare|cd|source|tee|mkdir|set)\b")
_GAP = re.compile(r"(?:[ \t]*(?:\\|#[^\n]*)?\n)+[ \t]*")
_GAP_LINE = re.compile(r"([ \t]*)(\\|#[^\n]*)?\n")


def inline_comment(comment: str) -> str:
    """A comment that can stand between arguments, with a space after it."""
    text = comment.rstrip("\\ \t").replace("`", "'")
    return f"`{text}` " if text else ""


def resumes_command(text: str, line_start: int) -> bool:
    """Whether the line looks like the rest of a command, rather than the next one."""
    line = text[line_start : line_start + 200].partition("\n")[0]
    is_statement = re.match(r"\s*(?:(?:fi|done|else|elif|esac|if|for|echo|export|exit)\b|[})]|;;|$)", line)
    return not is_statement


def broken_continuations(script: Script, trainers: TrainerCommands) -> Iterator[tuple[str, int, int, str]]:
    """Each repair's kind, span and text."""
    text = script.body.site.source.text
    program = re.compile(rf"(?:^|[\s/])(?:{_PROGRAMS}{either_name(trainers)})(?:\s|$)|\.py\b")
    commands = list(_outermost(script.simple_commands))
    at = 0
    while at < len(commands):
        last = at
        if _may_launch(commands[at], program):
            last = _last_lost_line(text, commands, at)
            for before, after in zip(commands[at:last], commands[at + 1 : last + 1], strict=True):
                yield from _bridge(text, before.site.end, after.site.start)
        at = last + 1


def _outermost(commands: list[Simple]) -> Iterator[Simple]:
    end = 0
    for command in commands:
        if command.site.start >= end:
            end = command.site.end
            yield command


def _may_launch(command: Simple, program: re.Pattern[str]) -> bool:
    written = command.site.written
    if not command.words or _NOT_A_LAUNCH.match(written):
        return False
    return bool(program.search(written)) or "\\\n" in written or command.words[0].site.written.startswith(("$", '"$'))


def _last_lost_line(text: str, commands: list[Simple], first: int) -> int:
    last = first
    for at in range(first + 1, len(commands)):
        before, command = commands[at - 1], commands[at]
        gap = _GAP.fullmatch(text, before.site.end, command.site.start)
        if gap is None:
            break
        first_word = next((word.site.written for word in command.words if not word.site.written.startswith("`#")), "")
        if _ARGUMENT.match(command.site.written) or _ARGUMENT.match(first_word):
            last = at
        elif not _could_be_arguments(command):
            break
        elif (
            last == at - 1
            and not re.search(r"\n[ \t]*\n", gap[0])
            and _is_placed_as_argument(text, commands[first], command, last > first)
        ):
            last = at
    return last


def _could_be_arguments(command: Simple) -> bool:
    """`max_turns=5`, `"$@"`, a script's path or `2>&1`, which might also stand alone."""
    if not command.words:
        return not any(each.name.isupper() or isinstance(each.value, list) for each in command.assignments)
    written = command.words[0].site.written
    if written.startswith(("$", '"$')) and len(command.words) > 1:
        return not any(word.site.written.startswith("-") for word in command.words) or bool(
            _FORWARDED.fullmatch(written)
        )
    return bool(_FORWARDED.fullmatch(written)) or (written.endswith(".py") and not written.startswith("./"))


def _is_placed_as_argument(text: str, first: Simple, command: Simple, others_were_lost: bool) -> bool:
    if "$?" in command.site.written or "$!" in command.site.written:
        return False
    return others_were_lost or (
        _indent(text, command.site.start) > _indent(text, first.site.start) and "\\\n" in first.site.written
    )


def _indent(text: str, at: int) -> int:
    line = text[text.rfind("\n", 0, at) + 1 : at].expandtabs()
    return len(line) - len(line.lstrip())


def _bridge(text: str, start: int, end: int) -> Iterator[tuple[str, int, int, str]]:
    for line in _GAP_LINE.finditer(text, start, end):
        if line[2] == "\\":
            continue
        if line[2]:
            yield "comment-in-command", *line.span(2), inline_comment(line[2]) + "\\"
        elif line.start() == start:
            yield "lost-backslash", *line.span(1), " \\"
        else:
            yield "blank-line-in-command", *line.span(), ""
