"""Single values, and pairs of switches, that verl refuses or silently mistakes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rltui.findings import Fix, Severity
from rltui.trainers.kit.backends import engines
from rltui.trainers.kit.layers.hydra.documents import MISSING
from rltui.trainers.kit.problems import Problem, restated
from rltui.trainers.spelling import closest_key
from rltui.trainers.verl import keys
from rltui.trainers.verl.checks.batch import VALIDATION
from rltui.trainers.verl.checks.problems import changing, problem, source
from rltui.trainers.verl.keys import ACTOR, EAGER, ENGINE, ESTIMATOR, FREE_CACHE, ROLLOUT, STRATEGY, short
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import VALUES

GROUP_ESTIMATORS = ("grpo", "rloo", "grpo_passk", "grpo_vectorized", "rloo_vectorized")
LEGACY_REWARD_KEYS = {
    "custom_reward_function.path": "reward.custom_reward_function.path",
    "custom_reward_function.name": "reward.custom_reward_function.name",
    "reward_model.enable": "reward.reward_model.enable",
    "reward_model.model.path": "reward.reward_model.model_path",
    "reward_model.reward_manager": "reward.reward_manager.name",
}


def _wrong(
    name: str,
    title: str,
    cause: str,
    involved: Iterable[str],
    authority: str,
    fixes: Iterable[Fix] = (),
    severity: Severity = "error",
) -> Problem:
    return problem(name, title, cause, involved, authority, fixes, severity=severity, category="config")


def sizes_are_counts(layout: VerlLayout) -> Iterator[Problem]:
    sizes = (*keys.GPU_KEYS, keys.TRAIN_BATCH, keys.GROUP, keys.AGENTS, keys.ENGINE_TP)
    return _are_counts(layout, (*sizes, keys.PROMPT_LENGTH, keys.RESPONSE_LENGTH))


def stage_sizes_are_counts(layout: VerlLayout) -> Iterator[Problem]:
    sizes = []
    for stage in layout.stages:
        sizes.append(stage.mini_key)
        given = [key for key in (stage.global_key, stage.per_gpu_key) if key in layout.config.origins]
        if given and stage is not VALUES and layout.config.values.get(stage.dynamic_key, False) is False:
            sizes += filter(layout.is_set, given)
    return _are_counts(layout, sizes)


def _are_counts(layout: VerlLayout, sizes: Iterable[str]) -> Iterator[Problem]:
    for key in filter(layout.config.origins.__contains__, sizes):
        if type(value := layout.config.raw.get(key)) is int and value >= 1:
            continue
        value = layout.config.values.get(key)
        is_count = isinstance(value, (int, float)) and value >= 1 and value % 1 == 0
        if not is_count and isinstance(value, int | float | str | list | None):
            shown = "null" if value is None else repr(value)[:40]
            hint = " Hydra writes no value as null, not None." * (value == "None")
            cause = f"verl counts and divides with it, so it must be a whole number of at least 1.{hint}"
            fixes = [changing(layout, key, None)] if value == "None" else []
            yield _wrong("not-a-count", f"{short(key)} is {shown}", cause, (key,), source("ray_trainer.py"), fixes)


def engine_is_named(layout: VerlLayout) -> Iterator[Problem]:
    if layout.config.get(ENGINE) == MISSING:
        installed = [name for name in ("vllm", "sglang") if name in layout.job.versions] or ["vllm", "sglang"]
        yield _wrong(
            "engine-unset",
            "No rollout engine is named",
            "rollout.name has no default in this release.",
            (ENGINE,),
            source("config/rollout/rollout.yaml", "refuses-engine-pipeline"),
            [changing(layout, ENGINE, name) for name in installed],
        )


def engine_share_is_a_fraction(layout: VerlLayout) -> Iterator[Problem]:
    if layout.config.get(ENGINE) in ("vllm", "sglang"):
        found = engines.share_is_a_fraction(layout, keys.ENGINE_SHARE)
        yield from restated(found, "verl-engine-share", sources=(source("vLLM's CacheConfig"),))


def rollout_mode_exists(layout: VerlLayout) -> Iterator[Problem]:
    key = f"{ROLLOUT}.mode"
    if layout.has("refuses-sync-mode") and layout.config.get(key) == "sync":
        authority = source("workers/config/rollout.py RolloutConfig", "refuses-sync-mode")
        cause = "Generation always goes through a server in this release."
        yield _wrong(
            "sync-mode", "rollout.mode=sync was removed", cause, (key,), authority, [changing(layout, key, "async")]
        )


def freed_cache_has_no_graphs(layout: VerlLayout) -> Iterator[Problem]:
    is_checked = layout.has("free-cache-needs-eager") and layout.config.get(ENGINE) == "vllm" and not layout.is_async
    if is_checked and layout.config.flag(FREE_CACHE) and not layout.config.flag(EAGER, True):
        yield _wrong(
            "graphs-with-freed-cache",
            "enforce_eager=False needs free_cache_engine=False",
            "This release asserts that CUDA graphs and a freed KV cache aren't combined.",
            (EAGER, FREE_CACHE),
            source("vLLMRollout.__init__", "free-cache-needs-eager"),
            [changing(layout, EAGER, True), changing(layout, FREE_CACHE, False)],
        )


def strategy_matches_the_config(layout: VerlLayout) -> Iterator[Problem]:
    strategy = layout.config.get(STRATEGY)
    if strategy == "fsdp2" and not layout.has("fsdp2"):
        title, cause = "This release has no FSDP2", "Its workers know only fsdp and megatron."
    elif strategy == "megatron" and f"{ACTOR}.megatron.tensor_model_parallel_size" not in layout.config:
        title = "strategy=megatron needs Megatron's config"
        cause = "This config has no actor.megatron section. Pass --config-name=ppo_megatron_trainer."
    else:
        return
    yield _wrong("strategy", title, cause, (STRATEGY,), source("main_ppo.py"), [changing(layout, STRATEGY, "fsdp")])


def estimator_exists(layout: VerlLayout) -> Iterator[Problem]:
    name, known = layout.config.text(ESTIMATOR), layout.release.code.estimators
    if known and name not in known:
        meant = closest_key(name, known)
        # A fork may add its own, and from 0.5 so may any imported module.
        is_sure = layout.release.source == "--trainer" and not layout.has("repeats-before-generating")
        yield _wrong(
            "estimator",
            f"No advantage estimator is called {name[:30]}",
            f"This release has {', '.join(known)}.",
            (ESTIMATOR,),
            source("ray_trainer.py compute_advantage"),
            [changing(layout, ESTIMATOR, meant)] if meant else [],
            "error" if is_sure or (meant and name.lower() == meant) else "warning",
        )


def groups_have_several_samples(layout: VerlLayout) -> Iterator[Problem]:
    estimator = layout.config.get(ESTIMATOR)
    if layout.config.flag("distillation.enabled") or layout.release.unfamiliar:
        return  # A teacher gives the signal, or the fork has its own key for the group.
    if estimator in GROUP_ESTIMATORS and estimator in layout.release.code.estimators and layout.group == 1:
        yield _wrong(
            "group-of-one",
            f"{estimator} has only one sample per prompt",
            "It compares samples of the same prompt. With one there is no baseline.",
            (layout.group_key, ESTIMATOR),
            source("core_algos.py", "validates"),
            [changing(layout, layout.group_key, 8, "experiment")],
            "warning",
        )


def search_repeats_by_agent(layout: VerlLayout) -> Iterator[Problem]:
    if layout.searches and layout.n > 1:
        text = f"Use rollout.n_agent={layout.group} and rollout.n=1"
        yield _wrong(
            "search-with-n",
            f"rollout.n={layout.n} crashes the search loop",
            "The loop expects one response per row. Samples per prompt are set with n_agent.",
            (keys.GROUP, keys.AGENTS),
            source("search_r1/llm_agent/generation.py run_llm_loop", "search-loop"),
            [Fix(text, set={keys.GROUP: 1, keys.AGENTS: layout.group}, effect="experiment")],
        )


def critic_has_a_model(layout: VerlLayout) -> Iterator[Problem]:
    if not layout.has_critic or keys.CRITIC_PATH in layout.config.origins:
        return
    if layout.config.text(keys.CRITIC_PATH).startswith("~/models/") and keys.MODEL_PATH in layout.config.origins:
        yield _wrong(
            "critic-placeholder",
            "The critic still has verl's placeholder model path",
            f"The estimator gae trains a critic, and it would load {layout.config.text(keys.CRITIC_PATH)}.",
            (keys.CRITIC_PATH, ESTIMATOR),
            source("main_ppo.py"),
            [changing(layout, keys.CRITIC_PATH, layout.config.text(keys.MODEL_PATH), "experiment")],
            "warning",
        )


def sampled_validation_has_temperature(layout: VerlLayout) -> Iterator[Problem]:
    switch, key = f"{ROLLOUT}.val_kwargs.do_sample", f"{ROLLOUT}.temperature"
    if layout.config.flag(switch) and layout.config.number(key) <= 0:
        title, cause = "Sampled validation needs a temperature above 0", "verl checks the training temperature for it."
        authority = source(VALIDATION, "validates-mini-batch")
        yield _wrong("temperature", title, cause, (key, switch), authority, [changing(layout, key, 1.0, "experiment")])


def multi_turn_is_set_up(layout: VerlLayout) -> Iterator[Problem]:
    section = f"{ROLLOUT}.multi_turn"
    switch, tools = f"{section}.enable", f"{section}.tool_config_path"
    if not layout.config.flag(switch):
        return
    if layout.has("validates-tools") and not (
        layout.is_set(tools) or layout.is_set(f"{section}.interaction_config_path")
    ):
        title, cause = "Multi-turn has no tool config", f"Set {short(tools)}; verl checks it at the start."
        yield _wrong("multi-turn-tools", title, cause, (tools, switch), source(VALIDATION, "validates-tools"))
    if layout.has("validates-multi-turn-grpo") and layout.config.get(ESTIMATOR) != "grpo":
        title, cause = "Multi-turn works only with grpo", "This release checks that at the start."
        authority = source(VALIDATION, "validates-multi-turn-grpo")
        fixes = [changing(layout, ESTIMATOR, "grpo", "experiment")]
        yield _wrong("multi-turn-estimator", title, cause, (ESTIMATOR, switch), authority, fixes)


def reward_keys_are_read(layout: VerlLayout) -> Iterator[Problem]:
    if layout.has("migrates-reward-keys") or not layout.program.endswith("main_ppo.py"):
        return
    for old, new in LEGACY_REWARD_KEYS.items():
        if new in layout.config.raw and (value := layout.config.get(old)) and value != layout.config.get(new):
            fix = Fix(f"Rename it to {new}", set={old: None, new: value}, effect="experiment")
            cause = f"This release still accepts the key, but reads only {new}."
            authority = source("main_ppo.py main", "pads-samples", "migrates-reward-keys")
            yield _wrong(
                "reward-key-ignored", f"{old} is silently ignored", cause, (old, new), authority, [fix], "warning"
            )


RULES = (
    sizes_are_counts,
    stage_sizes_are_counts,
    engine_is_named,
    engine_share_is_a_fraction,
    rollout_mode_exists,
    freed_cache_has_no_graphs,
    strategy_matches_the_config,
    estimator_exists,
    groups_have_several_samples,
    search_repeats_by_agent,
    critic_has_a_model,
    sampled_validation_has_temperature,
    multi_turn_is_set_up,
    reward_keys_are_read,
)
