"""`echo`, `printf`, `cat`, `tee` and `read`, which pass text on together with where it was written."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rltui.launchfile.shell.context import ShellContext
from rltui.launchfile.shell.escapes import unescape
from rltui.launchfile.shell.redirections import file_text, write_file
from rltui.launchfile.shell.state import FAILURE, SUCCESS, Array, Status, inherited
from rltui.launchfile.shell.text import EMPTY, Gap, Site, Text, joined

_CONVERSION = re.compile(r"%([-0+]?\d{0,3}(?:\.\d{1,3})?)([sdifgeqbx%])")


def echo(shell: ShellContext, words: list[Text], site: Site) -> Status:
    options, rest = "", words[1:]
    while rest and re.fullmatch(r"-[neE]+", rest[0].text):
        options, rest = options + rest[0].text, rest[1:]
    if shell.streams.stdout is not None:
        rest = [_unescaped(word) for word in rest] if "e" in options else rest
        shell.streams.print(joined(rest), Text("" if "n" in options else "\n"))
    return SUCCESS


def _unescaped(value: Text) -> Text:
    return Text(unescape(value.text), gaps=value.gaps) if "\\" in value.text else value


def printf(shell: ShellContext, words: list[Text], site: Site) -> Status:
    target = words[2].text if len(words) > 2 and words[1].text == "-v" else None
    rest = [word for word in words[3 if target else 1 :] if word.text != "--"]
    if not rest or (target is None and shell.streams.stdout is None):
        return SUCCESS
    shell.reading.spend(len(rest) * (1 + len(rest[0].text) // 10))
    result = Text.of(list(_formatted(rest[0], rest[1:])))
    if target:
        shell.variables.set(target, result)
    else:
        shell.streams.print(result)
    return SUCCESS


def _formatted(template: Text, arguments: list[Text]) -> Iterator[Text]:
    used = 0
    while True:
        at, before = 0, used
        for match in _CONVERSION.finditer(template.text):
            yield _unescaped(template.slice(at, match.start()))
            at = match.end()
            yield (
                Text("%") if match[2] == "%" else _converted(match, arguments[used] if used < len(arguments) else EMPTY)
            )
            used += match[2] != "%"
        yield _unescaped(template.slice(at, len(template.text)))
        if used == before or used >= len(arguments):
            return


def _converted(conversion: re.Match[str], value: Text) -> Text:
    size, kind = conversion.groups()
    if value.gaps or conversion[0] == "%s":
        return value
    if kind == "q":
        return Text(re.sub(r"([^\w@%+=:./-])", r"\\\1", value.text) or "''")
    if kind in "sb":
        return Text(f"%{size}s" % (unescape(value.text) if kind == "b" else value.text))
    try:
        return Text(conversion[0] % (float if kind in "fge" else int)(value.text or "0"))
    except ValueError:
        return Text(value.text, gaps=(Gap("printf"),))


def cat(shell: ShellContext, words: list[Text], site: Site) -> Status:
    paths = [word for word in words[1:] if not word.text.startswith("-")]
    shell.streams.print(*([file_text(shell, path) for path in paths] or shell.streams.stdin))
    return SUCCESS


def tee(shell: ShellContext, words: list[Text], site: Site) -> Status:
    content, feeding = Text.of(shell.streams.stdin), shell.streams.feeding
    appends = any(word.text in ("-a", "--append") for word in words)
    for path in (word for word in words[1:] if not word.text.startswith("-")):
        write_file(
            shell, path, content, appends, len(shell.reading.calls) if feeding is None else feeding, is_copy=True
        )
    shell.streams.print(content)
    return SUCCESS


def _options_and_names(words: list[Text], with_values: str) -> tuple[str, list[str]]:
    options, names = "", []
    rest = iter(words[1:])
    for word in rest:
        if not word.text.startswith("-"):
            names.append(word.text)
            continue
        options += word.text
        if word.text[-1] in with_values:
            next(rest, None)
    return options, names


def _read_unknown(shell: ShellContext, names: list[str], site: Site) -> Status:
    for name in names:
        shell.variables.set(name, inherited(shell.reading, name) or Text(f"${{{name}}}", gaps=(Gap(name),)))
    return Status(True, site, tuple(names))


def read(shell: ShellContext, words: list[Text], site: Site) -> Status:
    options, names = _options_and_names(words, "dpntu")
    names, stdin = names or ["REPLY"], shell.streams.stdin
    if not stdin or (stdin[0].gaps and not stdin[0].certain.strip()):
        return _read_unknown(shell, names, site)
    text = stdin[0].text
    end = -1 if "d" in options else text.find("\n")
    line = stdin[0].slice(0, len(text) if end < 0 else end)
    stdin[0] = EMPTY if end < 0 else stdin[0].slice(end + 1, len(text))
    shell.reading.spend(len(text) // 100)
    spans = _field_spans(shell, line)
    if "a" in options:
        shell.variables.set(names[0], Array({at: line.slice(*span) for at, span in enumerate(spans)}))
    else:
        for at, name in enumerate(names):
            last = len(spans) - 1 if at == len(names) - 1 else at
            shell.variables.set(name, line.slice(spans[at][0], spans[last][1]) if at < len(spans) else EMPTY)
    return FAILURE if end < 0 else SUCCESS


def _field_spans(shell: ShellContext, line: Text) -> list[tuple[int, int]]:
    spans, at = [], 0
    for start, end in shell.expander.separator_spans(line):
        if start > at or line.text[start:end].strip():
            spans.append((at, start))
        at = end
    return [*spans, (at, len(line.text))] if at < len(line.text) else spans


def mapfile(shell: ShellContext, words: list[Text], site: Site) -> Status:
    options, names = _options_and_names(words, "dnsuO")
    names, content = names or ["MAPFILE"], Text.of(shell.streams.stdin)
    if content.gaps or not shell.streams.stdin:
        return _read_unknown(shell, names, site)
    lines = re.findall(r"[^\n]*\n|[^\n]+", content.text)
    shell.reading.spend(len(lines))
    values = [Text(line.removesuffix("\n") if "t" in options else line) for line in lines]
    shell.variables.set(names[0], Array(dict(enumerate(values))))
    return SUCCESS
