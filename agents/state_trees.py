"""Store an algorithm's state without pickle, as JSON and named arrays.

A state is a tree. In its JSON form, None, numbers and text stand for themselves, and every other
value is a pair `[tag, content]`. A value keeps its exact type and memory layout, or is refused.
"""

import sys
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from ..formats.errors import InputError
from ..game.arrays import Numbers

# Each named array takes room in a safetensors header, so further arrays go into the JSON itself.
_MAX_NAMED_ARRAYS = 10_000
_MAPPINGS: dict[str, Any] = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple}
_TAGS = {container: tag for tag, container in (_MAPPINGS | _SEQUENCES).items()}


def flatten(value: Any, arrays: dict[str, Numbers], place: str = "state") -> Any:
    """Move a tree's arrays into `arrays`, and return the rest in its JSON form.

    `place` is the path to `value`, for errors.
    """
    kind, torch = type(value), sys.modules.get("torch")
    if value is None or kind in (bool, int, float, str):
        return value
    if _TAGS.get(kind) in _MAPPINGS:
        pairs = [[flatten(x, arrays, f"{place}.{pair[0]}") for x in pair] for pair in value.items()]
        return [_TAGS[kind], pairs]
    if kind in _TAGS:
        return [_TAGS[kind], [flatten(x, arrays, f"{place}[{n}]") for n, x in enumerate(value)]]
    if isinstance(value, np.generic) and (_is_real(value) or kind is np.str_):
        return ["scalar", [value.dtype.str, value.item()]]
    if kind is np.ndarray and _is_real(value):
        return ["array", _flatten_array(value, arrays)]
    if torch and kind in (torch.Tensor, torch.nn.Parameter) and _is_dense_and_real(torch, value):
        return _flatten_tensor(torch, value, arrays)
    what = f"{kind.__name__} of {value.dtype}" if hasattr(value, "dtype") else kind.__name__
    raise InputError(
        f"cannot save {place}, because its type ({what}) would not survive. A state may hold plain "
        "dicts, lists and tuples, OrderedDicts, Counters, numbers, text, and dense arrays or "
        "tensors of real numbers. Convert it in state_dict(), and back in load_state_dict()"
    )


def unflatten(value: Any, array_named: Callable[[str], Numbers]) -> Any:
    """Return the tree that `flatten` was given. `array_named` fetches one of its arrays."""
    if not isinstance(value, list):
        return value
    tag, content = value
    if tag in _MAPPINGS:
        pairs = ((unflatten(key, array_named), unflatten(x, array_named)) for key, x in content)
        return _MAPPINGS[tag](dict(pairs))
    if tag in _SEQUENCES:
        return _SEQUENCES[tag](unflatten(item, array_named) for item in content)
    if tag == "scalar":
        return np.dtype(content[0]).type(content[1])
    if tag == "array":
        return _unflatten_array(content, array_named)
    import torch

    if tag == "tensor":
        return torch.from_numpy(_unflatten_array(content, array_named))
    if tag == "bits":
        bits = torch.from_numpy(_unflatten_array(content[1], array_named))
        return bits.view(vars(torch)[content[0]])
    if tag == "parameter":
        return torch.nn.Parameter(unflatten(content[1], array_named), content[0])
    if tag == "leaf":
        return unflatten(content, array_named).requires_grad_()
    raise ValueError(f"unknown tag {tag!r}")


def _is_real(array: Any) -> bool:
    return array.dtype.kind in "biuf" and array.itemsize <= 8


def _is_dense_and_real(torch: Any, tensor: Any) -> bool:
    return tensor.layout == torch.strided and not (tensor.is_quantized or tensor.is_complex())


def _flatten_tensor(torch: Any, tensor: Any, arrays: dict[str, Numbers]) -> list[Any]:
    """Store a tensor as an array. A float type that NumPy lacks is stored as its bits."""
    plain = tensor.detach().cpu()
    if plain.is_floating_point() and plain.itemsize < 4 and plain.dtype != torch.float16:
        bits = plain.view(torch.int16 if plain.itemsize == 2 else torch.int8).numpy()
        stored = ["bits", [str(plain.dtype).removeprefix("torch."), _flatten_array(bits, arrays)]]
    else:
        stored = ["tensor", _flatten_array(plain.numpy(), arrays)]
    if isinstance(tensor, torch.nn.Parameter):
        return ["parameter", [tensor.requires_grad, stored]]
    return ["leaf", stored] if tensor.requires_grad and tensor.is_leaf else stored


def _flatten_array(array: Numbers, arrays: dict[str, Numbers]) -> Any:
    """Store an array with its axes in their order in memory, and note that order if it is unusual.

    The order matters: sums depend on it in their last bits, and a fused optimiser assumes that its
    averages are laid out like the weights.
    """
    axes = list(range(array.ndim))
    if not array.flags.c_contiguous and all(array.strides):
        axes.sort(key=lambda axis: -abs(array.strides[axis]))
    ordered = np.asarray(array.transpose(axes), order="C")
    content: Any = f"state/{len(arrays)}"
    if len(arrays) < _MAX_NAMED_ARRAYS:
        arrays[content] = ordered
    else:
        content = [ordered.dtype.str, ordered.shape, b64encode(ordered.tobytes()).decode()]
    return content if axes == sorted(axes) else {"axes": axes, "stored": content}


def _unflatten_array(content: Any, array_named: Callable[[str], Numbers]) -> Numbers:
    if isinstance(content, str):
        return array_named(content)
    if isinstance(content, dict):
        return _unflatten_array(content["stored"], array_named).transpose(
            np.argsort(content["axes"])
        )
    dtype, shape, text = content
    return np.frombuffer(b64decode(text), dtype).reshape(shape).copy()
