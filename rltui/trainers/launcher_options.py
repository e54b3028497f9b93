"""Moved into the kit. This stays only until TRL is ported."""

from rltui.trainers.kit.layers.launcher import given_options, with_option

__all__ = ["given_options", "with_option"]
