"""Findings for what bash would do wrong with a script, judged by reading it as bash would."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace

from rltui.findings import Finding, Fix, Severity, TextEdit
from rltui.launchfile.disk import encoding_of
from rltui.launchfile.hydra import parse_head
from rltui.launchfile.plain import PlainLaunch
from rltui.launchfile.read.evaluation import Evaluation, evaluate
from rltui.launchfile.repair.as_meant import STRAIGHT, Repair
from rltui.launchfile.shell.branches import quoted
from rltui.launchfile.shell.syntax import ShellSyntaxError
from rltui.launchfile.shell.text import Site

_ENDS_EARLY = "Bash ends the command there, and runs what follows as commands of its own."
_FAULTS = {
    "lost-backslash": ("A backslash is missing", _ENDS_EARLY, "Add the backslash"),
    "space-after-backslash": ("A space follows the backslash", _ENDS_EARLY, "Remove the space"),
    "comment-after-backslash": ("A comment follows the backslash", _ENDS_EARLY, "Put the comment in backticks"),
    "comment-in-command": ("A comment cuts the command short", _ENDS_EARLY, "Put the comment in backticks"),
    "blank-line-in-command": ("A blank line cuts the command short", _ENDS_EARLY, "Remove the blank line"),
    "crlf": ("Windows line endings (CRLF)", "Bash takes each carriage return as part of a word.", "Convert to LF"),
    "smart-quotes": ("Curly quotes", "Bash takes them as letters, not as quotes.", "Straighten them"),
    "odd-space": ("A non-breaking or invisible space", "Bash takes it as a letter.", "Use plain spaces"),
    "placeholder": ("A <placeholder> is left", "Bash takes < and > as redirections.", "Make it a variable"),
    "long-dash": ("A long dash stands for --", "The program won't know the option.", "Write --"),
}
CONTINUATION_FAULTS = frozenset(kind for kind, (_, cause, _) in _FAULTS.items() if cause == _ENDS_EARLY)
_READ_AS_MEANT: tuple[Severity, str] = "info", "rltui reads and runs the pasted text as one command."
_OTHER_GRAMMAR = re.compile(r"\A#![^\n]*\b(?:zsh|ksh)\b|\bexpand_aliases\b")
_SET_BY_SCHEDULERS = re.compile(
    r"(?:SLURM|PBS|LSB|OMPI|PMI|PET|MLP|ARNOLD|CONDA|SM)_\w+|\w*RANK|WORLD_SIZE|MASTER_(?:ADDR|PORT)|\w+PATH"
)


def shell_findings(evaluation: Evaluation) -> tuple[Finding, ...]:
    found = [*_encoding(evaluation), *_repairs(evaluation), *_syntax_errors(evaluation), *_unset_variables(evaluation)]
    found += _mishaps(evaluation)
    return (
        () if evaluation.launch.kind == "trace" else tuple({(f.id, f.file, f.line, f.title): f for f in found}.values())
    )


def yaml_findings(launch: PlainLaunch) -> tuple[Finding, ...]:
    text = launch.files[launch.path]
    found = []
    for kind, pattern in (("odd-space", "\u00a0"), ("smart-quotes", "[‘’“”]")):
        if not re.search(pattern, text):
            continue
        spans = [
            sign
            for line in re.finditer(r"^[^#'\"\n]*", text, re.MULTILINE)
            if kind == "odd-space" or re.search(r"(?:[:\[,-]\s*|^\s*)[‘“]", line[0])
            for sign in re.compile(pattern).finditer(text, *line.span())
        ]
        if spans:
            title, _, remedy = _FAULTS[kind]
            fix = Fix(
                remedy, edits=tuple(TextEdit(launch.path, *sign.span(), sign[0].translate(STRAIGHT)) for sign in spans)
            )
            line_number = text.count("\n", 0, spans[0].start()) + 1
            cause = "YAML keeps such characters as part of the key or value."
            found.append(
                _finding(kind, "warning", f"{title} on line {line_number}", cause, launch.path, line_number, fix)
            )
    return tuple(found)


def _finding(
    kind: str, severity: Severity, title: str, cause: str, file: str | None, line: int | None, *fixes: Fix
) -> Finding:
    return Finding(f"shell-{kind}", severity, "config", title, cause, file=file, line=line, fixes=fixes)


def _is_run_as_saved(launch: PlainLaunch, path: str) -> bool:
    return launch.kind == "script" or path != launch.path


def _encoding(evaluation: Evaluation) -> Iterator[Finding]:
    launch = evaluation.launch
    for path, text in evaluation.texts.items():
        mark, codec = encoding_of(launch.opening.disk.known.get(path) or b"")
        if not mark or not _is_run_as_saved(launch, path):
            continue
        if codec != "utf-8":
            fix = Fix("Save it as UTF-8", command="iconv -f UTF-16 -t UTF-8")
            yield _finding("encoding", "error", "The script is saved as UTF-16", "Bash can't read it.", path, 1, fix)
        else:
            effect = "reports it as an unknown command" if text.startswith(("#", "\n", "\r")) else "loses that line"
            cause = f"Bash takes the mark as part of line 1, and {effect}."
            fix = Fix("Save it as UTF-8 without a BOM")
            yield _finding("encoding", "warning", "The script starts with a byte order mark", cause, path, 1, fix)


def _repairs(evaluation: Evaluation) -> Iterator[Finding]:
    launch = evaluation.launch
    for path, meant in evaluation.scripts.items():
        kinds = dict.fromkeys(repair.kind for repair in meant.repairs)
        for kind in (kind for kind in kinds if _is_run_as_saved(launch, path) or kind in CONTINUATION_FAULTS):
            repairs = [repair for repair in meant.repairs if repair.kind == kind]
            severity, effect = _consequence(evaluation, kind) if _is_run_as_saved(launch, path) else _READ_AS_MEANT
            title, cause, remedy = _FAULTS[kind]
            fix = Fix(remedy, edits=tuple(repair.edit for repair in repairs))
            title += "" if kind == "crlf" else f" on {_lines(repairs)}"
            yield _finding(kind, severity, title, f"{cause} {effect}", path, repairs[0].line, fix)


def _lines(repairs: list[Repair]) -> str:
    lines = sorted({repair.line for repair in repairs})
    return f"line {lines[0]}" + (f" and {len(lines) - 1} more" if len(lines) > 1 else "")


def _consequence(evaluation: Evaluation, kind: str) -> tuple[Severity, str]:
    """Reads the script again with this one kind of fault left in, and the broken continuations that it causes."""
    as_bash = evaluate(evaluation.launch, (CONTINUATION_FAULTS - evaluation.faults) | {kind})
    meant, got = evaluation.argv, as_bash.argv
    if _stopping_errors(as_bash) > _stopping_errors(evaluation):
        return "error", "It stops with a syntax error before the trainer starts."
    if meant == got:
        if kind == "crlf" or _exports(as_bash) != _exports(evaluation):
            return "warning", "The trainer's arguments come out the same, but other lines may not."
        return "info", "The trainer's command comes out the same."
    if not got or (as_bash.rank < evaluation.rank and len(got) > len(meant)):
        return "error", "The trainer is never started."
    if len(got) != len(meant):
        lost = meant[len(got) :]
        # Lines such as `max_turns=5` are valid assignments, so bash runs on without a word of complaint.
        is_silent = lost and got == meant[: len(got)] and all(re.match(r"[A-Za-z_]\w*=", word) for word in lost)
        return "warning" if is_silent else "error", f"The command gets {len(got)} words instead of {len(meant)}."
    wrong = [word for word, intended in zip(got, meant, strict=True) if word != intended]
    is_refused = any(parse_head(word) or kind == "long-dash" for word in wrong)
    return "error" if is_refused else "warning", f"The trainer gets {wrong[0][-60:]!r}."


def _is_before_launch(error: ShellSyntaxError, evaluation: Evaluation) -> bool:
    return evaluation.call is None or error.statement_start <= evaluation.call.statement.start


def _stopping_errors(evaluation: Evaluation) -> int:
    errors = evaluation.scripts[evaluation.launch.path].script.errors
    return sum(_is_before_launch(error, evaluation) for error in errors)


def _exports(evaluation: Evaluation) -> dict[str, str]:
    return {name: value.text for name, value in evaluation.call.env.items()} if evaluation.call else {}


def _syntax_errors(evaluation: Evaluation) -> Iterator[Finding]:
    launch = evaluation.launch
    for path, meant in evaluation.scripts.items():
        for error in meant.script.errors[:1]:
            is_before = _is_before_launch(error, evaluation)
            if not is_before and not _is_run_as_saved(launch, path):
                continue  # Output that was copied along with the command.
            is_bash = not _OTHER_GRAMMAR.search(evaluation.texts[launch.path])
            is_fatal = is_before and is_bash and path == launch.path and launch.kind == "script"
            source = meant.script.body.site.source
            line = source.line(min(error.at, len(source.text.rstrip())))
            outcome = "Bash stops reading the file there" if is_bash else "Its shell may take it, but bash doesn't"
            cause = f"{outcome}: {error.problem}. rltui skipped that line and read on."
            yield _finding(
                "syntax", "error" if is_fatal else "warning", f"A syntax error on line {line}", cause, path, line
            )


def _unset_variables(evaluation: Evaluation) -> Iterator[Finding]:
    launch, reading, call = evaluation.launch, evaluation.reading, evaluation.call
    required = {each.detail: each for each in reversed(evaluation.mishaps) if each.kind == "required"}
    used = {gap.name: gap.unset_at for word in (call.words if call else ()) for gap in word.gaps if gap.unset_at}
    sites = {name: each.site for name, each in required.items()} | used
    # One finding stands for all the missing arguments.
    arguments = sorted(filter(str.isdecimal, sites), key=lambda name: (name not in required, len(name), name))
    for name, site in [each for each in sites.items() if each[0] not in arguments[1:]][:20]:
        stops = name in required
        if (
            _SET_BY_SCHEDULERS.fullmatch(name)
            and not (stops and launch.opening.runs_here)
            and not name.endswith("_PATH")
        ):
            continue
        is_sure = launch.opening.runs_here and launch.kind == "script" and not evaluation.assumptions
        is_fatal = stops and is_sure and required[name].is_fatal and not (call and call.surroundings.allocation)
        outcome = "stops there" if stops else "leaves it empty"
        if name.isdecimal():
            title = f"The script needs argument {name}" + f" and {len(arguments) - 1} more" * (len(arguments) > 1)
            names, cause = arguments, f"Without it bash {outcome}. Give the script's arguments after --."
        else:
            title, names = f"${name} is never set", [name]
            cause = f"Unless the job inherits it, bash {outcome}. Export it, or pass --var {name}=VALUE."
        severity: Severity = "error" if is_fatal else "info" if reading.has_unread_code else "warning"
        finding = _finding(
            "unset-variable", severity, title, cause, *site.position(), *_respelt(name, site, evaluation)
        )
        keys = (parse_head(word.text) for word in (call.words if call else ()) if set(names) & set(word.unknowns))
        yield replace(finding, keys=tuple(head.key for head in keys if head))


def _respelt(name: str, site: Site, evaluation: Evaluation) -> Iterator[Fix]:
    by_case = {each.lower(): each for each in sorted(evaluation.reading.assigned)[:1000] if each != name}
    at = site.written.find(name)
    for near in difflib.get_close_matches(name.lower()[:100], by_case, n=1, cutoff=0.85):
        if site.source.kind == "file" and at >= 0:
            start, text = site.start + at, evaluation.texts[site.source.name]
            edit = site.source.file_edit(text, start, start + len(name), by_case[near])
            yield Fix(f"Use ${by_case[near]}", edits=(edit,), confirmed=False)


def _mishaps(evaluation: Evaluation) -> Iterator[Finding]:
    is_script = evaluation.launch.kind == "script"
    for mishap in evaluation.mishaps:
        site, (file, line) = mishap.site, mishap.site.position()
        if mishap.kind == "lost-comment" and is_script and site.source.kind == "file":
            edit = site.source.file_edit(evaluation.texts[site.source.name], site.start, site.start, "# ")
            fix = Fix("Add the #", edits=(edit,))
            is_fatal = mishap.is_fatal and not evaluation.assumptions
            cause = (
                f"Bash runs {quoted(site)} as a command, finds none, and {'stops' if mishap.is_fatal else 'goes on'}."
            )
            title = f"Line {line} looks like a comment that lost its #"
            yield _finding(mishap.kind, "error" if is_fatal else "info", title, cause, file, line, fix)
        elif mishap.kind in ("arithmetic", "bad-substitution"):
            cause = (
                f"{quoted(site)} fails: {mishap.detail or 'bash knows no such form'}. Bash skips that whole command."
            )
            yield _finding(mishap.kind, "warning", f"Bash can't expand line {line}", cause, file, line)
        elif mishap.kind == "exit" and evaluation.rank > 0:
            cause = "With these arguments and variables it never reaches the trainer. rltui read on as if it did."
            yield _finding(mishap.kind, "warning", f"The script exits on line {line}", cause, file, line)
