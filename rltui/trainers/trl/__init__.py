"""TRL's GRPO, RLOO and PPO from 0.14, and X-R1."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from rltui.trainers.kit.trainer import Bid, KitTrainer

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


def _bid(launch: Launch, for_x_r1: bool = False) -> Bid:
    # No script of TRL's takes Hydra's overrides, so such a launch is ruled out before any of its files is read.
    if sum(bool(re.match(r"\+*\w+\.[\w.]+=", word.text)) for word in launch.words) > 1:
        return Bid.NONE
    from rltui.trainers.trl.command import TrlCommand, with_files

    command = TrlCommand(with_files(launch))
    return command.bid_for_x_r1() if for_x_r1 else command.bid_for_trl()


TRL = KitTrainer("trl", "TRL", __name__, _bid)
X_R1 = KitTrainer("x-r1", "X-R1", __name__, partial(_bid, for_x_r1=True), definition="X_R1")
