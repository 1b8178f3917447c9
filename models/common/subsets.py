"""Taking a few of many, where looking at all would be slow. Each takes the same on every run."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def evenly_spaced(items: Sequence[Item], *, at_most: int) -> list[Item]:
    """Take every so many, from the first.

    >>> evenly_spaced(range(10), at_most=3)
    [0, 4, 8]
    """
    step = max(1, math.ceil(len(items) / at_most))
    return list(items[::step])


def thinned(items: Sequence[Item], at_least: int) -> list[Item]:
    """Take evenly spaced items: all of a few, and otherwise under twice `at_least`.

    >>> thinned(range(10), at_least=3)
    [0, 3, 6, 9]
    """
    step = max(1, len(items) // at_least)
    return list(items[::step])


def drawn(items: Sequence[Item], at_most: int) -> list[Item]:
    """Take that many at random, in a random order."""
    order = np.random.default_rng(0).permutation(len(items))
    return [items[row] for row in order[:at_most]]
