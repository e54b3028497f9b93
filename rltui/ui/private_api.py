"""Every private name of Textual and textual-plotext that rltui needs. Each has a test, for when a release drops it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from rich.console import RenderableType
from textual.app import App
from textual.binding import Binding, BindingsMap
from textual.dom import DOMNode

if TYPE_CHECKING:
    from textual_plotext.plot import Plot

T = TypeVar("T")


class AppWithCrashReport(App[T]):
    """Textual's own report prints local variables, and the environment's secrets are among them."""

    def crash_report(self) -> RenderableType:
        """Called while the exception is being handled."""
        raise NotImplementedError

    def _fatal_error(self) -> None:
        self.panic(self.crash_report())


async def run_binding(app: App[Any], key: str) -> bool:
    """Runs the key's action now, where Textual would queue it. False if the key has none."""
    return await app._check_bindings(key, priority=True) or await app._check_bindings(key)


def bind_first(node: DOMNode, bindings: Iterable[Binding]) -> None:
    """Gives one widget keys that come before those of its class."""
    node._bindings = BindingsMap.merge([BindingsMap(bindings), node._bindings])


def write_to_terminal(app: App[Any], escapes: str) -> None:
    if app._driver:
        app._driver.write(escapes)


def sized_plot(width: int, height: int) -> Plot:
    """`plotsize` alone is capped by the terminal that plotext saw on import."""
    from textual_plotext.plot import Plot

    plot = Plot()
    plot.plotsize(width, height)
    plot._set_size(width, height)
    return plot
