import json

import pytest

from tests.diagnosis.reading import CHATTER, PAST_THE_HEAD, RUNNER, WORKER, prefixed, scan, traceback, verl_steps
from tests.diagnosis.wrappings import WRAPPINGS, flattened, in_a_rich_box, wrapped_at_column, wrapped_at_words

MESSAGE = (
    "ValueError: the reward table has 17 columns where the scorer expects 19, so the batch that began at row 4096"
    " cannot be scored by any of the judges"
)
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
UNKNOWN = traceback(MESSAGE, "<module>", "fit", "score", path="/srv/experiments/2025/long-horizon/rewards/table.py")
CAUGHT = prefixed(WORKER, traceback("TimeoutError: the judge took too long", "score"))
IN_LIBRARY = traceback(OOM, path="/env/site-packages/torch/nn.py")
IN_EXEC = '  File "<string>", line 2, in <module>\nNameError: x'
DIED = traceback("ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.")
CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
CONTEXT = "\nDuring handling of the above exception, another exception occurred:\n\n"
THROWN = "terminate called after throwing an instance of"
TIME_LIMIT = "slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT 2025-03-01T09:00:00 DUE TO TIME LIMIT ***\n"
MORE_WRAPPINGS = {
    "flattened rich box": lambda text: " ".join(in_a_rich_box(text).split()),
    "flattened ranks": lambda text: flattened(prefixed("[rank1]: ", text)),
    "flattened actor": lambda text: flattened(prefixed(WORKER, text)),
    "actor wrapped at a column": lambda text: wrapped_at_column(prefixed("(WorkerDict pid=22) ", text), 97),
    "ranks wrapped at words": lambda text: wrapped_at_words(prefixed("[rank1]: ", text), 90),
    "unknown prefix": lambda text: prefixed("node-a says 17 >> ", text),
    "quoted in mail": lambda text: prefixed("> ", text),
    "between fences": lambda text: f"```\n{text}```\n",
    "carriage returns only": lambda text: text.replace("\n", "\r"),
}


def message(*logs, **job):
    root = scan(*logs, **job).root_cause
    return root and root.message


@pytest.mark.parametrize("name", {**WRAPPINGS, **MORE_WRAPPINGS})
def test_an_unknown_error_reads_the_same_however_it_is_wrapped(name):
    snapshot = scan({**WRAPPINGS, **MORE_WRAPPINGS}[name](UNKNOWN))
    assert (snapshot.state, snapshot.root_cause.message) == ("failed", MESSAGE)
    assert snapshot.failure.own_frame[:3] == ("/srv/experiments/2025/long-horizon/rewards/table.py", 30, "score")


def test_a_catch_all_rule_keeps_the_own_frame_and_the_search_link():
    root = scan(traceback("RuntimeError: CUDA error: a novel complaint")).root_cause
    assert root.recognized
    assert "train.py:20" in root.cause + " ".join(fix.text for fix in root.fixes)
    assert root.fixes[-1].text.endswith("a+novel+complaint")


def test_an_unknown_error_gets_the_deepest_own_frame_and_a_search_link_without_private_text():
    library = '  File "/env/lib/python3.11/site-packages/pandas/frame.py", line 9, in get\n'
    root = scan("one\n" + traceback(f"{library}KeyError: no column in /home/someone/data.parquet")).root_cause
    assert (root.recognized, root.file, root.line) == (False, "log0", 8)
    assert "/srv/train.py:20, in fit" in root.cause
    assert root.sources == ("https://github.com/search?type=issues&q=KeyError%3A+no+column+in",)


