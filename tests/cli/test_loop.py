"""`run`, `runs`, `tail` and `stop` as commands, on real processes."""

import json
import shlex
import sys

import pytest

from tests.cli.driving import rltui, rltui_json
from tests.planning.launches import MICRO, write_script

PYTHON = shlex.quote(sys.executable)
STEPS = 'for step in 1 2 3; do echo "step:$step - critic/score/mean:0.$step - actor/grad_norm:inf"; done'


def script(folder, text):
    (folder / "job.sh").write_text(text + "\n")
    return folder / "job.sh"


def test_a_run_exits_with_its_jobs_code_and_is_listed_and_tailed(tmp_path):
    run, code = rltui_json("run", script(tmp_path, 'echo "got $1"; exit 7'), "--", "a b")
    assert (run["schema"], run["state"], run["exit_code"], run["signal"], code) == (1, "failed", 7, None, 7)
    with open(run["log"]) as log:
        assert log.read() == "got a b\n"
    assert [listed["id"] for listed in rltui_json("runs")[0]["runs"]] == [run["id"]]
    assert run["id"] in rltui("runs").stdout
    for source in ([run["id"]], ["latest"]):
        report, code = rltui_json("tail", *source)
        assert (report["state"], report["lines"], code) == ("failed", 1, 1)


def test_a_crash_hidden_by_tee_exits_1(tmp_path):
    run, code = rltui_json("run", script(tmp_path, f"{PYTHON} -c '1 / 0' 2>&1 | tee out.log"), cwd=tmp_path)
    assert (run["state"], run["exit_code"], code) == ("failed", 0, 1)
    assert "ZeroDivisionError" in run["root_cause"]["message"]


def test_an_error_finding_stops_a_launch_unless_it_is_forced(tmp_path):
    path = write_script(tmp_path, {MICRO: 5}, "touch started")
    options = ("--gpus", "8xH100", "--trainer", "verl@0.4.1")
    refused, code = rltui_json("run", path, *options, cwd=tmp_path)
    assert (refused["state"], code, refused["findings"][0]["category"]) == ("refused", 1, "batch-split")
    assert "--force" in rltui("run", path, *options, cwd=tmp_path).stdout
    assert not (tmp_path / "started").exists()
    rltui("run", path, *options, "--force", cwd=tmp_path)
    assert (tmp_path / "started").exists()


def test_a_detached_run_goes_on_until_it_is_stopped(tmp_path):
    run, code = rltui_json("run", script(tmp_path, "sleep 120"), "--detach")
    try:
        assert (code, rltui_json("runs")[0]["runs"][0]["state"]) == (0, "running")
    finally:
        stopped, code = rltui_json("stop", run["id"])
    assert (stopped["state"], stopped["stop"]["complete"], code) == ("stopped", True, 0)


def test_a_plain_run_prints_each_step(tmp_path):
    printed = rltui("run", script(tmp_path, STEPS.replace("inf", "1"))).stdout
    assert [line.split()[1] for line in printed.splitlines() if line.startswith("step ")] == ["1", "2", "3"]
    assert "finished, exit code 0" in printed


def test_following_a_pipe_prints_an_object_per_event_and_valid_json_for_infinity():
    log = b"".join(b"step:%d - critic/score/mean:0.5 - actor/grad_norm:inf\n" % step for step in (1, 2))
    printed = rltui("tail", "-", "--follow", "--json", stdin=log).stdout
    events = [json.loads(line, parse_constant=pytest.fail) for line in printed.splitlines()]
    steps = [(event["step"], event["metrics"]["actor/grad_norm"]) for event in events if event["event"] == "step"]
    assert steps == [(1, "inf"), (2, "inf")]


def test_a_bug_report_has_the_traceback_and_no_secret_name_or_address(tmp_path):
    secret = "hf_" + "k" * 34
    (tmp_path / "train.log").write_text(
        f"+ export HF_TOKEN={secret}\n"
        "```\n"
        "Traceback (most recent call last):\n"
        '  File "/home/someone/reward.py", line 9, in score\n'
        "    return judge(answer)\n"
        f"JudgeError: <b>192.0.2.44</b> refused {secret}\n"
    )
    done = rltui("tail", tmp_path / "train.log", "--report")
    assert done.returncode == 1
    assert "return judge(answer)" in done.stdout
    assert "````text" in done.stdout
    assert not [private for private in (secret, "someone", "192.0.2.44") if private in done.stdout]


def test_bare_rltui_lists_the_scripts_here(tmp_path):
    write_script(tmp_path)
    assert "rltui plan train.sh" in rltui(cwd=tmp_path).stdout
