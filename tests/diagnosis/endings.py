"""Ways for a job to end, each with the state that it must be given."""

from tests.diagnosis.reading import RUNNER, WORKER, prefixed, traceback, verl_steps

STEPS = "step:1 - critic/score/mean:0.1\nstep:2 - critic/score/mean:0.2\n"
END = "\"Final validation metrics: {'val/score': 0.5}\"\n"
TRL_END = "{'loss': 0.1, 'reward': 0.5}\n{'train_runtime': 9.0, 'train_loss': 0.1}\n"
ANSWER = "It prints\n" + traceback("ZeroDivisionError: division by zero", "<module>", path="main.py") + "So 4.\n"
CRASH = traceback("KeyError: 'reward'")
IN_TORCH = traceback("OSError: write failed", "<module>", "save", path="/env/site-packages/torch/serialization.py")
HYDRA = f"Error executing job with overrides: ['a=1']\n{CRASH}"
TIMEOUT = "[rank3]:[E301 09:10:00.1 ProcessGroupNCCL.cpp:629] Watchdog caught collective operation timeout\n"
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
GAVE_UP = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError:", path="/env/bin/torchrun")

PLAIN = {"code": 0, "may_hide_failure": False}
PIPED = {"code": 0, "may_hide_failure": True}
FAILED = {"code": 1}
UNSEEN = {"code": None}


def inline(path):
    return traceback("ValueError: bad row", "<module>", path=path)


ENDINGS = {
    "a model's traceback before the end": (STEPS + ANSWER + END, PIPED, "finished"),
    "a model's traceback after the end": (STEPS + END + ANSWER, PIPED, "finished"),
    "a model's traceback, and no exit code": (STEPS + ANSWER + END, UNSEEN, "finished"),
    "a model's traceback before the last step": (
        "Total training steps: 3\n" + STEPS + CRASH + verl_steps(3, 3), PIPED, "finished"
    ),
    "a marked response last": (f"{STEPS}[response] {ANSWER}[score] 1\n", PIPED, "finished"),
    "a tool's torch error before the end": (STEPS + IN_TORCH + TRL_END + END, PLAIN, "finished"),
    "a quoted Hydra failure before the end": (STEPS + HYDRA + END, PLAIN, "finished"),
    "a tool's traceback after the end": (STEPS + END + CRASH, PLAIN, "finished"),
    "a crash while saving, behind tee": (STEPS + END + IN_TORCH, PIPED, "failed"),
    "Hydra's failure after the end": (STEPS + END + HYDRA, PLAIN, "failed"),
    "a crash before a buffered end": (IN_TORCH + TRL_END, UNSEEN, "failed"),
    "a bad code after the end": (STEPS + END, FAILED, "failed"),
    "a here-document behind tee": (STEPS + inline("<stdin>"), PIPED, "failed"),
    "python -c behind tee": (STEPS + inline("<string>") + "done\n", PIPED, "failed"),
    "python -c, and no exit code": (STEPS + inline("<string>"), UNSEEN, "failed"),
    "a temporary script behind tee": (verl_steps(1, 2) + inline("/tmp/tmpab12cd34.py"), PIPED, "failed"),
    "a here-document that runs a sandbox": (inline("<string>") + STEPS + inline("<stdin>"), PIPED, "failed"),
    "a sandbox at every step": (inline("<string>") + STEPS + inline("<string>"), PIPED, "finished"),
    "an actor's sandbox": (verl_steps(1, 2) + prefixed(RUNNER, inline("<string>")), PIPED, "finished"),
    "a sandbox before the end": (STEPS + inline("<string>") + END, PIPED, "finished"),
    "a silent death behind tee": ("Total training steps: 50\n" + STEPS, PIPED, "unknown"),
    "an early end with a true code": ("Total training steps: 50\n" + STEPS, PLAIN, "finished"),
    "clean-up noise": (STEPS + "Exception ignored in: <function close>\n" + CRASH, PIPED, "finished"),
    "a known error logged as a warning": (
        prefixed(f"{WORKER}WARNING 03-01 09:00:00 [cache.py:7] ", traceback(OOM, "probe")), PIPED, "finished"
    ),
    "nothing": ("", UNSEEN, "unknown"),
    "a cluster's word": (STEPS, {"code": None, "failed": True}, "failed"),
    "a signal": (STEPS, {"code": -9}, "failed"),
    "a stop": (STEPS + CRASH, {"code": -15, "stopped": True}, "stopped"),
}  # fmt: skip
