"""NeMo-RL's GRPO and PPO."""

from rltui.trainers.kit.trainer import KitTrainer
from rltui.trainers.nemo_rl.recognition import bid

NEMO_RL = KitTrainer("nemo-rl", "NeMo-RL", __name__, bid)
