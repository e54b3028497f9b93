"""NeMo-RL's GRPO and PPO."""

from rltui.trainers.nemo_rl.trainer import NemoRl

NEMO_RL = NemoRl()
