"""One line of typing."""

from __future__ import annotations

from textual.widgets import Input


def matches(query: str, text: str) -> bool:
    """Every word of the query is somewhere in the text."""
    return all(word in text.lower() for word in query.lower().split())


class InputField(Input):
    def __init__(self, value: str = "", *, placeholder: str = "", id: str | None = None) -> None:
        super().__init__(value, placeholder=placeholder, id=id, compact=True)
        # A blinking cursor would redraw twice a second over SSH.
        self.cursor_blink = False
