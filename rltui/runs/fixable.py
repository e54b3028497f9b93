"""The launch that a log's fixes apply to. The planner is loaded only once a fix is wanted."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rltui.planning.request import PlanRequest
    from rltui.planning.workbench import Workbench
    from rltui.runs.known import KnownRun


def open_fixable(config: PlanRequest | None, known: KnownRun | None = None) -> Workbench | None:
    from rltui.planning.workbench import Workbench
    from rltui.runs.reopening import workbench_of

    return Workbench(config) if config else workbench_of(known) if known else None
