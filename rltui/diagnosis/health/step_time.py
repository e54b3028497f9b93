"""How long steps take, where the time goes, and when the run has been quiet for too long."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from math import inf, isfinite
from statistics import median

from rltui.logs.metrics import Metrics

RECENT_STEPS = 50
STALL_STEPS = 5
SHORTEST_STALL_SECONDS = 60.0
QUIET_SECONDS_WITHOUT_STEPS = 300.0
STALL_SILENCES = 3


def breakdown(metrics: Metrics, phases: Sequence[str]) -> dict[str, float]:
    """A phase that runs only on some steps, such as validation, is spread over all of them."""
    series = {name.partition("/")[2] or name: metrics.series(name, RECENT_STEPS) for name in phases}
    steps = len({step for one in series.values() for step in one.steps})
    means = {name: sum(filter(isfinite, one.values)) / steps for name, one in series.items() if one.values}
    return dict(sorted(means.items(), key=lambda item: -item[1]))


class StepTimer:
    """Times the run by the clock, for trainers that log no step time and to notice silence."""

    def __init__(self, least_silence: float = inf, written_at: float | None = None) -> None:
        """A silence longer than `least_silence` is a stall even without steps. `written_at` is the log's age."""
        self._least_silence, self._longest_silence = least_silence, 0.0
        self._written_at = written_at
        self._progress = self._size = -1
        self._step: int | None = None
        self._progress_at = 0.0
        self._stepped_at: float | None = None
        self._grew_at: float | None = None
        self._timed: deque[float] = deque(maxlen=RECENT_STEPS)
        self.step_seconds: float | None = None
        self._patience = QUIET_SECONDS_WITHOUT_STEPS

    def observe(self, now: float, size: int, progress: int, step: int | None) -> None:
        first_look = self._size < 0
        if self._written_at is None:
            self._written_at = now
        if size != self._size and not first_look:
            self._longest_silence = max(self._longest_silence, now - self._written_at)
            self._grew_at = self._written_at = now
        if progress != self._progress:
            self._progress_at = self._written_at if first_look else now
        if step is not None and step != self._step and not first_look:
            if self._stepped_at is not None and self._step is not None and step > self._step:
                self._timed.append((now - self._stepped_at) / (step - self._step))
            self._stepped_at = now
        self._size, self._progress, self._step = size, progress, step

    def excuse(self, now: float) -> None:
        """The job is queued or out of sight, so the silence up to now tells nothing."""
        self._progress_at = self._written_at = now

    def settle(self, logged: Sequence[float], otherwise: float | None) -> None:
        """Take the step time from the trainer's own figures if there are any, and else from the clock."""
        times = [time for time in logged if isfinite(time) and time > 0] or ([otherwise] if otherwise else self._timed)
        if times:
            self.step_seconds = median(times)
            slowest = max([*times, *self._timed])
            self._patience = max(SHORTEST_STALL_SECONDS, STALL_STEPS * self.step_seconds, 2 * slowest)

    @property
    def has_grown(self) -> bool:
        return self._grew_at is not None

    def is_growing(self, now: float) -> bool:
        return self._grew_at is not None and now - self._grew_at < self._patience

    def stalled_for(self, now: float, *, expects_steps: bool) -> float | None:
        without_step = now - self._progress_at
        if expects_steps and self.step_seconds is not None and without_step > self._patience:
            return without_step
        silence = 0 if self._written_at is None else now - self._written_at
        return silence if silence > max(self._least_silence, STALL_SILENCES * self._longest_silence) else None
