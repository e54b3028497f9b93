"""Splits a Llama-like model's layers with DTensor, in the layout that NeMo-RL uses."""

from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torch.distributed.tensor import Replicate, Shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, SequenceParallel, parallelize_module

NORMS = ("input_layernorm", "post_attention_layernorm")
WRAPPED = {"mlp": ("mlp",), "modules": ("mlp", "self_attn", *NORMS)}


def split(model, mesh, *, splits_activations):
    between = Shard(1) if splits_activations else Replicate()
    widening = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "mlp.gate_proj", "mlp.up_proj")
    in_a_layer = {name: ColwiseParallel() for name in widening}
    for name in ("self_attn.o_proj", "mlp.down_proj"):
        in_a_layer[name] = RowwiseParallel(output_layouts=between, use_local_output=not splits_activations)
    outside = {
        "model.embed_tokens": RowwiseParallel(
            input_layouts=Replicate(), output_layouts=between, use_local_output=not splits_activations
        ),
        "lm_head": ColwiseParallel(input_layouts=between),
    }
    if splits_activations:
        in_a_layer |= {name: SequenceParallel() for name in NORMS}
        outside["model.norm"] = SequenceParallel()
    parallelize_module(model, mesh, outside | {f"model.layers.*.{name}": style for name, style in in_a_layer.items()})


def checkpoint_modules(model, checkpointed):
    for layer in model.model.layers:
        for name in WRAPPED[checkpointed]:
            setattr(layer, name, checkpoint_wrapper(getattr(layer, name)))
