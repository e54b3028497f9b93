"""Recovers the launch command from a log: a `set -x` trace, Hydra's list of overrides, or a printed config."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltui.launchfile.command import TrainerCommands
from rltui.launchfile.from_log.printed_config import printed_overrides
from rltui.launchfile.hydra import parse_head
from rltui.launchfile.launchers import command_named, invocation_of
from rltui.launchfile.limits import FILE_BYTES
from rltui.launchfile.shell.escapes import quoted_word
from rltui.launchfile.shell.programs import TRAINING, rank
from rltui.launchfile.trainer_programs import EntryProgram, TrainerPrograms

_COLOUR = re.compile(r"(?:\x1b|\^\[|\\x1b|\\033|\ufffd)\[[0-9;]*[A-Za-z]")
_LINE_PREFIX = re.compile(
    r"^(?:\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? | {0,3}\d{1,4}: |\([\w.]+ pid=\d+[^)\n]{0,80}\) |\[rank\d+\]: ?){1,3}",
    re.MULTILINE,
)
_TRACED = re.compile(r"[ \t]*\++ +(?=\S)|Running entrypoint for job \S+: ")
_ANNOUNCED = re.compile(r"^[a-z][a-z ]{0,15}: `(\S*python[\d.]* [^\n]*)`$", re.MULTILINE)
"""A program's own line on what it starts, with the words joined by spaces and not quoted."""
_PROGRAM = re.compile(r"(?:^|[ /])(python[\d.]*|torchrun|accelerate|deepspeed|uv)(?= |$)")
_EXPORT = re.compile(r"\++ (?:export |(?=CUDA_VISIBLE_DEVICES=))(\w+=(?:[^\s'\"$`();&|<>\\]*|'[^']*'))")
_TOKEN = re.compile(r"(?:[^\s']|'[^']*(?:'|\Z))+")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_OVERRIDES = re.compile(
    rf"(?:Error\s+executing\s+job\s+with\s+overrides|^Overrides):\s*\[((?:\s|,|{_STRING})*)", re.M | re.S
)
_WHOLE_VALUE = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?|[Tt]rue|[Ff]alse|null")
_USUAL_WIDTHS = (80, 100, 120, 132, 160, 200)
_MOST_WRAPPED_LINES = 1000
_MOST_TRACED_COMMANDS = 25
"""At each end of the log."""


class RecoveredCommand(NamedTuple):
    command: str
    """A script that starts what the log shows."""
    first_line: int
    assumptions: tuple[str, ...] = ()


def recover_command(log: str, programs: TrainerPrograms) -> RecoveredCommand | None:
    text, commands = _plain(log), programs.commands
    traced = _from_announcement(text, commands) or _from_trace(text.split("\n"), commands)
    return traced or command_from_settings(text, programs.entries())


def command_at_start(log: str) -> str | None:
    """The command that the first line traces, however it was wrapped."""
    lines = _plain(log).split("\n")[:_MOST_WRAPPED_LINES]
    start = _TRACED.match(lines[0])
    return _unwrapped(lines)[start.end() :].strip() if start else None


def first_overrides(log: str) -> list[str]:
    match = _OVERRIDES.search(_plain(log))
    return list(_strings(match[1])) if match else []


def command_from_settings(log: str, entries: Sequence[EntryProgram]) -> RecoveredCommand | None:
    """For a log that traces no command."""
    return _from_overrides(log, entries) or _from_printed_config(log, entries)


def _plain(log: str) -> str:
    text = _LINE_PREFIX.sub("", _COLOUR.sub("", log.replace("\r\n", "\n").replace("\u00a0", " ")))
    return text.translate(str.maketrans("‘’“”", "''\"\""))


def _from_announcement(text: str, commands: TrainerCommands) -> RecoveredCommand | None:
    """It says more than a trace of the command that printed it, whose environment it has turned into options."""
    for match in [*_ANNOUNCED.finditer(text)][::-1][:_MOST_TRACED_COMMANDS]:
        if len(match[1]) < FILE_BYTES and rank(words := match[1].split(), commands) >= TRAINING:
            return RecoveredCommand(" ".join(map(quoted_word, words)) + "\n", text.count("\n", 0, match.start()) + 1)
    return None


