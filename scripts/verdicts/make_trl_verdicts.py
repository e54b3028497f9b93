"""Record what TRL's own batch validation says of generated configs, release by release.

    python -m scripts.verdicts.make_trl_verdicts TRL_REPO

The statements that size and check the batch are cut out of each release and run on stand-in objects, so that no old
torch or transformers is needed. A verdict is the samples in a step, or 0 for a refusal.
"""

from __future__ import annotations

import argparse
import ast
import json
import re
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rltui.trainers.trl.releases import table
from rltui.trainers.trl.traits import CONFIG_CLASSES, algorithm_file, fields_in
from scripts.git_releases import read
from tests.trainers.trl.generated import configs, settings_for

VERDICTS = Path(__file__).parents[2] / "tests/trainers/trl/verdicts.json"
RELEASES = {
    "grpo": (
        "0.15.2",
        "0.16.1",
        "0.17.0",
        "0.18.2",
        "0.19.0",
        "0.19.1",
        "0.21.0",
        "0.22.2",
        "0.26.2",
        "1.0.0",
        "1.9.0",
    ),
    "rloo": ("0.15.2", "0.21.0", "0.22.2", "1.9.0"),
    "ppo": ("0.16.1", "0.17.0", "1.9.0"),
}
ABOUT_THE_BATCH = re.compile(r"possible_values|_batch_size|batch_size =|num_processes =|num_generations < 2")
BEYOND_THE_BATCH = re.compile(r"vllm|DataLoader|total_|deepspeed|_buffered|super\(")


def exact_div(whole: int, part: int, message: str = "") -> int:
    if whole % part:
        raise ValueError(message)
    return whole // part


def statements(source: str, function: str) -> list[ast.stmt]:
    owner = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)][-1]
    bodies = [node.body for node in owner.body if isinstance(node, ast.FunctionDef) and node.name == function]
    texts = ((node, ast.unparse(node)) for body in bodies for node in body)
    about = (node for node, text in texts if ABOUT_THE_BATCH.search(text) or "steps_per_generation" in text)
    return [node for node in about if not BEYOND_THE_BATCH.search(ast.unparse(node))]


def validation(read_file: Callable[[str], str | None], algorithm: str) -> tuple[Any, bool]:
    """The compiled statements, and whether they are the config's rather than the trainer's."""
    in_config = statements(algorithm_file(read_file, algorithm, "config") or "", "__post_init__")
    body = in_config or statements(algorithm_file(read_file, algorithm, "trainer") or "", "__init__")
    return compile(ast.Module(body, []), algorithm, "exec"), bool(in_config)


def verdict(code: Any, in_config: bool, values: dict[str, Any], world: int) -> int:
    args = SimpleNamespace(**{**values, "world_size": world, "do_eval": values["eval_strategy"] != "no"})
    accelerator = SimpleNamespace(num_processes=world)
    trainer = SimpleNamespace(args=args, accelerator=accelerator, num_generations=values.get("num_generations"))
    names = {"args": args, "accelerator": accelerator, "exact_div": exact_div, "warnings": warnings}
    try:
        exec(code, names | {"self": args if in_config else trainer})
    except (ValueError, AssertionError):
        return 0
    sized = getattr(args, "generation_batch_size", None) or getattr(args, "batch_size", None)
    return sized or args.per_device_train_batch_size * world * args.gradient_accumulation_steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo", type=Path)
    repo, rows = parser.parse_args().repo, []
    for algorithm, releases in RELEASES.items():
        for release in releases:
            fields = fields_in(table("transformers").at("4.57.6"), "TrainingArguments")
            fields |= fields_in(table("trl").at(release), CONFIG_CLASSES[algorithm])
            defaults = {key: field.default for key, field in fields.items()}
            code, in_config = validation(partial(read, repo, release), algorithm)
            verdicts = [
                verdict(code, in_config, defaults | settings_for(fields, settings), world)
                for world, settings in configs(algorithm)
            ]
            rows.append(f'"{algorithm}@{release}":{json.dumps(verdicts, separators=(",", ":"))}')
    VERDICTS.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
