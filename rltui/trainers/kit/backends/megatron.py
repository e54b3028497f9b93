"""What Megatron asks of its parallel sizes, whichever trainer passes them on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rltui.trainers.checks import divisors
from rltui.trainers.kit.backends.parallel import gpus_form_groups, heads_split, other_sizes
from rltui.trainers.kit.problems import Problem, nearest, setting
from rltui.trainers.trainer import NotModelledError

if TYPE_CHECKING:
    from rltui.trainers.kit.layout import Layout
    from rltui.workload.model import ModelShape

UNEVEN_STAGE_FLAGS = (
    "pipeline_model_parallel_layout",
    "account_for_embedding_in_pipeline_split",
    "account_for_loss_in_pipeline_split",
)
"""With any of these, the stages need not divide the layers."""

_GRID = "Megatron's initialize_model_parallel"
_CONFIG = "Megatron's TransformerConfig"


def optimizer_is_on_the_host(cpu_offload: object, fraction: object) -> bool:
    """From the values of `optimizer_cpu_offload` and `optimizer_offload_fraction`."""
    if cpu_offload and fraction != 1:
        raise NotModelledError("an optimizer that is partly on the host isn't modelled")
    return bool(cpu_offload)


def replicas_divide_gpus(layout: Layout[Any], name: str, grid: Sequence[str], gpus: int) -> Iterator[Problem]:
    """`grid` has the keys of the tensor, pipeline and context sizes. `name` is the role's."""
    return gpus_form_groups(layout, name, grid, gpus, _GRID)


def expert_groups_divide_gpus(
    layout: Layout[Any], experts: str, expert_tensor: str, tensor: str, pipeline: str, gpus: int
) -> Iterator[Problem]:
    """The experts' own tensor size is the other layers' unless it is set."""
    if layout.config.size(experts, 1) > 1:
        grid = (experts, tensor if layout.config.get(expert_tensor) is None else expert_tensor, pipeline)
        yield from gpus_form_groups(layout, "expert", grid, gpus, _GRID)


def experts_split(layout: Layout[Any], model: ModelShape, key: str, gpus: int) -> Iterator[Problem]:
    if model.experts and model.experts.count % (size := layout.config.size(key, 1)):
        title = f"The model's {model.experts.count} experts don't split {size} ways"
        cause = f"{layout.short(key)} must divide the experts of a layer."
        proposals, sources = other_sizes(layout, key, gpus), ("Megatron's BaseMoELayer",)
        yield Problem("experts-split", "", title, cause, (key,), proposals, "error", "model", sources)


def tensor_size_splits_heads(layout: Layout[Any], model: ModelShape, key: str, gpus: int) -> Iterator[Problem]:
    return heads_split(layout, model, key, gpus, _CONFIG)


def stages_split_layers(
    layout: Layout[Any], model: ModelShape, key: str, gpus: int, *, virtual: str = "", ends: Sequence[str] = ()
) -> Iterator[Problem]:
    """`virtual` is the key of the virtual size. `ends` are those of the first and last stage's own layer counts."""
    config = layout.config
    stages, chunks = config.size(key, 1), config.size(virtual, 1)
    counts = [count for end in ends if (count := config.integer(end, 0))] if stages > 1 else []
    layers, middle = model.layers - sum(counts), (stages - len(counts)) * chunks
    if model.unmodelled or (layers > 0 and middle > 0 and not layers % middle) or layers == middle == 0:
        return
    proposals = [setting({virtual: None})] if chunks > 1 else []
    proposals += nearest(key, stages, (size for size in divisors(gpus) if counts or not layers % (size * chunks)))
    if ends and (last := model.layers + model.layers // -stages * (stages - 1)) > 0:
        proposals.append(setting({ends[0]: None, ends[1]: last}))
    other = " other" * bool(counts)
    yield Problem(
        "layers-split",
        "",
        f"The model's {layers}{other} layers don't split into {middle}{other} pipeline stages",
        "Megatron gives each stage the same number, apart from a first and last that are given their own.",
        (key, *filter(None, [virtual]), *ends),
        proposals,
        category="model",
        sources=("Megatron's get_num_layers_to_build",),
    )
