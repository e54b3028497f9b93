"""Searching a log and walking its errors, round either end."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from rltui.findings import InputError
from rltui.ui.monitor.log_pane import LogPane
from rltui.ui.screen import MainScreen

T = TypeVar("T")


class Finder:
    def __init__(self, screen: MainScreen, pane: LogPane) -> None:
        self._screen, self._pane = screen, pane
        self._turn = 0

    def cancel(self) -> None:
        self._turn += 1

    def _around(self, find: Callable[[int], T | None], backwards: bool) -> T | None:
        pane = self._pane
        other_end = pane.view.end if backwards else 0
        if pane.following or pane.current is None:
            return find(other_end)
        found = find(pane.current.position if backwards else pane.current.end)
        return find(other_end) if found is None else found

    async def search(self, backwards: bool) -> None:
        self.cancel()
        pane, turn, text = self._pane, self._turn, self._pane.sought
        find = partial(
            pane.view.search, text, backwards=backwards, only=pane.place.only, cancelled=lambda: turn != self._turn
        )
        row = await self._screen.wait_for("Searching; esc cancels", partial(self._around, find, backwards))
        if turn != self._turn:
            return
        if row is None:
            whose = f" from {pane.place.only.actor}" if pane.place.only.actor else ""
            raise InputError(f"No line{whose} holds {text}")
        pane.jump(row.position, unfold=row.fold, column=row.text.lower().find(text.lower()))

    def next_error(self, backwards: bool) -> None:
        def find(start: int) -> int | None:
            return self._pane.view.next_error(start if backwards else start - 1, backwards=backwards)

        position = self._around(find, backwards)
        if position is None:
            self._screen.status.say("No error has been found in the log.")
        else:
            self._pane.show_only(None)
            self._pane.jump(position)
