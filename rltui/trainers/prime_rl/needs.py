"""What a prime-rl job needs from outside its config. Its data is inside its environments, which are code."""

from __future__ import annotations

import posixpath
from dataclasses import replace

from rltui.trainers.checks import if_known
from rltui.trainers.prime_rl import keys
from rltui.trainers.prime_rl.layout import PrimeRl
from rltui.workload.needs import CheckpointNeed, ModelNeed, Needs

SAVE_EVERY = 20
_INTERVAL, _RESUME_STEP = "ckpt.interval", "ckpt.resume_step"


def needs(job: PrimeRl) -> Needs:
    serves = if_known(lambda: job.is_on("inference"))
    named = map(job.deciding, (keys.MODEL, keys.ENGINE_MODEL) if serves else (keys.MODEL,))
    paths = {key: job.config.values.get(key) for key in named}
    return Needs(
        models=tuple(ModelNeed(key, path) for key, path in paths.items() if isinstance(path, str) and path),
        gpus_per_node=if_known(lambda: _gpus(job)),
        nodes=1 if if_known(lambda: job.is_multi_node) is False else None,
        gpu_keys=job.keys(keys.TRAIN_GPUS, keys.INFER_GPUS),
        bf16=True,
        engine="vllm" if serves else None,
        checkpoints=if_known(lambda: _checkpoints(job)),
        total_steps=job.size_if_known(job.deciding("trainer.max_steps")),
        experiment=if_known(lambda: job.config.text("run.name")),
    )


def _gpus(job: PrimeRl) -> int | None:
    """With `[slurm]`, `rl` only submits the job, so the GPUs here say nothing."""
    return None if job.is_on("slurm") or job.is_multi_node else job.train_gpus + job.infer_gpus + job.teacher_gpus


def _folder(job: PrimeRl) -> str:
    """A run without a name gets a random one, so its folder is unknown."""
    text, own = job.config.text, job.deciding("trainer.ckpt.output_dir")
    if job.config.get(own) is not None:
        return posixpath.join(text(own), "checkpoints")
    run = (text("run.dir", "") or text("run.name")) if job.knows("run.name") else ""
    return posixpath.join(text("output_dir"), run, "checkpoints")


def _checkpoints(job: PrimeRl) -> CheckpointNeed:
    need = CheckpointNeed(
        job.is_on("trainer.ckpt") or job.is_written(_INTERVAL),
        _INTERVAL,
        {_INTERVAL: SAVE_EVERY},
        if_known(lambda: _folder(job)),
        "output_dir",
        "step_*",
        kept=job.size_if_known(job.deciding("trainer.ckpt.keep_last")),
        resumes="when-told",
        same_gpu_count=False,
        whole_with=("trainer/.metadata",),  # torch.distributed.checkpoint writes it last.
    )
    if not job.knows("resume"):
        key = job.deciding("trainer.ckpt.resume_step")
        resumes = job.config.get(key) == -1
        need = replace(need, resume_with={_RESUME_STEP: -1}, start_afresh={_RESUME_STEP: None})
    else:
        pinned = dict.fromkeys(filter(job.is_written, ("resume.step", "resume.dir")))
        resumes = job.is_on("resume") and not pinned
        need = replace(need, resume_with=pinned or {"resume": {}}, start_afresh={"resume": None})
    return replace(need, resumes="automatically") if resumes else need
