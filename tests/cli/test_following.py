import pytest

from rltui.cli.following import UNDECIDED_SECONDS, _Printer
from rltui.diagnosis.snapshot import JobStatus
from rltui.hosts.local import LocalHost
from rltui.runs.watch.log_watch import LogWatch
from rltui.runs.watch.observation import Observation
from tests.diagnosis.reading import WORKER, prefixed, traceback, verl_steps
from tests.logs.memory_source import MemorySource

CARD = "No rule knows this error"
RUNNING = JobStatus(running=True)


def printed(capsys, *moments, as_json=False):
    """What is printed at each time, of a job whose worker has logged an error."""
    log = verl_steps(1, 1) + prefixed(WORKER, traceback("KeyError: 1", "score"))
    times, texts = [], []
    printer = _Printer(as_json=as_json, clock=lambda: times[-1])
    with LogWatch("log", [MemorySource(log.encode())], LocalHost(), None, None) as watch:
        for seconds, job in moments:
            times.append(seconds)
            watch.investigation.set_job(job)
            printer(watch, Observation(watch.investigation.poll().state, is_final=job.ended))
            texts.append(capsys.readouterr().out)
    return texts


@pytest.mark.parametrize("end", [JobStatus(exit_code=1), JobStatus(running=False)])
def test_an_error_that_is_logged_just_before_the_end_gets_one_card(capsys, end):
    before, after = printed(capsys, (0, RUNNING), (1, end))
    assert "KeyError" not in before
    assert after.count(CARD) == 1


def test_an_error_that_stays_undecided_gets_one_line_and_later_its_card(capsys):
    moments = [(at * UNDECIDED_SECONDS, RUNNING) for at in range(3)]
    texts = printed(capsys, *moments, (99, JobStatus(exit_code=1)))
    assert [text.count("Outcome unknown: KeyError") for text in texts] == [0, 1, 0, 0]
    assert [text.count(CARD) for text in texts] == [0, 0, 0, 1]


def test_json_tells_an_undecided_error_at_once(capsys):
    assert "Outcome unknown" in printed(capsys, (0, RUNNING), as_json=True)[0]
