"""The rules of the scripts in which each GPU fills a buffer of experience and then trains on it."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.trainers.checks import divisors
from rltui.trainers.colossalchat.layout import ACCUMULATION, BATCH, Buffer
from rltui.trainers.kit.problems import Problem, Proposal, multiples_around, nearest, setting


def _buffer_makes_batches(buffer: Buffer) -> Iterator[Problem]:
    samples, micro = buffer.samples, buffer.micro
    if samples % micro == 0:
        return
    keys, rounds = (BATCH, buffer.rounds_key, buffer.prompts_key), buffer.config.size(buffer.rounds_key)
    whole = [
        count
        for count in range(1, rounds + min(micro, 4096) + 1)[-8192:]
        if not count * buffer.generated_at_once % micro
    ]
    proposals = [
        *nearest(BATCH, micro, divisors(samples), "experiment"),
        *nearest(keys[1], rounds, whole, "experiment"),
    ]
    if samples < micro:
        title = f"It never trains: {samples} samples a GPU make no batch of {micro}"
        yield Problem("never-trains", "buffer", title, "An incomplete batch is silently dropped.", keys, proposals)
    else:
        title = f"{samples % micro} of each GPU's {samples} samples are left out of every epoch"
        cause = f"They don't fill a last batch of {micro}."
        yield Problem("samples-dropped", "buffer", title, cause, keys, proposals, "warning")


def _timesteps_reach_an_update(buffer: Buffer) -> Iterator[Problem]:
    if not buffer.has_timesteps:
        return
    total, every = buffer.generations, buffer.config.size("update_timesteps")
    keys = ("update_timesteps", "num_episodes", "max_timesteps")
    cause = f"num_episodes x max_timesteps is {total:,} generations in all, and it trains after every {every:,}."
    proposals = nearest("update_timesteps", every, divisors(total), "experiment")
    if total < every:
        yield Problem(
            "never-updates",
            "timesteps",
            "It never trains: the run ends before the first update",
            cause,
            keys,
            proposals,
        )
    elif total % every:
        title = f"The last {total % every:,} generations are never trained on"
        yield Problem("last-generations-unused", "timesteps", title, cause, keys, proposals, "warning")


def _accumulation_is_possible(buffer: Buffer) -> Iterator[Problem]:
    config, accumulation = buffer.config, buffer.accumulation
    if config.get("plugin") == "gemini_auto" and accumulation > 1:
        cause = f"accumulation_steps is {accumulation}. The plain gemini plugin can accumulate."
        proposals = [setting({"plugin": "gemini"}), setting({ACCUMULATION: 1}, "experiment")]
        title = "The gemini_auto plugin can't accumulate gradients"
        yield Problem("auto-accumulates", "auto-cannot-accumulate", title, cause, ("plugin", ACCUMULATION), proposals)
    if 0 < (passes := buffer.passes * buffer.steps) < accumulation:
        title = f"It never updates: {passes} passes in all, and accumulation_steps is {accumulation}"
        proposals = [setting({ACCUMULATION: buffer.passes}, "experiment")]
        cause = "Gradients are carried from episode to episode, but the run ends first."
        yield Problem("never-steps", "buffer", title, cause, (ACCUMULATION, "num_episodes"), proposals)


def _groups_are_whole(buffer: Buffer) -> Iterator[Problem]:
    if buffer.release.script != "grpo":
        return
    group, key = buffer.group, "inference_batch_size"
    if group < 2:
        proposals = [Proposal([{"num_generations": size} for size in (2, 4, 8)], "experiment")]
        title, cause = "num_generations is 1, but GRPO needs at least 2", "A sample is scored against its group."
        yield Problem("small-group", "groups", title, cause, ("num_generations",), proposals)
    chunk = buffer.config.size(key)
    if chunk < buffer.generated_at_once and chunk % group:
        title = f"{key} {chunk} splits the groups of {group}"
        cause = "Rewards are compared within each chunk that is generated, so the first generation fails."
        proposals = nearest(key, chunk, multiples_around(chunk, group))
        yield Problem("uneven-groups", "groups", title, cause, (key, "num_generations"), proposals)


def _model_parallel_divides(buffer: Buffer) -> Iterator[Problem]:
    if buffer.world % buffer.model_parallel:
        title = f"tp x pp = {buffer.model_parallel} doesn't divide the {buffer.world} GPUs"
        proposals = nearest("tp", buffer.config.size("tp"), divisors(buffer.world))
        cause = "The 3d plugin needs whole copies of the model."
        yield Problem("model-parallel", "hybrid-parallel", title, cause, ("tp", "pp", "nproc_per_node"), proposals)


def _first_scripts_run(buffer: Buffer) -> Iterator[Problem]:
    config = buffer.config
    if buffer.release.script != "prompts":
        return
    if config.number("ptx_coef") and (size := config.size("ptx_batch_size")) > 1:
        cause = "It calls .view on sliced logits, which works only for one sequence. Or change that call to .reshape."
        proposals = [setting({"ptx_batch_size": 1}, "experiment")]
        title = f'ptx_batch_size {size} fails with "view size is not compatible"'
        yield Problem("ptx-view", "views-sliced-logits", title, cause, ("ptx_batch_size",), proposals, category="code")
    if buffer.world == 1:
        title, cause = "This script can't run on one GPU", "It makes its samplers only for several, then uses them."
        proposals = [setting({"nproc_per_node": 2}, "experiment")] if "nproc_per_node" in config else []
        yield Problem("one-gpu", "no-lone-sampler", title, cause, ("nproc_per_node",), proposals, category="hardware")
    else:
        title = "Each GPU is given the same prompts every time"
        cause = "The loop restarts the loader for every generation, and takes only its first batch."
        yield Problem("same-prompts", "restarts-loader", title, cause, (), severity="warning", category="data")


def _boosted_scripts_start(buffer: Buffer) -> Iterator[Problem]:
    config = buffer.config
    if buffer.release.script == "prompts":
        return
    if config.values.get(key := "conversation_template_config") is None and key not in config.origins:
        yield Problem(
            "no-template", "needs-template", f"--{key} is required", "It has no default.", (key,), category="config"
        )
    if "gemini" in config.text("plugin") and (config.get("lora_config") or config.get("lora_rank")):
        title, cause = "The Gemini plugins can't train LoRA", "The script refuses any rank above 0."
        proposals = [setting({"plugin": "zero2"})]
        yield Problem("gemini-lora", "gemini-has-no-lora", title, cause, ("plugin",), proposals, category="config")
    total, response = config.size("max_length"), config.size("max_seq_len")
    if response >= total:
        title = f"max_seq_len {response:,} leaves no room for a prompt in {total:,}"
        cause = "Prompts are cut to max_length less max_seq_len."
        proposals = [
            setting({"max_length": response + 256}, "experiment"),
            setting({"max_seq_len": total // 2}, "experiment"),
        ]
        keys = ("max_seq_len", "max_length")
        yield Problem(
            "no-prompt-room", "prompt-gets-the-rest", title, cause, keys, proposals, category="sequence-length"
        )


RULES = (
    _buffer_makes_batches,
    _timesteps_reach_an_update,
    _accumulation_is_possible,
    _groups_are_whole,
    _model_parallel_divides,
    _first_scripts_run,
    _boosted_scripts_start,
)
