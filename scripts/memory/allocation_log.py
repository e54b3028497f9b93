"""Records what a program allocates and frees on a GPU that isn't there: tensors have sizes and no contents."""

import contextlib
import weakref
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor._sharding_prop import ShardingPropagator
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves


class AllocationLog(TorchDispatchMode):
    """`events` holds (block, bytes) for an allocation on `device`, and (block, 0) for its release."""

    def __init__(self, device):
        super().__init__()
        self.device, self.events, self.held, self.paused = device, [], {}, False

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation is torch.ops.aten._local_scalar_dense.default and getattr(args[0], "constant", None) is None:
            # Every norm is finite, and no flag of an overflow is raised.
            return 1.0 if args[0].is_floating_point() else 0
        if operation is torch.ops.aten.gt.Scalar and args[0].dim() == 0 and args[1] == 0:
            return torch.tensor(data=True)  # And every norm is above zero.
        if any(kind is not FakeTensor and kind is not torch.Tensor for kind in types):
            return NotImplemented  # A DTensor comes back as operations on its shards.
        result = operation(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            if isinstance(tensor, FakeTensor) and tensor.fake_device == self.device and not self.paused:
                self.note(tensor.untyped_storage())
        return result

    def note(self, storage):
        block, size = storage._cdata, storage.nbytes()
        if block not in self.held:
            self.held[block] = 0
            weakref.finalize(storage, self._forget, block)
        if self.held[block] != size:
            self.events += [(block, 0)] * bool(self.held[block]) + [(block, size)] * bool(size)
            self.held[block] = size

    def _forget(self, block):
        if self.held.pop(block):
            self.events.append((block, 0))


def _set_data(tensor, value):
    """A fake tensor's device doesn't follow its data by itself."""
    torch._C.TensorBase.data.__set__(tensor, value)
    tensor.fake_device = value.device


@contextlib.contextmanager
def recording(device):
    log, resize = AllocationLog(device), torch.UntypedStorage.resize_
    infer, join = ShardingPropagator._propagate_tensor_meta_non_cached, DeviceMesh._concatenate

    def noted_resize(storage, size):
        resize(storage, size)
        if storage._cdata in log.held:
            log.note(storage)
        return storage

    def infer_unnoted(*given):
        """DTensor works out a result's shape by running the operation on whole fake tensors."""
        with mock.patch.object(log, "paused", new=True):
            return infer(*given)

    def join_real_meshes(meshes):
        with _disable_current_modes():
            return join(meshes)

    with (
        mock.patch.object(DeviceMesh, "_concatenate", join_real_meshes),
        mock.patch.object(ShardingPropagator, "_propagate_tensor_meta_non_cached", infer_unnoted),
        mock.patch.object(FakeTensor, "data", property(torch._C.TensorBase.data.__get__, _set_data), create=True),
        mock.patch.object(torch.UntypedStorage, "resize_", noted_resize),
        FakeTensorMode(allow_non_fake_inputs=True),
        log,
    ):
        yield log
