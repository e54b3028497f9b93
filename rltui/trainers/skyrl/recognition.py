"""Whether a launch is SkyRL's reinforcement learning."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

HYDRA_PACKAGE, PACKAGE = "skyrl_train", "skyrl/train"
FEWEST_SECTIONS = 4

_STOCK_PROGRAM = re.compile(rf"(?:^|/)({HYDRA_PACKAGE}|{PACKAGE})/entrypoints/main_base\.py$")
_IMPORT = re.compile(r"^\s*(?:from|import) (skyrl_train|skyrl\.train)\b", re.MULTILINE)
_TRAINS_NO_POLICY = re.compile(r"(?:^|[/_])(?:sft|generate|eval|serve)(?:_\w+)?\.py$")
_OWN_SECTION = re.compile(
    r"\+*(trainer\.(?:placement\.|policy\.|algorithm\.|policy_mini|micro_|max_prompt|ckpt_)|environment\.env_class"
    r"|generator\.(?:inference_engine|num_inference|sampling_params|n_samples)|data\.train_data)"
)


def program_of(launch: Launch) -> str:
    """The path of the Python file that it starts, or nothing."""
    if (started := invocation(launch.words)) is None:
        return ""
    return f"{started.target.replace('.', '/')}.py" if started.is_module else started.target


def stock_package(program: str) -> str | None:
    """The package of SkyRL's whose `main_base` this is."""
    return match[1] if (match := _STOCK_PROGRAM.search(program)) else None


def imported_package(source: str) -> str | None:
    return match[1].replace(".", "/") if (match := _IMPORT.search(source)) else None


def bid(launch: Launch) -> Bid:
    program = program_of(launch)
    if not program or _TRAINS_NO_POLICY.search(program):
        return Bid.NONE
    if stock_package(program) or imported_package(launch.files.get(launch.resolve(program), "")):
        return Bid.ENTRY
    # A project's own program passes on the whole of SkyRL's config, so keys from one or two parts of it aren't enough.
    sections = {match[1] for word in launch.words if (match := _OWN_SECTION.match(word.text))}
    return Bid.KEYS if len(sections) >= FEWEST_SECTIONS else Bid.NONE
