"""The models exist, and their context holds the job's sequences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.findings import Finding, Fix
from rltui.trainers.checks import change

if TYPE_CHECKING:
    from rltui.facts.known import FoundModel
    from rltui.planning.checks.subject import Subject


def folders_exist(subject: Subject) -> Iterator[Finding]:
    if not subject.sees_our_files:
        return
    for path, found, keys in _found_models(subject):
        if found.missing:
            yield Finding(
                "model-missing",
                "warning" if subject.may_make_files else "error",
                "model",
                "The model's folder does not exist",
                f"Nothing is at {subject.job.launch.resolve(path)}, and that is no hub id.",
                keys=keys,
                fixes=(Fix("Correct the path; or, to plan for another machine, pass --gpus"),),
            )


def configs_are_readable(subject: Subject) -> Iterator[Finding]:
    for _, found, keys in _found_models(subject):
        if found.config_fault:
            yield Finding(
                "model-config-unreadable",
                "warning" if subject.may_make_files or subject.facts.choices.model else "error",
                "model",
                "The model's config.json can't be read",
                f"{found.config_file}: {found.config_fault}. transformers stops when it loads the model.",
                keys=keys,
                fixes=(Fix("Mend the file, or download it again"),),
            )


def hub_gives_access(subject: Subject) -> Iterator[Finding]:
    on_the_hub = {model.path for model in subject.needs.models if not model.on_modelscope}
    for path, found, keys in _found_models(subject):
        if found.denied and path in on_the_hub:
            yield Finding(
                "model-access-denied",
                "warning",
                "model",
                f"The hub refuses access to {path}",
                f"{found.denied}. The model is gated or private, or its name is misspelt. Unless the job has a token "
                "with access, or the model in its cache, it will be refused too.",
                keys=keys,
                fixes=(
                    Fix("Accept the model's terms on its page, then log in or set HF_TOKEN", command="hf auth login"),
                ),
            )


def context_holds_a_sequence(subject: Subject) -> Iterator[Finding]:
    needs = subject.needs
    shape = subject.job.models.get(needs.models[0].path) if needs.models else None
    if shape is None or shape.max_positions is None or needs.lengths is None:
        return
    context, cause = (
        shape.max_positions,
        "Unless that is raised, the engine refuses to start or stops generating there.",
    )
    if needs.engine == "vllm" and needs.lengths.total <= context and shape.positions_without_yarn:
        context = shape.positions_without_yarn
        cause = "vLLM multiplies that by YaRN's factor only before 0.30, and its release here is unknown."
    excess = needs.lengths.total - context
    if excess <= 0:
        return
    caps = {key: subject.job.config.values.get(key) for key in needs.length_keys}
    lowered = [
        change(key, cap, cap - excess, "experiment")
        for key, cap in caps.items()
        if isinstance(cap, int) and cap > excess
    ]
    yield Finding(
        "beyond-model-context",
        "warning",
        "sequence-length",
        f"Sequences may reach {needs.lengths.total:,} tokens; the model's context is {context:,}",
        f"{shape.name} has max_position_embeddings {context:,} ({shape.source}). {cause}",
        keys=needs.length_keys,
        fixes=tuple(reversed(lowered)),
    )


def _found_models(subject: Subject) -> Iterator[tuple[str, FoundModel, tuple[str, ...]]]:
    """Each path that has been looked up, once, with the keys that name it."""
    needed = subject.needs.models
    for path in dict.fromkeys(model.path for model in needed):
        if found := subject.facts.models.get(path):
            yield path, found, tuple(model.key for model in needed if model.path == path)


CHECKS = (folders_exist, configs_are_readable, hub_gives_access, context_holds_a_sequence)
