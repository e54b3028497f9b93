"""OpenRLHF's PPO and its relatives, from 0.5."""

from rltui.trainers.openrlhf.trainer import OpenRlhf

OPENRLHF = OpenRlhf()
