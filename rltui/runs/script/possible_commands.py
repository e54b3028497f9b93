"""Lists every command that a script might run, starting none.

The plan follows one way through a script. Whether a launch is safe depends on all of them, so here both sides of each
branch that only running could decide are followed.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.read.evaluation import Evaluation
from rltui.launchfile.shell import syntax
from rltui.launchfile.shell.branches import gives_up, quoted
from rltui.launchfile.shell.interpreter import Shell
from rltui.launchfile.shell.programs import TRAINING
from rltui.launchfile.shell.state import SUCCESS, JumpError, Reading, State, Status
from rltui.launchfile.shell.streams import Streams
from rltui.launchfile.shell.text import EMPTY, Site, Text
from rltui.launchfile.shell.wrappers import program_name

_PATH_IN_TEXT = re.compile(r"""[^\s=,;:'"()\[\]{}<>|&]+""")
_ONLY_COMPARES = re.compile(r"(?:\[|test |\(\()(?:(?!\s-[defrswx]\s|\$\(|`).)*", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)")
_SET_LATER = re.compile(r"SLURM_|OMPI_|PMI_|\w*RANK$")


@dataclass(frozen=True)
class PossibleCommand:
    """A program, builtin or function, with its arguments."""

    words: list[Text]
    cwd: str
    site: Site
    statement: Site
    """The top-level statement that leads to it."""
    exports: dict[str, Text]
    stdin: Text
    is_function: bool
    is_trainer: bool
    after_trainer: bool

    @property
    def name(self) -> str:
        return program_name(self.words[0].text)

    @property
    def place(self) -> str:
        file, line = self.site.position()
        return f"line {line} of {posixpath.basename(file)} ({quoted(self.site)})" if file else quoted(self.site)

    def mentions(self, path: str) -> int:
        return sum(mentions(word.text, path, self.cwd) for word in self.words)


@dataclass
class Rehearsal:
    commands: list[PossibleCommand] = field(default_factory=list)
    written: dict[str, Text] = field(default_factory=dict)
    """The files that the script writes."""
    read: set[str] = field(default_factory=set)
    """The shell files that it opens, or would if they were there."""
    inherited: dict[str, str] = field(default_factory=dict)
    """The variables that it takes from the environment."""
    unsettled: set[str] = field(default_factory=set)
    """The variables whose values depend on a branch that only running could decide."""
    last_training: int = 0
    """The position of the last command that starts a training, in a script that has several."""
    is_complete: bool = True


class _WatchedEnvironment(Mapping[str, str]):
    def __init__(self, environment: Mapping[str, str], used: dict[str, str]) -> None:
        self._environment, self._used = environment, used

    def __getitem__(self, name: str) -> str:
        return self._used.setdefault(name, self._environment[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._environment)

    def __len__(self) -> int:
        return len(self._environment)


def mentions(text: str, path: str, cwd: str) -> int:
    """How often `text` names the file: as a whole, after `=`, or within a list or a command line."""
    if posixpath.basename(path) not in text:
        return 0
    whole = (text, text.partition("=")[2])
    if any(posixpath.normpath(posixpath.join(cwd, name)) == path for name in whole):
        return 1
    names = _PATH_IN_TEXT.findall(text.replace(path, " "))
    return text.count(path) + sum(posixpath.normpath(posixpath.join(cwd, name)) == path for name in names)


def rehearse(launch: Launch, exists: Callable[[str], bool] | None = None) -> Rehearsal:
    """`exists` answers the script's tests for files, in place of the disk as it is now."""
    rehearsal, opening, call = Rehearsal(), launch.opening, launch.call
    environment = _WatchedEnvironment(opening.environment, rehearsal.inherited)
    opening = replace(opening, disk=opening.disk.holding({}), environment=environment, exists=exists or opening.exists)
    evaluation = Evaluation(replace(launch, opening=opening), frozenset())
    notes = _Notes(rehearsal, call.site if call else None, max(TRAINING, call.rank if call else TRAINING))

    def load(path: str) -> syntax.Script | None:
        if path != launch.path:
            rehearsal.read.add(path)
        return evaluation.load(path)

    def make_shell(reading: Reading, state: State, streams: Streams) -> Shell:
        reading.load, rehearsal.written = load, reading.written
        return _Rehearser(reading, state, streams, notes)

    try:
        script = evaluation.load(launch.path)
        assert script is not None
        evaluation.run(script, seeks_launch=False, make_shell=make_shell)
    except InputError:
        rehearsal.is_complete = False
    return rehearsal


@dataclass
class _Notes:
    rehearsal: Rehearsal
    trainer: Site | None
    rank: int
    has_trained: bool = False
    outcomes: dict[int, Status] = field(default_factory=dict)
    """Of the commands that have been run, by their identity."""

    def holds_trainer(self, command: syntax.Command) -> bool:
        return self.trainer is not None and self.trainer.written in command.site.written

    def is_trainer(self, site: Site) -> bool:
        return self.trainer is not None and site.written == self.trainer.written


class _Rehearser(Shell):
    def __init__(self, reading: Reading, state: State, streams: Streams, notes: _Notes) -> None:
        super().__init__(reading, state, streams)
        self._notes = notes

    def fork(self, streams: Streams | None = None, state: State | None = None) -> _Rehearser:
        child = super().fork(streams, state)
        return _Rehearser(child.reading, child.state, child.streams, self._notes)

    def call(self, words: list[Text], site: Site) -> Status:
        notes, state = self._notes, self.state
        stdin = self.streams.stdin[0] if self.streams.stdin else EMPTY
        roles = words[0].text in state.functions, notes.is_trainer(site), notes.has_trained
        command = PossibleCommand(words, state.cwd, site, self.reading.statement, state.exports(), stdin, *roles)
        notes.rehearsal.commands.append(command)
        notes.has_trained |= command.is_trainer
        position, calls = len(notes.rehearsal.commands) - 1, len(self.reading.calls)
        try:
            return super().call(words, site)
        finally:
            if any(call.rank >= notes.rank for call in self.reading.calls[calls:]):
                notes.rehearsal.last_training = max(position, notes.rehearsal.last_training)

    def run(self, command: syntax.Command) -> Status:
        notes = self._notes
        conditions, branches = _choice_in(command)
        if not branches:
            notes.outcomes[id(command)] = SUCCESS  # It has been run, even if it ends in a jump.
            notes.outcomes[id(command)] = super().run(command)
            return self.state.status
        for part in (*conditions, *branches):
            notes.outcomes.pop(id(part), None)
        before, had_trained = self.fork(Streams([], [])), notes.has_trained
        notes.outcomes[id(command)] = SUCCESS
        try:
            status = notes.outcomes[id(command)] = super().run(command)
        except JumpError:
            before.try_the_others(command, had_trained, self.state)
            raise
        before.try_the_others(command, had_trained, self.state)
        return status

    def try_the_others(self, command: syntax.Command, had_trained: bool, after: State) -> None:
        """Runs the branches that were passed over on a guess, in shells that leave no trace but their commands."""
        notes, reading = self._notes, self.reading
        conditions, branches = _choice_in(command)
        doubts = [status for part in conditions if (status := notes.outcomes.get(id(part))) and status.doubt]
        tests = [part.site.written for part in conditions]
        is_open = any(map(self._is_open, doubts))
        if isinstance(command, syntax.Case):
            subject, tests = self.expander.text(command.subject), [command.subject.site.written]
            is_open = bool(subject.gaps) and not subject.is_null
        unsettled = notes.rehearsal.unsettled
        is_open = is_open or any(unsettled.intersection(_VARIABLE.findall(test)) for test in tests)
        if is_open:
            unsettled.update(self._changed_in(after))
        has_trained, best_rank = notes.has_trained, reading.best_rank
        for branch in [branch for branch in branches if id(branch) not in notes.outcomes]:
            # The plan steers round a branch that ends in `exit`, even when that is the one that bash would take.
            if is_open or (doubts and gives_up(reading, branch, self.state.functions)):
                notes.has_trained = had_trained or any(notes.holds_trainer(part) for part in conditions)
                child = self.fork()
                child.run_to_exit(partial(child.run, branch))
                unsettled.update(self._changed_in(child.state) if is_open else ())
        notes.has_trained, reading.best_rank = has_trained, best_rank

    def _changed_in(self, state: State) -> list[str]:
        return [name for name, value in state.variables.items() if self.state.variables.get(name) is not value]

    def _is_open(self, status: Status) -> bool:
        """False for a test of nothing but variables that the job won't have, such as `[ "$FRESH" = 1 ]`."""
        test = status.doubt.written if status.doubt else ""
        unset = [name for name in status.unknowns if name not in self.state.variables and not _SET_LATER.match(name)]
        named = [name for name in unset if re.search(rf"\$\{{?{re.escape(name)}\b", test)]
        return not named or len(named) < len(status.unknowns) or not _ONLY_COMPARES.fullmatch(test)


def _choice_in(command: syntax.Command) -> tuple[list[syntax.Command], list[syntax.Command]]:
    """The conditions that it runs, and the branches that depend on them."""
    if isinstance(command, syntax.If):
        bodies = [body for _, body in command.arms]
        return [test for test, _ in command.arms], [*bodies, *filter(None, [command.otherwise])]
    if isinstance(command, syntax.Chain):
        links = [link for _, link in command.links]
        return links[:-1], links[1:]
    if isinstance(command, syntax.While):
        return [command.condition], [command.body]
    return [], [arm.body for arm in command.arms] if isinstance(command, syntax.Case) else []
