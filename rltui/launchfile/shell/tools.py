"""Text tools whose output follows from their input. Each returns None for a use that it doesn't know."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rltui.launchfile.limits import VALUE_CHARACTERS
from rltui.launchfile.shell.arithmetic import calculate
from rltui.launchfile.shell.braces import counted
from rltui.launchfile.shell.escapes import unescape
from rltui.launchfile.shell.patterns import Spend, safe_regex, with_ranges

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_PORTABLE_REGEX = re.compile(r"(?:[^\\(){}+?|]|\\[./*\[\]])*")
"""What means the same to Python as to sed and grep."""


class Use(NamedTuple):
    arguments: Sequence[str]
    stdin: str | None
    cwd: str
    spend: Spend

    def split(self, with_values: str = "") -> tuple[dict[str, str], list[str]]:
        """Short options by letter, and the operands."""
        options: dict[str, str] = {}
        operands: list[str] = []
        rest = iter(self.arguments)
        for argument in rest:
            if argument == "--":
                operands += rest
            elif re.match(r"-[A-Za-z-]", argument):
                for at, letter in enumerate(argument[1:], 2):
                    options[letter] = (argument[at:] or next(rest, "")) if letter in with_values else ""
                    if letter in with_values:
                        break
            else:
                operands.append(argument)
        return options, operands

    @property
    def lines(self) -> list[str]:
        return self.stdin.removesuffix("\n").split("\n") if self.stdin else []


def _printed(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _dirname(use: Use) -> str | None:
    return _printed([posixpath.dirname(path.rstrip("/") or path[:1]) or "." for path in use.split()[1]])


def _basename(use: Use) -> str | None:
    options, operands = use.split("s")
    path, suffix = [*operands, "", ""][:2]
    name = posixpath.basename(path.rstrip("/")) or path[:1]
    return _printed([name.removesuffix(options.get("s", suffix)) or name])


def _realpath(use: Use) -> str | None:
    options, operands = use.split()
    return (
        None if "-" in options else _printed([posixpath.normpath(posixpath.join(use.cwd, path)) for path in operands])
    )


def _readlink(use: Use) -> str | None:
    return _realpath(use) if set(use.split()[0]) & set("fem") else None


def _seq(use: Use) -> str | None:
    options, operands = use.split("s")
    if set(options) - {"s"} or not 0 < len(operands) < 4 or not all(map(_INTEGER.fullmatch, operands)):
        return None
    numbers = list(map(int, operands))
    first, step = numbers[0] if len(numbers) > 1 else 1, numbers[1] if len(numbers) > 2 else 1
    values = counted(range(first, numbers[-1] + (1 if step > 0 else -1), step)) if step else range(0)
    use.spend(len(values) * (1 + len(options.get("s", "")) // 100))
    return _printed([options.get("s", "\n").join(map(str, values))] if values else [])


class _NoVariables:
    def read(self, name: str, may_be_unset: bool) -> str:
        raise ArithmeticError(name)

    def write(self, name: str, value: int) -> None:
        raise ArithmeticError(name)


def _whole_number_sum(expression: str) -> str | None:
    if not re.fullmatch(r"[\d\s()+*/%-]{1,200}", expression) or re.search(r"\b0\d|\*\*", expression):
        return None
    try:
        return f"{calculate(expression, _NoVariables())}\n"
    except ArithmeticError:
        return None


def _expr(use: Use) -> str | None:
    return _printed(use.arguments) if len(use.arguments) == 1 else _whole_number_sum(" ".join(use.arguments))


def _bc(use: Use) -> str | None:
    return None if use.arguments else _whole_number_sum(use.stdin or "")


def _character_set(text: str) -> str:
    def spelt_out(match: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(match[1]), ord(match[2]) + 1)))

    return re.sub(r"([ -~])-([ -~])", spelt_out, with_ranges(unescape(text[:200])))


def _tr(use: Use) -> str | None:
    options, operands = use.split()
    sets = list(map(_character_set, operands))
    if set(options) - set("dsc") or not sets or not all(sets) or ("c" in options and "d" not in options):
        return None
    text = use.stdin or ""
    if "d" in options:
        return "".join(each for each in text if (each in sets[0]) == ("c" in options))
    if len(sets) == 2:
        text = text.translate(str.maketrans(sets[0], sets[1].ljust(len(sets[0]), sets[1][-1])[: len(sets[0])]))
    return re.sub(f"([{re.escape(sets[-1])}])\\1+", r"\1", text) if "s" in options else text


def _cut(use: Use) -> str | None:
    options, operands = use.split("dfc")
    span = re.fullmatch(r"([1-9]\d{0,5})?(-?)(\d{0,6})", options.get("f", options.get("c", "none")))
    if operands or span is None or set(options) - set("dfc"):
        return None
    first = int(span[1] or 1)
    chosen = slice(first - 1, int(span[3]) if span[3] else None if span[2] else first)
    if "c" in options:
        return _printed([line[chosen] for line in use.lines])
    mark = options.get("d") or "\t"
    return _printed([mark.join(line.split(mark)[chosen]) if mark in line else line for line in use.lines])


def _wc(use: Use) -> str | None:
    text = use.stdin or ""
    counts = {
        "-l": text.count("\n"),
        "-w": len(text.split()),
        "-c": len(text.encode(errors="replace")),
        "-m": len(text),
    }
    count = counts.get(" ".join(use.arguments))
    return None if count is None else f"{count}\n"


def _line_count(use: Use) -> int | None:
    match = re.fullmatch(r"-(?:n ?)?([1-9]\d{0,8})", " ".join(use.arguments) or "-10")
    return int(match[1]) if match else None


def _head(use: Use) -> str | None:
    return _printed(use.lines[:count]) if (count := _line_count(use)) else None


def _tail(use: Use) -> str | None:
    return _printed(use.lines[-count:]) if (count := _line_count(use)) else None


def _awk(use: Use) -> str | None:
    options, operands = use.split("F")
    program = re.fullmatch(r"\s*\{\s*print\s+(\$?)(NF|[1-9]\d?)[\s;]*\}\s*", " ".join(operands))
    mark = options.get("F", " ")
    if program is None or set(options) - {"F"} or len(mark) != 1 or not (program[1] or program[2] == "NF"):
        return None
    rows = [line.split(mark.strip() or None) if line else [] for line in use.lines]
    if not program[1]:
        return _printed([str(len(row)) for row in rows])
    return _printed(["".join(row[-1:] if program[2] == "NF" else row[int(program[2]) - 1 :][:1]) for row in rows])


def _regex(pattern: str, use: Use) -> re.Pattern[str] | None:
    return safe_regex(pattern, use.stdin or "", use.spend) if _PORTABLE_REGEX.fullmatch(pattern) else None


def _sed(use: Use) -> str | None:
    script = use.arguments[0] if len(use.arguments) == 1 else ""
    fields = re.split(rf"(?<!\\){re.escape(script[1])}", script) if re.match(r"s[/|#:,@]", script) else []
    if len(fields) != 4 or fields[3] not in ("", "g") or re.search(r"[\\&]", fields[2]) or not fields[1]:
        return None
    regex = _regex(fields[1], use)
    if regex is None or (fields[3] and regex.match("")) or len(fields[2]) * len(use.stdin or "") > VALUE_CHARACTERS:
        return None
    return _printed([regex.sub(fields[2], line, count=0 if fields[3] else 1) for line in use.lines])


def _grep(use: Use) -> str | None:
    options, operands = use.split()
    regex = _regex(operands[0], use) if len(operands) == 1 and not set(options) - set("qvc") else None
    if regex is None:
        return None
    found = [line for line in use.lines if bool(regex.search(line)) != ("v" in options)]
    return f"{len(found)}\n" if "c" in options else _printed(found)


def _xargs(use: Use) -> str | None:
    return (
        None if use.arguments or re.search(r"['\"\\]", use.stdin or "") else " ".join((use.stdin or "").split()) + "\n"
    )


Tool = Callable[[Use], str | None]
TOOLS: dict[str, Tool] = {tool.__name__[1:]: tool for tool in (_dirname, _basename, _realpath, _readlink, _seq, _expr)}
FILTERS: dict[str, Tool] = {
    tool.__name__[1:]: tool for tool in (_bc, _tr, _cut, _wc, _head, _tail, _awk, _sed, _grep, _xargs)
}
"""These read their standard input."""
