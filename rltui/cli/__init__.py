"""Read arguments; start a screen or print a report."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from rltui.cli.arguments import parse_arguments
from rltui.cli.output import complain
from rltui.findings import InputError

BAD_INPUT = 2
INTERNAL_ERROR = 70
INTERRUPTED = 130
BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000, 20, 20)  # At the default, much of start-up goes to walking freshly imported modules.
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        # Each command imports only what it needs: start-up time is a feature.
        code: int = import_module(f"rltui.cli.{arguments.command or 'home'}").execute(arguments)
        return code
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit would complain.
        return BROKEN_PIPE
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return BAD_INPUT
    except Exception as error:
        if os.environ.get("RLTUI_DEBUG"):
            raise
        complain(f"A bug in rltui: {type(error).__name__}: {error}. Run with RLTUI_DEBUG=1 for a traceback to report.")
        return INTERNAL_ERROR
