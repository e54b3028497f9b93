import os
import shutil
from pathlib import Path

import pytest

from rltui.findings import InputError
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.history.listing import find_run, list_runs
from rltui.runs.start.starting import RunOptions, start_run
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import GATED, let_go, log_of, record, start, start_verl, trainer_pid, write


def test_a_run_keeps_what_it_ran_in_a_private_folder(project):
    awkward = ("-x", "a b", "it's", "$(touch made)", "")
    script = 'python -c "import sys; print(sys.argv[1:])" "$@"\necho "$GREETING in $PWD"\nexit 3\n'
    run = wait_for(start(script, args=awkward, variables={"GREETING": "`hello`"}))
    assert (run.state, run.exit_code, run.exit_status) == ("failed", 3, 3)
    assert log_of(run) == f"{list(awkward)}\n`hello` in {project}\n"
    assert Path(run.folder).stat().st_mode & 0o777 == 0o700
    assert Path(run.folder, "files/0-train.sh").read_text() == script
    assert record(run, "plan.json")["request"]["args"] == list(awkward)
    assert not Path("made").exists()


@pytest.mark.parametrize("place", ["scripts", "../elsewhere"])
@pytest.mark.parametrize("move", ["", "cd /"])
def test_the_script_knows_itself_as_the_users_file(project, place, move):
    write(f"{place}/env.sh", 'FROM_ENV="$(basename "${BASH_SOURCE[0]}") for $(basename "${BASH_SOURCE[1]}")"')
    script = f"""
        #!/usr/bin/env bash
        {move}
        source "$(dirname "${{BASH_SOURCE[0]}}")/env.sh"
        [[ "$0" == "${{BASH_SOURCE[0]}}" ]] && echo "$(cd "$(dirname "$0")" && pwd) $(basename "$0") $LINENO"
        python -c "print('$FROM_ENV')"
    """
    run = wait_for(start(script, name=f"{place}/train.sh", workdir="."))
    assert log_of(run) == f"{os.path.normpath(project / place)} train.sh 4\nenv.sh for train.sh\n"


def test_the_shebang_and_its_options_count():
    run = wait_for(start("#!/bin/bash -e\npython -c 'exit(4)'\necho unreachable\n"))
    assert (run.exit_code, log_of(run)) == (4, "")


def test_a_shell_that_is_not_there_starts_nothing():
    with pytest.raises(InputError, match="Can't start /nowhere/bash"):
        start("#!/nowhere/bash\npython gated.py\n")
    assert list_runs() == []


def test_editing_the_script_does_not_disturb_the_job():
    run = start("python gated.py\necho as launched\n")
    trainer_pid(run)
    with open("train.sh", "r+") as script:
        script.write("python gated.py\necho overwritten\n")
    let_go()
    assert log_of(wait_for(run)).endswith("as launched\n")


def test_an_error_finding_refuses_the_run():
    settings = {"actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu": "7"}
    run = start_verl(["1 ok"], options=RunOptions(), settings=settings)
    assert (run.state, run.exit_status, run.log, run.root_cause.severity) == ("refused", 1, None, "error")
    assert list_runs() == [run]
    assert Path("fate").read_text() == "1 ok"


def test_unsaved_edits_run_and_leave_the_file_alone():
    run = wait_for(start_verl(["2 ok"], settings={"trainer.default_local_dir": "other", "trainer.save_freq": "1"}))
    assert (run.state, run.steps) == ("finished", 2)
    assert Path("other/global_step_2").is_dir()
    assert "other" not in Path("train.sh").read_text()


def test_an_unsaved_edit_of_a_config_file_reaches_the_job_and_is_cleared_away():
    write("recipes/grpo.yaml", "model_name_or_path: Qwen/Qwen2.5-0.5B-Instruct\nnum_generations: 4\n")
    write("grpo.py", "import sys\nif False:\n    from trl import GRPOTrainer\nprint(open(sys.argv[2]).read())")
    request = {"trainer": "trl", "gpus": "1xH100", "settings": {"num_generations": "2"}}
    run = wait_for(start("python grpo.py --config recipes/grpo.yaml\n", **request))
    assert "num_generations: 2" in log_of(run)
    assert os.listdir("recipes") == ["grpo.yaml"]
    assert "num_generations: 4" in Path("recipes/grpo.yaml").read_text()


