"""The batch split: its numbers, and the tree that shows where it breaks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from rltui.findings import Finding
from rltui.trainers.checks import if_known
from rltui.trainers.trainer import Job
from rltui.trainers.verl import keys
from rltui.trainers.verl.repairs import problems_of, proven
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE
from rltui.workload.batch import BatchSplit, SplitLevel


def batch_split(job: Job) -> BatchSplit:
    run = Run.of(job)
    if job.release.unfamiliar:
        level = SplitLevel("Not known for this code", note=f"{job.release.unfamiliar}.")
        return BatchSplit(tree=(level,))
    is_counted = if_known(run.is_dynamic) is False
    return BatchSplit(
        world_size=if_known(lambda: run.world),
        data_parallel=if_known(run.data_parallel),
        prompts_per_step=if_known(lambda: run.prompts),
        samples_per_step=if_known(lambda: run.samples),
        updates_per_step=if_known(lambda: _mini_batches(run) * run.epochs()) or None,
        micro_batch_per_gpu=(if_known(run.micro) or None) if is_counted else None,
        grad_accumulation=(if_known(lambda: _passes(run)) or None) if is_counted else None,
        tree=() if run.config.is_trial else tuple(_tree(run)),
    )


def _mini_batches(run: Run) -> int:
    return -(-run.rank_samples() // run.mini()) if run.mini() else 0


def _held(run: Run) -> int:
    """Samples in a full update on one rank."""
    return min(run.mini(), if_known(run.rank_samples) or run.mini())


def _passes(run: Run) -> int:
    return -(-_held(run) // run.micro()) if run.micro() else 0


def _samples_level(run: Run) -> SplitLevel:
    note = ""
    if run.prompts_key != run.loaded_key:
        note = f"Generates {run.config.size(run.loaded_key):,} prompts at a time until enough groups pass the filter."
    text = f"{run.prompts:,} prompts x {run.group} = {run.samples:,}"
    return SplitLevel(text + " samples" * (len(text) <= 24), 0, (run.prompts_key, run.group_key), note=note)


def _updates_level(run: Run) -> SplitLevel:
    size = (if_known(lambda: _held(run) * run.data_parallel()) or 0) or run.mini_total()
    count = -(-(if_known(lambda: run.trained_samples) or run.samples) // size)
    epochs = f", {run.epochs()} epochs" * (run.epochs() > 1)
    return SplitLevel(f"{_counted(count, 'update')} of {size:,}{epochs}", 1, (ACTOR_UPDATE.mini_key,))


def _ranks_level(run: Run) -> SplitLevel:
    sharers, involved = run.replica_size(ACTOR_UPDATE), (*keys.GPU_KEYS, *run.parallel_keys(ACTOR_UPDATE))
    if run.world % sharers:
        return SplitLevel(f"{_counted(run.world, 'GPU')} in groups of {sharers}", 2, involved)
    ranks = _counted(run.world, "GPU") if sharers == 1 else f"{run.data_parallel()} x {sharers} GPUs,"
    return SplitLevel(f"{ranks} x {_held(run):,}" if sharers == 1 else f"{ranks} {_held(run):,} each", 2, involved)


def _passes_level(run: Run) -> SplitLevel:
    if run.is_dynamic():
        return SplitLevel(f"passes of ≤{run.budget(ACTOR_UPDATE):,} tokens", 3, (ACTOR_UPDATE.budget_key,))
    if not run.is_set(run.micro_key()):
        return SplitLevel("no micro-batch size", 3, (run.micro_key(),))
    return SplitLevel(f"{_counted(_passes(run), 'micro-batch', 'es')} of {run.micro():,}", 3, (run.micro_key(),))


def _critic_level(run: Run) -> SplitLevel | None:
    if not run.has_critic:
        return None
    size = run.mini(CRITIC_UPDATE) * run.data_parallel(CRITIC_UPDATE)
    passes = (
        "by tokens" if run.is_dynamic(CRITIC_UPDATE) else f"micro {if_known(lambda: run.micro(CRITIC_UPDATE)) or '?'}"
    )
    return SplitLevel(f"critic: mini {size:,}, {passes}", 1, (CRITIC_UPDATE.mini_key, run.micro_key(CRITIC_UPDATE)))


def _counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{plural * (count != 1)}"


def _level_of(finding: Finding) -> Callable[[Run], SplitLevel | None] | None:
    key = finding.keys[0] if finding.keys else ""
    if finding.id == "verl-parallel-grid":
        return _ranks_level if key.startswith(keys.ACTOR) else None
    if finding.category != "batch-split" and key != ACTOR_UPDATE.budget_key:
        return None
    if key.startswith("critic."):
        return _critic_level
    if finding.id in ("verl-mini-batch-split", "verl-mini-batch-floored"):
        return _ranks_level
    if key == ACTOR_UPDATE.mini_key:
        return _updates_level
    return _passes_level if "micro_batch" in key or "dynamic" in key or "token_len" in key else _samples_level


def _tree(run: Run) -> Iterator[SplitLevel]:
    problems = problems_of(run)
    for describe in (_samples_level, _updates_level, _ranks_level, _passes_level, _critic_level):
        if level := if_known(partial(describe, run)):
            yield _marked(level, [each for each in problems if _level_of(each) is describe], run)


def _marked(level: SplitLevel, own: Sequence[Finding], run: Run) -> SplitLevel:
    if not own:
        return level
    worst = min(own, key=lambda finding: finding.severity != "error")
    key = worst.keys[0]
    values = sorted(size for fix in proven(worst, run) if isinstance(size := fix.set.get(key), int))
    nearest = f" Nearest valid {key.rpartition('.')[2]}: {', '.join(map(str, values))}." if values else ""
    return replace(level, broken=worst.severity == "error", note=f"{worst.title}.{nearest}")
