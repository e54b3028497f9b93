"""prime-rl's arithmetic: a step is one update, whose samples are packed into rows for the trainer's GPUs."""

from __future__ import annotations

from functools import cached_property

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.layout import Layout
from rltui.trainers.prime_rl import keys
from rltui.trainers.prime_rl.releases import PrimeRelease
from rltui.workload.batch import BatchSplit, SplitLevel

_SHARED_BY = {name: shared for shared, names in keys.SHARED.items() for name in names}


class PrimeRl(Layout[PrimeRelease]):
    def is_written(self, name: str) -> bool:
        return self.key(name) in self.config.origins and self.config.values.get(self.key(name)) is not None

    def deciding(self, name: str) -> str:
        """The key whose value a process gets for one of its own: that, or the top-level one."""
        shared = _SHARED_BY.get(name, "")
        if not self.is_written(shared):
            return self.key(name)
        overrules = name == keys.MODEL and not self.has("shared-conflicts")
        return self.key(name) if self.is_written(name) and not overrules else shared

    def is_on(self, section: str) -> bool:
        return self.config.get(section) not in (None, False)

    @property
    def is_multi_node(self) -> bool:
        return self.config.text("deployment.type") == "multi_node"

    @cached_property
    def train_gpus(self) -> int:
        # Before 0.5 the GPUs were listed, so the newer key's default says nothing.
        if isinstance(listed := self.config.get("trainer_gpu_ids"), list) and listed:
            return len(listed)
        if self.is_multi_node:
            return self.size("deployment.num_train_nodes") * self.size(keys.GPUS_PER_NODE)
        return self.size(keys.TRAIN_GPUS)

    @property
    def infer_gpus(self) -> int:
        """On one node. Without `[inference]`, the server is somebody else's."""
        if not self.is_on("inference"):
            return 0
        if isinstance(listed := self.config.get("inference_gpu_ids"), list) and listed:
            return len(listed)
        return self.size(keys.GPUS_PER_NODE) if self.is_multi_node else self.config.integer(keys.INFER_GPUS)

    @property
    def teacher_gpus(self) -> int:
        return self.config.integer("deployment.num_teacher_gpus", 0)

    @property
    def samples(self) -> int | None:
        """None where a step is counted in tokens."""
        if self.is_written(keys.BATCH) or self.config.get(keys.TOKEN_BATCH) is None:
            return self.size(keys.BATCH, keys.USUAL_BATCH)
        return None

    @property
    def group(self) -> int:
        """An environment may have its own, and a mix has no one answer."""
        written = filter(self.config.origins.__contains__, keys.KEYS.spellings["orchestrator.train.source"])
        sources = next(map(self.config.get, written), None)
        tables = [each for each in sources if isinstance(each, dict)] if isinstance(sources, list) else []
        usual = self.size(keys.GROUP)
        first, *others = [each.get("group_size", each.get("rollouts_per_example", usual)) for each in tables or [{}]]
        if type(first) is not int or first < 1 or any(other != first for other in others):
            raise UnusableValueError(keys.GROUP)
        return first

    @property
    def row(self) -> int:
        return self.size(self.deciding(keys.ROW))

    def split(self) -> BatchSplit:
        samples, group = if_known(lambda: self.samples), if_known(lambda: self.group)
        world, together = if_known(lambda: self.train_gpus), if_known(lambda: self.size(keys.CONTEXT_PARALLEL, 1))
        ranks = world // together if world and together and not world % together else None
        prompts = samples // group if samples and group and not samples % group else None
        tokens = self.size_if_known(keys.TOKEN_BATCH) if samples is None else None
        step = f"{_shown(prompts)} prompts x {_shown(group)} = {_shown(samples)} samples"
        unit = ("GPU" if together == 1 else "group") + "s" * (ranks != 1)
        gpu_keys = self.keys(keys.TRAIN_GPUS, keys.CONTEXT_PARALLEL, keys.REPLICAS)
        tree = (
            SplitLevel(f"{tokens:,} tokens a step" if tokens else step, 0, self.keys(*_STEP_KEYS)),
            SplitLevel("1 update", 1),
            SplitLevel(f"{_shown(ranks)} trainer {unit}", 2, gpu_keys, note="Packed rows are shared out evenly"),
            SplitLevel(f"up to {_shown(if_known(lambda: self.row))} tokens a pass", 3, (self.deciding(keys.ROW),)),
        )
        return BatchSplit(world, ranks, prompts, samples, 1, tree=tree)

    def shows(self, name: str) -> bool:
        if name in _SHARED_BY:
            return self.knows(name) and self.is_written(name)
        if name.startswith("inference.") and self.config.values.get("inference") is None:
            return False
        if name in (keys.TRAIN_GPUS, keys.INFER_GPUS) or name.endswith("_nodes"):
            return self.knows(name) and name.endswith("_nodes") == (if_known(lambda: self.is_multi_node) or False)
        return self.knows(name)

    def choices(self, name: str) -> tuple[object, ...]:
        field = self.release.schema.fields.get(self.key(name), {})
        return () if field.get("kinds") else tuple(field.get("choices", ()))

    def short(self, key: str) -> str:
        return key.removeprefix("orchestrator.").removeprefix("deployment.")


_STEP_KEYS = (keys.BATCH, keys.GROUP, keys.TOKEN_BATCH)


def _shown(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"
