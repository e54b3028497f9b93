"""The batch arithmetic of the scripts in which each GPU fills a buffer of experience and then trains on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.colossalchat.releases import release_of
from rltui.trainers.config import Config
from rltui.trainers.rulebook import Breach, Remedy, multiples_around, nearest, setting
from rltui.trainers.trainer import Job
from rltui.workload.batch import BatchSplit, SplitLevel

MICRO, ACCUMULATION = "train_batch_size", "accumulation_steps"


@dataclass(frozen=True)
class Buffer:
    """Sizes are for one GPU. A step is one filling of the buffer."""

    job: Job

    @property
    def config(self) -> Config:
        return self.job.config

    @property
    def nodes(self) -> int:
        return self.config.size("num_nodes" if "num_nodes" in self.config else "nnodes", 1)

    @property
    def per_node(self) -> int:
        every_gpu = self.config.get("nproc_per_node") in ("gpu", "auto") and self.job.hardware.gpus
        return len(self.job.hardware.gpus) if every_gpu else self.config.size("nproc_per_node", 1)

    @property
    def world(self) -> int:
        return self.per_node * self.nodes

    @property
    def model_parallel(self) -> int:
        return self.config.size("tp", 1) * self.config.size("pp", 1) if self.config.get("plugin") == "3d" else 1

    @property
    def data_parallel(self) -> int:
        shares_tokens = self.config.flag("enable_sequence_parallelism") and self.config.get("sp_mode") == "all_to_all"
        return max(1, self.world // self.model_parallel // (self.config.size("sp", 1) if shares_tokens else 1))

    @property
    def has_timesteps(self) -> bool:
        return "update_timesteps" in release_of(self.job).flags.by_key

    @property
    def rounds_key(self) -> str:
        return "update_timesteps" if self.has_timesteps else "num_collect_steps"

    @property
    def epochs_key(self) -> str:
        return "max_epochs" if self.has_timesteps else "num_update_steps"

    @property
    def prompts_key(self) -> str:
        return "experience_batch_size" if "experience-batch" in release_of(self.job).traits else MICRO

    @property
    def group(self) -> int:
        return self.config.size("num_generations") if release_of(self.job).script == "grpo" else 1

    @property
    def generated_at_once(self) -> int:
        return self.config.size(self.prompts_key) * self.group

    @property
    def samples(self) -> int:
        return self.generated_at_once * self.config.size(self.rounds_key)

    @property
    def micro(self) -> int:
        return self.config.size(MICRO)

    @property
    def accumulation(self) -> int:
        return self.config.size(ACCUMULATION, 1)

    @property
    def passes(self) -> int:
        return self.samples // self.micro * self.config.size(self.epochs_key)

    @property
    def updates(self) -> float:
        updates = self.passes / self.accumulation
        return int(updates) if updates.is_integer() else updates

    @property
    def generations(self) -> int:
        return self.config.size("num_episodes") * self.config.size("max_timesteps")

    @property
    def steps(self) -> int:
        if self.has_timesteps:
            return self.generations // self.config.size("update_timesteps")
        return self.config.size("num_episodes")


def _buffer_makes_batches(buffer: Buffer) -> Iterator[Breach]:
    samples, micro = buffer.samples, buffer.micro
    if samples % micro == 0:
        return
    keys, rounds = (MICRO, buffer.rounds_key, buffer.prompts_key), buffer.config.size(buffer.rounds_key)
    whole = [
        count
        for count in range(1, rounds + min(micro, 4096) + 1)[-8192:]
        if not count * buffer.generated_at_once % micro
    ]
    remedies = [*nearest(MICRO, micro, divisors(samples), "experiment"), *nearest(keys[1], rounds, whole, "experiment")]
    if samples < micro:
        title = f"It never trains: {samples} samples a GPU make no batch of {micro}"
        yield Breach("never-trains", "buffer", title, "An incomplete batch is silently dropped.", keys, remedies)
    else:
        title = f"{samples % micro} of each GPU's {samples} samples are left out of every epoch"
        cause = f"They don't fill a last batch of {micro}."
        yield Breach("samples-dropped", "buffer", title, cause, keys, remedies, "warning")


def _timesteps_reach_an_update(buffer: Buffer) -> Iterator[Breach]:
    if not buffer.has_timesteps:
        return
    total, every = buffer.generations, buffer.config.size("update_timesteps")
    keys = ("update_timesteps", "num_episodes", "max_timesteps")
    cause = f"num_episodes x max_timesteps is {total:,} generations in all, and it trains after every {every:,}."
    remedies = nearest("update_timesteps", every, divisors(total), "experiment")
    if total < every:
        yield Breach(
            "never-updates", "timesteps", "It never trains: the run ends before the first update", cause, keys, remedies
        )
    elif total % every:
        title = f"The last {total % every:,} generations are never trained on"
        yield Breach("last-generations-unused", "timesteps", title, cause, keys, remedies, "warning")


def _accumulation_is_possible(buffer: Buffer) -> Iterator[Breach]:
    config, accumulation = buffer.config, buffer.accumulation
    if config.get("plugin") == "gemini_auto" and accumulation > 1:
        cause = f"accumulation_steps is {accumulation}. The plain gemini plugin can accumulate."
        remedies = [setting({"plugin": "gemini"}), setting({ACCUMULATION: 1}, "experiment")]
        title = "The gemini_auto plugin can't accumulate gradients"
        yield Breach("auto-accumulates", "auto-cannot-accumulate", title, cause, ("plugin", ACCUMULATION), remedies)
    if 0 < (passes := buffer.passes * buffer.steps) < accumulation:
        title = f"It never updates: {passes} passes in all, and accumulation_steps is {accumulation}"
        remedies = [setting({ACCUMULATION: buffer.passes}, "experiment")]
        cause = "Gradients are carried from episode to episode, but the run ends first."
        yield Breach("never-steps", "buffer", title, cause, (ACCUMULATION, "num_episodes"), remedies)


def _groups_are_whole(buffer: Buffer) -> Iterator[Breach]:
    if release_of(buffer.job).script != "grpo":
        return
    group, key = buffer.group, "inference_batch_size"
    if group < 2:
        remedies = [Remedy([{"num_generations": size} for size in (2, 4, 8)], "experiment")]
        title, cause = "num_generations is 1, but GRPO needs at least 2", "A sample is scored against its group."
        yield Breach("small-group", "groups", title, cause, ("num_generations",), remedies)
    chunk = buffer.config.size(key)
    if chunk < buffer.generated_at_once and chunk % group:
        title = f"{key} {chunk} splits the groups of {group}"
        cause = "Rewards are compared within each chunk that is generated, so the first generation fails."
        remedies = nearest(key, chunk, multiples_around(chunk, group))
        yield Breach("uneven-groups", "groups", title, cause, (key, "num_generations"), remedies)


def _model_parallel_divides(buffer: Buffer) -> Iterator[Breach]:
    if buffer.world % buffer.model_parallel:
        title = f"tp x pp = {buffer.model_parallel} doesn't divide the {buffer.world} GPUs"
        remedies = nearest("tp", buffer.config.size("tp"), divisors(buffer.world))
        cause = "The 3d plugin needs whole copies of the model."
        yield Breach("model-parallel", "hybrid-parallel", title, cause, ("tp", "pp", "nproc_per_node"), remedies)


def _first_scripts_run(buffer: Buffer) -> Iterator[Breach]:
    config = buffer.config
    if release_of(buffer.job).script != "prompts":
        return
    if config.number("ptx_coef") and (size := config.size("ptx_batch_size")) > 1:
        cause = "It calls .view on sliced logits, which works only for one sequence. Or change that call to .reshape."
        remedies = [setting({"ptx_batch_size": 1}, "experiment")]
        title = f'ptx_batch_size {size} fails with "view size is not compatible"'
        yield Breach("ptx-view", "views-sliced-logits", title, cause, ("ptx_batch_size",), remedies, category="code")
    if buffer.world == 1:
        title, cause = "This script can't run on one GPU", "It makes its samplers only for several, then uses them."
        remedies = [setting({"nproc_per_node": 2}, "experiment")] if "nproc_per_node" in config else []
        yield Breach("one-gpu", "no-lone-sampler", title, cause, ("nproc_per_node",), remedies, category="hardware")
    else:
        title = "Each GPU is given the same prompts every time"
        cause = "The loop restarts the loader for every generation, and takes only its first batch."
        yield Breach("same-prompts", "restarts-loader", title, cause, (), severity="warning", category="data")


def _boosted_scripts_start(buffer: Buffer) -> Iterator[Breach]:
    config = buffer.config
    if release_of(buffer.job).script == "prompts":
        return
    if config.values.get(key := "conversation_template_config") is None and key not in config.origins:
        yield Breach(
            "no-template", "needs-template", f"--{key} is required", "It has no default.", (key,), category="config"
        )
    if "gemini" in config.text("plugin") and (config.get("lora_config") or config.get("lora_rank")):
        title, cause = "The Gemini plugins can't train LoRA", "The script refuses any rank above 0."
        remedies = [setting({"plugin": "zero2"})]
        yield Breach("gemini-lora", "gemini-has-no-lora", title, cause, ("plugin",), remedies, category="config")
    total, response = config.size("max_length"), config.size("max_seq_len")
    if response >= total:
        title = f"max_seq_len {response:,} leaves no room for a prompt in {total:,}"
        cause = "Prompts are cut to max_length less max_seq_len."
        remedies = [
            setting({"max_length": response + 256}, "experiment"),
            setting({"max_seq_len": total // 2}, "experiment"),
        ]
        keys = ("max_seq_len", "max_length")
        yield Breach("no-prompt-room", "prompt-gets-the-rest", title, cause, keys, remedies, category="sequence-length")


BUFFER_RULES = (
    _buffer_makes_batches,
    _timesteps_reach_an_update,
    _accumulation_is_possible,
    _groups_are_whole,
    _model_parallel_divides,
    _first_scripts_run,
    _boosted_scripts_start,
)


def buffer_split(buffer: Buffer) -> BatchSplit:
    return BatchSplit(
        world_size=if_known(lambda: buffer.world),
        data_parallel=if_known(lambda: buffer.data_parallel),
        prompts_per_step=if_known(lambda: buffer.samples * buffer.data_parallel // buffer.group),
        samples_per_step=if_known(lambda: buffer.samples * buffer.data_parallel),
        updates_per_step=if_known(lambda: buffer.updates),
        micro_batch_per_gpu=if_known(lambda: buffer.micro),
        grad_accumulation=if_known(lambda: buffer.accumulation),
        tree=if_known(lambda: tuple(_tree(buffer))) or (),
    )


def _tree(buffer: Buffer) -> Iterator[SplitLevel]:
    config, rounds, epochs = buffer.config, buffer.config.size(buffer.rounds_key), buffer.config.size(buffer.epochs_key)
    if buffer.has_timesteps:
        text = f"{config.size('num_episodes'):,} episodes x {config.size('max_timesteps'):,} timesteps"
        note = (
            f"A timestep is one generation. Only num_episodes x max_timesteps matters: {buffer.generations:,} in all."
        )
        yield SplitLevel(text, 0, ("num_episodes", "max_timesteps"), note=note)
        note = "It trains after every update_timesteps generations, counted across episodes, then empties the buffer."
        yield SplitLevel(f"{buffer.steps:,} steps of {rounds:,} timesteps", 1, ("update_timesteps",), note=note)
    else:
        note = "An episode is a step: num_collect_steps generations, then num_update_steps epochs over them."
        yield SplitLevel(
            f"{buffer.steps:,} episodes of {rounds:,} rounds", 0, ("num_episodes", buffer.rounds_key), note=note
        )
    depth, ranks = 1 + buffer.has_timesteps, if_known(lambda: buffer.data_parallel)
    note = f"Each generation takes {config.size(buffer.prompts_key)} prompts a GPU ({buffer.prompts_key})."
    keys = ("nproc_per_node", buffer.prompts_key, "num_generations", "inference_batch_size", "tp")
    text = f"{ranks or '?'} {'GPUs' if buffer.model_parallel == 1 else 'replicas'} x {buffer.samples:,} samples"
    yield SplitLevel(text, depth, tuple(key for key in keys if key in config), note=note)
    text = f"{epochs} epoch{'s' * (epochs > 1)} x {buffer.samples // buffer.micro} batches of {buffer.micro}"
    yield SplitLevel(text, depth + 1, (MICRO, buffer.epochs_key), note=f"{buffer.epochs_key} passes over the buffer.")
    if buffer.accumulation > 1:
        note = "" if buffer.passes % buffer.accumulation == 0 else "Gradients are carried into the next episode."
        yield SplitLevel(
            f"{buffer.updates:.3g} update{'s' * (buffer.updates != 1)} of {buffer.accumulation} batches",
            depth + 2,
            (ACCUMULATION,),
            note=note,
        )
