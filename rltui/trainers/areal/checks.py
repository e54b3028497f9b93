"""What AReaL refuses or trips over: its placement strings, pools, batch and options."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rltui.findings import Fix
from rltui.trainers.areal.allocation import ENGINES, LEARNERS, AllocationError, parse_mode, parse_role
from rltui.trainers.areal.layout import (
    GPUS,
    GROUP,
    MODE,
    NODES,
    PROMPTS,
    RESPONSE_LENGTH,
    SHARES,
    UPDATES,
    Areal,
    budget_key,
)
from rltui.trainers.areal.placing import placed, regridded, resize
from rltui.trainers.checks import divisors
from rltui.trainers.kit.backends.engines import share_is_a_fraction
from rltui.trainers.kit.backends.parallel import splits_heads
from rltui.trainers.kit.layers.hydra.documents import MISSING
from rltui.trainers.kit.problems import Changes, Problem, Proposal, below_one, multiples_around, nearest, setting


def _refused(name: str, trait: str, title: str, cause: str, keys: tuple[str, ...], *cures: Changes) -> Problem:
    return Problem(f"areal-{name}", trait, title, cause, keys, [*map(setting, cures)], category="config")


def _strings(layout: Areal) -> Iterator[Problem]:
    for key in layout.placement_keys:
        text = layout.config.values.get(key)
        if not isinstance(text, str) or text == MISSING:
            continue
        try:
            parts = [parse_role(text)] if layout.per_role else parse_mode(text)
        except AllocationError as error:
            cures = ({key: each} for each in (text.replace(".", ":"), f"fsdp:{text}"))
            yield _refused("allocation", "allocation", f"{key} can't be {text[:40]!r}", str(error), (key,), *cures)
            continue
        allowed = ENGINES if key.endswith("rollout.backend") else LEARNERS
        if layout.per_role and parts[0].backend not in allowed:
            title, cause = f"{key} can't be on {parts[0].backend}", f"That role runs on {' or '.join(allowed)}."
            yield _refused("allocation", "allocation", title, cause, (key,), {key: f"{allowed[0]}:d{parts[0].gpus}"})


def _older_placement(layout: Areal) -> Iterator[Problem]:
    if layout.per_role and layout.config.get("actor.backend") == MISSING and layout.config.get(MODE):
        try:
            parts = parse_mode(layout.config.text(MODE))
        except AllocationError:
            parts = ()
        roles = {"rollout" if part.backend in ENGINES else "actor": str(part) for part in parts if not part.is_hybrid}
        cure = {f"{role}.backend": roles.get(role, "${actor.backend}") for role in ("rollout", *layout.learners)}
        cure |= {"ref.backend": "${actor.backend}"} if layout.knows("ref.path") else {}
        title, cause = f"This AReaL doesn't place roles by {MODE}", "Each role needs a backend of its own."
        yield _refused("allocation-mode", "allocation", title, cause, (MODE,), *[cure] * (len(roles) == 2))


def _scheduler(layout: Areal) -> Iterator[Problem]:
    is_controller = "PPOTrainer" in layout.release.script.text and not layout.runs_per_gpu
    if is_controller and layout.scheduler not in ("local", "ray", "slurm"):
        title = f"scheduler.type is {layout.scheduler[:40] or 'not set'}"
        cause = "A script that is started directly needs local, ray or slurm, to start its workers with."
        cure = {"scheduler.type": "local" if layout.size(NODES) == 1 else "ray"}
        yield _refused("scheduler", "scheduler", title, cause, ("scheduler.type",), cure)


def _pools(layout: Areal) -> Iterator[Problem]:
    """The local scheduler doesn't read `cluster`: its GPUs are held against the visible ones, as any trainer's are."""
    nodes, each = layout.size(NODES), layout.size(GPUS)
    if layout.scheduler != "local" and layout.gpus > nodes * each:
        yield Problem(
            "areal-pools-exceed-cluster",
            "allocation",
            f"The pools take {layout.gpus} GPUs, and the config's cluster has {nodes * each}",
            f"They add up: {layout.pools_text}. The job needs all of them at once.",
            (*layout.placement_keys, NODES, GPUS),
            [setting(resize(layout, each, nodes)), setting({NODES: -(-layout.gpus // each)})],
            "info" if layout.scheduler == "slurm" and not layout.runs_per_gpu else "warning",
            "cluster",
        )


def _shared_workers(layout: Areal) -> Iterator[Problem]:
    for role in () if layout.runs_per_gpu else layout.learners[1:]:
        own, actor, key = layout.allocation(role), layout.allocation("actor"), layout.placed_by(role)
        if layout.host_of(role) == "actor" and own.gpus != actor.gpus:
            title = f"{role} takes {own.gpus} GPUs, but shares the actor's {actor.gpus}"
            cause = "A colocated role needs one worker beside each of its target's."
            problem = _refused("colocated-size", "", title, cause, (key, "actor.backend"), {key: "${actor.backend}"})
            yield problem._replace(sources=("areal/infra/scheduler/local.py create_workers",))


def _heads(layout: Areal) -> Iterator[Problem]:
    for role in ("rollout", *layout.learners):
        own, model = layout.allocation(role), layout.model_at(f"{'actor' if role == 'rollout' else role}.path")
        is_fsdp = own.backend == "fsdp"
        for size, ways in {"tensor": own.tensor, "context": own.context if is_fsdp else 1}.items():
            # FSDP's tensor parallelism doesn't copy KV heads.
            if not splits_heads(model, ways) or (is_fsdp and size == "tensor" and model.kv_heads % ways):
                yield Problem(
                    "areal-heads-split",
                    "",
                    f"The model's {model.heads} heads and {model.kv_heads} KV heads don't split {ways} ways",
                    f"That is the {size} size of {role}, which {own.backend} divides them by.",
                    (layout.placed_by(role),),
                    [Proposal([placed(layout, {role: other}) for other in regridded(own, size)])],
                    category="model",
                    sources=(
                        "areal/engine/fsdp_utils/parallel.py" if is_fsdp else f"{own.backend}'s attention layers",
                    ),
                )


def _sizes(layout: Areal) -> Iterator[Problem]:
    return below_one(layout.config.values, (PROMPTS, GROUP, UPDATES, budget_key("actor")), "packs")


def _prompts_per_rank(layout: Areal) -> Iterator[Problem]:
    prompts = layout.size(PROMPTS)
    for role in ("actor",) if layout.runs_per_gpu else layout.learners:
        own = layout.allocation(role)
        if prompts % own.data:
            fewer = (replace(own, data=size) for size in reversed(divisors(prompts)) if size < own.data)
            yield Problem(
                "areal-prompts-per-rank",
                "loader-shards" if layout.runs_per_gpu else "whole-groups",
                f"{prompts:,} prompts don't divide among {own.data} ranks",
                f"Each of the {role}'s data-parallel ranks takes the same number of prompts, with all their samples.",
                (PROMPTS, layout.placed_by(role)),
                [
                    *nearest(PROMPTS, prompts, multiples_around(prompts, own.data), "experiment"),
                    Proposal([placed(layout, {role: other}) for other in fewer]),
                ],
                ranked=True,
            )


def _filled(layout: Areal) -> Iterator[Problem]:
    """Warnings, since a workflow may return several sequences for one sample."""
    for role in (each for each in layout.learners if each != "ref"):
        own, updates, key = layout.allocation(role), layout.updates(role), f"{role}.ppo_n_minibatches"
        if layout.size(PROMPTS) % own.data:
            continue
        rows, least = layout.samples // own.data, f"{role}.mb_spec.n_mbs"
        passes = max(layout.size(least, 1), 2 * own.pipeline if own.backend == "megatron" and own.pipeline > 1 else 1)
        if rows < updates * passes:
            name, parts = ("updates", "updates") if rows < updates else ("passes", f"updates of {passes} passes")
            prompts = -(-updates * passes // layout.size(GROUP)) * own.data
            yield Problem(
                f"areal-{name}-unfilled",
                "packs",
                f"A rank's {rows:,} samples can't fill {updates:,} {parts}",
                "The first step fails, unless your workflow returns several sequences for each sample.",
                (key, PROMPTS, GROUP, least),
                [setting({key: max(1, rows // passes)}, "experiment"), setting({PROMPTS: prompts}, "experiment")],
                "warning",
            )


def _budgets(layout: Areal) -> Iterator[Problem]:
    lengths = layout.lengths
    longest = lengths.total if lengths.prompt_capped else min(lengths.total, lengths.response + 1)
    for key in map(budget_key, layout.learners):
        if (budget := layout.size(key, longest)) < longest:
            yield Problem(
                "areal-budget-under-sequence",
                "packs",
                f"A sequence may have {longest:,} tokens, and a pass takes {budget:,}",
                f"The step that meets a sequence longer than {key} fails.",
                (key, RESPONSE_LENGTH),
                [setting({key: lengths.total})],
                "warning",
                "sequence-length",
            )


def _offloading(layout: Areal) -> Iterator[Problem]:
    config, sync = layout.config, "actor.weight_update_mode"
    asked = [key for role in ("actor", "critic", "ref", "teacher") if config.flag(key := f"{role}.offload")]
    if (asked or (layout.colocated and config.get(sync) != "awex")) and not config.flag("enable_offload"):
        cause = f"{asked[0] if asked else 'Sharing GPUs with the rollout'} needs it."
        yield _refused(
            "offload",
            "offload-switch",
            "enable_offload is off",
            cause,
            ("enable_offload", *asked),
            {"enable_offload": True},
        )
    if layout.colocated and config.get(sync) == "xccl":
        title, cause = "Weights can't go by xccl within one GPU", "The rollout shares the actor's GPUs."
        yield _refused("colocated-sync", "colocated-sync", title, cause, (sync,), {sync: "disk"})


def _engine(layout: Areal) -> Iterator[Problem]:
    config, engine, routed = layout.config, layout.allocation("rollout"), "rollout.return_routed_experts"
    if (
        engine.backend == "sglang"
        and layout.allocation("actor").backend == "megatron"
        and config.flag("actor.use_lora")
    ):
        title, cause = "Megatron's LoRA can't be served by SGLang", "Generate with vLLM, or train with FSDP."
        cure = placed(layout, {"rollout": replace(engine, backend="vllm")})
        yield _refused(
            "megatron-lora", "megatron-lora", title, cause, (layout.placed_by("rollout"), "actor.use_lora"), cure
        )
    if engine.backend == "vllm" and config.flag(routed):
        title, cause = "vLLM can't return routed experts", "Only SGLang does."
        yield _refused("routed-experts", "routed-experts", title, cause, (routed,), {routed: False})
    yield from share_is_a_fraction(layout, SHARES.get(engine.backend, ""))


def _options(layout: Areal) -> Iterator[Problem]:
    config, decoupled = layout.config, "actor.use_decoupled_loss"
    if config.flag("actor.use_sapo_loss") and config.flag(decoupled):
        problem = _refused(
            "sapo", "sapo", "SAPO excludes the decoupled loss", "Turn one off.", (decoupled, "actor.use_sapo_loss")
        )
        yield problem._replace(proposals=[setting({decoupled: False}, "experiment")])
    if (mode := config.get("recover.mode", "auto")) not in ("on", "off", "auto", "disabled"):
        cause = "It is auto or disabled." + " YAML reads a bare on or off as true or false." * isinstance(mode, bool)
        cure = {"recover.mode": "disabled" if mode is False else "auto"}
        yield _refused("recover-mode", "recover-modes", f"recover.mode can't be {mode}", cause, ("recover.mode",), cure)


def _reference(layout: Areal) -> Iterator[Problem]:
    if layout.config.number("actor.kl_ctl") > 0 and not layout.config.get("ref") and "ref" not in layout.learners:
        yield Problem(
            "areal-no-reference",
            "",
            "actor.kl_ctl is above 0, but there is no ref",
            "No reference model is loaded, so there is no policy for the KL penalty to hold to.",
            ("actor.kl_ctl",),
            [setting({"actor.kl_ctl": 0.0}, "experiment"), Fix("Or add a ref section with the model's path")],
            "warning",
            "config",
            ("areal/trainer/rl_trainer.py PPOTrainer",),
        )


RULES = (
    *(_strings, _older_placement, _scheduler, _pools, _shared_workers, _heads),
    *(_sizes, _prompts_per_rank, _filled, _budgets),
    *(_offloading, _engine, _options, _reference),
)
