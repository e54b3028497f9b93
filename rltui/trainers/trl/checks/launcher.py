"""How the job is started and sharded. Most of these rules are accelerate's and DeepSpeed's."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Fix
from rltui.trainers.checks import if_known
from rltui.trainers.kit.backends import accelerate, deepspeed
from rltui.trainers.kit.problems import Problem
from rltui.trainers.kit.processes import on_cpu, visible_gpus
from rltui.trainers.trl.layout import Trl


def one_process_has_one_gpu(layout: Trl) -> Iterator[Problem]:
    job = layout.job
    if layout.release.launcher != "python" or on_cpu(job) or layout.has("spare_gpu") or layout.has("episodes"):
        return
    if (gpus := visible_gpus(job)) > 1:
        way = "splits the model's layers among them" if layout.has("spreads_model") else "falls back to DataParallel"
        first = str(job.hardware.gpus[0].index if job.hardware.gpus else 0)
        yield Problem(
            "one-process-many-gpus",
            "",
            f"One process sees {gpus} GPUs",
            f"Started with plain python, the trainer {way}, which is slow or fails. Use `accelerate launch`.",
            (),
            [Fix("Use one GPU", env={"CUDA_VISIBLE_DEVICES": first, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"})],
            "warning",
            "hardware",
            ("transformers: training_args.py, _setup_devices",),
        )


def accelerate_starts_what_is_asked(layout: Trl) -> Iterator[Problem]:
    for problem in accelerate.starts_what_is_asked(layout.config):
        # One process is just what this preset asks for.
        if not (problem.id == "not-distributed" and layout.config.get("accelerate_config") == "single_gpu"):
            yield problem


def deepspeed_agrees(layout: Trl) -> Iterator[Problem]:
    if layout.sharding.deepspeed:
        # PPO's own loop never reaches the Trainer's comparison.
        is_compared = not layout.has("episodes") and not layout.config.flag("auto_find_batch_size")
        yield from deepspeed.agrees_with_trainer(layout.config, if_known(lambda: layout.processes), is_compared)


def deepspeed_is_set_once(layout: Trl) -> Iterator[Problem]:
    return accelerate.deepspeed_file_stands_alone(layout.config)


RULES = (
    one_process_has_one_gpu,
    accelerate_starts_what_is_asked,
    deepspeed_agrees,
    deepspeed_is_set_once,
)
