"""ColossalChat."""

from rltui.trainers.colossalchat.scripts import script_of
from rltui.trainers.kit.trainer import Bid, KitTrainer

COLOSSALCHAT = KitTrainer(
    "colossalchat", "ColossalChat", __name__, lambda launch: Bid.KEYS if script_of(launch) else Bid.NONE
)
