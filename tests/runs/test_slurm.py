import os
import signal

import pytest

from rltui.findings import InputError
from rltui.runs.listing import find_run, list_runs
from rltui.runs.start import RunOptions
from rltui.runs.stop import stop_run
from rltui.runs.wait import wait_for
from rltui.runs.watch import watch_run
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
