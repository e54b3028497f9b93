"""Opens a screen and returns when the user leaves it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from rltui.findings import InputError, has_error
from rltui.ui.app import Rltui
from rltui.ui.outcome import Outcome
from rltui.ui.screen import MainScreen
from rltui.ui.terminal import claim_keyboard

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench
    from rltui.runs.options import RunOptions
    from rltui.runs.run import State
    from rltui.runs.watch.targets import Watch


def show_plan(
    workbench: Workbench,
    options: RunOptions | None = None,
    *,
    hint: str = "",
    run_hints: Mapping[State, str] | None = None,
) -> Outcome:
    """Slow facts are gathered once it shows. `options` is how `r` runs it; its monitor shows `run_hints`."""
    from rltui.ui.plan.screen import PlanScreen

    return _show(lambda: PlanScreen(workbench, options, hint), run_hints)


def show_monitor(watch: Watch) -> Outcome:
    """It closes the watch."""
    from rltui.ui.monitor.screen import MonitorScreen

    return _show(lambda: MonitorScreen(watch))


def show_runs() -> Outcome:
    from rltui.ui.runs import RunsScreen

    return _show(RunsScreen)


def show_home() -> Outcome:
    from rltui.ui.home import HomeScreen

    return _show(HomeScreen)


def _show(first: Callable[[], MainScreen], run_hints: Mapping[State, str] | None = None) -> Outcome:
    claim_keyboard()
    app = Rltui(first, run_hints)
    outcome = app.run()
    if app.return_code:  # Textual has printed the traceback.
        raise SystemExit(app.return_code)
    return settled(outcome or Outcome())


def settled(outcome: Outcome) -> Outcome:
    """A monitor may be left before it has read the log of a run that is over."""
    run = outcome.run
    if run is None or run.ended is None or run.state not in ("unknown", "running"):
        return outcome
    from rltui.runs.history.listing import look_at
    from rltui.runs.history.run_handle import KnownRun

    with suppress(InputError, OSError):
        run = look_at(KnownRun(run.id, run.host))
    return Outcome(outcome.has_error or has_error(run.findings), run)
