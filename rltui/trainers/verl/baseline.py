"""Spares the rules that a change can't affect. One edit runs them for every candidate release and every tried fix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rltui.trainers.checks import run_checks
from rltui.trainers.verl.run import Run

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.trainers.verl.problems import Rule

_ABSENT = object()
_KEY_LIST = "*"
"""What a rule is said to read when it goes through all the keys."""


class _Watched(Mapping[str, object]):
    """Notes each key that is asked for, present or not."""

    def __init__(self, values: Mapping[str, object], read: set[str]) -> None:
        self._values, self._read = values, read

    def __getitem__(self, key: str) -> object:
        self._read.add(key)
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        self._read.add(_KEY_LIST)
        return iter(self._values)

    def __len__(self) -> int:
        self._read.add(_KEY_LIST)
        return len(self._values)


class Baseline:
    """What each rule found in one run, and the keys that it read to find it."""

    def __init__(self, run: Run, rules: Sequence[Rule]) -> None:
        self._run = run
        self._verdicts = [(rule, *_watch(run, rule)) for rule in rules]
        self._read = {key: run.config.raw.get(key, _ABSENT) for _, read, _ in self._verdicts for key in read}

    def serves(self, run: Run) -> bool:
        """Whether the run differs in nothing but its settings."""
        return _surroundings(run) == _surroundings(self._run)

    def findings(self, run: Run) -> Iterator[Finding]:
        changed = self._changed(run)
        for rule, read, found in self._verdicts:
            yield from found if changed.isdisjoint(read) else run_checks(run, (rule,))

    def _changed(self, run: Run) -> set[str]:
        now, then = run.config, self._run.config
        changed = now.written.keys() ^ then.written.keys()
        if _KEY_LIST in self._read and (changed or tuple(now.raw) != tuple(then.raw)):
            changed.add(_KEY_LIST)
        for key, old in self._read.items():
            # Compared as text, where 1, 1.0 and True differ.
            if (new := now.raw.get(key, _ABSENT)) is not old and repr(new) != repr(old):
                changed.add(key)
        return changed


def _watch(run: Run, rule: Rule) -> tuple[set[str], list[Finding]]:
    """On a Run of its own, since what another rule has already worked out would hide the keys behind it."""
    read: set[str] = set()
    config = run.config.over(_Watched(run.config.raw, read), _Watched(run.config.written, read))
    return read, list(run_checks(Run(run.job, config, run.codebase), (rule,)))


def _surroundings(run: Run) -> tuple[object, ...]:
    job = run.job
    return job.release, job.hardware, job.models, job.versions, job.environment, run.config.environment
