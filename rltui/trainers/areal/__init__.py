"""AReaL's PPO and GRPO, with generation and training on GPUs of their own."""

from rltui.trainers.areal.recognition import bid
from rltui.trainers.kit.trainer import KitTrainer

AREAL = KitTrainer("areal", "AReaL", __name__, bid)
