"""A launch as the shell would run it. Every edit returns a new Launch, so undo is keeping the old one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rltui.findings import TextEdit
from rltui.launchfile.edit import command_line, file_texts
from rltui.launchfile.plain import PlainLaunch


@dataclass(frozen=True)
class Launch(PlainLaunch):
    def with_value(self, index: int, start: int, text: str) -> Launch:
        """Make `words[index].text[start:]` equal `text`, by changing only the bytes that win.

        Like every edit, it raises InputError when no change to the script has that effect.
        """
        return command_line.with_value(self, index, start, text)

    def with_words(self, texts: Sequence[str], after: int | None = None) -> Launch:
        """Add arguments, on one line in the script's own style, after a word or after the last literal one."""
        return command_line.with_words(self, texts, after)

    def without_words(self, indices: Iterable[int]) -> Launch:
        launch = self
        for index in sorted(set(indices), reverse=True):
            launch = command_line.without_word(launch, index)
        return launch

    def removal(self, index: int) -> tuple[TextEdit, ...]:
        """The edits that would remove a word, for a Fix; none when it isn't written out in a file."""
        return command_line.removal(self, index)

    def with_env(self, name: str, value: str) -> Launch:
        """Change the export that wins, or add one above the launch."""
        return command_line.with_env(self, name, value)

    def with_variable(self, name: str, value: str) -> Launch:
        return command_line.with_variable(self, name, value)

    def with_edits(self, edits: Iterable[TextEdit]) -> Launch:
        return file_texts.with_edits(self, edits)

    def with_text(self, path: str, text: str) -> Launch:
        return file_texts.with_text(self, path, text)

    def attach(self, path: str) -> Launch:
        """Read a config file into `files`, under `resolve(path)`. Unchanged if it can't be read."""
        absolute = self.resolve(path)
        if absolute in self.files:
            return self
        text = self.generated[absolute].text if absolute in self.generated else self.opening.disk.text(absolute)
        return self if text is None else replace(self, files={**self.files, absolute: text})
