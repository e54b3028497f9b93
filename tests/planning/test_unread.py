"""Scripts that rltui can't follow, and files that it mustn't wait for."""

import os

import pytest

from rltui.findings import InputError, has_error
from rltui.launchfile import saving
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from tests.planning.launches import MICRO, MODEL, bench, write_script

UNREAD = {
    "20,000 words": "for i in $(seq 100000); do :; done",
    "nested": "echo " + "$(" * 50 + "echo" + ")" * 50,
    "1 MiB": "# " + "x" * 5_000_000,
    "binary data": "exit\n\0\1",
    "big.sh is over": "source big.sh",
    "big.yaml is over": "trl grpo --config big.yaml",
}


@pytest.mark.parametrize("cause", UNREAD)
def test_a_script_that_cannot_be_followed_opens_whole_with_a_warning(tmp_path, cause):
    for name in ("big.sh", "big.yaml"):
        (tmp_path / name).write_text("#" * 2**21)
    text = f"#!/bin/bash\n#SBATCH --nodes=2\n{UNREAD[cause]}\n"
    (tmp_path / "train.sh").write_text(text)
    workbench = Workbench(PlanRequest(str(tmp_path / "train.sh"), trainer="trl", workdir=str(tmp_path)))
    workbench.gather()
    assert cause in workbench.plan.findings[0].cause
    assert not has_error(workbench.plan.findings)
    assert (workbench.launch.allocation.nodes, workbench.changed_on_disk()) == (2, [])
    assert saving.runnable(workbench.launch) == text.encode()
    with pytest.raises(InputError, match=cause):
        workbench.set("learning_rate", 1)


def test_no_file_that_a_launch_names_is_waited_for(tmp_path):
    (tmp_path / "model").mkdir()
    for name in ("env.sh", "train.parquet", "test.jsonl", "model/config.json", "model/tokenizer.json", "c.yaml"):
        os.mkfifo(tmp_path / name)
    before = "source env.sh; bash env.sh; source /dev/zero; source /dev/stdin; source <(date); source /dev/null"
    workbench = bench(tmp_path, {MODEL: "./model", "data.val_files": "test.jsonl"}, before)
    assert workbench.plan.config.values[MICRO] == 4
    assert any("can't read env.sh" in text for text in workbench.plan.assumptions)
    assert [finding.title for finding in workbench.plan.findings if finding.severity == "error"] == []
    (tmp_path / "trl.sh").write_text("trl grpo --config c.yaml\n")
    assert Workbench(PlanRequest(str(tmp_path / "trl.sh"), workdir=str(tmp_path))).plan.trainer.name == "trl"


def test_a_pipe_given_as_the_launch_is_read_once_and_one_without_a_writer_is_empty(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, write_script(tmp_path).read_bytes())
    os.close(writing)
    workbench = Workbench(PlanRequest(f"/dev/fd/{reading}"))
    os.close(reading)
    workbench.reload()
    assert workbench.plan.config.values[MICRO] == 4
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="is empty"):
        Workbench(PlanRequest(str(tmp_path / "pipe")))
