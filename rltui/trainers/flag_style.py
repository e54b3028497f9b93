"""Reads and edits the `--flag value` arguments of a launch, the way argparse parses them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.flags import Flag, Flags, guess_value

if TYPE_CHECKING:
    from rltui.launchfile.command import Word
    from rltui.launchfile.launch import Launch

_OPTION = re.compile(r"-(?!\.?\d)(?!-?$)[^ =]+(=|$)")


@dataclass(frozen=True)
class FlagUse:
    """One flag on the command line, with the words that it takes."""

    name: str
    """As written, without any `=value`."""
    key: str
    flag: Flag | None
    """None when the parser has no such flag, or several that it abbreviates."""
    index: int
    values: tuple[Word, ...]
    inline: bool
    """Whether it is written `--flag=value`."""
    origin: Origin

    @property
    def indices(self) -> range:
        return range(self.index, self.index + 1 + (0 if self.inline else len(self.values)))

    @property
    def value(self) -> object:
        """Text that its type refuses is kept as it is."""
        if unknowns := tuple(name for word in self.values for name in word.unknowns):
            return Unknown(" ".join(word.text for word in self.values), unknowns)
        items = [_converted(self.flag, word.text) for word in self.values]
        if self.flag is None:
            return items if len(items) > 1 else items[0] if items else True
        return items if self.flag.takes_list else items[0] if items else self.flag.const


@dataclass(frozen=True)
class FlagLine:
    """The arguments of `launch` as `flags` would parse them. Its edits return a new Launch."""

    launch: Launch
    start: int
    flags: Flags
    uses: tuple[FlagUse, ...]
    strays: tuple[int, ...]
    """The indices of words that no flag takes."""

    @property
    def unrecognized(self) -> list[FlagUse]:
        return [use for use in self.uses if not self.flags.matching(use.name)]

    def uses_of(self, key: str) -> list[FlagUse]:
        return [use for use in self.uses if use.key == key]

    def given(self) -> Config:
        """Only what the command line sets, flags that the parser doesn't know included."""
        values: dict[str, object] = {}
        for use in self.uses:
            value, earlier = use.value, values.get(use.key, [])
            if use.flag and use.flag.appends and isinstance(earlier, list):
                value = [*earlier, *value] if isinstance(value, list) else [*earlier, value]
            values[use.key] = value
        return Config(values, {use.key: use.origin for use in self.uses})

    def config(self) -> Config:
        given = self.given()
        return replace(given, values={**self.flags.defaults, **given.values})

    def with_value(self, key: str, value: object) -> Launch:
        """Change the use that wins, or add one. None removes the flag."""
        uses = self.uses_of(key)
        flag = self.flags.by_key.get(key)
        if value is None:
            return self.without(key)
        if flag.nargs == 0 if flag else isinstance(value, bool) and not any(use.values for use in uses):
            return self._with_switch(key, flag, value)
        texts = _texts(flag, value)
        if not uses:
            return self.launch.with_words([flag.name if flag else f"--{key}", *texts])
        last = uses[-1]
        if last.flag and last.flag.nargs == 0:
            return self._replacing(last, [flag.name if flag else last.name, *texts])
        if len(texts) != len(last.values):
            return self._replacing(last, [last.name, *texts])
        if last.inline:
            return self.launch.with_value(last.index, len(last.name) + 1, texts[0])
        launch = self.launch
        for index, word, text in zip(last.indices[1:], last.values, texts, strict=True):
            if word.text != text or word.unknowns:
                launch = launch.with_value(index, 0, text)
        return launch

    def without(self, key: str) -> Launch:
        indices = [index for use in self.uses_of(key) for index in use.indices]
        return self.launch.without_words(indices) if indices else self.launch

    def _with_switch(self, key: str, flag: Flag | None, value: object) -> Launch:
        state = guess_value(value) if isinstance(value, str) else value
        if flag and flag.type == "bool" and not isinstance(state, bool):
            raise InputError(f"{flag.name} is a switch. Set it to true or false.")
        if mistaken := [use.indices.stop for use in self.uses_of(key) if use.indices.stop in self._truth_words()]:
            return parse_flags(self.launch.without_words(mistaken), self.start, self.flags).with_value(key, state)
        if self.config().values.get(key, False) == state:
            return self.launch
        if (flag.default if flag else False) == state:
            return self.without(key)
        switch = next((other for other in self.flags.all if other.key == key and other.const == state), None)
        if flag and not switch:
            raise InputError(f"{flag.name} is always {_text(flag.default)}: no flag changes it.")
        name, uses = switch.name if switch else f"--{key}", self.uses_of(key)
        return self._replacing(uses[-1], [name]) if uses else self.launch.with_words([name])

    def _truth_words(self) -> list[int]:
        """The `True` of `--switch True`, which argparse refuses."""
        return [index for index in self.strays if isinstance(guess_value(self.launch.words[index].text), bool)]

    def _replacing(self, use: FlagUse, texts: Sequence[str]) -> Launch:
        return self.launch.with_words(texts, after=use.indices[-1]).without_words(use.indices)


