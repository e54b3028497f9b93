"""A job as its trainer reads it. Each trainer subclasses this with its own arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar, cast

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.batch import StepSizes, split_of
from rltui.trainers.trainer import Job, KeyHelp, NotModelledError

if TYPE_CHECKING:
    from rltui.findings import Finding, Fix
    from rltui.trainers.kit.keys import Keys
    from rltui.trainers.kit.problems import Problem
    from rltui.trainers.kit.releases import KitRelease
    from rltui.trainers.kit.settings import Settings
    from rltui.workload.batch import BatchSplit, SplitLevel
    from rltui.workload.model import ModelShape

R = TypeVar("R", bound="KitRelease")


class Layout(Generic[R]):
    """Whatever needs a value that is unknown or unusable raises UnusableValueError, which silences the asking rule.

    A `name` is a key under any of the spellings in `keys.yaml`. Only `step`, or else `split`, must be overridden.
    """

    breaks: ClassVar[Mapping[str, int]] = {}
    """The line of the batch tree that each rule's finding marks. Without any, its first key decides."""
    tells_warnings_elsewhere: ClassVar[bool] = True
    """Whether a warning of only a less likely release is worth an info, and its findings a note in the tree."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.release = cast("R", job.release)
        self.config = cast("Settings", job.config)
        self.traits = self.release.traits
        self.has: Callable[[str], bool] = self.traits.__contains__

    # Reading the job.

    def key(self, name: str) -> str:
        """As this release spells it."""
        return self.release.spelling.get(name, name)

    def knows(self, name: str) -> bool:
        return self.key(name) in self.config

    def keys(self, *names: str) -> tuple[str, ...]:
        """Those of them that this release has."""
        return tuple(map(self.key, filter(self.knows, names)))

    def size(self, name: str, default: int | None = None) -> int:
        return self.config.size(self.key(name), default)

    def size_if_known(self, name: str) -> int | None:
        return if_known(lambda: self.size(name))

    def model_at(self, name: str) -> ModelShape:
        """The shape of the model that a key names."""
        if (shape := self.job.models.get(self.config.text(self.key(name)))) is None:
            raise UnusableValueError(self.key(name))
        return shape

    def modelled(self, name: str) -> ModelShape:
        """The same for a workload, whose user is told what is missing."""
        if (path := self.config.text(self.key(name))) not in self.job.models:
            raise NotModelledError(f"the shape of {path} isn't known: pass --model")
        return self.job.models[path]

    # The batch tree.

    def step(self) -> StepSizes:
        raise NotImplementedError

    def split(self) -> BatchSplit:
        """Unmarked. Override it where a step isn't prompts, updates, ranks and passes."""
        return split_of(self.step())

    def broken_level(self, finding: Finding, tree: Sequence[SplitLevel]) -> int | None:
        if self.breaks:
            return self.breaks.get(finding.id)
        key = finding.keys[0] if finding.keys and finding.category == "batch-split" else None
        return max((at for at, level in enumerate(tree) if key in level.keys), default=None)

    def break_note(self, finding: Finding) -> str:
        return "; ".join((finding.title, *(fix.text for fix in finding.fixes[:2])))

    # The main keys.

    def key_help(self, keys: Keys) -> Sequence[KeyHelp]:
        situations = self.situations()
        return [
            KeyHelp(self.key(line.name), line.group, line.text_in(situations), line.choices or self.choices(line.name))
            for line in keys.help
            if self.shows(line.name)
        ]

    def shows(self, name: str) -> bool:
        """Whether a key with help applies to this job. It must not raise."""
        return self.knows(name)

    def situations(self) -> Collection[str]:
        """The names under `when` in `keys.yaml` that hold for this job."""
        return self.traits

    def choices(self, name: str) -> tuple[object, ...]:
        """Where the release, not `keys.yaml`, says what they are."""
        return ()

    def can_turn(self, key: str) -> bool:
        """Whether a knob's key is there to be changed."""
        return key in self.config

    # Findings and fixes.

    @property
    def most_fixes(self) -> int:
        return 4

    @property
    def most_fixes_elsewhere(self) -> int:
        """For what only a less likely release finds. Lower it where an edit has many releases to judge."""
        return self.most_fixes

    def short(self, key: str) -> str:
        """How a key is written in a sentence."""
        return key

    def offered(self, fix: Fix) -> Fix:
        """A fix that was found to work, as the user gets it."""
        return fix

    def doubt(self, problem: Problem) -> str | None:
        """A sentence on why an error may not be one, such as a file that wasn't read. It is then a warning."""
        return None

    def config_under(self, rival: R) -> Settings:
        """The job's settings as another possible release would have them."""
        return self.config.with_defaults(rival.other_defaults)
