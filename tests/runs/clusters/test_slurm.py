import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rltui.agent.cluster.slurm import cancel
from rltui.findings import InputError
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.history.listing import find_run, list_runs
from rltui.runs.relaunch.relaunching import reopen
from rltui.runs.start.starting import RunOptions, start_run
from rltui.runs.stop import stop_run
from rltui.runs.watch.targets import watch_run
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import is_running, let_go, log_of, record, start, trainer_pid, write
from tests.servers.basics import eventually

pytestmark = pytest.mark.usefixtures("slurm")


def sbatch(*options, retries=0):
    return RunOptions(slurm=True, sbatch_options=options, force=True, retries=retries)


def job_id(run):
    return record(run, "cluster.json")["id"]


def test_a_job_waits_with_its_reason_then_runs_with_the_users_options(slurm):
    script = """
        #!/bin/bash
        #SBATCH --output="%x %4j.out"
        #SBATCH --error=%j.err
        echo "$SLURM_JOB_NAME $WORD $1"
        python -c 'raise KeyError("reward")'
    """
    run = start(script, sbatch("--hold", "--job-name=a b"), args=("$(c)",), variables={"WORD": "x,y"})
    with watch_run(run) as watch:
        seen = watch.poll()
    assert (seen.state, seen.cluster.state, seen.cluster.reason, seen.sample) == (
        "pending",
        "PENDING",
        "JobHeldUser",
        None,
    )
    slurm.ask("scontrol", "release", seen.cluster.id)
    run = wait_for(run)
    assert (run.state, run.exit_code, log_of(run)) == ("failed", 1, "a b x,y $(c)\n")
    assert "KeyError" in run.root_cause.message


def test_options_that_sbatch_rejects_give_one_line():
    with pytest.raises(InputError, match=r"^sbatch failed: .*[Ii]nvalid partition[^\n]*$"):
        start("python gated.py\n", sbatch("--partition=nowhere"))
    assert list_runs() == []


def test_a_job_on_another_host_is_followed_and_cancelled(slurm, sshd, project):
    sshd.export(SLURM_CONF=slurm.config)
    run = start("python3 gated.py\n", sbatch(), host="box", workdir=str(project))
    pid = trainer_pid(run)
    report = stop_run(run)
    assert (report.run.state, report.lines) == ("stopped", (f"Cancelled Slurm job {job_id(run)}.",))
    eventually(lambda: not is_running(pid))


def test_a_killed_supervisor_loses_nothing():
    run = start("python gated.py\n", sbatch())
    pid = trainer_pid(run)
    os.kill(record(run, "state.json")["supervisor"][0], signal.SIGKILL)
    let_go()
    assert wait_for(run).state == "finished"
    assert log_of(run) == f"started {pid}\nwent on\n"


def test_pre_emption_is_named_and_retried(slurm):
    first = start("python gated.py\n", sbatch("--cpus-per-task=2", retries=1))
    trainer_pid(first)
    slurm.ask("sbatch", "--partition=urgent", "--output=/dev/null", "--wrap=true")
    first = eventually(lambda: next((run for run in list_runs() if run.retried_as), None))
    assert (first.state, first.root_cause.title) == ("failed", "Slurm pre-empted the job")
    let_go()
    assert wait_for(first).state == "finished"


def test_the_time_limit_is_named(slurm):
    run = start("python gated.py\n", sbatch("--time=5"))
    trainer_pid(run)
    slurm.ask("scontrol", "update", f"JobId={job_id(run)}", "EndTime=now+1")
    run = wait_for(run)
    assert (run.state, run.root_cause.title) == ("failed", "Slurm ended the job at its time limit")


@pytest.mark.parametrize("script", ["sbatch job.sh", "JOB=$(sbatch --parsable job.sh)", "sbatch job.sh | cut -c21-"])
def test_a_job_that_the_script_submits_is_adopted(slurm, script):
    write("job.sh", "#!/bin/bash\npython gated.py 4\n")
    slurm.ask("sbatch", "--hold", "--wrap=true")
    run = start(f"{script}\n")
    pid = trainer_pid(run)
    assert find_run(run.id).state == "running"
    let_go()
    run = wait_for(run)
    assert (run.state, run.exit_code, log_of(run)) == ("failed", 4, f"started {pid}\nwent on\n")


def test_a_submission_that_is_not_found_is_noted():
    run = wait_for(start("JOB=$(sbatch --parsable --test-only --wrap=true)\n"))
    assert run.notes == ("Only the script ended: if it submitted a job, rltui couldn't find that.",)