def _names_program(text: str, commands: TrainerCommands) -> bool:
    return bool(_PROGRAM.search(text)) or any(command_named(word, commands) for word in text.split(" ", 400))


def _from_trace(lines: list[str], commands: TrainerCommands) -> RecoveredCommand | None:
    traced = ((at, match) for at, line in enumerate(lines) if (match := _TRACED.match(line)))
    starts = [(at, match.end()) for at, match in traced if _names_program(match.string, commands)]
    best: tuple[int, int, str] | None = None
    for at, column in {*starts[:_MOST_TRACED_COMMANDS], *starts[-_MOST_TRACED_COMMANDS:]}:
        command = _unwrapped(lines[at : at + _MOST_WRAPPED_LINES])[column:].strip()
        if len(command) < FILE_BYTES and not re.match(r"(?:echo|export|\[|which|command)\b|\w+=\S*$", command):
            best = max(best or (0, 0, ""), (_rank_inside(command, commands), at, command))
    if best is None or best[0] < TRAINING:
        return None
    _, at, command = best
    exports = {match[1]: None for line in lines[max(0, at - 500) : at] if (match := _EXPORT.fullmatch(line))}
    return RecoveredCommand("".join(f"export {each}\n" for each in exports) + f"{command}\n", at + 1 - len(exports))


def _rank_inside(command: str, commands: TrainerCommands) -> int:
    """The rank of whatever it starts, however it is wrapped."""
    words = command.replace("'", " ").split()[:600]
    return max(
        rank(words[at:], commands)
        for at, word in enumerate(words[:100])
        if not at or _names_program(word, commands) or word.endswith(".py")
    )


def _is_argument(token: str) -> bool:
    return parse_head(token.lstrip("'")) is not None or bool(re.match(r"'?--[A-Za-z]|'?-[A-Za-z]{1,5}\b|--$", token))


def _unwrapped(lines: list[str]) -> str:
    """A command that mail or Markdown wrapped between words, or a terminal wrapped at a fixed column."""
    by_word, lines_by_word = _wrapped_between_words(lines)
    width = len(lines[0]) + any(len(line) == len(lines[0]) + 1 for line in lines[1:3])  # It may have lost a space.
    full = next((at for at, line in enumerate(lines) if len(line) not in (width, width - 1)), len(lines))
    if not 40 <= width <= 400:
        return by_word
    start = "".join(line.ljust(width) for line in lines[:full])
    # Where readings are equally plausible, the earlier wins.
    readings = [start] * (full > max(lines_by_word, 2)) + [by_word, start]
    if full < len(lines) and not _TRACED.match(lines[full]):
        if full > 1:
            is_likely = full >= lines_by_word or _leaves_quote_open(start)
        else:
            is_likely = all(len(line) < width for line in lines[1:]) and _is_cut_inside_word(start, lines[1])
        readings.insert(0 if is_likely else len(readings), start + lines[full])
    return max(readings, key=_plausibility)


def _is_cut_inside_word(line: str, following: str) -> bool:
    """With only two lines, no second full one shows the width, so the halves of the word must tell."""
    head, (tail, _, rest) = line.rpartition(" ")[2], following.partition(" ")
    if not head or not tail:
        return False
    if _leaves_quote_open(line):
        return not head.endswith(",")
    if head.endswith(("-", "_")) or tail.startswith("_"):
        return True
    if _is_argument(tail) or not re.search(r"\w", tail) or tail.endswith(":"):
        return False
    if head.startswith("--") and "=" not in head:
        # `--pack` and `ing` read as a flag with a value just as well, unless the line fills a usual terminal.
        is_cut = len(line) in _USUAL_WIDTHS or not _could_be_value(tail, rest.split())
        return is_cut and not _is_message(following)
    value = head.rpartition("=")[2]
    if _WHOLE_VALUE.fullmatch(value):
        return bool(_WHOLE_VALUE.fullmatch(value + tail))
    return not (head[-1].isalnum() and _is_message(following))


def _is_message(line: str) -> bool:
    """`Killed`, `INFO` or a rule of dashes, as a program or the shell prints it."""
    return bool(re.match(r"(?!True|False|None)[A-Z][A-Za-z]+(\s|$)|\W+$", line))


