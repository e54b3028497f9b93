"""Reads the tracebacks of one writer, a line at a time."""

from __future__ import annotations

import re
from enum import Enum, auto

from rltui.logs import syntax
from rltui.logs.errors import Frame, Link, LoggedError, PlacedLine, Raised
from rltui.logs.rich_box import frames_in_box
from rltui.logs.wrapping import NARROWEST

MAX_MESSAGE_LINES = 14
MAX_BLOCK_MESSAGE_LINES = 60
MAX_MESSAGE_CHARACTERS = 4000
MAX_LINES_BETWEEN_FRAMES = 25
MAX_LINES_WITHIN_MESSAGE = 8
SCRIPT_ENTRY_POINTS = frozenset({"<module>", "_run_module_as_main", "main", ""})

_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
_GROUP_MARGIN = re.compile(r"\s*[|+](?: |$)")
_GROUP_DIVIDER = re.compile(r"\s*\+[-+]{8,}(?: (?P<member>\d+) -+)?$")
_IGNORED = re.compile(r"Exception ignored |Error in atexit|--- Logging error ---")
_WRAPS_ANOTHER = re.compile(r"(?:Caught \w+ in [^\n]+|terminated with the following error:|traceback is:)\s*$")
_STACK_HEADING = re.compile(r"Stack \(most|(?:Current t|T)hread 0x|Python runtime state|Extension modules")
_RULE = re.compile(r"\s*[-=]{5,}\s*$")
_TOOL_LEAD = re.compile(r"sandbox|tool|std(?:out|err)|output|warn|error", re.IGNORECASE)
_WRAPPED_ONTO = re.compile(r"[a-z'\"(`]")


class _Phase(Enum):
    IDLE = auto()
    FRAMES = auto()
    MESSAGE = auto()
    AFTER = auto()
    """The message is over, but a chained exception may follow."""
    LINKED = auto()
    STACK = auto()
    """After `Fatal Python error`, whose frames come innermost first."""


