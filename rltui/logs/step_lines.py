"""Matches the lines that a trainer prints about its steps, under whatever was put in front of them."""

from __future__ import annotations

import re

from rltui.logs.line import after_progress_bar, printable, split_prefixes
from rltui.logs.steps import LineFormat

MAX_REDRAWS = 50
LONGEST_LEAD = 160

_DIGITS = re.compile(r"\d+")
# Loggers and collectors write a number, a level or a name and then a separator. A model writes sentences.
_MECHANICAL = re.compile(
    r"\s+|[\w.@/-]*\d[\w.@/-]*(?:\s+[\w.@/-]+){0,2}\s+|.*(?:\d|INFO|\[\w+\]).*(?:[:|\])>]| -)\s+"
    r"|(?:[a-z][\w.-]*[:>]|\[[\w./-]+\]:?|INFO[\w.:]*)\s*"
)
_QUOTING = re.compile(r"""["'`{]|(?i:prompt|response|completion|answer|example)""")


class StepLines:
    """For one source. A prefix that nobody has listed is learnt from a line that only a trainer would print."""

    def __init__(self) -> None:
        self._lead: re.Pattern[str] | None = None

    def matches(self, form: LineFormat, data: bytes) -> list[re.Match[str]]:
        redraws = data.rstrip(b"\r\n").split(b"\r") if b"\r" in data else [data.rstrip(b"\n")]
        if len(redraws) > MAX_REDRAWS:
            # Buffered output is flushed without its last newline, so a bar may go on for long on the same line.
            redraws = [redraw for redraw in redraws if any(trigger.literal in redraw for trigger in form.triggers)]
        texts = (split_prefixes(printable(redraw.decode(errors="replace"))).text for redraw in redraws[-MAX_REDRAWS:])
        return [match for text in texts if (match := self._match(form, text))]

    def _match(self, form: LineFormat, text: str) -> re.Match[str] | None:
        match = form.pattern.match(text)
        if match is None and (rest := after_progress_bar(text)):
            match = form.pattern.match(split_prefixes(rest).text)
        if match is None and self._lead and (lead := self._lead.match(text)):
            match = form.pattern.match(split_prefixes(text[lead.end() :]).text)
        if match is None and form.recognizes and form.kind != "bar":
            match = self._match_under_new_lead(form, text)
        return match

    def _match_under_new_lead(self, form: LineFormat, text: str) -> re.Match[str] | None:
        at = max(text.find(trigger.literal.decode(), 0, 2 * LONGEST_LEAD) for trigger in form.triggers)
        if not 0 < at <= LONGEST_LEAD:
            return None
        word = max(text.rfind(" ", 0, at), text.rfind("\t", 0, at)) + 1
        for start in (word, at) if text[at - 1] == ":" else (word,):
            lead, match = text[:start], form.pattern.match(text[start:])
            if match and _MECHANICAL.fullmatch(lead) and not _QUOTING.search(lead):
                self._lead = re.compile(r"\d+".join(map(re.escape, _DIGITS.split(lead))))
                return match
        return None
