"""Gives the memory model a job's workload, the GPU with the least room, and the best-known lengths."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING

from rltui.facts.gathering import data_questions
from rltui.facts.past import typical_lengths
from rltui.memory.estimate import estimate
from rltui.memory.lengths import combined
from rltui.planning.earlier_runs import EarlierRuns, sure_release
from rltui.planning.values import format_value, how_to_supply
from rltui.trainers.config import Unknown, UnusableValueError
from rltui.trainers.trainer import NotModelledError
from rltui.workload.estimate import MemoryEstimate
from rltui.workload.hardware import GIB
from rltui.workload.roles import ALLOCATOR_VARIABLES, RealLengths, Workload, expands_segments

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.planning.plan import Plan
    from rltui.trainers.trainer import Job, Trainer
    from rltui.workload.hardware import Gpu, Hardware
    from rltui.workload.needs import Needs
    from rltui.workload.prompts import DataReport

# A low end over the card blocks a launch, so it also allows for the formulas' own error and for a wrong release.
LOW_MARGIN = 0.95
LOW_ON_AN_INFERRED_RELEASE = 0.75


def gpus_used(hardware: Hardware, needs: Needs) -> tuple[Gpu, ...]:
    """Launchers and Ray hand out the visible GPUs in order."""
    return hardware.gpus[: needs.gpus_per_node]


def cards_are_guessed(hardware: Hardware, needs: Needs) -> bool:
    """Whether the job might get other cards than `gpus_used`."""
    return 0 < len(gpus_used(hardware, needs)) < len(hardware.guessed_among)


def fullest_gpu(hardware: Hardware, needs: Needs) -> Gpu | None:
    sized = (gpu for gpu in gpus_used(hardware, needs) if gpu.total_bytes)
    gpu = min(sized, key=lambda gpu: gpu.free_bytes or 0, default=None)
    if gpu and cards_are_guessed(hardware, needs):
        most_free = max(other.free_bytes or 0 for other in hardware.guessed_among)
        return replace(gpu, most_bytes=most_free + (gpu.used_bytes or 0))
    return gpu


def real_lengths(needs: Needs, facts: Facts) -> RealLengths | None:
    """From the data or else the dataset table. `estimate_job` puts the user's word and earlier runs before these."""
    table = typical_lengths(needs.data[0].paths, needs.models[0].path) if needs.data and needs.models else None
    return _first_known(_tokenized(needs, facts), table)


def setup_record(plan: Plan) -> dict[str, object]:
    """What a run's plan.json must add for `store.peaks.Setup`."""
    gpu, workload = fullest_gpu(plan.hardware, plan.needs), plan.memory.workload
    return {
        "release": plan.release and sure_release(plan.release),
        "folder": plan.launch.cwd,
        "rows": next((report.rows for report in plan.data if report.paths == plan.needs.data[0].paths), None),
        "workload": workload and workload.digest,
        "others_bytes": (gpu and gpu.used_bytes) or 0,
    }


def estimate_job(
    trainer: Trainer, job: Job, needs: Needs, facts: Facts, real: RealLengths | None, *, ranged: bool = True
) -> MemoryEstimate:
    gpu = fullest_gpu(job.hardware, needs)
    try:
        if job.release.unfamiliar:
            raise NotModelledError("this fork matches no known release")
        if needs.gpus_per_node == 0:
            raise NotModelledError("the job runs on CPU")
        _require_shapes(job, needs, facts)
        workload = _workload(trainer, job)
    except (NotModelledError, UnusableValueError) as error:
        reason = _unusable(job, error.key) if isinstance(error, UnusableValueError) else str(error)
        capacity = gpu.total_bytes / GIB if gpu and gpu.total_bytes else None
        assumed = (gpu.assumption,) if gpu and gpu.assumption else ()
        return MemoryEstimate(reason=reason, capacity_gib=capacity, assumptions=assumed)
    stated, peaks = facts.choices.lengths, []
    if facts.past and facts.past.runs:
        earlier = EarlierRuns(trainer, job, needs, facts.past, _training_set(needs, facts), partial(_workload, trainer))
        real = earlier.lengths(real)
        # No run is known to have had the lengths that the user states.
        peaks = earlier.peaks(workload, gpu, real, may_lower=stated is None) if gpu else []
    is_guess = job.release.is_guess
    memory = estimate(workload, gpu, _first_known(stated, real), peaks, ranged=ranged, release_is_guess=is_guess)
    if gpu and gpu.assumption:
        memory = replace(memory, assumptions=(gpu.assumption, *memory.assumptions))
    if memory.low_gib is not None:
        memory = replace(memory, low_gib=memory.low_gib * (LOW_ON_AN_INFERRED_RELEASE if is_guess else LOW_MARGIN))
    if gpu is None and memory.phases:
        return replace(memory, reason=f"{job.hardware.problem or 'the GPU size is unknown'}: pass --gpus")
    return memory


def _workload(trainer: Trainer, job: Job) -> Workload:
    workload = trainer.workload(job)
    is_asked_for = any(expands_segments(job.environment.get(name, "")) for name in ALLOCATOR_VARIABLES)
    return replace(workload, expandable_segments=True) if is_asked_for else workload


def _first_known(*sources: RealLengths | None) -> RealLengths | None:
    prompts = next((lengths for lengths in sources if lengths and lengths.prompt_mean), None)
    return combined(prompts, next((lengths for lengths in sources if lengths and lengths.response_mean), None))


def _require_shapes(job: Job, needs: Needs, facts: Facts) -> None:
    for model in needs.models:
        if model.path not in facts.models:
            raise NotModelledError("the model is still being looked up")
        if model.is_spelt_out:
            continue
        if (found := facts.models[model.path]).config_file:
            why = "can't be read" if found.config_fault else "doesn't give a transformer's sizes"
            raise NotModelledError(f"{found.config_file} {why}")
        if model.path not in job.models:
            if found.denied:
                raise NotModelledError(f"the hub refuses access to {model.path}")
            if facts.failures.get(model.path):
                raise NotModelledError(f"{model.path} could not be read")
            name = facts.choices.model if model is needs.models[0] else None
            raise NotModelledError(f"no config.json was found for {name or model.path}: pass --model")


def _unusable(job: Job, key: str) -> str:
    value = job.config.values.get(key)
    if isinstance(value, Unknown):
        return f"{key} is unknown" + (f": {how_to_supply(value.variables[0])}" if value.variables else "")
    if value is None or value == "":
        return f"{key} is not set"
    return f"{key} is {format_value(value)[:40]}, which can't be used"


def _training_set(needs: Needs, facts: Facts) -> DataReport | None:
    return facts.data.get(data_questions(needs, facts)[0]) if needs.data else None


def _tokenized(needs: Needs, facts: Facts) -> RealLengths | None:
    report = _training_set(needs, facts)
    lengths = report.prompt_lengths if report else ()
    return RealLengths("tokenized from the data", fmean(lengths), lengths[-1]) if lengths else None
