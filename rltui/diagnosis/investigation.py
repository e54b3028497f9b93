"""Reads and follows a run's logs, and keeps a snapshot of what they show."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.diagnosis.health.step_time import StepTimer
from rltui.diagnosis.scan.throttle import Throttle
from rltui.diagnosis.snapshot import JobStatus, MemorySample, Snapshot
from rltui.findings import InputError
from rltui.logs.line import printable
from rltui.logs.merged import MergedLog
from rltui.logs.pages import Pages
from rltui.logs.source import ByteSource
from rltui.logs.view import LineView

if TYPE_CHECKING:
    from rltui.diagnosis.cause.explain import Planned, SettingKeys
    from rltui.diagnosis.failure import Failure
    from rltui.diagnosis.fixes.from_plan import OpenLaunch
    from rltui.diagnosis.fixes.worker import FixWorker
    from rltui.diagnosis.logged_launch import LoggedLaunch
    from rltui.diagnosis.scan.scan import Scan

POLL_SECONDS = 0.2
PIPE_POLL_SECONDS = 0.01
IDLE_REVIEW_SECONDS = 5.0
LAST_WORDS_SECONDS = 2.0
"""How long a log that shows its end must stay quiet before it is taken at its word."""
BACKLOG_BYTES = 1 << 22
"""With more than this still arriving, the scan hasn't caught up."""
SAMPLE_SECONDS, MAX_SAMPLES = 1.0, 7200
FIRST_PAGE_SECONDS, BETWEEN_BLOCKS_SECONDS = 1.0, 0.1
"""How long a scan in the background waits for a busy screen."""
NOTHING_KNOWN = JobStatus()


