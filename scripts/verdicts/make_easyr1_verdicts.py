"""Record what EasyR1's own code says of generated arguments, for the tests to replay.

python -m scripts.verdicts.make_easyr1_verdicts REPOSITORY

Its `main` merges the settings, then its trainer, workers and rollout are set up with Ray and torch mocked. One step's
batch is then cut by its `DataProto`, as the trainer and the workers would cut it.
"""

from __future__ import annotations

import argparse
import enum
import random
import re
import sys
from collections import Counter
from copy import deepcopy
from math import prod
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import MagicMock, patch

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from scripts.git_releases import git
from scripts.tables.make_easyr1_table import revisions
from scripts.verdicts.borrowed_code import Namespace
from scripts.verdicts.verdict_tables import write_verdicts

VERDICTS = Path(__file__).parents[2] / "tests/trainers/easyr1/verdicts.json"
LAUNCHES_PER_RELEASE = 120
CONFIGS = ("workers/actor", "workers/critic", "workers/reward", "workers/rollout", "workers", "trainer")
ODD_ARGUMENTS = (
    "data.seed=1.5",
    "data.seed='7'",
    "data.seed=null",
    "data.shuffle=off",
    "data.shuffle=perhaps",
    "data.sede=1",
    "+data.seed=1",
    "trainer.max_steps=",
    "trainer.max_steps=1e3",
    "trainer.logger=console",
    "trainer.logger=[console]",
    "trainer.experiment_name=12",
    "worker.actor.optim.lr=1e-5",
    "worker.actor.optim=3",
    "worker.actor.optim={lr: 1}",
    "worker.rollout.val_override_config.n=2",
    "algorithm.adv_estimator=rloo",
    "algorithm.adv_estimator=reinforce_plus_plus",
    "data.max_response_length=8000",
)


