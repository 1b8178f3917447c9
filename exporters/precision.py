"""Storing weights in fewer bits."""

import copy

import numpy as np
import torch

from models.card import Precision
from models.common.arrays import Array
from models.networks.base import LandmarkNetwork


def is_reduced(name: str, shape: tuple[int, ...]) -> bool:
    """Tell whether a weight may lose bits: that of any convolution or linear layer but a head."""
    is_head = name.endswith(("head.weight", "polarity.weight"))
    return len(shape) in (2, 4) and name.endswith(".weight") and not is_head


def reduce(weight: Array, precision: Precision) -> tuple[Array, Array | None]:
    """Return the values to store and, for int8, the symmetric scale of each output channel."""
    if precision == "fp16":
        return weight.astype(np.float16), None
    largest = abs(weight).max(tuple(range(1, weight.ndim)), keepdims=True)
    scale = np.where(largest > 0, largest / 127, 1).astype(np.float32)
    return np.rint(weight / scale).astype(np.int8), scale


def restore(stored: Array, scale: Array | None) -> Array:
    """Turn the output of `reduce` back into float32."""
    return stored.astype(np.float32) * (np.float32(1) if scale is None else scale)


def with_rounded_weights(network: LandmarkNetwork, precision: Precision) -> LandmarkNetwork:
    """Copy the network, with its weights rounded as an export at `precision` would store them."""
    rounded = copy.deepcopy(network)
    for name, weight in rounded.state_dict().items():
        if precision != "fp32" and is_reduced(name, tuple(weight.shape)):
            weight.copy_(torch.from_numpy(restore(*reduce(weight.numpy(), precision))))
    return rounded
