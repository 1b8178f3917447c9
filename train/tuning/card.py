"""The card of a fine-tuned model: what it was trained on, its error and its confidence."""

from collections.abc import Sequence

import numpy as np

from acceptance.scoring.metrics import mre
from models.card import UNMEASURED, Confidence, DeviceAccuracy, InDomain, ModelCard
from models.common.arrays import Floats
from models.confidence import calibrate
from models.landmarks import LANDMARKS
from models.networks.base import LandmarkNetwork
from train.data.cache import Sample, training_record
from train.data.in_domain import device_accuracy
from train.predictions import network_outputs
from train.tuning.clinic import ClinicSamples

_FEWEST_FILMS_TO_CALIBRATE = 10
_HELD_OUT = "the clinic's held-out patients"


def tuned_card(
    card: ModelCard,
    network: LandmarkNetwork,
    clinic: ClinicSamples,
    trained_on: Sequence[Sample],
    errors_mm: Floats,
) -> ModelCard:
    """Make the card of a tuned model from that of the model that it started from.

    Args:
        card: The card before tuning.
        network: The tuned network.
        clinic: The clinic's films.
        trained_on: Every film of this tuning, the clinic's and the public ones.
        errors_mm: The tuned network's errors (film, landmark) on the clinic's test films.
    """
    errors_of_the_19 = errors_mm[:, : len(LANDMARKS)]
    has_all_19 = np.isfinite(errors_of_the_19).any(axis=0).all()
    can_calibrate = has_all_19 and len(clinic.testing) >= _FEWEST_FILMS_TO_CALIBRATE
    notes = []

    confidence = card.confidence
    if confidence and can_calibrate:
        confidence = recalibrated(confidence, _calibrated_on(clinic.testing, network, card))
    elif confidence:
        notes.append("The 90 % radius keeps the calibration of the model that this was tuned from.")

    in_domain = None
    by_device = None
    if not has_all_19:
        notes.append(f"{UNMEASURED}, because not all of the 19 were traced.")
    elif clinic.scale_suspect:
        notes.append(f"{UNMEASURED}, because the clinic's pixel size is suspect.")
    else:
        by_device = _by_device(clinic, errors_of_the_19)
        in_domain = InDomain(
            mre_mm=mre(errors_of_the_19),
            split=_HELD_OUT,
            tracing="the clinic's",
            n_images=len(errors_of_the_19),
            scale="life_size" if clinic.tested_at_life_size else "listed",
        )
    return card.changed(
        training=training_record(
            trained_on, f"{card.training.recipe}, then ceph-finetune", card.training
        ),
        in_domain=in_domain,
        by_device=by_device,
        confidence=confidence,
        first_stage=None,
        notes=notes,
    )


def _by_device(clinic: ClinicSamples, errors_mm: Floats) -> list[DeviceAccuracy]:
    devices = np.array([sample.case.device for sample in clinic.testing])
    return [
        device_accuracy(
            device, _HELD_OUT, errors_mm[devices == device], is_life_size=clinic.tested_at_life_size
        )
        for device in sorted(set(devices.tolist()))
    ]


def _calibrated_on(
    samples: Sequence[Sample], network: LandmarkNetwork, card: ModelCard
) -> Confidence:
    points, spreads, *_ = network_outputs(network, samples, card.input)
    traced = np.stack([sample.target_px("mean") for sample in samples])
    return calibrate(
        points[:, : len(LANDMARKS)],
        spreads[:, : len(LANDMARKS)],
        traced,
        f"{len(samples)} held-out images of the clinic",
    )


def recalibrated(earlier: Confidence, at_the_clinic: Confidence) -> Confidence:
    """Take the clinic's calibration of the radius, and restate the earlier thresholds in it."""
    factor = at_the_clinic.radius_per_spread / earlier.radius_per_spread
    # One clinic's few images must not narrow what counts as a lateral cephalogram.
    lateral = max(at_the_clinic.lateral_radius_spans, earlier.lateral_radius_spans * factor)
    second_look = earlier.second_look_spans
    if second_look is not None:
        second_look *= factor
    thresholds = {"lateral_radius_spans": lateral, "second_look_spans": second_look}
    return at_the_clinic.model_copy(update=thresholds)
