"""Tells an error that the log only quotes, from a model's text or a sandbox's output, from one of the job's own."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from rltui.logs.errors import Frame, LoggedError, PlacedLine
from rltui.logs.line import as_shown
from rltui.logs.passage import Passage

TAG_REACH_BYTES = 1 << 14
SAMPLE_REACH_BYTES = 1 << 17
"""A response of 32,000 tokens."""
MAX_MARKERS = 40
HEADING_BYTES = 200

SAMPLE = "sample"
_TOOL_TAGS = frozenset(
    {"information", "tool_response", "tool_result", "interpreter", "output", "stderr", "stdout", "observation"}
)
_TAGS = "|".join(sorted({*_TOOL_TAGS, "think", "answer", "result", "code"}))
_MARKER = re.compile(
    rf"<(?<!<pre><)(?:(?P<open>{_TAGS})|/(?P<close>{_TAGS})|\|im_(?P<turn>start|end)\|)>".encode()
    # `cache[prompt]` is code.
    + rb"|\[(?<![\w\])]\[)(?:(?P<sample>prompt|response)|(?P<scored>ground_truth|score))\]|`(?P<fence>``)"
)
_SANDBOX_PATH = re.compile(
    r"^<(?:string|stdin|sandbox|code|solution|ipython|exec|generated)"
    r"|(?:^|/)(?:(?:solution|submission|snippet)[-_\d]*|tmp[a-z\d_]{8})\.py$"
    r"|^/tmp/(?:tmp\w{6,8}/)?(?:tmp\w{6,8}|main|code|script|test|prog\w*)\.py$|^/(?:tmp/)?sandbox[\w-]*/"
)
_SANDBOX_HEADING = re.compile(
    rb"(?:sandbox|execution|interpreter|tool)[\w ]{0,20}(?:output|result|stderr|returned)[^\n]{0,40}:|stderr:"
)
_PRINTED_TEXT = re.compile(
    r"""["'](?:\w*_)?(?:prompt|response|completion|content|output|stdout|stderr|observation|solution)s?["']: ?\[?["']"""
)


class _Marker(NamedTuple):
    offset: int
    kind: str
    opens: bool
    line_start: bytes

    @property
    def writer(self) -> str:
        return _writer_of(self.line_start)


class Quotations:
    def __init__(self, passage: Passage, read: Callable[[int, int], bytes]) -> None:
        """`read` gives the source's bytes by offset and size, for a tag that closes after the passage."""
        self._passage, self._read = passage, read

    def hold(self, error: LoggedError) -> bool:
        """Whether the text around the error marks it as quoted."""
        first = error.entries[0]
        unclosed = self._open_before(first)
        if unclosed and self._closes_after(first, unclosed):
            return True
        if error.ending == "certain" or error.tasks:
            return False
        frames = [frame for raised in error.chain for frame in raised.frames]
        if not error.chain[0].exception and _PRINTED_TEXT.search(first.line.text):
            return True
        # An actor's real failure reaches the driver as well, so nothing is lost by doubting this copy.
        if first.line.actor and (SAMPLE in unclosed or (frames and not _TOOL_TAGS.isdisjoint(unclosed))):
            return True
        if any(frame.in_library for frame in frames):
            return False
        # Text cut at the length limit never closes its tags, so an open one counts against a doubtful error only.
        if SAMPLE in unclosed or (frames and (unclosed if first.line.actor else unclosed & _TOOL_TAGS)):
            return True
        line_before = self._passage.before(first.offset, HEADING_BYTES).rstrip().rpartition(b"\n")[2].lower()
        return line_before.endswith(b":") and bool(_SANDBOX_HEADING.search(line_before))

    def _open_before(self, first: PlacedLine) -> set[str]:
        if not self._markers:
            return set()
        end = bisect_left(self._markers, (self._passage.end_of_line(first.offset),))
        near = max(end - MAX_MARKERS, bisect_left(self._markers, (first.offset - TAG_REACH_BYTES,)))
        samples = bisect_left(self._sample_markers, near)
        unclosed: set[str] = set()
        for index in (*self._sample_markers[max(0, samples - MAX_MARKERS) : samples], *range(near, end)):
            marker = self._markers[index]
            if marker.writer != first.line.process:
                continue
            if marker.opens and not (marker.kind == "fence" and "fence" in unclosed):
                unclosed.add(marker.kind)
            elif marker.offset < first.offset:
                unclosed = set() if marker.kind == SAMPLE else unclosed - {marker.kind}
        return unclosed if first.line.actor else unclosed - {"fence"}  # People paste whole logs between fences.

    def _closes_after(self, first: PlacedLine, unclosed: set[str]) -> bool:
        for marker in islice(self._markers_from(first.offset), MAX_MARKERS):
            if marker.writer != first.line.process:
                continue
            if marker.kind in unclosed and (not marker.opens or marker.kind == "fence"):
                return True
            if marker.opens and marker.kind in (SAMPLE, *unclosed):
                break
        return False

    def _markers_from(self, offset: int) -> Iterator[_Marker]:
        start = bisect_left(self._markers, (offset,))
        yield from self._markers[start : start + MAX_MARKERS]
        yield from self._later_markers

    @cached_property
    def _markers(self) -> list[_Marker]:
        lead_in = self._passage.lead_in
        data, offset = lead_in + self._passage.data, self._passage.offset - len(lead_in)
        # Nothing stays open past the end of a sample, and only a sample stays open for long.
        ended = lead_in.rfind(b"[score]") + 1
        near = max(ended, len(lead_in) - TAG_REACH_BYTES)
        far = (_MARKER.match(data, at) for at in [lead_in.rfind(b"[response]", ended, near)] if at >= 0)
        return [*_markers_among(filter(None, far), offset), *_markers_among(_MARKER.finditer(data, near), offset)]

    @cached_property
    def _sample_markers(self) -> list[int]:
        return [index for index, marker in enumerate(self._markers) if marker.kind == SAMPLE]

    @cached_property
    def _later_markers(self) -> list[_Marker]:
        end = self._passage.offset + len(self._passage.data)
        return _markers_among(islice(_MARKER.finditer(self._read(end, TAG_REACH_BYTES)), MAX_MARKERS), end)


