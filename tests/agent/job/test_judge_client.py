"""The supervisor's judge, on the oldest Python that a remote may have, says what `tail` says."""

import sys
from pathlib import Path

import pytest

from rltui.agent.job.judge_client import Judge
from rltui.agent.storage.run_folder import JUDGE, RunFolder
from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.matching.installed import load_rulebook, user_rules_folder
from rltui.diagnosis.packing import packed_judge
from rltui.diagnosis.snapshot import JobStatus
from rltui.logs.source import FileSource
from tests.diagnosis.endings import END, ENDINGS, FAILED, GAVE_UP, OOM, PIPED, STEPS, TIMEOUT, UNSEEN
from tests.diagnosis.reading import CHATTER
from tests.diagnosis.wrappings import WRAPPINGS
from tests.servers.sshd import python38


class Court:
    def __init__(self):
        folder = RunFolder("test")
        Path(folder.root).mkdir(parents=True)
        Path(folder.path(JUDGE)).write_bytes(packed_judge(None))
        self.log = Path(folder.path("log"))
        self.judge = Judge(folder, {"logs": ["log"], "stall_seconds": 900})

    def ask(self, log, ending):
        self.log.unlink(missing_ok=True)
        self.log.write_bytes(log if isinstance(log, bytes) else log.encode())
        answer = None
        while not answer and self.judge.can_answer:
            answer = self.judge.ask({"phase": "ended", **ending})
        return answer["state"], answer["step"], answer["transient"]

    def agreed(self, log, ending):
        answer = self.ask(log, ending)
        with Investigation([FileSource(str(self.log))], job=JobStatus.of({"phase": "ended", **ending})) as reading:
            snapshot = reading.scan()
        assert answer == (snapshot.state, snapshot.steps, snapshot.transient), log
        return answer


@pytest.fixture
def open_court(monkeypatch):
    monkeypatch.setattr(sys, "executable", python38() or sys.executable)
    opened = []
    yield lambda: opened.append(Court()) or opened[-1]
    for court in opened:
        court.judge.close()


def test_they_agree_on_every_rules_sample(open_court):
    court, wrappings = open_court(), [wrap for name, wrap in WRAPPINGS.items() if name != "deep in a log"]
    samples = [(rule, sample) for rule in load_rulebook().rules.values() for sample in rule.samples]
    for number, (rule, sample) in enumerate(samples):
        ending = (FAILED, PIPED, UNSEEN)[number % 3]
        _, _, transient = court.agreed(wrappings[number % len(wrappings)](sample), ending)
        assert ending is not FAILED or transient == rule.transient, rule.id


def test_known_errors_do_not_fail_a_job_that_then_logged_its_end_and_exited_with_0(open_court):
    court = open_court()
    samples = [(rule.id, sample) for rule in load_rulebook().rules.values() for sample in rule.samples]
    assert [name for name, sample in samples[::4] if court.ask(STEPS + sample + END, PIPED)[0] != "finished"] == []


def test_they_agree_on_each_ending_and_are_right(open_court):
    court = open_court()
    states = {name: court.agreed(log, ending)[0] for name, (log, ending, _) in ENDINGS.items()}
    assert states == {name: state for name, (_, _, state) in ENDINGS.items()}


def test_only_the_root_cause_makes_a_failure_transient(open_court):
    court = open_court()
    assert court.agreed(STEPS + TIMEOUT + GAVE_UP, FAILED) == ("failed", 2, True)
    assert court.agreed(STEPS + CHATTER * 5000 + TIMEOUT, FAILED) == ("failed", 2, True)
    assert court.agreed(f"{STEPS}(WorkerDict pid=9) {OOM}\n{TIMEOUT}", FAILED) == ("failed", 2, False)
    assert court.agreed(f"{STEPS}[rank0]: KeyError: 'reward'\n{TIMEOUT}", FAILED) == ("failed", 2, False)
    assert court.agreed(STEPS + TIMEOUT, {**FAILED, "full_disk": "/runs"}) == ("failed", 2, False)


def test_the_users_own_rules_count(open_court):
    user_rules_folder().mkdir(parents=True)
    (user_rules_folder() / "mine.yaml").write_text(
        "version: 1\nrules:\n- {id: mine, category: service, transient: true, ends_job: true, title: Down,"
        " cause: It is down., match: {line: the grader is unreachable}}\n"
    )
    assert open_court().agreed(f"{STEPS}the grader is unreachable\n", PIPED) == ("failed", 2, True)


def test_output_that_is_no_text_is_judged_by_the_exit_code(open_court):
    assert open_court().ask(bytes(range(256)) * 20, PIPED)[0] == "finished"
