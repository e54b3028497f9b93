"""Keys that arrive in a burst, as over a slow link, each go where they would have gone if typed slowly."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import TypeVar

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

from rltui.ui.private_api import run_binding

T = TypeVar("T")
LONGEST_WAIT_SECONDS = 2.0
_TURNS_TO_OPEN_A_DIALOG = 8


async def _emptied(pump: MessagePump) -> None:
    done = asyncio.Event()
    if pump.call_later(done.set):
        with suppress(asyncio.TimeoutError):  # A screen that closes drops its queue.
            await asyncio.wait_for(done.wait(), LONGEST_WAIT_SECONDS)


class OrderlyApp(App[T]):
    """Textual hands a whole burst to the widget that had the focus, so `/batch` would run five commands."""

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key):
            await super().on_event(event)
            return
        if event.is_forwarded:  # It had no binding when it was typed, and must not find one on a later screen.
            return
        self.app_focus = True
        screen = self.screen
        if not await run_binding(self, event.key):
            await super().on_event(event)
        await self._settle()
        while self.screen is not screen:  # One dialog's answer may open another.
            screen = self.screen
            await self._settle()

    async def _settle(self) -> None:
        if self.focused:
            await _emptied(self.focused)
        for _ in range(_TURNS_TO_OPEN_A_DIALOG):
            await asyncio.sleep(0)
        await _emptied(self.screen)
