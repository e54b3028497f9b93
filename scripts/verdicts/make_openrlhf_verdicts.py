"""Record what OpenRLHF's and DeepSpeed's own checks say of generated launches, for the tests to replay.

python -m scripts.verdicts.make_openrlhf_verdicts OPENRLHF_REPOSITORY DEEPSPEED_SOURCE

`train_ppo_ray.py` runs whole, with Ray and the models mocked. Each group of GPUs that it asks for then goes through
OpenRLHF's DeepSpeed config, DeepSpeed's batch assertion, and `async_run_method_batch`.
"""

from __future__ import annotations

import argparse
import random
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock, patch

from rltui.trainers.openrlhf.releases import RAY_SCRIPT
from rltui.trainers.openrlhf.releases import RELEASES as BUNDLED
from rltui.trainers.openrlhf.traits import KEYS, RAY_ENTRY
from scripts.git_releases import read
from scripts.verdicts.borrowed_code import Namespace
from scripts.verdicts.verdict_tables import write_verdicts

VERDICTS = Path(__file__).parents[2] / "tests/trainers/openrlhf/verdicts.json"
RELEASES = ("0.5.3", "0.5.9", "0.6.4", "0.7.0.post1", "0.7.5", "0.8.5", "0.9.3", "0.10.1", "0.11.0")
LAUNCHES_PER_RELEASE = 50


def generated(rng: random.Random) -> dict[str, Any]:
    """Every model's GPUs suit the ring size and the actor's pool, which only NCCL and Ray would check."""
    gpus = rng.choice((4, 4, 6, 8, 8))
    colocated = rng.choice(("colocate_all_models", "colocate_actor_ref", "colocate_critic_reward", "enforce_eager"))
    tensor = rng.choice((1, 2))
    return {
        "actor_num_gpus_per_node": gpus,
        **{f"{role}_num_gpus_per_node": rng.choice((gpus, gpus, gpus, 2, 4)) for role in ("ref", "critic", "reward")},
        colocated: True,
        "vllm_tensor_parallel_size": tensor,
        "vllm_num_engines": rng.choice((gpus // tensor,) * 4 + (2, 3)),
        "rollout_batch_size": rng.choice((8, 24, 48, 96, 100, 128)),
        "n_samples_per_prompt": rng.choice((1, 4, 8)),
        "train_batch_size": rng.choice((48, 96, 128, 192)),
        "micro_train_batch_size": rng.choice((1, 2, 4, 8)),
        "micro_rollout_batch_size": rng.choice((2, 4, 16)),
        "advantage_estimator": rng.choice(("gae", "gae", "reinforce", "rloo")),
        "init_kl_coef": rng.choice((0, 0.01)),
        "ring_attn_size": rng.choice((1, 1, 2)),
        "use_dynamic_batch": rng.random() < 0.3,
        rng.choice(("remote_rm_url", "reward_pretrain")): "r",
        "pretrain": "m",
        "prompt_data": "d",
    }


def command_line(release: str, settings: dict[str, Any]) -> list[str]:
    known = BUNDLED.flags_of(release, RAY_SCRIPT).by_key
    named = {
        key: value for flat, value in settings.items() if (key := KEYS.spelt_in(flat, known)) and value is not False
    }
    return [f"--{key}" if value is True else f"--{key}={value}" for key, value in named.items()]


def start(repository: Path, release: str, argv: list[str]) -> list[tuple[str, int]]:
    """The kind and size of each group of GPUs."""
    modules = {f"openrlhf.trainer.ray{name}": MagicMock() for name in ("", ".launcher", ".ppo_actor", ".ppo_critic")}
    groups = []

    def group(nodes: int, gpus: int, kind: MagicMock, **_: Any) -> MagicMock:
        groups.append((repr(kind), nodes * gpus))
        return MagicMock()

    for module in modules.values():
        module.PPORayActorGroup = module.RayActorGroup = group
    config = Namespace().run(read(repository, release, "openrlhf/utils/config.py"))
    with patch("sys.argv", [RAY_ENTRY, *argv]):
        Namespace({**modules, "openrlhf.utils.config": SimpleNamespace(**config)}).run(
            read(repository, release, RAY_ENTRY)
        )
    return groups


def accepts(repository: Path, deepspeed: Namespace, release: str, settings: dict[str, Any]) -> bool:
    argv = command_line(release, settings)
    ring = settings["ring_attn_size"] if any("ring_attn_size" in word for word in argv) else 1
    dynamic = any("dynamic_batch" in word for word in argv)
    strategy = MagicMock(**{name: settings[name] for name in ("train_batch_size", "micro_train_batch_size")})
    strategy.configure_mock(ring_attn_size=ring, ds_tensor_parallel_size=1, use_dynamic_batch=dynamic)
    strategy.args.pretrain_data = None
    code = Namespace(get_train_ds_config=lambda **_: {}, get_eval_ds_config=lambda **_: {})
    code.define(
        read(repository, release, "openrlhf/utils/deepspeed/deepspeed.py"), "get_ds_train_config", "get_ds_eval_config"
    )
    code.define(read(repository, release, "openrlhf/trainer/ray/launcher.py"), "async_run_method_batch")
    batches = range(
        0, settings["rollout_batch_size"] * settings["n_samples_per_prompt"], settings["micro_rollout_batch_size"]
    )
    try:
        for kind, gpus in start(repository, release, argv):
            frozen = "Reference" in kind or "Reward" in kind
            config = code["get_ds_eval_config" if frozen else "get_ds_train_config"](strategy, None)
            engine = SimpleNamespace(world_size=gpus, train_batch_size=None, gradient_accumulation_steps=None)
            vars(engine).update(config)
            deepspeed["_set_batch_related_parameters"](engine)
            deepspeed["_batch_assertion"](engine)
            if not dynamic:
                actors = MagicMock(_actor_handlers=[MagicMock()] * gpus, duplicate_actors=ring, ring_attn_size=ring)
                code["async_run_method_batch"](actors, "forward", batches=list(batches))
    except (AssertionError, ValueError):
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("deepspeed", type=Path)
    arguments = parser.parse_args()
    source = (arguments.deepspeed / "deepspeed/runtime/config.py").read_text()
    deepspeed = Namespace().define(source, "_set_batch_related_parameters", "_batch_assertion")
    rows = []
    for release in RELEASES:
        rng = random.Random(release)
        for settings in (generated(rng) for _ in range(LAUNCHES_PER_RELEASE)):
            rows.append(
                (release, accepts(arguments.repository, deepspeed, release, settings), command_line(release, settings))
            )
    write_verdicts(VERDICTS, rows)


if __name__ == "__main__":
    main()
