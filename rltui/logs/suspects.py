"""Which lines outside a traceback deserve a close reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from rltui.logs.line import after_progress_bar, as_shown
from rltui.logs.syntax import EXCEPTION

MAX_SUSPECT_BYTES = 1 << 14
MAX_SAME_COMPLAINT, MAX_COMPLAINT_SHAPES = 1000, 1000

_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


class Suspects:
    def __init__(self, knows_line: Callable[[str], bool]) -> None:
        """`knows_line` says whether some rule matches a line."""
        self._knows_line = knows_line
        self._complaints: Counter[str] = Counter()

    def includes(self, data: bytes, *, in_passage: bool) -> bool:
        line = as_shown(data[-MAX_SUSPECT_BYTES:])
        text = (after_progress_bar(line.text) or line.text).strip()
        # Some reward functions log the same complaint for every sample, and its thousandth tells nothing new.
        shape = text[:40].translate(_WITHOUT_DIGITS)
        if self._complaints[shape] >= MAX_SAME_COMPLAINT:
            return False
        if not (EXCEPTION.match(text) or self._knows_line(text)):
            return False
        if len(self._complaints) < MAX_COMPLAINT_SHAPES or shape in self._complaints:
            self._complaints[shape] += not in_passage
        return True
