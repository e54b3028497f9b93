"""Drives the app as a user would, and reads its screen as text."""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events
from textual.keys import _character_to_key

from rltui.ui.app import Rltui

SNAPSHOTS = Path(__file__).with_name("snapshots")
PATIENCE_SECONDS = 90


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def footer(self):
        return self.lines[-1]

    async def press(self, *keys):
        """Pilot's own `press` waits for the whole process to be idle after each key, which is slow."""
        for key in keys:
            event = events.Key(_character_to_key(key) if len(key) == 1 else key, key if len(key) == 1 else None)
            event.set_sender(self.app)
            self.app.post_message(event)
        handled = asyncio.Event()
        if self.app.call_later(handled.set):
            await self.until(lambda: handled.is_set() or self.app._exit)
        await self.pilot.pause(0.02)

    async def type(self, text):
        await self.press(*text)

    async def until(self, condition):
        """The limit only ends a test that would otherwise hang."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self.app._exception is None
            assert time.monotonic() < deadline, f"The screen stayed at:\n{self.text}"
            await asyncio.sleep(0.05)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def no_longer_sees(self, text):
        await self.until(lambda: text not in self.text)

    async def click_on(self, text):
        await self.sees(text)
        y = next(y for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(self.lines[y].index(text), y))

    async def has_left(self):
        await self.until(lambda: self.app._exit)

    async def matches_snapshot(self, name, steady=lambda text: text):
        """UPDATE_SNAPSHOTS=1 writes it instead. `steady` replaces whatever differs from run to run."""
        path = SNAPSHOTS / f"{name}.txt"
        await self.pilot.pause()
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await self.pilot.pause(3)
            path.write_text(steady(self.text) + "\n", encoding="utf-8")
        expected, deadline = path.read_text(encoding="utf-8"), time.monotonic() + PATIENCE_SECONDS
        while steady(self.text) + "\n" != expected and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        assert steady(self.text) + "\n" == expected


@asynccontextmanager
async def using(screen, size=(80, 24)):
    app = Rltui(screen)
    async with app.run_test(size=size) as pilot:
        yield User(app, pilot)
