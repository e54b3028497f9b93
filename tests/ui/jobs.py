"""A verl launch, a program that logs as verl does, and such logs."""

import math
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.watch.targets import watch_sources
from rltui.ui.monitor.screen import MonitorScreen
from rltui.ui.plan.screen import PlanScreen
from tests.ui.driving import using

SECRET = "0123456789abcdef0123456789abcdef01234567"
MICRO_BATCH = "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu"

SCRIPT = """\
export WANDB_API_KEY={secret}
{python} -m verl.trainer.main_ppo \\
    algorithm.adv_estimator=grpo \\
    data.train_files=train.parquet data.val_files=test.parquet \\
    data.train_batch_size=256 \\
    data.max_prompt_length=1024 \\
    data.max_response_length=8192 \\
    actor_rollout_ref.model.path=Qwen/Qwen2.5-7B-Instruct \\
    actor_rollout_ref.model.use_remove_padding=True \\
    actor_rollout_ref.actor.ppo_mini_batch_size=64 \\
    actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu={micro_batch} \\
    actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=2 \\
    actor_rollout_ref.rollout.max_num_batched_tokens=16384 \\
    actor_rollout_ref.rollout.n=8 \\
    trainer.logger='[console]' \\
    trainer.experiment_name={experiment} \\
    trainer.save_freq=50 \\
    trainer.n_gpus_per_node=8 \\
    trainer.nnodes=1 {extra}
"""

OUT_OF_MEMORY = """\
Traceback (most recent call last):
  File "/opt/verl/verl/trainer/ppo/ray_trainer.py", line 1100, in fit
    actor_output = self.actor_rollout_wg.update_actor(batch)
  File "/opt/verl/verl/workers/fsdp_workers.py", line 620, in update_actor
    metrics = self.actor.update_policy(data=data)
  File "/opt/verl/verl/workers/actor/dp_actor.py", line 430, in update_policy
    loss.backward()
  File "/opt/venv/lib/python3.11/site-packages/torch/_tensor.py", line 626, in backward
    torch.autograd.backward(
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 37.09 GiB. GPU 0 has a total capacity of 79.10 GiB of \
which 9.20 GiB is free. Including non-PyTorch memory, this process has 69.89 GiB memory in use. Of the allocated \
memory 66.10 GiB is allocated by PyTorch, and 1.20 GiB is reserved by PyTorch but unallocated.
"""

TRAINER = """\
import os, sys, time
settings = dict(word.split("=", 1) for word in sys.argv[1:])
print({steps!r}, end="", flush=True)
while os.path.exists("hold"):
    time.sleep(0.1)
if int(settings[{key!r}]) > 8:
    print("Error executing job with overrides:", sys.argv[1:], flush=True)
    sys.exit({crash!r})
"""


def step_lines(first, last):
    return "".join(
        f"\x1b[36m(TaskRunner pid=71)\x1b[0m step:{step} - critic/score/mean:{0.7 - 0.6 * math.exp(-step / 15):.3f}"
        f" - critic/rewards/mean:{0.7 - 0.6 * math.exp(-step / 15):.3f} - actor/entropy:{0.9 - step / 400:.3f}"
        f" - response_length/mean:{900 + 50 * step:.3f} - timing_s/gen:25.000 - timing_s/update_actor:12.000"
        f" - timing_s/step:41.000\n"
        f"\x1b[36m(WorkerDict pid=72)\x1b[0m rollout {step} is done\n"
        for step in range(first, last + 1)
    )


def write_script(folder, *, micro_batch=2, experiment="grpo", extra="", python="python3"):
    path = Path(folder, "train.sh")
    values = {"micro_batch": micro_batch, "experiment": experiment, "extra": extra, "python": python}
    path.write_text(SCRIPT.format(secret=SECRET, **values))
    return path


def write_job(folder, **settings):
    """It runs out of memory with a micro-batch over 8, and waits for as long as a file named `hold` is there."""
    program = Path(folder, "verl/trainer/main_ppo.py")
    program.parent.mkdir(parents=True)
    program.write_text(TRAINER.format(steps=step_lines(1, 12), key=MICRO_BATCH, crash=OUT_OF_MEMORY))
    return write_script(folder, python=sys.executable, **settings)


def open_workbench(script, **request):
    return Workbench(PlanRequest(str(script), gpus="8xH100", trainer="verl@0.4.1", **request))


async def has_gathered(user):
    await user.until(lambda: not user.app.screen.workers and "still checking" not in user.text)


@asynccontextmanager
async def planning(script, size=(80, 24), **request):
    workbench = open_workbench(script, **request)
    async with using(lambda: PlanScreen(workbench), size) as user:
        await user.pilot.pause()
        await has_gathered(user)
        yield user


@asynccontextmanager
async def tailing(log, size=(80, 24), config=None):
    async with using(lambda: MonitorScreen(watch_sources([str(log)], config and str(config))), size) as user:
        await user.until(lambda: user.app.screen.snapshot.caught_up and user.app.screen.pane.current)
        yield user
