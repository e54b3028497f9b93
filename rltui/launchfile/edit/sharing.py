"""Tells when a change to a variable also gave its new value to another setting that merely uses that variable."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Set

from rltui.launchfile.shell.state import Call
from rltui.launchfile.shell.text import Source, Text

_VARIABLE = re.compile(r"\$\{?(\w+)")


def settings(calls: Iterable[Call], files: Iterable[str], apart_from: Text) -> set[str]:
    """Each argument, export and line of a written config as one string, such as `--flag=value`.

    The exported variables that `apart_from` is made of are left out: they are its source, not settings beside it.
    """
    found: set[str] = set()
    sources = _ingredients(apart_from)
    for call in calls:
        found.update(labelled(call.words))
        found.update(f"{name}={value.text}" for name, value in call.env.items() if id(value) not in sources)
        found.update(line for path in files if path in call.written for line in call.written[path].text.split("\n"))
    return found


def labelled(words: Iterable[Text]) -> Iterator[str]:
    label = ""
    for word in words:
        yield word.text if word.text.startswith("--") else label + word.text
        label = f"{word.text}=" if awaits_value(word.text) else ""


def awaits_value(word: str) -> bool:
    return word.startswith("--") and "=" not in word


def copied_spans(call: Call, value: str, own: Container[str]) -> set[tuple[Source, int, int]]:
    """Where other arguments that are just this value have it from. Changing it there needn't even be tried."""
    pairs = zip(call.words, labelled(call.words), strict=True)
    copies = (word for word, setting in pairs if value and setting.endswith(f"={value}") and setting not in own)
    levels = (level for word in copies for level in word.slice(len(word.text) - len(value), len(word.text)).levels())
    return {(site.source, site.start, site.end) for level in levels if level.whole and (site := level.site)}


def value_spread(lost: Set[str], gained: Set[str], old: str, new: str) -> bool:
    """Whether settings that were `old` are now `new`. One that is computed from it has another value."""
    return _count(old, lost) > _count(old, gained) and _count(new, gained) > _count(new, lost)


def variable_in(use: str) -> str:
    """What to call the thing that `use` stood for."""
    match = _VARIABLE.search(use)
    return f"${match[1]}" if match else "the shared value"


def _count(value: str, settings: Iterable[str]) -> int:
    bare = re.escape(value.strip("'\""))
    whole = re.compile(rf"""(?:^|[=:] ?)['"]?{bare}['"]?(?:$|[,}}]|\s+#)""")
    return sum(len(whole.findall(setting)) for setting in settings)


def _ingredients(value: Text) -> set[int]:
    found: set[int] = set()
    waiting = [value]
    while waiting:
        if id(part := waiting.pop()) not in found:
            found.add(id(part))
            waiting += part.parts
    return found