def has_sandbox_paths(error: LoggedError) -> bool:
    """A weaker sign than the text around it, since `python -c` and `python - <<EOF` have such paths too."""
    frames = [frame for raised in error.chain for frame in raised.frames]
    return error.ending != "certain" and not error.tasks and _ran_in_sandbox(error, frames)


def _ran_in_sandbox(error: LoggedError, frames: Sequence[Frame]) -> bool:
    if not frames or error.entries[0].line.rank is not None:
        return False
    if _SANDBOX_PATH.search(frames[0].path):
        # multiprocessing starts its children with `python -c`.
        return not any(frame.function == "spawn_main" for frame in frames[1:2]) or _ran_in_sandbox(error, frames[1:])
    # Something ran the model's code and caught what it raised. Dataclasses generate their `__init__`.
    return error.ending != "likely" and any(
        frame.function != "__init__" and _SANDBOX_PATH.search(frame.path) for frame in frames[1:]
    )


def _markers_among(matches: Iterable[re.Match[bytes]], offset: int) -> list[_Marker]:
    markers = []
    for match in matches:
        group, at = str(match.lastgroup), match.start()
        word = match[group].decode()
        kind = word if group in ("open", "close") else SAMPLE if group == "scored" else group
        line = match.string.rfind(b"\n", 0, at) + 1
        opens = group not in ("close", "scored") and word != "end"
        markers.append(_Marker(offset + at, kind, opens, match.string[line : min(at, line + 300)]))
    return markers


@lru_cache(256)
def _writer_of(line_start: bytes) -> str:
    return as_shown(line_start).process