def test_nested_ray_errors_unwrap_to_the_innermost():
    wrapper = "ray.exceptions.RayTaskError(KeyError): \x1b[36mray::{}()\x1b[39m (pid=1, ip=192.0.2.1)\n"
    inner = traceback("KeyError: 'x'", "update_actor").partition("\n")[2]
    log = traceback(wrapper.format("Runner.run") + wrapper.format("Worker.update") + inner)
    for text in (log, flattened(log)):
        failure = scan(text).failure
        assert (failure.message, failure.phase, len(failure.frames)) == ("KeyError: 'x'", "actor-update", 3)


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (traceback("KeyError: 1") + CAUSE + traceback("ValueError: explained"), "ValueError: explained"),
        (traceback(OOM) + CAUSE + traceback("RuntimeError: the engine failed"), OOM),
        (traceback(OOM, "backward") + CAUSE + traceback("RuntimeError: the step failed"), OOM),
        (traceback("KeyError: 1") + CONTEXT + traceback("OSError: closed", "__exit__"), "KeyError: 1"),
        (traceback("KeyError: Caught KeyError in worker 0.\nOriginal " + traceback("KeyError: 2")), "KeyError: 2"),
        (traceback("_queue.Empty"), "_queue.Empty"),
        (traceback("AssertionError") + "unrelated\n", "AssertionError"),
        (traceback("RuntimeError: bad keys:\n\tMissing: a"), "RuntimeError: bad keys:\nMissing: a"),
        ("    raise KeyError(name)\nKeyError: 'x'\n", "KeyError: 'x'"),
        (f"{THROWN} 'std::bad_cast'\n  what():  odd\nAborted (core dumped)\n", "std::bad_cast: odd"),
    ],
)
def test_the_message_is_the_exception_that_says_most(log, expected):
    assert message(log) == expected


def test_an_exception_group_gives_its_first_member():
    members = "".join(
        f"  +-+---------------- {number} ----------------\n" + prefixed("    | ", traceback(error, "call"))
        for number, error in enumerate(["KeyError: 'tool'", "TimeoutError: slow"], 1)
    )
    header, rest = traceback("ExceptionGroup: unhandled errors in a TaskGroup (2 sub-exceptions)").split("\n", 1)
    snapshot = scan(f"  + Exception Group {header}\n{prefixed('  | ', rest)}{members}    +{'-' * 36}\n")
    assert (snapshot.state, snapshot.root_cause.message, len(snapshot.findings)) == ("failed", "KeyError: 'tool'", 1)


def test_a_traceback_cut_off_at_the_end_says_so():
    root = scan(UNKNOWN.replace(MESSAGE, "")).root_cause
    assert (root.recognized, root.message) == (False, None)
    assert "breaks off" in root.cause


def test_the_first_real_error_beats_its_follow_ons():
    snapshot = scan(verl_steps(1, 3) + prefixed(WORKER, traceback(OOM)) + DIED + TIME_LIMIT)
    assert snapshot.root_cause.message == OOM
    assert [(finding.severity, finding.id) for finding in snapshot.findings[1:]] == [
        ("info", "actor-died"),
        ("info", "slurm-time-limit"),
    ]


def test_an_uncaught_error_beats_one_caught_during_start_up():
    assert message(CAUGHT + UNKNOWN) == MESSAGE


def test_a_step_that_ray_forwards_late_does_not_undo_a_crash():
    assert message(verl_steps(1, 3) + UNKNOWN + verl_steps(4, 4)) == MESSAGE


def test_a_job_out_and_err_are_one_run_in_either_order():
    for logs in ((verl_steps(1, 30), UNKNOWN), (UNKNOWN, verl_steps(1, 30))):
        snapshot = scan(*logs)
        assert (snapshot.state, snapshot.steps, snapshot.root_cause.line) == ("failed", 30, 8)


def test_a_workers_error_in_a_file_without_steps_fails_the_run_only_if_it_seems_to_come_last():
    steps = verl_steps(1, 3)
    states = [scan(*logs).state for logs in ((steps, CAUGHT), (CAUGHT, steps), (steps, CAUGHT + "chatter\n" * 9))]
    assert states == ["failed", "unknown", "unknown"]


