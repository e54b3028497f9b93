"""Sequence lengths against token budgets, the engine's limits, and what several turns add up to."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Finding, Fix
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import BATCHED_TOKENS, ENGINE_LENGTH, PROMPT_LENGTH, RESPONSE_LENGTH, ROLLOUT, short
from rltui.trainers.verl.problems import changing, for_every_stage, micro_batch_effect, problem, source
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.stages import ACTOR_UPDATE, REFERENCE, Stage
from rltui.trainers.verl.traits import Trait

LENGTH_KEYS = (PROMPT_LENGTH, RESPONSE_LENGTH)
CHUNKED_PREFILL = f"{ROLLOUT}.enable_chunked_prefill"
CHARACTERS_PER_TOKEN = 4


@for_every_stage
def token_budget_holds_one_sequence(run: Run, stage: Stage) -> Iterator[Finding]:
    if not run.is_dynamic(stage) or (stage is REFERENCE and run.lora_rank()):
        return
    key, budget = run.budget_key(stage), run.budget(stage)
    sharers, longest = run.sequence_parallel(stage), run.lengths.total
    if budget * sharers >= longest:
        return
    # A budget that defaults to another's is mended along with it.
    leader = next((each for each in run.stages if each.budget_key in str(run.config.raw.get(key))), None)
    if leader and run.is_dynamic(leader) and run.sequence_parallel(leader) == sharers:
        return
    is_padded = not (run.uses_engine or run.searches)
    outcome = "Sequences are padded to that, so the first step fails." if is_padded else "It fails once one is longer."
    yield problem(
        "token-budget",
        f"The {stage.name} token budget of {budget * sharers:,} is under a sequence of {longest:,}",
        f"{short(key)}{f' x {sharers} GPUs' * (sharers > 1)} must hold prompt plus response. {outcome}",
        (key, *LENGTH_KEYS, run.sequence_key(stage)),
        source("seqlen_balancing.py rearrange_micro_batches", Trait.VALIDATES),
        [changing(run, key, -(-longest // sharers), micro_batch_effect(run, stage))],
        severity="error" if is_padded else "warning",
        category="sequence-length",
    )


def prefill_holds_one_sequence(run: Run) -> Iterator[Finding]:
    if not run.has(Trait.CHECKS_CHUNKED_PREFILL) or run.is_async or run.config.get(keys.ENGINE) != "vllm":
        return
    tokens, longest = run.config.size(BATCHED_TOKENS), run.config.size(ENGINE_LENGTH, run.engine_lengths.total)
    if tokens < longest and run.config.flag(CHUNKED_PREFILL):
        yield problem(
            "batched-tokens",
            f"max_num_batched_tokens {tokens:,} is under a sequence of {longest:,}",
            "With chunked prefill on, verl refuses this when it builds the engine.",
            (BATCHED_TOKENS, CHUNKED_PREFILL, ENGINE_LENGTH, *LENGTH_KEYS),
            source("vllm_rollout_spmd.py vLLMRollout.__init__", Trait.CHECKS_CHUNKED_PREFILL),
            [changing(run, BATCHED_TOKENS, longest)],
            category="sequence-length",
        )


def engine_length_holds_one_sequence(run: Run) -> Iterator[Finding]:
    limit, longest = run.config.size(ENGINE_LENGTH), run.engine_lengths.total
    # The first servers of the agent loop replace the key with a length of their own.
    is_ignored = run.is_async and run.has(Trait.SLEEP_DISCARDS) and not run.has(Trait.CHECKS_ENGINE_LENGTH)
    if limit < longest and not is_ignored:
        yield problem(
            "engine-length",
            f"The engine's max_model_len {limit:,} is under a sequence of {longest:,}",
            "A long prompt leaves less room than max_response_length, or none.",
            (ENGINE_LENGTH, *LENGTH_KEYS),
            source("the rollout's max_model_len", Trait.VALIDATES_MINI_BATCH),
            [changing(run, ENGINE_LENGTH, longest, "experiment")],
            severity="warning",
            category="sequence-length",
        )


def engine_length_is_within_the_model(run: Run) -> Iterator[Finding]:
    if not run.has(Trait.CHECKS_ENGINE_LENGTH):
        return
    limit, context = run.config.size(ENGINE_LENGTH), run.model(ACTOR_UPDATE).max_positions
    if context and limit > context and not extends_context(run):
        yield problem(
            "engine-length-too-long",
            f"The engine's max_model_len {limit:,} exceeds the model's {context:,}",
            "verl refuses a length over max_position_embeddings when it starts the server.",
            (ENGINE_LENGTH, keys.MODEL_PATH),
            source("vllm_async_server.py and async_sglang_server.py", Trait.CHECKS_ENGINE_LENGTH),
            [changing(run, ENGINE_LENGTH, context, "none" if context >= run.engine_lengths.total else "experiment")],
            # A shape found by name may not be the user's edited config.json.
            severity="error" if "config.json" in run.model(ACTOR_UPDATE).source else "warning",
            category="sequence-length",
        )


def extends_context(run: Run) -> bool:
    return any("max_position_embeddings" in key or "rope_scaling" in key for key in run.config.written)


def tool_replies_leave_room(run: Run) -> Iterator[Finding]:
    section = f"{ROLLOUT}.multi_turn"
    if not run.config.flag(f"{section}.enable"):
        return
    turns_key, reply_key = f"{section}.max_assistant_turns", f"{section}.max_tool_response_length"
    turns, characters = run.config.size(turns_key), run.config.size(reply_key)
    reply, room = -(-characters // CHARACTERS_PER_TOKEN), run.engine_lengths.response
    if (turns - 1) * reply >= room:
        yield problem(
            "turns-overflow",
            f"Tool replies alone can fill the {room:,} response tokens in {-(-room // reply)} turns",
            f"All {turns} turns and their replies (up to {characters:,} characters, about {reply:,} tokens) "
            "share max_response_length. A rollout that reaches it is cut off before its answer.",
            (RESPONSE_LENGTH, turns_key, reply_key),
            source("tool_agent_loop.py", Trait.AGENT_LOOP),
            [
                changing(run, reply_key, max(1, room * CHARACTERS_PER_TOKEN // (2 * turns)), "experiment"),
                changing(run, RESPONSE_LENGTH, room + (turns - 1) * reply, "experiment"),
            ],
            severity="warning",
            category="sequence-length",
        )


def search_context_stays_whole(run: Run) -> Iterator[Finding]:
    if not run.searches:
        return
    limit, response, start = run.engine_lengths.prompt, run.engine_lengths.response, run.lengths.prompt
    observation, turns = run.config.size(keys.OBSERVATION_LENGTH), run.config.size(keys.TURNS)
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
        * run.config.flag(f"{keys.MODEL}.use_remove_padding"),
        (PROMPT_LENGTH, keys.OBSERVATION_LENGTH, keys.TURNS, keys.START_LENGTH, RESPONSE_LENGTH),
        source("search_r1/llm_agent/generation.py _update_rolling_state", Trait.SEARCH_LOOP),
        [
            changing(run, key, value, "experiment")
            for key, value in ((PROMPT_LENGTH, worst), (keys.OBSERVATION_LENGTH, shorter), (keys.TURNS, whole_turns))
            if value > 0
        ]
        + _shorter_turns(run, limit - start, turns) * (shorter <= 0 or not whole_turns),
        severity="warning",
        category="sequence-length",
    )


def _shorter_turns(run: Run, room: int, turns: int) -> list[Fix]:
    """Fewer turns and shorter observations together, for when neither is enough alone."""
    response = run.engine_lengths.response
    fewer = min(turns, room // (2 * response))
    if not fewer:
        return []
    observation = min(room // fewer - response, run.config.size(keys.OBSERVATION_LENGTH))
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
