"""Which trainer wrote a log."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.diagnosis.matching.log_format import LogFormat


class Recognizer:
    """Works out which trainer wrote a log from the signs seen so far."""

    MAX_LOOKS = 200
    OWN_FORMAT_WEIGHT = 10

    def __init__(self, log_formats: Sequence[LogFormat], trainer: str | None) -> None:
        self._given = trainer
        self._seen: dict[LogFormat, set[str]] = {log_format: set() for log_format in log_formats}
        self._spoken: set[LogFormat] = set()
        self._looks = 0
        self.log_format = next((log_format for log_format in log_formats if trainer in log_format.signs), None)
        self.trainer = trainer

    def look_at(self, data: bytes, *, budgeted: bool = True) -> None:
        self._looks += budgeted
        if self._given is None and (self._looks <= self.MAX_LOOKS or not budgeted):
            for log_format, seen in self._seen.items():
                seen.update(sign for signs in log_format.signs.values() for sign in signs if sign.encode() in data)
            self._decide()

    def heard(self, log_format: LogFormat) -> None:
        """A line in a format that is this family's alone."""
        if self._given is None and log_format not in self._spoken:
            self._spoken.add(log_format)
            self._decide()

    def _decide(self) -> None:
        scores = {d: len(seen) + self.OWN_FORMAT_WEIGHT * (d in self._spoken) for d, seen in self._seen.items()}
        own = {name: score for log_format, score in scores.items() for name in log_format.signs}
        scores = {d: score and score + own.get(d.fork_of or "", 0) for d, score in scores.items()}
        best = max(scores, key=scores.__getitem__)
        if scores[best]:
            trainers = [name for name, signs in best.signs.items() if not self._seen[best].isdisjoint(signs)]
            self.log_format, self.trainer = best, trainers[0] if trainers else list(best.signs)[-1]