def sample(text):
    return prefixed(RUNNER, f"[prompt] Debug this.\n[response] I ran it:\n{text}\n[ground_truth] 4\n[score] 0.0")


@pytest.mark.parametrize("lead", ["", PAST_THE_HEAD], ids=["early", "late"])
@pytest.mark.parametrize(
    "log",
    [
        pytest.param(CAUGHT + verl_steps(2, 2), id="survived"),
        pytest.param(UNKNOWN + verl_steps(2, 9), id="restarted"),
        pytest.param(CAUGHT + verl_steps(2, 2) + CAUGHT, id="survived before"),
        pytest.param(UNKNOWN + "+ python3 -m verl.trainer.main_ppo a=1\n", id="relaunched"),
        pytest.param(sample(IN_LIBRARY), id="generated"),
        pytest.param(sample("Segmentation fault (core dumped)"), id="generated line"),
        pytest.param(f"<tool_response>\n{UNKNOWN}</tool_response>\n", id="tool"),
        pytest.param(prefixed(WORKER, f"```\n{UNKNOWN}```"), id="fenced"),
        pytest.param(prefixed(WORKER, f"<think>\nHmm.\n{UNKNOWN}"), id="cut at the length limit"),
        pytest.param(traceback("NameError: x", "<module>", path="<string>"), id="exec"),
        pytest.param(traceback("NameError: x", "<module>", path="/tmp/tmpab12cd34.py"), id="sandbox"),
        pytest.param(prefixed(WORKER, f"Sandbox stderr:\n{UNKNOWN}"), id="sandbox output"),
        pytest.param(f"result: { ({'stderr': UNKNOWN})!r}\n", id="in a printed string"),
        pytest.param(sample(CHATTER * 200 + IN_LIBRARY), id="far into a response"),
        pytest.param(sample(IN_LIBRARY + CHATTER * 200), id="long before a response ends"),
        pytest.param(sample("<think>a</think>\n" * 50 + IN_LIBRARY), id="after many turns"),
        pytest.param(prefixed(RUNNER, f"[response] I ran it:\n{IN_LIBRARY}"), id="in a sample that ends the log"),
        pytest.param(f"<think>\n{UNKNOWN}{CHATTER * 20}</think>\n", id="long before its tag closes"),
        pytest.param(f"<tool_response>\n{UNKNOWN}", id="in a tool's output that ends the log"),
        pytest.param(prefixed(WORKER, f"<tool_response>\n{IN_LIBRARY}"), id="in an actor's tool output"),
        pytest.param(json.dumps({"run_result": {"stderr": IN_LIBRARY}}) + "\n", id="a known error in JSON"),
        pytest.param(traceback("NameError: x", "<module>", path="/scratch/tmpab12cd34.py"), id="another TMPDIR"),
        pytest.param("Process Process-3:\n" + traceback(IN_EXEC, "_bootstrap", "run"), id="exec in a child"),
        pytest.param(traceback(MESSAGE, "compare", path="/env/site-packages/math_verify/grader.py"), id="grader"),
        pytest.param(f"Exception ignored in: <function Pool.__del__>\n{UNKNOWN}", id="ignored"),
        pytest.param(f"{WORKER}Error: could not parse the answer\n", id="complaint"),
    ],
)
def test_what_is_no_failure(lead, log):
    snapshot = scan(lead + verl_steps(1, 1) + log)
    assert (snapshot.state, snapshot.root_cause) == ("unknown", None)
    assert {finding.severity for finding in snapshot.findings} <= {"info"}


def test_a_crash_after_a_sample_with_open_tags_still_counts():
    assert message(sample("<think>\n```python") + prefixed(RUNNER, UNKNOWN)) == MESSAGE
    assert message("<think>\nunfinished\n" + UNKNOWN) == MESSAGE


