"""What the memory estimate means for the launch. `advice` adds the fixes, which take a search."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.findings import Finding, Fix, Severity
from rltui.planning.allocator import pooling_engine, refusal, with_option
from rltui.workload.roles import ALLOCATOR_VARIABLES, expands_segments

if TYPE_CHECKING:
    from rltui.planning.checks.subject import Subject
    from rltui.workload.estimate import MemoryEstimate

MENDED_BY_FIT = frozenset({"out-of-memory", "memory-tight", "engine-no-room-for-cache", "engine-share-not-free"})
_PHASES = {
    "start-up": "Start-up",
    "weight-sync": "The weight sync",
    "rollout": "The rollout",
    "log-probs": "The log-prob pass",
    "critic-update": "The critic update",
    "actor-update": "The update",
    "checkpoint": "Saving a checkpoint",
}
_ENGINE = {
    "no-room-for-cache": ("has no room for its KV cache", "Its share of the GPU is used up by weights and the rest."),
    "share-not-free": ("can't have its share of the GPU", "It refuses to start unless that much is free."),
}


def the_peak_fits(subject: Subject) -> Iterator[Finding]:
    memory = subject.memory
    capacity, peak, low, high = memory.capacity_gib, memory.peak_gib, memory.low_gib, memory.high_gib
    if capacity is None or peak is None or low is None or high is None or memory.peak_phase is None:
        return
    needs = f"{_PHASES[memory.peak_phase]} needs about {peak:.0f} GiB ({low:.0f} to {high:.0f}) of {capacity:.0f}"
    at_risk = memory.peak_phase if peak > capacity else memory.high_phase or memory.peak_phase
    knobs = (knob for knob in subject.trainer.knobs(subject.job) if at_risk in knob.phases) if high > capacity else ()
    keys = tuple(dict.fromkeys(knob.key for knob in knobs))[:3]
    if memory.is_surely_over:
        cause = _largest_parts(memory) + _release_doubt(subject)
        yield Finding("out-of-memory", "error", "gpu-memory", needs, cause, keys=keys)
    elif peak > capacity:
        hope = "if the GPU has more than is assumed" if low > capacity else "at the low end"
        cause = f"{_largest_parts(memory)} It fits only {hope}. Lengths: {memory.lengths_basis}."
        yield Finding("out-of-memory", "warning", "gpu-memory", needs, cause, keys=keys)
    elif high > capacity:
        other = "" if at_risk == memory.peak_phase else f"{_PHASES[at_risk].lower()} "
        cause = f"It should fit, but {other}would run out if {memory.high_cause or 'the estimate is low'}."
        identity = "memory-tight" if memory.verdict == "tight" else "memory-at-risk"
        yield Finding(identity, "warning", "gpu-memory", needs, cause, keys=keys)


def the_engine_starts(subject: Subject) -> Iterator[Finding]:
    problem = subject.memory.engine_problem or subject.memory.engine_risk
    if problem:
        title, cause = _ENGINE[problem]
        doubt = _release_doubt(subject)
        severity: Severity = "error" if subject.memory.engine_surely_fails else "warning"
        yield Finding(f"engine-{problem}", severity, "gpu-memory", f"The rollout engine {title}", cause + doubt)
    elif subject.memory.sequences_in_cache == 0:
        yield Finding(
            "engine-no-room-for-cache",
            "warning",
            "gpu-memory",
            f"The KV cache holds about {subject.memory.kv_cache_tokens:,} tokens, less than one sequence",
            "vLLM refuses to start when a sequence of the full length doesn't fit its cache.",
        )


def the_engine_accepts_the_allocator(subject: Subject) -> Iterator[Finding]:
    job = subject.job
    names = [name for name in ALLOCATOR_VARIABLES if expands_segments(job.environment.get(name))]
    engine = pooling_engine(subject.trainer, job, subject.needs) if names else None
    if engine is None or (refused := refusal(engine, job.versions, names[0])) is None:
        return
    export = job.launch.env.get(names[0])
    # A cluster's workers have an environment of their own.
    reaches_it = job.launch.submission is None and (export is not None or subject.on_host)
    settings = {name: with_option(job.environment[name], "expandable_segments", "False") for name in names}
    yield Finding(
        "expandable-segments-with-sleep",
        "error" if refused.is_sure and reaches_it and not job.release.is_guess else "warning",
        "config",
        f"The rollout engine {'refuses' if refused.is_sure else 'may refuse'} expandable_segments:True",
        refused.why,
        file=export.file if export else None,
        line=export.line if export else None,
        fixes=(Fix("Turn expandable segments off", env=settings),),
        sources=(refused.source,),
    )


def _release_doubt(subject: Subject) -> str:
    """Releases differ in what they offload and recompute, and in what the engine's share is a share of."""
    release = subject.job.release
    if not release.is_guess:
        return ""
    return f" That is so in {subject.trainer.title} {release.version}: name your release with --trainer."


def _largest_parts(memory: MemoryEstimate) -> str:
    fullest = max(memory.phases, key=lambda phase: phase.gib)
    largest = sorted(fullest.parts, key=lambda part: -part.gib)[:3]
    return "Most of it: " + ", ".join(f"{part.name} {part.gib:.0f}" for part in largest) + "."


CHECKS = (the_peak_fits, the_engine_starts, the_engine_accepts_the_allocator)
