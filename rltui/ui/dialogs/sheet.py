"""Something to read, and the keys that answer it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from rltui.ui.dialogs.dialog import Dialog
from rltui.ui.private_api import bind_first
from rltui.ui.text import paragraphs
from rltui.ui.widgets.rows import Page


class Sheet(Dialog[str]):
    """Answers with the key that was pressed. `answers` labels each key; one with no label isn't listed."""

    def __init__(
        self,
        heading: str,
        text: str | Callable[[int], Sequence[Content]],
        answers: Mapping[str, str] | None = None,
        *,
        wide: bool = False,
    ) -> None:
        super().__init__(heading, wide=wide)
        self._page = Page((lambda width: paragraphs(text, width)) if isinstance(text, str) else text)
        keys = [
            Binding(key, f"answer({key!r})", label, show=bool(label), key_display="1-9" if key.isdigit() else None)
            for key, label in (answers or {}).items()
        ]
        bind_first(self, keys)

    def body(self) -> Iterable[Widget]:
        yield self._page

    def show(self, draw: Callable[[int], Sequence[Content]]) -> None:
        self._page.show(draw)
        self._page.refresh(layout=True)

    def action_answer(self, key: str) -> None:
        self.dismiss(key)
