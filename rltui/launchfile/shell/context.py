"""What a command may ask of the shell that runs it. `interpreter.Shell` provides it, and imports the commands."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from rltui.launchfile.shell import syntax
from rltui.launchfile.shell.expansion import Expander
from rltui.launchfile.shell.state import Reading, State, Status
from rltui.launchfile.shell.streams import Streams
from rltui.launchfile.shell.text import Gap, Text
from rltui.launchfile.shell.variables import Variables


class ShellContext(Protocol):
    reading: Reading
    state: State
    streams: Streams
    variables: Variables

    @property
    def expander(self) -> Expander: ...

    def fork(self, streams: Streams | None = None, state: State | None = None) -> ShellContext: ...

    def run(self, command: syntax.Command) -> Status: ...

    def run_to_exit(self, action: Callable[[], Status]) -> Status: ...

    def capture(self, command: syntax.Command, stdin: Text | None = None) -> Text: ...

    def parse(self, code: Text, name: str = "") -> syntax.Script: ...

    def nested(self) -> AbstractContextManager[None]: ...

    def forget_targets(self, expression: str, gaps: tuple[Gap, ...]) -> None: ...
