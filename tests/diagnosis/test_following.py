import threading
import time
from itertools import pairwise

import pytest

from rltui.diagnosis.events import FindingEvent, StateEvent, StepEvent, events_between
from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.snapshot import JobStatus, MemorySample
from rltui.logs.source import FileSource
from tests.diagnosis.reading import PAST_THE_HEAD, WORKER, prefixed, traceback, verl_steps
from tests.logs.memory_source import MemorySource


class Live:
    """A log being written, and a clock that the test moves."""

    def __init__(self, source=None, **job):
        self.now, self.source = 0.0, source or MemorySource()
        self.investigation = Investigation([self.source], job=JobStatus(**job), clock=lambda: self.now)
        self.investigation.poll()

    def write(self, text="", after=10):
        self.now += after
        self.source.append(text.encode())
        return self.investigation.poll()


def test_an_idle_log_keeps_its_version_and_an_old_snapshot_stays_as_it_was():
    live = Live()
    first = live.write(verl_steps(1, 2))
    assert live.write().version == first.version
    assert live.write(verl_steps(3, 3)).version > first.version
    assert list(first.metrics.series("reward").steps) == [1, 2]


def test_events_tell_each_step_finding_and_state_once():
    live = Live()
    snapshots = [live.investigation.snapshot(), *map(live.write, [verl_steps(1, 2), traceback("KeyError: 1"), ""])]
    events = [event for pair in pairwise(snapshots) for event in events_between(*pair)]
    assert [type(event) for event in events] == [StepEvent, StepEvent, StateEvent, FindingEvent, StateEvent]
    assert (events[1].metrics, events[-1].state) == ({"critic/score/mean": 0.002}, "failed")
    assert [snapshot.over for snapshot in snapshots[-2:]] == [False, True]


def test_a_workers_error_is_only_a_warning_until_the_run_shows_what_it_meant():
    live = Live()
    live.write(verl_steps(1, 1))
    doubtful = live.write(prefixed(WORKER, traceback("KeyError: 1", "score")))
    assert (doubtful.state, [finding.severity for finding in doubtful.findings]) == ("running", ["warning"])
    assert live.write(after=1000).state == "failed"
    assert [finding.severity for finding in live.write(verl_steps(2, 2)).findings] == ["info"]


@pytest.mark.parametrize("logged", [{"timing_s__step": 100}, {"other": 1}], ids=["logged time", "clock time"])
def test_a_stall_is_judged_against_the_runs_own_step_time(logged):
    live = Live(running=True)
    for step in range(1, 5):
        live.write(verl_steps(step, step, **logged), after=100)
    assert not live.write("chatter\n", after=400).stalled
    assert [finding.id for finding in live.write("chatter\n", after=200).findings] == ["stall"]
    assert not live.write(verl_steps(5, 5, **logged)).stalled


@pytest.mark.parametrize(
    ("share", "expected"),
    [
        (lambda second: 0.6 + second / 2000, ["gpu-memory-climbing"]),
        (lambda second: 0.95 if second % 20 else 0.5, []),
        (lambda second: 0.9 - 3 / (second + 10), []),
    ],
)
def test_only_a_steady_climb_in_memory_is_a_warning(share, expected):
    live = Live(running=True)
    for second in range(0, 600, 2):
        live.investigation.add_sample(MemorySample(second, gpu=share(second), host=0.4))
    assert [finding.id for finding in live.write(verl_steps(1, 3, timing_s__step=20)).findings] == expected


def test_a_source_that_fails_for_a_while_is_resumed_at_the_same_byte():
    class Flaky(MemorySource):
        down = False

        def read(self, offset, size):
            if self.down:
                raise OSError("the link is down")
            return super().read(offset, size)

    live = Live(Flaky())
    live.write(verl_steps(1, 1))
    live.source.down = True
    assert "the link is down" in live.write(verl_steps(2, 2)).trouble
    live.source.down = False
    snapshot = live.write()
    assert (snapshot.trouble, list(snapshot.metrics.series("reward").steps)) == (None, [1, 2])


def test_the_background_scan_forgets_a_crash_when_the_file_is_rewritten(tmp_path):
    path = tmp_path / "train.log"
    with Investigation([FileSource(str(path))]) as investigation:
        investigation.start()
        path.write_text(traceback("KeyError: 1"))
        while not investigation.snapshot().root_cause:
            time.sleep(0.02)
        path.write_text(verl_steps(1, 7))
        while investigation.snapshot().steps != 7:
            time.sleep(0.02)
        assert investigation.snapshot().findings == ()


def test_a_scan_that_gives_way_to_a_thread_that_never_rests_still_ends():
    done = threading.Event()

    def compute():
        while not done.is_set():
            sum(range(1000))

    threading.Thread(target=compute, daemon=True).start()
    with Investigation([MemorySource((PAST_THE_HEAD * 40 + verl_steps(1, 2)).encode())]) as investigation:
        investigation.start()
        while not investigation.snapshot().caught_up:
            time.sleep(0.05)
    done.set()
    assert investigation.snapshot().steps == 2
