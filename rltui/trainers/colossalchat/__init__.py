"""ColossalChat."""

from rltui.trainers.colossalchat.trainer import ColossalChat

COLOSSALCHAT = ColossalChat()