class Rows:
    """Stands in for a TensorDict."""

    def __init__(self, count: int) -> None:
        self.batch_size = [count]

    def chunk(self, chunks: int, dim: int) -> list[Rows]:
        return [Rows(self.batch_size[0] // chunks)] * chunks


def generated(rng: random.Random, ulysses: str, has_dynamic_batching: bool) -> list[str]:
    prompts = rng.choice((24, 48, 48, 64, 96, 96, 20))
    given: dict[str, object] = {
        "trainer.n_gpus_per_node": rng.choice((2, 4, 6, 8, 8)),
        "data.rollout_batch_size": prompts,
        "worker.rollout.n": rng.choice((1, 3, 4, 5, 8, 8, 8)),
        "worker.rollout.tensor_parallel_size": rng.choice((1, 2, 2, 2, 4)),
        "worker.actor.global_batch_size": rng.choice((prompts, prompts // 2, prompts // 4, prompts // 4, 3, 16)),
        "worker.actor.micro_batch_size_per_device_for_update": rng.choice((1, 1, 2, 4)),
        "worker.actor.micro_batch_size_per_device_for_experience": rng.choice((1, 2, 4, 8, 16)),
        f"worker.actor.{ulysses}": rng.choice((1, 1, 1, 2, 4)),
    }
    sometimes = {
        "worker.actor.fsdp.enable_cpu_offload": True,
        "worker.actor.fsdp.fsdp_size": 4,
        "trainer.nnodes": 2,
        "data.mini_rollout_batch_size": rng.choice((12, 16)),
    }
    given |= {key: value for key, value in sometimes.items() if rng.random() < 0.08}
    if has_dynamic_batching:
        given["worker.actor.dynamic_batching"] = rng.random() < 0.5
    return [f"{key}={value}" for key, value in given.items()] + [rng.choice(ODD_ARGUMENTS)] * (rng.random() < 0.3)


def load(repository: Path, revision: str) -> Namespace:
    def source(path: str) -> str:
        return git(repository, "show", f"{revision}:verl/{path}.py") or ""

    configs = sys.modules["configs"] = ModuleType("configs")
    vars(configs).update(get_abs_path=lambda path, **_: path, print=lambda *_: None)
    for folder in CONFIGS:
        exec(re.sub(r"(?m)^from \..*", "", source(f"{folder}/config")), vars(configs))
    code = Namespace(OmegaConf=OmegaConf, PPOConfig=configs.PPOConfig, RayWorkerGroup=None)
    names = re.findall(r'(?m)^    ([A-Z_]+) = "(\w+)"', source("trainer/core_algos") + source("trainer/ray_trainer"))
    code["AdvantageEstimator"] = enum.Enum("AdvantageEstimator", names, type=str)
    code.define(source("trainer/main"), "main")
    code.define(source("trainer/ray_trainer"), "RayPPOTrainer")
    code.define(source("workers/fsdp_workers"), "_init_config", "_init_dist_mesh", "_build_rollout")
    code.update(contextmanager=MagicMock(), torch=MagicMock())
    code.define(source("workers/rollout/vllm_rollout_spmd"), "vLLMRollout")
    code["field"] = lambda **_: None
    code.define(source("protocol"), "DataProto")
    code["DataProto"].__init__ = lambda self, batch, **_: vars(self).update(batch=batch, non_tensor_batch={})
    code["SamplingParams"] = lambda **_: None
    return code


def run(code: Namespace, arguments: list[str], ulysses: str) -> int:
    """The passes that one GPU makes in an update, were every sample of the greatest length."""
    with patch.object(sys, "argv", ["main.py", *arguments]):
        code["main"]()
    config = code["Runner"].remote.return_value.run.remote.call_args.args[0]
    world = config.trainer.n_gpus_per_node * config.trainer.nnodes

    def mesh(_: str, mesh_shape: tuple[int, ...], **__: Any) -> Any:
        if prod(mesh_shape) != world:
            raise ValueError("the mesh leaves GPUs out")
        return SimpleNamespace(size=lambda: world)

    code["init_device_mesh"] = mesh
    code["dist"].get_world_size.return_value = code["torch"].distributed.get_world_size.return_value = world
    others = ("tokenizer", "processor", "train_dataloader", "val_dataloader", "resource_pool_manager")
    roles = {getattr(code["Role"], name): None for name in ("ActorRollout", "RefPolicy", "Critic")}
    code["RayPPOTrainer"](config=config, role_worker_mapping=roles, **{name: MagicMock() for name in others})
    worker = MagicMock(config=deepcopy(config.worker), world_size=world)
    actor = worker.config.actor
    (code.get("_init_dist_mesh") or code["_init_config"])(worker, actor, "actor")
    code["_build_rollout"](worker)

    def batch(count: int) -> Any:
        return code["DataProto"](Rows(count))

    data = config.data
    batch(getattr(data, "mini_rollout_batch_size", None) or data.rollout_batch_size).chunk(world)
    own = batch(len(batch(data.rollout_batch_size * config.worker.rollout.n).chunk(world)[0]) * getattr(actor, ulysses))
    update = own.split(actor.global_batch_size_per_device)[0]
    if not getattr(actor, "dynamic_batching", False):
        own.split(actor.micro_batch_size_per_device_for_experience)
        update.split(actor.micro_batch_size_per_device_for_update)
    return int(len(update) // actor.micro_batch_size_per_device_for_update)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    rows = []
    reasons: Counter[tuple[str, str]] = Counter()
    for release, revision in revisions(repository).items():
        code, rng = load(repository, revision), random.Random(release)
        declared = vars(code["PPOConfig"]().worker.actor)
        ulysses = next(name for name in declared if name.startswith("ulysses"))
        for arguments in (generated(rng, ulysses, "dynamic_batching" in declared) for _ in range(LAUNCHES_PER_RELEASE)):
            try:
                passes: int | None = run(code, arguments, ulysses)
            except (AssertionError, ValueError, ZeroDivisionError, OmegaConfBaseException) as error:
                passes = None
                reasons[release, re.sub(r"\d+", "N", str(error).partition("\n")[0])[:70]] += 1
            rows.append((release, passes, arguments))
    write_verdicts(VERDICTS, rows)
    print(*(f"{release} refused {count}: {reason}" for (release, reason), count in sorted(reasons.items())), sep="\n")


if __name__ == "__main__":
    main()