def test_a_pasted_command_runs():
    write("gated.py", GATED)
    let_go()
    workbench = Workbench(PlanRequest("<stdin>", text="```bash\n$ python gated.py \\\n  5\n```\n"))
    assert wait_for(start_run(workbench, RunOptions(force=True))).exit_code == 5


def test_a_crash_hidden_by_tee_is_a_failure_and_its_lines_come_once():
    write("crash.py", "print('one line')\nraise KeyError('reward')")
    run = wait_for(start("python crash.py 2>&1 | tee out.log\n"))
    assert (run.state, run.exit_code, run.exit_status) == ("failed", 0, 1)
    assert "KeyError" in run.root_cause.message
    assert sum(path.read_text().count("one line\n") for path in Path(run.folder).glob("*log")) == 1


@pytest.mark.parametrize("redirect", ["> out.log", ">> out.log", '> "out-$(date +%s%N).log"'])
def test_the_file_that_a_script_redirects_into_is_followed_and_kept(redirect):
    write("crash.py", "import sys\nraise KeyError(sys.argv[1])")
    runs = [wait_for(start(f"python crash.py {word} {redirect} 2>&1\ntrue\n")) for word in ("first", "second")]
    for run, own, other in zip(runs, ("first", "second"), ("second", "first"), strict=True):
        assert own in run.root_cause.message
        assert other not in log_of(run)


def test_a_trainer_sent_to_the_background_is_still_the_job():
    run = start("nohup python gated.py 7 > out.log 2>&1 &\n")
    trainer_pid(run)
    assert find_run(run.id).state == "running"
    let_go()
    assert wait_for(run).exit_code == 7


def test_a_signal_is_recorded():
    run = start("exec python gated.py\n")
    os.kill(trainer_pid(run), 9)
    run = wait_for(run)
    assert (run.state, run.signal, run.exit_code, run.exit_status) == ("failed", "SIGKILL", None, 137)


def test_runs_say_what_changed_since_the_one_before():
    wait_for(start_verl(["1 ok"]))
    second = wait_for(start_verl(["1 ok"], save_freq=9))
    assert [(one.name, one.before, one.after) for one in second.changes] == [("trainer.save_freq", 5, 9)]
    assert next(run.id for run in list_runs()) == find_run("latest").id == find_run(second.id[-4:]).id == second.id
    shutil.rmtree(second.folder)
    assert len(list_runs()) == 1
    with pytest.raises(InputError, match="No run is called"):
        find_run(second.id)


def test_a_run_is_compared_only_with_those_from_its_own_folder(tmp_path, monkeypatch):
    changed = []
    for folder, name, save_freq in (("a", "train.sh", 5), ("b", "train.sh", 7), ("a", "copy.sh", 9)):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        run = wait_for(start_verl(["1 ok"], save_freq=save_freq, name=name))
        changed.append([(one.before, one.after) for one in run.changes])
    assert changed == [[], [], [(5, 9)]]


def test_another_release_is_a_change_of_version_and_its_defaults_are_no_changes():
    wait_for(start_verl(["1 ok"]))
    second = wait_for(start_verl(["1 ok"], save_freq=9, trainer="verl@0.5.0"))
    assert [(one.kind, one.name, one.before, one.after) for one in second.changes] == [
        ("config", "trainer.save_freq", 5, 9),
        ("version", "verl", "0.4.1", "0.5.0"),
    ]
    inferred = wait_for(start_verl(["1 ok"], save_freq=7, trainer=None))
    assert [one.name for one in inferred.changes] == ["trainer.save_freq"]
