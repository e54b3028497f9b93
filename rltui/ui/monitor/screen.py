"""The monitor: it follows a watch, and redraws only what changed."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget

from rltui.findings import Finding, Fix, InputError, has_error
from rltui.report.masking import mask_secrets
from rltui.runs.run import Run
from rltui.runs.watch import Observation, Watch
from rltui.ui.background import off_thread
from rltui.ui.dialogs.picker import Picker
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.findings import SEVERITY_MARKS, card, fix_answers, in_full
from rltui.ui.drawing.runs import peak_against_estimate
from rltui.ui.monitor import banner
from rltui.ui.monitor.finder import Finder
from rltui.ui.monitor.log_pane import WIDEST_CARD, LogPane
from rltui.ui.monitor.machine import machine_in_full, machine_summary
from rltui.ui.monitor.metrics_view import ChartRow, MetricsView
from rltui.ui.outcome import Outcome
from rltui.ui.screen import MainScreen, fix_bindings, flow
from rltui.ui.text import MUTED, paragraphs
from rltui.ui.widgets.panel import Panel, set_titles
from rltui.ui.widgets.rows import Page
from rltui.ui.widgets.typing_line import TypingLine

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench

POLL_SECONDS = 2.0
LOOK_SECONDS = 0.25
_ALL_ACTORS = "all actors"


class MonitorScreen(MainScreen):
    AUTO_FOCUS = "#log"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "back", tooltip="Clear the search or filter, or go back to the log"),
        *fix_bindings("Show that fix's diff and apply it, or copy its command"),
        Binding("R", "relaunch", "relaunch", tooltip="Fix and relaunch, after the checkpoint advice"),
        Binding("n", "match(1)", "next match", tooltip="Go to the next match"),
        Binding("e", "error(1)", "next error", tooltip="Go to the next error"),
        Binding("m", "view('metrics')", "metrics", tooltip="Chart the metrics; step time and ETA"),
        Binding("g", "view('machine')", "GPUs", tooltip="Show GPUs, host, processes and cluster"),
        Binding("slash", "search", "search", tooltip="Search the log, or the metrics' names"),
        Binding("q", "detach", "detach", tooltip="Detach; the job keeps running"),
        Binding("q", "leave", "quit"),
        Binding("s", "stop", "stop", tooltip="Stop the job; it asks first"),
        Binding("enter,space", "open_row", "open", tooltip="Fold or unfold a traceback, or show the line in full"),
        Binding("exclamation_mark", "findings", "findings", tooltip="List the findings and show one in full"),
        Binding("a", "actor", "actor", tooltip="Show one actor's lines"),
        Binding("f", "follow", "follow", tooltip="Follow the end of the log, or stop following"),
        Binding("p", "plan", "plan", tooltip="Open the launch in the plan screen"),
        Binding("c", "cause", "cause", tooltip="Go to the root cause"),
        Binding("N", "match(-1)", show=False, tooltip="Go to the previous match"),
        Binding("E", "error(-1)", show=False, tooltip="Go to the previous error"),
        Binding("y", "copy", "copy", tooltip="Copy the line"),
    ]

    def __init__(self, watch: Watch, hint: str = "") -> None:
        super().__init__(hint)
        self._watch = watch
        self.snapshot = watch.investigation.snapshot()
        self.seen: Observation | None = None
        self.pane = LogPane(watch.investigation.view)
        self._finder = Finder(self, self.pane)
        self._search_line = TypingLine(changed=self._typed, accepted=self._search, cancelled=self._clear_search)
        self._vitals, self._notices, self._cause = Panel(id="vitals"), Panel(id="notices"), Panel(id="cause")
        self._charts, self._metrics = ChartRow(), MetricsView()
        self._machine_summary = Panel("GPUs and host", id="machine-summary", classes="box")
        self._machine = Page(lambda width: (), id="machine")
        self._dashboard = Horizontal(self._charts, self._machine_summary, id="dashboard")
        self._view = "log"
        self._log_size = -1
        self._cause_shown: tuple[str, int] | None = None
        self._alarm: tuple[str, bool] | None = None
        self._workbench: Workbench | None = None
        self._relaunching = False

    @property
    def run(self) -> Run | None:
        return self.seen.run if self.seen else None

    @property
    def outcome(self) -> Outcome:
        return Outcome(has_error(self.snapshot.findings), self.run)

    def body(self) -> Iterable[Widget]:
        for box, title in ((self.pane, "Log"), (self._machine, "GPUs, host and cluster")):
            set_titles(box.add_class("box"), title)
        yield from (self._vitals, self._notices, self._dashboard, self.pane, self._metrics, self._machine)
        yield from (self._cause, self._search_line)

    def on_mount(self) -> None:
        self._draw()
        self._poll()
        self.set_interval(LOOK_SECONDS, self._look)

    def on_unmount(self) -> None:
        self._finder.cancel()
        self._watch.close()

    def on_resize(self) -> None:
        self._draw()

    def on_log_pane_changed(self) -> None:
        self.refresh_bindings()

    @flow
    async def _poll(self) -> None:
        while True:
            before = self.seen
            with self.showing_refusals():
                self.seen = await off_thread(self._watch.poll)
            if self.run and self.run.retried_as and before and before.run and not before.run.retried_as:
                await self._move_to_retry(self.run.retried_as)
            if self.seen != before:
                self._draw_live()
            self._look()
            await asyncio.sleep(POLL_SECONDS)

    async def _move_to_retry(self, run_id: str) -> None:
        from rltui.runs.listing import find_run
        from rltui.ui.launching import monitor

        while not self.is_active:
            await asyncio.sleep(POLL_SECONDS)
        await monitor(self, await off_thread(partial(find_run, run_id)))

    def _look(self) -> None:
        snapshot, size = self._watch.investigation.snapshot(), self.pane.view.end
        changed, self.snapshot = snapshot.version != self.snapshot.version, snapshot
        if changed or size != self._log_size:
            self._log_size = size
            self.pane.reread()
        if changed:
            self._draw()
        self._reveal_cause()
        self._raise_alarm()

    def _cause_position(self) -> int | None:
        cause = self.snapshot.root_cause
        return next((position for position, finding in self.snapshot.marks.findings.items() if finding == cause), None)

    def _reveal_cause(self) -> None:
        """Once for each cause, and only if the user isn't reading elsewhere."""
        cause = self.snapshot.root_cause
        if cause and (position := self._cause_position()) is not None and self._cause_shown != (cause.id, position):
            if self.pane.following or (self._cause_shown and self.pane.place.cursor == self._cause_shown[1]):
                self.pane.jump(position)
            self._cause_shown = (cause.id, position)

    def _raise_alarm(self) -> None:
        """On a change seen from here: opening a run that ended long ago is no news."""
        if not self.snapshot.caught_up or self.seen is None:
            return
        state = "failed" if self.snapshot.root_cause else self.run.state if self.run else self.snapshot.state
        before, self._alarm = self._alarm, (state, self.snapshot.stalled)
        news = "stalled" if self.snapshot.stalled else state
        if before and before != self._alarm and news in ("failed", "finished", "stalled"):
            self.rltui.announce(f"{self.run.name if self.run else self._watch.name} {news}")

    def _draw(self) -> None:
        snapshot = self.snapshot
        self.pane.display, self._metrics.display = self._view == "log", self._view == "metrics"
        self._machine.display = self._view == "machine"
        self.status.progress(
            "scan", None if snapshot.caught_up or snapshot.trouble else "Reading the log", snapshot.progress
        )
        self._draw_live()
        if self._metrics.display:
            self._metrics.show(snapshot)
        if self._dashboard.display:
            self._charts.show(snapshot.metrics)

    def _draw_live(self) -> None:
        snapshot, seen, run = self.snapshot, self.seen, self.run
        sample, cluster = (seen.sample, seen.cluster) if seen else (None, None)
        self.header.show(lambda width, _: [banner.title_line(self._watch.name, snapshot, seen, width)])
        self._vitals.show(lambda width, _: banner.vital_signs(snapshot, sample, width))
        self._notices.show(lambda width, _: banner.notices(snapshot, seen, width))
        cause, room = self._unplaced_cause(), self.size.height // 2
        self._cause.show(lambda width, _: card(cause, min(width, WIDEST_CARD), room) if cause else ())
        self._charts.display, self._machine_summary.display = bool(snapshot.metrics.names), bool(sample and sample.gpus)
        roomy = self.size.height >= 32 and self.size.width >= 100 and self._view == "log"
        self._dashboard.display = roomy and (self._charts.display or self._machine_summary.display)
        self._machine_summary.set_class(not self._charts.display, "alone")
        if sample and self._dashboard.display:
            set_titles(self._machine_summary, note=(peak_against_estimate(run), MUTED))
            self._machine_summary.show(partial(machine_summary, sample))
        if self._machine.display:
            self._machine.show(partial(machine_in_full, sample, cluster, run))
        self.refresh_bindings()

    def _unplaced_cause(self) -> Finding | None:
        """A cause that no line of the log shows, such as a kill or a time limit."""
        if self.snapshot.root_cause and self._cause_position() is not None:
            return None
        return (self.run.root_cause if self.run else None) or self.snapshot.root_cause

    def _finding(self) -> Finding | None:
        """The one whose numbered fixes are in view."""
        return (self.pane.finding if self._view == "log" else None) or self._unplaced_cause()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._search_line.display:
            return False
        finding, run, in_log = self._finding(), self.run, self._view == "log"
        active = run.is_active if run else False
        applies = {
            "back": not in_log or bool(self.pane.sought or self.pane.place.only.actor),
            "fix": bool(finding and parameters and parameters[0] in fix_answers(finding.fixes)),
            "relaunch": run is not None and (not active or self.snapshot.root_cause is not None),
            "match": in_log and bool(self.pane.sought),
            "error": in_log and self.pane.view.next_error(0) is not None,
            "cause": in_log and self._cause_shown is not None,
            "search": self._view != "machine",
            "findings": bool(self._findings()),
            "actor": in_log and bool(self.snapshot.actors),
            **dict.fromkeys(("detach", "stop"), active),
            **dict.fromkeys(("open_row", "follow", "copy"), in_log and self.pane.current is not None),
        }
        return applies.get(action, True)

    def action_detach(self) -> None:
        self.action_leave()

    def action_view(self, view: str) -> None:
        self._view = "log" if view == self._view else view
        self._draw()
        self.set_focus({"log": self.pane, "metrics": self._metrics.names, "machine": self._machine}[self._view])

    def action_back(self) -> None:
        if self._view != "log":
            self._metrics.narrow("")
            self.action_view("log")
        elif self.pane.sought:
            self._clear_search()
        else:
            self.pane.show_only(None)

    def action_search(self) -> None:
        self._search_line.open(
            "/", placeholder="a capital letter makes case matter" if self._view == "log" else "a metric"
        )

    def _typed(self, text: str) -> None:
        if self._view == "metrics":
            self._metrics.narrow(text)
        else:
            self.pane.sought = text
            self.pane.refresh()

    def _search(self, text: str) -> bool:
        self._typed(text)
        if self._view == "log" and text.strip():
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
        if (position := self._cause_position()) is not None:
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
        return (self.run.findings if self.run else ()) or self.snapshot.findings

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
        if finding := self._finding():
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
            cause = self.run.root_cause or self.snapshot.root_cause
            if workbench := await self._opened():
                await fixing.fix_and_relaunch(self, workbench, fixing.first_fix(cause, workbench), self.run)
        finally:
            self._relaunching = False

    @flow
    async def action_plan(self) -> None:
        workbench = await self._opened()
        if workbench is None:
            raise InputError("This log doesn't show how the job was launched. Open it with --config FILE.")
        self._workbench = None
        self.rltui.open_plan(workbench, after=self.run)

    @flow
    async def action_stop(self) -> None:
        from rltui.ui.stopping import stop

        if self.run:
            await stop(self, self.run)
