from pathlib import Path

from rltui.agent.cluster.slurm_output import SlurmOutput
from rltui.agent.storage.run_folder import LOG, RunFolder

REQUEUED = "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2026-01-02T03:04:05 DUE TO JOB REQUEUE ***\n"


def test_a_requeue_that_no_supervisor_saw_is_found_in_the_output(private_folders, tmp_path):
    folder, output = RunFolder("run"), tmp_path / "train.out"
    Path(folder.root).mkdir(parents=True)
    copy = SlurmOutput(folder, {}, 0, {})
    job = {"id": "7", "state": "RUNNING", "phase": "running", "appends": True}
    output.write_text("first\n")
    copy.catch_up(job, {LOG: str(output)})
    output.write_text(f"first\n{REQUEUED}second\n{REQUEUED}third\n")
    copy.catch_up({**job, "restarts": 2}, {LOG: str(output)})
    assert Path(folder.path(LOG)).read_text() == "third\n"
    assert Path(folder.path("attempt-1-log")).read_text() == "first\n"
