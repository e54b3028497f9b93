"""Run verl's own checks over generated configs, and store their verdicts for the tests to replay.

    python -m scripts.verdicts.make_verl_verdicts VERL_REPOSITORY

For each release, Hydra composes its config. Its validation then runs, and the batch arithmetic of its FSDP workers'
constructors, cut out with `ast`. Whatever else of verl or torch they import is mocked.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import importlib
import io
import json
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import hydra
from omegaconf import DictConfig, OmegaConf

from scripts.tables.make_verl_tables import checked_out

FIXTURE = Path(__file__).parents[2] / "tests/trainers/verl/verdicts.json"
RELEASES = ("0.2", "0.3.0.post1", "0.4.1", "0.5.0", "0.6.1", "0.7.1", "0.8.0", "0.9.0")
CONFIGS = {"ppo_trainer": 90, "ppo_megatron_trainer": 30}
ACTOR, REF, ROLLOUT = (f"actor_rollout_ref.{name}" for name in ("actor", "ref", "rollout"))
# The first value of each is the valid one from which a config departs.
CHOICES: dict[str, list[Any]] = {
    "trainer.n_gpus_per_node": [8, 2, 4, 6],
    "trainer.nnodes": [1, 2, 3],
    "data.train_batch_size": [192, 24, 90, 100, 256],
    f"{ROLLOUT}.n": [4, 1, 3, 5],
    f"{ACTOR}.ppo_mini_batch_size": [48, 1, 20, 64, 256],
    f"{ACTOR}.ppo_micro_batch_size_per_gpu": [2, None, 5, 16],
    f"{ACTOR}.ppo_micro_batch_size": [None, 4, 16, 24],
    f"{ACTOR}.use_dynamic_bsz": [False, True],
    f"{ACTOR}.use_kl_loss": [False, True],
    f"{ACTOR}.ulysses_sequence_parallel_size": [1, 2],
    f"{ACTOR}.megatron.tensor_model_parallel_size": [1, 2, 4],
    f"{ACTOR}.megatron.pipeline_model_parallel_size": [1, 2],
    "actor_rollout_ref.model.use_remove_padding": [True, False],
    f"{ROLLOUT}.log_prob_micro_batch_size_per_gpu": [2, None],
    f"{ROLLOUT}.log_prob_micro_batch_size": [None, 48],
    f"{REF}.log_prob_micro_batch_size_per_gpu": [2, None],
    "algorithm.adv_estimator": ["grpo", "gae", "gae", "gae"],
    "critic.ppo_mini_batch_size": [48, 20, 256],
    "critic.ppo_micro_batch_size_per_gpu": [2, None, 5],
    "critic.ppo_micro_batch_size": [None, 4, 16],
}
REAL_MODULES = ("verl.base_config", "verl.workers.config", "verl.trainer.config", "verl.utils.config")


class MockingFinder(MetaPathFinder, Loader):
    def __init__(self, root: Path) -> None:
        self.root = root

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.startswith(REAL_MODULES) or name == "verl.utils.profiler.config":
            return PathFinder.find_spec(name, [str(self.root.joinpath(*name.split(".")[:-1]))])
        return (
            ModuleSpec(name, self, is_package=True) if name.split(".")[0] in ("verl", "torch", "transformers") else None
        )

    def create_module(self, spec: ModuleSpec) -> Any:
        return MagicMock(__path__=[], __spec__=spec)

    def exec_module(self, module: Any) -> None:
        pass


@contextlib.contextmanager
def importing_from(root: Path) -> Iterator[None]:
    sys.meta_path.insert(0, MockingFinder(root))
    try:
        if (root / "verl/workers/config").is_dir():
            # Hydra finds a class by attribute, so the real modules must hang on their mocked parents first.
            profiler = importlib.import_module("verl.utils.profiler.config")
            sys.modules["verl.utils.profiler"].ProfilerConfig = profiler.ProfilerConfig
            for name in REAL_MODULES:
                importlib.import_module(name)
            # It loads the tokenizer and config.json.
            sys.modules["verl.workers.config"].HFModelConfig.__post_init__ = lambda self: None
        yield
    finally:
        del sys.meta_path[0]
        for name in [name for name in sys.modules if name.split(".")[0] == "verl"]:
            del sys.modules[name]


def method(path: Path, owner: str, name: str) -> ast.FunctionDef | None:
    classes = (
        node for node in ast.parse(path.read_text()).body if isinstance(node, ast.ClassDef) and node.name == owner
    )
    return next((node for each in classes for node in each.body if getattr(node, "name", "") == name), None)  # type: ignore[return-value]


def compiled(statements: list[Any]) -> Any:
    return compile(ast.Module(statements, []), "<verl>", "exec")


def validation(root: Path) -> Callable[[DictConfig, bool, bool], None]:
    function = method(root / "verl/trainer/ppo/ray_trainer.py", "RayPPOTrainer", "_validate_config")
    if function is None:
        return importlib.import_module("verl.utils.config").validate_config  # type: ignore[no-any-return]
    names: dict[str, Any] = {"AdvantageEstimator": SimpleNamespace(GRPO="grpo")}
    exec(compiled([function]), names)
    return lambda config, reference, critic: names["_validate_config"](
        SimpleNamespace(config=config, use_reference_policy=reference, use_critic=critic)
    )


def worker_arithmetic(root: Path, worker: str) -> Callable[[DictConfig, int, int], None]:
    constructor = method(root / "verl/workers/fsdp_workers.py", worker, "__init__")
    assert constructor
    code = compiled([statement for statement in constructor.body if "batch_size" in ast.unparse(statement)])

    def run(config: DictConfig, world: int, sequence_parallel: int) -> None:
        mesh = SimpleNamespace(shape=[world], size=lambda: world)
        roles = {"_is_actor": True, "_is_rollout": True, "_is_ref": True}
        self = SimpleNamespace(
            config=config, device_mesh=mesh, ulysses_sequence_parallel_size=sequence_parallel, **roles
        )
        exec(code, {"self": self, "torch": SimpleNamespace(distributed=SimpleNamespace(get_world_size=lambda: world))})

    return run


def passes(check: Callable[..., None], *arguments: object) -> bool:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            check(*arguments)
    except (AssertionError, ValueError, TypeError, ZeroDivisionError, hydra.errors.InstantiationException):
        return False
    return True


def verdicts(root: Path, name: str, count: int, seed: str) -> Iterator[list[object]]:
    """Rows of: the choices that depart from the first, validation's verdict, the workers', and their two sizes."""
    with hydra.initialize_config_dir(str(root / "verl/trainer/config"), version_base=None):
        config = hydra.compose(name, [f"{ROLLOUT}.name=vllm"])
    OmegaConf.set_struct(config, False)
    keys = [key for key in CHOICES if OmegaConf.select(config, key, default=...) is not ...]
    has_workers = name == "ppo_trainer" and (root / "verl/workers/fsdp_workers.py").exists()
    workers = [worker_arithmetic(root, each) for each in ("ActorRolloutRefWorker", "CriticWorker") if has_workers]
    validate, chance = validation(root), random.Random(seed)
    for index in range(count):
        changed = {
            key: chance.choice(CHOICES[key][1:]) for key in chance.sample(keys, chance.randint(1, 6) * bool(index))
        }
        for key in keys:
            OmegaConf.update(config, key, changed.get(key, CHOICES[key][0]))
        actor, world = config.actor_rollout_ref.actor, config.trainer.n_gpus_per_node * config.trainer.nnodes
        has_critic = config.algorithm.adv_estimator == "gae"
        is_valid = passes(validate, config, actor.get("use_kl_loss"), has_critic)
        assert is_valid or changed, f"{seed}: the mocks broke verl's validation"
        row: list[object] = [{list(CHOICES).index(key): value for key, value in changed.items()}, is_valid]
        if is_valid and workers:
            # Each worker gets its own resolved copy, as it does through Ray.
            own, critic = (
                OmegaConf.create(OmegaConf.to_container(config[key], resolve=True))
                for key in ("actor_rollout_ref", "critic")
            )
            starts = passes(workers[0], own, world, actor.ulysses_sequence_parallel_size)
            row.append(starts and (not has_critic or passes(workers[1], critic, world, 1)))
            row += [own.actor.ppo_mini_batch_size, own.actor.ppo_micro_batch_size_per_gpu] if starts else []
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verl", type=Path)
    repository = parser.parse_args().verl
    warnings.simplefilter("ignore")
    lines = [f'"format":1,"base":{json.dumps({key: values[0] for key, values in CHOICES.items()})}']
    for release in RELEASES:
        with checked_out(repository, f"v{release}") as root, importing_from(root):
            for name, count in CONFIGS.items():
                rows = list(verdicts(root, name, count, f"{release} {name}"))
                lines.append(f'"{release} {name}":{json.dumps(rows, separators=(",", ":"))}')
                print(release, name, sum(bool(row[1]) for row in rows), "of", count, "pass validation", flush=True)
    FIXTURE.write_text("{" + ",\n".join(lines) + "}\n")


if __name__ == "__main__":
    main()
