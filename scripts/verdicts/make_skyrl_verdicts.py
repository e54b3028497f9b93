"""Records what SkyRL's own `validate_batch_sizes` says of generated launches, for the tests to replay.

    python -m scripts.verdicts.make_skyrl_verdicts FOLDER

FOLDER is as for make_skyrl_table.py. The config comes from each release's own code: Hydra, or its dataclasses.
"""

from __future__ import annotations

import ast
import math
import random
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from rltui.trainers.skyrl.releases import OLD_SERIES
from scripts.tables.make_skyrl_table import release_folders
from scripts.verdicts.verdict_tables import write_verdicts

VERDICTS = Path(__file__).parents[2] / "tests/trainers/skyrl/verdicts.json"
LAUNCHES_A_RELEASE = 24


def functions_in(path: Path) -> dict[str, Any]:
    """Without the module's imports, which need torch and Ray."""
    definitions = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)]
    scope: dict[str, Any] = {"math": math}
    for node in definitions:
        node.decorator_list, node.args.defaults = [], []
    exec("from __future__ import annotations\n" + "\n".join(map(ast.unparse, definitions)), scope)
    return scope


def config_maker(folder: Path) -> Callable[[list[str]], Any]:
    if folder.name.startswith(OLD_SERIES):
        with initialize_config_dir(str(folder / "skyrl_train/config"), version_base=None):
            base = compose("ppo_base_config")
        return lambda words: OmegaConf.merge(base, OmegaConf.from_dotlist(words))
    source = (folder / "skyrl/train/config/config.py").read_text()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("skyrl"):
            sys.modules[node.module or ""] = MagicMock(FUSED_LM_HEAD_BACKENDS=("torch",))
    module = sys.modules["its_config"] = ModuleType("its_config")
    exec(compile(source, "config.py", "exec", dont_inherit=True), vars(module))
    return lambda words: module.SkyRLTrainConfig.from_dict_config(OmegaConf.from_dotlist(words))


def launch_words(chance: random.Random, has_megatron: bool) -> list[str]:
    pick = chance.choice
    mini = pick([1, 2, 3, 4, 6, 8, 16, 24])
    settings: dict[str, object] = {
        "train_batch_size": mini * pick([1, 1, 2, 3, 4]) + pick([0] * 7 + [1]),
        "policy_mini_batch_size": mini,
        "micro_train_batch_size_per_gpu": pick([1, 1, 1, 2, 3, 4]),
        "placement.colocate_all": False,
        "algorithm.use_kl_loss": pick([True, False]),
        "placement.policy_num_nodes": pick([1, 1, 2]),
    }
    roles = ["policy", "ref"]
    if is_megatron := has_megatron and chance.random() < 0.3:
        settings["strategy"] = "megatron"
    elif chance.random() < 0.3:
        roles.append("critic")
        settings |= {"critic.model.path": "org/critic", "critic_mini_batch_size": pick([mini, mini, 2, 4])}
    for role in roles:
        settings[f"placement.{role}_num_gpus_per_node"] = pick([2, 4, 6, 8])
        if is_megatron:
            settings[f"{role}.megatron_config.tensor_model_parallel_size"] = pick([1, 2, 2, 4])
        else:
            settings[f"{role}.sequence_parallel_size"] = pick([1, 1, 2])
    words = [f"trainer.{key}={str(value).lower()}" for key, value in settings.items()]
    return [*words, f"generator.n_samples_per_prompt={pick([1, 2, 4, 5, 8, 8])}"]


def main(releases: Path) -> None:
    verdicts = []
    for folder in release_folders(releases):
        package = "skyrl_train" if folder.name.startswith(OLD_SERIES) else "skyrl/train"
        validate, make = functions_in(folder / package / "utils/utils.py")["validate_batch_sizes"], config_maker(folder)
        chance = random.Random(folder.name)
        for _ in range(LAUNCHES_A_RELEASE):
            words = launch_words(chance, folder.name != f"{OLD_SERIES}0.1.0")
            try:
                validate(make(words))
            except (AssertionError, ValueError):
                verdicts.append((folder.name, False, words))
            else:
                verdicts.append((folder.name, True, words))
    write_verdicts(VERDICTS, verdicts)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
