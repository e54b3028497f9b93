"""Steps, metrics and the root cause read the same under whatever collects a job's output."""

import gzip
import json

import pytest

from tests.diagnosis.endings import STEPS
from tests.diagnosis.reading import PAST_THE_HEAD, prefixed, scan, traceback

CRASH = traceback("KeyError: 'answer'")
LOGS = {
    "verl": f"Total training steps: 9\n{STEPS}{CRASH}",
    "trl": f"{{'loss': 0.5, 'reward': 0.1}}\n{{'loss': 0.4, 'reward': 0.2}}\n{CRASH}",
    "nemo-rl": "".join(f"{'=' * 25} Step {n}/9 {'=' * 25}\n  • Avg Reward: 0.{n}\n" for n in (1, 2)) + CRASH,
}
LISTED = [
    "worker-0: ",
    "node07: ",
    " 3: ",
    "[default0]:",
    "[1,0]<stdout>:",
    "trainer  | ",
    "trainer-1  | 2026-01-01T10:00:{n:02}.000000000Z ",
    "[pod/trainer-0/main] ",
    "2026-01-01T10:00:{n:02}.1Z stdout F ",
    "Jan 01 10:00:{n:02} gpu1 bash[1234]: ",
    "2026-01-01T10:00:{n:02}+0000 gpu1 train.sh[77]: ",
    "Thu Jan  1 10:00:{n:02} UTC 2026 ",
    "01/01/2026 10:00:{n:02} ",
    "1767261600.{n:06} ",
    "[   12.{n:06}] ",
    "{n} 2026-01-01 10:00:00 ",
    "{n:6}\t",
]
UNLISTED = ["    ", "trainer-0 main ", "gpubox: ", "[gpu-a] ", "2026-01-01 10:00:{n:02}.1 | INFO     | app:fit:12 - "]


def under(prefix, log):
    return "".join(f"{prefix.format(n=n)}{line}\n" for n, line in enumerate(log.splitlines(), 1))


def reading(log, **job):
    seen = scan(log, **job)
    rewards = list(seen.metrics.series("reward").values)
    return seen.state, seen.steps, seen.total_steps, rewards, seen.root_cause and seen.root_cause.message


@pytest.mark.parametrize("prefix", LISTED + UNLISTED)
def test_a_prefix_changes_nothing(prefix):
    for log in LOGS.values():
        assert reading(log)[3:] == ([0.1, 0.2], "KeyError: 'answer'")
        assert reading(under(prefix, log)) == reading(log)
    assert reading(PAST_THE_HEAD + under(prefix, LOGS["verl"]), exit_code=0) == reading(LOGS["verl"])


def test_dockers_json_file_and_an_issues_html_read_as_the_log():
    log = LOGS["verl"]
    records = "".join(json.dumps({"log": f"{line}\n"}, separators=",:") + "\n" for line in log.splitlines())
    in_html = f"<details><summary>log</summary><pre><code>{log}</code></pre></details>"
    assert reading(records) == reading(PAST_THE_HEAD + records) == reading(in_html) == reading(log)


@pytest.mark.parametrize(
    "lead", ["[response] ", "Response 2: ", "The log said ", "{'text': 'at 3: ", "In run 3 we saw a "]
)
def test_a_step_that_is_only_quoted_is_no_step(lead):
    assert scan(STEPS + prefixed(lead, "step:900 - critic/score/mean:1")).steps == 2


def test_a_cut_gzip_file_is_said_to_be_cut():
    whole = gzip.compress("".join(f"step:{n} - a:{n * n}\n" for n in range(999)).encode())
    assert scan(whole).findings == ()
    cut = scan(whole[: len(whole) // 2])
    assert [(finding.id, finding.severity) for finding in cut.findings] == [("log-cut-off", "warning")]
    assert 300 < cut.steps < 700
