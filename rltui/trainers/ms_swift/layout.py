"""An ms-swift job apart from its batch: its processes, its tuner and where vLLM runs."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.processes import Processes, count_processes, visible_gpus
from rltui.trainers.ms_swift.command import MEGATRON, Command, command_or_usual
from rltui.trainers.ms_swift.layers import DEVICES, NODES, PROCESSES, Recipe
from rltui.trainers.ms_swift.releases import SwiftRelease
from rltui.workload.batch import BatchSplit

ENGINE_PARALLEL, ENGINE_SHARE, ENGINE_LENGTH = (
    "vllm_tensor_parallel_size",
    "vllm_gpu_memory_utilization",
    "vllm_max_model_len",
)
_ONLY_COLOCATED = (ENGINE_PARALLEL, ENGINE_SHARE, ENGINE_LENGTH, "sleep_level", "offload_model", "offload_optimizer")


class Swift(Layout[SwiftRelease]):
    """By itself it is a launch that gets no split. `steps` has a subclass for each of the two GRPO trainers."""

    @cached_property
    def command(self) -> Command:
        return command_or_usual(self.job.launch)

    @property
    def on_megatron(self) -> bool:
        return self.release.program == MEGATRON

    @property
    def label(self) -> str:
        return f"ms-swift {self.release.version}" if self.release.version else "This ms-swift"

    @property
    def uses_ray(self) -> bool:
        return self.config.values.get("use_ray") not in (None, False)

    @property
    def unplanned(self) -> str | None:
        """Why it gets no split, as the rest of a sentence."""
        command, kind = self.command, self.config.values.get("rlhf_type")
        recipe = next((layer.file for layer in self.config.layers if isinstance(layer, Recipe)), None)
        if command.subcommand != "rlhf":
            return f"`{command.program} {command.subcommand}` is not reinforcement learning"
        if command.sets_own_arguments:
            return "the script builds ms-swift's arguments itself"
        if self.uses_ray:
            return "ms-swift's Ray mode places its own workers, which isn't modelled"
        if recipe and not recipe.readable:
            return f"its settings are in {recipe.name}, which can't be read"
        if not isinstance(kind, str):
            return "its rlhf_type is unknown"
        if kind != "grpo":
            return f"rlhf_type is {kind}, and only grpo is planned"
        if not self.has("megatron_batch" if self.on_megatron else "checks_train_batch") or not self.knows(
            "generation_batch_size"
        ):
            return "this source doesn't size its batches as ms-swift 3.5.2 and later do"
        return None

    def split(self) -> BatchSplit:
        return BatchSplit()

    # Processes.

    @cached_property
    def processes(self) -> Processes:
        if self.uses_ray:
            raise UnusableValueError("use_ray")
        if self.command.launcher:
            return count_processes(self.job, self.command.launcher)
        written = self.config.get(PROCESSES)
        if written is None and self.job.launch.kind in ("yaml", "trace"):
            raise UnusableValueError(PROCESSES)
        per_node = self.visible if written in ("gpu", "auto") else self.config.size(PROCESSES, 1)
        return Processes(per_node, self.config.size(NODES, 1), (PROCESSES, NODES))

    @property
    def visible(self) -> int:
        """GPUs on one node."""
        listed, launch = self.config.get(DEVICES), self.job.launch
        is_hidden = launch.in_container or launch.kind == "trace"
        # Other accelerators have variables of their own.
        if "ASCEND_RT_VISIBLE_DEVICES" in self.job.environment or (listed is None and is_hidden):
            raise UnusableValueError(DEVICES)
        return visible_gpus(self.job) if listed is None else len(str(listed).rstrip(",").split(","))

    @property
    def spreads_model(self) -> bool:
        """With two or more GPUs for each process, it loads the model with a `device_map`."""
        is_off = self.on_megatron or self.job.environment.get("SWIFT_SINGLE_DEVICE_MODE") == "1"
        return not is_off and self.visible // self.processes.per_node > 1

    def only_devices(self, count: int) -> dict[str, object]:
        """The change that shows it that many GPUs, keeping those that are listed already."""
        listed, visible = self.config.values.get(DEVICES), if_known(lambda: self.visible)
        if visible in (None, count) or (listed is None and count > (visible or 0)):
            return {}
        own = [] if listed is None else str(listed).rstrip(",").split(",")
        more = [str(index) for index in range(2 * count) if str(index) not in own]
        return {DEVICES: ",".join([*own, *more][:count])}

    def resized(self, per_node: int, nodes: int) -> dict[str, object]:
        count = self.processes
        if self.command.launcher:
            return count.resized(per_node, nodes) | self.only_devices(per_node)
        return {PROCESSES: per_node} | ({NODES: nodes} if nodes != count.nodes else {}) | self.only_devices(per_node)

    # The model and the engine.

    @property
    def tuner_key(self) -> str:
        """Where a release has both names, the old one wins if it is given."""
        is_old = self.config.values.get("train_type") is not None and "train_type" in self.release.own_fields
        return "train_type" if is_old else "tuner_type"

    @property
    def tuner(self) -> str:
        return self.config.text(self.tuner_key)

    @property
    def has_teacher(self) -> bool:
        return bool(self.config.get("teacher_model") or self.config.get("teacher_model_server"))

    @property
    def names_server(self) -> bool:
        return bool(self.config.get("vllm_server_host") or self.config.get("vllm_server_base_url"))

    @property
    def placement(self) -> Literal["none", "colocate", "server"]:
        if not self.config.flag("use_vllm"):
            return "none"
        mode = self.config.get("vllm_mode")
        # Before the mode had to be given, a server's address decided it.
        is_heeded = mode is not None and (self.on_megatron or self.has("needs_vllm_mode"))
        return "server" if (mode == "server" if is_heeded else self.names_server) else "colocate"

    @property
    def response_key(self) -> str:
        older = () if self.on_megatron else ("response_length", "max_new_tokens")
        return next((key for key in older if self.config.values.get(key)), "max_completion_length")

    def optional_size(self, key: str) -> int | None:
        return None if self.config.get(key) is None else self.config.size(key)

    # What the kit asks.

    def can_turn(self, key: str) -> bool:
        return key in self.config or key.startswith("deepspeed.")

    def situations(self) -> Collection[str]:
        return (self.release.program,)

    def shows(self, name: str) -> bool:
        if self.unplanned:
            return name in ("model", "dataset", "rlhf_type") and self.key(name) in self.config.origins
        if name in ("train_type", "tuner_type"):
            return name == self.tuner_key
        if name in _ONLY_COLOCATED and if_known(lambda: self.placement) != "colocate":
            return False
        if name == "lora_rank" and if_known(lambda: self.tuner) == "full":
            return False
        return self.knows(name)

    def choices(self, name: str) -> tuple[object, ...]:
        flag = self.release.flags.by_key.get(self.key(name))
        return flag.choices if flag else ()
