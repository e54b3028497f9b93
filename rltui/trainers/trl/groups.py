"""The batch arithmetic of GRPO, and of RLOO since it was rebuilt on GRPO's trainer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import gcd

from rltui.findings import Effect, Fix
from rltui.trainers.checks import divisors, if_known
from rltui.trainers.config import Config, Unknown
from rltui.trainers.memo import by_identity
from rltui.trainers.trainer import Job
from rltui.trainers.trl.mending import Turn, mend
from rltui.trainers.trl.processes import processes
from rltui.trainers.trl.release import release_of

MICRO, ACCUMULATION, GROUP = "per_device_train_batch_size", "gradient_accumulation_steps", "num_generations"
GENERATION_BATCH, GENERATION_STEPS = "generation_batch_size", "steps_per_generation"
EVAL_MICRO, EVAL_GROUP = "per_device_eval_batch_size", "num_generations_eval"
_KEYS = (
    MICRO,
    ACCUMULATION,
    GROUP,
    GENERATION_BATCH,
    GENERATION_STEPS,
    EVAL_MICRO,
    EVAL_GROUP,
    "eval_strategy",
    "num_iterations",
)
_TRAITS = frozenset({"repeats_prompts", "accumulation_counts"})


@dataclass(frozen=True)
class Groups:
    """Only what the arithmetic reads, so that releases that agree share one search for fixes."""

    traits: frozenset[str]
    settings: tuple[tuple[str, object], ...]
    world: int

    @cached_property
    def config(self) -> Config:
        return Config(dict(self.settings))

    def with_config(self, config: Config) -> Groups:
        return Groups(self.traits, tuple(config.values.items()), self.world)

    @property
    def group(self) -> int:
        return self.config.size(GROUP)

    @property
    def micro(self) -> int:
        """Samples in one pass. The first GRPO counted prompts."""
        return self.config.size(MICRO) * (1 if "repeats_prompts" in self.traits else self.group)

    def chosen(self, key: str) -> int | None:
        return self.config.size(key) if self.config.get(key) is not None else None

    @property
    def passes(self) -> int:
        """Micro-batches on each GPU in one step."""
        if batch := self.chosen(GENERATION_BATCH):
            return batch // (self.micro * self.world)
        return self.chosen(GENERATION_STEPS) or self.config.size(ACCUMULATION)

    @property
    def samples(self) -> int:
        return self.chosen(GENERATION_BATCH) or self.micro * self.world * self.passes

    @property
    def generated_at_once(self) -> int:
        return self.samples if "accumulation_counts" in self.traits else self.micro * self.world

    @property
    def iterations(self) -> int:
        return self.chosen("num_iterations") or 1

    @property
    def evaluates(self) -> bool:
        return self.config.get("eval_strategy", "no") not in ("no", False)

    @property
    def eval_group(self) -> int:
        return self.chosen(EVAL_GROUP) or self.group

    def broken(self) -> set[str]:
        grouped = "repeats_prompts" in self.traits
        rules = {
            "small-group": lambda: self.group < 2,
            "uneven-groups": lambda: self.generated_at_once % self.group,
            "uneven-generation-batch": lambda: self.samples % (self.micro * self.world),
            "uneven-eval-groups": lambda: (
                grouped and self.evaluates and self.config.size(EVAL_MICRO) * self.world % self.eval_group
            ),
        }
        return {rule for rule, fails in rules.items() if if_known(fails)}

    def fixes(self, rule: str, *turns: Turn) -> tuple[Fix, ...]:
        return _fixes(self, rule, turns)


@lru_cache(maxsize=64)
def _fixes(split: Groups, rule: str, turns: tuple[Turn, ...]) -> tuple[Fix, ...]:
    return mend(split.config, lambda config: split.with_config(config).broken(), rule, turns)


@by_identity
def groups_of(job: Job, world: int | None = None) -> Groups:
    release = release_of(job)
    values = ((key, job.config.values.get(key)) for key in _KEYS if release.uses(key))
    settings = tuple(
        (key, value if type(value) in (int, str) else _plain(value)) for key, value in values if value is not None
    )
    return Groups(release.traits & _TRAITS, settings, world or processes(job).total)


def _plain(value: object) -> object:
    """A float equals its int and a bool equals 0 or 1, which would mix up cached results; a list can't be cached."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return "no" if value is False else Unknown(str(value))


def micro_batch_effect(job: Job) -> Effect:
    """Trading micro-batch for accumulation reweights samples where the loss is a mean over a micro-batch's tokens."""
    release, loss = release_of(job), job.config.values.get("loss_type")
    token_mean = loss == "bnpo" if loss else release.has("token_mean_loss")
    return "weighting" if token_mean or release.algorithm == "ppo" else "none"


def same_global_batch(job: Job) -> Turn:
    """The other micro-batches at which each step and update can hold the same samples."""
    config, steps = job.config, release_of(job).uses(GENERATION_STEPS) and job.config.get(GENERATION_STEPS)
    against = (ACCUMULATION, GENERATION_STEPS) if steps else (ACCUMULATION,)
    sizes = divisors(config.size(MICRO) * gcd(*map(config.size, against)))
    return Turn(MICRO, micro_batch_effect(job), tuple(sizes) or (config.size(MICRO),), against)
