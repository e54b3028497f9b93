"""What runs is what was planned, and no run destroys another's results or its own."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Barrier

import pytest

from rltui.agent.safeguards.input_digests import changed, fingerprint
from rltui.cli.run import start_asking
from rltui.findings import InputError
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.history.listing import list_runs
from rltui.runs.history.reopening import one_offs
from rltui.runs.relaunch.relaunching import advise, relaunch, reopen
from rltui.runs.start.changed_files import FilesChangedError
from rltui.runs.start.starting import RunOptions, start_run
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import GATED, VERL, VERL_SCRIPT, let_go, log_of, write

MICRO_BATCH = "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu"
FORCE, RETRY = RunOptions(force=True), RunOptions(force=True, retries=1)


def prepare(*fate, before="", after=""):
    write("verl/trainer/main_ppo.py", VERL)
    write("gated.py", GATED)
    write("fate", "\n".join(fate))
    write("hp.sh", "OUT=ckpt\n")
    write("train.sh", f"source hp.sh\n{before}\n{VERL_SCRIPT.format(save_freq=5, folder='$OUT')}{after}")


def planned(**settings):
    return Workbench(PlanRequest("train.sh", trainer="verl@0.4.1", gpus="8xH100", settings=settings))


def at_once(*calls):
    """Each one's result, or its refusal."""
    together = Barrier(len(calls))

    def attempt(call):
        together.wait()
        try:
            return call()
        except InputError as refusal:
            return refusal

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(attempt, calls))


def test_a_file_that_changed_since_the_plan_starts_nothing():
    prepare("1 ok")
    workbench = planned()
    write("hp.sh", "OUT=elsewhere\n")
    with pytest.raises(FilesChangedError, match=r"hp\.sh changed since the plan") as refusal:
        start_run(workbench, FORCE)
    assert "-OUT=ckpt\n+OUT=elsewhere\n" in refusal.value.diff
    assert list_runs() == []


@pytest.mark.parametrize(("answer", "runs"), [(b"y\n", 1), (b"\n", 0)])
def test_a_terminal_is_shown_the_change_and_asked(monkeypatch, answer, runs):
    prepare("1 ok")
    workbench = planned()
    write("hp.sh", "OUT=elsewhere\n")
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    with open(terminal) as typed, open(terminal, "w", closefd=False) as shown, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", typed)
        patch.setattr(sys, "stderr", shown)
        with suppress(InputError):
            assert start_asking(workbench, FORCE)
            assert workbench.plan.needs.checkpoints.folder == "elsewhere"
        screen = b""
        while b"[y/N]" not in screen:
            screen += os.read(keyboard, 4096)
    os.close(keyboard)
    assert (b"+OUT=elsewhere" in screen, len(list_runs())) == (True, runs)


def test_the_entry_point_is_compared_with_its_imports_and_configs(project):
    write("app/main.py", "import os, rewards\nfrom .parts import (\n  loss as f,\n)")
    files = [write(name, "") for name in ("rewards.py", "app/parts/loss.py", "app/config/rl/ppo.yaml")]
    write("unused.py", "")
    inputs = fingerprint([str(project / "local.sh")], [str(project / "app/main.py")], [str(project)])
    assert changed(inputs) == []
    for file in (*files, Path("unused.py"), Path("local.sh")):
        file.write_text("changed")
    assert sorted(changed(inputs)) == sorted(str(project / file) for file in (*files, "local.sh"))


def test_a_retry_does_not_run_files_that_changed():
    prepare("7 network", "9 ok", after="echo '# edited' | dd of=verl/trainer/main_ppo.py status=none; exit 1")
    run = wait_for(start_run(planned(), RETRY))
    assert "Not retried: verl/trainer/main_ppo.py changed since the first attempt" in run.notes[-1]


