import pytest

from rltui.launchfile.command import Allocation
from rltui.launchfile.opening import open_launch

TRAIN = "python -m verl.trainer.main_ppo"


def opened(text, files=None, **options):
    held = {f"/job/{name}": text.encode() for name, text in (files or {}).items()}
    return open_launch("/job/train.sh", f"#!/bin/bash\n{text}\n".encode(), cwd="/job", read=held.get, **options)


def with_header(*directives, command=TRAIN, **options):
    return opened("".join(f"#SBATCH {line}\n" for line in directives) + command, **options)


@pytest.mark.parametrize(
    ("directives", "command_line", "expected"),
    [
        (["--gres=gpu:h100:4"], ["--gres=gpu:h100:8"], Allocation(1, 8, "h100")),
        (["--gres=gpu:4", "-N 1"], ["--gpus-per-node", "a100:8", "-N2"], Allocation(2, 8, "a100")),
        (["--gres=gpu:4"], ["--gres=none"], Allocation(1)),
        ([], ["-N", "2", "-G", "8"], Allocation(2, 4)),
        (["--nodes=1-1"], None, Allocation(1)),
        (["--nodes=2-4"], None, Allocation()),
        (["--ntasks=1", "--gpus=4"], None, Allocation(1, 4)),
        (["--ntasks=16"], None, Allocation()),
        (["--ntasks=16", "--ntasks-per-node=8", "--gpus-per-task=1"], None, Allocation(2, 8)),
        (["--gpus=32"], None, Allocation()),
        (["-N4 --gres=gpu:h100:8", "hetjob", "-N1 -c 4"], None, Allocation(4, 8, "h100")),
        (["-N1 -c 4", "hetjob", "-N2 --gres=gpu:8"], None, Allocation(2, 8)),
        (["-N2 --gres=gpu:8", "hetjob", "-N1 --gres=gpu:2"], None, Allocation(3)),
        (["-o 'my logs/#%j'  # -N 3"], None, Allocation(1, output="my logs/#%j")),
    ],
)
def test_what_sbatch_would_allocate(directives, command_line, expected):
    assert with_header(*directives, sbatch=command_line).allocation == expected


def test_the_environment_beats_the_script_and_the_command_line_beats_both():
    environment = {"SBATCH_GRES": "gpu:2"}
    assert with_header("--gres=gpu:1", environment=environment).allocation.gpus_per_node == 2
    assert with_header("--gres=gpu:1", environment=environment, sbatch=["--gres=gpu:3"]).allocation.gpus_per_node == 3
    assert with_header(environment=environment).allocation is None


@pytest.mark.parametrize("directive", ['--job-name="my job"', "-J 'my job'", r"--job-name=my\ job # a comment"])
def test_a_quoted_value_is_whole(directive):
    assert with_header(directive, command=f'{TRAIN} name="$SLURM_JOB_NAME"').words[-1].text == "name=my job"


def test_the_job_starts_in_the_folder_that_sbatch_is_told():
    assert with_header("--chdir=elsewhere", sbatch=[]).cwd == "/job/elsewhere"


@pytest.mark.parametrize("line", ['cd "$(dirname "$0")"', 'H=$(realpath "${BASH_SOURCE[0]}")', 'cd "${0%/*}"'])
def test_a_script_that_looks_for_its_folder_is_warned_only_where_the_user_calls_sbatch(line):
    def warned(launch):
        return [(finding.file, finding.line) for finding in launch.findings if finding.id == "sbatch-runs-a-copy"]

    job = f"{line}\n{TRAIN}"
    assert warned(with_header("-N1", command=job)) == [("/job/train.sh", 3)]
    assert warned(opened("sbatch job.sh", {"job.sh": job})) == [("/job/job.sh", 1)]
    assert not warned(with_header("-N1", command=job, sbatch=[]))
    assert not warned(with_header("-N1", command=f"# {job}"))
    assert not warned(opened(job))
    assert not warned(opened("bash job.sh", {"job.sh": job}))
