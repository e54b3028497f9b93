"""A Ray cluster's nodes, a job's actors, and why its placement groups wait, from the state API."""

from __future__ import annotations

from collections import Counter
from typing import Any, Iterable, Mapping, Sequence

from rltui.agent.storage.records import Record

Resources = Mapping[str, float]
MOST_LISTED = 1000


def describe_cluster(address: str, headers: Mapping[str, str], driver_id: str | None) -> Record:
    from ray.util.state import StateApiClient
    from ray.util.state.common import ListApiOptions, StateResource

    client = StateApiClient(address, headers={"Content-Type": "application/json", **headers})

    def listed(kind: str, *filters: tuple[str, str, str]) -> list[Any]:
        options = ListApiOptions(limit=MOST_LISTED, timeout=10, filters=list(filters), detail=kind != "nodes")
        return list(client.list(StateResource(kind), options, raise_on_missing_output=False))

    nodes = listed("nodes")
    addresses = {node.node_id: node.node_ip for node in nodes}
    actors = listed("actors", ("job_id", "=", driver_id)) if driver_id else []
    groups = listed("placement_groups", ("state", "!=", "REMOVED")) if driver_id else []
    capacities = [node.resources_total for node in nodes if node.state == "ALIVE"]
    reserved = _total(bundle for group in groups if group.state == "CREATED" for bundle in _bundles(group))
    pending = [group for group in groups if group.creator_job_id == driver_id and group.state != "CREATED"]
    return {
        "nodes": [
            {"address": node.node_ip, "state": node.state, "cpus": _count(node, "CPU"), "gpus": _count(node, "GPU")}
            for node in nodes
        ],
        "actors": [
            {
                "name": actor.name or actor.class_name,
                "state": actor.state,
                "node": addresses.get(actor.node_id),
                "pid": actor.pid or None,
                "gpus": _gpus_of(actor.required_resources or {}),
            }
            for actor in actors
        ],
        "waiting": why_waiting(_bundles(pending[0]), capacities, reserved) if pending else None,
    }


def why_waiting(bundles: Sequence[Resources], nodes: Sequence[Resources], reserved: Resources) -> str:
    wanted, capacity = _total(bundles), _total(nodes)
    for name in sorted(wanted, key=lambda name: name != "GPU"):
        asks, has = f"A placement group needs {wanted[name]:g} {name}", capacity.get(name, 0)
        if wanted[name] > has:
            return f"{asks}, and the cluster has {has:g}."
        largest = max(bundle.get(name, 0) for bundle in bundles)
        roomiest = max((node.get(name, 0) for node in nodes), default=0)
        if largest > roomiest:
            return f"A placement group needs {largest:g} {name} on one node, and the largest has {roomiest:g}."
        if wanted[name] > has - reserved.get(name, 0):
            return f"{asks}, and other groups hold {reserved[name]:g} of the cluster's {has:g}."
    # The state API doesn't give a group's strategy, so these two can only be possibilities.
    for name, amount in wanted.items():
        roomiest = max((node.get(name, 0) for node in nodes), default=0)
        if amount > roomiest:
            return f"A placement group needs {amount:g} {name}, perhaps on one node; the largest has {roomiest:g}."
    asks = ", ".join(f"{amount:g} {name}" for name, amount in wanted.items())
    return f"A placement group waits for {asks}, which other actors or tasks may hold."


def _bundles(group: Any) -> list[Resources]:
    return [bundle["unit_resources"] for bundle in group.bundles or ()]


def _total(amounts: Iterable[Resources]) -> Resources:
    total: Counter[str] = Counter()
    for amount in amounts:
        total.update(amount)
    return total


def _count(node: Any, name: str) -> float:
    return float((node.resources_total or {}).get(name, 0))


def _gpus_of(required: Resources) -> float:
    # Inside a placement group the same GPUs are listed twice, as GPU_group_ID and GPU_group_INDEX_ID.
    return max((amount for name, amount in required.items() if name.partition("_group_")[0] == "GPU"), default=0.0)
