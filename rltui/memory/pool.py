"""The phases of one pool of GPUs, under one set of assumptions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rltui.memory import buffers, overhead, passes
from rltui.memory import engine as rollout
from rltui.memory.lengths import Sequences
from rltui.memory.overhead import Margins
from rltui.memory.parameters import role_slice
from rltui.memory.state import SHARDS_WEIGHTS, Activity, State, label
from rltui.memory.units import BYTES, Parts, fullest, params, part, total_gib
from rltui.workload.estimate import Phase, PhaseName
from rltui.workload.hardware import GIB, Gpu
from rltui.workload.roles import Role, Workload

OTHER_PROCESSES = "other processes"


class Pool:
    def __init__(
        self, name: str, workload: Workload, states: list[State], gpu: Gpu | None, lengths: Sequences, margins: Margins
    ) -> None:
        self.name, self.workload, self.lengths, self.margins = name, workload, lengths, margins
        self.states = [state for state in states if state.role.pool == name]
        self.actor = next((state for state in self.states if state.role.kind == "actor"), None)
        engine = workload.engine
        self.engine = engine if engine and engine.kind != "transformers" and engine.pool == name else None
        self.total_bytes = gpu.total_bytes if gpu else None
        self.others = part(OTHER_PROCESSES, (gpu and gpu.used_bytes) or 0, "held now, as NVML reports it")
        roles = [state.role for state in self.states]
        contexts = overhead.cuda_contexts(roles, self.engine, self.total_bytes, margins)
        self.runtime = contexts + overhead.nccl_buffers(roles, self.engine, margins)
        self.runtime += overhead.engine_runtime(self.engine, margins)
        self.taken_at_start = self._weights_at_start() + contexts + self.others
        self.taken_at_start += overhead.nccl_buffers(roles, self.engine, margins, starting=True)
        self.cache = self.size_cache(margins.profiled)
        self.cache_parts = self.cache.parts if self.cache else []
        self.sleeping_engine = rollout.asleep(self.engine, self.cache_parts) if self.engine else []
        self.train_allocated_gib = 0.0
        self.phases = tuple(self._phases())

    def size_cache(self, profiled: float) -> rollout.Cache | None:
        if self.engine is None or not self.total_bytes:
            return None
        return rollout.kv_cache(self.engine, self.total_bytes, total_gib(self.taken_at_start) * GIB, profiled)

    def _weights_at_start(self) -> Parts:
        """torch's AdamW allocates nothing until its first step, so the engine starts beside the weights alone."""
        return [each for state in self.states for each in state.weights.on_gpu("generating")]

    def _resident(self, active: State | None, activity: Activity, rest: Activity = "waiting") -> Parts:
        return [each for state in self.states for each in state.on_gpu(activity if state is active else rest)]

    def _phase(self, name: PhaseName, lasting: Parts, temporaries: Parts, computing: Role | None = None) -> Phase:
        """A role that is `computing` allocates and frees over and over, which leaves slack in the allocator."""
        parts = lasting + temporaries
        temporary_gib = total_gib(temporaries)
        if self.margins.temporaries != 1:
            parts = lasting + part("temporaries", temporary_gib * self.margins.temporaries * GIB, "an end of the range")
        if computing:
            room = max(0.0, 1 - total_gib(parts) * GIB / self.total_bytes) if self.total_bytes else 1.0
            parts += overhead.allocator_slack(
                temporary_gib, total_gib(buffers.side_streams(computing)), room, self.margins
            )
        return Phase(name, self.name, (*parts, *self.runtime, *self.others))

    def _training_phase(self, name: PhaseName, role: Role, lasting: Parts, temporaries: Parts) -> Phase:
        self.train_allocated_gib = max(self.train_allocated_gib, total_gib(lasting) + total_gib(temporaries))
        return self._phase(name, lasting + self.sleeping_engine, temporaries, role)

    def _phases(self) -> Iterator[Phase]:
        yield self._start_up()
        yield from self._weight_sync()
        yield from self._rollout()
        yield from self._log_probs()
        yield from self._updates()
        if self.actor and self.workload.saves_checkpoints:
            lasting = self._resident(self.actor, "inferring") + self.sleeping_engine
            yield self._phase("checkpoint", lasting, _whole_unit(self.actor.role, "saved"))

    def _start_up(self) -> Phase:
        instants = [self._weights_at_start() + (rollout.engine_weights(self.engine) if self.engine else [])]
        loaded: Parts = []
        for state in self.states:
            instants.append(loaded + state.weights.on_gpu("inferring") + _whole_unit(state.role, "loaded"))
            loaded = loaded + state.weights.on_gpu("waiting")
        return self._phase("start-up", fullest(*instants), [])

    def _weight_sync(self) -> Iterator[Phase]:
        engine = self.workload.engine
        if self.actor is None or engine is None or engine.kind == "transformers" or engine.sync == "none":
            return
        lasting = self._resident(None, "generating", "generating")
        if not self.actor.weights.on_gpu("generating"):
            lasting = self.actor.weights.on_gpu("inferring") + lasting
        if self.engine:
            awake = engine.cache_awake_in_sync or engine.sleep == "never"
            lasting += rollout.engine_weights(engine) + (self.cache_parts if awake else [])
        yield self._phase("weight-sync", lasting, rollout.sync_buffers(self.actor.role, engine))

    def _rollout(self) -> Iterator[Phase]:
        engine = self.workload.engine
        if self.engine and self.cache:
            lasting = self._resident(None, "generating", "generating") + rollout.engine_weights(self.engine)
            yield self._phase(
                "rollout", lasting + self.cache_parts, rollout.engine_activations(self.engine, self.lengths)
            )
        elif self.actor and engine and engine.kind == "transformers":
            temporaries = rollout.generating_in_place(self.actor.role, engine, self.lengths)
            yield self._phase("rollout", self._resident(self.actor, "inferring"), temporaries, self.actor.role)

    def _log_probs(self) -> Iterator[Phase]:
        """Whichever model's pass is the fullest: they run one after another."""
        phases = [
            self._training_phase(
                "log-probs",
                state.role,
                self._resident(state, "inferring"),
                _labelled(state.role, passes.inference(state.role, state.role.infer, self.lengths)),
            )
            for state in self.states
            if state.role.infer
        ]
        if phases:
            yield max(phases, key=lambda phase: phase.gib)

    def _updates(self) -> Iterator[Phase]:
        for state in sorted(self.states, key=lambda state: state.role.kind == "actor"):
            if state.role.train:
                gradients, temporaries = passes.update(state, state.role.train, self.lengths)
                name: PhaseName = "actor-update" if state.role.kind == "actor" else "critic-update"
                yield self._training_phase(name, state.role, self._resident(state, "training") + gradients, temporaries)


def _labelled(role: Role, parts: Parts) -> Parts:
    return parts if role.kind == "actor" else [replace(each, name=label(role, each.name)) for each in parts]


def _whole_unit(role: Role, verb: str) -> Parts:
    """Sharded weights are loaded and saved a layer at a time."""
    if role.sharding not in SHARDS_WEIGHTS or role.shards == 1:
        return []
    held, width = role_slice(role), BYTES[role.weight_dtype]
    count = max(held.layer, held.embedding)
    return part("one layer", count * width, f"{params(count)} x {width} bytes, whole while {verb}")
