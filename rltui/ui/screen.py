"""What the full screens share: help, the command palette, the status line, copying and $EDITOR."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, ClassVar, Concatenate, ParamSpec, Protocol, TypeVar, cast

from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget

from rltui.findings import InputError
from rltui.ui.background import off_thread
from rltui.ui.dialogs.dialog import Dialog
from rltui.ui.dialogs.help import help_sheet
from rltui.ui.dialogs.picker import Picker
from rltui.ui.drawing.findings import FIX_KEYS
from rltui.ui.outcome import Outcome
from rltui.ui.terminal import run_editor
from rltui.ui.widgets.key_bar import KeyBar, key_name
from rltui.ui.widgets.panel import Panel
from rltui.ui.widgets.status import StatusLine

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench
    from rltui.runs.run import Run, State
    from rltui.runs.watch.targets import Watch

T = TypeVar("T")
P = ParamSpec("P")
S = TypeVar("S", bound="MainScreen")


class Navigator(Protocol):
    """What a screen may ask of the app."""

    run_hints: Mapping[State, str]

    def open_plan(self, workbench: Workbench, after: Run | None = None) -> None: ...
    def open_monitor(self, watch: Watch) -> None: ...
    def go_back(self) -> None: ...
    def announce(self, message: str) -> None: ...
    async def choose_theme(self) -> None: ...


def flow(steps: Callable[Concatenate[S, P], Awaitable[None]]) -> Callable[Concatenate[S, P], None]:
    """Makes a method that may ask and wait. Keys are handled meanwhile, and a refusal ends it in a message."""

    @wraps(steps)
    def start(screen: S, /, *args: P.args, **kwargs: P.kwargs) -> None:
        async def run() -> None:
            with screen.showing_refusals():
                await steps(screen, *args, **kwargs)

        screen.run_worker(run)  # type: ignore[arg-type]  # Textual accepts coroutine functions, but types them as results.

    return start


def refusing(action: Callable[Concatenate[S, P], None]) -> Callable[Concatenate[S, P], None]:
    """The same for an action that waits for nothing, and so must be done before the next key is read."""

    @wraps(action)
    def attempt(screen: S, /, *args: P.args, **kwargs: P.kwargs) -> None:
        with screen.showing_refusals():
            action(screen, *args, **kwargs)

    return attempt


def fix_bindings(tooltip: str) -> list[Binding]:
    """The footer lists them once, under whichever number is the first that applies."""
    return [
        Binding(key, f"fix({key!r})", "fix", key_display="1-9", tooltip=tooltip if key == "1" else "")
        for key in FIX_KEYS
    ]


class MainScreen(Screen[None]):
    """A binding's tooltip is its line in the help and the palette; its description is its word in the footer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "help", tooltip="Show the keys"),
        Binding("colon,ctrl+p", "palette", show=False, key_display=": ^p", tooltip="Search the commands"),
        Binding("T", "theme", show=False, tooltip="Change the theme"),
        Binding("ctrl+q", "app.quit", show=False, key_display="^q ^c", tooltip="Quit rltui; jobs keep running"),
    ]
    IS_A_LIST: ClassVar[bool] = False
    """A list of runs stays under the monitor that it opens; any other screen gives way to it."""

    def __init__(self, hint: str = "") -> None:
        super().__init__()
        self.header = Panel(id="header")
        self.status = StatusLine(hint)

    @property
    def rltui(self) -> Navigator:
        return cast("Navigator", self.app)

    @property
    def outcome(self) -> Outcome:
        return Outcome()

    def body(self) -> Iterable[Widget]:
        """It ends with `self.status`, which takes its lines from whatever is above it."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.header
        yield from self.body()
        yield KeyBar()

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self.status.say(str(error), "error")

    async def ask(self, dialog: Dialog[T]) -> T | None:
        return await self.app.push_screen_wait(dialog)

    async def wait_for(self, doing: str, call: Callable[[], T]) -> T:
        self.status.forget()
        self.status.progress(doing, doing)
        try:
            return await off_thread(call)
        finally:
            self.status.progress(doing, None)

    def unsaved_edits(self) -> str:
        """As a diff, to print if the app crashes."""
        return ""

    async def may_leave(self) -> bool:
        """A screen that holds unsaved work asks here."""
        return True

    @flow
    async def action_leave(self) -> None:
        if await self.may_leave():
            self.rltui.go_back()

    def copy(self, text: str, what: str) -> None:
        self.app.copy_to_clipboard(text)
        self.status.say(f"Copied {what}.")

    def edit_file(self, path: str, line: int | None) -> None:
        failure = None
        try:
            with self.app.suspend():
                # Textual doesn't take the terminal back if this block raises.
                failure = run_editor(path, line)
        except SuspendNotSupported:
            failure = "This terminal can't be handed to an editor."
        if failure:
            raise InputError(failure)

    def _described(self, owner: type[MainScreen]) -> list[Binding]:
        return [binding for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.tooltip]

    def action_help(self) -> None:
        self.app.push_screen(help_sheet(self._described(type(self)), self._described(MainScreen)))

    @flow
    async def action_palette(self) -> None:
        usable = {active.binding.action for active in self.active_bindings.values()} - {"palette"}
        bindings = (*self._described(type(self)), *self._described(MainScreen))
        commands = {binding.tooltip: binding for binding in bindings if binding.action in usable}
        chosen = await self.ask(Picker("Commands", {name: key_name(binding) for name, binding in commands.items()}))
        if chosen:
            await self.app.run_action(commands[chosen].action, self)

    @flow
    async def action_theme(self) -> None:
        await self.rltui.choose_theme()
