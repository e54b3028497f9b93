"""Follows a launch's script to the command that starts its trainer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from rltui.launchfile.limits import LimitError
from rltui.launchfile.plain import PlainLaunch
from rltui.launchfile.repair.as_meant import Meant, read_as_meant
from rltui.launchfile.shell.interpreter import Shell
from rltui.launchfile.shell.programs import PYTHON, TRAINING
from rltui.launchfile.shell.slurm import enter_allocation
from rltui.launchfile.shell.state import SUCCESS, Call, Mishap, Reading, State, Status
from rltui.launchfile.shell.streams import Streams
from rltui.launchfile.shell.syntax import Script
from rltui.launchfile.shell.text import Text

_MOST_MISHAPS = 200
_MOST_TRAININGS = 20


@dataclass
class Evaluation:
    launch: PlainLaunch
    leave: frozenset[str]
    """The kinds of fault that are read as bash reads them, not as they were meant."""
    texts: dict[str, str] = field(default_factory=dict)
    scripts: dict[str, Meant] = field(default_factory=dict)
    reading: Reading = field(init=False)
    state: State = field(init=False)
    call: Call | None = None

    def load(self, path: str) -> Script | None:
        launch = self.launch
        if path not in self.scripts:
            text = launch.files[path] if path in launch.files else launch.opening.disk.text(path)
            if text is None:
                return None
            is_opened = path == launch.path
            first_line = launch.opening.first_line if is_opened else 1
            self.texts[path] = text
            self.scripts[path] = read_as_meant(
                path, text, is_opened and launch.kind == "pasted", first_line, self.leave, launch.opening.commands
            )
        return self.scripts[path].script

    def run(
        self, script: Script, seeks_launch: bool, make_shell: Callable[[Reading, State, Streams], Shell] = Shell
    ) -> None:
        launch = self.launch
        opening = launch.opening
        self.reading = Reading(
            self.load,
            launch.variables,
            opening.environment,
            script.body.site,
            seeks_launch,
            opening.exists,
            opening.commands,
        )
        arguments = [Text.given("argument", str(at), argument) for at, argument in enumerate(launch.args)]
        self.state = State(opening.cwd, launch.path, arguments, (launch.path,))
        shell = make_shell(self.reading, self.state, Streams([]))
        options = [Text(word) for word in opening.sbatch or ()]
        enter_allocation(shell, script.body.site.source, options, is_submitted=opening.sbatch is not None)

        def run_statements() -> Status:
            for statement in script.body.commands:
                self.reading.statement = statement.site
                shell.run(statement)
            return SUCCESS

        try:
            shell.run_to_exit(run_statements)
        except RecursionError:
            raise LimitError("is nested too deeply") from None
        finally:
            self.reading.load = lambda path: None  # Or the two would hold each other until a garbage collection.
        self.call = _likeliest(self.reading.calls, launch.call)

    @property
    def assumptions(self) -> list[tuple[str, tuple[str, ...]]]:
        """Those made on the way to the launch."""
        return self.reading.assumptions[: self.call.before.assumptions if self.call else None]

    @property
    def mishaps(self) -> list[Mishap]:
        return self.reading.mishaps[: self.call.before.mishaps if self.call else None][:_MOST_MISHAPS]

    @property
    def trainings(self) -> tuple[Call, ...]:
        others = [each for each in self.reading.calls if each.rank >= TRAINING and each is not self.call]
        return (self.call, *others[:_MOST_TRAININGS]) if self.call else ()

    @property
    def faults(self) -> set[str]:
        return {repair.kind for meant in self.scripts.values() for repair in meant.repairs}

    @property
    def rank(self) -> int:
        return self.call.rank if self.call else -1

    @property
    def argv(self) -> tuple[str, ...]:
        return tuple(word.text for word in self.call.surroundings.argv or self.call.words) if self.call else ()


def evaluate(launch: PlainLaunch, leave: frozenset[str] = frozenset()) -> Evaluation:
    """When the likeliest branches start no trainer, tries again with those that hold a launch."""
    first = _evaluated(launch, leave, seeks_launch=False)
    if first.rank >= TRAINING or not first.reading.doubts:
        return first
    second = _evaluated(launch, leave, seeks_launch=True)
    return second if second.rank > max(first.rank, PYTHON - 1) else first


def _evaluated(launch: PlainLaunch, leave: frozenset[str], seeks_launch: bool) -> Evaluation:
    evaluation = Evaluation(launch, leave)
    script = evaluation.load(launch.path)
    assert script is not None
    evaluation.run(script, seeks_launch)
    return evaluation


def _likeliest(calls: list[Call], shown: Call | None) -> Call | None:
    """Of several trainers the one with most arguments, and the first of a sweep. Of other programs, the last."""
    best = max(calls, key=lambda call: (call.rank, len(call.words)), default=None)
    if best is None:
        return None
    if shown and (same := calls[shown.before.calls :][:1]) and same[0].rank == shown.rank == best.rank:
        return same[0]  # An edit never switches to another launch.
    if best.rank >= TRAINING:
        return best
    return next(call for call in reversed(calls) if call.rank == best.rank)
