"""Expands words into the arguments that a command receives."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import is_

from rltui.launchfile.shell.braces import counted, expand_braces
from rltui.launchfile.shell.parameters import Expanded, expand_parameter
from rltui.launchfile.shell.patterns import glob_escape
from rltui.launchfile.shell.syntax import Arithmetic, Characters, Expansion, Parameter, Part, RawWord, Substitution
from rltui.launchfile.shell.text import Gap, Site, Text, joined
from rltui.launchfile.shell.variables import UnknownValueError, Variables, known


@dataclass(slots=True)
class Chunk:
    value: Text
    is_quoted: bool
    splits: bool = False
    starts_field: bool = False


class Expander:
    def __init__(self, variables: Variables, substitute: Callable[[Substitution], Text]) -> None:
        self.variables = variables
        self.reading = variables.reading
        self.substitute = substitute

    def text(self, word: RawWord) -> Text:
        """One value, with no splitting, as in an assignment."""
        return word.constant or self._recalled(word, is_split=False)[0]

    def _recalled(self, word: RawWord, is_split: bool) -> list[Text]:
        """What the word came to last time, if every variable that it read holds the very same value."""
        reading, last = self.reading, word.last
        if reading.reads is not None:  # It is part of another word.
            return self._values(word, is_split)
        separators = self.variables.separators()
        is_alike = last is not None and last.is_split == is_split and last.separators == separators
        if last and is_alike and all(map(is_, map(self.variables.get, last.reads), last.reads.values())):
            reading.spend(last.work)
            return last.values
        reading.reads, work = {}, reading.work
        try:
            values = self._values(word, is_split)
            if reading.reads is not None:
                word.last = Expansion(values, is_split, separators, reading.reads, reading.work - work)
            return values
        finally:
            reading.reads = None

    def _values(self, word: RawWord, is_split: bool) -> list[Text]:
        if not is_split:
            return [Text.of([self._merged(part) for part in word.parts], word.site)]
        only = word.parts[0]
        if len(word.parts) == 1 and isinstance(only, Parameter) and only.site.quote:
            result = self._expand(only)
            if isinstance(result, list):
                self.reading.spend(sum(1 + len(value.text) // 100 for value in result))
                return [_listed(value, only.site, word.site, len(result) == 1) for value in result]
            found = self._split(self._expanded_chunks(result, only.site))
        else:
            choices = expand_braces(word.parts, self.reading.spend)
            found = [field for parts in choices for field in self._split(self._chunks(parts))]
        return [Text.of(field, word.site, whole=len(found) == 1) for field in found]

    def _merged(self, part: Part) -> Text:
        if isinstance(part, Characters):
            return part.value
        result = self._expand(part)
        value = (
            self.text(result) if isinstance(result, RawWord) else joined(result) if isinstance(result, list) else result
        )
        self.reading.spend(1 + len(value.text) // 100)
        return value.within(part.site)

    def pattern(self, word: RawWord, escape: Callable[[str], str] = glob_escape) -> Text:
        """A glob or regex in which whatever was quoted stands for itself."""
        chunks = self._chunks(word.parts)
        return Text.of([Text(escape(c.value.text)) if c.is_quoted and not c.value.gaps else c.value for c in chunks])

    def number(self, word: RawWord, site: Site) -> int:
        """Raises UnknownValueError."""
        expression = known(self.text(word))
        try:
            return self.variables.calculate(expression, site)
        except ArithmeticError as error:
            self.reading.mishap("arithmetic", site, str(error))
            raise UnknownValueError((Gap("arithmetic"),)) from None

    def all_fields(self, words: Iterable[RawWord]) -> list[Text]:
        found: list[Text] = []
        for word in words:
            found += self.fields(word)
            counted(range(len(found)))
        return found

    def fields(self, word: RawWord) -> list[Text]:
        self.reading.spend(len(word.parts))
        if word.constant and "{" not in word.constant.text and word.site.end > word.site.start:
            return [word.constant]
        return list(self._recalled(word, is_split=True))

    def _expand(self, part: Parameter | Substitution | Arithmetic) -> Expanded:
        try:
            if isinstance(part, Parameter):
                return expand_parameter(part, self)
            if isinstance(part, Substitution):
                self.reading.reads = None
                return self.substitute(part)
            return Text(str(self.number(part.expression, part.site)))
        except UnknownValueError as error:
            return Text(part.site.written, gaps=error.gaps)
        except ArithmeticError:
            return Text(part.site.written, gaps=(Gap("arithmetic"),))

    def _chunks(self, parts: Iterable[Part], is_operand: bool = False) -> list[Chunk]:
        chunks: list[Chunk] = []
        for part in parts:
            if isinstance(part, Characters):
                chunks.append(Chunk(part.value, part.is_quoted, is_operand and not part.is_quoted))
            else:
                chunks += self._expanded_chunks(self._expand(part), part.site)
        return chunks

    def _expanded_chunks(self, result: Expanded, site: Site) -> list[Chunk]:
        is_quoted = bool(site.quote) or site.written == "~"
        if isinstance(result, Text):
            self.reading.spend(1 + len(result.text) // 100)
            return [Chunk(result.within(site), is_quoted, not is_quoted)]
        if isinstance(result, RawWord):
            chunks = self._chunks(result.parts, is_operand=True)
            separators = self.variables.separators()
            if chunks and not any(c.starts_field or (c.splits and set(separators) & set(c.value.text)) for c in chunks):
                value = Text.of([chunk.value for chunk in chunks], result.site)
                chunks = [Chunk(value, is_quoted or any(chunk.is_quoted for chunk in chunks))]
        else:
            chunks = [Chunk(value, is_quoted, not is_quoted, at > 0) for at, value in enumerate(result)]
        self.reading.spend(sum(1 + len(chunk.value.text) // 100 for chunk in chunks))
        for chunk in chunks:
            chunk.value = chunk.value.within(site, len(chunks) == 1)
        return chunks

    def _split(self, chunks: list[Chunk]) -> list[list[Text]]:
        fields: list[list[Text]] = []
        field: list[Text] = []
        is_kept = False
        for chunk in chunks:
            value = chunk.value
            if chunk.starts_field:
                fields += [field] * is_kept
                field, is_kept = [], False
            at = 0
            for start, end in self.separator_spans(value) if chunk.splits else ():
                if start > at:
                    field.append(value.slice(at, start))
                if is_kept or start > at or value.text[start:end].strip():
                    fields.append(field)
                field, is_kept, at = [], False, end
            if at < len(value.text) or not at:
                field.append(value.slice(at, len(value.text)) if at else value)
                is_kept = is_kept or chunk.is_quoted or bool(value.text)
        return fields + [field] * is_kept

    def separator_spans(self, value: Text) -> list[tuple[int, int]]:
        separators = self.variables.separators()
        if not any(map(value.text.__contains__, separators)):
            return []
        blanks = "".join(each for each in separators if each in " \t\n")
        others = "".join(re.escape(each) for each in separators if each not in blanks)
        blank = f"[{blanks}]" if blanks else "(?!)"
        pattern = f"(?:{blank})+(?:[{others}](?:{blank})*)?|[{others}](?:{blank})*" if others else f"{blank}+"
        spans = [match.span() for match in re.finditer(pattern, value.masked(self.reading.spend))]
        self.reading.spend(len(counted(range(len(spans)))) * (1 + value.depth + _breadth(value) // 10))
        return spans


@lru_cache(maxsize=512)
def _listed(element: Text, parameter: Site, word: Site, is_only: bool) -> Text:
    """One argument of `"${ARRAY[@]}"`, which stays the same object when an edit changes another."""
    return element.within(parameter, is_only).within(word, is_only)


def _breadth(value: Text) -> int:
    return len(value.levels()[-1].parts)