def _plausibility(command: str) -> int:
    """Whole arguments count for it. Fragments, and arguments run together, count against it."""
    score, previous = 0, ""
    for token in _TOKEN.findall(command):
        if _is_argument(token):
            score += -2 if token.count("=") > 1 or token.count("--") > 1 or _leaves_quote_open(token) else 1
        elif not previous.startswith("-"):
            score -= 2
        previous = token
    return score


def _wrapped_between_words(lines: list[str]) -> tuple[str, int]:
    pieces = [lines[0].rstrip()]
    is_in_quotes = _leaves_quote_open(pieces[0])
    for line in (line.strip() for line in lines[1:]):
        if not line or _TRACED.match(line):
            break
        last, (first, *rest) = pieces[-1].rpartition(" ")[2], line.split()
        awaits_value = last.startswith("-") or _PROGRAM.search(last) or last in ("launch", "run")
        if not (
            is_in_quotes
            or _is_argument(first)
            or ((awaits_value or first.endswith(".py")) and _could_be_value(first, rest))
        ):
            break
        pieces.append(line)
        is_in_quotes ^= _leaves_quote_open(line)
    return " ".join(pieces), len(pieces)


def _could_be_value(first: str, rest: list[str]) -> bool:
    if first.startswith("'"):
        return True
    return (
        not first.endswith(":")
        and not (_is_message(first) and not rest)
        and not first.startswith(("[", "("))
        and (not rest or _is_argument(rest[0]) or rest[0].endswith(".py"))
    )


def _leaves_quote_open(text: str) -> bool:
    return bool(text.replace("\\'", "").count("'") % 2)


def _strings(listing: str) -> Iterator[str]:
    for literal in re.findall(_STRING, listing.replace("\n", "")):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield ast.literal_eval(literal)
        except (SyntaxError, ValueError):
            yield literal[1:-1]


def _from_overrides(text: str, entries: Sequence[EntryProgram]) -> RecoveredCommand | None:
    matches = list(_OVERRIDES.finditer(text))
    if not matches or (entry := _likeliest(text, entries)) is None:
        return None
    known = "only the config file and overrides" if entry.config_line else "only Hydra's overrides"
    for match in reversed(matches):
        if (overrides := list(_strings(match[1]))) or entry.config_line:
            return _as_command(text, match.start(), _program(text, entry), overrides, known)
    return None


def _from_printed_config(text: str, entries: Sequence[EntryProgram]) -> RecoveredCommand | None:
    entry = _likeliest(text, [entry for entry in entries if entry.printed_config and entry.printed_config in text])
    if entry is None or entry.printed_config is None:
        return None
    start = text.find(entry.printed_config)
    overrides = printed_overrides(text[start:])
    return _as_command(text, start, _program(text, entry), overrides, "only the printed config") if overrides else None


def _likeliest(text: str, entries: Sequence[EntryProgram]) -> EntryProgram | None:
    def evidence(entry: EntryProgram) -> tuple[bool, bool, int]:
        in_traceback = bool(entry.frame and entry.frame.search(text))
        return bool(entry.config_line), in_traceback, sum(sign in text for sign in entry.signs)

    possible = (entry for entry in entries if not entry.config_line or _config_file(text, entry))
    return max(possible, key=evidence, default=None)


def _config_file(text: str, entry: EntryProgram) -> str:
    named = re.search(rf"^{re.escape(entry.config_line)} *(\S+)", text, re.MULTILINE) if entry.config_line else None
    return named[1] if named else ""


def _program(text: str, entry: EntryProgram) -> list[str]:
    words = [word.replace("{config}", _config_file(text, entry)) for word in entry.words]
    if entry.frame and (frame := entry.frame.search(text)) and (started := invocation_of(words)):
        words[started.target_index] = frame[1].removesuffix(".py").replace("/", ".") if started.is_module else frame[1]
    return words


def _as_command(text: str, at: int, program: list[str], overrides: list[str], known: str) -> RecoveredCommand:
    command = " ".join(quoted_word(word) for word in (*program, *overrides))
    assumption = f"The log shows {known}; assumed the command was `{' '.join(program[:3])}`"
    return RecoveredCommand(f"{command}\n", text.count("\n", 0, at) + 1, (assumption,))
