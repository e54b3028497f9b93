"""Run ms-swift's own batch checks, and TRL's beneath them, on generated launches. Store the verdicts for a test.

python -m scripts.verdicts.make_ms_swift_verdicts REPOSITORY TRL_REPOSITORY
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

from scripts.git_releases import read
from scripts.verdicts.borrowed_code import Namespace
from scripts.verdicts.verdict_tables import write_verdicts

OUTPUT = Path(__file__).parents[2] / "tests/trainers/ms_swift/verdicts.json"
WITH_TRL = {"3.5.3": "0.18.2", "3.7.3": "0.18.2", "3.12.6": "0.26.2", "4.2.3": "0.26.2", "4.5.2": "0.26.2"}
ON_MEGATRON = ("4.1.3", "4.5.2")
MEGATRON_ARGUMENTS = "swift/megatron/arguments/megatron_args.py"
EACH = 60

Values = dict[str, Any]
Reader = Callable[[str], str | None]


class Arguments(SimpleNamespace):
    def __getattr__(self, name: str) -> None:
        return None


def first(read_file: Reader, *paths: str) -> str | None:
    return next(filter(None, map(read_file, paths)), None)


def generated(draw: random.Random, on_megatron: bool) -> Values:
    values: Values = {
        "NPROC_PER_NODE": draw.choice([2, 4, 6, 8, 8]),
        "num_generations": draw.choice([1, 2, 2, 4, 4, 6, 8]),
        "generation_batch_size": draw.choice([None, None, 32, 48, 96]),
        "steps_per_generation": draw.choice([None, None, 2, 3]),
    }
    if on_megatron:
        sizes = {"global_batch_size": [8, 16, 24, 48], "micro_batch_size": [1, 1, 2], "context_parallel_size": [1, 2]}
    else:
        sizes = {
            "per_device_train_batch_size": [1, 2, 4],
            "gradient_accumulation_steps": [1, 2, 3],
            "per_device_eval_batch_size": [1, 2],
            "split_dataset_ratio": [0, 0, 1],
        }
    return values | {key: draw.choice(choices) for key, choices in sizes.items()}


def on_trainer(read_file: Reader, trl: str | None, values: Values) -> list[int]:
    trl_checks = Namespace().define(trl, "__post_init__")
    trl_checks["super"] = MagicMock(return_value=SimpleNamespace(__post_init__=lambda: None))
    strategy = "steps" if values["split_dataset_ratio"] else "no"
    self = Arguments(**values, world_size=values["NPROC_PER_NODE"], eval_strategy=strategy, rlhf_type="grpo")
    to_trl = SimpleNamespace(__post_init__=lambda *_: trl_checks["__post_init__"](self))
    nothing = SimpleNamespace(__post_init__=lambda *_: None)
    # Each stands where that release's bases lead to TRL's config. A `super` with arguments skips it.
    code = Namespace(SwiftArgumentsMixin=to_trl, HfGRPOConfig=to_trl, super=lambda *past: nothing if past else to_trl)
    code.update(field=MagicMock(), GRPOArgumentsMixin=nothing, TrainArgumentsMixin=nothing)
    config = first(read_file, "swift/rlhf_trainers/arguments.py", "swift/trainers/rlhf_arguments.py")
    code.define(config, "GRPOConfig")
    code.define(config, "check_num_generations")
    code.define(read_file("swift/rlhf_trainers/args_mixin.py"), "_init_generation_batch_params")
    code.define(read_file("swift/arguments/rlhf_args.py"), "_check_teacher")
    for name in ("check_num_generations", "_init_generation_batch_params"):
        setattr(self, name, partial(code[name], self))
    code["GRPOConfig"].__post_init__(self)
    code["_check_teacher"](self)
    return [self.generation_batch_size, self.gradient_accumulation_steps]


def on_megatron(read_file: Reader, newest: str | None, values: Values) -> list[int]:
    world = values["NPROC_PER_NODE"]
    self = Arguments(**values, world_size=world, tensor_model_parallel_size=1, pipeline_model_parallel_size=1)
    names = ("resolve_generation_batch_size", "validate_batch_dp_alignment", "_init_generation_batch_params")
    source = read_file(MEGATRON_ARGUMENTS) or ""
    code = Namespace().define(source, *names, "_check_batch_params")
    code.define(newest, "_init_distributed")  # Older releases have the same lines inside `__post_init__`.
    code["self"] = self  # An inner function of older releases takes it from the method around it.
    code["torch"].distributed.get_world_size.return_value = world
    for name in names[:2]:
        setattr(self, name, code[name])
    if "def _check_batch_params" in source:
        code["_check_batch_params"]()
    else:
        code[names[2]](self)
    code["_init_distributed"](self)
    return [self.generation_batch_size, self.num_microbatches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("trl", type=Path)
    paths, draw = parser.parse_args(), random.Random(0)
    judges: dict[str, Callable[[Values], list[int]]] = {}
    for release, trl in WITH_TRL.items():
        config = read(paths.trl, trl, "trl/trainer/grpo_config.py")
        judges[f"swift {release}"] = partial(on_trainer, partial(read, paths.repository, release), config)
    newest = read(paths.repository, ON_MEGATRON[-1], MEGATRON_ARGUMENTS)
    for release in ON_MEGATRON:
        judges[f"megatron {release}"] = partial(on_megatron, partial(read, paths.repository, release), newest)
    verdicts: list[tuple[str, object, list[str]]] = []
    for name, judge in judges.items():
        for _ in range(EACH):
            values = generated(draw, name.startswith("megatron"))
            try:
                verdict = judge(values)
            except (ValueError, AssertionError):
                verdict = []
            verdicts.append((name, verdict, [f"{key}={value}" for key, value in values.items() if value is not None]))
    write_verdicts(OUTPUT, verdicts)


if __name__ == "__main__":
    main()
