"""What a job needs from the world outside its config. Trainers state it; `planning` checks it the same way for all."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from rltui.workload.roles import Lengths


@dataclass(frozen=True)
class ModelNeed:
    key: str
    path: str
    """A folder or a hub id."""
    revision: str | None = None
    """The hub's branch, tag or commit, where the launch names one."""
    is_spelt_out: bool = False
    """The launch itself gives the model's dimensions, so memory needs no config.json."""
    on_modelscope: bool = False
    """Whether an id is ModelScope's, so that Hugging Face's refusal of it means nothing."""


@dataclass(frozen=True)
class DataNeed:
    key: str
    paths: tuple[str, ...]
    """Files or folders, or one hub id."""
    split: str = "train"
    hub_allowed: bool = False
    hub_config: str | None = None
    columns: tuple[str, ...] = ()
    """Columns whose absence crashes the trainer."""
    prompt_column: str | None = None
    """Holds a string, or chat messages. None where the user's own code builds the prompt."""
    chat_template: bool = True
    """Whether the trainer applies the model's template; a string is then one user message."""
    prompt_format: str = "{}"
    """Text that the trainer puts around a string prompt, as for `str.format`."""
    system_prompt: str | None = None
    minimum_rows: int | None = None
    minimum_rows_key: str | None = None
    overlong: Literal["crash", "cut", "dropped", "no-room", "kept"] = "kept"
    """What happens to a prompt longer than `length_limit`."""
    length_limit: int | None = None
    length_key: str | None = None
    overlong_remedy: Mapping[str, object] = field(default_factory=dict)
    """Settings that make the trainer drop such prompts rather than crash."""


@dataclass(frozen=True)
class Insertion:
    file: str
    """One of the launch's files."""
    offset: int
    text: str


@dataclass(frozen=True)
class CheckpointNeed:
    saves: bool | None
    save_key: str
    start_saving: Mapping[str, object] = field(default_factory=dict)
    """Settings that would make it save."""
    folder: str | None = None
    folder_key: str | None = None
    step_glob: str | None = None
    """Matches a checkpoint within `folder`, with `*` for its step: `global_step_*`."""
    complete_marker: str | None = None
    """A file in `folder` whose `global_step`, or else last number, is the step of the last whole checkpoint."""
    kept: int | None = None
    resumes: Literal["automatically", "when-told", "never"] = "never"
    resume_with: Mapping[str, object] = field(default_factory=dict)
    """Settings that make it resume; `{checkpoint}` in a value stands for the latest one's path."""
    start_afresh: Mapping[str, object] = field(default_factory=dict)
    same_gpu_count: bool = True
    """Whether resuming needs the GPU count that saved the checkpoint."""
    whole_with: tuple[str, ...] = ()
    """What a checkpoint must hold to be whole, such as the file that is written last. JSON must parse."""
    resume_code: Insertion | None = None
    """For code that could resume but never asks to: what it lacks in order to, given `resume_with`."""


@dataclass(frozen=True)
class Needs:
    models: tuple[ModelNeed, ...] = ()
    """The actor's comes first."""
    data: tuple[DataNeed, ...] = ()
    """The training set comes first."""
    lengths: Lengths | None = None
    length_keys: tuple[str, ...] = ()
    gpus_per_node: int | None = None
    """GPUs that must be visible on a node, the engine's included. Zero for a job on CPU."""
    nodes: int | None = 1
    gpu_keys: tuple[str, ...] = ()
    bf16: bool = False
    flash_attention: bool = False
    engine: Literal["vllm", "sglang"] | None = None
    packages: tuple[str, ...] = ()
    """Other distributions that this config imports, such as `deepspeed`."""
    uses_ray: bool = False
    checkpoints: CheckpointNeed | None = None
    log_to_console: Mapping[str, object] = field(default_factory=dict)
    """Settings that would print metrics; empty when they are printed already."""
    total_steps: int | None = None
    experiment: str | None = None
    outputs: Mapping[str, str] = field(default_factory=dict)
    """Folders that it writes results to even if it saves no checkpoint, by the key that names each."""
