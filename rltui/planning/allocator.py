"""Which settings of torch's allocator a job can take. An engine that sleeps may refuse expandable segments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from rltui.facts.situation import job_of
from rltui.findings import Fix
from rltui.trainers.config import UnusableValueError
from rltui.trainers.source import parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.workload.model import ModelShape
from rltui.workload.roles import ALLOCATOR_VARIABLES, Engine, Workload, expands_segments

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.planning.plan import Plan
    from rltui.trainers.trainer import Job, Trainer
    from rltui.workload.needs import Needs

CHECKED_VARIABLE = "PYTORCH_CUDA_ALLOC_CONF"
"""The engines look only at this one, though torch reads the other too."""
FIRST_VLLM_TO_REFUSE, FIRST_VLLM_TO_COPE = (0, 8), (0, 20, 1)
_TORCH_ISSUE = "https://github.com/pytorch/pytorch/issues/147851"
_ANY_MODEL = ModelShape("any", "llama", 32, 4096, 14336, heads=32, kv_heads=8, head_dim=128, vocab=128256)


class AllocatorRefusal(NamedTuple):
    is_sure: bool
    why: str
    source: str


def pooling_engine(trainer: Trainer, job: Job, needs: Needs) -> Engine | None:
    """The job's engine, if it keeps its memory in a pool that it can give up, and meets the job's allocator."""
    return _pooling(workload) if (workload := _workload(trainer, job, needs)) else None


def refusal(engine: Engine, versions: Mapping[str, str], variable: str = CHECKED_VARIABLE) -> AllocatorRefusal | None:
    """Of expandable segments in that variable, by an engine that pools its memory."""
    version = parse_version(versions.get(engine.kind))
    if engine.kind == "vllm" and version and version < FIRST_VLLM_TO_REFUSE:
        return None
    if variable != CHECKED_VARIABLE:
        why = f"It sleeps by means of a memory pool, which torch can't make while {variable} asks for them."
        return AllocatorRefusal(is_sure=False, why=why, source=_TORCH_ISSUE)
    if engine.kind == "sglang":
        why = f"SGLang's memory saver stops at start-up when {variable} asks for them."
        return AllocatorRefusal(is_sure=True, why=why, source="https://github.com/fzyzcjy/torch_memory_saver/issues/24")
    if version and version >= FIRST_VLLM_TO_COPE:
        return None
    yours = f"This is vLLM {versions['vllm']}." if version else "Your vLLM's version isn't known."
    why = f"From 0.8 to 0.20.0, vLLM's sleep mode stops at start-up when {variable} asks for them. {yours}"
    return AllocatorRefusal(version is not None, why, "https://github.com/vllm-project/vllm/pull/40812")


def against_fragmentation(plan: Plan, facts: Facts) -> Iterator[Fix]:
    """Expandable segments, only where the job is known to take them."""
    if plan.trainer is None or plan.release is None:
        yield smaller_splits({})
        return
    job = job_of(plan.launch, plan.release, plan.config, facts)
    if any(expands_segments(job.environment.get(name)) for name in ALLOCATOR_VARIABLES):
        return
    workload = _workload(plan.trainer, job, plan.needs)
    engine = _pooling(workload) if workload else None
    if workload is None or (engine and refusal(engine, job.versions)):
        yield smaller_splits(job.environment)
    else:
        yield _setting(job.environment, "expandable_segments", "True")


def smaller_splits(environment: Mapping[str, str]) -> Fix:
    return _setting(environment, "max_split_size_mb", "512")


def with_option(settings: str, option: str, value: str) -> str:
    """The user's other options stay."""
    others = [each for each in settings.split(",") if each.strip() and each.partition(":")[0].strip() != option]
    return ",".join([*others, f"{option}:{value}"])


def _setting(environment: Mapping[str, str], option: str, value: str) -> Fix:
    settings = with_option(environment.get(CHECKED_VARIABLE, ""), option, value)
    return Fix(f"Set {CHECKED_VARIABLE}={settings}", env={CHECKED_VARIABLE: settings}, confirmed=False)


def _workload(trainer: Trainer, job: Job, needs: Needs) -> Workload | None:
    """How an engine sleeps doesn't depend on the model, so any stands in for one that wasn't found."""
    models = {model.path: job.models.get(model.path, _ANY_MODEL) for model in needs.models}
    try:
        return None if job.release.unfamiliar else trainer.workload(replace(job, models=models))
    except (NotModelledError, UnusableValueError):
        return None


def _pooling(workload: Workload) -> Engine | None:
    engine = workload.engine
    # The vLLM whose share is `free-for-kv` predates sleep mode: it frees its cache by hand.
    if engine is None or engine.kind == "transformers" or engine.share_of == "free-for-kv":
        return None
    pools = engine.sleep != "never" or engine.built_to_sleep
    return engine if pools and not engine.pauses_expandable_segments else None
