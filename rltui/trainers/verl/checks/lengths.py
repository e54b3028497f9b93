"""Sequence lengths against token budgets, the engine's limits, and what several turns add up to."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Effect, Fix
from rltui.trainers.kit.backends import engines, vllm
from rltui.trainers.kit.problems import Problem, restated
from rltui.trainers.verl import keys
from rltui.trainers.verl.checks.problems import changing, for_every_stage, micro_batch_effect, problem, source
from rltui.trainers.verl.keys import (
    BATCHED_TOKENS,
    ENGINE_LENGTH,
    LENGTH_KEYS,
    PROMPT_LENGTH,
    RESPONSE_LENGTH,
    ROLLOUT,
    short,
)
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import ACTOR_UPDATE, REFERENCE, Stage

CHUNKED_PREFILL = f"{ROLLOUT}.enable_chunked_prefill"
CHARACTERS_PER_TOKEN = 4


@for_every_stage
def token_budget_holds_one_sequence(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    if not layout.is_dynamic(stage) or (stage is REFERENCE and layout.lora_rank()):
        return
    key, budget = layout.budget_key(stage), layout.budget(stage)
    sharers, longest = layout.sequence_parallel(stage), layout.lengths.total
    if budget * sharers >= longest:
        return
    # A budget that defaults to another's is mended along with it.
    leader = next((each for each in layout.stages if each.budget_key in str(layout.config.raw.get(key))), None)
    if leader and layout.is_dynamic(leader) and layout.sequence_parallel(leader) == sharers:
        return
    is_padded = not (layout.uses_engine or layout.searches)
    outcome = "Sequences are padded to that, so the first step fails." if is_padded else "It fails once one is longer."
    yield problem(
        "token-budget",
        f"The {stage.name} token budget of {budget * sharers:,} is under a sequence of {longest:,}",
        f"{short(key)}{f' x {sharers} GPUs' * (sharers > 1)} must hold prompt plus response. {outcome}",
        (key, *LENGTH_KEYS, layout.sequence_key(stage)),
        source("seqlen_balancing.py rearrange_micro_batches", "validates"),
        [changing(layout, key, -(-longest // sharers), micro_batch_effect(layout, stage))],
        severity="error" if is_padded else "warning",
        category="sequence-length",
    )


def prefill_holds_one_sequence(layout: VerlLayout) -> Iterator[Problem]:
    if not layout.has("checks-chunked-prefill") or layout.is_async or layout.config.get(keys.ENGINE) != "vllm":
        return
    if layout.config.flag(CHUNKED_PREFILL):
        longest = layout.config.size(ENGINE_LENGTH, layout.engine_lengths.total)
        cause = "With chunked prefill on, verl refuses this when it builds the engine."
        yield from restated(
            vllm.step_holds_a_sequence(layout, BATCHED_TOKENS, longest, cause),
            "verl-batched-tokens",
            also=(CHUNKED_PREFILL, ENGINE_LENGTH, *LENGTH_KEYS),
            sources=(source("vllm_rollout_spmd.py vLLMRollout.__init__", "checks-chunked-prefill"),),
        )


def engine_length_holds_one_sequence(layout: VerlLayout) -> Iterator[Problem]:
    limit, longest = layout.config.size(ENGINE_LENGTH), layout.engine_lengths.total
    # The first servers of the agent loop replace the key with a length of their own.
    is_ignored = layout.is_async and layout.has("sleep-discards") and not layout.has("checks-engine-length")
    if limit < longest and not is_ignored:
        yield problem(
            "engine-length",
            f"The engine's max_model_len {limit:,} is under a sequence of {longest:,}",
            "A long prompt leaves less room than max_response_length, or none.",
            (ENGINE_LENGTH, *LENGTH_KEYS),
            source("the rollout's max_model_len", "validates-mini-batch"),
            [changing(layout, ENGINE_LENGTH, longest, "experiment")],
            severity="warning",
            category="sequence-length",
        )


def engine_length_is_within_the_model(layout: VerlLayout) -> Iterator[Problem]:
    if not layout.has("checks-engine-length"):
        return
    limit, model = layout.config.size(ENGINE_LENGTH), layout.model(ACTOR_UPDATE)
    if (context := model.max_positions) and not layout.extends_context:
        # The refusal is verl's own, so it holds for SGLang too, and vLLM's variable doesn't lift it.
        cause = "verl refuses a length over max_position_embeddings when it starts the server."
        effect: Effect = "none" if context >= layout.engine_lengths.total else "experiment"
        yield from restated(
            engines.length_is_within_the_model(layout, model, ENGINE_LENGTH, limit, cause),
            "verl-engine-length-too-long",
            also=(keys.MODEL_PATH,),
            proposals=[changing(layout, ENGINE_LENGTH, context, effect)],
            sources=(source("vllm_async_server.py and async_sglang_server.py", "checks-engine-length"),),
        )


def tool_replies_leave_room(layout: VerlLayout) -> Iterator[Problem]:
    section = f"{ROLLOUT}.multi_turn"
    if not layout.config.flag(f"{section}.enable"):
        return
    turns_key, reply_key = f"{section}.max_assistant_turns", f"{section}.max_tool_response_length"
    turns, characters = layout.config.size(turns_key), layout.config.size(reply_key)
    reply, room = -(-characters // CHARACTERS_PER_TOKEN), layout.engine_lengths.response
    if (turns - 1) * reply >= room:
        yield problem(
            "turns-overflow",
            f"Tool replies alone can fill the {room:,} response tokens in {-(-room // reply)} turns",
            f"All {turns} turns and their replies (up to {characters:,} characters, about {reply:,} tokens) "
            "share max_response_length. A rollout that reaches it is cut off before its answer.",
            (RESPONSE_LENGTH, turns_key, reply_key),
            source("tool_agent_loop.py", "agent-loop"),
            [
                changing(layout, reply_key, max(1, room * CHARACTERS_PER_TOKEN // (2 * turns)), "experiment"),
                changing(layout, RESPONSE_LENGTH, room + (turns - 1) * reply, "experiment"),
            ],
            severity="warning",
            category="sequence-length",
        )


def search_context_stays_whole(layout: VerlLayout) -> Iterator[Problem]:
    if not layout.searches:
        return
    limit, response, start = layout.engine_lengths.prompt, layout.engine_lengths.response, layout.lengths.prompt
    observation, turns = layout.config.size(keys.OBSERVATION_LENGTH), layout.config.size(keys.TURNS)
    worst = start + (response + observation) * turns
    if worst <= limit:
        return
    whole_turns, shorter = (limit - start) // (response + observation), (limit - start) // turns - response
    crash = " With use_remove_padding, a micro-batch of cut sequences fails with 'batch size must be positive'."
    yield problem(
        "search-context",
        f"The context can outgrow max_prompt_length after turn {whole_turns + 1} of {turns}",
        f"{start:,} + ({response:,} + {observation:,}) x {turns} turns is {worst:,} tokens, against {limit:,}. "
        "The rest is cut from the left, which drops the question."
        + crash
        * layout.config.flag(f"{keys.MODEL}.use_remove_padding"),
        (PROMPT_LENGTH, keys.OBSERVATION_LENGTH, keys.TURNS, keys.START_LENGTH, RESPONSE_LENGTH),
        source("search_r1/llm_agent/generation.py _update_rolling_state", "search-loop"),
        [
            changing(layout, key, value, "experiment")
            for key, value in ((PROMPT_LENGTH, worst), (keys.OBSERVATION_LENGTH, shorter), (keys.TURNS, whole_turns))
            if value > 0
        ]
        + _shorter_turns(layout, limit - start, turns) * (shorter <= 0 or not whole_turns),
        severity="warning",
        category="sequence-length",
    )


def _shorter_turns(layout: VerlLayout, room: int, turns: int) -> list[Fix]:
    """Fewer turns and shorter observations together, for when neither is enough alone."""
    response = layout.engine_lengths.response
    fewer = min(turns, room // (2 * response))
    if not fewer:
        return []
    observation = min(room // fewer - response, layout.config.size(keys.OBSERVATION_LENGTH))
    text = f"max_turns {turns} → {fewer}, with max_obs_length {observation}"
    return [Fix(text, set={keys.TURNS: fewer, keys.OBSERVATION_LENGTH: observation}, effect="experiment")]


RULES = (
    token_budget_holds_one_sequence,
    prefill_holds_one_sequence,
    engine_length_holds_one_sequence,
    engine_length_is_within_the_model,
    tool_replies_leave_room,
    search_context_stays_whole,
)
