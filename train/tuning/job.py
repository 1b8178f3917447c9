"""From a model and a clinic's tracings to a new model, with its accuracy before and after."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from acceptance.scoring.metrics import mre
from acceptance.spec import RunSpec
from exporters.export import export, load_network
from exporters.outcome import Exported
from exporters.parity import MOST_IMAGES, Probe
from models.card import ModelCard
from models.common.arrays import Floats
from models.common.errors import InputError
from models.common.files import sha256_of
from models.network_input import Prepared
from models.networks.base import LandmarkNetwork
from models.networks.close_up import CloseUp
from models.networks.guided import Guided
from models.networks.lookup import architecture_named
from models.networks.reference import CROP_PX, Reference, TwoPass
from train.data.cache import Sample, fingerprint
from train.data.public import read_public
from train.hardware import choose_device, cpu_has_bfloat16
from train.loop import Recipe, Schedule, Trainer
from train.predictions import errors_mm, predict_px
from train.progress import Report
from train.recipes.clinic_films import ClinicFilmsRecipe
from train.recipes.close_up import BothStagesRecipe
from train.recipes.model_labels import with_untraced_points_labelled
from train.recipes.paper import BalancedPaperRecipe
from train.recipes.reference import ReferenceRecipe
from train.recipes.reference_stages import WEIGHT_DECAY
from train.recipes.two_pass import TwoPassRecipe
from train.runs.spec import usual_learning_rate
from train.tuning.card import tuned_card
from train.tuning.clinic import ClinicSamples, read_clinic
from train.tuning.mixture import Mixture, mixture_of, public_samples
from train.tuning.values import Change, Tuning

REFERENCE_LEARNING_RATE = 6e-4
_STUDY_RATE_DIVISOR = 3
"""One of the paper's architectures is tuned at a third of the rate that it was trained at."""
_CROP_SIZES = ((0, 256), (0.6, CROP_PX))


@dataclass(frozen=True)
class Tuned:
    """The new model's file, and how its accuracy changed on the patients kept apart."""

    exported: Exported
    by_device: list[Change]
    overall: Change


def fine_tune(
    source: Path, spec: RunSpec, out: Path, tuning: Tuning, report: Report = print
) -> Tuned:
    """Tune a model on a clinic's films. The same call resumes, from a folder beside `out`.

    Args:
        source: The model, as a checkpoint or as an ONNX file from ceph-export.
        spec: Names the films and the tracings, says how to read them, and gives the seed.
        out: The ONNX file to write.
        tuning: How to train.
        report: Is given each finding on the inputs, and a line after each epoch.

    Raises:
        CephError: The model or the clinic's files cannot be used, or the training diverged.
    """
    network, card = load_network(source, tuning.code)
    device = choose_device(tuning.device)
    work = out.with_name(f"{out.name}.resume")
    clinic = read_clinic(spec, card, tuning.test_share, report)
    mixture = _mixture(network, card, clinic, tuning, work / "cache")
    n_public = len(mixture.samples) - len(clinic.training)
    report(
        f"Training on {len(clinic.training)} of the clinic's images and {n_public} public ones;"
        f" {len(clinic.testing)} are kept apart for testing."
    )

    before_mm = _errors_on(clinic.testing, network, card)
    if not np.isfinite(before_mm).any():
        remedy = "Trace those, or tune another model."
        raise InputError(spec.gt[0], "has none of this model's landmarks", remedy)
    recipe = _recipe(network, card, mixture, tuning)
    schedule = _schedule(recipe, card, tuning, spec.seed, device)
    trainer = Trainer(network, recipe, schedule, device)
    trainer.fit(work / "state.safetensors", _identity(source, mixture, tuning), report)
    network.cpu()
    after_mm = _errors_on(clinic.testing, network, card)

    new_card = tuned_card(card, network, clinic, mixture.samples, after_mm)
    exported = export(network, new_card, out, probes=_probes(clinic.testing))
    shutil.rmtree(work, ignore_errors=True)
    by_device = _changes_by_device(clinic.testing, before_mm, after_mm)
    return Tuned(exported, by_device, _change("Overall", before_mm, after_mm))