class Investigation:
    """One thread reads, through one of `scan`, `start` and `poll`. Any thread may use the rest."""

    def __init__(
        self,
        sources: Iterable[ByteSource],
        *,
        job: JobStatus = NOTHING_KNOWN,
        trainer: str | None = None,
        launch: OpenLaunch | None = None,
        gpus: str | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`launch` opens the launch that fixes are computed for, and `gpus` names the hardware that it ran on."""
        self._launch, self._gpus = launch, gpus
        self._fix_worker: FixWorker | None = None
        self._logged_launch: LoggedLaunch | None = None
        self._log = MergedLog(sources)
        self._job, self._trainer, self._clock = job, trainer, clock
        self._samples: deque[MemorySample] = deque(maxlen=MAX_SAMPLES)
        self._scan: Scan | None = None
        self._timer = StepTimer()
        self._snapshot = Snapshot()
        self._reviewed: tuple[object, ...] = ()
        self._reviewed_at = self._changed_at = clock()
        self._shows_end = False
        self._closed, self._wake = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._throttle = Throttle()
        self.view = LineView(Pages(self._log), lambda: self._snapshot.marks)

    def snapshot(self) -> Snapshot:
        return self._snapshot

    def set_job(self, job: JobStatus) -> None:
        if job != self._job:
            self._job = job
            self._wake.set()

    def add_sample(self, sample: MemorySample) -> None:
        if not self._samples or sample.time - self._samples[-1].time >= SAMPLE_SECONDS:
            self._samples.append(sample)

    def scan(self) -> Snapshot:
        """Read to the end, waiting for any pipe to close and for the planned fixes. Raises InputError."""
        try:
            while not self._closed.is_set():
                self._read_available(final=False)
                if not self._log.loading:
                    break
                time.sleep(PIPE_POLL_SECONDS)
            self._read_available(final=True)
            self._review(self._job)
        except OSError as error:
            raise InputError(_trouble(error)) from error
        return self._snapshot

    def poll(self) -> Snapshot:
        """Read whatever is new. A source that can't be read now shows as `Snapshot.trouble`."""
        # The job's end is read first, so that everything it wrote is in the log before that is judged.
        job = JobStatus(running=False) if self._job == NOTHING_KNOWN and self._log.exhausted else self._job
        try:
            self._read_available(final=job.ended)
            if not self._closed.is_set():
                self._review(job)
        except OSError as error:
            self._reviewed = ()
            self._publish(replace(self._snapshot, trouble=_trouble(error)))
        except InputError as error:
            self._publish(replace(self._snapshot, trouble=str(error), over=True))
        return self._snapshot

    def start(self) -> None:
        """Poll in the background until `close`."""
        self._thread = threading.Thread(target=self._keep_polling, name="log scan", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        if self._thread:
            self._thread.join(timeout=1)  # A read over a dead connection must not hold up quitting.
        self._log.close()

    def __enter__(self) -> Investigation:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep_polling(self) -> None:
        while not self._closed.is_set():
            try:
                self.poll()
            except Exception as error:  # Else the screen would go on showing a run that nobody is reading.
                self._publish(
                    replace(self._snapshot, trouble=printable(f"A bug stopped the scan: {error!r}"), over=True)
                )
                return
            self._wake.wait(POLL_SECONDS)
            self._wake.clear()

    def _read_available(self, *, final: bool) -> None:
        while not self._closed.is_set():
            self._log.refresh(final=final)
            # The view has its last page by now, so the rules load while the user is already reading.
            if self._scan is None:
                self._give_way(FIRST_PAGE_SECONDS)
            from rltui.diagnosis.build_snapshot import tally

            scan = self._current_scan()
            backlog, shown_at = self._log.size - scan.position, time.monotonic()
            while not self._closed.is_set() and scan.advance():
                if scan.position < self._log.size:
                    self._give_way(BETWEEN_BLOCKS_SECONDS)
                if time.monotonic() - shown_at > POLL_SECONDS:
                    self._show_progress(tally(scan))
                    shown_at = time.monotonic()
            if backlog < BACKLOG_BYTES or (self._snapshot.caught_up and not final):
                break
        if final and self._scan:
            self._scan.finish()

    def _give_way(self, at_most: float) -> None:
        if self._thread:
            self._throttle.give_way(at_most)

    def _show_progress(self, counts: Snapshot) -> None:
        if self._snapshot.caught_up:
            counts = replace(self._snapshot, progress=counts.progress, lines=counts.lines)
        self._publish(counts)

    def _current_scan(self) -> Scan:
        from rltui.diagnosis.matching.installed import load_rulebook
        from rltui.diagnosis.matching.log_format_file import all_log_formats
        from rltui.diagnosis.scan.scan import Scan

        if self._scan is None or self._scan.restarts != self._log.restarts:
            rulebook = self._scan.rulebook if self._scan else load_rulebook()
            self._scan = Scan(self._log, rulebook, all_log_formats(), self._trainer)
            self._timer, self._fix_worker, self._logged_launch = StepTimer(), None, None
            self._publish(Snapshot())
        return self._scan

    def _review(self, job: JobStatus) -> None:
        scan, now, snapshot = self._current_scan(), self._clock(), self._snapshot
        inputs = (scan, scan.position, scan.gathered.progress_count, job)
        if inputs != self._reviewed:
            self._changed_at = now
        is_due = now - self._reviewed_at >= IDLE_REVIEW_SECONDS or (
            snapshot.planning and self._planned(snapshot.failure)
        )
        if inputs != self._reviewed or is_due or snapshot.trouble:
            snapshot = self._build_snapshot(scan, job, now)
            self._reviewed, self._reviewed_at = inputs, now
        has_gone_quiet = self._shows_end and now - self._changed_at > LAST_WORDS_SECONDS
        is_over = job.ended or (job == NOTHING_KNOWN and has_gone_quiet)
        self._publish(replace(snapshot, over=is_over and not snapshot.planning))

    def _build_snapshot(self, scan: Scan, job: JobStatus, now: float) -> Snapshot:
        from rltui.diagnosis.build_snapshot import SnapshotBuilder
        from rltui.diagnosis.cause.judgement import Judgement
        from rltui.diagnosis.logged_launch import LoggedLaunch

        judgement = Judgement(scan, self._timer, job, now)
        self._shows_end = judgement.conclusion.is_final
        self._logged_launch = self._logged_launch or LoggedLaunch(scan)
        builder = SnapshotBuilder(scan, judgement, job, self._logged_launch.recovered(), list(self._samples))
        failure = builder.failure
        if failure is None or (self._fix_worker and self._fix_worker.is_for(failure)):
            return builder.snapshot(self._planned(failure))
        worker = self._fix_worker = self._worker_for(failure, builder.keys)
        if self._thread is None:  # Nobody looks until this returns.
            worker.run()
            return builder.snapshot(worker.planned())
        self._publish(builder.snapshot(None))
        worker.start()
        return self._snapshot

    def _worker_for(self, failure: Failure, keys: SettingKeys | None) -> FixWorker:
        from rltui.diagnosis.fixes.worker import FixWorker

        def plan() -> Planned:
            from rltui.diagnosis.cause.explain import Planned
            from rltui.diagnosis.fixes.from_plan import plan_fixes
            from rltui.facts.failures import UnreadFact, noting

            unread: list[UnreadFact] = []
            with noting("The launch", unread):
                return plan_fixes(failure, keys, self._launch, self._gpus)
            return Planned(sentences=(f"The fixes couldn't be checked against your launch: {unread[0].why}.",))

        return FixWorker(failure, plan, self._wake.set)

    def _planned(self, failure: Failure | None) -> Planned | None:
        return self._fix_worker.planned() if self._fix_worker and self._fix_worker.is_for(failure) else None

    def _publish(self, snapshot: Snapshot) -> None:
        before = self._snapshot
        if replace(snapshot, version=before.version) != before:
            self._snapshot = replace(snapshot, version=before.version + 1)


def _trouble(error: OSError) -> str:
    return printable(f"Can't read {error.filename or 'the log'}: {error.strerror or error}")
