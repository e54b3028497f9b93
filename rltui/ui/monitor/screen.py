"""The monitor: it follows a watch, and redraws only what changed."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType
from textual.widget import Widget

from rltui.diagnosis.snapshot import FIXES_TO_COME
from rltui.findings import Finding, Fix, InputError, has_error
from rltui.report.masking import mask_secrets
from rltui.runs.history.listing import find_run
from rltui.runs.run import Run
from rltui.runs.watch.targets import Observation, Watch
from rltui.ui.background import off_thread
from rltui.ui.dialogs.picker import Picker
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.findings import SEVERITY_MARKS, fix_answers, in_full
from rltui.ui.launching import monitor
from rltui.ui.monitor.banner import title_line
from rltui.ui.monitor.finder import Finder
from rltui.ui.monitor.keys import KEYS
from rltui.ui.monitor.views import View, Views
from rltui.ui.outcome import Outcome
from rltui.ui.screen import MainScreen, flow
from rltui.ui.stopping import stop
from rltui.ui.text import paragraphs
from rltui.ui.widgets.typing_line import TypingLine

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench

POLL_SECONDS = 2.0
LOOK_SECONDS = 0.25
FIRST_LOOK_SECONDS = 0.02
_ALL_ACTORS = "all actors"

TROUBLE = "logged an error"
"""A job that is still alive may yet get over it."""


class MonitorScreen(MainScreen):
    AUTO_FOCUS = "#log"
    BINDINGS: ClassVar[list[BindingType]] = KEYS

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self._watch = watch
        self.snapshot = watch.investigation.snapshot()
        self.seen = Observation("unknown")
        self._views = Views(watch.investigation.view)
        self.pane = self._views.pane
        self._finder = Finder(self, self.pane)
        self._search_line = TypingLine(changed=self._typed, accepted=self._search, cancelled=self._clear_search)
        self._alarm: tuple[str, bool] | None = None
        self._workbench: Workbench | None = None
        self._relaunching = False

    @property
    def run(self) -> Run | None:
        return self.seen.run

    @property
    def outcome(self) -> Outcome:
        return Outcome(has_error(self.snapshot.findings), self.run)

    def body(self) -> Iterable[Widget]:
        yield from (self._views, self._search_line, self.status)

    def on_mount(self) -> None:
        self._draw()
        self.call_after_refresh(self._follow_job)  # The scan that it starts would slow the first paint.
        self.call_after_refresh(self._follow_log)

    def on_unmount(self) -> None:
        self._finder.cancel()
        self._watch.close()

    def on_log_pane_changed(self) -> None:
        self.refresh_bindings()

    @flow
    async def _follow_job(self) -> None:
        was_active = False
        while True:
            before, self.seen = self.seen, await off_thread(self._watch.poll)
            if self.seen != before:
                self._draw()
            else:
                self._draw_title()  # Its clock moves even when nothing else does.
            if run := self.run:
                was_active |= run.is_active
                if was_active and run.retried_as and self.is_active:
                    await monitor(self, await off_thread(partial(find_run, run.retried_as)))
            await asyncio.sleep(POLL_SECONDS)

    @flow
    async def _follow_log(self) -> None:
        size, pause = 0, FIRST_LOOK_SECONDS
        while True:
            before, self.snapshot = (self.snapshot.version, size), self._watch.investigation.snapshot()
            if before != (self.snapshot.version, size := self.pane.view.end):
                self.pane.reread()
                self._draw()
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, LOOK_SECONDS)

    def _draw_title(self) -> None:
        self.header.show(lambda width, _: [title_line(self._watch.name, self.snapshot, self.seen, width)])

    def _draw(self) -> None:
        snapshot, run = self.snapshot, self.run
        self._draw_title()
        self._views.show(snapshot, self.seen)
        self.status.suggest(self.rltui.run_hints.get(run.state, "") if run else "")
        scanning = not (snapshot.caught_up or snapshot.trouble)
        self.status.progress("scan", "Reading the log" if scanning else None, snapshot.progress)
        self.refresh_bindings()
        if snapshot.caught_up and (run or not self._watch.run_id):
            state = run.state if run else snapshot.state
            self._raise_alarm(TROUBLE if snapshot.root_cause and state in ("running", "unknown") else state)

    def _raise_alarm(self, state: str) -> None:
        """On a change seen from here: opening a run that ended long ago is no news."""
        before, self._alarm = self._alarm, (state, self.snapshot.stalled)
        news = "stalled" if self.snapshot.stalled else state
        if before and before != self._alarm and news in ("failed", "finished", "stalled", TROUBLE):
            self.rltui.announce(f"{self.run.name if self.run else self._watch.name} {news}")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._search_line.display:
            return False
        if action == "fix":
            finding = self._views.finding
            return finding is not None and parameters[0] in fix_answers(finding.fixes)
        pane, run, in_log = self.pane, self.run, self._views.current == "log"
        if action == "error":
            return in_log and pane.view.next_error(-1) is not None
        active = run is not None and run.is_active
        applies = {
            "back": not in_log or bool(pane.sought or pane.place.only.actor),
            "relaunch": run is not None and (not active or self.snapshot.root_cause is not None),
            "match": in_log and bool(pane.sought),
            "cause": in_log and self._views.cause_position is not None,
            "search": self._views.current != "machine",
            "findings": bool(self._findings()),
            "actor": in_log and len(self.snapshot.actors) > 1,
            "detach": active,
            "stop": active or (run is not None and run.leftovers > 0),
            **dict.fromkeys(("open_row", "follow", "copy"), in_log and pane.current is not None),
        }
        return applies.get(action, True)

    def action_detach(self) -> None:
        self.action_leave()

    def action_view(self, view: View) -> None:
        self._views.switch("log" if view == self._views.current else view)

    def action_back(self) -> None:
        if self._views.current != "log":
            self._views.metrics.narrow("")
            self._views.switch("log")
        elif self.pane.sought:
            self._clear_search()
        else:
            self.pane.show_only(None)

    def action_search(self) -> None:
        self._search_line.open(
            "/", placeholder="a capital letter makes case matter" if self._views.current == "log" else "a metric"
        )

    def _typed(self, text: str) -> None:
        if self._views.current == "metrics":
            self._views.metrics.narrow(text)
        else:
            self.pane.sought = text
            self.pane.refresh()

    def _search(self, text: str) -> bool:
        self._typed(text)
        if self._views.current == "log" and text.strip():
            self.action_match(-1 if self.pane.following else 1)
        return True

    def _clear_search(self) -> None:
        self._finder.cancel()
        self._typed("")
        self.refresh_bindings()

    @flow
    async def action_match(self, direction: int) -> None:
        await self._finder.search(backwards=direction < 0)

    def action_error(self, direction: int) -> None:
        self._finder.next_error(backwards=direction < 0)

    def action_cause(self) -> None:
        if (position := self._views.cause_position) is not None:
            self.pane.show_only(None)
            self.pane.jump(position)

    def action_follow(self) -> None:
        self.pane.toggle_following()

    def action_copy(self) -> None:
        if row := self.pane.current:
            self.copy(mask_secrets(row.text), "the line")

    @flow
    async def action_open_row(self) -> None:
        if (row := self.pane.current) is None:
            return
        if row.finding:
            await self._explain(row.finding)
        elif row.fold is not None:
            self.pane.toggle_fold(row.fold)
        elif await self.ask(Sheet(f"Line from {row.actor}", partial(paragraphs, row.text), {"y": "copy"}, wide=True)):
            self.action_copy()

    @flow
    async def action_actor(self) -> None:
        names = dict.fromkeys((_ALL_ACTORS, *self.snapshot.actors), "")
        if name := await self.ask(Picker("Show the lines of", names, self.pane.place.only.actor)):
            self.pane.show_only(None if name == _ALL_ACTORS else name)

    def _findings(self) -> tuple[Finding, ...]:
        findings = self.run.findings if self.run else ()
        # The run is polled less often than its log, which may have the fixes by now.
        return findings if findings and findings[0].fixes != FIXES_TO_COME else self.snapshot.findings

    @flow
    async def action_findings(self) -> None:
        findings = self._findings()
        named = {
            f"{SEVERITY_MARKS[each.severity][0]} {number}. {each.title}": each
            for number, each in enumerate(findings, 1)
        }
        notes = {name: f"line {each.line:,}" if each.line else "" for name, each in named.items()}
        if name := next(iter(named)) if len(named) == 1 else await self.ask(Picker("Findings", notes)):
            await self._explain(named[name])

    async def _explain(self, finding: Finding) -> None:
        answers = fix_answers(finding.fixes) | ({"y": "copy the error"} if finding.message else {})
        key = await self.ask(Sheet("Finding", partial(in_full, finding), answers, wide=True))
        if key == "y":
            self.copy(mask_secrets(finding.message or ""), "the error")
        elif key:
            await self._use(finding.fixes[int(key) - 1])

    @flow
    async def action_fix(self, key: str) -> None:
        if (finding := self._views.finding) and key in fix_answers(finding.fixes):
            await self._use(finding.fixes[int(key) - 1])

    async def _opened(self) -> Workbench | None:
        """Edits that aren't in any file are kept; otherwise the file is read as it is now."""
        if self._workbench is None or not self._workbench.dirty:
            self._workbench = await self.wait_for("Opening the launch", self._watch.workbench)
        return self._workbench

    async def _use(self, fix: Fix) -> None:
        from rltui.ui import fixing

        if not fix.changes_launch:
            self.copy(fix.command or "", "the command; rltui doesn't run it")
        elif (workbench := await self._opened()) and (workbench.can_save or self.run):
            await fixing.review(self, workbench, fix, self.run)
        else:
            await fixing.offer_copy(self, fix)

    @flow
    async def action_relaunch(self) -> None:
        from rltui.ui import fixing

        if self._relaunching or not self.run:
            return
        self._relaunching = True
        try:
            cause = await self._cause_with_its_fixes(self.run)
            if workbench := await self._opened():
                await fixing.fix_and_relaunch(self, workbench, fixing.first_fix(cause, workbench), self.run)
        finally:
            self._relaunching = False

    async def _cause_with_its_fixes(self, run: Run) -> Finding | None:
        try:
            while self.snapshot.planning and not self.snapshot.over:
                self.status.progress("fixes", "Working out the fixes", None)
                await asyncio.sleep(LOOK_SECONDS)
        finally:
            self.status.progress("fixes", None, None)
        logged = self.snapshot.root_cause
        return logged if self.snapshot.failure else run.root_cause or logged

    @flow
    async def action_plan(self) -> None:
        workbench = await self._opened()
        if workbench is None:
            raise InputError("This log doesn't show how the job was launched. Open it with --config FILE.")
        self._workbench = None
        self.rltui.open_plan(workbench, after=self.run)

    @flow
    async def action_stop(self) -> None:
        if self.run:
            await stop(self, self.run)
