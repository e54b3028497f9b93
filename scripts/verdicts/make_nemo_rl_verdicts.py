"""Record what NeMo-RL's own code says of generated overrides, for the tests to replay. Needs torch and Hydra.

python -m scripts.verdicts.make_nemo_rl_verdicts REPOSITORY

Its override parser, `setup`, `Policy` and `BatchedDataDict` run on the stock config, with Ray and the workers mocked.
Each shard that `Policy` sends out is then cut into micro-batches as a worker would.
"""

from __future__ import annotations

import argparse
import os
import random
import re
from collections import Counter, UserDict
from functools import partial
from pathlib import Path
from typing import Any, cast
from unittest.mock import MagicMock, patch

import numpy as np
import torch
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from scripts.git_releases import read
from scripts.verdicts.borrowed_code import Namespace
from scripts.verdicts.verdict_tables import write_verdicts

VERDICTS = Path(__file__).parents[2] / "tests/trainers/nemo_rl/verdicts.json"
RELEASES = ("0.3.1", "0.4.0", "0.5.0", "0.6.0", "0.7.0")
LAUNCHES_PER_RELEASE = 70


class Section(dict[str, Any]):
    """Stands in for the pydantic models that 0.7 reads by attribute."""

    def __getattr__(self, name: str) -> Any:
        return self.get(name, MagicMock())


class SentError(Exception):
    """Carries the shards that `Policy` was about to send to its workers."""


class Cluster:
    def __init__(self, bundle_ct_per_node_list: list[int], **_: Any) -> None:
        self.gpus = sum(bundle_ct_per_node_list)

    def world_size(self) -> int:
        if self.gpus < 1:
            raise ValueError("Ray can't place workers on no GPUs")
        return self.gpus

    def get_master_address_and_port(self) -> tuple[str, int]:
        return "localhost", 0

    def __getattr__(self, name: str) -> Any:
        return MagicMock()


def generated(rng: random.Random) -> list[str]:
    gpus, nodes = rng.choice((4, 6, 8, 8)), rng.choice((1, 1, 2))
    batching = rng.choice(((True, False), (False, False), (False, False), (False, True), (rng.random() < 0.3, True)))
    overrides = {
        "cluster.gpus_per_node": gpus,
        "cluster.num_nodes": nodes,
        "grpo.num_prompts_per_step": rng.choice((12, 24, 24, 48, 20)),
        "grpo.num_generations_per_prompt": rng.choice((8, 16)),
        "policy.train_global_batch_size": rng.choice((48, 64, 96, 96, 192)),
        "policy.train_micro_batch_size": rng.choice((1, 2, 4, 8)),
        "policy.dtensor_cfg.tensor_parallel_size": rng.choice((1, 1, 2, 4)),
        "policy.sequence_packing.enabled": batching[0],
        "policy.dynamic_batching.enabled": batching[1],
    }
    if rng.random() < 0.4:
        overrides["policy.logprob_batch_size"] = rng.choice((2, 8, 16))
    if rng.random() < 0.3:
        overrides["policy.generation.colocated.enabled"] = False
        overrides["policy.generation.colocated.resources.gpus_per_node"] = rng.choice((2, 4, gpus))
        overrides["policy.generation.colocated.resources.num_nodes"] = rng.choice((1, 1, 1, 2))
    extras = ("loss_fn.force_on_policy_ratio=true", "grpo.batch_multiplier=2", "+grpo.val_period=5", "+grpo.note=1")
    return [f"{key}={value}" for key, value in overrides.items()] + [rng.choice(extras)] * (rng.random() < 0.2)


