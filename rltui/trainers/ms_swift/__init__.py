"""ms-swift's GRPO and its relatives from 3.5.2, on transformers' Trainer or on Megatron."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.trainers.kit.trainer import Bid, KitTrainer
from rltui.trainers.ms_swift.command import command_of

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


def _bid(launch: Launch) -> Bid:
    # It is built on TRL and shares its batch keys, so it has to outbid TRL as a fork does.
    return Bid.FORK if command_of(launch) else Bid.NONE


MS_SWIFT = KitTrainer("ms-swift", "ms-swift", __name__, _bid)
