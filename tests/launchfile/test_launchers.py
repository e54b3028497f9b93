import pytest

from rltui.launchfile.launchers import Option, invocation_of
from rltui.trainers.launch_data import trainer_programs


@pytest.mark.parametrize(
    ("command", "launcher", "target", "is_module"),
    [
        ("/env/bin/python3.11 -u -W ignore -m a.b", "python", "a.b", True),
        ("/opt/isaac/python.sh -m a.b", "python", "a.b", True),
        ("debugpy-run -m verl.trainer.main_ppo", "python", "verl.trainer.main_ppo", True),
        ("$PYTHON train.py", "python", "train.py", False),
        ("examples/run_grpo.py", "python", "examples/run_grpo.py", False),
        ("torchrun --standalone --nproc-per-node 8 -m a.b", "torchrun", "a.b", True),
        ("python -m torch.distributed.run $ARGS --nnodes=2 train.py", "torchrun", "train.py", False),
        ("accelerate launch --multi_gpu --config_file z.yaml train.py", "accelerate", "train.py", False),
        ("deepspeed --include localhost:0,1 --module a.b", "deepspeed", "a.b", True),
        ("colossalai run --nproc_per_node 8 train.py", "colossalai", "train.py", False),
        ("trl grpo", "trl", "grpo", False),
    ],
)
def test_finds_the_target_and_where_its_arguments_begin(command, launcher, target, is_module):
    words = [*command.split(), "--lr", "1"]
    started = invocation_of(words, trainer_programs().commands)
    assert (started.launcher, started.target, started.is_module) == (launcher, target, is_module)
    assert words[started.arguments_start :] == ["--lr", "1"]


def test_options_know_their_words():
    started = invocation_of(["torchrun", "--standalone", "--nproc-per-node", "8", "--nnodes=2", "train.py"])
    assert started.options == {
        "standalone": Option(None, 1),
        "nproc_per_node": Option("8", 3),
        "nnodes": Option("2", 4, 9),
    }


@pytest.mark.parametrize("command", ["python -c pass", "python --version", "accelerate config", "ls a.py", ""])
def test_other_commands_start_no_python_program(command):
    assert invocation_of(command.split()) is None