def test_stop_cancels_every_job_that_the_script_submitted_and_no_other(slurm):
    other = slurm.ask("sbatch", "--parsable", "--hold", "--wrap=true")
    write("job.sh", "#!/bin/bash\npython gated.py\n")
    run = start("sbatch --hold job.sh\nJOB=$(sbatch --parsable --hold job.sh)\necho Submitted $JOB\n")
    eventually(lambda: log_of(run).count("Submitted") == 2)
    assert stop_run(run).run.state == "stopped"
    assert record(run, "cluster.json")["reason"] is None
    assert slurm.ask("squeue", "-h", "-o", "%A") == other


OUT_OF_MEMORY = """\
Traceback (most recent call last):
  File "main.py", line 3, in fit
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 13.91 GiB.
"""


@pytest.mark.parametrize("options", [(), ("--chdir=/",)])
def test_a_script_finds_its_own_folder(project, options):
    write("scripts/env.sh", "BESIDE=found")
    script = """
        #!/usr/bin/env bash
        #SBATCH --open-mode=truncate
        set -eu
        source "$(dirname "${BASH_SOURCE[0]}")/env.sh"
        cd "$(dirname "$0")"
        echo "$BESIDE $PWD $SLURM_JOB_NAME $LINENO $1"
        ls -A "$TMPDIR"
    """
    (project / "tmp").mkdir()
    request = {"args": ("a 'b'",), "variables": {"TMPDIR": str(project / "tmp")}, "workdir": "."}
    run = wait_for(start(script, sbatch(f"--output={project}/out", *options), name="scripts/train.sh", **request))
    assert (run.state, log_of(run)) == ("finished", f"found {project}/scripts train.sh 6 a 'b'\n")


def test_a_signal_for_the_batch_script_reaches_the_users_trap(slurm):
    run = start("trap 'echo saving; exit' USR1\npython gated.py &\nwait\n", sbatch())
    trainer_pid(run)
    slurm.ask("scancel", "--batch", "--signal=USR1", job_id(run))
    wait_for(run)
    assert "saving\n" in log_of(run)


@pytest.mark.parametrize("export", ["NONE", "KEPT"])
def test_given_variables_reach_a_job_that_exports_little(monkeypatch, export):
    monkeypatch.setenv("KEPT", "kept")
    monkeypatch.setenv("HIDDEN", "hidden")
    script = f'#!/bin/bash\n#SBATCH --export={export}\necho "$WORD|$KEPT|$HIDDEN"\n'
    run = wait_for(start(script, sbatch(), variables={"WORD": "x,y z"}))
    assert log_of(run).endswith(f"x,y z|{'kept' * (export == 'KEPT')}|\n")


def test_the_folder_for_the_output_is_made():
    run = wait_for(start("#!/bin/bash\n#SBATCH -o logs/%x/%j.out\n#SBATCH -e errors/%j\necho trained\n", sbatch()))
    assert (run.state, log_of(run)) == ("finished", "trained\n")


def test_a_missing_folder_for_the_output_of_the_scripts_own_job_is_named(project):
    write("job.sh", "#!/bin/bash\n#SBATCH -o logs/%j.out\necho trained\n")
    run = wait_for(start("sbatch job.sh\n"))
    assert (run.state, run.root_cause.cause) == ("failed", f"Slurm could not write its output in {project}/logs.")
    with watch_run(run) as watch:
        eventually(lambda: watch.poll().is_final)
        assert watch.investigation.snapshot().root_cause == run.root_cause


@pytest.mark.parametrize("mode", ["append", "truncate"])
@pytest.mark.parametrize("by_rltui", [True, False])
def test_only_this_jobs_output_is_judged(mode, by_rltui):
    write("train.out", OUT_OF_MEMORY)
    write("crash", OUT_OF_MEMORY)
    # A job that rewrites the file may write just what the last one did.
    body, expected = ("echo trained", "trained\n") if mode == "append" else ("cat crash; exit 1", OUT_OF_MEMORY)
    job = write("job.sh", f"#!/bin/bash\n#SBATCH -o train.out --open-mode={mode}\n{body}\n").read_text()
    run = wait_for(start(job, sbatch()) if by_rltui else start("sbatch job.sh\n"))
    assert (run.state, log_of(run)) == ("finished" if mode == "append" else "failed", expected)


