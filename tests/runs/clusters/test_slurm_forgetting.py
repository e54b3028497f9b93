"""Slurm's controller forgets a job soon after it ends, and the supervisor may have been killed before then."""

import os
import signal

import pytest

from rltui.runs.history.listing import list_runs
from rltui.runs.start.starting import RunOptions
from tests.runs.jobs import let_go, log_of, record, start, trainer_pid
from tests.servers.basics import eventually
from tests.servers.slurm import running_slurm


@pytest.mark.parametrize(("accounting", "state", "code"), [(True, "failed", 3), (False, "unknown", None)])
def test_a_forgotten_job_is_told_from_accounting_or_else_is_unknown(monkeypatch, accounting, state, code):
    with running_slurm("MinJobAge=2\n", accounting=accounting) as slurm:
        monkeypatch.setenv("SLURM_CONF", str(slurm.config))
        run = start("python gated.py 3\n", RunOptions(slurm=True, force=True))
        trainer_pid(run)
        os.kill(record(run, "state.json")["supervisor"][0], signal.SIGKILL)
        let_go()
        eventually(lambda: slurm.ask("scontrol", "reconfigure") or not slurm.ask("squeue", "-h", "--states=all"), 150)
        (run,) = list_runs()
        assert (run.state, run.exit_code) == (state, code)
        assert log_of(run).endswith("went on\n")
