"""Launches as people write them: dated folders, cleared folders, and secrets that come by the way."""

import os
import shutil
import time
from pathlib import Path

import pytest

from rltui.agent.safeguards.dated_folders import as_on, is_known_but_for_dates
from rltui.agent.secrecy.known_secrets import forget_secrets, mask_secrets
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.history.listing import list_runs
from rltui.runs.relaunch.relaunching import relaunch, reopen
from rltui.runs.script.optional_steps import optional_programs
from rltui.runs.script.possible_commands import rehearse
from rltui.runs.script.side_effects import use_of_own_file
from rltui.runs.start.starting import RunOptions, start_run
from rltui.runs.watch.wait import wait_for
from rltui.store.folders import state_folder
from rltui.store.peaks import measurements
from tests.runs.jobs import VERL, start_verl, trainer_pid, write
from tests.runs.start.test_safeguards import FORCE, RETRY, planned, prepare

SECRET = "q7Zp2Lm9Xw4Rt8Vb"


def holders(text):
    return [path.name for path in state_folder().rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def finding_ids(workbench):
    workbench.gather()
    return [finding.id for finding in workbench.plan.findings]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("out/$(date +%F)", "out/2026-03-04"),
        ('a_$(date "+%m%d-%H%M")/b', "a_0304-0506/b"),
        ("`date +'%Y'`_$(date +%-d)", "2026_4"),
        ("out/$(date +%Y%m%d_%H%M%S)", None),
        ("out/$(date +%s)", None),
        ("out/$(date -d yesterday +%F)", None),
        ("$ROOT/$(date +%F)", None),
    ],
)
def test_a_date_in_a_folder_s_name_is_worked_out_unless_it_counts_seconds(written, meant):
    when = time.mktime((2026, 3, 4, 5, 6, 7, 0, 0, -1))
    assert (as_on(written, when) if is_known_but_for_dates(written) else None) == meant


def test_a_second_run_into_a_dated_folder_is_refused_and_offered_another():
    prepare("1 ok", before="OUT=ckpt/run-$(date +%Y); python gated.py")
    first = start_run(planned(), RunOptions())
    second = start_run(workbench := planned(), RunOptions())
    assert (first.state, second.state, second.root_cause.id) == ("running", "refused", "output-folder-in-use")
    workbench.apply(workbench.plan.findings[0].fixes[0])
    assert "output-folder-in-use" not in finding_ids(workbench)
    assert "output-folder-in-use" in finding_ids(planned(**{"trainer.default_local_dir": time.strftime("ckpt/run-%Y")}))


@pytest.mark.parametrize(
    ("before", "resumes"),
    [
        ("rm -rf $OUT", False),
        ('rm -r "$PWD/$OUT"/*', False),
        ("rm -rf logs ckpt/global_step_*", False),
        ("[ -d $OUT ] && mv $OUT $OUT.old", False),
        ("find $OUT -mindepth 1 -delete", False),
        ("rm -f $OUT/*.lock; rm -rf ckpt2 $OUT/tmp", True),
        ("find $OUT -name '*.lock' -delete; mv old $OUT", True),
        ('if [ "$FRESH" = 1 ]; then rm -rf $OUT; fi', True),
    ],
)
def test_a_script_that_clears_its_folder_is_not_said_to_resume(before, resumes):
    prepare("1 ok", before=before)
    write("ckpt/global_step_5/actor/model.pt", "weights")
    write("ckpt/latest_checkpointed_iteration.txt", "5")
    assert ("resumes-silently" in finding_ids(Workbench(PlanRequest("train.sh", trainer="verl@0.4.1")))) == resumes


@pytest.mark.parametrize("written", ["+judge.api_key=none", "'+judge.api_key=none'", '"+judge.api_key=none"'])
def test_a_secret_that_is_set_for_one_run_reaches_the_job_but_not_its_folder(written):
    prepare("1 ok", before="python gated.py")
    write("train.sh", Path("train.sh").read_text().replace("algorithm.adv", f"{written} algorithm.adv"))
    run = start_run(planned(**{"judge.api_key": SECRET}), FORCE)
    trainer_pid(run)
    assert holders(SECRET) == []
    write("verl/trainer/main_ppo.py", "import sys; open('got', 'w').write(sys.argv[1])")
    Path("go").touch()
    wait_for(run)
    assert Path("got").read_text() == f"+judge.api_key={SECRET}"