def test_a_file_that_is_edited_while_the_job_is_queued_stays_noted_after_it_has_run(slurm):
    write("hp.sh", "LR=1\n")
    run = start("source hp.sh\necho $LR\n", sbatch("--hold"))
    eventually(lambda: record(run, "state.json").get("phase") == "pending")
    write("hp.sh", "LR=2\n")
    slurm.ask("scontrol", "release", job_id(run))
    run = wait_for(run)
    note = "hp.sh changed while it was queued, so it doesn't run what was planned."
    assert (log_of(run), record(run, "state.json")["notes"], note in run.notes) == ("2\n", [note], True)


def test_what_another_job_appends_while_this_one_waits_is_not_judged(slurm):
    write("crash", OUT_OF_MEMORY)
    shared = ("--output=train.out", "--open-mode=append")
    first = slurm.ask("sbatch", "--parsable", "--hold", *shared, "--wrap=cat crash")
    run = start("echo trained\n", sbatch(*shared, f"--dependency=afterany:{first}"))
    slurm.ask("scontrol", "release", first)
    run = wait_for(run)
    assert (run.state, log_of(run)) == ("finished", "trained\n")


@pytest.mark.parametrize(("mode", "by_rltui"), [("append", True), ("truncate", True), ("append", False)])
def test_a_requeued_job_is_judged_by_its_last_attempt(slurm, mode, by_rltui):
    write("crash", OUT_OF_MEMORY)
    script = f"""
        #!/bin/bash
        #SBATCH --requeue --open-mode={mode} -o train.out -e train.err
        [ "$SLURM_RESTART_COUNT" ] && echo trained && exit
        cat crash >&2
        python gated.py
    """
    write("job.sh", script)
    run = start(script, sbatch()) if by_rltui else start("sbatch job.sh\n")
    pid = trainer_pid(run)
    slurm.ask("scontrol", "requeuehold", job_id(run))
    eventually(lambda: record(run, "cluster.json").get("waited", {}).get("attempt") == 1)
    # A node refuses to start a job in the second in which it revoked the job's credential.
    revoked = int(time.time())
    eventually(lambda: int(time.time()) > revoked + 1)
    slurm.ask("scontrol", "update", f"JobId={job_id(run)}", "StartTime=now")
    slurm.ask("scontrol", "release", job_id(run))
    run = wait_for(run)
    assert (run.state, run.root_cause, log_of(run)) == ("finished", None, "trained\n")
    assert Path(run.folder, f"attempt-1-{Path(run.log).name}").read_text().startswith(f"started {pid}\n")


@pytest.mark.parametrize("launcher", ["", "srun"])
def test_a_grace_period_lets_the_job_save(launcher):
    saver = """
        import os, signal, time
        signal.signal(signal.SIGTERM, lambda *_: print("saving"))
        print("started", os.getpid())
        while not os.path.exists("go"):
            time.sleep(0.05)
        print("saved")
    """
    write("saver.py", saver)
    run = start(f"{launcher} python saver.py\n", sbatch())
    trainer_pid(run)
    with ThreadPoolExecutor() as pool:
        cancelled = pool.submit(cancel, record(run, "cluster.json"), 80)
        eventually(lambda: "saving" in log_of(run))
        let_go()
        cancelled.result()
    wait_for(run)
    assert "saved\n" in log_of(run)


def test_a_script_that_asks_slurm_for_its_own_path_gets_it(project):
    script = """scontrol show job "$SLURM_JOB_ID" | awk -F= '/Command=/{print $2}'\n"""
    run = wait_for(start(script, sbatch(), name="a&b/train[1].sh", variables={"TMPDIR": "/only/on/the/login/node"}))
    assert log_of(run).endswith(f"{project}/a&b/train[1].sh\n")


@pytest.mark.parametrize("example", ["trl", "x-r1"])
def test_a_bundled_example_starts_in_its_own_folder(project, example):
    folder = Path(shutil.copytree(Path(__file__).parents[3] / "examples" / example, project / example))
    write("bin/accelerate", '#!/bin/sh\nls "$PWD/$3"\n').chmod(0o755)
    request = PlanRequest(str(folder / "train.sh"), workdir=".", variables={"PATH": f"{project}/bin:/usr/bin:/bin"})
    run = wait_for(start_run(Workbench(request), sbatch()))
    assert (run.state, Path(log_of(run).strip()).parent) == ("finished", folder)


def test_options_for_sbatch_count_in_the_plan_of_a_relaunch():
    run = start("#!/bin/bash\n#SBATCH --nodes=3\ntrue\n", sbatch("--nodes=1"))
    assert reopen(wait_for(run)).launch.allocation.nodes == 1
