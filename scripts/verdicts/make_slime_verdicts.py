"""Record what slime's and miles's own code says of generated launches, for the tests to replay.

python -m scripts.verdicts.make_slime_verdicts SLIME_REPOSITORY MILES_REPOSITORY MEGATRON_CHECKOUT

A verdict is null for a launch that stops. Otherwise it has the GPUs asked of Ray, and the updates in a step where the
release has a scheduler that runs without torch. The data-parallel size is worked out here, as Megatron does.
"""

from __future__ import annotations

import argparse
import inspect
import random
from enum import Enum
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from scripts.git_releases import read
from scripts.verdicts.borrowed_code import Namespace
from scripts.verdicts.verdict_tables import write_verdicts

OUTPUT = Path(__file__).parents[2] / "tests/trainers/slime/verdicts.json"
RELEASES = ("slime@0.2.0", "slime@0.2.4", "slime@0.3.0", "slime@0.3.1", "miles@0.1.0")
LAUNCHES = 60
GRID = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size")
CHOICES: dict[str, list[object]] = {
    "actor-num-gpus-per-node": [2, 4, 6, 8, 8, 8],
    "actor-num-nodes": [1, 1, 2],
    "colocate": [None, ""],
    "rollout-num-gpus": [None, 4, 8, 8, 8, 16],
    "rollout-batch-size": [16, 24, 32, 50, 64],
    "n-samples-per-prompt": [4, 8, 8],
    "global-batch-size": [None, 32, 32, 64, 64, 96, 256],
    "num-steps-per-rollout": [*[None] * 7, 2, 3],
    "micro-batch-size": [None, None, 2, 4],
    "use-dynamic-batch-size": [None, ""],
    "max-tokens-per-gpu": [None, *[4096] * 9],
    "over-sampling-batch-size": [*[None] * 8, 32, 64],
    "tensor-model-parallel-size": [None, 2, 2, 4],
    "context-parallel-size": [None, None, None, 2],
    "advantage-estimator": [*["grpo"] * 9, "ppo", "ppo", "reinforce_plus_plus"],
    "num-rollout": [None, *[10] * 19],
    "save-interval": [*[None] * 19, 5],
}


class _PlacedError(Exception):
    """Carries the number of GPUs out of the trainer's code."""


def _place(gpus: int) -> None:
    raise _PlacedError(gpus)


class Trainer:
    def __init__(self, name: str, repository: Path, calculator: Any) -> None:
        self.package, release = name.split("@")
        self.calculator = calculator

        def source(path: str) -> str | None:
            return read(repository, release, f"{self.package}/{path}")

        self.arguments = Namespace().run(source("utils/arguments.py"))
        # These ask about the environment, or about features that no generated launch uses.
        for asked in ("enable_experimental_ft_trainer", "is_lora_enabled", "is_checkpoint_eval_fn"):
            self.arguments[asked] = lambda *_: False
        self.arguments["add_sglang_arguments"] = self.arguments["add_dashboard_arguments"] = lambda parser: parser
        self.arguments["collect_eval_sglang_overrides"] = lambda *_: {}
        self.arguments["TITOTokenizerType"] = Enum("TITOTokenizerType", {"DEFAULT": "default"})
        self.arguments["build_eval_dataset_configs"] = lambda *_: []
        self.placement = Namespace(_create_placement_group=_place).define(
            source("ray/placement_group.py"), "create_placement_groups", "_get_placement_group_layout"
        )
        packing = SimpleNamespace(**Namespace().run(source("utils/seqlen_balancing.py")))
        schedule = source("utils/dp_schedule.py")
        self.schedule = schedule and Namespace({f"{self.package}.utils.seqlen_balancing": packing}).run(schedule)
        self.parser = argparse.ArgumentParser(allow_abbrev=False)
        self.arguments[f"get_{self.package}_extra_args_provider"]()(self.parser)
        for key in GRID:
            self.parser.add_argument(f"--{key.replace('_', '-')}", type=int, default=1)

    def verdict(self, words: list[str]) -> list[int | None] | None:
        args = self.parser.parse_args(words, _Arguments())
        args.is_parsed = True
        try:
            self.arguments[f"{self.package}_validate_args"](args)
            return [self._gpus(args), self._updates(args)]
        except (AssertionError, ValueError):
            return None
        except TypeError as error:  # Arithmetic on a size that was left unset.
            if "NoneType" not in str(error):
                raise
            return None

    def _gpus(self, args: Any) -> int:
        try:
            self.placement["create_placement_groups"](args)
        except _PlacedError as placed:
            return int(placed.args[0])
        raise SystemExit("No GPUs were asked for.")

    def _updates(self, args: Any) -> int | None:
        sharing = args.tensor_model_parallel_size * args.context_parallel_size
        ranks, left = divmod(args.actor_num_nodes * args.actor_num_gpus_per_node, sharing)
        assert not left
        update = args.global_batch_size or args.micro_batch_size * ranks
        self.calculator(update, args.micro_batch_size, ranks, False, 0)
        samples = args.rollout_batch_size * args.n_samples_per_prompt
        if not self.schedule:
            assert samples >= update  # RolloutManager._get_rollout_data
            return None
        grid = {"dp_size": ranks, "cp_size": 1, "vpp_size": 1, "microbatch_group_size_per_vp_stage": 1}
        lengths, rollouts = [900] * samples, list(range(samples))
        build = self.schedule["build_dp_schedule"]
        indices = next(name for name in inspect.signature(build).parameters if name.endswith("_indices"))
        return len(build(args, grid, lengths, global_batch_size=update, **{indices: rollouts})[2])


class _Arguments(argparse.Namespace):
    """What Megatron's and SGLang's parsers would add is unset."""

    def __init__(self) -> None:
        self.is_parsed = False

    def __getattr__(self, name: str) -> object:
        if not self.is_parsed:
            raise AttributeError(name)
        return "megatron" if name == "train_backend" else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("slime", "miles", "megatron"):
        parser.add_argument(name, type=Path)
    folders = vars(parser.parse_args())
    source = (folders["megatron"] / "megatron/core/num_microbatches_calculator.py").read_text()
    calculator = Namespace().run(source)["ConstantNumMicroBatchesCalculator"]
    chance, verdicts = random.Random(0), []
    for name in RELEASES:
        trainer = Trainer(name, folders[name.partition("@")[0]], calculator)
        for _ in range(LAUNCHES):
            picked = {flag: chance.choice(values) for flag, values in CHOICES.items()}
            words = [f"--{flag}={value}".rstrip("=") for flag, value in picked.items() if value is not None]
            verdicts.append((name, trainer.verdict(words), words))
    write_verdicts(OUTPUT, verdicts)


if __name__ == "__main__":
    main()