def load(repository: Path, release: str) -> Namespace:
    source = partial(read, repository, release)
    real = {"torch": torch, "np": np, "os": os, "cast": cast, "OmegaConf": OmegaConf, "RayVirtualCluster": Cluster}
    code = Namespace(
        **real, OverridesParser=OverridesParser, ConfigLoaderImpl=ConfigLoaderImpl, OverridesError=ValueError
    )
    code.define(source("nemo_rl/utils/config.py"), "parse_hydra_overrides")
    code.define(source("nemo_rl/algorithms/grpo.py"), "setup")
    code.define(source("nemo_rl/models/policy/lm_policy.py"), "Policy")
    code["NamedSharding"] = Namespace({"numpy": np}).run(source("nemo_rl/distributed/named_sharding.py"))[
        "NamedSharding"
    ]
    packing = MagicMock(get_packer=Namespace().run(source("nemo_rl/data/packing/algorithms.py"))["get_packer"])
    modules = {
        "torch": torch,
        "nemo_rl.data.packing": packing,
        "nemo_rl.data.multimodal_utils": MagicMock(PackedTensor=UserDict),
    }
    modules["typing_extensions"] = MagicMock(Self=Any)
    code["BatchedDataDict"] = Namespace(modules).run(source("nemo_rl/distributed/batched_data_dict.py"))[
        "BatchedDataDict"
    ]
    code["stock"] = source("examples/configs/grpo_math_1B.yaml")
    code["Policy"].__del__ = code["Policy"].__getattr__ = lambda *_: MagicMock()
    return code


def run(code: Namespace, overrides: list[str]) -> int:
    """The data-parallel size."""
    config = Section(
        OmegaConf.to_container(code["parse_hydra_overrides"](OmegaConf.create(code["stock"]), overrides), resolve=True)
    )
    config["loss_fn"] = Section(config["loss_fn"])
    policy = set_up(code, config)
    samples = config["grpo"]["num_prompts_per_step"] * config["grpo"]["num_generations_per_prompt"]
    data = code["BatchedDataDict"](input_ids=torch.zeros(samples, 8), input_lengths=torch.full((samples,), 8))
    sizes, ranks = config["policy"], policy.sharding_annotations.get_axis_size("data_parallel")
    by_tokens = policy.use_dynamic_batches or policy.use_sequence_packing
    for send, batch, micro in (
        (partial(policy.get_logprobs, data), samples, sizes["logprob_batch_size"]),
        (partial(policy.train, data, None), sizes["train_global_batch_size"], sizes["train_micro_batch_size"]),
    ):
        try:
            send()
        except SentError as sent:
            if not by_tokens:
                next(sent.args[0][0].slice(0, batch // ranks).make_microbatch_iterator(micro))
    return int(ranks)


def set_up(code: Namespace, config: Section) -> Any:
    def send(*_: Any, data: Any, **__: Any) -> None:
        raise SentError(data)

    code["RayWorkerGroup"].return_value.run_all_workers_sharded_data = send
    code["FLOPTracker"].from_config.side_effect = ValueError
    code["CheckpointManager"].return_value.get_resume_paths.return_value = (None, None)
    code["CheckpointManager"].return_value.get_latest_checkpoint_path.return_value = None
    code["prepare_segment_topology"].return_value = (None, [], {})
    code["opd_module"].is_non_colocated_teachers_enabled.return_value = False
    code["_should_use_nemo_gym"].return_value = False
    code["ThreadPoolExecutor"].return_value.__enter__.return_value.submit = lambda task: MagicMock(result=task)
    code["ThreadPoolExecutor"].return_value.__exit__.return_value = False
    code["time"].perf_counter.return_value = 0.0
    with patch.dict(os.environ):
        return code["setup"](config, MagicMock(), MagicMock(), MagicMock())[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    OmegaConf.register_new_resolver("mul", lambda left, right: left * right)
    rows = []
    reasons: Counter[tuple[str, str]] = Counter()
    for release in RELEASES:
        code, rng = load(repository, release), random.Random(release)
        for overrides in (generated(rng) for _ in range(LAUNCHES_PER_RELEASE)):
            try:
                ranks: int | None = run(code, overrides)
            except (AssertionError, ValueError) as error:
                ranks = None
                reasons[release, re.sub(r"\d+", "N", " ".join(str(error).strip("\n-").split()))[:70]] += 1
            rows.append((release, ranks, overrides))
    write_verdicts(VERDICTS, rows)
    print(*(f"{release} refused {count}: {reason}" for (release, reason), count in sorted(reasons.items())), sep="\n")


if __name__ == "__main__":
    main()
