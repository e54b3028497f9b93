import pytest

from rltui.launchfile.command import Allocation, Submission
from tests.launchfile.scripts import TRAIN, arguments, opened


@pytest.mark.parametrize(
    ("template", "wrappers", "in_container"),
    [
        ("srun --overlap -N 1 -J trl -w $head {}", ("srun",), False),
        ("srun --container-image=x.sqsh bash -c 'cd /w && {}'", ("srun",), True),
        ("srun apptainer exec --nv -B /a:/b x.sif {}", ("srun", "apptainer"), True),
        ("singularity run --nv x.sif bash -lc '{}'", ("singularity",), True),
        ("sudo docker run --rm --gpus all --name python -e A=1 verl:latest {}", ("sudo", "docker"), True),
        ("docker exec -i box bash <<EOF\n{}\nEOF", ("docker",), True),
        ("uv run --python python3.12 --with deepspeed {}", ("uv",), False),
        ("conda run -n trl --no-capture-output {}", ("conda",), False),
        ("ray job submit --no-wait -- {}", ("ray",), False),
        ("exec stdbuf -oL numactl -N 0 {}", ("stdbuf", "numactl"), False),
    ],
)
def test_finds_the_launch_inside_wrappers(template, wrappers, in_container):
    launch = opened(template.format(f"{TRAIN} a=1"))
    assert [word.text for word in launch.words] == [*TRAIN.split(), "a=1"]
    assert (launch.wrappers, launch.in_container) == (wrappers, in_container)


def test_a_ray_job_keeps_its_wrapper_in_argv_and_says_how_it_is_submitted():
    runtime_env = '{"env_vars": {"A": "1"}}'
    launch = opened(f"ray job submit --address=http://h:8265 --no-wait --runtime-env-json='{runtime_env}' -- {TRAIN}")
    assert launch.argv[:3] == ("ray", "job", "submit")
    assert launch.submission == Submission("ray", "http://h:8265", waits=False)
    assert launch.env["A"].text == "1"


def test_picks_the_trainer_among_other_programs():
    launch = opened(
        f"python prep.py --a 1 --b 2 --c 3\nulimit -n 9999\n{TRAIN} a=1\npython -m verl.model_merger a b c d"
    )
    assert arguments(launch) == ["a=1"]
    assert launch.earlier == ("python prep.py --a 1 --b 2 --c 3", "ulimit -n 9999")


def test_a_sweep_shows_its_first_run_and_says_so():
    launch = opened(f"for lr in 1 2 3; do {TRAIN} lr=$lr; done")
    assert arguments(launch) == ["lr=1"]
    assert "3 trainings" in launch.assumptions[0]


def test_an_edit_stays_with_the_launch_that_is_shown():
    assert arguments(opened(f"{TRAIN} a=1 b=1\n{TRAIN} a=2 b=2").without_words([4])) == ["a=1"]


def test_what_follows_the_launch_is_no_assumption():
    assert opened(f"{TRAIN}\nif [ $(cat score) -gt 1 ]; then python plot.py; fi").assumptions == ()


def test_a_script_without_a_trainer_opens():
    assert opened("mkdir out\n./simulate --fast\necho done").argv == ("./simulate", "--fast")


@pytest.mark.parametrize(
    ("script", "interpreter"),
    [
        ("/envs/a/bin/torchrun train.py", "/envs/a/bin/python"),
        ("source .venv/bin/activate; python train.py", "/job/.venv/bin/python"),
        ('eval "$(conda shell.bash hook)"; conda activate rl; accelerate launch train.py', "conda:rl"),
        ("uv run examples/run_grpo.py", "/job/.venv/bin/python"),
        ("python3.11 train.py", "python3.11"),
        ("docker run image /usr/bin/python train.py", None),
    ],
)
def test_names_the_interpreter(script, interpreter):
    assert opened(script).interpreter == interpreter


@pytest.mark.parametrize(
    ("template", "is_copy"),
    [
        ("{} 2>&1 | tee -a out.log", True),
        ("{} | tee out.log >/dev/null", False),
        ("nohup {} > out.log 2>&1 &", False),
        ("{{ {}; }} &> out.log", False),
        ("exec > >(tee out.log) 2>&1\n{}", True),
    ],
)
def test_knows_where_output_goes(template, is_copy):
    launch = opened("cd logs\n" + template.format(TRAIN))
    assert (launch.cwd, launch.output_file, launch.output_is_copy) == ("/job/logs", "/job/logs/out.log", is_copy)


@pytest.mark.parametrize(
    ("directives", "allocation"),
    [
        (["--nodes=2", "--gres=gpu:h100:8  # all", "-o logs/%j.out"], Allocation(2, 8, "h100", "logs/%j.out")),
        (["-N2 --gpus-per-node 4", "-C a100"], Allocation(2, 4, "a100")),
        (["--nodes 2", "--gpus=16"], Allocation(2, 8)),
        (["--nodes=2", "--ntasks-per-node=4", "--gpus-per-task=2"], Allocation(2, 8)),
    ],
)
def test_sbatch_lines_give_the_hardware_and_variables(directives, allocation):
    header = "".join(f"#SBATCH {line}\n" for line in directives)
    launch = opened(
        f"#!/bin/bash\n{header}\n{TRAIN} n=$SLURM_NNODES g=$SLURM_GPUS_ON_NODE id=$SLURM_JOB_ID\n#SBATCH -N 9\n"
    )
    assert launch.allocation == allocation
    assert arguments(launch) == ["n=2", f"g={allocation.gpus_per_node}", "id=$SLURM_JOB_ID"]
    assert (launch.unknowns, launch.findings) == (("SLURM_JOB_ID",), ())


def test_follows_a_script_that_calls_sbatch():
    job = f"#!/bin/bash\n#SBATCH -N 1\n#SBATCH --gres=gpu:8\n{TRAIN} n=$SLURM_NNODES $1"
    launch = opened("sbatch --parsable --nodes 4 job.sh a=1", files={"job.sh": job})
    assert arguments(launch) == ["n=4", "a=1"]
    assert (launch.allocation, launch.submission) == (Allocation(4, 8), Submission("sbatch", None, waits=False))


def test_follows_a_command_handed_to_sbatch_in_a_variable():
    launch = opened('COMMAND="uv run examples/run_grpo.py a=1" CONTAINER=x sbatch --nodes=2 --gres=gpu:8 ray.sub')
    assert launch.argv == ("uv", "run", "examples/run_grpo.py", "a=1")
    assert launch.in_container
