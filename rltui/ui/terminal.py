"""What differs between terminals: the character set, the keyboard's file, and notifications."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from rltui.findings import InputError
from rltui.report.printable import as_ascii, printable

_EDITORS_TAKING_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx", "joe"}


class AsciiFilter(LineFilter):
    """Replaces every other character with ASCII of the same width."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [segment._replace(text=as_ascii(segment.text)) for segment in segments]


def claim_keyboard() -> None:
    """Textual reads keys from descriptor 0, which is a pipe when the log or the script came through one."""
    if os.isatty(0):
        return
    try:
        # macOS can't poll /dev/tty, so prefer the terminal's own name.
        keyboard = os.open(os.ttyname(sys.stdout.fileno()) if sys.stdout.isatty() else "/dev/tty", os.O_RDWR)
    except OSError:
        raise InputError("There is no terminal to read keys from. Pass --plain or --json.") from None
    os.dup2(keyboard, 0)
    os.close(keyboard)


def notification(message: str) -> str:
    """The escape sequence that raises a desktop notification, in terminals that know OSC 9."""
    return f"\x1b]9;rltui: {printable(message)}\x1b\\"


def run_editor(path: str, line: int | None) -> str | None:
    """Waits for $VISUAL or $EDITOR to exit. Says why, if it couldn't start."""
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(editor)
        at_line = [f"+{line}"] if line and os.path.basename(command[0]) in _EDITORS_TAKING_A_LINE else []
        subprocess.run([*command, *at_line, path], check=False)
    except (OSError, ValueError):
        return f"Can't start {editor}. Set $EDITOR to your editor."
    return None
