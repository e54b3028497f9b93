"""The settings that prime-rl refuses."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Fix
from rltui.trainers.checks import divisors
from rltui.trainers.kit.backends import engines, parallel, vllm
from rltui.trainers.kit.problems import Problem, below_one, multiples_around, nearest, restated, setting
from rltui.trainers.prime_rl import keys
from rltui.trainers.prime_rl.layout import PrimeRl

_IN_FLIGHT = "orchestrator.concurrency.max_inflight"


def _removing(key: str) -> Fix:
    return Fix(f"Remove {key}", unset=(key,))


def _sizes(job: PrimeRl) -> Iterator[Problem]:
    names = (keys.BATCH, keys.GROUP, keys.TRAIN_GPUS, keys.CONTEXT_PARALLEL, keys.REPLICAS, keys.ENGINE_PARALLEL)
    return below_one(job.config.values, job.keys(*names, job.deciding(keys.ROW)))


def _whole_groups(job: PrimeRl) -> Iterator[Problem]:
    if (samples := job.samples) and samples % (group := job.size(keys.GROUP)):
        yield Problem(
            "prime-rl-partial-group",
            "whole-groups",
            f"{samples:,} samples don't make whole groups of {group}",
            "batch_size counts samples, not prompts, so it must be a multiple of the samples for each prompt.",
            job.keys(keys.BATCH, keys.GROUP),
            [
                *nearest(keys.BATCH, samples, multiples_around(samples, group), "experiment"),
                *nearest(job.key(keys.GROUP), group, (each for each in divisors(samples) if each > 1), "experiment"),
            ],
        )


def _token_batch(job: PrimeRl) -> Iterator[Problem]:
    if job.config.get(keys.TOKEN_BATCH) is None:
        return
    if job.is_written(keys.BATCH):
        both, title = (keys.TOKEN_BATCH, keys.BATCH), "A step is sized in both samples and tokens"
        cause = "Only one of batch_size and token_batch_size may be set."
        yield Problem("prime-rl-two-batch-sizes", "one-batch-size", title, cause, both, [*map(_removing, both)])
    elif job.config.get(key := job.key(_IN_FLIGHT)) is None:
        title, cause = f"token_batch_size needs {job.short(key)}", "Nothing else says how many rollouts to start."
        proposals = [setting({key: job.size(keys.GROUP) * 16})]
        yield Problem(
            "prime-rl-no-limit", "token-batch-needs-limit", title, cause, (key,), proposals, category="config"
        )


def _group_in_flight(job: PrimeRl) -> Iterator[Problem]:
    if (limit := job.size(_IN_FLIGHT)) < (group := job.size(keys.GROUP)):
        key, title = job.key(_IN_FLIGHT), f"{limit:,} rollouts in flight can't hold a group of {group:,}"
        cause, proposals = "A prompt's rollouts start together.", [setting({key: group})]
        yield Problem("prime-rl-in-flight", "group-in-flight", title, cause, (key,), proposals, category="config")


def _pools_fit_the_node(job: PrimeRl) -> Iterator[Problem]:
    if job.is_multi_node:
        if not job.is_on("slurm"):
            title, cause = "A multi-node run needs a [slurm] table", "prime-rl starts other nodes only through Slurm."
            yield Problem("prime-rl-no-slurm", "needs-slurm", title, cause, ("deployment.type",), category="cluster")
        return
    train, infer, node = job.size(keys.TRAIN_GPUS), job.config.integer(keys.INFER_GPUS), job.size(keys.GPUS_PER_NODE)
    if (total := train + infer + job.teacher_gpus) > node:
        fewer = [{keys.TRAIN_GPUS: train - (total - node)}, {keys.INFER_GPUS: infer - (total - node)}]
        yield Problem(
            "prime-rl-pools",
            "pools-fit-node",
            f"The pools take {total} GPUs, but gpus_per_node is {node}",
            f"The trainer's {train} and inference's {infer} are separate GPUs, counted even without [inference].",
            (keys.TRAIN_GPUS, keys.INFER_GPUS, keys.GPUS_PER_NODE),
            [setting(each) for each in (*fewer, {keys.GPUS_PER_NODE: total}) if min(each.values()) > 0],
            category="hardware",
        )


def _keys_suit_the_deployment(job: PrimeRl) -> Iterator[Problem]:
    others = (keys.TRAIN_GPUS, keys.INFER_GPUS) if job.is_multi_node else keys.NODES
    for key in filter(job.is_written, others):
        title = f"A {job.config.text('deployment.type')} deployment has no {job.short(key)}"
        cause = 'With type = "multi_node" the pools are counted in nodes, and otherwise in GPUs.'
        yield Problem("prime-rl-deployment", "needs-slurm", title, cause, (key,), [_removing(key)], category="config")


def _trainer_grid(job: PrimeRl) -> Iterator[Problem]:
    grid, source = [keys.CONTEXT_PARALLEL, keys.REPLICAS], "prime-rl: trainer/parallel_dims.py ParallelDims"
    if job.config.get("deployment.nodes_per_fsdp_group") is not None:  # It replaces dp_replicate.
        grid.pop()
    found = parallel.gpus_form_groups(job, "trainer", grid, job.train_gpus, source)
    return restated(found, "prime-rl-trainer-grid", category="batch-split")


def _whole_engines(job: PrimeRl) -> Iterator[Problem]:
    if job.infer_gpus > 0 and not job.is_multi_node:
        found = engines.engines_divide_gpus(job, [job.key(keys.ENGINE_PARALLEL)], job.infer_gpus)
        yield from restated(found, "prime-rl-engine-grid", "whole-engines", also=[keys.INFER_GPUS])


def _engine_share(job: PrimeRl) -> Iterator[Problem]:
    return engines.share_is_a_fraction(job, job.key(keys.ENGINE_SHARE))


def _engine_takes_the_model(job: PrimeRl) -> Iterator[Problem]:
    if not job.is_on("inference"):
        return
    model = job.model_at(job.deciding(keys.ENGINE_MODEL))
    yield from engines.engine_splits_heads(job, model, job.key(keys.ENGINE_PARALLEL), max(1, job.infer_gpus))
    if not any(("rope_scaling" in key or "hf_overrides" in key or "ALLOW_LONG" in key) for key in job.config.origins):
        yield from vllm.length_fits_the_context(job, model, job.key(keys.ENGINE_LENGTH), job.size(keys.ENGINE_LENGTH))


def _row_holds_a_rollout(job: PrimeRl) -> Iterator[Problem]:
    row, rollout = job.deciding(keys.ROW), job.deciding(keys.ROLLOUT_LENGTH)
    if job.row < (longest := job.size(rollout)):
        yield Problem(
            "prime-rl-short-row",
            "row-holds-rollout",
            f"The trainer's {job.row:,} tokens can't hold a rollout of {longest:,}",
            "The trainer's seq_len must be at least the orchestrator's. A top-level seq_len sets both.",
            (row, rollout),
            [setting({row: longest}), setting({rollout: job.row}, "experiment")],
            category="sequence-length",
        )


def _set_once(job: PrimeRl) -> Iterator[Problem]:
    for shared, names in keys.SHARED.items():
        for own in job.keys(*filter(job.is_written, names)) if job.is_written(shared) else ():
            if job.config.get(own) != job.config.get(shared):
                title, cause = f"{own} differs from {shared}", f"{shared} sets it too, and prime-rl won't choose."
                found = Problem("prime-rl-set-twice", "shared-conflicts", title, cause, (own, shared), [_removing(own)])
                yield found._replace(category="config")


def _lora_goes_by_file(job: PrimeRl) -> Iterator[Problem]:
    key = "weight_broadcast.type"
    is_checked = job.config.text(key) in ("nccl", "nixl") and job.is_written(key)
    if is_checked and job.is_on(keys.LORA):
        title, cause = f"LoRA can't be broadcast by {job.config.text(key)}", "Adapters reach vLLM only as files."
        proposals = [setting({key: "filesystem"})]
        yield Problem("prime-rl-lora", "lora-needs-files", title, cause, (key, keys.LORA), proposals, category="config")


def _one_offload(job: PrimeRl) -> Iterator[Problem]:
    both = (keys.OPTIMIZER_OFFLOAD, keys.FSDP_OFFLOAD)
    if all(map(job.config.flag, both)):
        title = "fsdp_cpu_offload can't be combined with optim_cpu_offload"
        cause = "The first already keeps the optimizer on the host. From 0.7 the second is on by default."
        proposals = [setting({key: False}) for key in both]
        yield Problem("prime-rl-two-offloads", "one-offload", title, cause, both, proposals, category="config")


RULES = (
    _sizes,
    _whole_groups,
    _token_batch,
    _group_in_flight,
    _pools_fit_the_node,
    _keys_suit_the_deployment,
    _trainer_grid,
    _whole_engines,
    _engine_share,
    _engine_takes_the_model,
    _row_holds_a_rollout,
    _set_once,
    _lora_goes_by_file,
    _one_offload,
)
