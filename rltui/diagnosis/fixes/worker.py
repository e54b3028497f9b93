"""Plans one failure's fixes on a thread of its own, so that neither the root cause nor the scan waits for them."""

from __future__ import annotations

import threading
from collections.abc import Callable

from rltui.diagnosis.cause.explain import Planned
from rltui.diagnosis.failure import Failure


class FixWorker:
    def __init__(self, failure: Failure, plan: Callable[[], Planned], when_done: Callable[[], None]) -> None:
        self._identity, self._plan, self._when_done = _identity(failure), plan, when_done
        self._result: Planned | Exception | None = None

    def is_for(self, failure: Failure | None) -> bool:
        """More ranks may log the same error later, which changes no fix."""
        return failure is not None and _identity(failure) == self._identity

    def start(self) -> None:
        # A daemon, since a launch that is opened over a dead connection must not hold up quitting.
        threading.Thread(target=self.run, name="planned fixes", daemon=True).start()

    def run(self) -> None:
        try:
            self._result = self._plan()
        except Exception as error:
            self._result = error
        self._when_done()

    def planned(self) -> Planned | None:
        """None until it is done. Raises what the planner raised."""
        if isinstance(self._result, Exception):
            raise self._result
        return self._result


def _identity(failure: Failure) -> object:
    return failure.rule and failure.rule.id, failure.file, failure.line, failure.message, failure.trainer
