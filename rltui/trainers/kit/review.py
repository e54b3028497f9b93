"""Runs a trainer's rules on a job: as it is, with other values, or as another release would read it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rltui.trainers.checks import if_known, run_checks
from rltui.trainers.kit.once import once
from rltui.trainers.kit.problems import Changes, Problem

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.trainers.kit.layout import Layout
    from rltui.trainers.kit.releases import KitRelease
    from rltui.trainers.trainer import Job

L = TypeVar("L", bound="Layout[Any]")
Rules = Sequence[Callable[[L], Iterable[Problem]]]


class Review(Generic[L]):
    def __init__(self, job: Job, layout_of: Callable[[Job], L], rules: Rules[L] | Callable[[L], Rules[L]]) -> None:
        self.layout = layout_of(job)
        self.findings: Sequence[Finding] | None = None
        """Kept here once they are weighed, since the batch tree needs them too."""
        self._layout_of, self._rules = layout_of, rules
        self._tried: dict[str, Review[L]] = {}

    @once
    def problems(self) -> list[Problem]:
        """Their proposals are still untried."""
        layout, rules = self.layout, self._rules
        chosen = (if_known(lambda: rules(layout)) or ()) if callable(rules) else rules
        found: dict[tuple[str, ...], Problem] = {}
        for problem in run_checks(layout, chosen):
            if not problem.trait or problem.trait in layout.traits:
                found.setdefault(problem.identity, problem)
        return list(found.values())

    @property
    def fails(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def after(self, changes: Changes) -> Review[L]:
        """Several problems often propose the same change, which is then judged once."""
        name = repr(sorted(changes.items()))
        if name not in self._tried:
            job = self.layout.job
            self._tried[name] = self._of(replace(job, config=job.config.with_values(changes)))
        return self._tried[name]

    def under(self, rival: KitRelease) -> Review[L]:
        return self._of(replace(self.layout.job, release=rival, config=self.layout.config_under(rival)))

    def _of(self, job: Job) -> Review[L]:
        return Review(job, self._layout_of, self._rules)
