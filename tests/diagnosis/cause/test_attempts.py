"""A log that holds several attempts is judged by the last."""

import pytest

from tests.diagnosis.endings import CRASH, GAVE_UP, HYDRA, OOM, TIMEOUT
from tests.diagnosis.reading import prefixed, scan, traceback, verl_steps

DIED = prefixed("[rank3]: ", traceback(OOM)) + GAVE_UP
SUBMITTED = "Job 'raysubmit_{}' submitted successfully\n"


@pytest.mark.parametrize(
    ("log", "state", "root"),
    [
        pytest.param(SUBMITTED.format(1) + HYDRA + SUBMITTED.format(2), "unknown", None, id="submitted again"),
        pytest.param(SUBMITTED.format(1) + "Job 'raysubmit_1' succeeded\n", "finished", None, id="succeeded"),
        pytest.param("Job 'a' succeeded\n" + SUBMITTED.format(2), "unknown", None, id="an earlier job succeeded"),
        pytest.param(CRASH + "Job 'a' succeeded\n", "failed", "unknown-error", id="succeeded behind tee"),
        pytest.param(DIED + TIMEOUT + GAVE_UP, "failed", "nccl-timeout", id="the dead rank writes again"),
        pytest.param(DIED + TIMEOUT.replace("rank3", "rank9") + GAVE_UP, "failed", "cuda-oom", id="another node"),
        pytest.param(verl_steps(7, 8) + HYDRA + verl_steps(6, 6), "unknown", None, id="resumed at an earlier step"),
    ],
)
def test_the_last_attempt_decides(log, state, root):
    snapshot = scan(log)
    assert (snapshot.state, snapshot.root_cause and snapshot.root_cause.id) == (state, root)
