"""Moved into the kit. This stays only until TRL is ported."""

from rltui.trainers.kit.layers.flag_findings import flag_findings

__all__ = ["flag_findings"]
