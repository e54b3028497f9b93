"""What a trainer states of itself, and how the kit answers the `Trainer` interface from that."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rltui.trainers.checks import run_checks
from rltui.trainers.kit.batch import marked
from rltui.trainers.kit.layer import Layer, with_setting, without_setting
from rltui.trainers.kit.review import Review
from rltui.trainers.kit.settings import Settings
from rltui.trainers.kit.weighing import weighed_findings
from rltui.trainers.lazy import Parts

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.launchfile.launch import Launch
    from rltui.trainers.interpolation import Resolvers
    from rltui.trainers.kit.keys import Keys
    from rltui.trainers.kit.layout import Layout
    from rltui.trainers.kit.problems import Changes, Problem
    from rltui.trainers.kit.releases import KitRelease, Releases
    from rltui.trainers.trainer import Job, KeyHelp, Knob
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload

R = TypeVar("R", bound="KitRelease")
L = TypeVar("L", bound="Layout[Any]")


@dataclass(frozen=True, kw_only=True, eq=False)
class Definition(Generic[R, L]):
    releases: Releases[R]
    keys: Keys
    layers: Callable[[Launch, R], Sequence[Layer]]
    """Weakest first."""
    layout: Callable[[Job], L]
    """Called once for each job."""
    rules: Sequence[Callable[[L], Iterable[Problem]]] | Callable[[L], Sequence[Callable[[L], Iterable[Problem]]]]
    """The rules on values, or a function that chooses them. One that meets an unknown value stays silent."""
    check_keys: Callable[[L], Iterable[Finding]]
    needs: Callable[[L], Needs]
    workload: Callable[[L], Workload]
    knobs: Sequence[Callable[[L], Iterable[Knob]]]
    """Most preferred first. A knob with no values, or one that `Layout.can_turn` refuses, is left out."""
    resize: Callable[[L, int, int], Changes]
    attach_files: Callable[[Launch], Launch] = field(default=lambda launch: launch)
    file_keys: Collection[str] = ()
    """Keys that name a file, which an edit of one attaches."""
    resolvers: Resolvers | None = None
    """The trainer's own OmegaConf resolvers. None where `${...}` is plain text."""

    def parts(self) -> Parts:
        return Parts(
            find_release=self.releases.find,
            configure=self.configure,
            edit=self._edit,
            unset=lambda launch, release, key: without_setting(self.layers(launch, release), key) or launch,
            needs=lambda job: self.needs(self.layout_of(job)),
            batch=self._batch,
            check=self._findings,
            is_valid=lambda job: not self.review(job).fails,
            check_keys=lambda job: self.check_keys(self.layout_of(job)),
            workload=lambda job: self.workload(self.layout_of(job)),
            key_help=self._key_help,
            knobs=self._knobs,
            resize=lambda job, gpus_per_node, nodes: self.resize(self.layout_of(job), gpus_per_node, nodes),
        )

    def configure(self, launch: Launch, release: R) -> Settings:
        return Settings.of(
            self.layers(launch, release), _login_variables(launch) | launch.known_exports, self.resolvers
        )

    def review(self, job: Job) -> Review[L]:
        if self not in job.derived:
            # A copy, so that the two hold no circle and an edit's trial configs are freed as soon as its job is.
            job.derived[self] = Review(replace(job), self.layout, self.rules)
        review: Review[L] = job.derived[self]
        return review

    def layout_of(self, job: Job) -> L:
        return self.review(job).layout

    def _edit(self, launch: Launch, release: R, key: str, value: object) -> Launch:
        edited = with_setting(self.layers(launch, release), key, value)
        return self.attach_files(edited) if key in self.file_keys else edited

    def _findings(self, job: Job) -> Sequence[Finding]:
        review = self.review(job)
        if review.findings is None:
            review.findings = weighed_findings(review, self.releases)
        return review.findings

    def _batch(self, job: Job) -> BatchSplit:
        review = self.review(job)
        if job.config.is_trial:
            return review.layout.split()
        findings = self._findings(job)
        if not review.layout.tells_warnings_elsewhere:
            own = {problem.identity for problem in review.problems}
            findings = [finding for finding in findings if (finding.id, *finding.keys[:1]) in own]
        return marked(review.layout, findings)

    def _key_help(self, job: Job) -> Sequence[KeyHelp]:
        return self.layout_of(job).key_help(self.keys)

    def _knobs(self, job: Job) -> Sequence[Knob]:
        layout = self.layout_of(job)
        return [knob for knob in run_checks(layout, self.knobs) if knob.values and layout.can_turn(knob.key)]


def _login_variables(launch: Launch) -> dict[str, str]:
    """For `oc.env`, where the trainer runs under this login."""
    if not launch.opening.runs_here or launch.in_container or launch.submission:
        return {}
    inherited = launch.opening.environment
    return {name: inherited[name] for name in ("HOME", "USER") if name in inherited and name not in launch.env}
