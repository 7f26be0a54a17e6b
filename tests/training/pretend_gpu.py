"""A GPU that is not there: real CPU tensors, some of which are marked as being on it.

Operations that mix marked and unmarked tensors fail, as they would on CUDA. Fake and meta tensors can't do
this for Mask R-CNN, whose shapes depend on its data.
"""

import weakref
from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

GPU = torch.device("cpu", 7)  # what a marked tensor gives as its device
_marked = weakref.WeakSet()
_INDEXING = ("index", "index_put", "index_put_", "_index_put_impl_")


class DeviceMixUp(RuntimeError):
    pass


def is_on_gpu(tensor):
    return tensor.untyped_storage() in _marked


def _tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _place(result, on_gpu):
    for tensor in _tensors(result):
        (_marked.add if on_gpu else _marked.discard)(tensor.untyped_storage())
    return result


class _Placing(TorchFunctionMode):
    """Follows what the code asks for: `.to`, `.cpu`, `.device`, `.numpy` and `device=`."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        name = getattr(func, "__name__", "")
        if name == "__get__" and func.__self__ is torch.Tensor.device and is_on_gpu(args[0]):
            return GPU
        if name in {"numpy", "__array__"} and is_on_gpu(args[0]):
            raise DeviceMixUp("NumPy can't read a tensor on the GPU")
        if name == "_parse_to":
            return func(*args, **kwargs)
        devices = [each for each in (*args, *kwargs.values()) if isinstance(each, torch.device)]
        if name == "to":
            devices += [GPU if is_on_gpu(t) else torch.device("cpu") for t in _tensors(args[1:])]
        if name == "cpu" or kwargs.get("device") == "cpu":
            devices.append(torch.device("cpu"))
        if not devices:
            return func(*args, **kwargs)
        args, kwargs = tree_map(
            lambda each: torch.device("cpu") if isinstance(each, torch.device) else each,
            (args, kwargs),
        )
        result, wanted = func(*args, **kwargs), devices[0] == GPU
        if isinstance(result, torch.Tensor) and is_on_gpu(result) != wanted:
            return _place(result.clone(), wanted)
        return result


class _Checking(TorchDispatchMode):
    """Sees every operation, and puts its results where its inputs are."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        name, inputs = func.overloadpacket.__name__, _tensors((args, kwargs))
        if name in _INDEXING and is_on_gpu(args[0]):  # indexes may stay on the CPU
            inputs = _tensors((args[0], args[2:]))
        if name == "copy_":
            inputs = inputs[:1]
        # A single number on the CPU goes with anything.
        places = {is_on_gpu(each) for each in inputs if each.ndim or is_on_gpu(each)}
        # Autograd makes its own zeros with the real device, so those can't be told from a mistake.
        if len(places) > 1 and torch._C._current_graph_task_id() < 0:
            raise DeviceMixUp(f"{func} was given tensors of both devices")
        result = func(*args, **kwargs)
        return _place(result, True) if True in places else result


@contextmanager
def pretend_gpu():
    with _Placing(), _Checking():
        yield GPU


def to_gpu(module):
    _place([*module.parameters(), *module.buffers()], True)
    return module
