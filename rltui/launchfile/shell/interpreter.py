"""Walks a parsed script as bash would, starting nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rltui.launchfile.shell import syntax
from rltui.launchfile.shell.assignments import assign, declare
from rltui.launchfile.shell.branches import decide, gives_up, holds_launch, likeliest_arm, quoted
from rltui.launchfile.shell.builtins import BUILTINS
from rltui.launchfile.shell.conditions import asks_for_other_hardware, run_test
from rltui.launchfile.shell.expansion import Expander
from rltui.launchfile.shell.parser import parse
from rltui.launchfile.shell.patterns import matches
from rltui.launchfile.shell.programs import run_program
from rltui.launchfile.shell.redirections import redirected
from rltui.launchfile.shell.state import SUCCESS, JumpError, Reading, State, Status
from rltui.launchfile.shell.streams import Streams
from rltui.launchfile.shell.text import EMPTY, Gap, Site, Source, Text
from rltui.launchfile.shell.variables import UnknownValueError, Variables

_MOST_DOUBTFUL_ROUNDS = 16


class Shell:
    def __init__(self, reading: Reading, state: State, streams: Streams) -> None:
        self.reading = reading
        self.state = state
        self.streams = streams
        self.variables = Variables(reading, state)

    @property
    def expander(self) -> Expander:
        """Not kept: it refers back to the shell, and a cycle would leave each reading to the garbage collector."""
        return Expander(self.variables, self._substitute)

    def fork(self, streams: Streams | None = None, state: State | None = None) -> Shell:
        self.reading.spend(len(self.state.variables) // 20)
        return Shell(self.reading, state or self.state.fork(), streams or self.streams)

    def run(self, command: syntax.Command) -> Status:
        self.reading.step()
        self.state.status = _RUNNERS[type(command)](self, command)
        return self.state.status

    def run_to_exit(self, action: Callable[[], Status]) -> Status:
        try:
            return action()
        except JumpError as jump:
            return Status(jump.keyword not in ("exit", "return") or not jump.number)

    def parse(self, code: Text, name: str = "") -> syntax.Script:
        """Code that the script built, for `eval` or `bash -c`."""
        self.reading.spend(len(code.text))
        return parse(Source("derived", name, code.masked(self.reading.spend), backing=code), self.reading.depth)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.reading.enter()
        try:
            yield
        finally:
            self.reading.depth -= 1

    def call(self, words: list[Text], site: Site) -> Status:
        name = words[0].text
        if name in self.state.functions:
            return self._function(self.state.functions[name], words[1:])
        if name in BUILTINS:
            return BUILTINS[name](self, words, site)
        return run_program(self, words, site)

    def _function(self, body: syntax.Command, arguments: list[Text]) -> Status:
        state = self.state
        outer_arguments, state.arguments = state.arguments, arguments
        state.shadowed.append({})
        try:
            with self.nested():
                return self.run(body)
        except JumpError as jump:
            if jump.keyword != "return":
                raise
            return Status(not jump.number)
        finally:
            state.variables.update(state.shadowed.pop())
            state.arguments = outer_arguments

    def _substitute(self, part: syntax.Substitution) -> Text:
        if part.is_process:
            return Text("/dev/fd/63")
        output = self.capture(part.body)
        if output.gaps:
            return Text(part.site.written, gaps=output.gaps)
        output = output.slice(0, len(output.text.rstrip("\n")))
        # Only a list of words keeps its origin. One value is edited where it is used, not inside `$(...)`.
        return output if re.search(r"\s", output.text) else Text(output.text)

    def capture(self, command: syntax.Command, stdin: Text | None = None) -> Text:
        printed: list[Text] = []
        child = self.fork(Streams([stdin] if stdin else self.streams.stdin, printed))
        self.state.status = child.run_to_exit(lambda: child.run(command))
        return Text.of(printed)

    def _simple(self, command: syntax.Simple) -> Status:
        words = self.expander.all_fields(word for word in command.words if isinstance(word, syntax.RawWord))
        if not words:
            self.state.status = SUCCESS if "$?" not in command.site.written else self.state.status
            for assignment in command.assignments:
                assign(self, assignment)
            return self.state.status
        if declared := [word for word in command.words if isinstance(word, syntax.Assignment)]:
            return declare(self, words, declared)
        state = self.state
        outer = {each.name: self.variables.get(each.name) for each in command.assignments}
        unexported = outer.keys() - state.exported
        for assignment in command.assignments:
            assign(self, assignment)
        state.exported.update(outer)
        try:
            return self.call(words, command.site)
        finally:
            state.variables.update(outer)
            state.exported -= unexported

    def _block(self, block: syntax.Block) -> Status:
        shell = self.fork() if block.is_subshell else self

        def run_all() -> Status:
            status = SUCCESS
            with self.nested():
                for command in block.commands:
                    status = shell.run(command)
            return status

        return shell.run_to_exit(run_all) if block.is_subshell else run_all()

    def _redirected(self, command: syntax.Redirected) -> Status:
        with redirected(self, command):
            return self.run(command.command)

    def _pipeline(self, pipeline: syntax.Pipeline) -> Status:
        if len(pipeline.commands) == 1:
            status = self.run(pipeline.commands[0])
        else:
            first_call, piped = len(self.reading.calls), None
            for command in pipeline.commands[:-1]:
                piped = self.capture(command, piped)
            last = self.fork(Streams([piped or EMPTY], self.streams.stdout, feeding=first_call))
            status = last.run_to_exit(lambda: last.run(pipeline.commands[-1]))
        if status.doubt and len(pipeline.commands) > 1:
            status = status._replace(
                doubt=pipeline.site, ok=status.ok and not asks_for_other_hardware(pipeline.site.written)
            )
        if pipeline.is_negated:
            return status._replace(ok=not status.ok, doubt=status.doubt and pipeline.site)
        return status

    def _chain(self, chain: syntax.Chain) -> Status:
        status = self.run(chain.links[0][1])
        doubted = decided = SUCCESS
        for operator, command in chain.links[1:]:
            if status.doubt and status is not decided:
                if_true, if_false = (command, None) if operator == "&&" else (None, command)
                is_shown = self.streams.stdout is not None
                holds = decide(self.reading, self.state.functions, status, if_true, if_false, is_shown)
                doubted = decided = status = status._replace(ok=holds)
            if status.ok == (operator == "&&"):
                status = self.run(command)
        return doubted._replace(ok=status.ok, doubt=chain.site) if doubted.doubt else status

    def _if(self, command: syntax.If) -> Status:
        for at, (condition, body) in enumerate(command.arms, 1):
            following = command.arms[at][1] if at < len(command.arms) else command.otherwise
            is_shown = self.streams.stdout is not None
            if decide(self.reading, self.state.functions, self.run(condition), body, following, is_shown):
                return self.run(body)
        return self.run(command.otherwise) if command.otherwise else SUCCESS

    def _round(self, body: syntax.Block) -> bool:
        """Whether the loop goes on."""
        try:
            self.run(body)
        except JumpError as jump:
            if jump.keyword not in ("break", "continue"):
                raise
            if jump.number > 1:
                raise JumpError(jump.keyword, jump.number - 1) from None
            return jump.keyword == "continue"
        return True

    def _for(self, loop: syntax.For) -> Status:
        doubtful_rounds = 0
        for item in self.state.arguments if loop.items is None else self.expander.all_fields(loop.items):
            self.variables.set(loop.name, item)
            doubts = self.reading.doubts
            if not self._round(loop.body):
                break
            doubtful_rounds += self.reading.doubts > doubts and "sleep" in loop.body.site.written
            if doubtful_rounds >= _MOST_DOUBTFUL_ROUNDS:
                break
        return SUCCESS

    def _while(self, loop: syntax.While) -> Status:
        """A loop that waits on the outside world is followed only briefly."""
        is_endless = loop.condition.site.written.strip("; \n") in ("true", ":", "[ 1 ]", "")
        rounds_left = 1 if is_endless else _MOST_DOUBTFUL_ROUNDS
        if loop.start:
            self.run(loop.start)
        while rounds_left:
            status, doubts = self.run(loop.condition), self.reading.doubts
            if status.ok != loop.goes_on_if and not (status.doubt and holds_launch(self.reading, loop.body)):
                break
            if not self._round(loop.body) or status.doubt:
                break
            rounds_left -= self.reading.doubts > doubts and (is_endless or "sleep" in loop.body.site.written)
            if loop.step:
                self.run(loop.step)
        return SUCCESS

    def _case(self, case: syntax.Case) -> Status:
        subject = self.expander.text(case.subject)
        if subject.gaps:
            return self._doubtful_case(case, subject)
        status, falls_through = SUCCESS, False
        for arm in case.arms:
            if falls_through or self._matches(arm, subject):
                status, falls_through = self.run(arm.body), arm.ending == ";&"
                if arm.ending == ";;":
                    break
        return status

    def _matches(self, arm: syntax.CaseArm, subject: Text) -> bool:
        patterns = (self.expander.pattern(pattern).certain for pattern in arm.patterns)
        return any(matches(pattern, subject.certain, self.reading.spend) for pattern in patterns)

    def _doubtful_case(self, case: syntax.Case, subject: Text) -> Status:
        reading, functions = self.reading, self.state.functions
        reading.doubts += 1
        arm = next((arm for arm in case.arms if self._matches(arm, subject)), None)
        is_blank = not subject.certain and not subject.is_null
        if is_blank or reading.seeks_launch or (arm and gives_up(reading, arm.body, functions)):
            arm = likeliest_arm(reading, case.arms, functions)
        outcome = f"matches {quoted(arm.patterns[0].site)}" if arm else "matches no case"
        reading.assume(case.subject.site, f"assumed {quoted(case.subject.site)} {outcome}", subject.unknowns)
        return self.run(arm.body) if arm else SUCCESS

    def _define(self, function: syntax.Function) -> Status:
        self.state.functions[function.name] = function.body
        return SUCCESS

    def _test(self, test: syntax.Test) -> Status:
        return run_test(test.words, test.site, self.expander)

    def _arithmetic(self, command: syntax.Arithmetic) -> Status:
        try:
            return Status(bool(self.expander.number(command.expression, command.site)))
        except UnknownValueError as error:
            self.forget_targets(command.expression.site.written, error.gaps)
            return Status(False, command.site, tuple(gap.name for gap in error.gaps), is_probe=True)

    def forget_targets(self, expression: str, gaps: tuple[Gap, ...]) -> None:
        """What arithmetic on an unknown assigns to is unknown too."""
        for name in re.findall(r"\b([A-Za-z_]\w*)\s*[-+*/%]?=(?!=)", expression):
            self.variables.set(name, Text(f"${{{name}}}", gaps=gaps))


_RUNNERS: dict[type, Callable[[Shell, Any], Status]] = {
    syntax.Simple: Shell._simple,
    syntax.Block: Shell._block,
    syntax.Redirected: Shell._redirected,
    syntax.Pipeline: Shell._pipeline,
    syntax.Chain: Shell._chain,
    syntax.If: Shell._if,
    syntax.For: Shell._for,
    syntax.While: Shell._while,
    syntax.Case: Shell._case,
    syntax.Function: Shell._define,
    syntax.Test: Shell._test,
    syntax.Arithmetic: Shell._arithmetic,
}