class TracebackReader:
    def __init__(self, errors: list[LoggedError], other_lines: list[PlacedLine], previous: str) -> None:
        """`previous` is the text of the writer's line before the first that will be fed."""
        self._errors, self._other_lines = errors, other_lines
        self._previous = previous
        self._announced = False
        self._box: list[PlacedLine] = []
        self._reset()

    def _reset(self) -> None:
        self._error = LoggedError([])
        self._phase = _Phase.IDLE
        self._frames: list[Frame] = []
        self._link: Link = "first"
        self._lead = self._lead_of_every_line = self._wrapped_exception = ""
        self._since_frame = self._message_lines = self._frame_indent = 0
        self._in_group = self._is_block = self._at_top = False

    def feed(self, entry: PlacedLine) -> None:
        text = entry.line.text
        if self._lead and text[: len(self._lead)].translate(_DIGITS_ALIKE) == self._lead:
            text = text[len(self._lead) + text.startswith(" ", len(self._lead)) :]
        if "│" in text or "╮" in text or "╯" in text or (self._box and len(self._box) < 2000 and self._in_box()):
            self._feed_box(entry, text)
            return
        self._box = []
        if self._in_group and (margin := _GROUP_MARGIN.match(text)):
            text = text[margin.end() :]
        if self._take(entry, text.rstrip()):
            self._error.entries.append(entry)
        elif text.strip():
            self._other_lines.append(entry)
            self._announced = self._announced or syntax.HYDRA_FAILED in text
            self._previous = text

    def _take(self, entry: PlacedLine, text: str) -> bool:
        if 'File "' in text and "\\n  File" not in text and (frame := syntax.FRAME.search(text)):
            return self._take_frame(entry, text, frame)
        if syntax.HEADER in text and text.rstrip(":").endswith(syntax.HEADER):
            self._take_header(entry, text)
        elif "ray::" in text and (task := syntax.RAY_TASK.search(text)):
            self._take_ray_task(entry, text, task["task"])
        elif self._phase in (_Phase.MESSAGE, _Phase.AFTER) and (link := self._link_in(text)):
            self._phase, self._link = _Phase.LINKED, link
        elif self._phase in (_Phase.FRAMES, _Phase.LINKED):
            return self._take_between_frames(entry, text)
        elif self._phase is _Phase.MESSAGE and self._take_message_line(entry, text):
            pass
        elif self._phase is _Phase.STACK and (not text or _STACK_HEADING.match(text)):
            # Only one thread's frames are kept: the current one's, or else the first's.
            self._frames = [] if text.startswith("Current thread") else self._frames
            self._since_frame = len(self._frames)
        else:
            return self._take_outside(entry, text)
        return True

    def _link_in(self, text: str) -> Link | None:
        text = text.lstrip()
        if text.startswith(syntax.CAUSE):
            return "cause"
        if text.startswith(syntax.CONTEXT):
            return "context"
        divider = _GROUP_DIVIDER.match(text) if self._in_group else None
        return "member" if divider and divider["member"] else None

    def _take_header(self, entry: PlacedLine, text: str) -> None:
        lead = text[: text.index(syntax.HEADER)].strip()
        chain = self._error.chain
        if self._phase is _Phase.FRAMES and (outer := syntax.EXCEPTION.match(lead)) and outer["text"]:
            self._raise(entry, outer)  # Its message goes on with a server's traceback.
            self._link = "cause"
        elif self._phase in (_Phase.MESSAGE, _Phase.AFTER) and _WRAPS_ANOTHER.search(chain[-1].text[-200:]):
            wrapper = chain.pop()
            self._frames, self._link = list(wrapper.frames), wrapper.link
        elif self._phase is not _Phase.LINKED:
            shape, previous = lead.translate(_DIGITS_ALIKE), self._previous.translate(_DIGITS_ALIKE)
            self._begin(entry)
            self._error.has_header = True
            if self._at_top and previous.startswith(shape) and not _TOOL_LEAD.search(lead):
                self._lead_of_every_line = shape
            self._at_top = self._at_top and lead in ("", "+ Exception Group")
        self._in_group = self._in_group or lead.endswith("Exception Group")
        self._phase, self._since_frame = _Phase.FRAMES, 0

    def _begin(self, entry: PlacedLine) -> None:
        self.close()
        self._at_top = not (entry.line.actor or entry.line.level)
        if _IGNORED.search(self._previous):
            self._error.ending = "ignored"
        elif self._announced:
            self._error.ending = "certain"
        self._announced, self._previous = False, ""

    def _take_ray_task(self, entry: PlacedLine, text: str, task: str) -> None:
        if self._phase not in (_Phase.FRAMES, _Phase.LINKED):
            self._begin(entry)
        self._error.has_header = True
        self._error.tasks.append(task)
        if wrapper := syntax.RAY_WRAPPER.search(text):
            self._wrapped_exception = wrapper["exception"]
        self._phase, self._since_frame = _Phase.FRAMES, 0

    def _take_frame(self, entry: PlacedLine, text: str, match: re.Match[str]) -> bool:
        frame = Frame(match["path"], int(match["line"]), match["function"] or "", match["code"].strip())
        if self._phase is _Phase.STACK:
            if not self._since_frame:
                self._frames.append(frame)
            return True
        if frame.function and not match["comma"]:
            return False  # A dump of a live process's stack.
        if self._phase not in (_Phase.FRAMES, _Phase.LINKED):
            self._begin(entry)
        if (lead := text[: match.start()].rstrip()) and not self._lead and len(lead) < 200:
            self._lead = lead.translate(_DIGITS_ALIKE)
            # What ordinary lines carry too was put there by a collector, not by code that caught the error.
            self._at_top = self._lead == self._lead_of_every_line
        self._frames.append(frame)
        self._frame_indent = match.start() - len(lead)
        self._phase, self._since_frame = _Phase.FRAMES, 0
        return True

    def _take_between_frames(self, entry: PlacedLine, text: str) -> bool:
        if not text:
            return True
        indented = text[0].isspace()
        exception = syntax.EXCEPTION.match(text) if ":" in text or " " not in text.lstrip() else None
        if exception is None and self._since_frame <= 3 and not indented:
            exception = syntax.ANY_EXCEPTION.match(text)
            if exception and not (exception["colon"] or self._frame_indent):
                exception = None  # With the indentation lost, a lone name may be a line of code.
        if exception:
            self._raise(entry, exception)
            return True
        self._since_frame += 1
        if self._since_frame > MAX_LINES_BETWEEN_FRAMES:
            self.close()
            return False
        if not indented and (syntax.OTHER_OUTPUT.match(text) or (self._frame_indent and self._since_frame > 2)):
            return False
        if self._since_frame == 1 and self._frames and not self._frames[-1].code:
            self._frames[-1] = self._frames[-1]._replace(code=text.strip()[:200])
        return True

    def _raise(self, entry: PlacedLine, match: re.Match[str]) -> None:
        text = (match["text"] or "")[:MAX_MESSAGE_CHARACTERS]
        self._error.chain.append(Raised(match["exception"], text, entry, tuple(self._frames), self._link))
        may_go_on = match["colon"] and (self._frames or self._error.has_header or text)
        self._phase = _Phase.MESSAGE if may_go_on else _Phase.AFTER
        self._frames, self._is_block, self._message_lines = [], not text, 1

    def _take_message_line(self, entry: PlacedLine, text: str) -> bool:
        raised = self._error.chain[-1]
        if self._message_is_over(raised, entry, text) or self._is_other_output(raised, entry, text):
            self._phase = _Phase.AFTER
            return False
        self._message_lines += 1
        if text and not _RULE.match(text):
            wrapped = _WRAPPED_ONTO.match(text) and not raised.text.endswith((".", ":")) and ": " not in text[:30]
            joined = raised.text + (" " if wrapped else "\n") + text.strip()
            raised.text = joined.strip()[:MAX_MESSAGE_CHARACTERS]
        return True

    def _message_is_over(self, raised: Raised, entry: PlacedLine, text: str) -> bool:
        if self._message_lines >= (MAX_BLOCK_MESSAGE_LINES if self._is_block else MAX_MESSAGE_LINES):
            return True
        if not entry.line.process and entry.number - self._error.entries[-1].number > MAX_LINES_WITHIN_MESSAGE:
            return True
        if self._is_block or raised.text.endswith(":"):
            return False
        too_short_to_wrap = len(raised.message) + len(text.partition(" ")[0]) < NARROWEST and not text[:1].isspace()
        return not text or too_short_to_wrap or bool(_RULE.match(text))

    def _is_other_output(self, raised: Raised, entry: PlacedLine, text: str) -> bool:
        first, line = raised.entry.line, entry.line
        return bool(
            (line.level and line.level != first.level)
            or line.stamped > first.stamped
            or (self._in_group and _GROUP_DIVIDER.match(text))
            or syntax.OTHER_OUTPUT.match(text)
            or (syntax.EXCEPTION.match(text) and not raised.text.endswith(":"))
        )

    def _take_outside(self, entry: PlacedLine, text: str) -> bool:
        if not text:
            return False
        if self._in_group and _GROUP_DIVIDER.match(text):
            return True
        if text.lstrip().startswith("what():") and self._error.chain and not self._error.chain[-1].text:
            self._error.chain[-1].text = text.partition("what():")[2].strip()[:MAX_MESSAGE_CHARACTERS]
            return True
        if text.startswith(syntax.HYDRA_NOTE) and self._error.chain and self._error.ending != "ignored":
            self._error.ending = "certain"
        if text.startswith(syntax.FATAL):
            self._begin(entry)
            self._error.chain.append(Raised(syntax.FATAL, text.partition(": ")[2][:200], entry))
            self._phase = _Phase.STACK
        elif "terminate called" in text and (thrown := syntax.TERMINATE.search(text)):
            self._begin(entry)
            self._error.chain.append(Raised(thrown["exception"], "", entry))
            self._phase = _Phase.AFTER
        elif ": " in text and (exception := syntax.EXCEPTION.match(text)) and exception["text"]:
            self._begin(entry)
            self._raise(entry, exception)
        else:
            self._since_frame += 1
            if self._phase is _Phase.STACK or self._since_frame > MAX_LINES_BETWEEN_FRAMES:
                self.close()
            return False
        return True

    def _in_box(self) -> bool:
        return syntax.HEADER in self._box[0].line.text

    def _feed_box(self, entry: PlacedLine, text: str) -> None:
        self._box.append(entry)
        if "╯" not in text or text.rstrip().endswith("│"):
            return
        frames = frames_in_box("│".join(row.line.text for row in self._box))
        if not frames:
            self._box = []  # A table or a panel.
            return
        if self._phase is not _Phase.LINKED:
            self._begin(self._box[0])
        self._error.entries += self._box
        self._box, self._frames, self._error.has_header = [], frames, True
        self._phase, self._since_frame, self._frame_indent = _Phase.FRAMES, 0, 0

    def close(self) -> None:
        """End the traceback being read, if any."""
        if self._phase is _Phase.IDLE:
            return
        error = self._error
        if self._phase is _Phase.STACK:
            error.chain[-1].frames = tuple(reversed(self._frames))
        elif not error.chain and error.has_header and (self._frames or error.tasks):
            error.chain.append(Raised(self._wrapped_exception, "", error.entries[-1], tuple(self._frames)))
            error.cut_off = True
        if error.chain:
            if error.ending == "unknown" and self._reached_top():
                error.ending = "likely"
            self._errors.append(error)
        self._reset()

    def _reached_top(self) -> bool:
        error = self._error
        if not self._at_top or not (error.has_header or error.tasks):
            return False
        outermost = [raised.frames[0].function for raised in error.chain if raised.frames]
        # torch's excepthook writes the rank, and so only on an exception that nothing caught.
        ranked = error.entries[0].line.rank is not None
        return ranked or bool(error.tasks) or not SCRIPT_ENTRY_POINTS.isdisjoint(outermost)
