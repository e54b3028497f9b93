"""Ask for one line of text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from rltui.findings import InputError
from rltui.ui.dialogs.dialog import Dialog
from rltui.ui.text import BLANK, ERROR, paragraphs, wrapped
from rltui.ui.widgets.field import InputField
from rltui.ui.widgets.panel import Panel


class Prompt(Dialog[str]):
    """Stays open, with the text as typed, for as long as `accept` refuses it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "accept", "accept", priority=True)]

    def __init__(self, heading: str, question: str, accept: Callable[[str], object] = str, value: str = "") -> None:
        super().__init__(heading)
        self._question, self._accept = question, accept
        self._field = InputField(value)
        self._refusal = Panel()

    def body(self) -> Iterable[Widget]:
        question = Panel()
        question.show(lambda width, _: [*paragraphs(self._question, width), BLANK])
        yield from (question, self._field, self._refusal)

    def action_accept(self) -> None:
        try:
            self._accept(self._field.value)
        except (InputError, OSError) as error:
            reason = str(error)
            self._refusal.show(lambda width, _: wrapped(reason, width, ("✗ ", ERROR)))
        else:
            self.dismiss(self._field.value)
