"""SkyRL: the Hydra releases of `skyrl-train`, and the dataclass configs of `skyrl`."""

from rltui.trainers.kit.trainer import KitTrainer
from rltui.trainers.skyrl.recognition import bid

SKYRL = KitTrainer("skyrl", "SkyRL", __name__, bid)