def test_a_script_that_clears_its_folder_is_not_retried_and_a_relaunch_skips_that():
    prepare("7 network", "9 ok", before='if [ -d "$OUT" ]; then rm -rf "$OUT"; fi')
    saved = Path("train.sh").read_text()
    run = wait_for(start_run(planned(), RETRY))
    assert run.notes[-1] == 'Not retried: line 2 of train.sh (`rm -rf "$OUT"`) would delete its checkpoint of step 5.'
    workbench = reopen(run)
    advice = advise(run, workbench)
    assert advice.fix.text == "Resume from step 5, skipping that command"
    workbench.apply(advice.fix)
    assert log_of(wait_for(relaunch(run, workbench, force=True))).split()[2] == "step:6"
    assert Path("train.sh").read_text() == saved


def test_a_relaunch_keeps_one_off_settings_when_the_file_has_changed_and_shows_the_change():
    prepare("1 bug")
    run = wait_for(start_run(planned(**{MICRO_BATCH: "1"}), FORCE))
    write("train.sh", Path("train.sh").read_text().replace("rollout.n=4", "rollout.n=8"))
    workbench = reopen(run)
    assert (workbench.plan.config.values[MICRO_BATCH], one_offs(workbench)[0].set) == (1, {MICRO_BATCH: 1})
    differences = [line[0] + line[1:].strip(" \\") for line in advise(run, workbench).diff.splitlines()[2:]]
    assert [line for line in differences if line[0] in "+-"] == [
        "-actor_rollout_ref.rollout.n=4",
        "+actor_rollout_ref.rollout.n=8",
    ]


def test_a_relaunch_from_another_terminal_has_the_variables_that_shaped_the_run(monkeypatch):
    prepare("1 bug", before='OUT=${NAME:-ckpt}; echo "$HF_TOKEN $TMUX"')
    given = {"NAME": "mine", "CUDA_VISIBLE_DEVICES": "4,5,6,7"}
    with monkeypatch.context() as terminal:
        for name, value in {**given, "HF_TOKEN": "hf_" + "k3" * 17, "TMUX": "/tmp/socket", "UNUSED": "1"}.items():
            terminal.setenv(name, value)
        run = wait_for(start_run(planned(), FORCE))
    workbench = reopen(run)
    assert (workbench.launch.variables, workbench.plan.needs.checkpoints.folder) == (given, "mine")


def test_of_launches_into_one_folder_at_the_same_instant_one_starts():
    prepare("1 ok", before="python gated.py")
    workbenches = [planned() for _ in range(3)]
    runs = at_once(*(lambda each=each: start_run(each, RunOptions()) for each in workbenches))
    assert sorted(run.state for run in runs) == ["refused", "refused", "running"]
    assert {run.root_cause.id for run in runs if run.state == "refused"} == {"output-folder-in-use"}

    Path("alias").symlink_to(".")
    workbench = planned(**{"trainer.default_local_dir": "alias/ckpt/"})
    workbench.gather()
    workbench.apply(workbench.plan.findings[0].fixes[0])
    workbench.gather()
    assert "output-folder-in-use" not in [finding.id for finding in workbench.plan.findings]

    live = next(run for run in runs if run.is_active)
    write("ckpt/global_step_5/actor/model.pt", "weights")
    write("ckpt/latest_checkpointed_iteration.txt", "5")
    write("other.sh", f"rm -rf ckpt\n{VERL_SCRIPT.format(save_freq=5, folder='new')}")
    with pytest.raises(InputError, match=f"Run {live.id} is still going, and line 1 of other.sh"):
        start_run(Workbench(PlanRequest("other.sh", trainer="verl@0.4.1", gpus="8xH100")), RunOptions())

    own = reopen(live)
    own.gather()
    assert set(own.facts.writers.values()) == {None}


def test_two_monitors_cannot_relaunch_one_run_twice():
    prepare("1 bug", "1 ok", before="python gated.py")
    let_go()
    failed = wait_for(start_run(planned(), FORCE))
    Path("go").unlink()
    workbenches = [reopen(failed), reopen(failed)]
    results = at_once(*(lambda each=each: relaunch(failed, each, force=True) for each in workbenches))
    refusal, again = sorted(results, key=lambda result: not isinstance(result, InputError))
    assert f"already relaunched as {again.id}" in str(refusal)
    assert advise(failed, workbenches[0]).relaunched_as == again.id
    assert len(list_runs()) == 2
