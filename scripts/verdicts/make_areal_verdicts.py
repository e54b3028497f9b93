"""Runs AReaL's own parser, partitioning and config loader on generated inputs, for a test to replay.

Usage: make_areal_verdicts.py CHECKOUT_OF_AREAL_2.0.0. It needs lark, numpy and hydra-core, and not rltui.
"""

import importlib
import itertools
import json
import random
import sys
import types
from pathlib import Path
from unittest.mock import MagicMock

ROOT = Path(__file__).parents[2]
OVERRIDES = """
    gconfig.n_samples=4 gconfig.n_samples=4.0 gconfig.n_samples=many gconfig.n_samples=null gconfig.n_samples='4'
    gconfig.n_samples=true gconfig.top_p=0.9 +gconfig.top_p=0.9 +gconfig.top_p=1 +gconfig.top_p=high +gconfig.topp=1
    +gconfig.n_samples=2 ++gconfig.n_samples=2 +gconfig.greedy=yes +gconfig.greedy=1 +gconfig.greedy=maybe +seed=3
    seed=3 +sed=3 actor.path=7 actor.path=[a] actor.mb_spec.max_tokens_per_mb=null actor.mb_spec.max_tokens_per_mb=1e4
    ~actor.backend ~train_dataset.type ~valid_dataset +ref.path=x +ref=null +actor.adv_norm.eps=0.1
    +actor.adv_norm.epsilon=0.1 +train_dataset.dataset_kwargs.any=1 +actor._version=v1 +actor.use_sapo_loss=true
    recover.mode=on recover.mode=true recover.mode=resume actor.optimizer.lr=1e-5 actor.optimizer.lr=${nothing}
    +actor.behave_imp_weight_cap=5 +launcher.trainer_mem_per_gpu=1 +eval_gconfig=${gconfig} +actor.fsdp=3
"""


def load(checkout: Path, name: str) -> types.ModuleType:
    """Without its packages' `__init__`, which import torch."""
    for package in ("areal", "areal.api", "areal.utils", "areal.engine", "areal.engine.fsdp_utils"):
        module = sys.modules.setdefault(package, types.ModuleType(package))
        module.__path__ = [str(checkout / package.replace(".", "/"))]
    for unused in (
        "uvloop",
        "numba",
        "transformers.integrations.hub_kernels",
        "areal.utils.logging",
        "areal.utils.name_resolve",
    ):
        sys.modules.setdefault(unused, MagicMock())
    return importlib.import_module(name)


def strings(checkout: Path) -> dict[str, list[int] | None]:
    parse, chance = load(checkout, "areal.api.alloc_mode").ModelAllocation.from_str, random.Random(0)

    def sizes(letters: str) -> str:
        chosen = chance.sample(letters, chance.randint(1, 3))
        return "".join(f"{letter}{chance.choice((1, 1, 2, 2, 2, 3, 4, 4, 4, 0))}" for letter in chosen)

    verdicts: dict[str, list[int] | None] = {}
    heads = ("sglang:", "vllm:", "fsdp:", "megatron:", "megatron:", "archon:", "megatron[a]: ", "", "fsdp.", ":")
    for _ in range(400):
        body = sizes("dtpce") if chance.random() < 0.6 else f"(attn:{sizes('dtpc')}|ffn:{sizes('dtpe')})"
        text = chance.choice(heads) + body
        if "[" in text and "attn" in text:
            continue  # AReaL took this form up after 2.0.0, and rltui accepts it for any release.
        try:
            grid = parse(text).parallel
            verdicts[text] = [grid.dp_size, grid.tp_size, grid.pp_size, grid.cp_size, grid.ep_size]
        except Exception:
            verdicts[text] = None
    return verdicts


def batches(checkout: Path) -> dict[str, bool]:
    """By prompts, samples of each, ranks, updates and Megatron's stages."""
    packing, verdicts = load(checkout, "areal.utils.seqpack"), {}
    for case in itertools.product((2, 6, 8, 12), (1, 4), (1, 3, 4), (1, 4, 7), (1, 2)):
        prompts, group, ranks, updates, stages = case
        try:
            shard = packing.balanced_greedy_partition([group] * prompts, ranks)[0]
            for update in packing.ffd_allocate([10] * len(shard) * group, 10**12, updates):
                packing.ffd_allocate([10] * len(update), 8192, 2 * stages if stages > 1 else 1, stages)
            verdicts[" ".join(map(str, case))] = True
        except (ValueError, RuntimeError):
            verdicts[" ".join(map(str, case))] = False
    return verdicts


def loads(checkout: Path, config: Path, *overrides: str) -> bool:
    cli = load(checkout, "areal.api.cli_args")
    try:
        composed, _ = cli.parse_cli_args(["--config", str(config), *overrides])
        cli.OmegaConf.to_object(cli.to_structured_cfg(composed, cli.GRPOConfig))
    except Exception:
        return False
    return True


if __name__ == "__main__":
    source, example = Path(sys.argv[1]).resolve(), ROOT / "examples/areal/grpo.yaml"
    overrides = {each: loads(source, example, "trial_name=a", each) for each in OVERRIDES.split()}
    found = {"strings": strings(source), "batches": batches(source), "overrides": overrides}
    (ROOT / "tests/trainers/areal/verdicts.json").write_text(json.dumps(found, separators=(",", ":")) + "\n")
