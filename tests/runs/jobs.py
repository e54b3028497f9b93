"""Small real jobs, and ways to steer them from a test."""

import json
from pathlib import Path
from textwrap import dedent

from rltui.agent.machine.processes import look_up
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.history.listing import find_run
from rltui.runs.start.starting import RunOptions, start_run
from tests.servers.basics import eventually

GATED = """
import os, sys, time
print("started", os.getpid())
deadline = time.time() + 280
while not os.path.exists(os.environ.get("GATE", "go")) and time.time() < deadline:
    time.sleep(0.05)
print("went on")
sys.exit(int(sys.argv[1]) if sys.argv[1:] else 0)
"""

# It follows ./fate, one line a launch: the step to reach, then how to end.
VERL = """
import os, sys
from pathlib import Path

settings = dict(word.lstrip("+").split("=", 1) for word in sys.argv[1:])
folder = Path(settings["trainer.default_local_dir"])
marker = folder / "latest_checkpointed_iteration.txt"
fate, *later = Path("fate").read_text().splitlines()
Path("fate").write_text("\\n".join(later))
last, ending = fate.split()
for step in range(int(marker.read_text()) + 1 if marker.exists() else 1, int(last) + 1):
    print(f"(TaskRunner pid=1) step:{step} - critic/score/mean:0.5 - response_length/mean:{100 + step}.000"
          " - response_length/max:300.000 - prompt_length/mean:40.000 - prompt_length/max:90.000")
    if int(settings["trainer.save_freq"]) > 0 and step % int(settings["trainer.save_freq"]) == 0:
        (folder / f"global_step_{step}").mkdir(parents=True)
        marker.write_text(str(step))
errors = {
    "network": "torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1970, remote process exited"
    " or there was a network error, NCCL version 2.21.5\\nncclRemoteError: A call failed possibly due to a network"
    " error or a remote process exiting prematurely.",
    "oom": "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 13.91 GiB.",
    "bug": "KeyError: 'reward'",
}
for name in ending.split("+") if ending != "ok" else ():
    print(f'Traceback (most recent call last):\\n  File "main.py", line 3, in fit\\n    step()\\n{errors[name]}')
sys.exit(ending != "ok")
"""

VERL_SCRIPT = """\
python -m verl.trainer.main_ppo \\
    algorithm.adv_estimator=grpo \\
    actor_rollout_ref.model.path=Qwen/Qwen2.5-0.5B-Instruct \\
    data.train_batch_size=64 \\
    actor_rollout_ref.actor.ppo_mini_batch_size=32 \\
    actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=4 \\
    actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=4 \\
    actor_rollout_ref.rollout.n=4 \\
    trainer.n_gpus_per_node=4 \\
    trainer.save_freq={save_freq} \\
    trainer.default_local_dir={folder}
"""


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text).lstrip("\n"))
    return path


def start(script, options=None, name="train.sh", **request):
    write(name, script)
    write("gated.py", GATED)
    return start_run(Workbench(PlanRequest(name, **request)), options or RunOptions(force=True))


def start_verl(fate, save_freq=5, folder="checkpoints", options=None, **request):
    write("verl/trainer/main_ppo.py", VERL)
    write("fate", "\n".join(fate))
    script = VERL_SCRIPT.format(save_freq=save_freq, folder=folder)
    return start(script, options, **{"trainer": "verl@0.4.1", "gpus": "8xH100", **request})


def log_of(run):
    """Without the complaint that Slurm itself adds to a job's output on a busy machine."""
    lines = Path(find_run(run.id).log).read_text(errors="replace").splitlines(keepends=True)
    return "".join(line for line in lines if "error: slurm_msg_sendto:" not in line)


def trainer_pid(run):
    eventually(lambda: "started " in log_of(run) and log_of(run).endswith("\n"))
    return int(log_of(run).partition("started ")[2].split()[0])


def record(run, name):
    return json.loads(Path(run.folder, name).read_text())


def is_running(pid):
    return look_up(pid) is not None


def let_go():
    Path("go").touch()
