"""The footer: the keys that apply now, as many as fit."""

from __future__ import annotations

from functools import cache

from textual.binding import Binding
from textual.content import Content

from rltui.ui.text import KEY, fitting, line, pressing, spread
from rltui.ui.widgets.panel import Panel

_KEY_NAMES = {"escape": "esc", "slash": "/", "question_mark": "?", "colon": ":", "exclamation_mark": "!"}


def key_name(binding: Binding) -> str:
    key = binding.key.split(",")[0]
    return binding.key_display or _KEY_NAMES.get(key, key.replace("ctrl+", "^"))


@cache
def _hint(binding: Binding) -> Content:
    return line((key_name(binding), KEY), f" {binding.description}").stylize(pressing(binding.key))


class KeyBar(Panel):
    """Bindings are declared most useful first, so those that don't fit are the least missed. Help always shows."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.show(self._keys))
        self.show(self._keys)

    def _keys(self, width: int, height: int) -> list[Content]:
        shown: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show and active.enabled:
                shown.setdefault(active.binding.description, active.binding)
        right = _hint(shown.pop("help")) if "help" in shown else line()
        hints = [_hint(binding) for binding in shown.values()]
        return [spread(fitting(hints, width - right.cell_length - 2 * bool(right), "  "), right, width)]
