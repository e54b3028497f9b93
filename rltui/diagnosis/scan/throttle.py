"""Lets the screen go first. Threads share one interpreter, so a busy scan would slow every key several times over."""

from __future__ import annotations

import time

PAUSE_SECONDS = 0.01
BUSY_SECONDS = 0.001
"""With less CPU time than this since the last look, the other threads are only keeping time."""


class Throttle:
    """For one thread's use."""

    def __init__(self) -> None:
        self._others = 0.0

    def give_way(self, at_most: float) -> None:
        """Pause for as long as other threads are computing."""
        deadline = time.monotonic() + at_most
        while self._others_ran() and time.monotonic() < deadline:
            time.sleep(PAUSE_SECONDS)

    def _others_ran(self) -> bool:
        before, self._others = self._others, time.process_time() - time.thread_time()
        return self._others - before > BUSY_SECONDS
