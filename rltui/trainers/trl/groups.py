"""The batch arithmetic of GRPO, and of RLOO since it was rebuilt on GRPO's trainer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rltui.findings import Effect, Finding, Fix, Severity
from rltui.trainers.checks import change, divisors, if_known
from rltui.trainers.config import Config
from rltui.trainers.trainer import Job
from rltui.trainers.trl.mending import Turn, mend, valid_values
from rltui.trainers.trl.processes import processes
from rltui.trainers.trl.release import TrlRelease, release_of
from rltui.workload.batch import BatchSplit, SplitLevel

MICRO, ACCUMULATION, GROUP = "per_device_train_batch_size", "gradient_accumulation_steps", "num_generations"
GENERATION_BATCH, GENERATION_STEPS = "generation_batch_size", "steps_per_generation"
EVAL_MICRO, EVAL_GROUP = "per_device_eval_batch_size", "num_generations_eval"


@dataclass(frozen=True)
class Groups:
    release: TrlRelease
    config: Config
    world: int

    @property
    def group(self) -> int:
        return self.config.size(GROUP)

    @property
    def micro(self) -> int:
        """Samples in one pass. The first GRPO counted prompts."""
        return self.config.size(MICRO) * (1 if self.release.has("repeats_prompts") else self.group)

    def chosen(self, key: str) -> int | None:
        return self.config.size(key) if self.release.uses(key) and self.config.get(key) is not None else None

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
        return self.samples if self.release.has("accumulation_counts") else self.micro * self.world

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
        grouped = self.release.has("repeats_prompts")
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
        return mend(self.config, lambda config: replace(self, config=config).broken(), rule, turns)


def groups_of(job: Job) -> Groups:
    return Groups(release_of(job), job.config, processes(job).total)


def micro_batch_effect(job: Job) -> Effect:
    """Trading micro-batch for accumulation reweights samples where the loss is a mean over a micro-batch's tokens."""
    release, loss = release_of(job), job.config.values.get("loss_type")
    token_mean = loss == "bnpo" if loss else release.has("token_mean_loss")
    return "weighting" if token_mean or release.algorithm == "ppo" else "none"


