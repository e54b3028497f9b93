"""A command's standard input and output."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.launchfile.shell.text import Text


@dataclass
class Streams:
    stdin: list[Text]
    """Holds what is still unread, or nothing when the input is the terminal's."""
    stdout: list[Text] | None = None
    """None when nothing reads it."""
    feeding: int | None = None
    """Where the calls that are piped into this command begin in `Reading.calls`."""

    def print(self, *values: Text) -> None:
        if self.stdout is not None:
            self.stdout += values
