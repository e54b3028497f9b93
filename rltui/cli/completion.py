"""`rltui completion`."""

from __future__ import annotations

import argparse

import shtab

from rltui.cli.arguments import build_parser


def execute(arguments: argparse.Namespace) -> int:
    print(shtab.complete(build_parser(), shell=arguments.shell))
    return 0
