"""The `rltui` command."""

import atexit
import os
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from rltui.cli import main


def run() -> NoReturn:
    codes: list[int] = []
    atexit.register(_leave_threads_behind, codes)  # Registered first, so it runs after every other clean-up.
    codes.append(main())
    sys.exit(codes[0])


def _leave_threads_behind(codes: list[int]) -> None:
    """Python's shutdown aborts the process if a background thread is inside pyarrow or another native library."""
    if codes and threading.active_count() > 1:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(codes[0])


if __name__ == "__main__":
    run()
