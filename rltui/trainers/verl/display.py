"""How a verl job is shown: its batch tree, and which of the main keys apply to it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial

from rltui.findings import Finding
from rltui.trainers.checks import if_known
from rltui.trainers.verl import keys
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, OLD_LOG_PROBS, REFERENCE, REWARD
from rltui.workload.batch import BatchSplit, SplitLevel

Describe = Callable[[VerlLayout], SplitLevel | None]


class ShownLayout(VerlLayout):
    def split(self) -> BatchSplit:
        if self.release.unfamiliar:
            return BatchSplit(tree=(SplitLevel("Not known for this code", note=f"{self.release.unfamiliar}."),))
        is_counted = if_known(self.is_dynamic) is False
        return BatchSplit(
            world_size=if_known(lambda: self.world),
            data_parallel=if_known(self.data_parallel),
            prompts_per_step=if_known(lambda: self.prompts),
            samples_per_step=if_known(lambda: self.samples),
            updates_per_step=if_known(lambda: _mini_batches(self) * self.epochs()) or None,
            micro_batch_per_gpu=(if_known(self.micro) or None) if is_counted else None,
            grad_accumulation=(if_known(lambda: _passes(self)) or None) if is_counted else None,
            tree=() if self.config.is_trial else tuple(self._levels.values()),
        )

    @cached_property
    def _levels(self) -> dict[Describe, SplitLevel]:
        """Those whose numbers are known."""
        every: Sequence[Describe] = (_samples_level, _updates_level, _ranks_level, _passes_level, _critic_level)
        return {describe: level for describe in every if (level := if_known(partial(describe, self)))}

    def broken_level(self, finding: Finding, tree: Sequence[SplitLevel]) -> int | None:
        describe = None if self.release.unfamiliar else _level_of(finding)
        return next((at for at, each in enumerate(self._levels) if each is describe), None)

    def break_note(self, finding: Finding) -> str:
        key = finding.keys[0]
        values = sorted(size for fix in finding.fixes if isinstance(size := fix.set.get(key), int))
        nearest = f" Nearest valid {key.rpartition('.')[2]}: {', '.join(map(str, values))}." if values else ""
        return f"{finding.title}.{nearest}"

    def shows(self, name: str) -> bool:
        lacks_owner = name.startswith("critic.") and CRITIC_UPDATE not in self.stages
        return name in self.config and name not in self._unused_keys and not lacks_owner

    @cached_property
    def _unused_keys(self) -> set[str]:
        unused = {keys.GROUP, keys.AGENTS} - {self.group_key}
        if not self.is_set(keys.GEN_BATCH):
            unused.add(keys.GEN_BATCH)
        if not (if_known(self.epochs) and (self.has("actor-epochs") or self.has("engine-workers"))):
            unused.add(f"{keys.ACTOR}.ppo_epochs")
        for stage in (ACTOR_UPDATE, OLD_LOG_PROBS, REFERENCE, CRITIC_UPDATE, REWARD):
            unused |= {stage.budget_key, stage.per_gpu_key, stage.global_key}
            if stage in self.stages:
                by_tokens = if_known(partial(self.is_dynamic, stage))
                unused -= {stage.budget_key if by_tokens else if_known(partial(self.micro_key, stage))}
        return unused

    def situations(self) -> Collection[str]:
        counts_prompts = if_known(lambda: self.n) == if_known(lambda: self.group) and self.has("validates")
        holding = {
            "searches": if_known(lambda: self.searches),
            "actor-counts-prompts": counts_prompts,
            "critic-counts-prompts": counts_prompts and self.has("optional-entropy"),
        }
        return [name for name, holds in holding.items() if holds]

    def choices(self, name: str) -> tuple[object, ...]:
        if name == keys.ENGINE:
            return ("vllm", "sglang") if self.has("validates-mini-batch") else ("vllm", "hf")
        return self.release.code.estimators if name == keys.ESTIMATOR else ()

    def can_turn(self, key: str) -> bool:
        """0.9 reads a token budget for its critic that its config lacks."""
        return key in self.config or key.endswith("token_len_per_gpu")


def _mini_batches(layout: VerlLayout) -> int:
    return -(-layout.rank_samples() // layout.mini()) if layout.mini() else 0


def _held(layout: VerlLayout) -> int:
    """Samples in a full update on one rank."""
    return min(layout.mini(), if_known(layout.rank_samples) or layout.mini())


def _passes(layout: VerlLayout) -> int:
    return -(-_held(layout) // layout.micro()) if layout.micro() else 0


def _samples_level(layout: VerlLayout) -> SplitLevel:
    note = ""
    if layout.prompts_key != layout.loaded_key:
        loaded = layout.config.size(layout.loaded_key)
        note = f"Generates {loaded:,} prompts at a time until enough groups pass the filter."
    text = f"{layout.prompts:,} prompts x {layout.group} = {layout.samples:,}"
    return SplitLevel(text + " samples" * (len(text) <= 24), 0, (layout.prompts_key, layout.group_key), note=note)


def _updates_level(layout: VerlLayout) -> SplitLevel:
    size = (if_known(lambda: _held(layout) * layout.data_parallel()) or 0) or layout.mini_total()
    count = -(-(if_known(lambda: layout.trained_samples) or layout.samples) // size)
    epochs = f", {layout.epochs()} epochs" * (layout.epochs() > 1)
    return SplitLevel(f"{_counted(count, 'update')} of {size:,}{epochs}", 1, (ACTOR_UPDATE.mini_key,))


def _ranks_level(layout: VerlLayout) -> SplitLevel:
    sharers, involved = layout.replica_size(ACTOR_UPDATE), (*keys.GPU_KEYS, *layout.parallel_keys(ACTOR_UPDATE))
    if layout.world % sharers:
        return SplitLevel(f"{_counted(layout.world, 'GPU')} in groups of {sharers}", 2, involved)
    ranks = _counted(layout.world, "GPU") if sharers == 1 else f"{layout.data_parallel()} x {sharers} GPUs,"
    return SplitLevel(
        f"{ranks} x {_held(layout):,}" if sharers == 1 else f"{ranks} {_held(layout):,} each", 2, involved
    )


def _passes_level(layout: VerlLayout) -> SplitLevel:
    if layout.is_dynamic():
        return SplitLevel(f"passes of ≤{layout.budget(ACTOR_UPDATE):,} tokens", 3, (ACTOR_UPDATE.budget_key,))
    if not layout.is_set(layout.micro_key()):
        return SplitLevel("no micro-batch size", 3, (layout.micro_key(),))
    return SplitLevel(
        f"{_counted(_passes(layout), 'micro-batch', 'es')} of {layout.micro():,}", 3, (layout.micro_key(),)
    )


def _critic_level(layout: VerlLayout) -> SplitLevel | None:
    if not layout.has_critic:
        return None
    size = layout.mini(CRITIC_UPDATE) * layout.data_parallel(CRITIC_UPDATE)
    passes = (
        "by tokens"
        if layout.is_dynamic(CRITIC_UPDATE)
        else f"micro {if_known(lambda: layout.micro(CRITIC_UPDATE)) or '?'}"
    )
    return SplitLevel(f"critic: mini {size:,}, {passes}", 1, (CRITIC_UPDATE.mini_key, layout.micro_key(CRITIC_UPDATE)))


def _counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{plural * (count != 1)}"


def _level_of(finding: Finding) -> Describe | None:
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
