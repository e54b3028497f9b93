"""What argparse would refuse in a command line, or accept with a meaning that wasn't intended."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.flag_style import FlagLine, FlagUse
from rltui.trainers.flags import Flag, guess_value

_EXPECTED = {"int": "a whole number", "float": "a number", "bool": "true or false"}
_REFUSED = "The argument parser stops the job at start-up."


def flag_findings(line: FlagLine, severity: Severity = "error") -> Iterator[Finding]:
    """All but unrecognized and required flags, which the trainer judges. `severity` is that of a refusal."""
    for finding in (*_repeated(line), *_strays(line), *(found for use in line.uses for found in _misused(line, use))):
        yield replace(finding, severity=severity) if finding.severity == "error" else finding


def missing_flags(line: FlagLine, severity: Severity = "error") -> Iterator[Finding]:
    if any(line.launch.words[index].unknowns for index in line.strays):
        return
    for flag in line.flags.all:
        if flag.required and not line.uses_of(flag.key):
            yield Finding("flag-required", severity, "config", f"{flag.name} is required", _REFUSED, (flag.key,))


def _finding(
    name: str, use: FlagUse, title: str, cause: str = _REFUSED, *fixes: Fix, severity: Severity = "error"
) -> Finding:
    return Finding(name, severity, "config", title, cause, (use.key,), use.origin.file, use.origin.line, fixes=fixes)


def _misused(line: FlagLine, use: FlagUse) -> Iterator[Finding]:
    flag = use.flag
    if flag is None:
        if matches := line.flags.matching(use.name):
            names = ", ".join(match.name for match in matches[:4])
            yield _finding("flag-ambiguous", use, f"{use.name} is ambiguous", f"It could be {names}. {_REFUSED}")
    elif any(word.unknowns for word in use.values):
        return
    elif flag.nargs == 0:
        if use.inline:
            yield _finding("flag-takes-no-value", use, f"{use.name} is a switch and takes no value")
    elif len(use.values) < (fewest := _fewest_values(flag)):
        yield _finding("flag-needs-value", use, f"{use.name} needs {'a value' if fewest == 1 else f'{fewest} values'}")
    else:
        for word in use.values:
            yield from _bad_value(use, flag, word.text)


def _fewest_values(flag: Flag) -> int:
    return flag.nargs if isinstance(flag.nargs, int) else 0 if flag.nargs in ("?", "*") else 1


def _bad_value(use: FlagUse, flag: Flag, text: str) -> Iterator[Finding]:
    def write(value: object) -> list[Fix]:
        return [] if flag.takes_list else [Fix(f"{flag.key} {text} → {value}", set={flag.key: value})]

    try:
        value = flag.convert(text)
    except ValueError:
        meant = guess_value(text)
        fixes = write(int(meant)) if flag.type == "int" and isinstance(meant, float) and meant.is_integer() else []
        yield _finding("flag-type", use, f"{use.name} takes {_EXPECTED[flag.type]}, not {text!r}", _REFUSED, *fixes)
        return
    if flag.choices and flag.type != "other" and value not in flag.choices:
        choices = [str(choice) for choice in flag.choices]
        fixes = [fix for choice in get_close_matches(text, choices, 1) for fix in write(choice)]
        cause = f"It takes {', '.join(choices)}. {_REFUSED}"
        yield _finding("flag-choice", use, f"{use.name} can't be {text!r}", cause, *fixes)
    if flag.type == "non-empty" and text.lower() in ("false", "no", "0"):
        cause = "The flag is declared with type=bool, so any text but an empty one is true."
        fix = Fix(f"Give {use.name} an empty value", set={flag.key: False})
        yield _finding("flag-false-is-true", use, f"{use.name} {text} turns it on", cause, fix, severity="warning")


def _strays(line: FlagLine) -> Iterator[Finding]:
    before = {use.indices.stop: use for use in line.uses}
    for index in line.strays:
        word, use = line.launch.words[index], before.get(index)
        if word.unknowns or (use is None and index - 1 in line.strays):
            continue
        if use and use.flag and use.flag.nargs == 0:
            state = guess_value(word.text)
            cause = f"Write it alone to turn it on, and leave it out to turn it off. {_REFUSED}"
            text = f"Write {use.name} alone" if state else f"Leave out {use.name}"
            fixes = [Fix(text, set={use.key: state})] if isinstance(state, bool) else []
            yield _finding("flag-takes-no-value", use, f"{use.name} is a switch, but has {word.text!r}", cause, *fixes)
        else:
            title = f"No flag takes the argument {word.text[:40]!r}"
            yield Finding("stray-argument", "error", "config", title, _REFUSED, file=word.file, line=word.line)


def _repeated(line: FlagLine) -> Iterator[Finding]:
    earlier: dict[str, FlagUse] = {}
    for use in line.uses:
        first = earlier.setdefault(use.key, use)
        if first is not use and first.value != use.value and not (use.flag and use.flag.appends):
            texts = [" ".join(word.text for word in each.values) or each.name for each in (use, first)]
            cause = f"The last one wins: {texts[0]}, not {texts[1]}."
            yield _finding("duplicate-key", use, f"{use.name} is given twice", cause, severity="warning")
