"""What FSDP's device mesh asks of its sizes, and what offloading everything means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rltui.trainers.kit.backends.parallel import gpus_form_groups

if TYPE_CHECKING:
    from rltui.trainers.kit.layout import Layout
    from rltui.trainers.kit.problems import Problem
    from rltui.workload.roles import Role

MESH = "torch's init_device_mesh"


def shards_of(layout: Layout[Any], key: str, gpus: int) -> int:
    """`key` is the size of a sharding group. Anything that isn't fewer than the GPUs, such as -1, means them all."""
    size = layout.config.integer(key, -1)
    return size if 0 < size < gpus else gpus


def shard_groups_divide_gpus(layout: Layout[Any], key: str, gpus: int) -> Iterator[Problem]:
    if shards_of(layout, key, gpus) < gpus:
        yield from gpus_form_groups(layout, "FSDP", (key,), gpus, MESH)


def on_the_host(role: Role) -> Role:
    """With FSDP's own CPU offload, which holds even during the update."""
    return replace(role, offload_weights="always", offload_gradients="always", offload_optimizer="always")