def test_a_retry_gets_a_secret_that_was_set():
    prepare("0 network", "1 ok")
    write("verl/trainer/main_ppo.py", f"import sys; print(sys.argv[-1], file=open('got', 'a'))\n{VERL}")
    wait_for(start_run(planned(**{"+judge.api_key": SECRET}), RETRY))
    assert Path("got").read_text().split() == [f"+judge.api_key={SECRET}"] * 2


def test_what_a_script_inherits_is_sealed_whatever_its_name_and_is_not_masked_for_that(monkeypatch):
    prepare("1 bug", "1 ok", before='echo "$JUDGE_LOGIN" >> got')
    with monkeypatch.context() as terminal:
        terminal.setenv("JUDGE_LOGIN", "plain words")
        run = wait_for(start_run(planned(), FORCE))
    forget_secrets()
    wait_for(relaunch(run, reopen(run), force=True))
    assert Path("got").read_text() == "plain words\n" * 2
    assert (holders("plain words"), mask_secrets("plain words")) == ([], "plain words")


@pytest.mark.parametrize("look", [list_runs, lambda: measurements("trl", "another/model", {})])
def test_deleting_a_run_removes_what_it_measured(look):
    run = wait_for(start_verl(["2 ok"]))
    look()
    assert os.listdir(state_folder() / "peaks") == [f"{run.id}.json"]
    shutil.rmtree(run.folder)
    (state_folder() / "notes" / f"{run.id}.json").unlink()
    look()
    assert os.listdir(state_folder() / "peaks") == []


@pytest.mark.parametrize(
    ("step", "state"),
    [("python upload.py || echo skipped", "finished"), ("python upload.py 2>&1 | tee upload.log", "failed")],
)
def test_a_later_step_fails_the_run_unless_the_script_lets_it_fail(step, state):
    prepare("2 ok", after=f"echo \"'Final validation metrics: {{}}'\"\n{step}\n")
    write("upload.py", "import no_such_package\n")
    run = wait_for(start_run(planned(), FORCE))
    assert (run.state, run.exit_code) == (state, 0)


@pytest.mark.parametrize(
    ("steps", "optional"),
    [
        ("python -c 'import x' >/dev/null 2>&1 || true", ["<string>"]),
        ("if ! python3 -u tools/push.py --to hub; then echo no; fi", ["/push.py"]),
        ("python -m tools.push \\\n  --to hub | tee log || :", ["/tee", "/tools/push.py", "/tools/push/__main__.py"]),
        ("wandb sync || true", ["/wandb"]),
        ("python push.py; false || true", ["/false"]),
        ("python push.py a || true; python push.py b", []),
    ],
)
def test_which_later_steps_may_fail(steps, optional):
    prepare("1 ok", before="python probe.py || true", after=f"{steps}\n")
    assert optional_programs(rehearse(planned().launch)) == optional


@pytest.mark.parametrize(
    ("use", "matters"),
    [
        ('[ "$1" = -h ] && { sed -n 2,5p "$0"; exit; }', False),
        ('usage() {\n  grep \'^#|\' "$0" | cut -c3- >&2\n  exit 1\n}\nif [ "$1" = -h ]; then usage; fi', False),
        ('[ -z "$INSIDE" ] && { tail -n +3 "$0" | bash; exit; }', True),
        ('[ -z "$INSIDE" ] && { sed 1d "$0" > job.sh; exit; }', True),
        ('eval "$(grep ^LR= "$0")"', True),
    ],
)
def test_a_script_that_prints_its_own_header_as_help_can_run_with_unsaved_edits(use, matters):
    prepare("1 ok", before=use)
    launch = planned().launch
    assert (use_of_own_file(launch, rehearse(launch)) is not None) == matters
