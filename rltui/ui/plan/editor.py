"""The list of settings, with the lines under it that explain one, search them, or take a new value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from textual.content import Content

from rltui.agent.secrecy.secret_names import certainty_of
from rltui.findings import Fix, InputError
from rltui.planning.plan import Plan
from rltui.planning.values import format_value
from rltui.planning.workbench import Workbench
from rltui.report.masking import mask_setting
from rltui.report.printable import printable
from rltui.ui.drawing.findings import mark
from rltui.ui.plan.settings import SettingRow, best_match, setting_help, setting_name, setting_rows, shown_value
from rltui.ui.text import MUTED, clipped_left, line
from rltui.ui.widgets.panel import Panel, set_titles
from rltui.ui.widgets.rows import RowList
from rltui.ui.widgets.typing_line import TypingLine


class Editor:
    """While a value is typed, `preview` is the plan that it would give. The workbench changes only on accepting."""

    def __init__(self, workbench: Workbench, redraw: Callable[[], None], edited: Callable[[], None]) -> None:
        self._workbench, self._redraw, self._edited = workbench, redraw, edited
        self.list: RowList[SettingRow] = RowList("Settings", id="settings", classes="box")
        self.name_line = Panel(id="setting-name")
        self.help_line = Panel(id="setting-help")
        self.value_line = TypingLine(changed=self._try, accepted=self._accept, cancelled=self._end_edit)
        self.search_line = TypingLine(changed=self.search, accepted=self._keep_search, cancelled=self.clear_search)
        self.query = ""
        self.preview: Plan | None = None
        self._editing: SettingRow | None = None
        self._offered = ""
        self._refusal: str | None = None
        self._valid_values = cache(workbench.valid_values)
        self._valid_for: Plan | None = None

    @property
    def plan(self) -> Plan:
        return self.preview or self._workbench.plan

    @property
    def key(self) -> str | None:
        setting = self.list.current
        return None if setting is None or setting.is_variable else setting.name

    def draw(self) -> None:
        self.list.empty = "Nothing matches." if self.query else "No known trainer, so no settings."
        set_titles(self.list, note=(f"/{self.query}" if self.query else "/ searches all keys", MUTED))
        self.list.show(setting_rows(self.plan, self.query))
        self.draw_help()

    def draw_help(self) -> None:
        plan, setting = self.plan, self.list.current
        self.name_line.display = not (self.value_line.display or self.search_line.display)
        self.name_line.show(lambda width, _: [setting_name(plan, setting, width)] if setting else [])
        self.help_line.show(self._help)

    def _help(self, width: int, height: int) -> list[Content]:
        if self._refusal:
            return [line(mark("error"), clipped_left(line(self._refusal), width - 2))]
        if (setting := self.list.current) is None:
            return []
        valid = () if setting.is_variable else self._valid(setting.name)
        return [setting_help(self.plan, setting, valid, self._editing is not None, width)]

    def _valid(self, key: str) -> Sequence[object]:
        if self._valid_for is not self._workbench.plan:
            self._valid_for = self._workbench.plan
            self._valid_values.cache_clear()
        return self._valid_values(key)

    def start_search(self) -> None:
        self.search_line.open("/", self.query, placeholder="any key of the trainer, or words of its help")
        self.draw_help()

    def search(self, query: str) -> None:
        if query.strip() != self.query:
            self.query = query.strip()
            rows = setting_rows(self.plan, self.query)
            self.list.show(rows, select=best_match(rows, self.query) if self.query else None)
        self.draw()

    def _keep_search(self, query: str) -> bool:
        self.search(query)
        self.name_line.display = True
        return True

    def clear_search(self) -> None:
        self.search("")

    def start_supplying(self) -> None:
        self.clear_search()
        self.list.action_edge(-1)
        self.start_edit()

    def start_edit(self) -> None:
        if (setting := self.list.current) is None:
            return
        name, plan = setting.name, self._workbench.plan
        if setting.is_variable:
            value = plan.launch.variables.get(name, "")
        else:
            value = format_value(plan.config.values[name]) if name in plan.config else ""
        hidden = mask_setting(name, value) != value
        self._editing, self._offered = setting, "" if hidden else printable(value)
        is_named_as_secret = certainty_of(name) in ("sure", "likely")
        secret = (hidden or is_named_as_secret) and not isinstance(plan.config.values.get(name), bool)
        hint = "hidden; type a new value" if hidden else ""
        self.value_line.open(f"{name} =", self._offered, placeholder=hint, secret=secret)
        self.draw_help()

    def _change(self, key: str, text: str) -> Fix:
        return Fix(key, set={key: self._workbench.parse(key, text)})

    def _try(self, text: str) -> None:
        setting, self.preview, self._refusal = self._editing, None, None
        if setting and not setting.is_variable and text not in ("", self._offered):
            try:
                self.preview = self._workbench.preview(self._change(setting.name, text))
            except InputError as refusal:
                self._refusal = str(refusal)
        self._redraw()

    def _accept(self, text: str) -> bool:
        setting = self._editing
        was_unknown = setting is not None and setting.name in self._workbench.launch.unknowns
        try:
            if setting and setting.is_variable and (was_unknown or text != self._offered):
                self._workbench.supply(setting.name, text)
            elif setting and text != self._offered:
                self._workbench.apply(self._change(setting.name, text))
        except InputError as refusal:
            self._refusal = str(refusal)
            self.draw_help()
            return False
        self._end_edit()
        self.name_line.display = True
        if was_unknown:  # Its row has moved to the end, and the next unknown is at the top.
            self.list.action_edge(-1)
        return True

    def _end_edit(self) -> None:
        self._editing = self.preview = self._refusal = None
        self._edited()

    def step(self, direction: int) -> None:
        """To the next valid value: up or down for numbers, and round the list for anything else."""
        if (key := self.key) is None:
            return
        value = self.plan.config.values.get(key)
        valid: list[object] = [False, True] if isinstance(value, bool) else list(self._valid(key))
        if not valid:
            raise InputError("This setting has no short list of values. Press enter to type one.")
        if isinstance(value, int | float) and not isinstance(value, bool):
            beyond = [n for n in valid if isinstance(n, int | float) and (n - value) * direction > 0]
            if not beyond:
                side = "above" if direction > 0 else "below"
                raise InputError(f"No listed value is {side} {shown_value(self.plan, key)}. Press enter to type one.")
            self._workbench.set(key, min(beyond, key=lambda number: number * direction))
        else:
            self._workbench.set(key, valid[(valid.index(value) + direction) % len(valid) if value in valid else 0])
        self._edited()
