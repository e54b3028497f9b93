"""A typical job, for tests to vary."""

from dataclasses import replace

from rltui.facts.models.config import shape_from_config
from rltui.facts.models.names import bundled_shapes
from rltui.workload.hardware import GIB, Gpu
from rltui.workload.roles import Engine, Lengths, Pass, Role, Workload

H100 = Gpu(0, "H100", 80 * GIB)


def shape(name):
    return shape_from_config(name, bundled_shapes()[name]["config"], "bundled")


QWEN_7B = shape("Qwen2.5-7B")
CAPS = Lengths(1024, 1024, 2048)
BATCH = Pass(sequences=4, log_probs="in-place")


def grpo(model=QWEN_7B, lengths=CAPS, batch=BATCH, engine=None, others=(), **actor):
    """FSDP on 8 GPUs, with a vLLM that sleeps. `engine` and the keywords change the engine's and the actor's fields."""
    role = Role("actor", model, "fsdp", shards=8, checkpointing=True, train=batch, infer=batch)
    rollout = Engine("vllm", model, share=0.5, sleep="to-host", max_length=lengths.total)
    return Workload((replace(role, **actor), *others), lengths, replace(rollout, **engine or {}), gpus_per_node=8)


def phase(result, name):
    (found,) = (each for each in result.phases if each.name == name)
    return found


def parts(result, name):
    return {part.name: part.gib for part in phase(result, name).parts}
