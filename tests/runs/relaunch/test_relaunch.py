from pathlib import Path

import pytest

from rltui.runs.history.listing import list_runs
from rltui.runs.relaunch.relaunching import advise, relaunch, reopen
from rltui.runs.start.starting import RunOptions
from rltui.runs.watch.wait import wait_for
from rltui.store.settings import change_settings
from tests.runs.jobs import let_go, log_of, start, start_verl
from tests.servers.basics import eventually

MICRO_BATCH = "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu"
DATED = '"checkpoints/run-$(date +%s%N)"'
RETRY = RunOptions(force=True, retries=1)


def test_a_fix_goes_into_the_users_file_and_the_relaunch_resumes(monkeypatch, project):
    failed = wait_for(start_verl(["12 oom", "14 ok"]))
    old_log = log_of(failed)
    assert (failed.root_cause.category, failed.steps) == ("gpu-memory", 12)
    monkeypatch.chdir("/")
    workbench = reopen(failed)
    workbench.set(MICRO_BATCH, 2)
    advice = advise(failed, workbench)
    assert (advice.lines, advice.fix) == (("It resumes from step 10, which loses 2 steps.",), None)
    workbench.save()
    again = wait_for(relaunch(failed, workbench, force=True))
    assert (again.state, again.relaunch_of) == ("finished", failed.id)
    assert [(change.name, change.after) for change in again.changes] == [(MICRO_BATCH, 2)]
    assert log_of(again).split()[2] == "step:11"
    assert log_of(failed) == old_log
    assert f"{MICRO_BATCH}=2" in (project / "train.sh").read_text()


def test_a_run_reopens_with_the_edits_that_it_had_unsaved():
    workbench = reopen(wait_for(start_verl(["1 bug"], settings={MICRO_BATCH: "1"})))
    assert (workbench.plan.config.values[MICRO_BATCH], workbench.dirty) == (1, True)


def test_a_dated_folder_is_pinned_so_that_the_relaunch_resumes():
    wait_for(start_verl(["20 ok"], folder=DATED))
    failed = wait_for(start_verl(["7 oom", "8 ok"], folder=DATED))
    workbench = reopen(failed)
    advice = advise(failed, workbench)
    assert advice.resumes
    assert "loses 2 steps" in advice.lines[0]
    assert "changes with each launch" in advice.lines[1]
    workbench.apply(advice.fix)
    assert log_of(wait_for(relaunch(failed, workbench, force=True))).split()[2] == "step:6"


def test_another_gpu_count_cannot_resume():
    failed = wait_for(start_verl(["7 oom"]))
    workbench = reopen(failed)
    workbench.set("trainer.n_gpus_per_node", 8)
    advice = advise(failed, workbench)
    assert not advice.resumes
    assert "losing 7 steps" in advice.lines[0]
    assert "saved on 4 GPUs and can't be loaded on 8" in advice.lines[0]


def test_with_no_checkpoint_every_step_is_lost():
    failed = wait_for(start_verl(["7 oom"], save_freq=-1))
    advice = advise(failed, reopen(failed))
    assert advice.lines == ("It saves no checkpoints (trainer.save_freq), so it starts from step 0, losing 7 steps.",)


def events():
    return Path("events").read_text().splitlines() if Path("events").exists() else []


def test_a_transient_fault_is_retried_and_notified_with_nobody_attached():
    change_settings(notify_command='echo "$RLTUI_EVENT: $RLTUI_MESSAGE" >> events')
    first = start_verl(["7 network", "9 ok"], options=RETRY)
    eventually(lambda: len(events()) == 2)
    second, first = list_runs()
    assert (first.state, first.retried_as, second.state, second.relaunch_of) == (
        "failed",
        second.id,
        "finished",
        first.id,
    )
    assert sorted(events()) == [
        "finished: finished at step 9",
        f"retried: failed at step 7, and was started again as {second.id}",
    ]
    assert wait_for(first).id == second.id


@pytest.mark.parametrize(
    ("fate", "settings", "why", "attempts"),
    [
        (["7 bug"], {}, "not one that passes by itself", 1),
        (["7 oom+network"], {}, "not one that passes by itself", 1),
        (["3 network"], {}, "no checkpoint, so it would start from step 0", 1),
        (["7 network"], {"folder": DATED}, "changes with each launch", 1),
        (["0 network", "0 network"], {}, "--retry 1 is used up", 2),
    ],
)
def test_it_says_why_it_did_not_retry(fate, settings, why, attempts):
    run = wait_for(start_verl(fate, options=RETRY, **settings))
    assert run.state == "failed"
    assert why in run.notes[-1]
    assert len(list_runs()) == attempts


def test_a_stall_and_a_hidden_crash_are_notified():
    change_settings(notify_command='echo "$RLTUI_EVENT" >> events', stall_minutes=0)
    start("python gated.py\npython -c 'raise KeyError(1)' 2>&1 | tee out.log\n")
    assert set(eventually(events)) == {"stalled"}
    let_go()
    eventually(lambda: events()[-1] == "failed")
