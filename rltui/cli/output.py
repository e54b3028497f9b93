"""Everything that the commands print goes through here, so that no secret or terminal escape gets out."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable
from typing import TextIO

from rltui.agent.secrecy.known_secrets import learn_text, mask_secrets
from rltui.report.printable import as_ascii, printable, speaks_utf8


def wants_screen(arguments: argparse.Namespace) -> bool:
    printed = any(getattr(arguments, flag, False) for flag in ("plain", "json", "report"))
    return not printed and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def show(lines: Iterable[str], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    utf8 = speaks_utf8() and (stream.encoding or "utf-8").lower() == "utf-8"
    texts = list(lines)
    learn_text(*texts)  # A later line may name what an earlier one only quotes.
    for text in texts:
        for line in map(printable, mask_secrets(text).split("\n")):
            stream.write((line if utf8 else as_ascii(line)) + "\n")
    stream.flush()


def show_json(text: str) -> None:
    """It is masked and all ASCII already."""
    print(text, flush=True)


def note(text: str) -> None:
    show([text], sys.stderr)


def complain(text: str) -> None:
    note("rltui: " + " ".join(text.splitlines()))
