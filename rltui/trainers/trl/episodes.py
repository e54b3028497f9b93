"""The batch arithmetic of TRL's PPO, and of RLOO while it shared PPO's loop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rltui.findings import Finding, Severity
from rltui.trainers.checks import if_known
from rltui.trainers.config import Config
from rltui.trainers.trainer import Job
from rltui.trainers.trl.groups import ACCUMULATION, MICRO
from rltui.trainers.trl.mending import Turn, mend, valid_values
from rltui.trainers.trl.processes import processes
from rltui.trainers.trl.release import TrlRelease, release_of
from rltui.workload.batch import BatchSplit, SplitLevel

MINI_BATCHES, EPOCHS, LEAVE_ONE_OUT = "num_mini_batches", "num_ppo_epochs", "rloo_k"
FEWEST_WHITENED = 8


@dataclass(frozen=True)
class Episodes:
    release: TrlRelease
    config: Config

    @property
    def group(self) -> int:
        return self.config.size(LEAVE_ONE_OUT) if self.release.algorithm == "rloo" else 1

    @property
    def per_gpu(self) -> int:
        """Samples that each GPU generates in a step."""
        rounds = self.config.size(MINI_BATCHES) if self.release.has("mini_batches_multiply") else 1
        return self.config.size(MICRO) * self.config.size(ACCUMULATION) * rounds

    @property
    def mini_batch(self) -> int:
        return self.per_gpu // self.config.size(MINI_BATCHES)

    @property
    def micro(self) -> int:
        return max(1, min(self.config.size(MICRO), self.mini_batch))

    @property
    def updates(self) -> float:
        # The optimizer steps after every `ACCUMULATION` passes, wherever a mini-batch ends.
        passes = self.config.size(MINI_BATCHES) * -(-self.mini_batch // self.micro) * self.config.size(EPOCHS)
        updates = passes / self.config.size(ACCUMULATION)
        return int(updates) if updates.is_integer() else updates

    def broken(self) -> set[str]:
        whitens = self.release.algorithm == "ppo"
        rules = {
            "uneven-mini-batches": lambda: self.per_gpu % self.config.size(MINI_BATCHES),
            "uneven-groups": lambda: self.per_gpu % self.group,
            "small-group": lambda: not whitens and self.group < 2,
            "whitening": lambda: whitens and self.config.flag("whiten_rewards") and self.mini_batch < FEWEST_WHITENED,
            "short-micro-batch": lambda: self.mini_batch % self.micro,
        }
        return {rule for rule, fails in rules.items() if if_known(fails)}


def episodes_split_evenly(job: Job) -> Iterator[Finding]:
    release = release_of(job)
    split = Episodes(release, job.config)
    broken = split.broken()
    if not broken:
        return
    sizes = f"Each GPU generates {split.per_gpu} samples a step, from {MICRO} and {ACCUMULATION}."
    rules: dict[str, tuple[Severity, str, str, str]] = {
        "uneven-mini-batches": (
            "error",
            f"{split.per_gpu} samples don't make {job.config.size(MINI_BATCHES)} equal mini-batches",
            sizes,
            MINI_BATCHES,
        ),
        "uneven-groups": ("error", f"{split.per_gpu} samples don't make groups of {split.group}", sizes, LEAVE_ONE_OUT),
        "small-group": ("warning", "rloo_k is 1, so the loss is NaN", "The baseline divides by k - 1.", LEAVE_ONE_OUT),
        "whitening": (
            "error",
            f"whiten_rewards needs {FEWEST_WHITENED} samples a GPU in a mini-batch, not {split.mini_batch}",
            sizes,
            MINI_BATCHES,
        ),
        "short-micro-batch": (
            "warning",
            f"A mini-batch of {split.mini_batch} ends in a short micro-batch",
            f"Its last {split.mini_batch % split.micro} samples weigh as much as {split.micro} others.",
            MINI_BATCHES,
        ),
    }
    for rule, (severity, title, cause, key) in rules.items():
        if rule in broken:
            turns = map(Turn, (key, ACCUMULATION, MICRO))
            fixes = mend(job.config, lambda config: replace(split, config=config).broken(), rule, turns)
            keys, sources = (key, MICRO, ACCUMULATION), release.cite("trainer/{}_trainer.py, __init__", "episodes")
            yield Finding(rule, severity, "batch-split", title, cause, keys, fixes=fixes, sources=sources)


def episode_split(job: Job) -> BatchSplit:
    split, world = Episodes(release_of(job), job.config), if_known(lambda: processes(job).total)
    samples = if_known(lambda: split.per_gpu * processes(job).total)
    return BatchSplit(
        world_size=world,
        data_parallel=world,
        prompts_per_step=if_known(lambda: samples // split.group if samples and not samples % split.group else None),
        samples_per_step=samples,
        updates_per_step=if_known(lambda: split.updates),
        micro_batch_per_gpu=if_known(lambda: split.micro),
        grad_accumulation=if_known(lambda: job.config.size(ACCUMULATION)),
        tree=if_known(lambda: tuple(_tree(job, split))) or (),
    )


def _tree(job: Job, split: Episodes) -> Iterator[SplitLevel]:
    problems = {finding.id: finding for finding in episodes_split_evenly(job)}

    def level(text: str, depth: int, keys: tuple[str, ...], *rules: str) -> SplitLevel:
        found = next((problems[rule] for rule in rules if rule in problems), None)
        note = f"{found.title}. {valid_values(found.fixes)}" if found else ""
        return SplitLevel(text, depth, keys, found is not None and found.severity == "error", note)

    count, config = processes(job), job.config
    samples = split.per_gpu * count.total
    text = f"{samples // split.group:,} prompts x {split.group} = {samples:,} samples"
    yield level(text, 0, (LEAVE_ONE_OUT,) if split.group > 1 else (), "uneven-groups", "small-group")
    yield level(f"{count.label} x {split.per_gpu:,}", 1, count.keys)
    text = f"{config.size(EPOCHS)} epochs x {config.size(MINI_BATCHES)} mini of {split.mini_batch}"
    yield level(text, 2, (EPOCHS, MINI_BATCHES), "uneven-mini-batches", "whitening")
    text = f"{split.updates:g} updates of {config.size(ACCUMULATION)} x {split.micro}"
    yield level(text, 3, (MICRO, ACCUMULATION), "short-micro-batch")
