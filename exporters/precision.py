"""Storing weights in fewer bits."""

import copy
from typing import TypeVar

import numpy as np
import torch

from models.card import Precision
from models.common.arrays import Array
from models.networks.base import LandmarkNetwork

_LARGEST_INT8 = 127
_Network = TypeVar("_Network", bound=LandmarkNetwork)


def is_reduced(name: str, shape: tuple[int, ...]) -> bool:
    """Tell whether a weight may lose bits: that of any convolution or linear layer but a head."""
    is_head = name.endswith(("head.weight", "polarity.weight"))
    return len(shape) in (2, 4) and name.endswith(".weight") and not is_head


def reduce(weight: Array, precision: Precision) -> tuple[Array, Array | None]:
    """Return the values to store and, for int8, the symmetric scale of each output channel."""
    if precision == "fp16":
        return weight.astype(np.float16), None
    axes_within_a_channel = tuple(range(1, weight.ndim))
    largest = abs(weight).max(axis=axes_within_a_channel, keepdims=True)
    scale = np.where(largest > 0, largest / _LARGEST_INT8, 1).astype(np.float32)
    return np.rint(weight / scale).astype(np.int8), scale


def restore(stored: Array, scale: Array | None) -> Array:
    """Turn the output of `reduce` back into float32."""
    weight = stored.astype(np.float32)
    return weight if scale is None else weight * scale


def with_rounded_weights(network: _Network, precision: Precision) -> _Network:
    """Copy the network, with its weights rounded as an export at `precision` would store them."""
    rounded = copy.deepcopy(network)
    if precision == "fp32":
        return rounded
    for name, weight in rounded.state_dict().items():
        if is_reduced(name, tuple(weight.shape)):
            stored, scale = reduce(weight.numpy(), precision)
            weight.copy_(torch.from_numpy(restore(stored, scale)))
    return rounded
