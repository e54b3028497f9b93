"""OpenRLHF's PPO and its relatives, from 0.5."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid, KitTrainer

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_ENTRY = re.compile(r"openrlhf\w*[./]cli[./]train_ppo|(?:^|[./])train_ppo_ray")
_OWN_FLAGS = ("--micro_rollout_batch_size", "--vllm_num_engines", "--rollout.batch_size", "--vllm.num_engines")


def _bid(launch: Launch) -> Bid:
    if (started := invocation(launch.words)) is None:
        return Bid.NONE
    if _ENTRY.search(started.target):
        return Bid.ENTRY
    return Bid.BORROWED_KEYS if any(word.text.partition("=")[0] in _OWN_FLAGS for word in launch.words) else Bid.NONE


OPENRLHF = KitTrainer("openrlhf", "OpenRLHF", __name__, _bid)
