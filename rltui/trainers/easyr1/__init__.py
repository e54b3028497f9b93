"""EasyR1: a fork of verl that keeps the package's name, and has its own program and config."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid, KitTrainer

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_PROGRAM = re.compile(r"(?:^|/)verl[./]trainer[./]main(?:\.py)?$")
_OWN_KEY = re.compile(r"worker\.(?:actor|rollout|reward|ref)\.[\w.]+=")
_OWN_FILE = re.compile(r"(?ms)^worker:.*\b(?:micro_batch_size_per_device_for_update|global_batch_size):")


def bid(launch: Launch) -> Bid:
    if launch.kind == "yaml":
        return Bid.KEYS if _OWN_FILE.search(launch.files.get(launch.path, "")) else Bid.NONE
    texts, started = [word.text for word in launch.words], invocation(launch.words)
    if any(text.lstrip("+").startswith("actor_rollout_ref.") for text in texts):
        return Bid.NONE
    is_own = (started and _PROGRAM.search(started.target)) or any(map(_OWN_KEY.match, texts))
    return Bid.FORK if is_own else Bid.NONE


EASY_R1 = KitTrainer("easyr1", "EasyR1", __name__, bid)
