"""Tells an error that the log only quotes, from a model's text or a sandbox's output, from one of the job's own."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property, lru_cache
from typing import NamedTuple

from rltui.logs.errors import LoggedError
from rltui.logs.line import as_shown
from rltui.logs.passage import Passage

REACH_BYTES = 1 << 14
MAX_MARKERS = 40
HEADING_BYTES = 200

_TAGS = "think|answer|information|tool_response|tool_result|interpreter|output|stderr|stdout|observation|result|code"
_MARKER = re.compile(
    rf"<(?:(?P<open>{_TAGS})|/(?P<close>{_TAGS})|\|im_(?P<turn>start|end)\|)>".encode()
    + rb"|\[(?:(?P<sample>prompt|response)|(?P<scored>ground_truth|score))\]|`(?P<fence>``)"
)
_SANDBOX_PATH = re.compile(
    r"^<(?:string|stdin|sandbox|code|solution|ipython|exec|generated)|(?:^|/)(?:solution|submission|snippet)\.py$"
    r"|^/tmp/(?:tmp\w{6,8}/)?(?:tmp\w{6,8}|main|code|script|test|prog\w*)\.py$|^/(?:tmp/)?sandbox[\w-]*/"
)
_SANDBOX_HEADING = re.compile(
    rb"(?:sandbox|execution|interpreter|tool)[\w ]{0,20}(?:output|result|stderr|returned)[^\n]{0,40}:|stderr:"
)
SAMPLE = "sample"


class _Marker(NamedTuple):
    offset: int
    kind: str
    opens: bool


class Quotations:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._start = passage.offset - len(passage.lead_in)

    def hold(self, error: LoggedError) -> bool:
        if error.ending == "certain" and not self._is_enclosed(error):
            return False
        frames = [frame for raised in error.chain for frame in raised.frames]
        if not error.tasks and frames and _SANDBOX_PATH.search(frames[0].path) and error.entries[0].line.rank is None:
            return True
        if self._is_enclosed(error):
            return True
        if error.tasks or any(frame.in_library for frame in frames):
            return False
        # A sample cut at the length limit never closes its tags, so an open one counts against a doubtful error only.
        first = error.entries[0]
        unclosed = self._open_before(first.offset, first.line.process)
        if SAMPLE in unclosed or (first.line.actor and frames and unclosed):
            return True
        line_before = self._passage.before(first.offset, HEADING_BYTES).rstrip().rpartition(b"\n")[2].lower()
        return line_before.endswith(b":") and bool(_SANDBOX_HEADING.search(line_before))

    def _is_enclosed(self, error: LoggedError) -> bool:
        first = error.entries[0]
        unclosed = self._open_before(first.offset, first.line.process)
        if not first.line.actor:
            unclosed.discard("fence")  # People paste whole logs between fences.
        index = bisect_left(self._markers, first.offset, key=lambda marker: marker.offset)
        for marker in self._markers[index : index + MAX_MARKERS] if unclosed else ():
            if self._writer(marker.offset) != first.line.process:
                continue
            if marker.kind in unclosed and (not marker.opens or marker.kind == "fence"):
                return True
            if marker.opens and marker.kind in (SAMPLE, *unclosed):
                break
        return False

    def _open_before(self, offset: int, process: str) -> set[str]:
        end = bisect_left(self._markers, self._passage.end_of_line(offset), key=lambda marker: marker.offset)
        unclosed: set[str] = set()
        for marker in self._markers[max(0, end - MAX_MARKERS) : end]:
            if offset - marker.offset > REACH_BYTES or self._writer(marker.offset) != process:
                continue
            if marker.opens and not (marker.kind == "fence" and "fence" in unclosed):
                unclosed.add(marker.kind)
            elif marker.offset < offset:
                unclosed = set() if marker.kind == SAMPLE else unclosed - {marker.kind}
        return unclosed

    @cached_property
    def _data(self) -> bytes:
        return self._passage.lead_in + self._passage.data

    @cached_property
    def _markers(self) -> list[_Marker]:
        markers = []
        # Nothing stays open past the end of a sample.
        first = max(0, self._passage.lead_in.rfind(b"[score]"))
        for match in _MARKER.finditer(self._data, first):
            group = str(match.lastgroup)
            word = match[group].decode()
            kind = word if group in ("open", "close") else SAMPLE if group == "scored" else group
            markers.append(
                _Marker(self._start + match.start(), kind, group not in ("close", "scored") and word != "end")
            )
        return markers

    def _writer(self, offset: int) -> str:
        at = offset - self._start
        start = self._data.rfind(b"\n", 0, at) + 1
        return _writer_of(self._data[start : min(at, start + 300)])


@lru_cache(256)
def _writer_of(line_start: bytes) -> str:
    return as_shown(line_start).process