def _mixture(
    network: LandmarkNetwork, card: ModelCard, clinic: ClinicSamples, tuning: Tuning, cache: Path
) -> Mixture:
    training = clinic.training
    if isinstance(network, Reference):
        training = with_untraced_points_labelled(training, network, card)
    public_sets = read_public({"aariz": tuning.aariz, "isbi": tuning.isbi})
    public = public_samples(public_sets, card.input, clinic.testing + clinic.training, cache)
    return mixture_of(training, public)


def _errors_on(samples: Sequence[Sample], network: LandmarkNetwork, card: ModelCard) -> Floats:
    predicted_px = predict_px(network, samples, card)
    return errors_mm(predicted_px, samples, "mean")


def _recipe(network: LandmarkNetwork, card: ModelCard, mixture: Mixture, tuning: Tuning) -> Recipe:
    """Return the network's own recipe, on the mixture's sources."""
    sources = mixture.sources
    shares = mixture.shares
    steps = tuning.steps_per_epoch
    if isinstance(network, CloseUp):
        return BothStagesRecipe(ClinicFilmsRecipe(sources, shares, steps, _CROP_SIZES))
    if isinstance(network, Guided):
        return ClinicFilmsRecipe(sources, shares, steps, _CROP_SIZES)
    if isinstance(network, TwoPass):
        return TwoPassRecipe(sources, shares, steps, _CROP_SIZES, len(card.landmarks))
    if isinstance(network, Reference):
        return ReferenceRecipe(sources, shares, steps, _CROP_SIZES)
    # Every other network gives its points by stages, as the paper's recipe needs.
    architecture = architecture_named(card.architecture, tuning.code)
    return BalancedPaperRecipe(sources, shares, steps, architecture, card.landmarks)


def _schedule(
    recipe: Recipe, card: ModelCard, tuning: Tuning, seed: int, device: torch.device
) -> Schedule:
    if tuning.learning_rate is not None:
        learning_rate = tuning.learning_rate
    elif isinstance(recipe, BalancedPaperRecipe):
        learning_rate = usual_learning_rate(card.architecture) / _STUDY_RATE_DIVISOR
    else:
        learning_rate = REFERENCE_LEARNING_RATE
    return Schedule(
        epochs=tuning.epochs,
        learning_rate=learning_rate,
        seed=seed,
        weight_decay=WEIGHT_DECAY,
        warm_up=True,
        bfloat16=device.type == "cpu" and cpu_has_bfloat16(),
    )


def _identity(source: Path, mixture: Mixture, tuning: Tuning) -> str:
    """Describe the model and the films, so that a state saved for others is not resumed."""
    sizes = [len(samples) for samples in mixture.sources]
    return f"{sha256_of(source)} {fingerprint(mixture.samples)} {sizes} {tuning.steps_per_epoch}"


def _probes(samples: Sequence[Sample]) -> list[Probe]:
    """Choose the films on which the exported file must agree with the network."""
    return [
        Probe(Prepared(sample.grey, sample.to_network), sample.case.spacing_xy_mm)
        for sample in samples[:MOST_IMAGES]
    ]


def _changes_by_device(
    samples: Sequence[Sample], before_mm: Floats, after_mm: Floats
) -> list[Change]:
    devices = [sample.case.device for sample in samples]
    changes = []
    for device in sorted(set(devices)):
        rows = [row for row, name in enumerate(devices) if name == device]
        changes.append(_change(device, before_mm[rows], after_mm[rows]))
    return changes


def _change(name: str, before_mm: Floats, after_mm: Floats) -> Change:
    return Change(name, len(before_mm), mre(before_mm), mre(after_mm))
