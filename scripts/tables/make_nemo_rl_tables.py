"""Rebuild the bundled keys, stock values and traits of NeMo-RL's releases.

python -m scripts.tables.make_nemo_rl_tables REPOSITORY
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rltui.launchfile.yaml import yamlfile
from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.nemo_rl.composition import DEFAULT_CONFIGS
from rltui.trainers.nemo_rl.schema import declared_keys, without_stale
from rltui.trainers.nemo_rl.stock import STOCK_FOLDER, TABLE, by_either_name
from rltui.trainers.nemo_rl.traits import ALGORITHM, MARKERS
from rltui.trainers.source import ReleaseTable
from scripts.git_releases import paths, pinned, read, releases

RL_CONFIG = re.compile(r"(grpo|dapo|gspo|gdpo|ppo|prorl)[^/]*\.yaml$")
STOCK_PARENT = re.compile(r"grpo_math_.*|(vlm_grpo_3B|ppo_math_1B)(_megatron)?\.yaml")
SET_UP_SECTIONS = ("grpo", "policy", "data", "cluster", "checkpointing")


def needed_keys(base: set[str], read_file: Callable[[str], str | None]) -> list[str]:
    """Keys of every parentless stock config that the set-up code subscripts and never guards."""
    source = (read_file(ALGORITHM) or "") + (read_file("nemo_rl/models/policy/lm_policy.py") or "")
    unguarded = {*re.findall(r'\[\s*"(\w+)"\s*\]', source)} - {*re.findall(r'(?:get\(\s*|if |and )"(\w+)"', source)}
    pairs = (key.split(".") for key in base if key.count(".") == 1)
    return [f"{section}.{name}" for section, name in pairs if section in SET_UP_SECTIONS and name in unguarded]


def entries(repository: Path, release: str) -> dict[str, Any]:
    read_file = by_either_name(partial(read, repository, release))
    found: dict[str, Any] = {TRAIT + name: path for name, path in find_traits(MARKERS, read_file).items()}
    keys: dict[str, str] = {}
    whole_configs: list[set[str]] = []
    for path in paths(repository, release, "examples"):
        folder, _, name = path.rpartition("/")
        if name.removesuffix(".py") in DEFAULT_CONFIGS:
            found[f"entry:{name.removesuffix('.py')}"] = 1
        if RL_CONFIG.search(name):
            leaves = yamlfile.flatten(yamlfile.load(read_file(path) or ""))
            keys |= {key: "" for key in leaves if not key.startswith("env.")}
            if folder == STOCK_FOLDER and (STOCK_PARENT.fullmatch(name) or name in DEFAULT_CONFIGS.values()):
                found |= {f"config:{name}": 1} | {f"stock:{name}:{key}": value for key, value in leaves.items()}
            if folder == STOCK_FOLDER and "defaults" not in leaves and "grpo.num_prompts_per_step" in leaves:
                whole_configs.append(set(leaves))
    found |= {f"needed:{key}": 1 for key in needed_keys(set.intersection(*whole_configs), read_file)}
    found |= {f"key:{key}": kind for key, kind in without_stale(keys | declared_keys(read_file)).items()}
    return found | {"vllm": pinned(read_file("pyproject.toml"), "vllm")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository
    ReleaseTable.of({release: entries(repository, release) for release in releases(repository)}).write(TABLE)


if __name__ == "__main__":
    main()
