"""The plan screen: it lays out the panes and sends keys to the workbench."""

from __future__ import annotations

import shlex
from asyncio import CancelledError
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widget import Widget

from rltui.findings import Fix, InputError, has_error
from rltui.planning.workbench import Workbench
from rltui.report.edit_text import edit_lines, edit_sentences
from rltui.report.masking import mask_command
from rltui.ui import saving
from rltui.ui.background import off_thread
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.batch import batch_tree
from rltui.ui.drawing.data import data_lines
from rltui.ui.drawing.findings import fix_answers, in_full
from rltui.ui.drawing.memory import memory_summary, verdict
from rltui.ui.launching import launch
from rltui.ui.outcome import Outcome
from rltui.ui.plan import choosing
from rltui.ui.plan.editor import Editor
from rltui.ui.plan.findings_pane import FindingsPane
from rltui.ui.plan.keys import KEYS
from rltui.ui.plan.memory_page import MemoryPage
from rltui.ui.plan.settings import short_names
from rltui.ui.plan.summary import basis, title_line
from rltui.ui.screen import MainScreen, flow, refusing
from rltui.ui.text import WARNING, at_most
from rltui.ui.widgets.panel import UNLIMITED, Panel, set_titles

if TYPE_CHECKING:
    from rltui.planning.consequences import Consequences
    from rltui.runs.options import RunOptions
    from rltui.runs.run import Run

MOST_SETTINGS_SAID = 2


