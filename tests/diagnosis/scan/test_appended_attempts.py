"""Slurm's own output file, with several attempts in it and no step that rltui can read."""

import pytest

from tests.diagnosis.endings import GAVE_UP, OOM, TIMEOUT
from tests.diagnosis.reading import scan, traceback

ENDED = "slurmstepd: error: *** JOB 7 ON gpu-07 CANCELLED AT 2025-03-01T09:00:00 DUE TO {} ***\n"
REQUEUED, PREEMPTED, TIMED_OUT = map(ENDED.format, ("JOB REQUEUE", "PREEMPTION", "TIME LIMIT"))
WORK = "".join(f"round {number} took 3 s\n" for number in range(5))
FIRST, AGAIN = (f"Starting on gpu-0{node}\n{WORK}" for node in (7, 2))


@pytest.mark.parametrize(
    ("log", "root"),
    [
        pytest.param(FIRST + REQUEUED + AGAIN, None, id="requeued"),
        pytest.param(FIRST + REQUEUED + "Terminated\nresumed\nall done\n", None, id="it prints other things"),
        pytest.param(FIRST + PREEMPTED + TIMEOUT + GAVE_UP + AGAIN, None, id="errors that the signal set off"),
        pytest.param(FIRST + TIMED_OUT + AGAIN, None, id="submitted again"),
        pytest.param(FIRST + REQUEUED + AGAIN + REQUEUED + AGAIN, None, id="three attempts"),
        pytest.param(FIRST + PREEMPTED + TIMEOUT + AGAIN + traceback(OOM), "cuda-oom", id="the last one crashes"),
        pytest.param(FIRST + REQUEUED + AGAIN + TIMED_OUT, "slurm-time-limit", id="the last one times out"),
        pytest.param(FIRST + PREEMPTED + AGAIN + PREEMPTED, "slurm-took-the-node", id="pre-empted again"),
        pytest.param(
            FIRST + REQUEUED + "Terminated\nsrun: forcing job termination\n", "slurm-took-the-node", id="waits"
        ),
        pytest.param(FIRST + TIMED_OUT + "round 5 took 3 s\nsaving\n", "slurm-time-limit", id="last words"),
    ],
)
def test_the_last_attempt_decides(log, root):
    snapshot = scan(log)
    assert (snapshot.state, snapshot.root_cause and snapshot.root_cause.id) == ("failed" if root else "unknown", root)
