"""Record what prime-rl's own parser and validators say of generated arguments, for the tests to replay.

python -m scripts.verdicts.make_prime_rl_verdicts REPOSITORY

It needs prime-pydantic-config and tomli-w, and not rltui. The environments' and renderers' classes are stood in for.
"""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import pydantic
from pydantic_config import ConfigFileError, cli

ROOT = Path(__file__).parents[2]
CASES = 60
# Each has its spellings, newest first, and its values.
SETTINGS: list[tuple[list[str], list[object]]] = [
    (["orchestrator.batch_size"], [64, 96, 100, 256]),
    (["orchestrator.group_size", "orchestrator.rollouts_per_example"], [4, 8, 16, 6]),
    (["orchestrator.token_batch_size"], [65536]),
    (
        [
            f"orchestrator.{name}"
            for name in ("concurrency.max_inflight", "max_inflight_episodes", "max_inflight_rollouts")
        ],
        [4, 512],
    ),
    (["deployment.num_train_gpus"], [2, 4, 6]),
    (["deployment.num_infer_gpus"], [2, 3, 4]),
    (["inference.vllm.tensor_parallel_size", "inference.parallel.tp"], [1, 2]),
    (["seq_len"], [2048, 4096]),
    (["orchestrator.seq_len"], [1024, 4096]),
    (["trainer.model.seq_len"], [4096, 8192]),
    (["trainer.model.lora.rank"], [8]),
    (["weight_broadcast.type"], ["nccl", "filesystem"]),
    (["trainer.model.fsdp_cpu_offload"], ["true"]),
    (["trainer.model.optim_cpu_offload"], ["true", "false"]),
]


class Anything(pydantic.BaseModel, extra="allow"):
    name: str = "default"


class StandIn(MagicMock):
    def __getattr__(self, name: str) -> Any:
        return Anything if name.endswith("Config") else super().__getattr__(name)


def verdicts(folder: Path, release: str, keys: set[str]) -> list[list[object]]:
    for name in [name for name in sys.modules if name.startswith("prime_rl") and name != "prime_rl.utils.utils"]:
        del sys.modules[name]
    sys.path[:0] = [str(folder / "packages/prime-rl-configs/src"), str(folder / "src")]
    from prime_rl.configs.rl import RLConfig

    names = [next(name for name in spellings if name in keys) for spellings, _ in SETTINGS]
    rows: list[list[object]] = [["verdict", *names]]
    chance = random.Random(release)
    for _ in range(CASES):
        values = [chance.choice(among) if chance.random() < 0.3 else None for _, among in SETTINGS]
        pairs = [
            (f"--{name.replace('_', '-')}", str(value)) for name, value in zip(names, values, strict=True) if value
        ]
        try:
            config = cli(RLConfig, args=["@", str(folder / "empty.toml"), *(word for pair in pairs for word in pair)])
            step = config.orchestrator
            rows.append([[step.batch_size, step.num_train_workers, config.trainer.model.seq_len], *values])
        except ConfigFileError:
            rows.append([None, *values])
    del sys.path[:2]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    warnings.simplefilter("ignore")
    stood_in = ["renderers", "renderers.base", "prime_rl.utils.utils"]
    stood_in += ["verifiers", "verifiers.v1", "verifiers.v1.configs", "verifiers.v1.configs.serve"]
    sys.modules.update(dict.fromkeys(stood_in, StandIn()))
    sys.modules["verifiers"].v1 = sys.modules["verifiers"]
    table, found = json.loads((ROOT / "rltui/trainers/prime_rl/releases.json").read_text()), {}
    for at, release in enumerate(table["releases"]):
        keys = {key[4:] for key, spans in table["spans"].items() if any(one <= at <= last for one, last, _ in spans)}
        with tempfile.TemporaryDirectory() as folder:
            archive = subprocess.check_output(["git", "-C", repository, "archive", f"v{release}"])
            subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
            Path(folder, "empty.toml").write_text("[trainer]\n[orchestrator]\n[inference]\n")
            found[release] = verdicts(Path(folder), release, keys)
        print(release, sum(row[0] is None for row in found[release]), "of", CASES, "refused")
    (ROOT / "tests/trainers/prime_rl/verdicts.json").write_text(json.dumps(found, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
