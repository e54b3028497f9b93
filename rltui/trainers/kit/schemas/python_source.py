"""Parses a trainer's source, which may be written for a newer Python than the one that runs rltui."""

from __future__ import annotations

import ast
import re
import warnings

_COMMENT_OR_STRING = r"""#[^\n]*|(?:(?<!\w)(?P<prefix>[rRbBuUfFtT]{1,2}))?(?P<quote>'''|\"\"\"|'|")"""
_OPENING = re.compile(_COMMENT_OR_STRING)
_IN_FIELD = re.compile(rf"{_COMMENT_OR_STRING}|[][(){{}}:]")
_TYPE_PARAMETERS = re.compile(r"(?m)^[ \t]*(?:(?:async +)?def|class|type) +\w+ *\[")
_BRACKET = re.compile(r"[][]")
_ALIAS = re.compile(r"(?m)^[ \t]*(?P<keyword>type +)(?P<name>\w+)(?=[ \\\n]*=)")
_HANDLER = re.compile(r"(?m)^[ \t]*except(?P<caught> *\*[^:\n]+| [\w. ]+,[\w., ]+):")


def parse_python(source: str) -> ast.Module | None:
    """None when it isn't Python. Newer syntax is left out, and every value keeps its line and column."""
    source = source.removeprefix("\ufeff")
    try:
        return _parsed(source) or _parsed(in_older_syntax(source))
    except (ValueError, RecursionError, MemoryError):
        return None


def in_older_syntax(source: str) -> str:
    """Without what came after 3.10: type parameters, `type`, new forms of `except`, t-strings and freer f-strings."""
    source, code = _with_older_strings(source.replace("\r\n", "\n"))
    edits: list[tuple[int, int, str]] = []
    for found in _TYPE_PARAMETERS.finditer(code):
        start = found.end() - 1
        end = _brackets_end(code, start)
        edits.append((start, end, _blank(source[start:end])))
        code = code[:start] + " " * (end - start) + code[end:]
    edits += [
        (each.start("keyword"), each.end(), each["name"] + _blank(each["keyword"])) for each in _ALIAS.finditer(code)
    ]
    edits += [(*each.span("caught"), " _".ljust(len(each["caught"]))) for each in _HANDLER.finditer(code)]
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text + source[end:]
    return source


def _parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except SyntaxError:
        return None


def _with_older_strings(source: str) -> tuple[str, str]:
    """The source, and a copy of the same length in which strings and comments are spaces."""
    kept, code, at = [], [], 0
    while opening := _OPENING.search(source, at):
        end = _string_end(source, opening) if opening["quote"] else opening.end()
        between, text = source[at : opening.start()], source[opening.start() : end]
        if _has_fields(opening) and not _parsed(text):
            text = _computed_string(text)
        kept += [between, text]
        code += [between, " " * len(text)]
        at = end
    return "".join(kept) + source[at:], "".join(code) + source[at:]


def _has_fields(opening: re.Match[str]) -> bool:
    return not {"f", "t"}.isdisjoint((opening["prefix"] or "").lower())


def _string_end(source: str, opening: re.Match[str]) -> int:
    fields = r"|\{\{|\{" if _has_fields(opening) else ""
    marks, at = re.compile(rf"\\[^{{]|{opening['quote']}{fields}"), opening.end()
    while mark := marks.search(source, at):
        if mark[0] == opening["quote"]:
            return mark.end()
        at = _field_end(source, mark.end()) if mark[0] == "{" else mark.end()
    raise ValueError("a string is never closed")


def _field_end(source: str, at: int) -> int:
    """After the colon comes a format, in which only braces have a meaning."""
    depth, is_format = 0, False
    while mark := _IN_FIELD.search(source, at):
        at = mark.start() + 1
        if mark[0] == "}" and not depth:
            return at
        if is_format:
            at = _field_end(source, at) if mark[0] == "{" else at
        elif mark[0] == ":":
            is_format = not depth
        else:
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            at = _string_end(source, mark) if mark["quote"] else mark.end()
    raise ValueError("a field is never closed")


def _computed_string(text: str) -> str:
    """An f-string of unknown value that starts and ends where `text` does."""
    *earlier, last = _blank(text).split("\n")
    if earlier:
        return 'f"{_}"' + "\\\n" * len(earlier) + last[2:] + '""'
    return 'f"{_' + last[6:] + '}"' if len(last) >= 6 else 'f"' + last[3:] + '"'


def _brackets_end(code: str, start: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(code, start):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    raise ValueError("a bracket is never closed")


def _blank(text: str) -> str:
    """As many lines, joined into one statement, and as many bytes, since `ast` counts columns in those."""
    return "\\\n".join(" " * len(line.encode()) for line in text.split("\n"))