def keeping_global_batch(job: Job, micro: int) -> dict[str, int]:
    """What must change with the micro-batch for each step and update to hold the same samples."""
    old = job.config.size(MICRO)
    scaled = [ACCUMULATION]
    if release_of(job).uses(GENERATION_STEPS) and job.config.get(GENERATION_STEPS):
        scaled.append(GENERATION_STEPS)
    return {key: job.config.size(key) * old // micro for key in scaled}


def micro_batches_keeping_global_batch(job: Job) -> list[int]:
    old, totals = job.config.size(MICRO), keeping_global_batch(job, 1).values()
    return [micro for micro in divisors(min(totals)) if micro != old and not any(total % micro for total in totals)]


def _finding(job: Job, rule: str, severity: Severity, title: str, cause: str, *keys: str) -> Finding:
    count = processes(job)
    if count.assumed and rule != "small-group":
        severity, cause = "warning", f"{cause} This assumes {count.total} training GPUs."
    return Finding(rule, severity, "batch-split", title, cause, (*keys, *count.keys[:1]))


def _validation(release: TrlRelease, trait: str) -> tuple[str, ...]:
    in_config = release.uses(GENERATION_STEPS)
    return release.cite(
        "trainer/{}_config.py, __post_init__" if in_config else "trainer/{}_trainer.py, __init__", trait
    )


def group_has_two_samples(job: Job) -> Iterator[Finding]:
    release = release_of(job)
    if job.config.size(GROUP) < 2:
        refused = release.has("checks_train_batch")
        outcome = "The trainer refuses it." if refused else "Its advantage is NaN, so the loss is too."
        title = f"num_generations is 1, but {release.algorithm.upper()} needs at least 2"
        cause = f"A sample is scored against the others of its group. {outcome}"
        fixes = if_known(lambda: groups_of(job).fixes("small-group", Turn(GROUP))) or (
            change(GROUP, 1, 2, "experiment"),
        )
        severity: Severity = "error" if refused else "warning"
        sources = _validation(release, "checks_train_batch")
        yield Finding("small-group", severity, "batch-split", title, cause, (GROUP,), fixes=fixes, sources=sources)


def generation_is_sized_once(job: Job) -> Iterator[Finding]:
    release, keys = release_of(job), (GENERATION_BATCH, GENERATION_STEPS)
    if all(release.uses(key) and job.config.get(key) is not None for key in keys):
        fixes = tuple(Fix(f"Remove {key}", unset=(key,)) for key in reversed(keys))
        title, cause = f"{keys[0]} and {keys[1]} are both set", "Each gives the other, so TRL refuses both at once."
        sources = _validation(release, "accumulation_counts")
        yield Finding(
            "generation-sized-twice", "error", "batch-split", title, cause, keys, fixes=fixes, sources=sources
        )


def samples_make_whole_groups(job: Job) -> Iterator[Finding]:
    split, rule = groups_of(job), "uneven-groups"
    if split.generated_at_once % split.group == 0:
        return
    per_pass = f"{processes(job).label} x {split.micro}"
    turns = [Turn(GROUP, among=divisors(split.generated_at_once))]
    if not split.release.has("accumulation_counts"):
        key, cause = MICRO, f"Each micro-batch is generated by itself: {per_pass}. Accumulation doesn't count."
        same = if_known(lambda: micro_batches_keeping_global_batch(job))
        if same:
            turns.insert(0, Turn(MICRO, micro_batch_effect(job), same, lambda micro: keeping_global_batch(job, micro)))
    elif split.chosen(GENERATION_BATCH):
        key, cause = GENERATION_BATCH, "generation_batch_size counts samples over all GPUs."
    else:
        key = GENERATION_STEPS if split.chosen(GENERATION_STEPS) else ACCUMULATION
        cause = f"A step generates {per_pass} x {split.passes} ({key}) samples."
    turns += [_batch_turn(split)] if key == GENERATION_BATCH else map(Turn, dict.fromkeys((key, MICRO)))
    title = f"A batch of {split.generated_at_once:,} doesn't make whole groups of {split.group}"
    yield replace(
        _finding(job, rule, "error", title, cause, *dict.fromkeys((GROUP, MICRO, key))),
        fixes=split.fixes(rule, *turns),
        sources=_validation(split.release, "checks_train_batch"),
    )


def _batch_turn(split: Groups) -> Turn:
    unit = split.micro * split.world
    near = split.samples // unit
    return Turn(GENERATION_BATCH, among=[unit * count for count in range(max(1, near - 64), near + 64)])


def generation_batch_fills_passes(job: Job) -> Iterator[Finding]:
    split, rule = groups_of(job), "uneven-generation-batch"
    unit = split.micro * split.world
    if split.samples % unit == 0:
        return
    title = f"generation_batch_size {split.samples:,} is no multiple of {split.world} x {split.micro} = {unit}"
    cause = "It must fill whole micro-batches on every GPU."
    severity: Severity = "error"
    trait = "checks_train_batch"
    if split.release.has("floors_generation_batch") and split.samples % split.micro == 0:
        trait, loaded = "floors_generation_batch", split.passes * unit
        if loaded and loaded % split.group == 0:
            severity, cause = "warning", f"This release silently generates only {loaded:,} samples a step."
        else:
            cause = f"This release lets it pass, floors it to {loaded:,} samples, and fails in the first step."
    same = if_known(lambda: micro_batches_keeping_global_batch(job)) or [split.micro]
    keep = Turn(MICRO, micro_batch_effect(job), same, lambda micro: keeping_global_batch(job, micro))
    yield replace(
        _finding(job, rule, severity, title, cause, GENERATION_BATCH, MICRO),
        fixes=split.fixes(rule, keep, _batch_turn(split)),
        sources=_validation(split.release, trait),
    )


def evaluation_makes_whole_groups(job: Job) -> Iterator[Finding]:
    split, rule = groups_of(job), "uneven-eval-groups"
    if rule not in split.broken():
        return
    micro, checked = job.config.size(EVAL_MICRO), split.release.has("checks_eval_batch")
    title = f"{micro * split.world:,} evaluation samples don't make whole groups of {split.eval_group}"
    late = "" if checked else " This release doesn't check it, and fails at the first evaluation."
    cause = f"Evaluation generates {split.world} x {micro} ({EVAL_MICRO}) samples at a time.{late}"
    key = EVAL_GROUP if split.chosen(EVAL_GROUP) else GROUP
    reach = range(1, micro + min(split.eval_group, 4096) + 1)[-8192:]
    yield replace(
        _finding(job, rule, "error" if checked else "warning", title, cause, EVAL_MICRO, key, "eval_strategy"),
        fixes=split.fixes(rule, Turn(EVAL_MICRO, "none", reach), Turn(key, "experiment" if key == GROUP else "none")),
        sources=_validation(split.release, "checks_eval_batch"),
    )


GROUP_CHECKS = (
    group_has_two_samples,
    generation_is_sized_once,
    samples_make_whole_groups,
    generation_batch_fills_passes,
    evaluation_makes_whole_groups,
)


def group_split(job: Job) -> BatchSplit:
    split = if_known(lambda: groups_of(job))
    if split is None:
        alone = Groups(release_of(job), job.config, 1)
        accumulation = if_known(lambda: job.config.size(ACCUMULATION))
        return BatchSplit(micro_batch_per_gpu=if_known(lambda: alone.micro), grad_accumulation=accumulation)
    return BatchSplit(
        world_size=split.world,
        data_parallel=split.world,
        prompts_per_step=if_known(lambda: None if split.samples % split.group else split.samples // split.group),
        samples_per_step=if_known(lambda: split.samples),
        updates_per_step=if_known(lambda: _updates(split)),
        micro_batch_per_gpu=if_known(lambda: split.micro),
        grad_accumulation=if_known(lambda: job.config.size(ACCUMULATION)),
        tree=if_known(lambda: tuple(_tree(job, split))) or (),
    )


def _updates(split: Groups) -> float:
    updates = split.iterations * split.passes / split.config.size(ACCUMULATION)
    return int(updates) if updates.is_integer() else updates


def _tree(job: Job, split: Groups) -> Iterator[SplitLevel]:
    def level(text: str, depth: int, keys: tuple[str, ...], problems: list[Finding], note: str = "") -> SplitLevel:
        if not problems:
            return SplitLevel(text, depth, keys, note=note)
        return SplitLevel(
            text, depth, problems[0].keys, True, f"{problems[0].title}. {valid_values(problems[0].fixes)}"
        )

    accumulation, at_once = job.config.size(ACCUMULATION), split.generated_at_once
    prompts = f"{split.samples / split.group:,.2f}".rstrip("0").rstrip(".")
    problems = [*group_has_two_samples(job), *samples_make_whole_groups(job)]
    note = f"generated {at_once:,} at a time" if at_once != split.samples else ""
    yield level(
        f"{prompts} prompt{'s' * (prompts != '1')} x {split.group} = {split.samples:,} samples",
        0,
        (GROUP,),
        problems,
        note,
    )
    updates, per_gpu = _updates(split), split.micro * accumulation
    note = f"each sample is used {split.iterations} times (num_iterations)" if split.iterations > 1 else ""
    problems = [*generation_is_sized_once(job), *generation_batch_fills_passes(job)]
    yield level(
        f"{updates:.4g} update{'s' * (updates != 1)} of {per_gpu * split.world:,}", 1, (ACCUMULATION,), problems, note
    )
    yield level(f"{processes(job).label} x {per_gpu:,}", 2, processes(job).keys, [])
    yield level(f"{accumulation} micro-batch{'es' * (accumulation > 1)} of {split.micro}", 3, (MICRO, ACCUMULATION), [])
    if if_known(lambda: split.evaluates):
        samples = job.config.size(EVAL_MICRO) * split.world
        text = f"eval: {samples:,} in groups of {split.eval_group}"
        yield level(text, 0, (EVAL_MICRO,), list(evaluation_makes_whole_groups(job)))
