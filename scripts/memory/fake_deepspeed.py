"""DeepSpeed's own engine on fake tensors. The `meta` device stands for the GPU, so that offloading shows."""

import contextlib
import logging
import os
from unittest import mock

import torch
import torch.distributed as dist

# With an index, to tell it from the plain `meta` tensors in which DeepSpeed keeps shapes.
GPU = torch.device("meta:0")


def _convert(module, conversion, recurse=True):
    """As `Module.to` does for real parameters. It can't swap fake ones that are being watched."""
    for parameter in module.parameters():
        parameter.data = conversion(parameter.data)
    return module


@contextlib.contextmanager
def accelerator():
    """Call it inside a process group, in a process that is used for nothing else."""
    place = {"DS_ACCELERATOR": "cpu", "LOCAL_RANK": "0", "LOCAL_SIZE": "1"}
    with mock.patch.dict(os.environ, place, RANK=str(dist.get_rank()), WORLD_SIZE=str(dist.get_world_size())):
        import deepspeed

        logging.getLogger("DeepSpeed").setLevel(logging.ERROR)
        answers = dict.fromkeys(("device_name", "current_device", "current_device_name"), lambda *_: str(GPU))
        with (
            mock.patch.multiple(
                deepspeed.accelerator.get_accelerator(),
                **answers,
                on_accelerator=lambda tensor: tensor.device == GPU,
                pin_memory=lambda tensor, *_, **__: tensor,
                communication_backend_name=lambda: "fake",
                available_memory=lambda *_: 2**40,
                create_op_builder=lambda _: None,
            ),
            mock.patch("deepspeed.runtime.zero.partitioned_param_coordinator.assert_ints_same_as_other_ranks"),
            mock.patch.object(torch.nn.Module, "_apply", _convert),
            # Autocast is off, but asking about it for the `meta` device raises.
            mock.patch("torch.get_autocast_dtype", return_value=torch.bfloat16),
            mock.patch("torch.is_autocast_enabled", return_value=False),
            mock.patch("torch.autocast", return_value=contextlib.nullcontext()),
        ):
            deepspeed.init_distributed("fake", dist_init_required=False)
            yield


def engine(case, model, micro_batches):
    import deepspeed

    def placed(offload):
        return {"device": "cpu" if offload == "always" else "none"}

    zero = {
        "stage": int(case.sharding[-1]),
        "reduce_bucket_size": case.bucket_elements,
        "overlap_comm": case.overlaps_reduction,
        "offload_optimizer": placed(case.offload_optimizer),
        "offload_param": placed(case.offload_weights),
    }
    config = {
        "train_micro_batch_size_per_gpu": case.sequences,
        "gradient_accumulation_steps": micro_batches,
        "gradient_clipping": 1.0,
        "bf16": {"enabled": True},
        "data_types": {"grad_accum_dtype": case.gradient_dtype},
        "zero_force_ds_cpu_optimizer": False,
        "zero_optimization": zero,
    }
    if case.sharding == "zero3":
        # As `zero.Init` does, in which the trainers load a model. Otherwise autograd keeps every gathered weight.
        torch.nn.functional.linear = deepspeed.runtime.zero.linear.zero3_linear_wrap
    optimizer = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], foreach=False)
    return deepspeed.initialize(model=model, optimizer=optimizer, config=config, dist_init_required=False)[0]
