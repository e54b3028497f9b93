"""`key=value` arguments as `OmegaConf.from_cli` reads them: each value is YAML, and there is no `+` or `~`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from rltui.findings import Finding, Fix
from rltui.launchfile.hydra import format_value
from rltui.launchfile.launchers import invocation
from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.kit.layer import Layer
from rltui.trainers.kit.layers.structured import Schema, laid_with_origins, nested, refusal_finding

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

DEEPEST_KEY = 32
_SUBSCRIPT = re.compile(r"\[(\w+)\]")


class DotListItem(NamedTuple):
    key: str
    text: str | None
    """What follows `=`. Without one the value is null."""
    value: object
    refusal: str | None
    at: int
    origin: Origin


def assignments(launch: Launch) -> list[DotListItem]:
    """In command order, duplicates included. A word whose key only running could tell is left out."""
    started = invocation(launch.words)
    found = []
    for at in range(started.arguments_start if started else 1, len(launch.words)):
        word = launch.words[at]
        key, equals, text = word.text.partition("=")
        if key.count(".") > DEEPEST_KEY or (word.unknowns and not (equals and re.fullmatch(r"[\w.+-]+", key))):
            continue
        value, refusal = (Unknown(text, word.unknowns), None) if word.unknowns else _parsed(text)
        origin = Origin(word.file, word.line, at)
        found.append(DotListItem(_SUBSCRIPT.sub(r".\1", key), text if equals else None, value, refusal, at, origin))
    return found


class DotList(Layer):
    def __init__(self, launch: Launch, schema: Schema) -> None:
        self.launch, self.schema = launch, schema
        self.assignments = assignments(launch)
        self._refusals: dict[int, dict[str, str]] = {}
        """By word. They can depend on what lies below, so `over` finds them."""

    def over(self, below: Config) -> Config:
        for each in self.assignments:
            merged = self.schema.merge(below.values, nested(each.key, each.value))
            self._refusals[each.at] = merged.refusals
            below = laid_with_origins(below, merged, dict.fromkeys(merged.values, each.origin))
        return below

    def change(self, key: str, value: object) -> Launch | None:
        """The value of a whole section would win over any file, so it claims the keys in it."""
        claims = [each for each in self.assignments if f"{key}.".startswith(f"{each.key}.")]
        if not claims:
            return None
        last = claims[-1]
        if last.key != key or last.text is None:
            return self.launch.with_words([f"{key}={_spelt(value)}"], last.at)
        start = len(self.launch.words[last.at].text) - len(last.text)
        return self.launch.with_value(last.at, start, _spelt(value, last.text))

    def add(self, key: str, value: object) -> Launch | None:
        if not self.launch.words:
            return None
        return self.launch.with_words([f"{key}={_spelt(value)}"], _last_sibling(self.assignments, key))

    def remove(self, key: str) -> Launch | None:
        places = [each.at for each in self.assignments if each.key == key]
        return self.launch.without_words(places) if places else None

    def findings(self) -> Iterator[Finding]:
        """Refused values, and keys given twice, once it is laid. Whether a key exists is the trainer's to say."""
        winners = {each.key: each for each in self.assignments}
        for each in self.assignments:
            winner = winners[each.key]
            if each.refusal:
                yield refusal_finding(each.key, each.refusal, each.origin)
            elif each is winner:
                for key, refusal in self._refusals[each.at].items():
                    yield refusal_finding(key, refusal, each.origin)
            # A caller's arguments are there to override the script, so only repeats in one place are remarked on.
            elif each.origin.file == winner.origin.file and each.text != winner.text and type(each.value) is not dict:
                yield self._duplicate(each, winner)

    def _duplicate(self, first: DotListItem, last: DotListItem) -> Finding:
        old, new = ((each.text or "null")[:40] for each in (first, last))
        title = f"{last.key.rpartition('.')[2]} is given twice: {old}, then {new}"
        cause, edits = f"The last wins, so {old} has no effect.", self.launch.removal(first.at)
        fixes = (Fix("Remove the first", edits=edits),) if edits else ()
        file, line = last.origin.file, last.origin.line
        return Finding("duplicate-key", "warning", "config", title, cause, (last.key,), file, line, fixes=fixes)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> tuple[object, str | None]:
    """The value, and why OmegaConf can't read it."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    try:
        plain: Any = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))
    except (OmegaConfBaseException, YAMLError, ValueError, TypeError, RecursionError):
        return text, f"It reads each value as YAML, and can't read {text[:80]}"
    return plain["value"], None


def _spelt(value: object, like: str = "") -> str:
    """Plainly where that reads back, and otherwise as JSON."""
    plain = value if isinstance(value, str) else format_value(value, like)
    return plain if repr(_parsed(plain)) == repr((value, None)) else json.dumps(value, ensure_ascii=False)


def _last_sibling(given: Sequence[DotListItem], key: str) -> int | None:
    """The last of the written arguments that share most of the key's path."""
    while key := key.rpartition(".")[0]:
        if siblings := [each.at for each in given if each.origin.file and each.key.startswith(f"{key}.")]:
            return siblings[-1]
    return None