class PlanScreen(MainScreen):
    AUTO_FOCUS = "#settings"
    BINDINGS: ClassVar[list[BindingType]] = KEYS

    @dataclass
    class Progress(Message):
        doing: str
        done: float | None

    def __init__(
        self, workbench: Workbench, options: RunOptions | None = None, hint: str = "", after: Run | None = None
    ) -> None:
        """With `after`, running relaunches that run, wherever it ran."""
        super().__init__(hint)
        self.workbench, self._options, self._after = workbench, options, after
        self._editor = Editor(workbench, self._draw, self._edited)
        self._findings = FindingsPane()
        self._memory = Panel("Memory per GPU", id="memory", classes="box")
        self._batch = Panel("Batch split", id="batch", classes="box")
        self._data = Panel("Data", id="data", classes="box")
        self._basis = Panel("What this plan rests on", id="basis", classes="box")
        self._data_sheet: Sheet | None = None
        self._gathering = self._gather_again = self._launching = self._has_edits = False
        self._drawn = workbench.plan
        self._told: Consequences | None = None

    @property
    def outcome(self) -> Outcome:
        return Outcome(has_error(self.workbench.plan.findings))

    def body(self) -> Iterable[Widget]:
        editor = self._editor
        estimates, inputs = Vertical(self._memory, self._batch), Vertical(self._data, self._basis, id="inputs")
        yield Horizontal(editor.list, estimates, inputs, id="panes")
        yield from (editor.name_line, editor.value_line, editor.search_line, editor.help_line)
        yield Vertical(self._findings, self.status, id="lower")

    def on_mount(self) -> None:
        self._gathering = True
        self._draw()
        self._tell_consequences()
        self.call_after_refresh(self._gather)

    def _draw(self) -> None:
        plan = self._drawn = self._editor.plan
        dirty, host = self.workbench.dirty, self.workbench.host.name
        self._has_edits = dirty or bool(self.workbench.outside_files)
        gpus_unread = self._gathering and self.workbench.facts.hardware is None
        self.header.show(lambda width, _: [title_line(plan, dirty, host, gpus_unread, width)])
        self._editor.draw()
        needs_a_gpu = plan.trainer and not plan.hardware.gpus and plan.needs.gpus_per_node != 0 and not gpus_unread
        set_titles(self._memory, note=("no GPU here: g picks one", WARNING) if needs_a_gpu else verdict(plan.memory))
        self._memory.show(partial(memory_summary, plan.memory))
        self._draw_batch()
        self._data.show(lambda width, _: data_lines(plan, self._gathering, width, self.size.height // 3))
        if self._data_sheet:
            self._data_sheet.show(partial(data_lines, plan, self._gathering, height=UNLIMITED))
        self._basis.show(lambda width, height: at_most(basis(plan, width), height, width))
        self._findings.show_plan(plan, checking=self._gathering)

    def _draw_batch(self) -> None:
        batch, key = self._editor.plan.batch, self._editor.key
        spare = max(self.size.height - 28, 0) // 2
        self._batch.show(lambda width, _: batch_tree(batch, width, len(batch.tree) + spare, key))

    def on_resize(self) -> None:
        self._draw_batch()

    def on_row_list_moved(self) -> None:
        self._editor.draw_help()
        self._draw_batch()
        self.refresh_bindings()

    def on_row_list_chosen(self) -> None:
        self.action_edit()

    def _edited(self, said: str = "") -> None:
        self._tell_consequences(said)
        self._gather_again = True
        if not self._gathering and self.workbench.stale:
            self._gathering = True
            self._gather()
        self._draw()

    def _tell_consequences(self, said: str = "") -> None:
        """Once for each edit, and ahead of anything less surprising that is `said` of it."""
        found, told = self.workbench.consequences, self._told
        self._told = found
        if found is not told and (found.computed or found.spared):
            self.call_after_refresh(self._say_consequences, found, said)  # The edit itself is drawn first.
        elif said:
            self.status.say(said)

    def _say_consequences(self, found: Consequences, said: str) -> None:
        if found is self.workbench.consequences:
            written = self.workbench.plan.config.origins
            names = short_names([*{*written, *found.computed, *found.sharing}])
            is_users = found.spared or not found.computed.keys().isdisjoint(written)
            sentences = edit_sentences(found, names, MOST_SETTINGS_SAID)
            self.status.say(" ".join((*sentences, said)), "warning" if is_users else "info")

    @flow
    async def _gather(self) -> None:
        def report(doing: str, done: float | None) -> None:
            if not self.post_message(self.Progress(doing, done)):
                raise CancelledError

        try:
            self._gather_again = True
            while self._gather_again:
                self._gather_again = False
                await off_thread(partial(self.workbench.gather, report))
        finally:
            self._gathering = False
            self.status.progress("facts", None)
            self.call_later(self._draw)

    def on_plan_screen_progress(self, progress: Progress) -> None:
        if self._gathering:
            self.status.progress("facts", progress.doing, progress.done)
            if self._editor.plan is not self._drawn:
                self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        editor, plan, finding = self._editor, self._drawn, self._findings.current
        if editor.value_line.display or editor.search_line.display:
            return action == "save"
        applies = {
            "clear_search": bool(editor.query),
            "fix": bool(finding and parameters and parameters[0] in fix_answers(finding.fixes)),
            "edit": editor.list.current is not None,
            "next_finding": len(plan.findings) > 1,
            "explain": finding is not None,
            "supply": bool(plan.launch.unknowns),
            "unset": editor.key in plan.config.origins,
            "step": editor.key is not None,
            "diff": self._has_edits,
            "change_shared": bool(self.workbench.consequences.spared),
            **dict.fromkeys(("fit", "memory", "batch", "model", "lengths", "data"), plan.trainer is not None),
        }
        return applies.get(action, True)

    def unsaved_edits(self) -> str:
        return self.workbench.diff()

    async def may_leave(self) -> bool:
        if not self._editor.value_line.settle():
            return False
        try:
            return await saving.may_drop(self, self.workbench)
        finally:
            self._draw()

    def action_search(self) -> None:
        self.set_focus(self._editor.list)
        self._editor.start_search()

    def action_clear_search(self) -> None:
        self._editor.clear_search()
        self.refresh_bindings()

    def action_edit(self) -> None:
        self._editor.start_edit()

    def action_supply(self) -> None:
        self._editor.start_supplying()

    @refusing
    def action_step(self, direction: int) -> None:
        self._editor.step(direction)

    @refusing
    def action_unset(self) -> None:
        if key := self._editor.key:
            self.workbench.unset(key)
            self._edited(f"Removed {key}; u undoes it.")

    @refusing
    def action_change_shared(self) -> None:
        names = " and ".join(self.workbench.consequences.spared)
        self.workbench.change_shared()
        self._edited(f"Changed {names}.")

    def action_undo(self) -> None:
        self.status.say(*(("Undone.",) if self.workbench.undo() else ("There is nothing to undo.", "warning")))
        self._told = self.workbench.consequences
        self._edited()

    def action_redo(self) -> None:
        self.status.say(*(("Redone.",) if self.workbench.redo() else ("There is nothing to redo.", "warning")))
        self._edited()

    def action_next_finding(self, count: int) -> None:
        self._findings.action_move(count)

    @refusing
    def action_fix(self, key: str) -> None:
        if finding := self._findings.current:
            self._use(finding.fixes[int(key) - 1])

    def _use(self, fix: Fix) -> None:
        if fix.changes_launch:
            self.workbench.apply(fix)
            self._edited(f"Applied: {fix.text}")
        elif fix.command:
            self.copy(fix.command, "the command; rltui doesn't run it")

    @flow
    async def action_explain(self) -> None:
        finding = self._findings.current
        if finding and (key := await self.ask(Sheet("Finding", partial(in_full, finding), fix_answers(finding.fixes)))):
            self._use(finding.fixes[int(key) - 1])

    @flow
    async def action_fit(self) -> None:
        if fix := await choosing.choose_fit(self, self.workbench):
            self._use(fix)

    @flow
    async def action_memory(self) -> None:
        memory = self.workbench.plan.memory
        if not memory.phases:
            await self.ask(Sheet("Memory per GPU", memory.reason or "There is no estimate for this launch."))
        elif action := await self.ask(MemoryPage(memory)):
            await self.app.run_action(action, self)

    def action_batch(self) -> None:
        self.app.push_screen(Sheet("Batch split", lambda width: batch_tree(self._drawn.batch, width, UNLIMITED)))

    @flow
    async def action_data(self) -> None:
        self._data_sheet = Sheet("Data", partial(data_lines, self._drawn, self._gathering, height=UNLIMITED))
        await self.ask(self._data_sheet)
        self._data_sheet = None

    def action_basis(self) -> None:
        self.app.push_screen(Sheet("What this plan rests on", partial(basis, self._drawn), wide=True))

    @flow
    async def action_gpus(self) -> None:
        await choosing.choose_gpus(self, self.workbench)
        self._edited()

    @flow
    async def action_model(self) -> None:
        await choosing.choose_model(self, self.workbench)
        self._edited()

    @flow
    async def action_lengths(self) -> None:
        await choosing.choose_lengths(self, self.workbench)
        self._edited()

    @flow
    async def action_diff(self) -> None:
        notes = (*self.workbench.outside_files, *edit_lines(self.workbench.consequences, choice="w"))
        edits = saving.with_diff("\n".join(notes), self.workbench.diff())
        if await self.ask(Sheet("Unsaved edits", edits, {"ctrl+s": "save"}, wide=True)):
            self.action_save()

    @flow
    async def action_save(self) -> None:
        if self._editor.value_line.settle():
            await saving.save(self, self.workbench)
            self._edited()

    @flow
    async def action_save_as(self) -> None:
        await saving.save_as(self, self.workbench)
        self._edited()

    def action_copy(self) -> None:
        self.copy(shlex.join(mask_command(self._drawn.launch.argv)), "the command, with secrets masked")

    @flow
    async def action_open_editor(self) -> None:
        workbench = self.workbench
        if not workbench.can_save or workbench.request.on_host:
            raise InputError("This launch is no file on this machine. Press S to save it as one.")
        origin = workbench.plan.config.origins.get(self._editor.key or "")
        if origin and origin.file and origin.file in workbench.launch.files:
            self.edit_file(origin.file, origin.line)
        else:
            self.edit_file(workbench.launch.path, None)
        if lost := await self.wait_for("Reloading", workbench.reload):
            self.status.say(" ".join(lost), "warning")
        else:
            self.status.say("Reloaded, with your unsaved edits made again." if workbench.dirty else "Reloaded.")
        self._edited()

    @flow
    async def action_run(self) -> None:
        from rltui.runs.options import RunOptions
        from rltui.runs.start.starting import start_run
        from rltui.ui.fixing import fix_and_relaunch

        workbench, options = self.workbench, self._options or RunOptions()
        if self._launching:
            return
        self._launching = True
        try:
            if self._after:
                await fix_and_relaunch(self, workbench, None, self._after)
            elif await saving.ready_to_run(self, workbench):
                self._draw()
                await launch(self, workbench, lambda force: start_run(workbench, replace(options, force=force)))
        finally:
            self._launching = False
            if self.is_attached and self.is_current:  # Launching may have reloaded the files.
                self._edited()
