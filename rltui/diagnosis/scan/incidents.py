"""Turns a passage into incidents: errors matched to rules, less those that are harmless or only quoted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from rltui.diagnosis.matching.rule import Evidence, Match, RuleRole
from rltui.diagnosis.matching.rulebook import Rulebook
from rltui.logs.errors import LoggedError, PlacedLine, Raised
from rltui.logs.line import printable
from rltui.logs.passage import Passage, PassageContents
from rltui.logs.patterns import squeezed
from rltui.logs.quoting import Quotations, has_sandbox_paths
from rltui.logs.syntax import OTHER_OUTPUT
from rltui.logs.tracebacks import MAX_MESSAGE_CHARACTERS
from rltui.logs.wrapping import WIDEST

BEFORE_BYTES = 8192
MAX_WRAPPED_LINES = 4
ROUTINELY_HANDLED = frozenset({"ImportError", "ModuleNotFoundError", "KeyError", "AttributeError"})
"""Code tries and catches these all the time, so a catch-all rule for one inside a chain explains nothing."""
CLEANUP_FUNCTIONS = frozenset({"__exit__", "__aexit__", "__del__", "close", "cleanup", "shutdown"})

_ADDRESS = re.compile(r"0x[0-9a-f]+|=[0-9a-f]{8,}| [0-9a-f]{8,}")
_GRADER = re.compile(r"/(?:math_verify|reward_score|mathruler|latex2sympy\w*)/|/\w*(?:reward|grader)\w*\.py$")
_COMPLAINT = re.compile(r"(?:error|Error|ERROR|FATAL|fatal)(?<!\w.....)(?:: | in )\S")


@dataclass(frozen=True)
class Incident:
    error: LoggedError
    raised: Raised
    """The exception of the chain that says most."""
    match: Match | None
    marked_as_quoted: bool = False

    @cached_property
    def quoted(self) -> bool:
        return self.marked_as_quoted or has_sandbox_paths(self.error)

    @property
    def script(self) -> str:
        """The path of its outermost frame."""
        return next((raised.frames[0].path for raised in reversed(self.error.chain) if raised.frames), "")

    @property
    def role(self) -> RuleRole:
        return self.match.rule.role if self.match else "cause"

    @property
    def is_stray(self) -> bool:
        """An unknown line that merely looks like an error. torch's C++ exceptions have no Python frames."""
        return not (self.match or self.raised.frames or self.error.tasks or self.raised.exception.startswith("c10::"))

    @property
    def is_certain(self) -> bool:
        """Whether the log says outright that the job ended."""
        return self.error.ending == "certain" or self.role == "summary" or bool(self.match and self.match.rule.ends_job)

    @property
    def is_fatal(self) -> bool:
        return self.is_certain or (self.error.ending == "likely" and self.role != "warning")

    @property
    def is_caught_by_grader(self) -> bool:
        """A traceback starts at the frame that caught it. Reward code prints one for a bad answer, and goes on."""
        frames, error = self.error.chain[-1].frames, self.error
        is_known = self.match is not None and not (self.match.rule.fallback and self.match.rule.category == "code")
        if is_known or not (frames and error.has_header) or error.tasks or self.is_fatal:
            return False
        return bool(_GRADER.search(frames[0].path))

    @cached_property
    def key(self) -> str:
        """The same for the same error from any rank, at any step."""
        if self.match:
            return self.match.rule.id
        return squeezed(_ADDRESS.sub("", self.raised.message.partition("\n")[0][:200]))


def incidents_in(
    passage: Passage, reading: PassageContents, quotations: Quotations, rulebook: Rulebook, trainer: str | None
) -> list[Incident]:
    """In the order that their own lines were logged."""
    incidents = [_judge(error, passage, rulebook, trainer) for error in reading.errors]
    incidents += _bare_lines(reading.other_lines, passage, rulebook, trainer)
    kept = (i for i in incidents if i.role != "harmless" and i.error.ending != "ignored")
    marked = (replace(i, marked_as_quoted=True) if quotations.hold(i.error) else i for i in kept)
    return sorted(marked, key=lambda incident: incident.raised.entry.offset)


def _judge(error: LoggedError, passage: Passage, rulebook: Rulebook, trainer: str | None) -> Incident:
    before = partial(_text_before, passage, error.entries[0].offset)
    chain = _most_telling_first(error.chain)
    matches = [rulebook.best_match(Evidence(raised, error.tasks, before, rulebook.phases), trainer) for raised in chain]
    if len(chain) == 1 or (matches[0] and matches[0].rule.role == "harmless"):
        return Incident(error, chain[0], matches[0])

    def worth(index: int) -> tuple[object, ...]:
        match = matches[index]
        if match is None or (index and match.rule.fallback and chain[index].exception in ROUTINELY_HANDLED):
            return (1,)
        return (2, *match.strength) if match.rule.role == "cause" else (0,)

    best = max(range(len(chain)), key=worth)
    return Incident(error, chain[best], matches[best])


def _most_telling_first(chain: list[Raised]) -> list[Raised]:
    """The last exception ended the process, unless it groups others, repeats one or came from cleaning up."""
    if members := [raised for raised in chain if raised.link == "member" and not raised.exception.endswith("Group")]:
        return members
    last = len(chain) - 1
    while last and _only_passes_on(chain[last], chain[last - 1]):
        last -= 1
    return chain[last::-1] + chain[last + 1 :]


def _only_passes_on(raised: Raised, earlier: Raised) -> bool:
    in_cleanup = raised.link == "context" and any(frame.function in CLEANUP_FUNCTIONS for frame in raised.frames)
    return in_cleanup or raised.message == earlier.message


def _bare_lines(
    entries: list[PlacedLine], passage: Passage, rulebook: Rulebook, trainer: str | None
) -> Iterator[Incident]:
    all_text = "\n".join(entry.line.text for entry in entries)
    candidates = rulebook.line_rules_for(all_text) if passage.may_hold_known_lines else ()
    for index, entry in enumerate(entries):
        text = entry.line.text[:MAX_MESSAGE_CHARACTERS].strip()
        match = None
        if candidates:
            before = partial(_text_before, passage, entry.offset)
            match = rulebook.best_match(
                Evidence(Raised("", text, entry), (), before, rulebook.phases), trainer, candidates
            )
            if rest := _wrapped_rest(entries[index : index + MAX_WRAPPED_LINES]):
                whole = Evidence(Raised("", "\n".join([text, *rest]), entry), (), before, rulebook.phases)
                longer = rulebook.best_match(whole, trainer, candidates)
                if longer and (match is None or longer.strength > match.strength):
                    match, text = longer, " ".join([text, *rest])
        complains = entry.line.level in ("E", "F", "C") or _COMPLAINT.search(text, 0, 200)
        if match or (complains and not rulebook.is_harmless(text)):
            raised = Raised("", text, entry)
            yield Incident(LoggedError([entry], [raised]), raised, match)


def _wrapped_rest(entries: list[PlacedLine]) -> list[str]:
    """The lines after the first that could be the rest of it."""
    rest = []
    for before, entry in zip(entries, entries[1:]):
        line = entry.line
        is_new = line.process or line.level or line.stamped or OTHER_OUTPUT.match(line.text)
        if is_new or entry.number != before.number + 1 or len(before.line.text) > WIDEST:
            break
        rest.append(line.text[:WIDEST].strip())
    return rest


def _text_before(passage: Passage, offset: int) -> str:
    return printable(passage.before(offset, BEFORE_BYTES).decode(errors="replace"))
