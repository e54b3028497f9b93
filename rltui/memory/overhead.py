"""What a GPU holds that is no tensor. Each constant's source is in docs/memory.md."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.memory.units import Parts, part, size
from rltui.workload.hardware import GIB
from rltui.workload.roles import Engine, Role

# vLLM captures graphs for batches of up to this many sequences.
GRAPHED_SEQUENCES = 256
# A context reserves memory for each multiprocessor, so a small card's is about half as large.
SMALL_CARD_BYTES = 30 * GIB


@dataclass(frozen=True)
class Margins:
    """One end, or the middle, of the range of each term that varies with the driver, the card and the libraries."""

    context_gib: float
    communicator_gib: float
    engine_libraries_gib: float
    cuda_graphs_gib: float
    stranded: float
    """Of the temporaries: free space in the allocator's blocks that it can't give back."""
    cached: float
    """Of the temporaries: freed blocks that the allocator keeps while the card has room."""
    temporaries: float
    """How far the formulas for temporaries may be out."""
    profiled: float
    """How far the formula for the engine's profiled step may be out. A larger step leaves a smaller KV cache."""


LOW = Margins(0.2, 0.0, 0.0, 0.0, stranded=0.0, cached=0.0, temporaries=0.7, profiled=1.5)
LIKELY = Margins(0.5, 1.0, 0.7, 1.0, stranded=0.05, cached=0.25, temporaries=1.0, profiled=1.0)
HIGH = Margins(0.8, 1.4, 1.0, 3.0, stranded=0.15, cached=0.25, temporaries=1.1, profiled=0.5)


def cuda_contexts(roles: list[Role], engine: Engine | None, card_bytes: int | None, margins: Margins) -> Parts:
    apart = sum(role.own_process for role in roles) + (engine is not None and engine.own_process)
    shared = any(not role.own_process for role in roles) or (engine is not None and not engine.own_process)
    processes = apart + shared
    each = margins.context_gib / (2 if card_bytes and card_bytes < SMALL_CARD_BYTES else 1)
    formula = f"{processes} process{'es' * (processes > 1)} x {each} GiB"
    return part("CUDA context", processes * each * GIB, formula)


def _groups(role: Role) -> int:
    sizes = (role.shards, role.tensor_parallel, role.pipeline_parallel, role.sequence_parallel, role.expert_parallel)
    return sum(gpus > 1 for gpus in sizes)


def nccl_buffers(roles: list[Role], engine: Engine | None, margins: Margins, *, starting: bool = False) -> Parts:
    """A group's buffers appear when it is first used. At start-up a trainer has used only one, to load weights."""
    used = [(role.own_process, min(_groups(role), 1) if starting else _groups(role)) for role in roles]
    groups = sum(count for apart, count in used if apart) + max(
        (count for apart, count in used if not apart), default=0
    )
    if engine is not None:
        groups += (engine.tensor_parallel > 1) + (engine.pipeline_parallel > 1)
    formula = f"{groups} group{'s' * (groups > 1)} of GPUs x {margins.communicator_gib} GiB"
    return part("NCCL", groups * margins.communicator_gib * GIB, formula)


def engine_runtime(engine: Engine | None, margins: Margins) -> Parts:
    """Outside the engine's share, and not given up in sleep."""
    if engine is None:
        return []
    graphed = min(1.0, (engine.max_sequences or GRAPHED_SEQUENCES) / GRAPHED_SEQUENCES) * engine.cuda_graphs
    graphs = graphed * margins.cuda_graphs_gib
    formula = f"libraries' workspaces {margins.engine_libraries_gib} GiB + CUDA graphs {graphs:.1f} GiB"
    return part("engine runtime", (margins.engine_libraries_gib + graphs) * GIB, formula)


def allocator_slack(temporaries_gib: float, side_streams_gib: float, room: float, margins: Margins) -> Parts:
    """`room` is the share of the card that is left: PyTorch gives cached blocks back rather than fail."""
    share = margins.stranded + margins.cached * room
    formula = f"{share:.0%} of {size(temporaries_gib * GIB)} of temporaries"
    side_gib = side_streams_gib * room if margins.cached else 0.0
    if side_gib:
        formula += f" + {size(side_gib * GIB)} cached by other streams"
    return part("allocator slack", (share * temporaries_gib + side_gib) * GIB, formula)
