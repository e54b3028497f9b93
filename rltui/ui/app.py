"""The application: it holds the theme and moves between screens."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.filter import LineFilter, NoColor

from rltui.bundled import bundled_folder
from rltui.findings import InputError
from rltui.report.masking import mask_secrets
from rltui.report.printable import printable, speaks_utf8
from rltui.store.settings import UserSettings, change_settings, load_settings, unknown_settings
from rltui.ui import terminal
from rltui.ui.dialogs.picker import Picker
from rltui.ui.keyboard import OrderlyApp
from rltui.ui.outcome import Outcome
from rltui.ui.private_api import AppWithCrashReport, write_to_terminal
from rltui.ui.screen import MainScreen
from rltui.ui.theme import DEFAULT, SIXTEEN_COLOURS, load_theme, theme_files

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench
    from rltui.runs.run import Run, State
    from rltui.runs.watch.targets import Watch

_WITHOUT_COLOUR = (NoColor(),)


class Rltui(OrderlyApp[Outcome], AppWithCrashReport[Outcome]):
    """Screens are imported as they are opened, so that each command starts with only what it shows."""

    CSS_PATH = "app.tcss"
    TITLE = "rltui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, first: Callable[[], MainScreen], run_hints: Mapping[State, str] | None = None) -> None:
        super().__init__()
        self._first, self.run_hints = first, run_hints or {}
        self._quitting = False
        self._ascii = () if speaks_utf8() else (terminal.AsciiFilter(),)
        self.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS = [(150, "-wide")], [(32, "-tall")]
        self.animation_level = "none"
        self.settings = UserSettings()
        self._complaint: str | None = None
        try:
            self.settings = load_settings()
            self._complaint = " ".join(unknown_settings()) or None
            few_colours = self.no_color or self.console.color_system in (None, "standard", "windows")
            self._use_theme(SIXTEEN_COLOURS if few_colours else self.settings.theme)
        except InputError as error:
            self._complaint = str(error)
            self.register_theme(load_theme(bundled_folder("themes") / f"{DEFAULT}.yaml"))
            self.theme = DEFAULT

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filter for NO_COLOR turns colours to greys, where this one drops them.
        return [*(_WITHOUT_COLOUR if self.no_color else super().get_line_filters()), *self._ascii]

    def crash_report(self) -> Text:
        edits = "".join(screen.unsaved_edits() for screen in self.screen_stack if isinstance(screen, MainScreen))
        report = f"{traceback.format_exc()}\nThis is a bug in rltui. Jobs keep running.\n"
        report += f"These edits were not saved:\n{edits}" if edits else ""
        return Text("\n".join(map(printable, mask_secrets(report).splitlines())))

    def on_mount(self) -> None:
        screen = self._first()
        self.push_screen(screen)
        if self._complaint:
            screen.call_after_refresh(screen.status.say, self._complaint, "warning")

    def _use_theme(self, name: str) -> None:
        path = theme_files().get(name)
        if path is None:
            raise InputError(f"There is no theme named {name}. Press T to choose one.")
        self.register_theme(load_theme(path))
        self.theme = name

    async def choose_theme(self) -> None:
        if self.no_color:
            raise InputError("NO_COLOR is set, so no theme applies.")
        names = {name: "in use" if name == self.theme else "" for name in theme_files()}
        if name := await self.push_screen_wait(Picker("Theme", names, self.theme)):
            self._use_theme(name)
            change_settings(theme=name)

    def announce(self, message: str) -> None:
        if self.settings.bell:
            self.bell()
            write_to_terminal(self, terminal.notification(message))

    def open_plan(self, workbench: Workbench, after: Run | None = None) -> None:
        from rltui.ui.plan.screen import PlanScreen

        self.push_screen(PlanScreen(workbench, after=after))

    def open_monitor(self, watch: Watch) -> None:
        """It takes the place of the plan, or the monitor, that started the run."""
        from rltui.ui.monitor.screen import MonitorScreen

        while len(self.screen_stack) > 1 and not (isinstance(self.screen, MainScreen) and self.screen.IS_A_LIST):
            self.pop_screen()
        self.push_screen(MonitorScreen(watch))

    def go_back(self) -> None:
        if len(self.screen_stack) > 2:
            self.pop_screen()
        else:
            self._exit_with_outcome()

    def _exit_with_outcome(self) -> None:
        self.exit(next(screen.outcome for screen in self.screen_stack if isinstance(screen, MainScreen)))

    async def action_quit(self) -> None:
        if not self._quitting:
            self._quitting = True
            self.run_worker(self._quit_if_nothing_is_lost())

    async def _quit_if_nothing_is_lost(self) -> None:
        try:
            for screen in reversed(self.screen_stack):
                if isinstance(screen, MainScreen) and not await _lets_go(screen):
                    return
            self._exit_with_outcome()
        finally:
            self._quitting = False


async def _lets_go(screen: MainScreen) -> bool:
    with screen.showing_refusals():
        return await screen.may_leave()
    return False