def parse_flags(launch: Launch, start: int, flags: Flags) -> FlagLine:
    """`start` is the index in `launch.words` of the script's first argument."""
    uses, strays = [], []
    index = start
    while index < len(launch.words):
        if _OPTION.match(launch.words[index].text):
            uses.append(_use_at(launch.words, index, flags))
            index = uses[-1].indices.stop
        else:
            strays.append(index)
            index += 1
    return FlagLine(launch, start, flags, tuple(uses), tuple(strays))


def flag_names(launch: Launch, start: int) -> list[str]:
    """The flags as written, for telling a release by them."""
    return [word.text.partition("=")[0] for word in launch.words[start:] if _OPTION.match(word.text)]


def _use_at(words: Sequence[Word], index: int, flags: Flags) -> FlagUse:
    word = words[index]
    name, equals, text = word.text.partition("=")
    matches = flags.matching(name)
    flag = matches[0] if len(matches) == 1 else None
    values = (replace(word, text=text),) if equals else tuple(_following(words, index + 1, flag))
    holder = values[0] if values else word
    origin = Origin(holder.file, holder.line, index + (bool(values) and not equals))
    return FlagUse(name, flag.key if flag else _unknown_key(name, flags), flag, index, values, bool(equals), origin)


def _unknown_key(name: str, flags: Flags) -> str:
    """Never a real key, so that `--batch-size` doesn't pass for `--batch_size`."""
    bare = name.lstrip("-")
    return next((key for key in (bare.replace("-", "_"), bare) if key not in flags.by_key), name)


def _following(words: Sequence[Word], start: int, flag: Flag | None) -> Iterator[Word]:
    nargs = flag.nargs if flag else "*"
    most = nargs if isinstance(nargs, int) else 1 if nargs in (None, "?") else len(words)
    for index in range(start, min(start + most, len(words))):
        if _OPTION.match(words[index].text):
            return
        yield words[index]


def _converted(flag: Flag | None, text: str) -> object:
    try:
        return flag.convert(text) if flag else guess_value(text)
    except ValueError:
        return text


def _texts(flag: Flag | None, value: object) -> list[str]:
    takes_list = flag is None or flag.takes_list
    if flag and flag.takes_list and isinstance(value, str) and flag.type in ("int", "float"):
        value = value.split()
    items = value if isinstance(value, list | tuple) and takes_list else [value]
    texts = ["" if flag and flag.type == "non-empty" and item is False else _text(item) for item in items]
    if option := next(filter(_OPTION.match, texts), None):
        raise InputError(f"The trainer would read {option} as another flag. Give a value without the leading dash.")
    return texts


def _text(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool | list | tuple | dict) else str(value)
