"""slime from 0.1, and its fork miles."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid, KitTrainer

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_OWN_FLAGS = {"--rollout-batch-size", "--n-samples-per-prompt", "--hf-checkpoint", "--actor-num-gpus-per-node"}
_ENTRY = re.compile(r"(?:^|[./])train(?:_\w*async)?(?:\.py)?$")
_IMPORT = re.compile(r"^\s*(?:from|import) (slime|miles)\b", re.MULTILINE)


def _bid(package: str, launch: Launch) -> Bid:
    """The program's imports decide. Where it is on another machine, its name and flags together do."""
    own_flags = _OWN_FLAGS.intersection(word.text.partition("=")[0] for word in launch.words)
    if not own_flags or (started := invocation(launch.words)) is None:
        return Bid.NONE
    path = started.target.replace(".", "/") + ".py" if started.is_module else started.target
    with suppress(InputError):
        if source := launch.opening.disk.text(launch.resolve(path)):
            return Bid.ENTRY if package in _IMPORT.findall(source) else Bid.NONE
    if len(own_flags) < 2 or not _ENTRY.search(started.target):
        return Bid.NONE
    # Both call the program train.py, so only the paths and names around it tell them apart.
    text = "".join(launch.files.values()).lower()
    return Bid.KEYS if (text.count("miles") > text.count("slime")) == (package == "miles") else Bid.NONE


SLIME = KitTrainer("slime", "slime", __name__, partial(_bid, "slime"))
MILES = KitTrainer("miles", "miles", __name__, partial(_bid, "miles"), "MILES")
