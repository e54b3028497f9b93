"""The arguments of `rl`: `@ FILE`, `--section @ FILE` and `--dotted.key value`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.kit.layer import Layer, laid_over
from rltui.trainers.prime_rl import arguments_start
from rltui.trainers.prime_rl.schema import Schema

if TYPE_CHECKING:
    from rltui.launchfile.command import Word
    from rltui.launchfile.launch import Launch

_PARSER_FLAGS = ("--help", "--plain", "--no-wide")


class Argument(NamedTuple):
    key: str
    """For a file, the section that it fills; empty for the whole config."""
    words: range
    file: str | None = None


def arguments(launch: Launch) -> Iterator[Argument]:
    """A word that belongs to no flag comes with neither a key nor a file."""
    texts, at = [word.text for word in launch.words], arguments_start(launch) or 1
    while at < len(texts):
        text, after = texts[at], [*texts[at + 1 : at + 3], "", ""]
        key, file, end = text[2:].partition("=")[0].replace("-", "_") * text.startswith("--"), None, at + 1
        if text == "@" and after[0]:
            file, end = after[0], at + 2
        elif key and after[0].startswith("@") and (after[0][1:] or after[1]):
            file, end = after[0][1:] or after[1], at + 2 + (after[0] == "@")
        elif key and "=" not in text:
            while end < len(texts) and not texts[end].startswith(("--", "@")):
                end += 1
        if text not in _PARSER_FLAGS:
            yield Argument(key, range(at, end), file)
        at = end


class Flags(Layer):
    """They win over every file, wherever they stand."""

    def __init__(self, launch: Launch, schema: Schema) -> None:
        self.launch, self.schema = launch, schema
        self.given = [each for each in arguments(launch) if each.key and each.file is None]

    def over(self, below: Config) -> Config:
        values, origins = {}, {}
        for each in self.given:
            key, word = self._key(each), self.launch.words[each.words[0]]
            values[key], origins[key] = self._value(each), Origin(word.file, word.line, each.words[0])
        return laid_over(below, Config(values, origins))

    def change(self, key: str, value: object) -> Launch | None:
        if not (uses := self._uses(key)):
            return None
        words, flag = uses[-1].words, self.launch.words[uses[-1].words[0]].text
        if len(wanted := _words(key, value)) == 2:
            if len(words) == 2:
                return self.launch.with_value(words[1], 0, wanted[1])
            if "=" in flag:
                return self.launch.with_value(words[0], flag.index("=") + 1, wanted[1])
        return self.launch.without_words(at for each in uses for at in each.words).with_words(wanted)

    def add(self, key: str, value: object) -> Launch | None:
        return self.launch.with_words(_words(key, value))

    def remove(self, key: str) -> Launch | None:
        uses = self._uses(key)
        return self.launch.without_words(at for each in uses for at in each.words) if uses else None

    def _uses(self, key: str) -> list[Argument]:
        return [each for each in self.given if self._key(each) == key]

    def _is_negated(self, flag: Argument) -> bool:
        return flag.key.startswith("no_") and flag.key not in self.schema.fields and self.schema.takes(flag.key[3:])

    def _key(self, flag: Argument) -> str:
        return self.schema.name_of(flag.key[3:] if self._is_negated(flag) else flag.key)

    def _value(self, flag: Argument) -> object:
        key = self._key(flag)
        kinds, (name, *rest) = self.schema.kinds(key), (self.launch.words[at] for at in flag.words)
        if self._is_negated(flag):
            return None if "section" in kinds else False
        if "=" in name.text:
            return self._read(key, name, name.text.partition("=")[2])
        if not rest:
            return {} if "section" in kinds else [] if "list" in kinds else True
        if "list" in kinds and not rest[0].text.startswith(("[", "None")):
            return [word.text for word in rest]
        return self._read(key, rest[0], rest[0].text)

    def _read(self, key: str, word: Word, text: str) -> object:
        return Unknown(text, word.unknowns) if word.unknowns else self.schema.converted(key, text)


def _words(key: str, value: object) -> list[str]:
    flag = f"--{key.replace('_', '-')}"
    if value == {}:
        return [flag]
    return [flag, json.dumps(value) if isinstance(value, bool | list | dict) else str(value)]
