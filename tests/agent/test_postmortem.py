from pathlib import Path

import pytest

from rltui.agent.postmortem import read_ending
from rltui.agent.runfolder import RunFolder
from rltui.diagnosis.unattended import unattended_patterns

STEP = "\x1b[36m(TaskRunner pid=7)\x1b[0m step:41 - critic/score/mean:0.5 - actor/entropy:0.2"
TIMEOUT = "[rank3]:[E] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE)"
OOM = "(WorkerDict pid=9) torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
CHILD_FAILED = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:"


@pytest.mark.parametrize(
    ("lines", "transient", "raised"),
    [
        ([STEP, TIMEOUT], True, False),
        ([STEP, OOM, TIMEOUT], False, True),
        ([STEP, "[rank0]: KeyError: 'reward'", TIMEOUT], False, True),
        ([TIMEOUT, "KeyError: 'survived'", STEP], False, False),
        ([STEP, TIMEOUT, CHILD_FAILED, *["  rank: 1"] * 60], True, True),
        ([STEP, "Exception ignored in: <function close>", "AttributeError: 'NoneType'"], False, False),
    ],
)
def test_the_first_error_after_the_last_step_decides(lines, transient, raised):
    folder = RunFolder("test")
    Path(folder.root).mkdir(parents=True)
    Path(folder.path("log")).write_text("\n".join(lines))
    run = {"logs": ["log"], "retries": 1, "patterns": unattended_patterns("verl")}
    assert read_ending(folder, run) == (41, transient, raised)
