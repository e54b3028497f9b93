"""prime-rl: a trainer, an orchestrator and vLLM on GPUs of its own, all started by `rl @ FILE.toml`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid, KitTrainer

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_PROGRAM = re.compile(r"(?:^|/)prime_rl[./](?:entrypoints[./])?rl(?:\.py)?$")
_TABLE = re.compile(r"(?m)^[ \t]*\[{0,2}(orchestrator|trainer|inference)[.\]]")


def arguments_start(launch: Launch) -> int | None:
    """None if the launch starts another program."""
    if launch.words and launch.words[0].text.rpartition("/")[2] == "rl":
        return 1
    started = invocation(launch.words)
    named = (at + 1 for at, word in enumerate(launch.words) if _PROGRAM.search(word.text))
    return next((start for start in named if started and start <= started.arguments_start), None)


def bid(launch: Launch) -> Bid:
    if launch.kind == "toml":
        tables = set(_TABLE.findall(launch.files[launch.path]))
        return Bid.KEYS if "orchestrator" in tables and len(tables) > 1 else Bid.NONE
    start = arguments_start(launch)
    # Anyone might call a program `rl`, but not give it these.
    signs = ("@", "--trainer.", "--orchestrator.")
    is_own = start and (start > 1 or any(word.text.startswith(signs) for word in launch.words))
    return Bid.ENTRY if is_own else Bid.NONE


PRIME_RL = KitTrainer("prime-rl", "prime-rl", __name__, bid)
