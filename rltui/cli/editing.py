"""What --shared and --fit do to a workbench that has its --set values."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from rltui.cli.opening import apply_fit

if TYPE_CHECKING:
    from rltui.planning.consequences import Consequences
    from rltui.planning.plan import Fit
    from rltui.planning.workbench import Workbench


def finish_edits(workbench: Workbench, arguments: argparse.Namespace) -> tuple[Fit | None, Consequences]:
    """The fit, if one was asked for, and what all the edits together changed besides their own keys."""
    if arguments.shared:
        workbench.change_shared()
    so_far = workbench.consequences
    found = apply_fit(workbench) if arguments.fit else None
    if found and found.needed and found.options:
        so_far = so_far.then(workbench.consequences, asked=found.options[0].fix.set)
    return found, so_far
