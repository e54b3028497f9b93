"""Single values, and pairs of switches, that verl refuses or silently mistakes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.spelling import closest_key
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import ACTOR, EAGER, ENGINE, ESTIMATOR, FREE_CACHE, ROLLOUT, STRATEGY, short
from rltui.trainers.verl.problems import changing, problem, source
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.stages import VALUES
from rltui.trainers.verl.step_rules import VALIDATION
from rltui.trainers.verl.traits import Trait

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
) -> Finding:
    return problem(name, title, cause, involved, authority, fixes, severity=severity, category="config")


def sizes_are_counts(run: Run) -> Iterator[Finding]:
    sizes = (*keys.GPU_KEYS, keys.TRAIN_BATCH, keys.GROUP, keys.AGENTS, keys.ENGINE_TP)
    return _are_counts(run, (*sizes, keys.PROMPT_LENGTH, keys.RESPONSE_LENGTH))


def stage_sizes_are_counts(run: Run) -> Iterator[Finding]:
    sizes = []
    for stage in run.stages:
        sizes.append(stage.mini_key)
        if stage is not VALUES and run.config.values.get(stage.dynamic_key, False) is False:
            sizes += [key for key in (stage.global_key, stage.per_gpu_key) if run.is_set(key)]
    return _are_counts(run, sizes)


def _are_counts(run: Run, sizes: Iterable[str]) -> Iterator[Finding]:
    for key in filter(run.config.written.__contains__, sizes):
        value = run.config.values.get(key)
        is_count = isinstance(value, (int, float)) and value >= 1 and value % 1 == 0
        if not is_count and isinstance(value, int | float | str | list | None):
            shown = "null" if value is None else repr(value)[:40]
            hint = " Hydra writes no value as null, not None." * (value == "None")
            cause = f"verl counts and divides with it, so it must be a whole number of at least 1.{hint}"
            fixes = [changing(run, key, None)] if value == "None" else []
            yield _wrong("not-a-count", f"{short(key)} is {shown}", cause, (key,), source("ray_trainer.py"), fixes)


def engine_is_named(run: Run) -> Iterator[Finding]:
    if run.config.get(ENGINE) == keys.MISSING:
        installed = [name for name in ("vllm", "sglang") if name in run.job.versions] or ["vllm", "sglang"]
        yield _wrong(
            "engine-unset",
            "No rollout engine is named",
            "rollout.name has no default in this release.",
            (ENGINE,),
            source("config/rollout/rollout.yaml", Trait.REFUSES_ENGINE_PIPELINE),
            [changing(run, ENGINE, name) for name in installed],
        )


def engine_share_is_a_fraction(run: Run) -> Iterator[Finding]:
    share = run.config.number(keys.ENGINE_SHARE)
    if not 0 < share <= 1 and run.config.get(ENGINE) in ("vllm", "sglang"):
        fixes = [changing(run, keys.ENGINE_SHARE, share / 100 if 10 <= share < 100 else 0.5)]
        title, cause = f"gpu_memory_utilization is {share}", "It is a share of the GPU, between 0 and 1."
        yield _wrong("engine-share", title, cause, (keys.ENGINE_SHARE,), source("vLLM's CacheConfig"), fixes)


def rollout_mode_exists(run: Run) -> Iterator[Finding]:
    key = f"{ROLLOUT}.mode"
    if run.has(Trait.REFUSES_SYNC_MODE) and run.config.get(key) == "sync":
        authority = source("workers/config/rollout.py RolloutConfig", Trait.REFUSES_SYNC_MODE)
        cause = "Generation always goes through a server in this release."
        yield _wrong(
            "sync-mode", "rollout.mode=sync was removed", cause, (key,), authority, [changing(run, key, "async")]
        )


def freed_cache_has_no_graphs(run: Run) -> Iterator[Finding]:
    is_checked = run.has(Trait.FREE_CACHE_NEEDS_EAGER) and run.config.get(ENGINE) == "vllm" and not run.is_async
    if is_checked and run.config.flag(FREE_CACHE) and not run.config.flag(EAGER, True):
        yield _wrong(
            "graphs-with-freed-cache",
            "enforce_eager=False needs free_cache_engine=False",
            "This release asserts that CUDA graphs and a freed KV cache aren't combined.",
            (EAGER, FREE_CACHE),
            source("vLLMRollout.__init__", Trait.FREE_CACHE_NEEDS_EAGER),
            [changing(run, EAGER, True), changing(run, FREE_CACHE, False)],
        )


def strategy_matches_the_config(run: Run) -> Iterator[Finding]:
    strategy = run.config.get(STRATEGY)
    if strategy == "fsdp2" and not run.has(Trait.FSDP2):
        title, cause = "This release has no FSDP2", "Its workers know only fsdp and megatron."
    elif strategy == "megatron" and f"{ACTOR}.megatron.tensor_model_parallel_size" not in run.config:
        title = "strategy=megatron needs Megatron's config"
        cause = "This config has no actor.megatron section. Pass --config-name=ppo_megatron_trainer."
    else:
        return
    yield _wrong("strategy", title, cause, (STRATEGY,), source("main_ppo.py"), [changing(run, STRATEGY, "fsdp")])


def estimator_exists(run: Run) -> Iterator[Finding]:
    name, known = run.config.text(ESTIMATOR), run.codebase.estimators
    if known and name not in known:
        meant = closest_key(name, known)
        # A fork may add its own, and from 0.5 so may any imported module.
        is_sure = run.job.release.source == "--trainer" and not run.has(Trait.REPEATS_BEFORE_GENERATING)
        yield _wrong(
            "estimator",
            f"No advantage estimator is called {name[:30]}",
            f"This release has {', '.join(known)}.",
            (ESTIMATOR,),
            source("ray_trainer.py compute_advantage"),
            [changing(run, ESTIMATOR, meant)] if meant else [],
            "error" if is_sure or (meant and name.lower() == meant) else "warning",
        )


def groups_have_several_samples(run: Run) -> Iterator[Finding]:
    estimator = run.config.get(ESTIMATOR)
    if run.config.flag("distillation.enabled") or run.job.release.unfamiliar:
        return  # A teacher gives the signal, or the fork has its own key for the group.
    if estimator in GROUP_ESTIMATORS and estimator in run.codebase.estimators and run.group == 1:
        yield _wrong(
            "group-of-one",
            f"{estimator} has only one sample per prompt",
            "It compares samples of the same prompt. With one there is no baseline.",
            (run.group_key, ESTIMATOR),
            source("core_algos.py", Trait.VALIDATES),
            [changing(run, run.group_key, 8, "experiment")],
            "warning",
        )


def search_repeats_by_agent(run: Run) -> Iterator[Finding]:
    if run.searches and run.n > 1:
        text = f"Use rollout.n_agent={run.group} and rollout.n=1"
        yield _wrong(
            "search-with-n",
            f"rollout.n={run.n} crashes the search loop",
            "The loop expects one response per row. Samples per prompt are set with n_agent.",
            (keys.GROUP, keys.AGENTS),
            source("search_r1/llm_agent/generation.py run_llm_loop", Trait.SEARCH_LOOP),
            [Fix(text, set={keys.GROUP: 1, keys.AGENTS: run.group}, effect="experiment")],
        )


def critic_has_a_model(run: Run) -> Iterator[Finding]:
    is_placeholder = run.config.text(keys.CRITIC_PATH).startswith("~/models/") and keys.MODEL_PATH in run.config.written
    if run.has_critic and is_placeholder and keys.CRITIC_PATH not in run.config.written:
        yield _wrong(
            "critic-placeholder",
            "The critic still has verl's placeholder model path",
            f"The estimator gae trains a critic, and it would load {run.config.text(keys.CRITIC_PATH)}.",
            (keys.CRITIC_PATH, ESTIMATOR),
            source("main_ppo.py"),
            [changing(run, keys.CRITIC_PATH, run.config.text(keys.MODEL_PATH), "experiment")],
            "warning",
        )


def sampled_validation_has_temperature(run: Run) -> Iterator[Finding]:
    switch, key = f"{ROLLOUT}.val_kwargs.do_sample", f"{ROLLOUT}.temperature"
    if run.config.flag(switch) and run.config.number(key) <= 0:
        title, cause = "Sampled validation needs a temperature above 0", "verl checks the training temperature for it."
        authority = source(VALIDATION, Trait.VALIDATES_MINI_BATCH)
        yield _wrong("temperature", title, cause, (key, switch), authority, [changing(run, key, 1.0, "experiment")])


def multi_turn_is_set_up(run: Run) -> Iterator[Finding]:
    section = f"{ROLLOUT}.multi_turn"
    switch, tools = f"{section}.enable", f"{section}.tool_config_path"
    if not run.config.flag(switch):
        return
    if run.has(Trait.VALIDATES_TOOLS) and not (run.is_set(tools) or run.is_set(f"{section}.interaction_config_path")):
        title, cause = "Multi-turn has no tool config", f"Set {short(tools)}; verl checks it at the start."
        yield _wrong("multi-turn-tools", title, cause, (tools, switch), source(VALIDATION, Trait.VALIDATES_TOOLS))
    if run.has(Trait.VALIDATES_MULTI_TURN_GRPO) and run.config.get(ESTIMATOR) != "grpo":
        title, cause = "Multi-turn works only with grpo", "This release checks that at the start."
        authority = source(VALIDATION, Trait.VALIDATES_MULTI_TURN_GRPO)
        fixes = [changing(run, ESTIMATOR, "grpo", "experiment")]
        yield _wrong("multi-turn-estimator", title, cause, (ESTIMATOR, switch), authority, fixes)


def reward_keys_are_read(run: Run) -> Iterator[Finding]:
    if run.has(Trait.MIGRATES_REWARD_KEYS) or not run.program.endswith("main_ppo.py"):
        return
    for old, new in LEGACY_REWARD_KEYS.items():
        if new in run.config and (value := run.config.get(old)) and value != run.config.get(new):
            fix = Fix(f"Rename it to {new}", set={old: None, new: value}, effect="experiment")
            cause = f"This release still accepts the key, but reads only {new}."
            authority = source("main_ppo.py main", Trait.PADS_SAMPLES, Trait.MIGRATES_REWARD_KEYS)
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
