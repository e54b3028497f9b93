"""Moved into the kit. This stays only until TRL is ported."""

from rltui.trainers.kit.schemas.argparse import parse_python, read_flags

__all__ = ["parse_python", "read_flags"]
