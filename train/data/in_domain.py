"""The in-domain error that a model's card states, and which millimetres it is in."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from acceptance.scale.head_size import at_listed_head_size, sella_nasion_mm
from acceptance.scoring.metrics import mre, sdr_percent
from models.card import DeviceAccuracy, InDomain, MreScale
from models.common.arrays import Floats
from models.landmarks import LANDMARKS
from train.data import rulers
from train.data.cases import Case, DataSet, truth_of


def in_domain_error(
    listed_errors_mm: Floats,
    cases_by_set: Mapping[DataSet, Sequence[Case]],
    *,
    split: str,
    tracing: str,
    without_rulers: Literal["listed", "usual_head_size"],
) -> InDomain:
    """Return the MRE for a card. It is at life size if the rulers of every data set were read.

    Args:
        listed_errors_mm: The errors (case, landmark) at the pixel sizes that the data sets list.
        cases_by_set: The cases of each data set, in the order of the errors' rows.
        split: What the card calls these cases.
        tracing: What the card calls their ground truth.
        without_rulers: The scale to use if too few rulers were read.
    """
    cases = [case for own_cases in cases_by_set.values() for case in own_cases]
    scale: MreScale
    if all(rulers.are_known(own_cases, data) for data, own_cases in cases_by_set.items()):
        scale = "life_size"
        errors_mm = _at_life_size(listed_errors_mm, cases_by_set)
    elif without_rulers == "usual_head_size":
        scale = "usual_head_size"
        errors_mm = comparable_errors_mm(listed_errors_mm, cases_by_set)
    else:
        scale = "listed"
        errors_mm = listed_errors_mm
    return InDomain(
        mre_mm=mre(errors_mm), split=split, tracing=tracing, n_images=len(cases), scale=scale
    )


def accuracy_by_device(
    listed_errors_mm: Floats, cases_by_set: Mapping[DataSet, Sequence[Case]], split: str
) -> list[DeviceAccuracy]:
    """Return each device's figures for a card. The arguments are those of `in_domain_error`."""
    rows_of = defaultdict(list)
    cases = [(data, case) for data, own_cases in cases_by_set.items() for case in own_cases]
    for row, (data, case) in enumerate(cases):
        rows_of[data, case.device].append(row)
    life_size_mm = _at_life_size(listed_errors_mm, cases_by_set)
    accuracies = []
    for (data, device), rows in rows_of.items():
        has_rulers = rulers.are_known([cases[row][1] for row in rows], data)
        errors_mm = (life_size_mm if has_rulers else listed_errors_mm)[rows]
        accuracies.append(device_accuracy(device, split, errors_mm, is_life_size=has_rulers))
    return accuracies


def device_accuracy(
    device: str, split: str, errors_mm: Floats, *, is_life_size: bool
) -> DeviceAccuracy:
    """Sum up one device's errors (film, landmark), over those of the 19 that are given."""
    of_the_19 = errors_mm[:, : len(LANDMARKS)]
    is_given = np.isfinite(of_the_19).any(axis=0)
    return DeviceAccuracy(
        device=device,
        split=split,
        n_images=len(errors_mm),
        mre_mm=mre(of_the_19),
        sdr_2_mm_percent=sdr_percent(of_the_19[:, is_given], 2),
        scale="life_size" if is_life_size else "listed",
    )


def comparable_errors_mm(
    listed_errors_mm: Floats, cases_by_set: Mapping[DataSet, Sequence[Case]]
) -> Floats:
    """Rescale the errors to the usual head size, in each set that lists impossible pixel sizes."""
    cases: list[Case] = []
    is_unsound = []
    for data, own_cases in cases_by_set.items():
        cases += own_cases
        is_unsound += [data.lists_impossible_sizes] * len(own_cases)
    traced_px, spacing_mm = truth_of(cases, "mean")
    rescaled_mm = at_listed_head_size(listed_errors_mm, sella_nasion_mm(traced_px, spacing_mm))
    return np.where(np.array(is_unsound)[:, None], rescaled_mm, listed_errors_mm)


def _at_life_size(
    listed_errors_mm: Floats, cases_by_set: Mapping[DataSet, Sequence[Case]]
) -> Floats:
    factors = [rulers.true_over_listed(cases, data) for data, cases in cases_by_set.items()]
    return np.asarray(listed_errors_mm * np.concatenate(factors)[:, None])