@pytest.mark.parametrize(
    "log",
    [
        pytest.param(traceback(IN_EXEC, "<module>", "reward"), id="nothing caught the model's code"),
        pytest.param(traceback(MESSAGE, "<module>", path="/srv/train_reward.py"), id="a script named like a grader"),
        pytest.param(traceback(OOM, "score", path="/srv/reward.py"), id="a known error in a grader"),
        pytest.param(prefixed(WORKER, f"  x = cache[prompt]\n{IN_LIBRARY}"), id="a subscript"),
        pytest.param(
            traceback(
                '  File "/env/multiprocessing/spawn.py", line 9, in spawn_main\n' + MESSAGE, "<module>", path="<string>"
            ),
            id="a spawned process",
        ),
    ],
)
def test_what_only_looks_quoted_is_a_failure(log):
    assert scan(verl_steps(1, 1) + log + "bye\n").state == "failed"


def test_a_graders_error_counts_when_no_step_shows_that_the_run_got_going():
    assert message(prefixed(WORKER, traceback(MESSAGE, "score", path="/srv/reward.py"))) == MESSAGE


def test_a_message_that_goes_on_with_a_servers_traceback():
    log = traceback("RuntimeError: the server said: " + traceback("KeyError: 'job'", "submit"))
    assert message(log) == "KeyError: 'job'"
    assert message(log.partition("KeyError")[0]) == "RuntimeError: the server said:"


def test_an_unknown_abort_in_torch_fails_an_actor():
    log = prefixed(WORKER, f"{THROWN} 'c10::Error'\n  what():  a novel complaint")
    assert message(log) == "c10::Error: a novel complaint"


FINISHED = verl_steps(1, 2) + f'{RUNNER}"Final validation metrics: None"\n'


@pytest.mark.parametrize(
    ("log", "job", "state", "root"),
    [
        (verl_steps(1, 2), {}, "unknown", None),
        (FINISHED, {}, "finished", None),
        (FINISHED + CAUGHT, {}, "finished", None),
        (FINISHED + UNKNOWN, {}, "failed", "unknown-error"),
        ("Total training steps: 2\n" + verl_steps(1, 2), {}, "finished", None),
        (verl_steps(1, 2), {"exit_code": 0}, "finished", None),
        (CAUGHT, {"exit_code": 0}, "finished", None),
        (UNKNOWN, {"exit_code": 0}, "failed", "unknown-error"),
        ("", {"exit_code": 3}, "failed", "exit-code"),
        ("", {"exit_code": 137}, "failed", "killed"),
        ("", {"signal": 15}, "failed", "signal"),
        (traceback("NameError: x", "<module>", path="<string>"), {"exit_code": 0}, "failed", "unknown-error"),
        (verl_steps(1, 2) + traceback("KeyError: 1", path="<string>"), {"exit_code": 1}, "failed", "unknown-error"),
        (traceback("KeyboardInterrupt"), {"stopped": True, "signal": 2}, "stopped", None),
        (CAUGHT, {"running": True}, "running", None),
        (UNKNOWN, {"running": True}, "running", "unknown-error"),
        ("", {"pending": True}, "pending", None),
        (verl_steps(1, 2) + TIME_LIMIT, {}, "failed", "slurm-time-limit"),
    ],
    ids=lambda value: "log" if isinstance(value, str) and "\n" in value else str(value),
)
def test_the_state_comes_from_the_log_and_the_job(log, job, state, root):
    snapshot = scan(log, **job)
    assert (snapshot.state, snapshot.root_cause and snapshot.root_cause.id) == (state, root)


def test_a_crash_is_found_after_a_very_long_line_and_many_other_errors():
    noise = "".join(prefixed(WORKER, traceback(f"KeyError: '{chr(0x4E00 + n)}'", "score")) for n in range(400))
    snapshot = scan(noise + "loop " * 600_000 + "\n" + UNKNOWN)
    assert (snapshot.root_cause.message, snapshot.root_cause.line, snapshot.lines) == (MESSAGE, 1609, 1609)
